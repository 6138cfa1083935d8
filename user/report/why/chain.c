// SPDX-License-Identifier: GPL-2.0-only
/*
 * Follows wake-ups from thread to thread, to find what a wait was due to. The
 * threads that are passed through, each waiting for the next, are the chain.
 *
 * A span is a stretch of one thread's time, and a history is one thread's spans
 * (history.h). A wait's role says how likely it is to be idle (wait_class.h). A
 * thread typically loops: it waits for work, and then does that work. The wait
 * for work is the thread's idle point, and an operation is what the thread does
 * between two such waits (nesting.h).
 */
#include "report/why/chain.h"

#include "profile/attributes.h"
#include "report/why/nesting.h"

/*
 * The longest chain. Threads that queue for one lock each wake the next, so a
 * chain can be as long as that queue.
 */
#define MAX_LINKS 256
/*
 * A wait shorter than this many sampling periods is so short that its waker
 * might not have been sampled during it.
 */
#define FEW_PERIODS 2
/*
 * If the waker has no sample during a wait that is shorter than FEW_PERIODS,
 * its nearest sample within this many sampling periods is used.
 */
#define NEARBY_PERIODS 8
#define STEPS_FOR_STALL 10000

/* What is known from the waits that the chain has passed through so far. */
struct context {
	unsigned int links;
	/*
	 * One of those waits is inside an operation, or awaits a result. If a
	 * waker is then found in a timed sleep at its idle point, that sleep
	 * counts as the cause, and not as idle.
	 */
	bool holds_up_operation;
	/* The last of those waits that is certainly not idle, or NULL. */
	const struct kc_span *busy;
};

static void follow(struct kc_chain *chain, struct kc_history *history,
		   struct kc_overlap part, struct context context);

/* The cause of a wait that cannot be followed to another thread. */
static enum kc_cause last_cause(const struct kc_span *wait)
{
	if (wait->class.cause != KC_CAUSE_UNKNOWN)
		return wait->class.cause;
	if (wait->woken_by == KC_WOKEN_BY_TIMER ||
	    (wait->woken_by == KC_NOT_WOKEN && wait->class.is_sleep))
		return KC_CAUSE_SLEEP;
	return wait->woken_by == KC_WOKEN_BY_NETWORK ? KC_CAUSE_NETWORK :
						       KC_CAUSE_UNKNOWN;
}

/*
 * Whether @wait counts as sleeping for a set time. A timed wait that ran out
 * counts too. A wait with a role below KC_WAIT_PLAIN never counts, since it is
 * idle or waits for input.
 */
static bool is_sleep(const struct kc_span *wait)
{
	return wait->class.role >= KC_WAIT_PLAIN &&
	       (wait->class.is_sleep || wait->woken_by == KC_WOKEN_BY_TIMER);
}

/*
 * Ends the chain at a thread that is at its idle point. Threads that wait for
 * an idle thread are idle too, with two exceptions. If the idle thread holds up
 * an operation by sleeping for a set time, the cause is that sleep. If the
 * chain has a wait that is certainly not idle, such as a wait for a lock, that
 * wait is the cause. The lock's holder is then unknown: the idle thread may
 * have held the lock, or may only have taken and released it after somebody
 * else.
 */
static void end_idle(struct kc_chain *chain, struct kc_overlap part,
		     struct context context)
{
	const struct kc_span *span = part.span;

	if (context.holds_up_operation && is_sleep(span)) {
		chain->reached(chain, &part, KC_CAUSE_SLEEP);
	} else if (context.busy) {
		part.span = context.busy;
		chain->reached(chain, &part, last_cause(context.busy));
	} else {
		chain->reached(chain, &part, KC_CAUSE_IDLE);
	}
}

/*
 * Returns the history of the thread that @wait waited for, or NULL if the chain
 * ends here. It ends if no such thread is known, or that thread is in the chain
 * already. It also ends at a disk, a page fault or a safepoint, since the waker
 * of such a wait only announces its end and is not its cause.
 */
static struct kc_history *next_in_chain(const struct kc_chain *chain,
					const struct kc_span *wait)
{
	enum kc_cause cause = wait->class.cause;
	struct kc_history *next =
		kc_history_of(chain->histories, wait->waited_for);

	if (cause == KC_CAUSE_DISK || cause == KC_CAUSE_PAGE_FAULT ||
	    cause == KC_CAUSE_SAFEPOINT || !wait->waited_for)
		return NULL;
	return next && !next->is_being_followed ? next : NULL;
}

/*
 * The waker has no sample during the short wait @part, so this puts the waker's
 * nearest span in @found instead. If an operation is held up, the waker's idle
 * spans are passed over: a waker that ended the wait so soon is unlikely to
 * have been idle.
 */
static void find_nearest(struct kc_chain *chain, const struct kc_history *waker,
			 const struct kc_overlap *part, struct context context,
			 struct kc_overlaps *found)
{
	u64 reach = NEARBY_PERIODS * chain->histories->period;
	struct kc_overlap nearest = {};
	u64 least = UINT64_MAX;

	kc_history_between(waker, part->from - min(reach, part->from),
			   kc_add_capped(part->to, reach), found);
	kc_vec_for_each(near, found) {
		u64 distance =
			max(near->from, part->to) - min(near->to, part->to);

		if (distance >= least ||
		    (context.holds_up_operation &&
		     kc_span_is_wait(near->span) &&
		     kc_nesting_of(chain->histories, waker, near->span, NULL) ==
			     KC_AT_IDLE_POINT))
			continue;
		least = distance;
		nearest = (struct kc_overlap){ near->span, part->from, part->to,
					       1 };
	}
	found->count = 0;
	if (nearest.span)
		*kc_vec_add(found) = nearest;
}

