/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Follows the threads in a perf.data file: their names, and when a process has
 * none left. A live recording asks /proc for both.
 */
#ifndef KC_SOURCE_PERFDATA_THREADS_H
#define KC_SOURCE_PERFDATA_THREADS_H

#include "base/map.h"
#include "source/perf/ring.h"

struct kc_perf_thread {
	char name[KC_NAME_LEN];
	u32 pid;
	/* In a process's first thread: how many others are alive. */
	u32 others;
	bool has_exited;
};

/* Finds a thread in @threads, which is by tid, or adds it. */
struct kc_perf_thread *kc_perf_thread(struct kc_map *threads, u32 pid, u32 tid);

/* Applies a FORK, COMM or EXIT record, and emits what follows from it. */
void kc_perf_follow_thread(struct kc_map *threads,
			   const struct perf_event_header *record, u64 time,
			   struct kc_record_sink *sink);

#endif
