// SPDX-License-Identifier: GPL-2.0-only
/*
 * A thread may wait for a lock in several tries, each of which ends in a
 * timeout. This file joins such tries into one wait, adds waits for locks to
 * the profile, and reports long waits for a lock or for a CPU as stalls
 * (stall.h).
 *
 * A wait is sampled when it ends. A snapshot is an extra sample that the kernel
 * module takes during the wait, either unasked or at kcollect's request.
 */
#include "analysis/offcpu/coalesce.h"

#include "analysis/offcpu/holder.h"
#include "base/clock.h"
#include "report/names.h"

/*
 * A wait stays open after a timeout, in case the thread tries again. It is
 * taken to be over if no further sample arrives within this time, plus a margin
 * that kc_coalesce_silence() adds.
 */
#define SILENCE_NS (200 * NSEC_PER_MSEC)
/*
 * The longest that a stall's report is put off for snapshots that confirm a
 * lock's holder or a deadlock.
 */
#define CONFIRM_NS (2 * NSEC_PER_SEC)

/* A thread that is blocked on anything but a lock is left to blocked.c. */
static bool is_worth_reporting(const struct kc_coalescer *coalescer,
			       const struct kc_stall *stall)
{
	const struct kc_watcher *watcher = coalescer->watcher;
	const char *hint;

	if (!watcher || stall->length < watcher->threshold ||
	    stall->reason.kind != KC_WAITS_FOR_LOCK)
		return false;
	hint = kc_hint_for(&coalescer->tasks->histories.classes, stall->stack);
	return watcher->idle_too || !hint || strcmp(hint, KC_HINT_IDLE) != 0;
}

static struct kc_stall describe(struct kc_coalescer *coalescer,
				const struct kc_task_state *task, u64 end)
{
	const struct kc_coalesced_wait *coalesced = &task->coalesced;
	struct kc_stall stall = {
		.kind = KC_STALL_BLOCKED,
		.start = coalesced->start,
		.length = end - min(end, coalesced->start),
		.thread = coalesced->last.thread,
		.stack = coalesced->last.stack,
		.attributes = coalesced->last.object,
		.state = kc_blocked_state(&coalesced->last.wait),
		.reason = coalesced->reason,
	};

	if (stall.reason.kind == KC_WAITS_FOR_LOCK)
		stall.holder = kc_find_holder(coalescer->tasks, task, end);
	return stall;
}

/*
 * Whether kcollect's support for a language runtime, such as HotSpot, has
 * requested one more sample of this wait, which may name the lock's holder.
 */
static bool awaits_holder(struct kc_coalesced_wait *coalesced)
{
	u64 requested_at = coalesced->last.lock.requested_at;

	if (coalesced->reason.kind != KC_WAITS_FOR_LOCK ||
	    coalesced->holder_tid || !requested_at)
		return false;
	coalesced->asked_at = coalesced->asked_at ?: requested_at;
	return true;
}

/*
 * Checks whether @task is in a deadlock, and if so puts the cycle in @stall.
 * Returns true if that cannot be decided without new snapshots of some threads,
 * which it then requests.
 */
static bool awaits_deadlock(struct kc_coalescer *coalescer,
			    struct kc_task_state *task, struct kc_stall *stall)
{
	struct kc_ids stale __cleanup(kc_ids_free) = {};
	struct kc_source *source = coalescer->source;

	kc_find_deadlock(coalescer->tasks, task, stall, &stale);
	kc_vec_for_each(tid, &stale) {
		struct kc_thread_spec spec = { .tid = *tid,
					       .flags = KC_THREAD_LOOK };

		if (source->ops->set_thread)
			source->ops->set_thread(source, &spec);
		task->coalesced.asked_at = task->coalesced.asked_at ?: kc_now();
	}
	return stale.count;
}

/*
 * Reports @task's wait as a stall that is still going on, if it qualifies.
 * Unless @at_once, the report is put off while the lock's holder or a deadlock
 * remains to be confirmed.
 */
static void report_ongoing(struct kc_coalescer *coalescer,
			   struct kc_task_state *task, bool at_once)
{
	struct kc_coalesced_wait *coalesced = &task->coalesced;
	struct kc_stall stall;

	coalesced->to_report = false;
	if (coalesced->reported || !coalescer->watcher)
		return;
	stall = describe(coalescer, task,
			 max(coalesced->last.wait.end, coalesced->alive_at));
	if (!is_worth_reporting(coalescer, &stall))
		return;
	if ((awaits_holder(coalesced) ||
	     awaits_deadlock(coalescer, task, &stall)) &&
	    !at_once) {
		coalesced->to_report = true;
		return;
	}
	stall.ongoing = true;
	coalesced->reported =
		kc_report_unless_paused(coalescer->tasks->pauses, &stall);
}

/*
 * Whether the wait is for a lock, or may be. If its sample has no stack, any
 * wait on a futex and any uninterruptible wait may be for a lock.
 */
