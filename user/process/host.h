/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * struct kc_host is the machine that the profiled processes run on: its
 * binaries, which are cached, and its kernel's symbols. They are read from the
 * live machine or, in a replay of a --save-raw file, from what was saved
 * (process/replay_log.h). All of kcollect's threads share one host.
 *
 * A binary's identity is its key in the cache: a hash of its file's stat()
 * data, of its bytes, or of its build id.
 */
#ifndef KC_PROCESS_HOST_H
#define KC_PROCESS_HOST_H

#include <stdatomic.h>

#include "base/clock.h"
#include "base/map.h"
#include "elf/binary.h"
#include "process/debug_files.h"
#include "process/replay_log.h"

/* Memory limits for symbols and unwind tables: per file, and in total. */
#define KC_MAX_BINARY_BYTES BIT(29)
#define KC_MAX_TOTAL_BINARY_BYTES BIT(31)
/* How long a binary that no process maps is cached, in case it runs again. */
#define KC_UNUSED_BINARY_NS (30 * NSEC_PER_SEC)

/*
 * Why part of a binary or its debug files was skipped. These are the numbers of
 * the bits in @refusals of struct kc_found.
 */
enum kc_refusal {
	KC_REFUSED_SECTIONS,
	KC_REFUSED_MAPPING,
	KC_REFUSED_CHECKSUM,
	KC_REFUSED_IRREGULAR,
	KC_REFUSED_MINI_DEBUG,
	KC_REFUSED_SAVING,
	KC_REFUSALS
};

struct kc_host {
	/* Saves what is read from the machine; NULL without --save-raw. */
	struct kc_replay_writer *replay_writer;
	/* The saved reads that a replay uses; NULL outside a replay. */
	const struct kc_replay_log *replay_log;
	/*
	 * Set for another profiler's recording (process/origin.h), together
	 * with an empty @replay_log, so that no live process is read.
	 */
	struct kc_origin *origin;
	/*
	 * If set, the memory of processes is read through this source of
	 * samples (source/source.h), which fails instead of blocking when a
	 * process is stuck holding its mmap lock.
	 */
	struct kc_source *reader;
	/* The source to ask for the symbols of kernel addresses, or NULL. */
	struct kc_source *source;
	struct kc_debug_options debug;
	atomic_ullong binary_bytes, jit_bytes;
	pthread_mutex_t lock;
	struct kc_map binaries; /* the cached binaries, by identity */
};

/* At most one of @replay_writer and @replay_log is given. */
void kc_host_init(struct kc_host *host, struct kc_replay_writer *replay_writer,
		  const struct kc_replay_log *replay_log);
void kc_host_free(struct kc_host *host);

/* A reference to a cached binary. Release it with kc_host_drop(). */
struct kc_found {
	struct kc_binary *binary;
	u64 identity;
	/*
	 * Why the binary could not be loaded, as a negative errno; -EFBIG means
	 * that it exceeds a memory limit. If @error is 0 and @binary is NULL,
	 * the file is not ELF.
	 */
	int error;
	int debug_error; /* why downloading the debug file failed, or 0 */
	u8 refusals;
};

struct kc_found kc_host_binary_in_file(struct kc_host *host, int fd,
				       const char *path,
				       struct kc_access *access);
struct kc_found kc_host_binary_in_bytes(struct kc_host *host, const void *image,
					size_t size);
struct kc_found kc_host_vdso(struct kc_host *host);
struct kc_binary *kc_host_saved_binary(struct kc_host *host, u64 identity);
/*
 * Finds the binary with @build_id, or else its debug file. @path is where the
 * binary was when it was profiled. The search is on this machine, even in a
 * replay. @paths lists more candidates, and is freed.
 */
struct kc_found kc_host_binary_by_id(struct kc_host *host, const char *build_id,
				     const char *path, struct kc_paths *paths);

/*
 * These take and release a reference to a cached binary. Both ignore an
 * @identity that is not in the cache.
 */
void kc_host_hold(struct kc_host *host, u64 identity);
void kc_host_drop(struct kc_host *host, u64 identity);

/*
 * The location of a binary that may have split DWARF. It is kept for a later
 * search for the binary's .dwo files.
 */
struct kc_binary_home {
	char *path;
	/*
	 * If false, the binary was not found through a process, and @path is
	 * under our own root directory.
	 */
	bool has_root;
	/* The process's root directory; usable only with kc_access_file(). */
	struct kc_access root;
};

/*
 * kc_host_binary() finds a cached binary without taking a reference, and
 * kc_host_home() finds a cached binary's location. Both may return NULL. Only
 * the thread that symbolizes frames may call these two, or kc_host_evict().
 */
struct kc_binary *kc_host_binary(struct kc_host *host, u64 identity);
struct kc_binary_home *kc_host_home(struct kc_host *host,
				    const struct kc_binary *binary);
/*
 * Frees the binaries that, at the time @named_until, had been unused for
 * KC_UNUSED_BINARY_NS. If over half of KC_MAX_TOTAL_BINARY_BYTES is in use,
 * frees all that were unused at that time, however briefly. The caller must
 * already have symbolized all frames sampled before @named_until. Returns the
 * number of binaries freed.
 */
size_t kc_host_evict(struct kc_host *host, u64 named_until);

/*
 * Appends /proc/kallsyms to @out. @reading is the number of earlier calls; a
 * replay uses it to find the matching saved copy.
 */
int kc_host_kernel_symbols(struct kc_host *host, u64 reading,
			   struct kc_buffer *out);
/*
 * Symbolizes the kernel address in @spec with KC_IOC_SYMBOL, an ioctl of
 * kcollect's kernel module. A replay uses @time, the time of the sample, to
 * find the saved result. Returns -EOPNOTSUPP if @host->source cannot symbolize
 * addresses.
 */
int kc_host_kernel_symbol(struct kc_host *host, u64 time,
			  struct kc_symbol_spec *spec);
/*
 * Appends the build id of the kernel module @module, or of the kernel itself if
 * @module is empty.
 */
bool kc_host_kernel_build_id(struct kc_host *host, const char *module,
			     struct kc_buffer *out);

#endif
