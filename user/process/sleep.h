/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What /proc shows of a thread that is off the CPU. Reading these files does
 * not take the process's mmap_lock or stop the thread. Nor does it send a
 * request to the file system that the thread is waiting for.
 */
#ifndef KC_PROCESS_SLEEP_H
#define KC_PROCESS_SLEEP_H

#include "base/buffer.h"

/* From /proc/TID/schedstat. All 0 if the kernel does not keep it. */
struct kc_schedstat {
	u64 run_time;
	/* Time on a run queue. Each delay is added only when it ends. */
	u64 run_delay;
	u64 timeslices;
};

/* Reads /proc/@tid/schedstat. Returns false if it cannot be read. */
bool kc_read_schedstat(u32 tid, struct kc_schedstat *stat);

/* A thread's sleep. Whatever is unknown is NULL, empty or false. */
struct kc_sleep {
	char state; /* as ps shows it */
	bool is_for_file_lock;
	bool was_denied; /* we may not read the thread's system call */
	const char *syscall;
	/*
	 * The path of the file descriptor that @syscall is on, and the name of
	 * that file's block device.
	 */
	char *path, *device;
	/* @path is a file on a file system, or is a block device. */
	bool is_file;
	/* Kernel functions, outermost first, one on a line. */
	struct kc_buffer stack;
};

/*
 * Replaces @sleep by the present state of @tid. On entry, @sleep must be zeroed
 * or hold an earlier result. The fields other than @state are filled in only
 * for an uninterruptible sleep or a wait for a file lock, and only if the
 * thread has not been given a CPU since @before was read.
 */
void kc_read_sleep(u32 tid, const struct kc_schedstat *before,
		   struct kc_sleep *sleep);
/* Leaves @sleep zeroed. */
void kc_sleep_free(struct kc_sleep *sleep);

#endif
