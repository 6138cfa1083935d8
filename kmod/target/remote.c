// SPDX-License-Identifier: GPL-2.0-only
/*
 * The module's workqueue, and the release of a profiled process's address
 * space.
 */
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "target/remote.h"

struct workqueue_struct *kc_remote_queue;

struct kc_last_put {
	struct work_struct work;
	struct mm_struct *mm;
};

static void kc_last_put_work(struct work_struct *work)
{
	struct kc_last_put *put = container_of(work, struct kc_last_put, work);

	mmput(put->mm);
	kfree(put);
}

/*
 * Drops a reference to @mm. The last mmput() tears down the address space,
 * which can block on I/O, so it is left to the workqueue. mmput_async() does
 * the same, but mainline exports it only since 6.0.
 */
void kc_remote_put_mm(struct mm_struct *mm)
{
	struct kc_last_put *put;

	if (atomic_add_unless(&mm->mm_users, -1, 1))
		return;
	put = kmalloc(sizeof(*put), GFP_KERNEL | __GFP_NORETRY | __GFP_NOWARN);
	if (!put) {
		mmput(mm);
		return;
	}
	put->mm = mm;
	INIT_WORK(&put->work, kc_last_put_work);
	queue_work(kc_remote_queue, &put->work);
}

/*
 * The queue is unbound and of high priority, so that the scans for stuck
 * threads (source/wait/watchdog.c) still run when a profiled thread hogs a CPU.
 */
int kc_remote_init(void)
{
	kc_remote_queue =
		alloc_workqueue("kcollect", WQ_UNBOUND | WQ_HIGHPRI, 0);
	return kc_remote_queue ? 0 : -ENOMEM;
}

void kc_remote_exit(void)
{
	destroy_workqueue(kc_remote_queue);
}
