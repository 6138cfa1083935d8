// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeps the off-CPU analysis's table of threads up to date: what each thread
 * has done lately, which wait it is in, and the stacks of recent wake-ups.
 */
#include "analysis/offcpu/task.h"

#include "base/clock.h"

/*
 * A waker's stack is kept at least this long. A woken thread is sampled only
 * once it gets a CPU, so if that takes longer, the stack may be gone.
 */
#define WAKEUP_LIFE_NS (10 * NSEC_PER_SEC)

struct kc_waker kc_tasks_waker(struct kc_tasks *tasks,
			       const struct kc_wait *wait)
{
	const struct kc_task_state *task =
		kc_map_get(&tasks->by_tid, wait->waker_tid);
	const u32 *stack = kc_map_get(&tasks->wakeups[0], wait->wakeup) ?:
				   kc_map_get(&tasks->wakeups[1], wait->wakeup);
	struct kc_waker waker = { .stack = stack ? *stack : 0 };
	char name[KC_NAME_LEN + 1] = "";

	if (!kc_wait_has_waker_thread(wait))
		return waker;
	memcpy(name, wait->waker_comm, KC_NAME_LEN);
	if (task && task->pid == wait->waker_pid)
		waker.thread = task->thread;
	else
		waker.thread = kc_intern_thread(tasks->profile, wait->waker_pid,
						wait->waker_tid, name, name);
	return waker;
}

static void remember_wakeup(struct kc_tasks *tasks,
			    const struct kc_sched_sample *sched)
{
	if (sched->time > tasks->wakeups_rotated_at + WAKEUP_LIFE_NS) {
		kc_map_free(&tasks->wakeups[1], free);
		tasks->wakeups[1] = tasks->wakeups[0];
		tasks->wakeups[0] = (struct kc_map){};
		tasks->wakeups_rotated_at = sched->time;
	}
	if (sched->wakeup)
		free(kc_map_put(&tasks->wakeups[0], sched->wakeup,
				kc_memdup(&sched->stack, sizeof(u32))));
}

static enum kc_wake_source wake_source(struct kc_tasks *tasks,
				       const struct kc_wait *wait)
{
	if (!(wait->header.flags & KC_WAIT_WOKEN))
		return KC_NOT_WOKEN;
	if (kc_wait_has_waker_thread(wait))
		return KC_WOKEN_BY_THREAD;
	return kc_interrupt_source(tasks->profile,
				   kc_tasks_waker(tasks, wait).stack,
				   kc_interrupt_name(wait));
}

/*
 * Whether @wait is long enough to be reported as a stall (stall.h). The wait
 * for a CPU after the wake-up counts too, unless that is long enough to be a
 * stall of its own.
 */
static bool is_stall_by_itself(const struct kc_tasks *tasks,
			       const struct kc_wait *wait)
{
	struct kc_watcher limit = { .threshold = tasks->stall_ns };

	return kc_stall_end(&limit, wait->woken, wait->end) - wait->start >=
	       tasks->stall_ns;
}

static void remember_blocked(struct kc_tasks *tasks,
			     const struct kc_sched_sample *sched,
			     struct kc_span span)
{
	struct kc_wait_reason reason =
		kc_classify_wait(&tasks->classifier, sched);
	const struct kc_wait *wait = &sched->wait;

	span.from = wait->call_age_us ? kc_call_start(wait) : wait->start;
	span.to = wait->woken;
	span.longest_sleep = wait->woken - wait->start;
	span.resumed_at = kc_wait_is_ongoing(wait) ? 0 : wait->end;
	span.weight = wait->blocked_weight;
	span.attributes = sched->object;
	span.state = wait->header.flags & KC_WAIT_UNINTERRUPTIBLE ?
			     KC_SPAN_UNINTERRUPTIBLE :
			     KC_SPAN_SLEEPING;
	span.woken_by = wake_source(tasks, wait);
	span.waited_for = wait->waker_tid;
	span.is_lock = reason.kind == KC_WAITS_FOR_LOCK;
	/*
	 * blocked.c reports long waits as stalls, except for waits for locks,
	 * which coalesce.c reports. So mark a wait for a lock as already
	 * reported, to make blocked.c skip it. A short wait for a kernel lock
	 * is not marked: it is joined with the other sleeps of the same system
	 * call, and blocked.c may have to report them as one stall.
	 */
	span.reported_end = span.is_lock && (strcmp(reason.lock_kind,
						    KC_LOCK_KIND_KERNEL) != 0 ||
					     is_stall_by_itself(tasks, wait));
	kc_history_add(&tasks->histories, span);
}

