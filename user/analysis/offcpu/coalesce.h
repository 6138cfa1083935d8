/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A thread may wait for a lock with a timeout, and retry many times. The
 * coalescer joins those tries into one wait, which becomes a sample of the
 * event "lock". For "kcollect watch", a long wait for a lock or for a CPU is
 * also reported as a stall (see stall.h).
 *
 * A wait is sampled when it ends. A snapshot is an extra sample that the kernel
 * module takes while the wait goes on.
 */
#ifndef KC_ANALYSIS_OFFCPU_COALESCE_H
#define KC_ANALYSIS_OFFCPU_COALESCE_H

#include "analysis/offcpu/task.h"
#include "source/source.h"

struct kc_coalescer {
	struct kc_tasks *tasks;
	struct kc_accounts *accounts;
	/* Receives the stalls; NULL if none are wanted. */
	struct kc_watcher *watcher;
	/* The kernel module, to request snapshots; used only with @watcher. */
	struct kc_source *source;
	u64 period;	 /* the sampling period for waits */
	u64 snapshot_ns; /* a wait this long gets a snapshot */

	/*
	 * Time spent waiting on futexes that could be either locks or condition
	 * variables. It is left out of the event "lock", and a note in the
	 * profile tells the user how much it was.
	 */
	u64 unclassified_ns;
};

/*
 * Begins, extends or ends @task's joined wait, @task->coalesced. @sched is a
 * sample of @task at the end of a wait, or a snapshot.
 */
void kc_coalesce_take(struct kc_coalescer *coalescer,
		      struct kc_task_state *task,
		      const struct kc_sched_sample *sched);
/*
 * Returns how long, in ns, a wait may go without a sample before it is taken to
 * be over.
 */
u64 kc_coalesce_silence(const struct kc_coalescer *coalescer);
/*
 * Reports @task's wait as a stall if it has become long enough, and ends the
 * wait if no sample has shown it for a while. Call this periodically while
 * @task->coalesced.open is set.
 */
void kc_coalesce_age(struct kc_coalescer *coalescer, struct kc_task_state *task,
		     u64 now);
/*
 * If @task is still waiting for a lock, adds the wait up to @now to the
 * profile.
 */
void kc_coalesce_account(struct kc_coalescer *coalescer,
			 struct kc_task_state *task, u64 now);
/* Ends @task's wait, since the thread has exited or the recording is over. */
void kc_coalesce_end(struct kc_coalescer *coalescer,
		     struct kc_task_state *task);

#endif
