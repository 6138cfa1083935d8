// SPDX-License-Identifier: GPL-2.0-only
/* Wakes the process that polls the module's ring buffers, from any context. */
#include "ring/waker.h"

void kc_waker_wake(struct kc_waker *waker)
{
	wake_up_interruptible_all(&waker->readers);
}

/*
 * This irq_work must not be IRQ_WORK_HARD_IRQ, since on PREEMPT_RT a wait
 * queue's lock may sleep.
 */
static void kc_waker_work(struct irq_work *work)
{
	kc_waker_wake(container_of(work, struct kc_waker, work));
}

void kc_waker_init(struct kc_waker *waker)
{
	init_waitqueue_head(&waker->readers);
	init_irq_work(&waker->work, kc_waker_work);
}

void kc_waker_arm(struct kc_waker *waker, struct file *file, poll_table *wait)
{
	poll_wait(file, &waker->readers, wait);
	WRITE_ONCE(waker->armed, true);
	/*
	 * Pairs with kc_waker_kick(): either poll() sees the ring's new head,
	 * or the writer sees that the waker is armed.
	 */
	smp_mb();
}

void kc_waker_kick(struct kc_waker *waker)
{
	/*
	 * Orders the store of the head before the load of armed. Pairs with
	 * kc_waker_arm().
	 */
	smp_mb();
	/* On a CPU that is going offline, the work might never run. */
	if (!READ_ONCE(waker->armed) || !cpu_active(raw_smp_processor_id()))
		return;
	WRITE_ONCE(waker->armed, false);
	irq_work_queue(&waker->work);
}

void kc_waker_sync(struct kc_waker *waker)
{
	irq_work_sync(&waker->work);
}
