/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Describes the stalls that "kcollect watch" reports. In a stall, a thread is
 * blocked, is starved of CPU, spins, or keeps its event loop from polling, for
 * at least a threshold time. A JVM's pause of that length is a stall too.
 * Threads and stacks are ids in the profile that is given to kc_watcher's
 * report().
 */
#ifndef KC_ANALYSIS_OFFCPU_STALL_H
#define KC_ANALYSIS_OFFCPU_STALL_H

#include "analysis/offcpu/reason.h"

enum kc_stall_kind {
	KC_STALL_BLOCKED,
	KC_STALL_STARVED,
	KC_STALL_SPINNING,
	/*
	 * A JVM's pause, which is one stall for the whole process. Its thread
	 * and stack are those of the last thread to reach the safepoint. If
	 * that is unknown, the thread is the VM thread and the stack is 0.
	 */
	KC_STALL_PAUSED,
	KC_STALL_BUSY, /* an event loop ran without polling for events */
};

/* What a thread was doing for most of another thread's wait. */
struct kc_activity {
	u32 stack;	   /* 0 if the thread was not sampled */
	const char *state; /* KC_STATE_* */
};

/*
 * The thread that held a lock while another thread waited for it; or the thread
 * that ended any other wait.
 */
struct kc_holder {
	u32 thread; /* 0 if unknown */
	/* How @thread was found: KC_HOLDER_READ, _INFERRED or _UNKNOWN. */
	const char *source;
	struct kc_activity meanwhile;
	/* Where the holder released the lock; 0 if unknown. */
	u32 release_stack;
};

/* A deadlock of more threads than this is not detected. */
#define KC_MAX_CYCLE 64

struct kc_stall {
	enum kc_stall_kind kind;
	bool ongoing;
	/*
	 * The sample of the stall's end was lost, so the stall lasted longer
	 * than @length.
	 */
	bool end_unseen;
	u64 start, length;
	u32 thread, stack, attributes;
	/*
	 * The thread's state, KC_STATE_*. For a pause, KC_PAUSE_GC or
	 * KC_PAUSE_SAFEPOINT.
	 */
	const char *state;
	/*
	 * For a pause, the string id of its GC cause or else of its VM
	 * operation. Otherwise 0: what a blocked thread waited on is in
	 * @attributes, as KC_OBJECT (profile/waits.h), if it is known.
	 */
	u32 object;
	u64 time_to_safepoint; /* for KC_STALL_PAUSED; 0 if unknown */

	/* For KC_STALL_BLOCKED: whether the wait was for a lock, and which. */
	struct kc_wait_reason reason;
	struct kc_holder holder;
	/*
	 * In a deadlock: this thread, and then threads that each hold the lock
	 * that the previous one waits for.
	 */
	u32 cycle[KC_MAX_CYCLE];
	unsigned int cycle_length;
};

/* Receives stalls through report(), and says which are wanted. */
struct kc_watcher {
	u64 threshold;
	bool idle_too;
	bool beside_profile; /* a profile is being recorded as well */
	void (*report)(struct kc_watcher *watcher,
		       const struct kc_profile *profile,
		       const struct kc_stall *stall);

	/*
	 * Set when the analysis ends: the total length of the waits that
	 * reached @threshold, but were not reported because the thread was just
	 * idle.
	 */
	u64 idle_ns;
};

/*
 * Returns the end of a wait whose thread was woken at the time @woken, and was
 * back on a CPU at the time @resumed. The time in between is part of the wait,
 * unless it is long enough to be a stall of its own. @watcher may be NULL.
 */
static inline u64 kc_stall_end(const struct kc_watcher *watcher, u64 woken,
			       u64 resumed)
{
	return watcher && resumed - woken >= watcher->threshold ? woken :
								  resumed;
}

#endif
