/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Works out what holds a profile's threads back. Each thread's time is divided
 * into spans, in which it was blocked, running or ready to run (history.h). A
 * wait is followed from waker to waker, along a chain that ends at its cause
 * (chain.h). The time is then summed by cause and by call path, the function
 * names on the user stack. Each such sum is a finding. The findings that are
 * large enough to matter are ranked.
 */
#ifndef KC_REPORT_WHY_FINDINGS_H
#define KC_REPORT_WHY_FINDINGS_H

#include "report/why/timeline.h"

/*
 * A group of threads of one pool that spend time in the same call path. Threads
 * are in the same pool if their names differ only in their numbers.
 */
struct kc_waiters {
	u64 pool_name; /* a hash of the pool's name */
	double weight;
	double pinned; /* the part of @weight with a virtual thread pinned */
	struct kc_map tids;   /* the set of the threads' tids */
	struct kc_map stacks; /* a tally (tally.h) of their time by stack */
	/*
	 * An example of these threads' spans: the heaviest one, except that a
	 * span that shows a lock's address is preferred.
	 */
	const struct kc_span *span;
	/*
	 * Whether these threads' chains end in another thread, so that they are
	 * held up by that thread and not directly by the cause.
	 */
	bool are_behind;
};

KC_NAMED_VEC(kc_waiters_list, struct kc_waiters *);

/* All weights and times are in ns. */
struct kc_finding {
	enum kc_cause cause;
	double weight;
	/*
	 * Tallies (tally.h) of this finding's time, by the stack, object (such
	 * as a file), device and system call of the span in which each chain
	 * ends.
	 */
	struct kc_map stacks, objects, devices, syscalls;
	/*
	 * The part of @stacks in which a thread had requested a JVM pause, such
	 * as a garbage collection, and was waiting for it.
	 */
	struct kc_map requesters;
	/*
	 * For the causes "lock" and "unknown": a tally of the last waker or
	 * lock holder of each chain. The chain stopped at that thread because
	 * it was idle, or its activity is not known, or it was in a deadlock.
	 */
	struct kc_map last_threads;
	bool is_deadlock;

	/*
	 * The number, total length and greatest length of the waits or pauses
	 * at which the chains end.
	 */
	double count, length;
	u64 longest;

	/* The threads that spend this finding's time, the heaviest first. */
	struct kc_waiters_list chain;
	struct kc_map waiters; /* the same, by pool and call path */
};

struct kc_findings {
	struct kc_timeline timeline;
	/* The findings that are large enough to matter, the heaviest first. */
	KC_VEC(struct kc_finding *) ranked;
	double busy; /* all time but idle waits, which hold up no work */
	double on_cpu;
	struct kc_finding idle;

	struct kc_map all; /* every finding, however small */
};

/*
 * Fills @findings from @profile. @findings must be zeroed, and freed even on
 * failure. @hints, the user's --idle-at and --busy-at, may be NULL.
 */
int kc_find_causes(struct kc_findings *findings,
		   const struct kc_profile *profile,
		   const struct kc_idle_hints *hints, struct kc_error *error);
void kc_findings_free(struct kc_findings *findings);

/*
 * The stack in which most of @finding's chains end. If any chains end in a
 * request for a JVM pause (@finding->requesters), only those count.
 */
u32 kc_finding_stack(const struct kc_profile *profile,
		     const struct kc_finding *finding);
/*
 * The string id of the object that most of @finding's time was spent on, or 0.
 * If the time is spread over many files, the id names their device instead.
 */
u32 kc_finding_object(const struct kc_finding *finding);

#endif
