// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds who holds a lock, what that thread was doing, and deadlocks. A snapshot
 * is a sample of a thread that is taken while the thread is still waiting.
 */
#include "analysis/offcpu/holder.h"

#include "report/why/tally.h"

struct kc_task_state *kc_find_by_inner_tid(struct kc_tasks *tasks,
					   const struct kc_task_state *waiter,
					   u32 inner_tid)
{
	struct kc_task_state *other = kc_map_get(&tasks->by_tid, inner_tid);

	if (!inner_tid)
		return NULL;
	if (waiter->inner_tid == waiter->tid)
		return other && other->pid == waiter->pid ? other : NULL;
	kc_map_for_each(other, &tasks->by_tid) {
		if (other->pid == waiter->pid && other->inner_tid == inner_tid)
			return other;
	}
	return NULL;
}

struct kc_activity kc_main_activity(const struct kc_tasks *tasks, u32 tid,
				    u64 from, u64 to)
{
	const struct kc_history *history =
		kc_history_of(&tasks->histories, tid);
	struct kc_map by_state[KC_SPAN_STATES] = {};
	struct kc_activity activity = {};
	struct kc_overlaps parts = {};
	double most = 0;

	if (history)
		kc_history_between(history, from, to, &parts);
	kc_vec_for_each(part, &parts)
		kc_tally_add(&by_state[part->span->state], part->span->stack,
			     part->weight);
	for (int state = 0; state < KC_SPAN_STATES; state++) {
		struct kc_weighted_id stack =
			kc_tally_heaviest(&by_state[state]);

		if (stack.weight > most)
			activity =
				(struct kc_activity){ stack.id,
						      kc_span_states[state] };
		most = max(most, stack.weight);
		kc_map_free(&by_state[state], free);
	}
	kc_vec_free(&parts);
	return activity;
}

/*
 * @waker ended another thread's wait for a lock. That wait is @coalesced, and
 * lasted up to the time @until. Returns whether @waker spent most of that time
 * queued for the same lock itself, as in a convoy. The thread to blame is then
 * the holder that @waker was waiting for.
 */
static bool was_in_front(const struct kc_task_state *waker,
			 const struct kc_coalesced_wait *coalesced, u64 until)
{
	const struct kc_coalesced_wait *own = &waker->coalesced;
	u64 from = max(own->start, coalesced->start);
	u64 to = min(own->end, until);

	return !own->open && own->reason.address &&
	       own->reason.address == coalesced->reason.address &&
	       own->holder.thread && to > from &&
	       to - from > (until - coalesced->start) / 2;
}

/*
 * The thread that woke the waiter is taken to be the holder, since releasing a
 * lock is what wakes its waiters.
 */
static struct kc_holder infer_holder(struct kc_tasks *tasks,
				     const struct kc_coalesced_wait *coalesced,
				     u64 until)
{
	const struct kc_wait *wait = &coalesced->last.wait;
	const struct kc_task_state *waker =
		kc_map_get(&tasks->by_tid, wait->waker_tid);
	struct kc_waker releaser = kc_tasks_waker(tasks, wait);
	struct kc_holder holder = { .thread = releaser.thread,
				    .release_stack = releaser.stack };

	if (waker && was_in_front(waker, coalesced, until))
		holder = waker->coalesced.holder;
	else if (waker)
		holder.meanwhile = kc_main_activity(tasks, waker->tid,
						    coalesced->start, until);
	holder.source = KC_HOLDER_INFERRED;
	return holder;
}

struct kc_holder kc_find_holder(struct kc_tasks *tasks,
				const struct kc_task_state *waiter, u64 until)
{
	const struct kc_coalesced_wait *coalesced = &waiter->coalesced;
	const struct kc_wait *wait = &coalesced->last.wait;
	const struct kc_task_state *thread =
		kc_find_by_inner_tid(tasks, waiter, coalesced->holder_tid);
	struct kc_holder holder = { .source = KC_HOLDER_UNKNOWN };
	bool woken = kc_wait_has_waker_thread(wait);

	if (!thread)
		return woken ? infer_holder(tasks, coalesced, until) : holder;

	holder.source = KC_HOLDER_READ;
	holder.thread = thread->thread;
	if (woken && thread->tid == wait->waker_tid)
		holder.release_stack = kc_tasks_waker(tasks, wait).stack;
	else if (woken) /* the lock changed hands after its holder was read */
		until = min(until, coalesced->holder_read_at);
	holder.meanwhile =
		kc_main_activity(tasks, thread->tid, coalesced->start, until);
	return holder;
}

/* The holder of the lock that @waiter was blocked on in its last snapshot. */
static struct kc_task_state *next_in_chain(struct kc_tasks *tasks,
					   const struct kc_task_state *waiter)
{
	const struct kc_wait *wait = &waiter->snapshot.wait;
	struct kc_wait_reason reason;

	if (!waiter->waiting || wait->woken < wait->end)
		return NULL;
	reason = kc_classify_wait(&tasks->classifier, &waiter->snapshot);
	if (reason.kind != KC_WAITS_FOR_LOCK)
		return NULL;
	return kc_find_by_inner_tid(tasks, waiter, reason.holder_tid);
}

/*
 * Whether @holder was already blocked when its tid was read from the lock that
 * @waiter wants. If so, @holder cannot have released the lock since. A tid that
 * was read before @holder blocked proves nothing.
 */
static bool is_fresh(const struct kc_task_state *waiter,
		     const struct kc_task_state *holder)
{
	u64 read_at = waiter->snapshot.lock.holder_time ?:
							  waiter->snapshot.time;

	return read_at >= kc_first_try(holder, &holder->snapshot.wait);
}

/*
 * A thread may wait for a lock in a loop of futex waits with timeouts. Returns
 * whether one such wait of @task has timed out, and the next has no snapshot
 * yet.
 */
static bool is_between_snapshots(const struct kc_task_state *task)
{
	return task->timed_out && task->coalesced.open &&
	       task->coalesced.reason.kind == KC_WAITS_FOR_LOCK &&
	       task->coalesced.holder_tid;
}

/*
 * Whether kcollect's support for a language runtime, such as HotSpot, needs one
 * more sample of @task to prove who holds the lock.
 */
static bool is_holder_pending(const struct kc_task_state *task)
{
	return task->waiting && task->snapshot.lock.requested_at &&
	       !task->snapshot.lock.holder_tid;
}

void kc_find_deadlock(struct kc_tasks *tasks,
		      const struct kc_task_state *waiter,
		      struct kc_stall *stall, struct kc_ids *stale)
{
	const struct kc_task_state *chain[KC_MAX_CYCLE + 1] = { waiter };
	unsigned int length = 0;

	do {
		if (length == KC_MAX_CYCLE)
			return;
		if (is_between_snapshots(chain[length]) ||
		    is_holder_pending(chain[length])) {
			*kc_vec_add(stale) = chain[length]->tid;
			return;
		}
		chain[length + 1] = next_in_chain(tasks, chain[length]);
		if (!chain[++length])
			return;
	} while (chain[length] != waiter);

	for (unsigned int i = 0; i < length; i++) {
		stall->cycle[i] = chain[i]->thread;
		if (!is_fresh(chain[i], chain[i + 1]))
			*kc_vec_add(stale) = chain[i]->tid;
	}
	stall->cycle_length = stale->count ? 0 : length;
}
