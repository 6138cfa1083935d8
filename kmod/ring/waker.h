/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Wakes a reader that waits in poll() for the module's ring buffers. The
 * writers of a ring may be in an NMI or in the scheduler, where they cannot
 * wake a task, so an irq_work does it.
 */
#ifndef KC_WAKER_H
#define KC_WAKER_H

#include <linux/irq_work.h>
#include <linux/poll.h>
#include <linux/wait.h>

struct kc_waker {
	wait_queue_head_t readers;
	struct irq_work work;
	bool armed; /* a reader has polled since the last wake-up */
};

void kc_waker_init(struct kc_waker *waker);

/*
 * Makes the next kc_waker_kick() wake the polling reader. poll() must call this
 * before it checks the rings.
 */
void kc_waker_arm(struct kc_waker *waker, struct file *file, poll_table *wait);

/*
 * Schedules a wake-up, if the waker is armed. Safe in any context, even in an
 * NMI or inside the scheduler.
 */
void kc_waker_kick(struct kc_waker *waker);

/* Wakes the readers at once. Process context. */
void kc_waker_wake(struct kc_waker *waker);

/*
 * Waits for any irq_work that kc_waker_kick() has queued. The caller must first
 * ensure that kc_waker_kick() is no longer called. May sleep.
 */
void kc_waker_sync(struct kc_waker *waker);

#endif
