/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Weighs one thread's on-CPU samples in a wall-clock profile. A timer takes
 * those samples, once in each period.
 *
 * The scheduler knows exactly how long a thread has run, so a sample normally
 * weighs the CPU time that the thread has used since its previous sample. The
 * thread's time on and off the CPU then adds up to its lifetime. But the timer
 * often misses a thread that runs for only a period or two, and that thread's
 * time would have no stack. A program made of such threads would look as if
 * they did almost nothing.
 *
 * So within a thread's first two periods on a CPU, samples keep the weight that
 * the timer gave them. The short-lived threads that the timer hits then stand
 * for those that it misses. Once a thread has run much longer, the error of
 * that estimate is corrected.
 */
#ifndef KC_ANALYSIS_OFFCPU_RUNNING_H
#define KC_ANALYSIS_OFFCPU_RUNNING_H

#include "base/types.h"

/* The state of one thread. It starts out zeroed. */
struct kc_running {
	/*
	 * The thread's CPU time according to the scheduler. Set by the caller.
	 */
	u64 total;
	u64 seen;	/* @total as of the last sample */
	u64 attributed; /* the sum of the weights given so far */
	bool is_exact;	/* the thread is past its first two periods */
	/* The CPU time of those first periods, minus their samples' weights. */
	s64 error;
};

/*
 * Returns the weight for a sample to which the timer gave @timer_weight.
 * @period is the timer's current period. Pass a @timer_weight of 0 to get the
 * CPU time that the thread has used after its last sample. @after_loss says
 * that samples were lost since the thread's last sample. The lost samples are
 * counted with their own weight, so this sample then keeps @timer_weight.
 */
u64 kc_running_weigh(struct kc_running *running, u64 timer_weight, u64 period,
		     bool after_loss);

#endif
