// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tracks the names of threads, and which threads are being profiled, from
 * perf's fork, comm and exit records.
 */
#include "source/perf/tasks.h"

#include <stdio.h>

#include "base/clock.h"
#include "source/perf/sideband.h"

/*
 * After records were lost, /proc is scanned for the forks that were missed. The
 * scans are rate-limited: kcollect is already falling behind then, and must not
 * spend its time reading /proc.
 */
#define RESCAN_INTERVAL_NS (250 * NSEC_PER_MSEC)

static void free_task(void *value)
{
	struct kc_perf_task *task = value;

	if (task)
		kc_map_free(&task->first_events, NULL);
	free(task);
}

/* Adds a task, replacing any earlier one that had this id. */
static struct kc_perf_task *new_task(struct kc_perf_tasks *tasks, u32 tid,
				     u64 time)
{
	struct kc_perf_task *task = kc_new(struct kc_perf_task);

	task->known_at = time;
	free_task(kc_map_put(&tasks->by_tid, tid, task));
	return task;
}

static void mark_exited(struct kc_perf_tasks *tasks, struct kc_perf_task *task,
			u32 tid)
{
	if (!task->has_exited)
		*kc_vec_add(&tasks->exited) = tid;
	task->has_exited = true;
}

struct kc_perf_task *kc_perf_task(struct kc_perf_tasks *tasks, u32 tid)
{
	struct kc_perf_task *task = kc_map_get(&tasks->by_tid, tid);

	if (!task) {
		task = new_task(tasks, tid, kc_now());
		kc_task_name(tid, task->name, sizeof(task->name));
	}
	return task;
}

void kc_perf_tasks_add(struct kc_perf_tasks *tasks, u32 id,
		       enum kc_perf_scope scope)
{
	struct kc_perf_task *task = kc_perf_task(tasks, id);

	task->scope = max(task->scope, scope);
}

static enum kc_perf_scope scope_of(const struct kc_perf_tasks *tasks, u32 id)
{
	const struct kc_perf_task *task = kc_map_get(&tasks->by_tid, id);

	return task ? task->scope : KC_SCOPE_NONE;
}

static bool is_in_scope(const struct kc_perf_tasks *tasks, u32 pid, u32 tid)
{
	return tasks->takes_all || scope_of(tasks, pid) == KC_SCOPE_PROCESS ||
	       scope_of(tasks, tid) == KC_SCOPE_THREAD;
}

/*
 * Whether the thread that @tasks lists under @id still exists. If no thread has
 * that id, the entry is marked as exited. If a newer thread has reused the id,
 * the entry is removed. @boot_offset is CLOCK_BOOTTIME minus CLOCK_MONOTONIC.
 */
static bool is_still_there(struct kc_perf_tasks *tasks, u32 id, u64 boot_offset)
{
	struct kc_perf_task *task = kc_map_get(&tasks->by_tid, id);
	struct kc_task_stat stat;

	if (kc_thread_stat(id, &stat)) {
		mark_exited(tasks, task, id);
		return false;
	}
	if (stat.started <= task->known_at + boot_offset)
		return true;
	free_task(kc_map_remove(&tasks->by_tid, id));
	return false;
}

static void rescan(struct kc_perf_tasks *tasks)
{
	u64 now = kc_now(), boot_offset = kc_clock_ns(CLOCK_BOOTTIME) - now;
	struct kc_ids processes __cleanup(kc_ids_free) = {};
	struct kc_ids known __cleanup(kc_ids_free) = kc_ids_of(&tasks->by_tid);
	struct kc_ids found __cleanup(kc_ids_free) = {};

	kc_vec_for_each(id, &known)
		if (is_still_there(tasks, *id, boot_offset) &&
		    scope_of(tasks, *id) == KC_SCOPE_PROCESS)
			*kc_vec_add(&processes) = *id;
	if (tasks->follows_children)
		kc_find_descendants(&processes, &found);
	kc_vec_for_each(pid, &found)
		kc_perf_tasks_add(tasks, *pid, KC_SCOPE_PROCESS);
	tasks->is_stale = false;
	tasks->rescanned_at = kc_now();
}

