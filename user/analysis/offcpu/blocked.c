// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reports a long wait as a stall (stall.h) if it holds up its thread's work.
 * The other long waits, in which the thread was idle, are only summed. One wait
 * may be made of several sleeps in the kernel; see report/why/history.h.
 */
#include "analysis/offcpu/blocked.h"

#include "analysis/offcpu/holder.h"
#include "report/why/chain.h"
#include "report/why/nesting.h"

/*
 * A wait can turn out to be idle because its waker was itself idle during the
 * wait, but the waker is not known until the wait ends. So a wait that may be
 * idle is reported before its end only if it has lasted this many times the
 * threshold, which is the length from which a wait counts as long.
 */
#define THRESHOLDS_IF_UNCERTAIN 10

/* The arguments of one pass over a thread's waits. */
struct pass {
	struct kc_blocked_detector *detector;
	struct kc_task_state *task;
	struct kc_history *history;
	u64 now;
	bool is_snapshot, is_final;
};

static void judge_again_at(const struct pass *pass, u64 time)
{
	struct kc_task_state *task = pass->task;

	task->judge_at = min(task->judge_at ?: UINT64_MAX, time);
}

static bool is_stall(const struct pass *pass, const struct kc_span *wait)
{
	struct kc_blocked_detector *detector = pass->detector;

	return detector->watcher->idle_too ||
	       kc_wait_is_stall(&detector->tasks->histories, pass->history,
				wait);
}

static bool report(const struct pass *pass, const struct kc_span *wait, u64 end,
		   bool ongoing)
{
	struct kc_tasks *tasks = pass->detector->tasks;
	const struct kc_task_state *waker =
		kc_map_get(&tasks->by_tid, wait->waited_for);
	struct kc_stall stall = {
		.kind = KC_STALL_BLOCKED,
		.ongoing = ongoing,
		.end_unseen = !ongoing && !wait->resumed_at,
		.start = wait->from,
		.length = end - wait->from,
		.thread = wait->thread,
		.stack = wait->stack,
		.attributes = wait->attributes,
		.state = kc_span_states[wait->state],
	};

	if (waker && !ongoing) {
		stall.holder.thread = waker->thread;
		stall.holder.meanwhile = kc_main_activity(tasks, waker->tid,
							  wait->from, wait->to);
	}
	return kc_report_unless_paused(tasks->pauses, &stall);
}

/*
 * Reports a wait that is still going on at @pass->now, if it is a stall and has
 * lasted long enough. If the wait is made of short sleeps, each of which ends
 * and sets @wait->resumed_at, then any sleep may be its last. Such a wait is
 * reported as ongoing only once it has lasted twice the threshold.
 */
static void judge_ongoing(const struct pass *pass, struct kc_span *wait)
{
	const struct kc_watcher *watcher = pass->detector->watcher;
	u64 due = watcher->threshold;

	if (wait->class.role != KC_WAIT_BUSY && !watcher->idle_too)
		due *= THRESHOLDS_IF_UNCERTAIN;
	else if (!pass->is_snapshot && wait->resumed_at)
		due *= 2;
	if (wait->reported_start)
		return;
	if (pass->now < wait->from + due) {
		judge_again_at(pass, wait->from + due);
	} else if (is_stall(pass, wait)) {
		wait->reported_start = report(pass, wait, pass->now, true);
		if (!wait->reported_start)
			judge_again_at(pass, pass->now + watcher->threshold);
	}
}

/* Judges a wait that has ended. Returns false if it must be judged again. */
static bool judge_ended(const struct pass *pass, struct kc_span *wait)
{
	struct kc_blocked_detector *detector = pass->detector;
	u64 end = kc_stall_end(detector->watcher, wait->to,
			       max(wait->to, wait->resumed_at));
	bool may_change = false;

	if (end - wait->from < detector->watcher->threshold &&
	    !wait->reported_start)
		return true;
	if (wait->reported_start || is_stall(pass, wait)) {
		report(pass, wait, end, false);
	} else {
		kc_nesting_of(&detector->tasks->histories, pass->history, wait,
			      &may_change);
		if (may_change && !pass->is_final)
			return false;
		detector->idle_ns += end - wait->from;
	}
	wait->reported_end = true;
	return true;
}

/* Judges the thread's latest wait, which later sleeps may still extend. */
static void judge_latest(const struct pass *pass, struct kc_span *wait)
{
	struct kc_blocked_detector *detector = pass->detector;
	u64 over_at = wait->to + detector->silence_ns;

	if (!wait->resumed_at && pass->task->waiting) {
		judge_ongoing(pass, wait);
		if (pass->is_final && !wait->reported_start &&
		    pass->now >= wait->from + detector->watcher->threshold)
			detector->idle_ns += pass->now - wait->from;
	} else if (pass->is_final || pass->now >= over_at) {
		judge_ended(pass, wait);
	} else {
		if (pass->now <= wait->to)
			judge_ongoing(pass, wait);
		judge_again_at(pass, over_at);
	}
}

/* Returns true once @wait needs no more judging. */
static bool judge_wait(const struct pass *pass, struct kc_span *wait)
{
	const struct kc_spans *waits = &pass->history->waits;
	bool is_latest = wait == &waits->items[waits->count - 1];

	if (wait->reported_end)
		return !is_latest;
	if (is_latest) {
		judge_latest(pass, wait);
		return false;
	}
	if (wait->to < pass->now || pass->is_final)
		return judge_ended(pass, wait);
	judge_ongoing(pass, wait);
	judge_again_at(pass, wait->to + 1);
	return false;
}

static void judge(struct pass pass)
{
	struct kc_task_state *task = pass.task;
	struct kc_spans *waits;
	bool all_judged = true;

	pass.history =
		kc_history_of(&pass.detector->tasks->histories, task->tid);
	task->judge_at = 0;
	if (!pass.history)
		return;
	waits = &pass.history->waits;
	for (size_t at = kc_vec_count_up_to(waits, task->judged_until);
	     at < waits->count && waits->items[at].from < pass.now; at++) {
		all_judged &= judge_wait(&pass, &waits->items[at]);
		if (all_judged)
			task->judged_until = waits->items[at].to;
	}
}

void kc_blocked_judge(struct kc_blocked_detector *detector,
		      struct kc_task_state *task, u64 now, bool is_snapshot)
{
	judge((struct pass){ detector, task, .now = now,
			     .is_snapshot = is_snapshot });
}

void kc_blocked_end(struct kc_blocked_detector *detector,
		    struct kc_task_state *task, u64 now)
{
	judge((struct pass){ detector, task, .now = now, .is_final = true });
}
