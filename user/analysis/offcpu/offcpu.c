// SPDX-License-Identifier: GPL-2.0-only
/*
 * Drives the off-CPU analysis. The sample of a waker or of a lock's holder can
 * come after that of the thread that waited, so there are two passes over the
 * samples. The first, kc_tasks_observe(), updates the table of threads. The
 * second, conclude(), trails the first; it adds to the profile and reports
 * stalls (stall.h).
 */
#include "analysis/offcpu/offcpu.h"

#include "analysis/offcpu/label.h"
#include "profile/rebuild.h"

/* The least time by which the second pass trails the first. */
#define DELAY_NS (50 * NSEC_PER_MSEC)
#define SWEEP_NS (100 * NSEC_PER_MSEC)
/*
 * A thread stays in the table this long after its exit, since it may still be
 * sampled, or be named as a lock's holder.
 */
#define KEEP_EXITED_NS NSEC_PER_SEC

/*
 * A thread's history (report/why/history.h) holds at most this many waits, and
 * as many stretches of running or being ready to run. A full history drops its
 * older half. So when a very long wait ends, the history of the lock's holder
 * or of the waker may cover only the last part of that wait.
 */
#define HISTORY_LIMIT 128

static u32 find_event(const struct kc_setup_record *setup, enum kc_role role)
{
	for (u32 i = 0; i < setup->event_count; i++)
		if (setup->events[i].role == role)
			return i;
	return KC_NO_EVENT;
}

static u64 period_of(const struct kc_setup_record *setup, u32 event)
{
	return event == KC_NO_EVENT ? 0 : setup->events[event].period;
}

void kc_offcpu_init(struct kc_offcpu *offcpu, struct kc_profile *profile,
		    const struct kc_setup_record *setup,
		    struct kc_watcher *watcher, struct kc_source *source)
{
	u32 wall = find_event(setup, KC_ROLE_WALL);
	u32 lock = find_event(setup, KC_ROLE_LOCK);
	u32 stall = find_event(setup, KC_ROLE_STALL);
	u32 timer = stall == KC_NO_EVENT ? lock : stall;

	*offcpu = (struct kc_offcpu){
		.profile = profile,
		.watcher = watcher,
		.tasks = { profile, timer, watcher ? watcher->threshold : 0,
			   &offcpu->pauses, .classifier.profile = profile,
			   .histories = { .classes.profile = profile,
					  .period = kc_setup_wait_period(setup),
					  .limit = HISTORY_LIMIT,
					  .keeps_tries = watcher &&
							 watcher->idle_too } },
		.accounts = { profile, find_event(setup, KC_ROLE_OFFCPU), wall,
			      lock, period_of(setup, wall), .end = UINT64_MAX },
		.coalescer = { &offcpu->tasks, &offcpu->accounts, watcher,
			       source, kc_setup_wait_period(setup),
			       .snapshot_ns = setup->snapshot_ns },
		.blocked = { &offcpu->tasks, watcher },
		.spins = { watcher, &offcpu->pauses,
			   &offcpu->tasks.histories.classes, timer,
			   period_of(setup, timer) },
		.pauses = { profile, watcher, setup->header.time,
			    kc_setup_wait_period(setup) },
	};
	offcpu->blocked.silence_ns = kc_coalesce_silence(&offcpu->coalescer);
}

/*
 * Ends @task's wait, or its time stuck on a CPU (a spin; see spin.h), and adds
 * its remaining CPU time to the profile. Called when the thread has exited or
 * the recording is over.
 */
static void wind_up(struct kc_offcpu *offcpu, struct kc_task_state *task)
{
	struct kc_sched_sample rest = { .time = task->seen_at,
					.cpu = KC_NO_CPU,
					.thread = task->thread,
					.cgroup_labels = task->cgroup_labels };

	kc_coalesce_end(&offcpu->coalescer, task);
	if (offcpu->watcher)
		kc_blocked_end(&offcpu->blocked, task,
			       task->waiting && !task->has_exited ?
				       offcpu->accounts.end :
				       UINT64_MAX);
	/* A spin that outlasts the recording has no end to report. */
	if (task->has_exited)
		kc_spin_end(&offcpu->spins, &task->spin);
	kc_account_running(&offcpu->accounts, &task->account, &rest);
}

