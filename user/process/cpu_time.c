// SPDX-License-Identifier: GPL-2.0-only
/*
 * Measures the CPU time of the targets, the tasks being profiled, from /proc or
 * from a cgroup's cpu.stat.
 */
#include "process/cpu_time.h"

#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "process/procfs.h"

/* PROC_PID_INIT_INO: the fixed inode number of the initial pid namespace. */
#define HOST_PID_NAMESPACE 0xEFFFFFFC
#define MAX_ANCESTORS 4096

/* The columns of /proc/stat. */
enum host_time {
	HOST_USER,
	HOST_NICE,
	HOST_SYSTEM,
	HOST_STEAL = 7,
	HOST_TIMES
};

/* A process or a thread, as of the last reading. */
struct task {
	u32 id;
	bool is_thread; /* only this thread is a target, not its process */
	bool is_new, is_gone;
	u32 parent;
	u64 started, own, reaped;
};

static void read_host(u64 times[HOST_TIMES])
{
	KC_BUFFER(text);
	char *next;

	if (kc_read_file("/proc/stat", BIT(24), &text))
		return;
	next = strchrnul(kc_buffer_text(&text), ' ');
	for (int i = 0; i < HOST_TIMES; i++)
		times[i] = strtoull(next, &next, 10) * KC_STAT_TICK_NS;
}

static u64 read_cgroup(const char *folder, bool user_only)
{
	const char *key = user_only ? "user_usec " : "usage_usec ";
	KC_BUFFER(text);
	const char *found;

	kc_read_path(&text, BIT(16), "%s/cpu.stat", folder);
	found = strstr(kc_buffer_text(&text), key);
	return found ? strtoull(found + strlen(key), NULL, 10) * NSEC_PER_USEC :
		       0;
}

/*
 * In a container, /proc/stat covers the whole host, whereas --all profiles only
 * the container's processes.
 */
static bool in_host_pid_ns(void)
{
	struct stat namespace;

	return !stat("/proc/self/ns/pid", &namespace) &&
	       namespace.st_ino == HOST_PID_NAMESPACE;
}

/*
 * With --tid, the process's other threads may fork children that are not
 * targets, so the time of reaped children cannot be counted.
 */
static bool counts_children(const struct kc_request *request)
{
	return !request->no_children && !request->tids.count;
}

static void add_tasks(struct kc_cpu_time *time, const struct kc_ids *ids,
		      bool are_threads)
{
	kc_vec_for_each(id, ids) {
		struct task task = { *id, are_threads, .is_new = true };

		if (!kc_map_get(&time->tasks, *id))
			kc_map_put(&time->tasks, *id,
				   kc_memdup(&task, sizeof(task)));
	}
}

/*
 * Adds the targets and, if children are counted, their descendants, zombies
 * included. A zombie is not a target, but reaping it adds all the CPU time of
 * its life to its parent's. That time was used before the measurement began, so
 * the zombie is tracked in order that forget_gone() can subtract it.
 */
static void add_first_tasks(struct kc_cpu_time *time)
{
	const struct kc_request *request = time->request;
	struct kc_ids others __cleanup(kc_ids_free) = {};

	if (counts_children(request) && !request->from_exec)
		kc_find_descendants(&request->pids, &others);
	add_tasks(time, &others, false);
	add_tasks(time, &request->pids, false);
	kc_vec_for_each(tid, &request->tids) {
		struct kc_ids one = { tid, 1, 1 };
		struct kc_proc_status status;

		if (!kc_proc_status(*tid, &status) &&
		    !kc_map_get(&time->tasks, status.pid))
			add_tasks(time, &one, true);
	}
}

