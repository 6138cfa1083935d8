// SPDX-License-Identifier: GPL-2.0-only
/*
 * Chooses which off-CPU waits to sample, and their weights: how much time each
 * sample stands for. Each thread has one account of its waits (struct
 * kc_account). Each session, an open file of /dev/kcollect, reads that through
 * its own view (struct kc_account_view).
 *
 * A wait has two parts: blocked until the wake-up, and then ready to run. A
 * part that lasts a period or more weighs its length. Shorter parts are laid
 * end to end for each thread, and one random point is drawn from each period of
 * that sum. The part that contains a point is sampled, and weighs a period. The
 * UAPI header has more, under "Waits".
 *
 * All of this runs in the scheduler, under a run queue's or a task's lock: it
 * must not wake, print, allocate or take a lock. None of it runs in an NMI.
 */

#include "source/wait/cfs_throttle.h"
#include "source/wait/sampler.h"
#include "source/wait/weigh.h"

/* The sampling period, including any doubling under load. */
static u64 kc_period_now(const struct kc_waits *waits)
{
	return waits->period << READ_ONCE(waits->backoff);
}

/*
 * The waiting time that is left until the view's next point. view->to_point is
 * as of the last kc_report_wait(), which also set account->budget: how long the
 * thread may wait before that call is needed again. For the short waits since
 * then, the fast path in sched.c has only subtracted their lengths from the
 * budget, so subtract them here too.
 */
static u64 kc_to_point(const struct kc_account_view *view)
{
	const struct kc_account *account = view->account;

	if (!view->has_baseline)
		return 0;
	return kc_elapsed(account->full_budget - account->budget,
			  view->to_point);
}

static bool kc_will_weigh(const struct kc_waits *waits,
			  const struct kc_account_view *view, u64 length)
{
	return length >= kc_period_now(waits) || length >= kc_to_point(view);
}

/*
 * Draws a point from the next period. The point will weigh that period, even if
 * the period changes before the point is reached.
 */
static void kc_draw_point(struct kc_waits *waits, struct kc_account_view *view)
{
	u64 period = kc_period_now(waits);
	u64 offset = kc_event_random(this_cpu_ptr(waits->event->state), period);

	view->to_point += view->after_point + offset + 1;
	view->after_point = period - offset - 1;
	view->point_weight = period;
}

/*
 * The weight of one part of a wait. It is 0 if the part is shorter than a
 * period and contains none of the random points.
 */
static u64 kc_weigh(struct kc_waits *waits, struct kc_account_view *view,
		    u64 length)
{
	u64 weight = 0;

	if (length >= kc_period_now(waits))
		return length;
	while (length >= view->to_point) {
		weight += view->point_weight;
		kc_draw_point(waits, view);
	}
	view->to_point -= length;
	return weight;
}

/*
 * How much of the wait's ready part was enforced by the CFS quota. Only the
 * task that was running when the quota ran out is seen to be throttled. For the
 * other tasks of its group, this uses the interval that was recorded for that
 * task (cfs_throttle.h).
 */
static u64 kc_throttled_part(const struct kc_account_view *view,
			     const struct task_struct *task,
			     const struct kc_wait *wait)
{
	const struct kc_cfs_throttle *throttle = kc_cfs_throttle_find(task);
	bool throttled = view->account->state == KC_SCHED_THROTTLED;
	/*
	 * Do not trust a throttling interval that began before the view did.
	 * Its end may have been missed, if the scheduler was not being traced
	 * at the time.
	 */
	bool same_group = throttle && throttle->from >= view->start;
	u64 from = wait->woken, to = wait->end;

	if (!throttled) {
		if (!same_group)
			return 0;
		from = max(from, throttle->from);
	}
	if (same_group && throttle->to && throttle->to >= wait->woken)
		to = throttle->to;
	else if (!throttled)
		return 0;
	return kc_elapsed(from, to);
}

/*
 * Whether another thread has woken the thread of @view, and so ended a run of
 * futex retries that lasted a period or more. A retry is a new wait on a futex
 * after a timeout on that futex. The last wait of such a run is sampled even if
 * it has no weight, so that user space, which joins the run into one wait for a
 * lock, sees when the run ended.
 */
static bool kc_ends_long_retries(const struct kc_waits *waits,
				 const struct kc_account_view *view, u64 now)
{
	return view->account->retrying && kc_view_was_woken(view) &&
	       view->account->waker_context == KC_CONTEXT_KERNEL &&
	       kc_elapsed(kc_view_first_try(view), now) >= kc_period_now(waits);
}

/*
 * Whether to sample every wait of the thread. Lengthening the period, the usual
 * response to overload, does not reduce such samples. So view->wants_every_wait
 * is ignored if samples still come too fast at the longest period.
 */
static bool kc_takes_every_wait(const struct kc_waits *waits,
				const struct kc_account_view *view)
{
	return READ_ONCE(view->wants_every_wait) &&
	       !(READ_ONCE(waits->overloaded) &&
		 kc_period_is_longest(waits, READ_ONCE(waits->backoff)));
}

