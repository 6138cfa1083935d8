/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reads a profile's timeline (its individual, timestamped samples) into a
 * history of what each thread did (history.h) and a list of JVM pauses.
 */
#ifndef KC_REPORT_WHY_TIMELINE_H
#define KC_REPORT_WHY_TIMELINE_H

#include "report/why/history.h"

struct kc_timed_pause {
	/*
	 * The end time. It must be the first field, since pauses are sorted and
	 * searched by it.
	 */
	u64 to;
	u64 from;
	u32 object; /* the string id of the GC cause or VM operation, or 0 */
	bool is_gc;
};

KC_NAMED_VEC(kc_timed_pauses, struct kc_timed_pause);

struct kc_timeline {
	struct kc_histories histories;
	struct kc_map pauses; /* a struct kc_timed_pauses for each pid */
	/* The length of time that the timeline covers. */
	u64 duration;
	/* The number of CPUs on which the threads were seen to run. */
	u32 cpus;
	/*
	 * The weight of the samples that were lost in recording. The profile
	 * has placeholders for them, without real stacks (profile/loss.h).
	 */
	u64 lost;
	/*
	 * The profile was recorded through perf instead of kcollect's kernel
	 * module, so its waits, if any, were found by polling /proc. Polling
	 * does not show how long each wait was.
	 */
	bool is_polled;
	bool has_waits; /* the profile has more than CPU samples */
};

/*
 * Reads the event "wall", or else "offcpu" and "cpu". @timeline must be zeroed,
 * but for the keeps_* flags of its @histories. @hints, the user's --idle-at and
 * --busy-at, may be NULL.
 */
int kc_timeline_read(struct kc_timeline *timeline,
		     const struct kc_profile *profile,
		     const struct kc_idle_hints *hints, struct kc_error *error);
void kc_timeline_free(struct kc_timeline *timeline);

/*
 * Returns the profile's id of the thread that ended a wait, or else of the
 * thread that held the awaited lock, or 0. @set is the wait's attributes.
 */
u32 kc_thread_waited_for(const struct kc_profile *profile, u32 set);

#endif