static void remember_activity(struct kc_tasks *tasks,
			      const struct kc_sched_sample *sched)
{
	struct kc_span span = { .thread = sched->thread,
				.stack = sched->stack };
	const struct kc_wait *wait = &sched->wait;

	if (sched->kind == KC_SCHED_WAIT) {
		if (kc_wait_has_blocked(wait))
			remember_blocked(tasks, sched, span);
		span.from = wait->woken;
		span.to = wait->end;
		if (!kc_wait_is_ongoing(wait))
			span.weight = wait->ready_weight ?:
					      wait->end - wait->woken;
		span.state = kc_wait_was_throttled(wait) ? KC_SPAN_THROTTLED :
							   KC_SPAN_RUNNABLE;
	} else if (sched->event == tasks->timer) {
		span.from = sched->time - min(sched->weight, sched->time);
		span.to = sched->time;
		span.weight = sched->weight;
	}
	kc_history_add(&tasks->histories, span);
}

/*
 * A thread's stack cannot change during a wait. So if the sample of a wait's
 * end has no stack, it can take the stack of the snapshot, a sample that the
 * kernel module took during that wait.
 */
static void recover_stack(const struct kc_task_state *task,
			  struct kc_sched_sample *sched)
{
	const struct kc_sched_sample *ongoing = &task->snapshot;

	sched->abi = task->abi;
	if (sched->kind != KC_SCHED_WAIT || !task->waiting ||
	    ongoing->wait.start != sched->wait.start)
		return;
	sched->is_stackless = ongoing->is_stackless;
	sched->stack = ongoing->stack;
	sched->object = ongoing->object;
	sched->lock = ongoing->lock;
	memcpy(sched->futex, ongoing->futex, sizeof(sched->futex));
}

static void update(struct kc_task_state *task,
		   const struct kc_sched_sample *sched)
{
	task->pid = sched->pid;
	task->tid = sched->tid;
	task->inner_tid = sched->inner_tid;
	task->thread = sched->thread;
	task->cgroup_labels = sched->cgroup_labels;
	task->seen_at = sched->time;
	task->abi = sched->abi;
	task->waiting = sched->kind == KC_SCHED_WAIT &&
			kc_wait_is_ongoing(&sched->wait);
	if (sched->kind == KC_SCHED_WAIT && kc_wait_has_blocked(&sched->wait))
		task->timed_out = !task->waiting &&
				  !kc_wait_has_waker_thread(&sched->wait);
}

void kc_tasks_observe(struct kc_tasks *tasks, struct kc_sched_sample *sched)
{
	struct kc_task_state *task = kc_map_get(&tasks->by_tid, sched->tid);

	if (sched->kind == KC_SCHED_WAKEUP)
		remember_wakeup(tasks, sched);
	if (task && sched->kind == KC_SCHED_EXIT)
		task->waiting = false;
	if (!sched->is_target)
		return;

	if (!task)
		task = kc_map_get_or_add(&tasks->by_tid, sched->tid,
					 sizeof(*task));
	if (sched->is_stackless)
		recover_stack(task, sched);
	update(task, sched);
	if (sched->kind == KC_SCHED_WAIT &&
	    (task->waiting || sched->wait.start == task->snapshot.wait.start))
		task->has_seen_end = !task->waiting;
	if (task->waiting)
		task->snapshot = *sched;
	if (tasks->timer != KC_NO_EVENT)
		remember_activity(tasks, sched);
}

static void translate_task(struct kc_task_state *task, struct kc_merge *carry)
{
	struct kc_coalesced_wait *coalesced = &task->coalesced;
	u32 *threads[] = { &task->thread, &task->spin.thread,
			   &coalesced->holder.thread };
	u32 *stacks[] = { &task->account.running_stack, &task->spin.stack,
			  &coalesced->holder.meanwhile.stack,
			  &coalesced->holder.release_stack };

	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		*threads[i] = kc_merge_thread(carry, *threads[i]);
	for (size_t i = 0; i < ARRAY_SIZE(stacks); i++)
		*stacks[i] = kc_merge_stack(carry, *stacks[i]);
	task->cgroup_labels = kc_merge_attributes(carry, task->cgroup_labels);
	coalesced->reason.class =
		kc_merge_string(carry, coalesced->reason.class);
	kc_sched_sample_translate(&task->snapshot, carry);
	kc_sched_sample_translate(&coalesced->last, carry);
}

void kc_tasks_translate(struct kc_tasks *tasks, struct kc_merge *carry)
{
	struct kc_task_state *task;
	u32 *stack;

	kc_map_for_each(task, &tasks->by_tid)
		translate_task(task, carry);
	for (size_t i = 0; i < ARRAY_SIZE(tasks->wakeups); i++)
		kc_map_for_each(stack, &tasks->wakeups[i])
			*stack = kc_merge_stack(carry, *stack);
	kc_histories_translate(&tasks->histories, carry);
	kc_wait_classifier_translate(&tasks->classifier, carry);
}

void kc_tasks_remove(struct kc_tasks *tasks, u32 tid)
{
	kc_histories_remove(&tasks->histories, tid);
	free(kc_map_remove(&tasks->by_tid, tid));
}

void kc_tasks_free(struct kc_tasks *tasks)
{
	kc_wait_classifier_free(&tasks->classifier);
	kc_histories_free(&tasks->histories);
	kc_map_free(&tasks->by_tid, free);
	kc_map_free(&tasks->wakeups[0], free);
	kc_map_free(&tasks->wakeups[1], free);
}