static void sweep(struct kc_offcpu *offcpu)
{
	struct kc_ids expired __cleanup(kc_ids_free) = {};
	struct kc_task_state *task;

	offcpu->swept_at = offcpu->now;
	kc_pauses_sweep(&offcpu->pauses, offcpu->now);
	kc_map_for_each(task, &offcpu->tasks.by_tid) {
		if (task->has_exited &&
		    offcpu->now > task->seen_at + KEEP_EXITED_NS)
			*kc_vec_add(&expired) = task->tid;
		else if (task->coalesced.open)
			kc_coalesce_age(&offcpu->coalescer, task, offcpu->now);
		if (task->judge_at && task->judge_at <= offcpu->now)
			kc_blocked_judge(&offcpu->blocked, task, offcpu->now,
					 false);
	}
	kc_vec_for_each(tid, &expired) {
		wind_up(offcpu, kc_map_get(&offcpu->tasks.by_tid, *tid));
		kc_tasks_remove(&offcpu->tasks, *tid);
	}
}

static void pass_time(struct kc_offcpu *offcpu, u64 now)
{
	offcpu->now = max(offcpu->now, now);
	if (offcpu->now - offcpu->swept_at >= SWEEP_NS)
		sweep(offcpu);
}

static void take_cpu_time(struct kc_accounts *accounts,
			  struct kc_task_state *task,
			  const struct kc_sched_sample *sched)
{
	struct kc_running *running = &task->account.running;

	/*
	 * Tids are reused. If the thread has exited and its CPU time seems to
	 * go backwards, the sample is of a new thread with the same tid.
	 */
	if (task->has_exited && sched->running < running->seen) {
		task->has_exited = false;
		task->account = (struct kc_thread_account){};
	}
	if (sched->time <= accounts->end)
		running->total = max(running->total, sched->running);
	if (sched->kind == KC_SCHED_RUNNING && sched->event == accounts->wall)
		kc_account_running(accounts, &task->account, sched);
}

static bool records_waits(const struct kc_offcpu *offcpu)
{
	return offcpu->accounts.offcpu != KC_NO_EVENT ||
	       offcpu->accounts.wall != KC_NO_EVENT;
}

static void conclude_wait(struct kc_offcpu *offcpu, struct kc_task_state *task,
			  const struct kc_sched_sample *sched)
{
	bool is_snapshot = kc_wait_is_ongoing(&sched->wait);

	if (!is_snapshot && records_waits(offcpu)) {
		struct kc_sched_sample labelled =
			kc_label_wait(&offcpu->tasks, task, sched);

		kc_account_wait(&offcpu->accounts, &task->account, &labelled,
				kc_tasks_waker(&offcpu->tasks, &sched->wait));
	}
	if (offcpu->tasks.timer != KC_NO_EVENT)
		kc_coalesce_take(&offcpu->coalescer, task, sched);
	if (offcpu->watcher && kc_wait_has_blocked(&sched->wait))
		kc_blocked_judge(&offcpu->blocked, task, sched->wait.woken,
				 is_snapshot);
}

static void conclude(struct kc_offcpu *offcpu,
		     const struct kc_sched_sample *sched)
{
	struct kc_task_state *task;

	pass_time(offcpu, sched->time);
	kc_pauses_conclude(&offcpu->pauses, sched);
	if (sched->kind == KC_SCHED_LOSS)
		kc_account_timer_loss(&offcpu->accounts, sched);
	task = kc_map_get(&offcpu->tasks.by_tid, sched->tid);
	if (task && sched->kind == KC_SCHED_EXIT) {
		task->has_exited = true;
		wind_up(offcpu, task);
		task->seen_at = max(task->seen_at, sched->time);
	}
	if (!task || !sched->is_target)
		return;

	take_cpu_time(&offcpu->accounts, task, sched);
	if (offcpu->spins.watcher)
		kc_spin_take(&offcpu->spins, &task->spin, sched);
	if (sched->kind == KC_SCHED_WAIT)
		conclude_wait(offcpu, task, sched);
}

static int earlier_first(const void *a, const void *b)
{
	const struct kc_sched_sample *left = a, *right = b;

	return kc_compare(left->time, right->time) ?:
		       kc_compare(left->tid, right->tid);
}