static bool may_be_for_lock(const struct kc_coalesced_wait *coalesced)
{
	const struct kc_sched_sample *last = &coalesced->last;

	return coalesced->reason.kind == KC_WAITS_FOR_LOCK ||
	       (last->is_stackless &&
		(coalesced->reason.kind == KC_WAITS_ON_FUTEX ||
		 last->wait.header.flags & KC_WAIT_UNINTERRUPTIBLE));
}

static void close_at(struct kc_coalescer *coalescer, struct kc_task_state *task,
		     u64 end, bool has_ended)
{
	struct kc_coalesced_wait *coalesced = &task->coalesced;
	struct kc_stall stall = describe(coalescer, task, end);
	u64 weight = stall.length >= coalescer->period ? stall.length :
							 coalesced->weight;

	stall.end_unseen = kc_wait_is_ongoing(&coalesced->last.wait);
	if (coalesced->to_report)
		report_ongoing(coalescer, task, true);
	if (may_be_for_lock(coalesced) &&
	    coalescer->accounts->lock != KC_NO_EVENT)
		kc_account_lock(coalescer->accounts, &task->account,
				&coalesced->last, &stall, weight);
	else if (stall.reason.kind == KC_WAITS_ON_FUTEX)
		coalescer->unclassified_ns += weight;
	if (has_ended && is_worth_reporting(coalescer, &stall))
		kc_report_unless_paused(coalescer->tasks->pauses, &stall);
	coalesced->open = false;
	coalesced->end = end;
	coalesced->holder = stall.holder;
}

static void close_coalesced(struct kc_coalescer *coalescer,
			    struct kc_task_state *task)
{
	if (task->coalesced.open)
		close_at(coalescer, task,
			 kc_stall_end(coalescer->watcher,
				      task->coalesced.last.wait.woken,
				      task->coalesced.last.wait.end),
			 true);
}

/* A later sample of a wait may add the lock's address, class or holder. */
static void learn_lock(struct kc_coalesced_wait *coalesced,
		       const struct kc_wait_reason *reason,
		       const struct kc_sched_sample *sched)
{
	/*
	 * The sample at a wait's end copies a native lock's memory after the
	 * lock was released, so the holder in that copy is not the thread that
	 * was waited for.
	 */
	bool names_holder = kc_wait_is_ongoing(&sched->wait) ||
			    sched->lock.holder_tid;

	if (sched->lock.class ||
	    (!coalesced->reason.address && reason->address)) {
		coalesced->reason.address = reason->address;
		coalesced->reason.class = reason->class;
	}
	if (names_holder && reason->holder_tid &&
	    reason->holder_time >= coalesced->start) {
		coalesced->holder_tid = reason->holder_tid;
		coalesced->holder_read_at = reason->holder_time;
	}
}

/*
 * Makes @sched the wait's latest sample, but carries over a pending request for
 * a snapshot. When kcollect has a backlog, @sched may have been taken before
 * the request was made, and then it cannot be the requested snapshot.
 */
static void keep_as_last(struct kc_coalesced_wait *coalesced,
			 const struct kc_sched_sample *sched)
{
	u64 requested_at = coalesced->last.lock.requested_at;

	coalesced->last = *sched;
	if (requested_at > sched->time && !sched->lock.requested_at)
		coalesced->last.lock.requested_at = requested_at;
}

/*
 * Returns when @task began to try for the lock of @wait. The kernel module
 * notices only retries on a futex, so tries that poll or sleep are joined here.
 * Short tries are not all sampled, so a gap of up to kc_retry_gap() is allowed
 * between two sampled tries.
 */
static u64 first_try(const struct kc_coalescer *coalescer,
		     const struct kc_task_state *task,
		     const struct kc_wait_reason *reason,
		     const struct kc_wait *wait)
{
	const struct kc_coalesced_wait *earlier = &task->coalesced;

	if (reason->on_futex)
		return kc_first_try(task, wait);
	if (earlier->open && earlier->reason.class == reason->class &&
	    wait->start <=
		    earlier->last.wait.end + kc_retry_gap(coalescer->period))
		return earlier->start;
	return wait->start;
}

static void take_blocked(struct kc_coalescer *coalescer,
			 struct kc_task_state *task,
			 const struct kc_sched_sample *sched)
{
	struct kc_wait_reason reason =
		kc_classify_wait(&coalescer->tasks->classifier, sched);
	/* The kernel's locks have no timeouts after which to try again. */
	bool retries = reason.kind == KC_WAITS_FOR_LOCK &&
		       strcmp(reason.lock_kind, KC_LOCK_KIND_KERNEL) != 0;
	struct kc_coalesced_wait *coalesced = &task->coalesced;
	const struct kc_wait *wait = &sched->wait;
	u64 start = retries ? first_try(coalescer, task, &reason, wait) :
			      wait->start;

	if (!retries && !kc_wait_is_ongoing(wait))
		task->other_wait_end = wait->end;
	if (coalesced->start != start)
		close_coalesced(coalescer, task);
	if (!coalesced->open)
		*coalesced = (struct kc_coalesced_wait){ .open = true,
							 .start = start,
							 .reason = reason };
	keep_as_last(coalesced, sched);
	coalesced->weight += sched->weight;
	learn_lock(coalesced, &reason, sched);

	if (kc_wait_is_ongoing(wait)) {
		if (wait->woken == wait->end)
			report_ongoing(coalescer, task, false);
	} else if (!retries || kc_wait_has_waker_thread(wait)) {
		close_coalesced(coalescer, task);
	}
}

