/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds spins: times when a thread is stuck on a CPU. An event loop spins while
 * it does not poll. Any other thread spins while it does not block and its
 * samples stay in one function with the same callers.
 */
#ifndef KC_ANALYSIS_OFFCPU_SPIN_H
#define KC_ANALYSIS_OFFCPU_SPIN_H

#include "analysis/offcpu/pause.h"
#include "analysis/offcpu/stall.h"
#include "report/why/wait_class.h"

struct kc_spin_detector {
	/* Receives each spin as a stall (see stall.h). */
	struct kc_watcher *watcher;
	const struct kc_pauses *pauses;
	struct kc_wait_classes *classes;
	u32 event; /* the timer event whose samples are compared */
	u64 period;
};

/* A thread's latest series of timer samples that show no progress. */
struct kc_spin {
	bool is_event_loop; /* the thread has been seen idle in epoll */
	u32 thread, stack;
	u32 samples;
	u64 first, last;
	/*
	 * The thread's blocked time and its counts of reads and writes, as of
	 * @first; see struct kc_sched_sample.
	 */
	u64 blocked;
	u32 reads, writes;
	bool reported;
};

void kc_spin_take(const struct kc_spin_detector *detector, struct kc_spin *spin,
		  const struct kc_sched_sample *sched);
/* Reports the end of the spin, if its beginning was reported. */
void kc_spin_end(const struct kc_spin_detector *detector, struct kc_spin *spin);

#endif