/*
 * Returns the time by which the second pass trails the first. The kernel module
 * samples a thread that is still blocked once its wait has lasted snapshot_ns,
 * and scans for such threads every snapshot_ns / 4. A lock's holder that is
 * itself blocked may thus be sampled one scan later than the waiter. So the
 * time between scans, up to a limit, is added to DELAY_NS.
 */
static u64 delay_of(const struct kc_offcpu *offcpu)
{
	return DELAY_NS + min(offcpu->coalescer.snapshot_ns / 4, DELAY_NS);
}

static void run_passes(struct kc_offcpu *offcpu, u64 horizon)
{
	struct kc_sched_samples *queue = &offcpu->queue;
	u64 delay = delay_of(offcpu);
	size_t done = 0;

	if (!queue->count)
		return;
	qsort(queue->items + offcpu->observed, queue->count - offcpu->observed,
	      sizeof(*queue->items), earlier_first);
	for (;;) {
		struct kc_sched_sample *next = &queue->items[offcpu->observed];
		bool more = offcpu->observed < queue->count &&
			    next->time <= horizon;
		u64 known = more ? next->time : horizon;

		while (done < offcpu->observed &&
		       kc_add_capped(queue->items[done].time, delay) <= known)
			conclude(offcpu, &queue->items[done++]);
		if (!more)
			break;
		kc_tasks_observe(&offcpu->tasks, next);
		kc_pauses_observe(&offcpu->pauses, next);
		offcpu->observed++;
	}
	queue->count -= done;
	offcpu->observed -= done;
	memmove(queue->items, queue->items + done,
		queue->count * sizeof(*queue->items));
}

void kc_offcpu_advance(struct kc_offcpu *offcpu, u64 horizon)
{
	run_passes(offcpu, horizon);
	pass_time(offcpu, horizon - min(horizon, delay_of(offcpu)));
}

static void account_unfinished(struct kc_offcpu *offcpu,
			       struct kc_task_state *task, u64 until)
{
	struct kc_sched_sample labelled;

	if (!records_waits(offcpu))
		return;
	labelled = kc_label_wait(&offcpu->tasks, task, &task->snapshot);
	kc_account_unfinished(
		&offcpu->accounts, &task->account, &labelled,
		kc_tasks_waker(&offcpu->tasks, &task->snapshot.wait), until);
}

void kc_offcpu_account_ongoing(struct kc_offcpu *offcpu)
{
	struct kc_task_state *task;

	kc_map_for_each(task, &offcpu->tasks.by_tid) {
		if (!task->waiting || task->snapshot.time > offcpu->now)
			continue;
		account_unfinished(offcpu, task, offcpu->now);
		kc_coalesce_account(&offcpu->coalescer, task, offcpu->now);
	}
}

void kc_offcpu_renew(struct kc_offcpu *offcpu)
{
	struct kc_merge carry __cleanup(kc_renewal_end) = {};

	kc_profile_renew(offcpu->profile, &carry);
	kc_vec_for_each(sched, &offcpu->queue)
		kc_sched_sample_translate(sched, &carry);
	kc_tasks_translate(&offcpu->tasks, &carry);
	kc_pauses_translate(&offcpu->pauses, &carry);
}

void kc_offcpu_finish(struct kc_offcpu *offcpu, u64 end)
{
	struct kc_task_state *task;
	u64 unclassified_ms;

	offcpu->accounts.end = end;
	run_passes(offcpu, UINT64_MAX);
	kc_pauses_finish(&offcpu->pauses);
	kc_map_for_each(task, &offcpu->tasks.by_tid) {
		if (task->waiting)
			account_unfinished(offcpu, task, end);
		wind_up(offcpu, task);
	}
	if (offcpu->watcher)
		offcpu->watcher->idle_ns = offcpu->blocked.idle_ns;
	unclassified_ms = offcpu->coalescer.unclassified_ns / NSEC_PER_MSEC;
	if (unclassified_ms && offcpu->accounts.lock != KC_NO_EVENT)
		kc_profile_note(
			offcpu->profile,
			"-e offcpu shows them, and the program's symbols may tell what they are",
			"%llu ms on futexes that may be locks or conditions do not count as contention",
			unclassified_ms);
}

void kc_offcpu_free(struct kc_offcpu *offcpu)
{
	kc_vec_free(&offcpu->queue);
	kc_tasks_free(&offcpu->tasks);
	kc_pauses_free(&offcpu->pauses);
}
