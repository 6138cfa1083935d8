// SPDX-License-Identifier: GPL-2.0-only
/* Who held a lock, what it was doing, and whether that goes in a circle. */
#include "profile/waits.h"
#include "wait/followed.h"

/* The id comes from the target's memory, so it must be one of its threads. */
static struct kc_followed *find_by_inner_tid(struct kc_analysis *analysis,
					     const struct kc_followed *waiter,
					     u32 inner_tid)
{
	struct kc_followed *other = kc_map_get(&analysis->threads, inner_tid);
	size_t position = 0;

	if (!inner_tid)
		return NULL;
	if (waiter->inner_tid == waiter->tid)
		return other;
	while ((other = kc_map_next(&analysis->threads, &position))) {
		if (other->pid == waiter->pid && other->inner_tid == inner_tid)
			return other;
	}
	return NULL;
}

static struct kc_activity meanwhile(const struct kc_followed *holder, u64 from,
				    u64 to)
{
	const struct kc_wait *wait = &holder->look.wait;
	struct kc_stretch ongoing = {
		wait->start,
		to,
		to - wait->start,
		{ holder->look.stack, wait->woken == wait->end ?
					      kc_blocked_state(wait) :
					      kc_ready_state(wait) },
	};

	return kc_history_main(&holder->history,
			       holder->waiting ? &ongoing : NULL, from, to);
}

struct kc_holder kc_find_holder(struct kc_analysis *analysis,
				const struct kc_followed *waiter, u64 until)
{
	const struct kc_episode *episode = &waiter->episode;
	const struct kc_wait *wait = &episode->last.wait;
	struct kc_holder holder = { .source = KC_HOLDER_UNKNOWN };
	const struct kc_followed *thread =
		find_by_inner_tid(analysis, waiter, episode->holder_tid);

	if (thread) {
		holder.source = KC_HOLDER_READ;
		holder.thread = thread->thread;
	} else if (kc_wait_has_waker_thread(wait)) {
		holder.source = KC_HOLDER_INFERRED;
		holder.thread = kc_waker_thread(analysis, wait);
		thread = kc_map_get(&analysis->threads, wait->waker_tid);
	}
	if (kc_wait_has_waker_thread(wait) &&
	    (!thread || thread->tid == wait->waker_tid))
		holder.release_stack = kc_waker_stack(analysis, wait);
	if (thread)
		holder.meanwhile = meanwhile(thread, episode->start, until);
	return holder;
}

/* The thread that holds the lock that @waiter is stuck on, by its last look. */
static struct kc_followed *next_in_chain(struct kc_analysis *analysis,
					 const struct kc_followed *waiter)
{
	const struct kc_wait *wait = &waiter->look.wait;
	struct kc_purpose purpose;

	if (!waiter->waiting || wait->woken < wait->end)
		return NULL;
	purpose = kc_purpose_of(&analysis->purposes, &waiter->look);
	if (purpose.kind != KC_WAITS_FOR_LOCK)
		return NULL;
	return find_by_inner_tid(analysis, waiter, purpose.holder_tid);
}

/*
 * A holder that was read before it began its own wait may have let go since.
 * One that was read during it cannot have.
 */
static bool is_fresh(const struct kc_followed *waiter,
		     const struct kc_followed *holder)
{
	return waiter->look.time >= holder->look.wait.first_try;
}

bool kc_find_deadlock(struct kc_analysis *analysis, struct kc_followed *waiter,
		      struct kc_stall *stall)
{
	struct kc_followed *chain[KC_MAX_CYCLE + 1] = { waiter };
	unsigned int length = 0;
	bool certain = true, ask = !waiter->episode.asked_at;

	do {
		if (length == KC_MAX_CYCLE)
			return true;
		chain[length + 1] = next_in_chain(analysis, chain[length]);
		if (!chain[++length])
			return true;
	} while (chain[length] != waiter);

	for (unsigned int i = 0; i < length; i++) {
		stall->cycle[i] = chain[i]->thread;
		if (is_fresh(chain[i], chain[i + 1]))
			continue;
		certain = false;
		if (ask)
			waiter->episode.asked_at =
				analysis->look_again(analysis, chain[i]->tid);
	}
	stall->cycle_length = certain ? length : 0;
	return certain;
}
