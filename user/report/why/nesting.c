// SPDX-License-Identifier: GPL-2.0-only
/*
 * Compares a wait with its thread's other waits, to find the idle point: the
 * place where the thread waits for its next job, at the top of its work loop.
 * An operation is what the thread does between two visits to that point. A
 * wait's call path is a hash of its user frames (wait_class.h).
 */
#include "report/why/nesting.h"

/*
 * An operation is taken to have at most this many waits that could be idle. If
 * a thread makes more of them without returning to a shallower wait, it is
 * taken to have entered another work loop, and not to be in one long operation.
 */
#define MAX_WAITS_IN_OPERATION 8
/*
 * The most waits of any kind that find_outer() looks at. MAX_WAITS_IN_OPERATION
 * alone would not keep the search short, since it does not count waits for
 * disks and locks, and nearly all of a thread's waits may be of those kinds.
 */
#define MAX_SEARCH 128

enum search {
	FOUND,
	NOT_FOUND,
	NO_MORE_WAITS
};

static bool may_be_idle_point(const struct kc_wait_class *class)
{
	return class->role >= KC_WAIT_IDLE && class->role <= KC_WAIT_PLAIN;
}

/*
 * Whether @other is outer to @wait: nearer the top of the thread's work loop.
 */
static bool is_outer(const struct kc_wait_class *other,
		     const struct kc_wait_class *wait)
{
	/*
	 * A wait for a client's request is outer to any sleep or wait for a
	 * result, such as a future, whatever their stack depths. Depth misleads
	 * here: the request may be read deep inside a parser, and an
	 * interpreter's native stack may be equally deep when it reads a
	 * request and when it handles one.
	 */
	if (other->role == KC_WAIT_IDLE && other->cause == KC_CAUSE_NETWORK &&
	    (wait->is_sleep || wait->role == KC_WAIT_FOR_RESULT))
		return true;
	return other->depth && other->depth < wait->depth;
}

/*
 * Searches the waits before (@step -1) or after (@step 1) @wait for an outer
 * one, which suggests that @wait is inside an operation. If a timer ended
 * @wait, there is no waking thread whose activity could confirm that, so the
 * search is stricter: it fails at another wait with the same call path. A
 * thread that repeats a timed wait is taken to be pausing between the rounds of
 * a loop.
 */
static enum search find_outer(const struct kc_history *history,
			      const struct kc_span *wait, int step)
{
	bool is_timed = wait->woken_by == KC_WOKEN_BY_TIMER;
	size_t at = wait - history->waits.items;
	unsigned int candidates = 0;

	for (unsigned int i = 0; i < MAX_SEARCH; i++) {
		const struct kc_wait_class *other;

		at += step;
		if (at >= history->waits.count)
			return NO_MORE_WAITS;
		other = &history->waits.items[at].class;
		if (is_timed && other->call_path == wait->class.call_path)
			break;
		if (!may_be_idle_point(other))
			continue;
		if (is_outer(other, &wait->class))
			return FOUND;
		if (++candidates == MAX_WAITS_IN_OPERATION)
			break;
	}
	return NOT_FOUND;
}

/*
 * Whether the wait before @wait is certainly idle (KC_WAIT_IDLE). In looking
 * for that wait, this skips any that cannot be the idle point, such as waits
 * for a disk.
 */
static bool follows_idle_point(const struct kc_history *history,
			       const struct kc_span *wait)
{
	while (wait-- > history->waits.items)
		if (may_be_idle_point(&wait->class))
			return wait->class.role == KC_WAIT_IDLE;
	return false;
}

/*
 * Whether @wait is still going on and is holding up an operation. @before is
 * the result of find_outer() for the earlier waits. A sleep or a wait for input
 * never counts, since it may be the top of a loop that the thread has entered
 * for good.
 */
static bool is_stuck(const struct kc_histories *histories,
		     const struct kc_history *history,
		     const struct kc_span *wait, enum search before)
{
	const struct kc_wait_class *class = &wait->class;

	if (wait->woken_by != KC_NOT_WOKEN || class->is_sleep)
		return false;
	if (class->role == KC_WAIT_FOR_RESULT)
		return before == FOUND ||
		       kc_map_get(&histories->pools_with_idle_point,
				  kc_pool_key(history, wait));
	return class->role == KC_WAIT_PLAIN && before == FOUND &&
	       follows_idle_point(history, wait);
}

/*
 * Whether @wait, around which no idle point was seen, may have been held up by
 * the thread that woke it. If so, @wait counts as idle only if that waker was
 * not busy meanwhile (KC_DEPENDS_ON_WAKER). One sign of being held up is that
 * the waker itself waits at the same call path at other times: the two threads
 * then take turns, as at a lock.
 */
static bool may_be_behind_waker(const struct kc_histories *histories,
				const struct kc_history *history,
				const struct kc_span *wait)
{
	const struct kc_history *waker =
		kc_history_of(histories, wait->waited_for);
	const struct kc_wait_class *class = &wait->class;

	if (!waker)
		return false;
	if (class->role == KC_WAIT_FOR_RESULT ||
	    class->cause == KC_CAUSE_NETWORK ||
	    kc_map_get(&histories->nested_call_paths, class->call_path))
		return true;
	return class->role == KC_WAIT_PLAIN &&
	       (kc_history_has_path(waker, class->call_path) ||
		kc_map_get(&histories->pools_with_idle_point,
			   kc_pool_key(history, wait)));
}

static bool has_got_reply(const struct kc_span *wait)
{
	return wait->class.role == KC_WAIT_FOR_RESULT &&
	       wait->class.cause == KC_CAUSE_NETWORK &&
	       wait->woken_by == KC_WOKEN_BY_THREAD;
}

enum kc_nesting kc_nesting_of(struct kc_histories *histories,
			      const struct kc_history *history,
			      const struct kc_span *wait, bool *may_change)
{
	const struct kc_wait_class *class = &wait->class;
	struct kc_map *nested = &histories->nested_call_paths;
	enum search before, after;

	if (class->role == KC_WAIT_BUSY || has_got_reply(wait))
		return KC_IN_OPERATION;
	/*
	 * A poll that timed out had no input, so it is idle however deep its
	 * stack is.
	 */
	if (class->role <= KC_WAIT_IDLE ||
	    (class->role == KC_WAIT_FOR_INPUT &&
	     wait->woken_by == KC_WOKEN_BY_TIMER))
		return KC_AT_IDLE_POINT;

	before = find_outer(history, wait, -1);
	after = before == NOT_FOUND ? NOT_FOUND : find_outer(history, wait, 1);
	if (after == FOUND) {
		if (before == FOUND)
			kc_set_add(nested, class->call_path);
		return KC_IN_OPERATION;
	}
	if (after == NO_MORE_WAITS) {
		if (kc_map_get(nested, class->call_path) ||
		    is_stuck(histories, history, wait, before))
			return KC_IN_OPERATION;
		if (may_change)
			*may_change = true;
	}
	return may_be_behind_waker(histories, history, wait) ?
		       KC_DEPENDS_ON_WAKER :
		       KC_AT_IDLE_POINT;
}
