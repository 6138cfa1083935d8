/* SPDX-License-Identifier: GPL-2.0-only */
/* Adds to a sample the file, pipe or socket that its thread is using. */
#ifndef KC_FILE_H
#define KC_FILE_H

#include <linux/fdtable.h>
#include <linux/nospec.h>
#include <linux/sched.h>

#include "ring/ring.h"
#include "capture/fault.h"

/* What a thread is doing, from which its file is found. */
struct kc_file_use {
	const struct kc_syscall *call; /* NULL if no file is wanted */
	/*
	 * The thread's page fault. Used only if @call->number is negative, as
	 * when the thread is in no system call.
	 */
	struct kc_fault fault;
	/*
	 * kc_file_id() of the call's first argument, as of the call's start or
	 * its first sleep; or 0 if unknown. Shows whether that descriptor has
	 * been closed or replaced since.
	 */
	u32 id;
	bool uninterruptible;
};

static inline u32 kc_id_of_file(const struct file *file)
{
	return (unsigned long)file | 1;
}

/*
 * A number that changes if current's descriptor @fd is closed or replaced. Safe
 * in any context. Preemption must be off, which keeps the table of descriptors
 * allocated.
 */
static inline u32 kc_file_id(unsigned int fd)
{
	const struct files_struct *files = current->files;
	const struct fdtable *table;

	if (unlikely(!files))
		return 0;
	table = rcu_dereference_raw(files->fdt);
	if (fd >= table->max_fds)
		return 0;
	fd = array_index_nospec(fd, table->max_fds);
	return kc_id_of_file(rcu_dereference_raw(table->fd[fd]));
}

/*
 * Writes a struct kc_file for @task, if @use identifies a file. The task's
 * address space must be current's, and interrupts must be off. Takes no lock
 * and no reference, and is safe in any context, but must not nest on a CPU.
 */
void kc_capture_file(struct kc_writer *writer, const struct task_struct *task,
		     const struct kc_file_use *use);

#endif
