/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Sums time by its cause. Each thread's time is divided into spans, in which it
 * was blocked, running or ready to run (history.h). A wait is followed from
 * waker to waker, along a chain that ends at its cause (chain.h). The time is
 * then summed by cause and by call path, the function names on the user stack.
 * Each such sum is a finding.
 */
#ifndef KC_REPORT_WHY_CAUSES_H
#define KC_REPORT_WHY_CAUSES_H

#include "report/why/chain.h"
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
	/* A tally of the other threads in which chains end. */
	struct kc_map awaited;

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

/* The findings for some set of spans. Zero it before use. */
struct kc_causes {
	/*
	 * Every finding, however small. The key stands for the cause and the
	 * call path, and means the same in each struct kc_causes.
	 */
	struct kc_map all;
	double busy; /* all time but idle waits, which hold up no work */
	struct kc_finding idle;
	struct kc_map counted; /* the set of waits that a finding has counted */
};

/* What is known of a whole timeline, while its spans are followed. */
struct kc_search {
	struct kc_chain chain;
	const struct kc_profile *profile;
	const struct kc_timeline *timeline;
	struct kc_map on_cpu; /* a tally of CPU time, by tid */
	double all_on_cpu;
	/*
	 * For each call path, a u64: the length of the longest wait there that
	 * another thread ended.
	 */
	struct kc_map longest;
	struct kc_map gc_stacks; /* for each stack: whether it is GC work */
	/*
	 * Called for each part of a span, with its cause, and with the JVM
	 * pause that it lies in or NULL. By default it adds the part to
	 * @causes.
	 */
	void (*charge)(struct kc_search *search, enum kc_cause cause,
		       const struct kc_overlap *end,
		       const struct kc_timed_pause *pause);

	/* The span that is being followed, its thread, and where it is summed.
	 */
	const struct kc_span *origin;
	const struct kc_history *history;
	u64 pool_name; /* a hash of the name of that thread's pool */
	struct kc_causes *causes;
};

void kc_search_init(struct kc_search *search, struct kc_timeline *timeline);
/* Follows @span, which is one of @history's, and adds its time to @causes. */
void kc_search_follow(struct kc_search *search, struct kc_history *history,
		      const struct kc_span *span, struct kc_causes *causes);
void kc_search_free(struct kc_search *search);

/* Adds the number and lengths of all JVM pauses to the findings for them. */
void kc_causes_count_pauses(struct kc_causes *causes,
			    const struct kc_timeline *timeline);
void kc_causes_free(struct kc_causes *causes);

/* For sorting an array of pointers to findings. */
int kc_heavier_finding_first(const void *a, const void *b);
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
