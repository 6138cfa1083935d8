// SPDX-License-Identifier: GPL-2.0-only
/* Applies the forks, names and exits in a perf.data file. */
#include "source/perfdata/threads.h"

#include <stdio.h>

#include "source/perf/sideband.h"

/* perf has found the task in /proc, so it no longer has its parent's code. */
#define MISC_FORK_EXEC BIT(13)

static struct kc_perf_thread *begin_thread(struct kc_map *threads, u32 pid,
					   u32 tid)
{
	struct kc_perf_thread *thread =
		kc_map_get_or_add(threads, tid, sizeof(*thread));

	*thread = (struct kc_perf_thread){ .pid = pid, .name = "swapper" };
	/* This is how perf script shows a thread whose name it lacks. */
	if (tid)
		snprintf(thread->name, sizeof(thread->name), ":%d", (int)tid);
	if (tid != pid)
		kc_perf_thread(threads, pid, pid)->others++;
	return thread;
}

struct kc_perf_thread *kc_perf_thread(struct kc_map *threads, u32 pid, u32 tid)
{
	struct kc_perf_thread *thread = kc_map_get(threads, tid);

	return thread && thread->pid == pid ? thread :
					      begin_thread(threads, pid, tid);
}

static void put_process(struct kc_record_sink *sink, u16 type, u32 pid,
			u64 time, const char *name)
{
	struct kc_task_record task = { .header = { .type = type, .time = time },
				       .pid = pid,
				       .tid = pid };

	kc_put_task(sink, &task, name);
}

static void take_fork(struct kc_map *threads, const struct kc_perf_fork *fork)
{
	const struct kc_perf_thread *parent =
		kc_map_get(threads, fork->parent_tid);
	struct kc_perf_thread *thread =
		begin_thread(threads, fork->pid, fork->tid);

	if (parent && parent != thread)
		memcpy(thread->name, parent->name, sizeof(thread->name));
}

/* A process lives on after its first thread, for as long as any other does. */
static void take_exit(struct kc_map *threads, const struct kc_perf_fork *exit,
		      u64 time, struct kc_record_sink *sink)
{
	struct kc_perf_thread *thread =
		kc_perf_thread(threads, exit->pid, exit->tid);
	struct kc_perf_thread *first =
		kc_perf_thread(threads, exit->pid, exit->pid);

	if (thread->has_exited)
		return;
	thread->has_exited = true;
	first->others -= thread != first && first->others;
	if (first->has_exited && !first->others)
		put_process(sink, KC_RECORD_PROCESS_END, exit->pid, time, "");
}

static void take_name(struct kc_map *threads,
		      const struct perf_event_header *record, u64 time,
		      struct kc_record_sink *sink)
{
	bool is_exec = record->misc & PERF_RECORD_MISC_COMM_EXEC;
	struct kc_reader in = kc_perf_body(record);
	u32 pid = kc_read_u32(&in), tid = kc_read_u32(&in);
	const char *name = kc_read_string(&in, in.left);
	struct kc_perf_thread *thread;

	if (!name)
		return;
	thread = is_exec ? begin_thread(threads, pid, tid) :
			   kc_perf_thread(threads, pid, tid);
	snprintf(thread->name, sizeof(thread->name), "%s", name);
	if (is_exec)
		kc_sideband_convert(record, time, sink);
	else if (pid == tid)
		put_process(sink, KC_RECORD_PROCESS, pid, time, name);
}

void kc_perf_follow_thread(struct kc_map *threads,
			   const struct perf_event_header *record, u64 time,
			   struct kc_record_sink *sink)
{
	if (record->type == PERF_RECORD_COMM) {
		take_name(threads, record, time, sink);
		return;
	}
	if (kc_perf_body(record).left < sizeof(struct kc_perf_fork))
		return;
	if (record->type == PERF_RECORD_EXIT ||
	    !(record->misc & MISC_FORK_EXEC))
		kc_sideband_convert(record, time, sink);
	if (record->type == PERF_RECORD_EXIT)
		take_exit(threads, kc_perf_fork(record), time, sink);
	else
		take_fork(threads, kc_perf_fork(record));
}
