/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Adds threads' waits and CPU time to the profile, as samples of the events
 * "offcpu", "wall" and "lock". A wait lasts from when a thread leaves its CPU
 * until it is back on one. Below, "the timer" means the timer event that
 * samples running threads for "wall".
 */
#ifndef KC_ANALYSIS_OFFCPU_ACCOUNT_H
#define KC_ANALYSIS_OFFCPU_ACCOUNT_H

#include "analysis/offcpu/running.h"
#include "analysis/offcpu/stall.h"

#define KC_NO_EVENT UINT32_MAX

struct kc_accounts {
	struct kc_profile *profile;
	u32 offcpu, wall, lock; /* ids of events in @profile, or KC_NO_EVENT */
	u64 wall_period;
	u64 end;     /* when the recording ended; UINT64_MAX until then */
	u64 slow_ns; /* the argument of --slow, or 0 */

	/* The state of the timer. */
	u64 timer_weight; /* the weight of its latest sample */
	/*
	 * The CPU time that was added without a stack, because it fell in long
	 * gaps between a thread's samples. Lost samples also cause such gaps,
	 * so this is deducted from their weight, to count no time twice.
	 */
	u64 unsampled;
	u64 timer_lost_at; /* when it last dropped samples */
};

/* How much of one thread's time is in the profile, so none is added twice. */
struct kc_thread_account {
	struct kc_running running;
	u64 ran_at; /* when its CPU time was last added */
	u32 running_stack;
	u64 waits_until, locks_until;
	/*
	 * One system call or page fault may block several times. To recognize
	 * such waits, this identifies the call of the last blocked wait that
	 * was added to the profile, by the time of its first sleep
	 * (kc_call_start()).
	 */
	u64 call_start;
	/*
	 * For --slow: the totals of struct kc_sched_sample, as of the end of
	 * the last sample that was added to the profile.
	 */
	u64 blocked;
	u32 reads, writes;
};

/* The thread that ended a wait, and its stack. Either is 0 if it is unknown. */
struct kc_waker {
	u32 thread, stack;
};

/* Adds the wait in @sched, which has ended. */
void kc_account_wait(struct kc_accounts *accounts,
		     struct kc_thread_account *thread,
		     const struct kc_sched_sample *sched,
		     struct kc_waker waker);
/*
 * Adds a wait that has not ended, up to the time @until. @snapshot is a sample
 * that was taken during the wait.
 */
void kc_account_unfinished(struct kc_accounts *accounts,
			   struct kc_thread_account *thread,
			   const struct kc_sched_sample *snapshot,
			   struct kc_waker waker, u64 until);
/*
 * Adds @timer, a sample of the timer. When the thread or the recording ends,
 * pass a @timer with a weight of 0, to add the CPU time that the thread has
 * used since its last sample.
 */
void kc_account_running(struct kc_accounts *accounts,
			struct kc_thread_account *thread,
			const struct kc_sched_sample *timer);
void kc_account_timer_loss(struct kc_accounts *accounts,
			   const struct kc_sched_sample *loss);
/*
 * Adds @wait, a wait for a lock, with @weight. @last is the latest sample of
 * that wait, and supplies the CPU, the cgroup and the program's own labels.
 */
void kc_account_lock(struct kc_accounts *accounts,
		     struct kc_thread_account *thread,
		     const struct kc_sched_sample *last,
		     const struct kc_stall *wait, u64 weight);

#endif
