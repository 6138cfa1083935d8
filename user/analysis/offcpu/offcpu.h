/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The part of the off-CPU analysis that runs on the main thread. collect.c runs
 * in each unwinding worker, and passes on symbolized samples of waits, wake-ups
 * and running threads. From those of all workers, this part makes the samples
 * of the events "offcpu", "wall" and "lock", and the stalls (stall.h) that
 * "kcollect watch" reports.
 *
 * The sample of a waker or of a lock's holder can come after that of the thread
 * that waited. So there are two passes over the samples, in order of time: the
 * first updates the table of threads, and the second, which trails it a little,
 * adds to the profile and reports stalls.
 */
#ifndef KC_ANALYSIS_OFFCPU_OFFCPU_H
#define KC_ANALYSIS_OFFCPU_OFFCPU_H

#include "analysis/offcpu/blocked.h"
#include "analysis/offcpu/coalesce.h"
#include "analysis/offcpu/pause.h"

/*
 * The state of the analysis. If it is zeroed, it has no samples or threads, so
 * the functions below have nothing to process.
 */
struct kc_offcpu {
	/*
	 * Add samples here, in any order. Their ids of stacks, threads and so
	 * on must refer to the tables of @profile.
	 */
	struct kc_sched_samples queue;
	struct kc_profile *profile;

	/* How many samples of @queue have had their first pass. */
	size_t observed;
	u64 now; /* the time that the second pass has reached */
	u64 swept_at;
	/* Receives the stalls; NULL if none are wanted. */
	struct kc_watcher *watcher;
	struct kc_tasks tasks;
	struct kc_accounts accounts;
	struct kc_coalescer coalescer;
	struct kc_blocked_detector blocked;
	struct kc_spin_detector spins;
	struct kc_pauses pauses;
};

/*
 * The caller must have added the events of @setup to @profile, in order. Stalls
 * are reported to @watcher, which may be NULL. @source, where the samples come
 * from, is asked for extra samples of blocked threads.
 */
void kc_offcpu_init(struct kc_offcpu *offcpu, struct kc_profile *profile,
		    const struct kc_setup_record *setup,
		    struct kc_watcher *watcher, struct kc_source *source);
/*
 * Runs both passes. Every sample up to the time @horizon must be in the queue.
 */
void kc_offcpu_advance(struct kc_offcpu *offcpu, u64 horizon);
/*
 * Adds the time so far of unfinished waits to the profile. When such a wait
 * ends, only the rest of it is added.
 */
void kc_offcpu_account_ongoing(struct kc_offcpu *offcpu);
/*
 * Frees the profile's unused stacks and names with kc_profile_renew(), and
 * keeps all that is known of threads and waits.
 */
void kc_offcpu_renew(struct kc_offcpu *offcpu);
/*
 * Processes the rest of the queue, and adds unfinished waits to the profile, up
 * to the time @end. Call this after the last sample.
 */
void kc_offcpu_finish(struct kc_offcpu *offcpu, u64 end);
void kc_offcpu_free(struct kc_offcpu *offcpu);

#endif