static void read_task(struct kc_cpu_time *time, struct task *task)
{
	struct kc_task_stat stat;
	u64 own, reaped;

	task->is_gone = (task->is_thread ? kc_thread_stat :
					   kc_process_stat)(task->id, &stat) ||
			(!task->is_new && stat.started != task->started);
	if (task->is_gone)
		return;
	own = stat.user + (time->user_only ? 0 : stat.system);
	reaped = stat.reaped_user + (time->user_only ? 0 : stat.reaped_system);
	/*
	 * The time that a newly seen task has already used is left out, unless
	 * a target forked the task after the first reading.
	 */
	if (task->is_new && (!time->began || stat.started < time->began ||
			     !kc_map_get(&time->tasks, stat.parent))) {
		task->own = own;
		task->reaped = reaped;
	}
	time->own += own - min(task->own, own);
	time->with_reaped += (s64)(own + reaped - task->own - task->reaped);
	*task = (struct task){ .id = task->id,
			       .is_thread = task->is_thread,
			       .parent = stat.parent,
			       .started = stat.started,
			       .own = own,
			       .reaped = reaped };
}

/*
 * Whether a task that has exited has a live ancestor in @time->tasks. If so,
 * wait() may have added the exited task's total time to that ancestor's.
 */
static bool has_live_ancestor(const struct kc_cpu_time *time,
			      const struct task *task)
{
	for (int i = 0; task && task->is_gone && i < MAX_ANCESTORS; i++)
		task = kc_map_get(&time->tasks, task->parent);
	return task;
}

static void forget_gone(struct kc_cpu_time *time)
{
	struct kc_ids gone __cleanup(kc_ids_free) = {};
	struct task *task;

	/*
	 * A task that was reaped after we read it, and before we read its
	 * parent, would be counted twice. So check again which tasks exist.
	 */
	kc_map_for_each(task, &time->tasks)
		task->is_gone |= !kc_task_exists(task->id);
	kc_map_for_each(task, &time->tasks) {
		if (!task->is_gone)
			continue;
		if (has_live_ancestor(time, task))
			time->with_reaped -= (s64)(task->own + task->reaped);
		*kc_vec_add(&gone) = task->id;
	}
	kc_vec_for_each(id, &gone)
		free(kc_map_remove(&time->tasks, *id));
}

static u64 read_tasks(struct kc_cpu_time *time, const struct kc_ids *pids)
{
	struct task *task;

	if (!time->began)
		add_first_tasks(time);
	if (!time->request->tids.count)
		add_tasks(time, pids, false);
	kc_map_for_each(task, &time->tasks)
		read_task(time, task);
	/*
	 * /proc rounds each of a task's four times (utime, stime, cutime and
	 * cstime) to clock ticks, in the first reading and in this one. For
	 * each task, the variance of the total rounding error is below 1, in
	 * ticks squared.
	 */
	time->variance = max(time->variance, (u64)time->tasks.count);
	forget_gone(time);
	if (!counts_children(time->request) || time->with_reaped < 0)
		return time->own;
	return max(time->own, (u64)time->with_reaped);
}

void kc_cpu_time_read(struct kc_cpu_time *time, const struct kc_ids *pids)
{
	const struct kc_request *request = time->request;
	u64 host[HOST_TIMES] = {}, user, busy, total;

	read_host(host);
	user = host[HOST_USER] + host[HOST_NICE];
	busy = user + host[HOST_SYSTEM];
	if (request->cgroup) {
		total = read_cgroup(request->cgroup, time->user_only);
	} else if (request->all && in_host_pid_ns()) {
		total = time->user_only ? user : busy;
		/*
		 * The times in /proc/stat are sampled at the timer tick, so
		 * they are very noisy.
		 */
		time->variance = UINT32_MAX;
	} else {
		total = read_tasks(time, pids);
	}
	if (!time->began) {
		time->began = kc_clock_ns(CLOCK_BOOTTIME);
		time->first_total = total;
		time->first_busy = busy;
		time->first_stolen = host[HOST_STEAL];
	}
	time->used = max(time->used, total - min(time->first_total, total));
	time->host_busy = busy - min(time->first_busy, busy);
	time->host_stolen =
		host[HOST_STEAL] - min(time->first_stolen, host[HOST_STEAL]);
}

void kc_cpu_time_free(struct kc_cpu_time *time)
{
	kc_map_free(&time->tasks, free);
}