/*
 * Narrows @found, the spans of @waker during a wait for Python's GIL, to those
 * in which @waker can have held the GIL. A thread releases the GIL before it
 * blocks, so @waker's own waits are dropped. But a C extension may block with
 * the GIL held. So those waits are kept if @waker did nothing but wait, never
 * for the GIL, and the sample of @wait names @waker as the GIL's holder.
 */
static void keep_gil_holding(const struct kc_chain *chain,
			     const struct kc_history *waker,
			     const struct kc_span *wait,
			     struct kc_overlaps *found)
{
	const struct kc_profile *profile = chain->histories->classes.profile;
	u32 holder = kc_attribute_value(profile, wait->attributes, KC_HOLDER,
					KC_VALUE_THREAD);
	bool keeps_waits = profile->threads.items[holder].tid == waker->tid;
	size_t kept = 0;

	kc_vec_for_each(each, found)
		keeps_waits &= kc_span_is_wait(each->span) &&
			       !each->span->class.is_for_gil;
	kc_vec_for_each(each, found)
		if (keeps_waits || !kc_span_is_wait(each->span))
			found->items[kept++] = *each;
	found->count = kept;
}

/*
 * Shares the weight of @part out among the spans that @waker had meanwhile.
 * Returns false if none is known.
 */
static bool follow_waker(struct kc_chain *chain, struct kc_history *waker,
			 struct kc_overlap part, struct context context)
{
	bool is_short = part.to - part.from <
			FEW_PERIODS * chain->histories->period;
	struct kc_overlaps found = {};
	double total = 0;

	kc_history_between(waker, part.from, part.to, &found);
	if (!found.count && is_short)
		find_nearest(chain, waker, &part, context, &found);
	if (part.span->class.is_for_gil)
		keep_gil_holding(chain, waker, part.span, &found);
	chain->steps_left -= min((size_t)chain->steps_left, found.count);
	kc_vec_for_each(each, &found)
		total += each->weight;
	kc_vec_for_each(each, &found) {
		each->weight *= part.weight / total;
		follow(chain, waker, *each, context);
	}
	kc_vec_free(&found);
	return total > 0;
}

/*
 * Whether to follow @wait though it seems to be its thread's idle point. It is
 * followed if an operation is waiting for that thread, which may just be
 * passing on another thread's delay, as a shell does while it waits for its
 * child. It is not followed if the chain came here through a wait for a lock,
 * since a thread that wakes a lock's waiter need not be the one that held the
 * lock meanwhile.
 */
static bool passes_delay_on(const struct kc_span *wait, struct context context)
{
	return context.holds_up_operation &&
	       wait->class.role >= KC_WAIT_PLAIN &&
	       !(context.busy && context.busy->is_lock);
}

static void follow_wait(struct kc_chain *chain, struct kc_history *history,
			struct kc_overlap part, struct context context)
{
	const struct kc_span *wait = part.span;
	enum kc_nesting nesting =
		kc_nesting_of(chain->histories, history, wait, NULL);
	struct context next = context;
	struct kc_history *waker;
	bool followed = false;

	history->is_being_followed = true;
	waker = next_in_chain(chain, wait);
	next.holds_up_operation |=
		nesting == KC_IN_OPERATION ||
		wait->class.role == KC_WAIT_FOR_RESULT ||
		kc_map_get(&chain->histories->nested_call_paths,
			   wait->class.call_path);
	next.busy = wait->class.role == KC_WAIT_BUSY ? wait : context.busy;
	if ((nesting != KC_AT_IDLE_POINT || passes_delay_on(wait, context)) &&
	    waker && chain->steps_left && ++next.links < MAX_LINKS)
		followed = follow_waker(chain, waker, part, next);
	history->is_being_followed = false;

	if (followed)
		return;
	if (nesting == KC_IN_OPERATION)
		chain->reached(chain, &part, last_cause(wait));
	else
		end_idle(chain, part, context);
}

static void follow(struct kc_chain *chain, struct kc_history *history,
		   struct kc_overlap part, struct context context)
{
	static const enum kc_cause causes[] = {
		[KC_SPAN_RUNNING] = KC_CAUSE_CPU,
		[KC_SPAN_RUNNABLE] = KC_CAUSE_RUNQUEUE,
		[KC_SPAN_THROTTLED] = KC_CAUSE_THROTTLED,
	};

	if (kc_span_is_wait(part.span))
		follow_wait(chain, history, part, context);
	else if (part.span->class.role == KC_WAIT_IDLE)
		end_idle(chain, part, context);
	else
		chain->reached(chain, &part, causes[part.span->state]);
}

void kc_chain_follow(struct kc_chain *chain, struct kc_history *history,
		     const struct kc_span *span)
{
	chain->steps_left = chain->max_steps;
	follow(chain, history,
	       (struct kc_overlap){ span, span->from, span->to,
				    span->weight ?: span->to - span->from },
	       (struct context){});
}

struct balance {
	struct kc_chain chain;
	double busy_less_idle;
};

static void add_to_balance(struct kc_chain *chain, const struct kc_overlap *end,
			   enum kc_cause cause)
{
	container_of(chain, struct balance, chain)->busy_less_idle +=
		cause == KC_CAUSE_IDLE ? -end->weight : end->weight;
}

bool kc_wait_is_stall(struct kc_histories *histories,
		      struct kc_history *history, const struct kc_span *wait)
{
	struct balance balance = { .chain = { .histories = histories,
					      .max_steps = STEPS_FOR_STALL,
					      .reached = add_to_balance } };

	if (wait->class.role == KC_WAIT_BUSY)
		return true;
	kc_chain_follow(&balance.chain, history, wait);
	return balance.busy_less_idle > 0;
}
