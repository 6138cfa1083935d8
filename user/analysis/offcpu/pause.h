/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Tracks the safepoint pauses of all profiled JVMs. The off-CPU analysis
 * (offcpu.h) makes two passes over the samples. The first pass finds the
 * pauses. The second finds the last thread to reach each safepoint, adds each
 * pause to the profile as a sample of the event KC_PAUSE_EVENT
 * (profile/waits.h), and reports long pauses as stalls (stall.h).
 */
#ifndef KC_ANALYSIS_OFFCPU_PAUSE_H
#define KC_ANALYSIS_OFFCPU_PAUSE_H

#include "analysis/offcpu/sched_sample.h"

struct kc_stall;
struct kc_watcher;

/* To initialize this struct, zero it, then set every member except @by_pid. */
struct kc_pauses {
	struct kc_profile *profile;
	/* Receives the stalls; NULL if none are wanted. */
	struct kc_watcher *watcher;
	u64 began; /* the start of the recording */
	/* The sampling period: every wait at least this long is sampled. */
	u64 period;

	struct kc_map by_pid;
};

/* The first and the second pass. Give them every sample, in order of time. */
void kc_pauses_observe(struct kc_pauses *pauses,
		       const struct kc_sched_sample *sched);
void kc_pauses_conclude(struct kc_pauses *pauses,
			const struct kc_sched_sample *sched);
/*
 * Adds finished pauses to the profile, reports long ones, and forgets JVMs that
 * have exited. Call this now and then, with the time that the second pass has
 * reached.
 */
void kc_pauses_sweep(struct kc_pauses *pauses, u64 now);
/* Adds and reports all remaining pauses. Call this after the last sample. */
void kc_pauses_finish(struct kc_pauses *pauses);

/*
 * For how long process @pid was paused between @from and @to, as far as the
 * first pass has shown. That includes a pause that is still going on. Only a
 * JVM's last few thousand pauses are remembered.
 */
u64 kc_pauses_overlap(const struct kc_pauses *pauses, u32 pid, u64 from,
		      u64 to);
/*
 * Reports a thread's @stall to @pauses->watcher, unless JVM pauses explain the
 * stall. They do if they overlap it, and what remains of it is shorter than the
 * watcher's threshold. Such a stall is left out because a pause is reported
 * once for the whole process, not for each thread. Returns whether @stall was
 * reported.
 */
bool kc_report_unless_paused(const struct kc_pauses *pauses,
			     const struct kc_stall *stall);

/*
 * Updates the ids that @pauses holds, after kc_profile_renew() has changed the
 * profile's ids. @carry maps the old ids to the new ones.
 */
void kc_pauses_translate(struct kc_pauses *pauses, struct kc_merge *carry);
void kc_pauses_free(struct kc_pauses *pauses);

#endif
