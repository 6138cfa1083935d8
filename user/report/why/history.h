/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What each thread did over time, as spans: it was blocked, on a CPU, or ready
 * to run. "kcollect why" fills this from a whole recording, and "kcollect
 * watch" keeps only each thread's latest spans.
 *
 * What a program sees as one wait may be several sleeps in the kernel. Such
 * sleeps are joined into one span: the sleeps of one system call, the tries of
 * a retry loop (sleeps that time out and are repeated at the same place), or a
 * run of major faults.
 */
#ifndef KC_REPORT_WHY_HISTORY_H
#define KC_REPORT_WHY_HISTORY_H

#include "base/clock.h"
#include "profile/merge.h"
#include "report/why/wait_class.h"

enum kc_span_state {
	KC_SPAN_RUNNING,
	KC_SPAN_RUNNABLE,
	KC_SPAN_THROTTLED,
	KC_SPAN_SLEEPING,
	KC_SPAN_UNINTERRUPTIBLE,
	KC_SPAN_STATES
};

/* The name of each state, as a KC_STATE_* string from profile/waits.h. */
extern const char *const kc_span_states[KC_SPAN_STATES];

enum kc_wake_source {
	KC_NOT_WOKEN, /* the wait goes on, or its end was not seen */
	KC_WOKEN_BY_THREAD,
	KC_WOKEN_BY_TIMER,
	KC_WOKEN_BY_NETWORK,
	KC_WOKEN_BY_DEVICE,
};

/*
 * What a thread did since its previous sample, if it was recorded with --slow.
 * See KC_GAP_* in profile/waits.h.
 */
struct kc_gap {
	u8 has_slept : 1, reads : 2, writes : 2;
};

/* @thread, @stack and @attributes are ids in the profile. */
struct kc_span {
	/*
	 * The end time. It must be the first field, since spans are sorted and
	 * searched by it.
	 */
	u64 to;
	u64 from;
	/*
	 * How much of the thread's time the span stands for. That is more than
	 * its length if it was sampled from many short spans, and represents
	 * them all.
	 */
	u64 weight;
	u32 thread, stack, attributes;
	enum kc_span_state state : 8;

	/*
	 * The remaining members describe a wait, in which the thread was
	 * blocked. In a runnable span, @woken_by and @class may describe the
	 * wait that came before.
	 */
	enum kc_wake_source woken_by : 8;
	bool is_lock : 1;
	/*
	 * The thread has not left the kernel since its previous sampled wait,
	 * so both are sleeps of one system call or page fault.
	 */
	bool same_call : 1;
	/*
	 * For the caller's use: whether it has told the user that this wait has
	 * begun, and that it has ended.
	 */
	bool reported_start : 1, reported_end : 1;
	struct kc_gap gap;
	/* The tid of the waker, or else of the lock's holder; 0 for none. */
	u32 waited_for;
	/*
	 * How many sleeps the span stands for, not counting one that is still
	 * going on.
	 */
	u32 sleeps;
	/*
	 * The length of the longest sleep that was joined into this span. The
	 * span has the stack of that sleep.
	 */
	u64 longest_sleep;
	u64 resumed_at; /* when the thread was back on a CPU; 0 if unknown */
	struct kc_wait_class class;
};

KC_NAMED_VEC(kc_spans, struct kc_span);

/* One thread's spans. */
struct kc_history {
	u32 tid;
	/*
	 * The thread's id in the profile, as of the latest span. An exec or a
	 * new name can give a thread a new id.
	 */
	u32 thread;
	u64 pool; /* a hash of its pid and of kc_hash_pool_name() */
	struct kc_spans waits;
	struct kc_spans active; /* running, runnable or throttled */
	u64 complete_since;	/* no span after this time has been dropped */
	/*
	 * Some recent call paths of @waits. A call path is a hash of a stack's
	 * user frames; see kc_wait_class.call_path.
	 */
	KC_VEC(u64) call_paths;
	/*
	 * True while this thread is in the chain of wakers that chain.c is
	 * following. Reaching the thread again then shows a cycle.
	 */
	bool is_being_followed;
};

