/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One profiled process. kcollect handles records (samples, mappings, forks; see
 * record/record.h) some time after they were made. The code mappings here are
 * as of the record being handled, but memory is read as it is now. Each worker
 * thread of kcollect has its own struct kc_process, so the struct needs no
 * lock.
 *
 * In a replay of a --save-raw file, reads return what was saved.
 */
#ifndef KC_PROCESS_PROCESS_H
#define KC_PROCESS_PROCESS_H

#include "process/access.h"
#include "process/host.h"

struct kc_process {
	struct kc_host *host;
	u32 pid;
	char name[KC_NAME_LEN];
	/* The time of the record being handled; the caller keeps it current. */
	u64 time;
	/* When the process called exec; 0 if that was not recorded. */
	u64 exec_time;
	/* The executable mappings, sorted by address. */
	KC_VEC(struct kc_mapping) mappings;
	/* Rises when file mappings change, to invalidate cached lookups. */
	u32 generation;
	struct kc_access access;
	/* The cached results of kc_process_mount_point() (mounts.h). */
	struct kc_map mount_points;
};

void kc_process_init(struct kc_process *process, struct kc_host *host, u32 pid);
void kc_process_free(struct kc_process *process);

/* Gives a new process the mappings of the one that forked it. */
void kc_process_inherit(struct kc_process *process,
			const struct kc_process *parent);
/* Adds a mapping. Earlier pointers into @process->mappings become invalid. */
void kc_process_map(struct kc_process *process,
		    const struct kc_map_record *map);
/* Adds the mappings that the running process has now, from /proc. */
int kc_process_scan(struct kc_process *process);
struct kc_mapping *kc_process_mapping(const struct kc_process *process,
				      u64 address);

/*
 * Guesses the main program's mapping. Returns the first file mapping whose name
 * does not match *.so or *.so.*, or NULL if there is none.
 */
struct kc_mapping *kc_process_program(const struct kc_process *process);

/* The mapping's binary, loaded on first use; NULL unless it is readable ELF. */
struct kc_binary *kc_process_binary(struct kc_process *process,
				    struct kc_mapping *mapping);

/*
 * Some databases and language runtimes copy their code onto huge pages at the
 * same address. If the bytes around @address match the file mapping that
 * @mapping replaced, @mapping is treated as a mapping of that file again.
 */
void kc_process_recognize_copy(struct kc_process *process,
			       struct kc_mapping *mapping, u64 address);

/* Where the symbol @name of a mapping's binary is in this process, or 0. */
u64 kc_process_symbol(struct kc_process *process, struct kc_mapping *mapping,
		      const char *name);

/*
 * Reads all of the bytes, or fails: -EFAULT for a bad address, -ESRCH once the
 * process is gone, -EACCES without the right to trace it. Each call costs at
 * least one system call.
 */
int kc_process_read(struct kc_process *process, u64 address, void *buffer,
		    size_t size);

/*
 * Makes the page at @address present, so that perf's later samples can copy it.
 * Fails as kc_process_read() does.
 */
int kc_process_fault_in(struct kc_process *process, u64 address);

/*
 * The current time on the samples' clock, CLOCK_MONOTONIC. A replay returns the
 * time that was saved.
 */
u64 kc_process_now(struct kc_process *process);

/*
 * Writes to the process's memory. Only --jvm-precise does so, to set a flag of
 * the JVM. Does nothing in a replay.
 */
int kc_process_write(struct kc_process *process, u64 address, const void *bytes,
		     size_t size);

/*
 * Appends the next part, from @offset on, of the jitdump that @dump maps, or of
 * the perf map if @dump is NULL. For the errors, see kc_access_perf_map() in
 * process/access.h.
 */
int kc_process_read_jit_file(struct kc_process *process,
			     const struct kc_mapping *dump, u64 offset,
			     struct kc_buffer *out);

/* When the process started, on the samples' clock, to within seconds; or 0. */
u64 kc_process_start_time(struct kc_process *process);

#endif
