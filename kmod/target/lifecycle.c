// SPDX-License-Identifier: GPL-2.0-only
#include <linux/mutex.h>
#include <linux/tracepoint.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>

#include "compat/compat.h"
#include "target/lifecycle.h"
#include "target/thread.h"

/* The probes run in process context, preemptible or not, and must not sleep. */

/* Unlike sched_process_fork, this one also sees io_uring's workers. */
static void kc_probe_new_task(void *data, KC_NEWTASK_PROTO)
{
	kc_threads_on_new_task(task);
}

static void kc_probe_exec(void *data, struct task_struct *task, pid_t old_pid,
			  struct linux_binprm *binprm)
{
	kc_threads_on_exec();
}

static void kc_probe_exit(void *data, KC_EXIT_PROTO)
{
	kc_threads_on_exit();
}

struct kc_hook {
	const char *name;
	void *probe;
	struct tracepoint *tracepoint;
};

static struct kc_hook kc_hooks[] = {
	{ .name = "sched_process_exit", .probe = kc_probe_exit },
	{ .name = "sched_process_exec", .probe = kc_probe_exec },
	{ .name = "task_newtask", .probe = kc_probe_new_task },
};

static DEFINE_MUTEX(kc_hooks_lock);
static unsigned int kc_hooks_users;

/* These tracepoints are not exported, but the list of all of them is. */
static void kc_hook_match(struct tracepoint *tracepoint, void *data)
{
	struct kc_hook *hook = data;

	if (!strcmp(tracepoint->name, hook->name))
		hook->tracepoint = tracepoint;
}

int kc_lifecycle_init(void)
{
	struct kc_hook *hook;

	/* Registration is untyped, so let the compiler check the prototypes. */
	check_trace_callback_type_task_newtask(kc_probe_new_task);
	check_trace_callback_type_sched_process_exec(kc_probe_exec);
	check_trace_callback_type_sched_process_exit(kc_probe_exit);

	for (hook = kc_hooks; hook < kc_hooks + ARRAY_SIZE(kc_hooks); hook++) {
		for_each_kernel_tracepoint(kc_hook_match, hook);
		if (!hook->tracepoint) {
			pr_err("kcollect: this kernel has no tracepoint %s\n",
			       hook->name);
			return -EOPNOTSUPP;
		}
	}
	return 0;
}

void kc_lifecycle_exit(void)
{
	tracepoint_synchronize_unregister();
}

static void kc_hooks_unregister(unsigned int count)
{
	while (count--)
		tracepoint_probe_unregister(kc_hooks[count].tracepoint,
					    kc_hooks[count].probe, NULL);
}

static int kc_hooks_register(void)
{
	unsigned int i;
	int err;

	for (i = 0; i < ARRAY_SIZE(kc_hooks); i++) {
		err = tracepoint_probe_register(kc_hooks[i].tracepoint,
						kc_hooks[i].probe, NULL);
		if (err) {
			kc_hooks_unregister(i);
			return err;
		}
	}
	return 0;
}

int kc_lifecycle_get(void)
{
	int err = 0;

	mutex_lock(&kc_hooks_lock);
	if (!kc_hooks_users)
		err = kc_hooks_register();
	if (!err)
		kc_hooks_users++;
	mutex_unlock(&kc_hooks_lock);
	return err;
}

void kc_lifecycle_put(void)
{
	mutex_lock(&kc_hooks_lock);
	if (!--kc_hooks_users)
		kc_hooks_unregister(ARRAY_SIZE(kc_hooks));
	mutex_unlock(&kc_hooks_lock);
}