/*
 * The histories of all threads. Before use, zero the structure and set the
 * fields above @threads.
 */
struct kc_histories {
	struct kc_wait_classes classes;
	/*
	 * The sampling period, in ns. Of the waits that are shorter than this,
	 * only some are recorded.
	 */
	u64 period;
	/*
	 * The most spans that a thread keeps in each of @waits and @active, or
	 * 0 for no limit.
	 */
	size_t limit;
	/* Do not join the tries of a retry loop: each remains a span. */
	bool keeps_tries;
	bool keeps_faults; /* the same for a run of major faults */

	struct kc_map threads;
	/*
	 * Two sets that help to judge whether a wait is idle, that is, whether
	 * the thread is merely waiting for work. They let what was seen in one
	 * thread apply to others. The first has the kc_pool_key() of each wait
	 * that is certainly idle (KC_WAIT_IDLE). The second has the call paths
	 * of waits that were seen in the middle of a thread's work
	 * (KC_IN_OPERATION in nesting.h).
	 */
	struct kc_map pools_with_idle_point, nested_call_paths;
};

static inline bool kc_span_is_wait(const struct kc_span *span)
{
	return span->state >= KC_SPAN_SLEEPING;
}

/*
 * The longest gap between two sampled sleeps for which they can still be joined
 * into one wait, as the tries of a retry loop are. It allows for the thread to
 * run briefly, and for two sampling periods of short sleeps that were not
 * sampled.
 */
static inline u64 kc_retry_gap(u64 period)
{
	return 10 * NSEC_PER_MSEC + 2 * period;
}

/* Adds @key to a map that is used as a set. */
static inline void kc_set_add(struct kc_map *set, u64 key)
{
	kc_map_put(set, key, set);
}

/*
 * Says which kind of interrupt ended a wait. @context is the wait's attribute
 * KC_WAKER_CONTEXT, and @stack is the interrupt's stack, or 0.
 */
enum kc_wake_source kc_interrupt_source(const struct kc_profile *profile,
					u32 stack, const char *context);

/*
 * Adds @span. For a wait, this fills in @class, @sleeps and, if it is 0,
 * @longest_sleep. A thread's spans must come in the order of their ends. A span
 * that is still going on may be added several times, with a later end each
 * time. Its @weight is 0 until it has ended.
 */
void kc_history_add(struct kc_histories *histories, struct kc_span span);

static inline struct kc_history *
kc_history_of(const struct kc_histories *histories, u32 tid)
{
	return kc_map_get(&histories->threads, tid);
}

/*
 * The key in @pools_with_idle_point for @wait's thread. Besides the thread's
 * pool (see kc_hash_pool_name()), the key covers the outermost frames of @wait,
 * which tell apart threads that have the same name but different jobs.
 */
static inline u64 kc_pool_key(const struct kc_history *history,
			      const struct kc_span *wait)
{
	return kc_hash_mix(history->pool, wait->class.entry);
}

/* Whether the thread has lately waited at @call_path. */
bool kc_history_has_path(const struct kc_history *history, u64 call_path);

/* A span, and its weight within some range of time. */
struct kc_overlap {
	const struct kc_span *span;
	u64 from, to;
	double weight;
};

KC_NAMED_VEC(kc_overlaps, struct kc_overlap);

/*
 * Appends the parts of spans that lie between @from and @to. A last span that
 * has not ended is taken to last until @to.
 */
void kc_history_between(const struct kc_history *history, u64 from, u64 to,
			struct kc_overlaps *found);

/*
 * Returns a hash of the name of @thread's pool. A pool is the threads whose
 * names differ only in their numbers.
 */
u64 kc_hash_pool_name(const struct kc_profile *profile, u32 thread);

void kc_histories_remove(struct kc_histories *histories, u32 tid);
/*
 * Updates the ids that @histories holds, after kc_profile_renew() has changed
 * the profile's ids. @carry maps the old ids to the new ones.
 */
void kc_histories_translate(struct kc_histories *histories,
			    struct kc_merge *carry);
void kc_histories_free(struct kc_histories *histories);

#endif
