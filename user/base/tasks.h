/* SPDX-License-Identifier: GPL-2.0-only */
/* The threads and CPUs of this machine. Failures are a negative errno. */
#ifndef KC_BASE_TASKS_H
#define KC_BASE_TASKS_H

#include "base/map.h"
#include "base/vec.h"

/* A list of pids, tids, CPUs or descriptors, for the macros of base/vec.h. */
KC_NAMED_VEC(kc_ids, u32);

bool kc_ids_has(const struct kc_ids *ids, u32 id);
void kc_ids_add_once(struct kc_ids *ids, u32 id);
/* The keys of @map, in a new list. */
struct kc_ids kc_ids_of(const struct kc_map *map);
void kc_ids_free(struct kc_ids *ids);

/*
 * These append to the given list: the pids of all processes, the tids of
 * process @pid, the online CPUs, and the calling process's open descriptors.
 */
int kc_process_list(struct kc_ids *pids);
int kc_task_list(u32 pid, struct kc_ids *threads);
int kc_online_cpus(struct kc_ids *cpus);
int kc_descriptor_list(struct kc_ids *fds);

/* From /proc/ID/stat. Times are nanoseconds, in steps of KC_STAT_TICK_NS. */
struct kc_task_stat {
	char state; /* as ps shows it */
	bool has_exited;
	u32 parent, threads;
	u64 started; /* on CLOCK_BOOTTIME */
	u64 user, system;
	/* The CPU times of the children that the process has waited for. */
	u64 reaped_user, reaped_system;
};

#define KC_STAT_TICK_NS 10000000ULL

/*
 * These fill in @stat for process @pid, for the process whose stat file is at
 * @path, and for thread @tid. A process's times include those of its threads
 * that have exited.
 */
int kc_process_stat(u32 pid, struct kc_task_stat *stat);
int kc_process_stat_from(const char *path, struct kc_task_stat *stat);
int kc_thread_stat(u32 tid, struct kc_task_stat *stat);

/*
 * Whether the thread @tid exists, even as a zombie. Cheaper than reading /proc.
 */
bool kc_task_exists(u32 tid);

/*
 * Appends the descendants of @roots, zombies included, with each parent before
 * its children. Leaves out @roots themselves. If the search comes to the
 * calling process, it skips that process and everything below it.
 */
void kc_find_descendants(const struct kc_ids *roots, struct kc_ids *found);

/* The kernel's name for a thread; empty if it is gone. */
void kc_task_name(u32 tid, char *name, size_t size);

#endif
