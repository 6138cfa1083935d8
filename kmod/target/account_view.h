/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One session's view of a thread's off-CPU account: the record of its times on
 * and off the CPU (struct kc_account in account.h). A session is one open file
 * of /dev/kcollect. The view shows no time from before the session began to
 * sample the thread's waits. These functions are safe in any context.
 */
#ifndef KC_ACCOUNT_VIEW_H
#define KC_ACCOUNT_VIEW_H

#include <linux/timekeeping.h>

#include "target/account.h"

struct kc_account_view {
	/*
	 * The account that is viewed. Not cleared when the view stops, since
	 * the watchdog, which scans for threads in long waits
	 * (source/wait/watchdog.c), may still be reading it.
	 */
	struct kc_account *account;
	u64 start;

	/*
	 * Requests from user space (KC_IOC_SET_THREAD): to sample every wait of
	 * the thread, and to take one snapshot of its stacks while it waits.
	 * source/wait/watchdog.c clears @snapshot_wanted.
	 */
	bool wants_every_wait;
	bool snapshot_wanted;

	/*
	 * The fields from here to @point_weight are written as the thread is
	 * switched in (source/wait/weigh.c). @has_baseline says that they have
	 * been set for this thread.
	 */
	bool has_baseline;
	/*
	 * The value of account->generation, which counts the calls of
	 * kc_report_wait(), when this view last handled a wait. It keeps the
	 * view from handling one wait twice.
	 */
	u64 generation;
	/* account->running and account->blocked, as of @start. */
	u64 running_before;
	u64 blocked_before;
	/*
	 * The lengths of short waits are summed. Each time the sum advances by
	 * a sampling period, the wait at one random point in that period is
	 * sampled. @to_point is the waiting time left until the next point.
	 */
	u64 to_point;
	/* The waiting time from the next point to the end of its period. */
	u64 after_point;
	u64 point_weight;

	/*
	 * The next four fields describe a wake-up of the thread, and are
	 * written by the waker. @woken is the time of that wake-up. If it
	 * differs from account->woken, the time of the latest wake-up, all four
	 * are stale.
	 */
	u64 woken;
	u64 wakeup;
	u32 waker_pid; /* in the session's PID namespace */
	u32 waker_tid;

	/*
	 * Written by source/wait/watchdog.c, which takes snapshots of threads
	 * that are still waiting. @snapshot_start is when the thread entered
	 * the state (blocked, or ready to run) in which the last snapshot found
	 * it.
	 */
	u64 snapshot_start;
	u64 snapshot_first_try;
};

static inline struct kc_account *
kc_view_account(const struct kc_account_view *view)
{
	return READ_ONCE(view->account);
}

/*
 * Starts @view on @account. Views are reused, and the watchdog may still be
 * reading this view for its previous thread, so the view is reset field by
 * field: zeroing it whole would briefly make @view->account NULL.
 */
static inline void kc_view_start(struct kc_account_view *view,
				 struct kc_account *account)
{
	WRITE_ONCE(view->account, account);
	view->start = ktime_get_mono_fast_ns();
	view->has_baseline = false;
	view->wants_every_wait = false;
	view->woken = 0;
	view->snapshot_wanted = false;
	view->snapshot_start = 0;
	view->snapshot_first_try = 0;
}

/*
 * When the thread was last switched in or out, or the view's start if that is
 * later.
 */
static inline u64 kc_view_since(const struct kc_account_view *view)
{
	return max(READ_ONCE(kc_view_account(view)->since), view->start);
}

static inline u64 kc_view_first_try(const struct kc_account_view *view)
{
	return max(READ_ONCE(kc_view_account(view)->first_try), view->start);
}

/*
 * The microseconds from the thread's first sleep in its present system call or
 * page fault until @start, when the current wait began. 0 if no such sleep is
 * recorded.
 */
static inline u32 kc_view_call_age(const struct kc_account_view *view,
				   u64 start)
{
	u64 first = READ_ONCE(kc_view_account(view)->call_start);

	if (!first)
		return 0;
	first = max(first, view->start);
	return min_t(u64, U32_MAX,
		     kc_elapsed(first / NSEC_PER_USEC, start / NSEC_PER_USEC));
}

static inline bool kc_view_was_woken(const struct kc_account_view *view)
{
	return READ_ONCE(kc_view_account(view)->woken) > kc_view_since(view);
}

static inline bool kc_view_has_snapshot(const struct kc_account_view *view)
{
	return READ_ONCE(view->snapshot_start) >= kc_view_since(view);
}

/*
 * The thread's time on a CPU since the view's start. @until is the present time
 * if the thread is running, and 0 if it is not.
 */
static inline u64 kc_view_running(const struct kc_account_view *view, u64 until)
{
	const struct kc_account *account = kc_view_account(view);
	u64 since = READ_ONCE(account->since);

	if (!view->has_baseline)
		return kc_elapsed(view->start, max(since, until));
	return READ_ONCE(account->running) - view->running_before +
	       kc_elapsed(since, until);
}

/*
 * The thread's time blocked since the view's start, in waits that have ended.
 */
static inline u64 kc_view_blocked(const struct kc_account_view *view)
{
	if (!view->has_baseline)
		return 0;
	/*
	 * kc_set_baseline() counts a wait in @blocked_before just before the
	 * account does, so the difference can briefly be negative.
	 */
	return kc_elapsed(view->blocked_before,
			  READ_ONCE(kc_view_account(view)->blocked));
}

#endif