/*
 * A JIT compiler's waits for a CPU are not stalls: the compiler works in the
 * background, so it does not hold up the program's own work.
 */
static bool is_jit_compiler(const struct kc_profile *profile, u32 thread)
{
	return kc_is_jit_thread(
		kc_string(profile, profile->threads.items[thread].name));
}

static void take_ready(struct kc_coalescer *coalescer,
		       struct kc_task_state *task,
		       const struct kc_sched_sample *sched)
{
	const struct kc_wait *wait = &sched->wait;
	struct kc_stall stall = {
		.kind = KC_STALL_STARVED,
		.ongoing = kc_wait_is_ongoing(wait),
		.start = wait->woken,
		.length = wait->end - wait->woken,
		.thread = sched->thread,
		.stack = sched->stack,
		.state = kc_ready_state(wait),
	};

	if (stall.length < coalescer->watcher->threshold ||
	    (stall.ongoing && task->starved_since == stall.start) ||
	    is_jit_compiler(coalescer->tasks->profile, sched->thread))
		return;
	task->starved_since = stall.start;
	kc_report_unless_paused(coalescer->tasks->pauses, &stall);
}

void kc_coalesce_take(struct kc_coalescer *coalescer,
		      struct kc_task_state *task,
		      const struct kc_sched_sample *sched)
{
	if (kc_wait_has_blocked(&sched->wait))
		take_blocked(coalescer, task, sched);
	if (coalescer->watcher)
		take_ready(coalescer, task, sched);
}

static bool is_still_waiting(const struct kc_task_state *task)
{
	return task->waiting &&
	       task->snapshot.wait.start == task->coalesced.last.wait.start;
}

static bool is_still_blocked(const struct kc_task_state *task)
{
	return task->coalesced.reason.kind == KC_WAITS_FOR_LOCK &&
	       is_still_waiting(task) &&
	       task->snapshot.wait.woken == task->snapshot.wait.end;
}

u64 kc_coalesce_silence(const struct kc_coalescer *coalescer)
{
	return SILENCE_NS + 2 * (coalescer->snapshot_ns + coalescer->period);
}

void kc_coalesce_age(struct kc_coalescer *coalescer, struct kc_task_state *task,
		     u64 now)
{
	struct kc_coalesced_wait *coalesced = &task->coalesced;
	u64 silence = kc_coalesce_silence(coalescer);

	/*
	 * A sample updates @task, in kc_tasks_observe(), a little before it
	 * reaches kc_coalesce_take(). So @task may already show that this wait
	 * has ended. The wait must then stay open until the sample of its end
	 * reaches kc_coalesce_take().
	 */
	if (is_still_waiting(task) ||
	    (task->has_seen_end && kc_wait_is_ongoing(&coalesced->last.wait) &&
	     task->snapshot.wait.start == coalesced->last.wait.start))
		coalesced->alive_at = now;
	/*
	 * A requested snapshot can be taken before the wait is long enough to
	 * be a stall, and the kernel module then takes no further snapshot of
	 * that wait. So check here, without waiting for a new sample, whether a
	 * thread that is still blocked has become a stall.
	 */
	if (coalesced->to_report ||
	    (coalescer->watcher && !coalesced->reported &&
	     is_still_blocked(task)))
		report_ongoing(coalescer, task,
			       coalesced->asked_at &&
				       now > coalesced->asked_at + CONFIRM_NS);
	/*
	 * If no sample has shown the wait for @silence ns, the wait is over:
	 * the thread got the lock after a timeout, without blocking again, or
	 * the sample of the wait's end was lost.
	 */
	if (now > max(coalesced->alive_at, coalesced->last.time) + silence)
		close_coalesced(coalescer, task);
}

void kc_coalesce_account(struct kc_coalescer *coalescer,
			 struct kc_task_state *task, u64 now)
{
	const struct kc_coalesced_wait *coalesced = &task->coalesced;
	struct kc_stall stall;

	if (coalescer->accounts->lock == KC_NO_EVENT || !coalesced->open ||
	    coalesced->reason.kind != KC_WAITS_FOR_LOCK ||
	    !is_still_waiting(task))
		return;
	stall = describe(coalescer, task, now);
	kc_account_lock(coalescer->accounts, &task->account, &coalesced->last,
			&stall, stall.length);
}

void kc_coalesce_end(struct kc_coalescer *coalescer, struct kc_task_state *task)
{
	if (!task->coalesced.open)
		return;
	/*
	 * A wait that outlasts the recording is added to the profile, but is
	 * not reported as having ended.
	 */
	if (is_still_waiting(task))
		close_at(coalescer, task, coalescer->accounts->end, false);
	else
		close_coalesced(coalescer, task);
}
