/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Classifies one wait by what it shows on its own: its stack, its system call
 * and its object, such as a file or a socket. That proves some waits idle,
 * meaning that they hold up no work, and some not. The rest are judged by the
 * thread's other waits, in nesting.h.
 */
#ifndef KC_REPORT_WHY_WAIT_CLASS_H
#define KC_REPORT_WHY_WAIT_CLASS_H

#include "base/map.h"
#include "profile/filter.h"

/* What a wait was ultimately for. kcollect-why(1) describes each cause. */
enum kc_cause {
	KC_CAUSE_UNKNOWN,
	KC_CAUSE_CPU,
	KC_CAUSE_LOCK,
	KC_CAUSE_DISK,
	KC_CAUSE_NETWORK,
	KC_CAUSE_PAGE_FAULT,
	KC_CAUSE_GC,
	KC_CAUSE_SAFEPOINT,
	KC_CAUSE_RUNQUEUE,
	KC_CAUSE_THROTTLED,
	KC_CAUSE_SLEEP,
	KC_CAUSE_IDLE, /* nothing was held up */
};

const char *kc_cause_name(enum kc_cause cause);

/* How likely a wait is to be idle, from certainly idle to certainly not. */
enum kc_wait_role {
	/* Idle, but not waiting for work: the thread was stopped, say. */
	KC_WAIT_IGNORED,
	KC_WAIT_IDLE,
	KC_WAIT_FOR_INPUT, /* takes from a queue, or polls: usually idle */
	KC_WAIT_PLAIN,
	KC_WAIT_FOR_RESULT, /* on a future or a full queue: usually not idle */
	KC_WAIT_BUSY,
};

struct kc_wait_class {
	/*
	 * A hash of the names of the user frames. Unlike the id of a stack, it
	 * does not change when a method is compiled, or when kc_profile_renew()
	 * renumbers the stacks.
	 */
	u64 call_path;
	/*
	 * Why the wait is KC_WAIT_IDLE or KC_WAIT_IGNORED, in words for the
	 * user; else NULL.
	 */
	const char *evidence;
	/*
	 * Roughly the number of the application's own frames on the stack, or 0
	 * if unwinding failed. A wait that is deeper than its thread's idle
	 * wait is probably in the middle of some work.
	 */
	u16 depth;
	/*
	 * A hash of the application's two outermost frames. It tells apart the
	 * kinds of threads in a program that gives them no names.
	 */
	u16 entry;
	enum kc_wait_role role : 8;
	/* KC_CAUSE_UNKNOWN unless the wait itself shows the cause. */
	enum kc_cause cause : 8;
	bool is_sleep : 1;   /* waits only for a set time to pass */
	bool is_for_gil : 1; /* Python's global interpreter lock */
	/*
	 * The wait is in epoll, so its thread may be an event loop. False if
	 * the stack has a function that is known to wait only when idle, such
	 * as Go's network poller: any of Go's threads may run the poller, so
	 * running it does not make a thread an event loop.
	 */
	bool is_epoll : 1;
	bool is_poll : 1;	    /* of many descriptors, as in epoll */
	bool is_runtime_thread : 1; /* a compiler, a collector or the like */
	bool is_stopped : 1;	    /* by a signal, a debugger or the freezer */
	bool requests_pause : 1;    /* waits for a GC or other VM operation */
};

/*
 * The user's hints: the regular expressions of --idle-at and --busy-at, which
 * declare the waits with a matching frame idle or not idle. Each is stored as a
 * filter rule of the kind KC_RULE_INCLUDE.
 */
struct kc_idle_hints {
	struct kc_filter idle, busy;
};

void kc_idle_hints_free(struct kc_idle_hints *hints);

/*
 * The state that is kept while the waits of one profile are classified. Before
 * use, zero it, and set @profile and, if the user gave any, @hints.
 */
struct kc_wait_classes {
	const struct kc_profile *profile;
	const struct kc_idle_hints *hints;

	struct kc_matcher idle, busy;
	bool has_idle_match, has_busy_match;
	/* Caches of what each frame and each stack shows, by its id. */
	struct kc_map frames, stacks;
	/*
	 * @profile->renewals when the caches were filled. A change means that
	 * the ids in them are stale.
	 */
	u32 renewals;
};

/* What the caller knows of a wait, besides its stack and its attributes. */
#define KC_BLOCKED_UNINTERRUPTIBLY BIT(0)
#define KC_BLOCKED_ON_LOCK BIT(1)

struct kc_wait_class kc_wait_class_of(struct kc_wait_classes *classes,
				      u32 stack, u32 attributes,
				      unsigned int flags);
/*
 * Returns the string KC_HINT_IDLE or KC_HINT_BUSY (profile/waits.h) if a frame
 * of @stack matches --idle-at or --busy-at, respectively; else NULL.
 */
const char *kc_hint_for(struct kc_wait_classes *classes, u32 stack);
void kc_wait_classes_free(struct kc_wait_classes *classes);

#endif