bool kc_perf_is_target(struct kc_perf_tasks *tasks, u32 pid, u32 tid)
{
	if (tasks->is_stale && !tasks->takes_all &&
	    kc_now() >= tasks->rescanned_at + RESCAN_INTERVAL_NS)
		rescan(tasks);
	return is_in_scope(tasks, pid, tid);
}

static void take_fork(struct kc_perf_tasks *tasks,
		      const struct kc_perf_fork *fork, u64 time)
{
	bool is_process = fork->pid == fork->tid;
	struct kc_perf_task parent, *task;

	if (!is_in_scope(tasks, fork->parent_pid, fork->parent_tid) ||
	    (is_process && !tasks->follows_children)) {
		task = kc_map_get(&tasks->by_tid, fork->tid);
		/*
		 * An entry older than this fork belongs to an earlier task with
		 * the same id. A newer entry belongs to the forked task itself,
		 * and is kept.
		 */
		if (task && task->known_at < time)
			free_task(kc_map_remove(&tasks->by_tid, fork->tid));
		return;
	}
	parent = *kc_perf_task(tasks, fork->parent_tid);
	task = new_task(tasks, fork->tid, time);
	memcpy(task->name, parent.name, sizeof(task->name));
	if (is_process)
		task->scope = KC_SCOPE_PROCESS;
	else if (parent.scope == KC_SCOPE_THREAD)
		task->scope = KC_SCOPE_THREAD;
}

static void take_name(struct kc_perf_tasks *tasks,
		      const struct kc_perf_name *name, bool is_exec)
{
	struct kc_perf_task *task;

	if (is_exec && scope_of(tasks, name->pid) == KC_SCOPE_AFTER_EXEC)
		kc_perf_task(tasks, name->pid)->scope = KC_SCOPE_PROCESS;
	if (!is_in_scope(tasks, name->pid, name->tid))
		return;
	task = kc_perf_task(tasks, name->tid);
	snprintf(task->name, sizeof(task->name), "%s", name->name);
	/*
	 * A thread that calls exec kills the main thread and takes its id, so
	 * an id that was marked as exited is alive again.
	 */
	if (is_exec)
		task->has_exited = false;
}

static void take_exit(struct kc_perf_tasks *tasks,
		      const struct kc_perf_fork *exit)
{
	if (is_in_scope(tasks, exit->pid, exit->tid))
		mark_exited(tasks, kc_perf_task(tasks, exit->tid), exit->tid);
}

void kc_perf_tasks_update(struct kc_perf_tasks *tasks,
			  const struct perf_event_header *record, u64 time)
{
	if (record->type == PERF_RECORD_FORK)
		take_fork(tasks, kc_perf_fork(record), time);
	else if (record->type == PERF_RECORD_EXIT)
		take_exit(tasks, kc_perf_fork(record));
	else if (record->type == PERF_RECORD_COMM)
		take_name(tasks, kc_perf_name(record),
			  record->misc & PERF_RECORD_MISC_COMM_EXEC);
}

void kc_perf_tasks_find_gone(struct kc_perf_tasks *tasks)
{
	tasks->gone = 0;
	kc_vec_for_each(tid, &tasks->exited) {
		u32 id = *tid;

		if (kc_task_exists(id))
			continue;
		*tid = tasks->exited.items[tasks->gone];
		tasks->exited.items[tasks->gone++] = id;
	}
}

void kc_perf_tasks_forget_gone(struct kc_perf_tasks *tasks)
{
	struct kc_ids *exited = &tasks->exited;

	while (tasks->gone) {
		u32 *tid = &exited->items[--tasks->gone];
		const struct kc_perf_task *task =
			kc_map_get(&tasks->by_tid, *tid);

		if (task && task->has_exited)
			free_task(kc_map_remove(&tasks->by_tid, *tid));
		*tid = exited->items[--exited->count];
	}
}

void kc_perf_tasks_free(struct kc_perf_tasks *tasks)
{
	kc_map_free(&tasks->by_tid, free_task);
	kc_ids_free(&tasks->exited);
}
