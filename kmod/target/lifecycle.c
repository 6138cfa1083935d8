// SPDX-License-Identifier: GPL-2.0-only
#include <linux/mm.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>

#include "compat/compat.h"
#include "target/hooks.h"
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

static struct kc_hook kc_lifecycle_list[] = {
	{ .name = "sched_process_exit", .probe = kc_probe_exit },
	{ .name = "sched_process_exec", .probe = kc_probe_exec },
	{ .name = "task_newtask", .probe = kc_probe_new_task },
};

static struct kc_hooks kc_lifecycle_hooks = KC_HOOKS(kc_lifecycle_list);

int kc_lifecycle_get(void)
{
	/* Registration is untyped, so let the compiler check the prototypes. */
	check_trace_callback_type_task_newtask(kc_probe_new_task);
	check_trace_callback_type_sched_process_exec(kc_probe_exec);
	check_trace_callback_type_sched_process_exit(kc_probe_exit);

	return kc_hooks_get(&kc_lifecycle_hooks);
}

void kc_lifecycle_put(void)
{
	kc_hooks_put(&kc_lifecycle_hooks);
}
