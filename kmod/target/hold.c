// SPDX-License-Identifier: GPL-2.0-only
/*
 * Up to Linux 6.15 the exit tracepoint fires when the address space is already
 * gone, so it is held all along. A worker notices the exit and drops it: the
 * last reference frees all of a process's memory, which is no job for a probe.
 */
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "target/hold.h"

/* Together these hold an address space for 0.6 to 0.8 s after the exit. */
#define KC_HOLD_POLL (HZ / 5)
#define KC_HOLD_LINGER (HZ / 2)

struct kc_hold {
	struct list_head node;
	struct pid *process;
	struct mm_struct *mm;
	unsigned long expiry; /* in jiffies, once exited */
	bool exited;
};

/* The leader may have exited before the other threads. */
struct mm_struct *kc_process_get_mm(struct pid *process)
{
	struct task_struct *leader, *task;
	struct mm_struct *mm = NULL;

	rcu_read_lock();
	leader = pid_task(process, PIDTYPE_TGID);
	if (leader) {
		for_each_thread(leader, task) {
			mm = get_task_mm(task);
			if (mm)
				break;
		}
	}
	rcu_read_unlock();
	return mm;
}

static void kc_hold_free(struct kc_hold *hold)
{
	list_del(&hold->node);
	if (hold->mm)
		mmput(hold->mm);
	put_pid(hold->process);
	kfree(hold);
}

static void kc_hold_refresh(struct kc_hold *hold)
{
	struct mm_struct *mm = kc_process_get_mm(hold->process);

	if (mm) {
		swap(mm, hold->mm);
		hold->exited = false;
		if (mm)
			mmput(mm);
	} else if (!hold->exited) {
		hold->exited = true;
		hold->expiry = jiffies + KC_HOLD_LINGER;
	} else if (time_after_eq(jiffies, hold->expiry)) {
		kc_hold_free(hold);
	}
}

static void kc_holds_refresh(struct kc_holds *holds)
{
	struct kc_hold *hold, *next;

	mutex_lock(&holds->lock);
	list_for_each_entry_safe(hold, next, &holds->list, node)
		kc_hold_refresh(hold);
	if (!list_empty(&holds->list))
		schedule_delayed_work(&holds->poll, KC_HOLD_POLL);
	mutex_unlock(&holds->lock);
}

static void kc_holds_poll(struct work_struct *work)
{
	kc_holds_refresh(container_of(work, struct kc_holds, poll.work));
}

static void kc_holds_after_exec(struct work_struct *work)
{
	kc_holds_refresh(container_of(work, struct kc_holds, after_exec));
}

void kc_holds_init(struct kc_holds *holds)
{
	mutex_init(&holds->lock);
	INIT_LIST_HEAD(&holds->list);
	INIT_DELAYED_WORK(&holds->poll, kc_holds_poll);
	INIT_WORK(&holds->after_exec, kc_holds_after_exec);
}

static int kc_holds_add_locked(struct kc_holds *holds, struct pid *process)
{
	struct kc_hold *hold;

	list_for_each_entry(hold, &holds->list, node) {
		if (hold->process == process)
			return 0;
	}
	hold = kzalloc(sizeof(*hold), GFP_KERNEL);
	if (!hold)
		return -ENOMEM;

	hold->process = get_pid(process);
	list_add(&hold->node, &holds->list);
	kc_hold_refresh(hold);
	schedule_delayed_work(&holds->poll, KC_HOLD_POLL);
	return 0;
}

int kc_holds_add(struct kc_holds *holds, struct pid *process)
{
	int err;

	mutex_lock(&holds->lock);
	err = kc_holds_add_locked(holds, process);
	mutex_unlock(&holds->lock);
	return err;
}

void kc_holds_note_exec(struct kc_holds *holds)
{
	schedule_work(&holds->after_exec);
}

void kc_holds_destroy(struct kc_holds *holds)
{
	struct kc_hold *hold, *next;

	cancel_work_sync(&holds->after_exec);
	cancel_delayed_work_sync(&holds->poll);
	list_for_each_entry_safe(hold, next, &holds->list, node)
		kc_hold_free(hold);
	mutex_destroy(&holds->lock);
}
