/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Access to the memory and the files of a live process. kcollect may be
 * privileged while the process is untrusted, so a path is resolved inside the
 * process's root directory, and only regular files are opened. Failures are a
 * negative errno.
 */
#ifndef KC_PROCESS_ACCESS_H
#define KC_PROCESS_ACCESS_H

#include <time.h>

#include "process/procfs.h"
#include "source/source.h"

#define KC_VDSO_PATH "[vdso]"
#define KC_MAX_PERF_MAP_BYTES BIT(30)

struct kc_mapping {
	u64 start;
	u64 end;
	u64 offset;
	u64 inode; /* 0 for anonymous memory, and for the vdso */
	u64 time;  /* when it was mapped, or first seen in /proc */
	char *path;
	/* NULL until kc_process_binary() (process/process.h) has loaded it. */
	struct kc_binary *binary;
	/*
	 * The key of @binary in the cache of binaries (process/host.h). The
	 * mapping holds a reference on that cache entry.
	 */
	u64 identity;
	/*
	 * The file mapping that this mapping replaced, or NULL. Some programs
	 * replace their code by a copy of it on huge pages.
	 */
	struct kc_mapping *original;
	u32 device;
	/* The pid that created the mapping: this process, or an ancestor. */
	u32 mapped_by;
	bool binary_sought;
	/* This mapping is, or has been, the @original of another mapping. */
	bool was_replaced;
	/*
	 * How many checks of whether this mapping is a copy of @original have
	 * found different bytes. The checks stop after a few such failures.
	 */
	u8 mismatches;
	/* The file is appended to, so a newer mtime does not make it stale. */
	bool may_grow;
	/*
	 * Why parts of @binary or its debug files were skipped, as bits of enum
	 * kc_refusal (process/host.h).
	 */
	u8 refusals;
	/*
	 * Why there is no @binary, as a negative errno; 0 if the file is just
	 * not ELF.
	 */
	int error;
	/*
	 * Why @binary's debug file could not be downloaded, as a negative
	 * errno; or 0.
	 */
	int debug_error;
};

/*
 * The open files of one process. Each descriptor is a negative errno if the
 * file could not be opened.
 */
struct kc_access {
	u32 pid;
	/*
	 * The parent's pid, or 0. If this process has exited before
	 * kc_access_open(), the parent's root directory is used instead.
	 */
	u32 parent;
	/*
	 * If set, memory is read through this source of samples
	 * (source/source.h), which fails instead of blocking when the process
	 * is stuck holding its mmap lock.
	 */
	struct kc_source *reader;
	bool opened;
	int memory; /* /proc/PID/mem; an exec invalidates it */
	int writable_memory;
	int root; /* /proc/PID/root; closed if @has_our_root */
	bool has_our_root;
	/*
	 * If false, @root and @has_our_root are a guess, taken from an
	 * ancestor.
	 */
	bool saw_root;
	int perf_map;
	int jitdump;
	struct kc_proc_status status;
	time_t started;
};

void kc_access_init(struct kc_access *access, u32 pid,
		    struct kc_source *reader);
/*
 * Gives a process the root directory of its parent, as a fallback in case the
 * process exits before kc_access_open() is called.
 */
void kc_access_inherit(struct kc_access *access,
		       const struct kc_access *parent);

/*
 * Opens the process's memory and root directory, on the first call only. The
 * functions below call this when they need to.
 */
void kc_access_open(struct kc_access *access);
void kc_access_close(struct kc_access *access);

int kc_access_read(struct kc_access *access, u64 address, void *buffer,
		   size_t size);
/*
 * Triggers the NUMA hinting fault on the page at @address, by reading the page.
 * perf cannot copy a page that NUMA balancing has made PROT_NONE until that
 * fault has happened. From Linux 6.6 and RHEL 9.6 on this has no effect, since
 * a read from another process no longer triggers the fault.
 */
void kc_access_take_numa_fault(const struct kc_access *access, u64 address);
int kc_access_write(struct kc_access *access, u64 address, const void *bytes,
		    size_t size);

/*
 * Opens the file that @mapping maps, and returns a new descriptor. Returns
 * -ESTALE if the file has changed or been replaced since it was mapped.
 */
int kc_access_mapped_file(struct kc_access *access,
			  const struct kc_mapping *mapping);

/*
 * These open a regular file: the first under the process's root directory, and
 * the second under our own.
 */
int kc_access_file(struct kc_access *access, const char *path);
int kc_access_own_file(const char *path);

/*
 * Appends up to @size bytes of /tmp/perf-PID.map, from @offset on. -ENOENT:
 * there is no such file. -EINVAL: it is not a regular file. -EPERM: it belongs
 * to neither the process's user nor the root user. -ESTALE: it is older than
 * the process. -EFBIG: it is larger than KC_MAX_PERF_MAP_BYTES.
 */
int kc_access_perf_map(struct kc_access *access, u64 offset, size_t size,
		       struct kc_buffer *out);

/* As kc_access_perf_map(), for the open file @fd, or its negative errno. */
int kc_read_jit_part(int fd, u64 offset, size_t size, struct kc_buffer *out);

/*
 * As kc_access_perf_map(), for the jitdump file that @mapping maps. Once a
 * jitdump has been opened, later calls read that file, whatever their @mapping.
 */
int kc_access_jitdump(struct kc_access *access,
		      const struct kc_mapping *mapping, u64 offset, size_t size,
		      struct kc_buffer *out);

#endif
