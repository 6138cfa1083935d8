/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The watchdog periodically scans the profiled threads, and samples those that
 * have been off the CPU for long, from a snapshot of their stacks. Without the
 * watchdog, a thread that never wakes up would not be in the profile at all.
 */
#ifndef KC_WAIT_WATCHDOG_H
#define KC_WAIT_WATCHDOG_H

#include <linux/workqueue.h>

#include "source/wait/sampler.h"

struct kc_watchdog {
	struct kc_waits *waits;
	struct delayed_work work;
	bool stopping;
	/*
	 * If the last scan ran out of room in the ring buffer, the index of the
	 * profiled thread (for kc_thread_at()) at which to resume. Otherwise 0.
	 */
	u32 next_entry;
	/* Scratch space for one snapshot, which is too large for the stack. */
	struct kc_snapshot snapshot;
};

/* Starts the periodic scans. @watchdog must be zeroed. May sleep. */
void kc_watchdog_start(struct kc_watchdog *watchdog, struct kc_waits *waits);
/*
 * Runs one last scan, and then stops scanning. That scan samples each thread
 * that is off the CPU, however briefly it has waited, unless its current wait
 * already has a snapshot. May sleep.
 */
void kc_watchdog_stop(struct kc_watchdog *watchdog);

#endif
