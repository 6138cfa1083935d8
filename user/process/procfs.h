/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reads information about a live process from /proc. Failures are a negative
 * errno.
 */
#ifndef KC_PROCESS_PROCFS_H
#define KC_PROCESS_PROCFS_H

#include <sys/types.h>

#include "base/vec.h"
#include "record/record.h"

struct kc_proc_status {
	char name[KC_NAME_LEN];
	/* The tgid, also if kc_proc_status() was given the id of a thread. */
	u32 pid;
	u32 inner_pid; /* the tgid in the process's own pid namespace */
	u32 inner_tid;
	u32 parent;
	/* The fsuid: the owner of the files that the process creates. */
	uid_t owner;
	u64 caught_signals; /* bit N - 1 is set if signal N has a handler */
	bool has_memory;    /* false for a kernel thread or a zombie */
	bool has_exited;
	bool is_contained; /* in a pid namespace below ours */
};

int kc_proc_status(u32 id, struct kc_proc_status *status);

/* Opens /proc/@id/@name with O_CLOEXEC. -ESRCH means that it is not there. */
int kc_proc_open(u32 id, const char *name, int flags);

/* When @pid started, in seconds since 1970; 0 if that is not known. */
time_t kc_proc_start_time(u32 pid);

/*
 * A thread of @pid that still has an address space, since the main thread may
 * have exited. Use that thread's folder in /proc for the process's memory and
 * mappings.
 */
u32 kc_proc_live_thread(u32 pid);
/* The oldest thread of @pid that is called @name, or 0. */
u32 kc_proc_thread_named(u32 pid, const char *name);

/*
 * Emits to @sink, with the timestamp @time, the records (record/record.h) that
 * describe a running process: a KC_RECORD_PROCESS, a KC_RECORD_FORK for each
 * other thread, and its executable mappings.
 */
int kc_proc_scan(u32 pid, u64 time, struct kc_record_sink *sink);

/* The length of a path from /proc, without any " (deleted)". */
size_t kc_path_length(const char *path);
/*
 * Reads the link at the path that @format gives. Returns its target as a new
 * string, without any " (deleted)", or NULL.
 */
char *kc_read_link(const char *format, ...) __printf(1, 2);

/*
 * Returns the inode number that /proc/PID/maps shows for a mapping of the file
 * @fd, or 0, and stores the device number in @device. On overlayfs and btrfs,
 * these numbers can differ from those that fstat() gives.
 */
u64 kc_proc_mapped_inode(int fd, u32 *device);

/*
 * Stores in @map the mapping, executable or not, that holds @address in the
 * process or thread @id, without its path.
 */
int kc_proc_mapping_around(u32 id, u64 address, struct kc_map_record *map);

#endif
