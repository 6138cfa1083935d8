/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The threads that kcollect knows when it samples with perf: their names, and
 * which of them are targets, that is, are being profiled. A per-CPU event
 * samples every thread, so its samples must be filtered.
 */
#ifndef KC_SOURCE_PERF_TASKS_H
#define KC_SOURCE_PERF_TASKS_H

#include "base/map.h"
#include "base/tasks.h"
#include "source/perf/ring.h"

/* Whether a task is a target, and which other threads are targets with it. */
enum kc_perf_scope {
	KC_SCOPE_NONE,
	KC_SCOPE_THREAD,     /* this thread, and those that it starts */
	KC_SCOPE_PROCESS,    /* all threads of this process */
	KC_SCOPE_AFTER_EXEC, /* all threads, after the process's next exec */
};

struct kc_perf_task {
	char name[KC_NAME_LEN];
	enum kc_perf_scope scope;
	/*
	 * When the task was forked, or when kcollect first saw it. Tids are
	 * reused: a thread with this tid that started after this time is a
	 * different task.
	 */
	u64 known_at;
	bool has_exited;
	/*
	 * A thread may have both its own and an inherited copy of a perf event.
	 * For each CPU and event, this holds the copy (struct kc_perf_event)
	 * that sampled the thread first. perf.c drops the samples from other
	 * copies as duplicates.
	 */
	struct kc_map first_events;
};

/*
 * The table of known threads. Before use, zero the struct, and set
 * @follows_children and @takes_all.
 */
struct kc_perf_tasks {
	bool follows_children;
	/*
	 * Set if every thread that perf reports is a target, so that none is
	 * filtered out.
	 */
	bool takes_all;

	struct kc_map by_tid;
	/*
	 * The tids of the threads that have exited. They stay in @by_tid for
	 * now, since a thread can still be sampled in the kernel after its EXIT
	 * record.
	 */
	struct kc_ids exited;
	/* The first @gone threads in @exited no longer exist at all. */
	size_t gone;
	/* Fork records may have been lost, so /proc must be scanned again. */
	bool is_stale;
	u64 rescanned_at;
};

void kc_perf_tasks_add(struct kc_perf_tasks *tasks, u32 id,
		       enum kc_perf_scope scope);
/* Applies a FORK, COMM or EXIT record, and ignores any other. */
void kc_perf_tasks_update(struct kc_perf_tasks *tasks,
			  const struct perf_event_header *record, u64 time);
bool kc_perf_is_target(struct kc_perf_tasks *tasks, u32 pid, u32 tid);
/* Finds the task, or adds it with its name from /proc. Never NULL. */
struct kc_perf_task *kc_perf_task(struct kc_perf_tasks *tasks, u32 tid);

/*
 * kc_perf_tasks_find_gone() finds the exited threads that no longer exist, and
 * kc_perf_tasks_forget_gone() removes them from @tasks. Drain perf's ring
 * buffers between the two calls: a thread that was gone before the drain has no
 * records left after it.
 */
void kc_perf_tasks_find_gone(struct kc_perf_tasks *tasks);
void kc_perf_tasks_forget_gone(struct kc_perf_tasks *tasks);

void kc_perf_tasks_free(struct kc_perf_tasks *tasks);

#endif