static void kc_weigh_wait(struct kc_waits *waits, struct kc_thread *thread,
			  const struct task_struct *task, u64 now)
{
	struct kc_account_view *view = &thread->view;
	u64 since = kc_view_since(view);
	u64 blocked = kc_elapsed(since, view->account->woken);
	u64 ready = kc_elapsed(since + blocked, now);
	bool has_snapshot = kc_view_has_snapshot(view);
	struct kc_wait *wait;

	if (!has_snapshot) {
		blocked = kc_weigh(waits, view, blocked);
		ready = kc_weigh(waits, view, ready);
	}
	if (!blocked && !ready && !kc_takes_every_wait(waits, view) &&
	    !kc_ends_long_retries(waits, view, now))
		return;

	kc_thread_mark_dirty(thread);
	if (!kc_threads_in_cgroup(thread->owner, task))
		return;
	wait = kc_queue_sleeper(waits, task, now, has_snapshot,
				view->account->file_id);
	if (!wait)
		return;
	kc_wait_describe(wait, waits, view, task, now);
	wait->blocked_weight = blocked;
	wait->ready_weight = ready;
	wait->throttled = kc_throttled_part(view, task, wait);
}

/*
 * Records the account's total times, running and blocked, as of the view's
 * start, and draws the first point. This is put off until the thread is first
 * switched in, when those totals cannot be changing. The wait that is ending is
 * not in account->blocked yet, so any time that it was blocked before the
 * view's start is added here.
 */
static void kc_set_baseline(struct kc_waits *waits,
			    struct kc_account_view *view)
{
	const struct kc_account *account = view->account;

	view->running_before = account->running - kc_view_running(view, 0);
	view->blocked_before =
		account->blocked +
		kc_elapsed(account->since, min(account->woken, view->start));
	view->to_point = 0;
	view->after_point = 0;
	kc_draw_point(waits, view);
	view->has_baseline = true;
}

/*
 * Handles the end of a wait for one session. Returns how long the thread may
 * wait from now on before this session needs another kc_report_wait().
 */
static u64 kc_session_on_wait(struct kc_waits *waits, struct kc_thread *thread,
			      const struct task_struct *task, u64 now)
{
	struct kc_account_view *view = &thread->view;

	if (!view->has_baseline)
		kc_set_baseline(waits, view);
	else if (view->generation != view->account->generation)
		view->to_point = kc_to_point(view);
	else
		return U64_MAX; /* a restarted lookup repeated @thread */

	view->generation = view->account->generation;
	kc_weigh_wait(waits, thread, task, now);
	if (kc_takes_every_wait(waits, view))
		return 0;
	return min(view->to_point, waits->period);
}

/*
 * @thread is one session's entry for @task. Returns that session's "wait"
 * event, or NULL unless the session samples the waits of @task and its view is
 * of @account.
 */
static struct kc_waits *kc_waits_of(const struct kc_thread *thread,
				    const struct kc_account *account,
				    const struct task_struct *task)
{
	struct kc_waits *waits = kc_thread_waits(thread, task);

	return waits && thread->view.account == account ? waits : NULL;
}

void kc_report_wait(struct kc_account *account, const struct task_struct *task,
		    u64 now)
{
	u64 budget = U64_MAX;
	struct kc_thread *thread;
	struct kc_waits *waits;

	/*
	 * Clear the flag before reading the views. If kc_account_force_report()
	 * runs concurrently, then either its caller's change to a view is seen
	 * here, or the flag ends up set again.
	 */
	smp_store_mb(account->force_report, false);
	account->generation++;
	kc_for_each_entry(thread, task) {
		waits = kc_waits_of(thread, account, task);
		if (waits)
			budget = min(budget, kc_session_on_wait(waits, thread,
								task, now));
	}
	account->budget = budget;
	account->full_budget = budget;
}

static void kc_session_on_wakeup(struct kc_waits *waits,
				 struct kc_thread *thread,
				 const struct task_struct *task, u64 now)
{
	struct kc_account_view *view = &thread->view;

	/*
	 * Translate the waker's ids now: the waker may have exited by the time
	 * that the woken thread runs.
	 */
	view->waker_pid = task_tgid_nr_ns(current, thread->owner->ns);
	view->waker_tid = task_pid_nr_ns(current, thread->owner->ns);
	view->wakeup = 0;
	view->woken = now;

	if (!kc_view_has_snapshot(view) &&
	    !kc_ends_long_retries(waits, view, now) &&
	    !kc_will_weigh(waits, view, kc_elapsed(kc_view_since(view), now)))
		return;

	if (kc_threads_in_cgroup(thread->owner, task))
		view->wakeup = kc_queue_waker(
			waits, view->account->waker_context, now);
	/*
	 * Store the wake-up's time before marking the thread dirty, which asks
	 * the scans for long waits (watchdog.c) to check the thread. Pairs with
	 * kc_thread_mark_clean() in that file.
	 */
	smp_mb__before_atomic();
	kc_thread_mark_dirty(thread);
}

void kc_report_wakeup(const struct kc_account *account,
		      const struct task_struct *task, u64 now)
{
	struct kc_thread *thread;
	struct kc_waits *waits;

	kc_for_each_entry(thread, task) {
		waits = kc_waits_of(thread, account, task);
		if (waits)
			kc_session_on_wakeup(waits, thread, task, now);
	}
}
