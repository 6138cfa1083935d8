/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The replay log: everything that kcollect reads from the machine while it
 * profiles, apart from the records of samples, mappings and tasks
 * (record/record.h). Examples are a binary, a page of a profiled process, and
 * part of a perf map. --save-raw saves the result of each read in its raw file,
 * along with the records. A replay of that file gets the same results, and so
 * needs no other file.
 */
#ifndef KC_PROCESS_REPLAY_LOG_H
#define KC_PROCESS_REPLAY_LOG_H

#include "base/rows.h"
#include "record/rawfile.h"

/*
 * What an entry holds. "id" is the field of struct kc_replay_key. A binary's
 * identity is the hash by which process/host.c caches it.
 */
enum kc_replay_kind {
	/* /proc/kallsyms; id counts how often it was read before. */
	KC_REPLAY_KERNEL_SYMBOLS = 1,
	/* An ELF binary; id is its identity. */
	KC_REPLAY_BINARY,
	/*
	 * The identity of the binary that a mapping maps; id is the mapping's
	 * start address. If another mapping has replaced this one, 1 is added
	 * to id, since both may start at the same address.
	 */
	KC_REPLAY_MAPPED,
	/* A page of a process's memory; id is the page's address. */
	KC_REPLAY_PAGE,
	/* Part of a perf map; id is the part's offset in the file. */
	KC_REPLAY_PERF_MAP,
	/* A binary's separate debug file; id is the binary's identity. */
	KC_REPLAY_DEBUG_FILE,
	/* The result of kc_process_now() (process/process.h). */
	KC_REPLAY_CLOCK,
	/*
	 * The shared debug file that dwz creates (.gnu_debugaltlink); id is the
	 * identity of the binary that refers to that file.
	 */
	KC_REPLAY_ALT_FILE,
	/*
	 * A struct kc_symbol_spec (uapi/kcollect.h); id is the kernel address
	 * that was symbolized.
	 */
	KC_REPLAY_KERNEL_SYMBOL,
	/*
	 * The ELF notes of a kernel module; id is the CRC-32 of its name, which
	 * is empty for the kernel itself.
	 */
	KC_REPLAY_KERNEL_NOTES,
	/* Part of a jitdump; id is the part's offset in the file. */
	KC_REPLAY_JITDUMP,
	/* The result of kc_process_start_time() (process/process.h). */
	KC_REPLAY_BIRTH,
	/* A binary's .dwp file of split DWARF; id is the binary's identity. */
	KC_REPLAY_DWP_FILE,
	/* A .dwo file of split DWARF; id is the DWO id of the unit in it. */
	KC_REPLAY_DWO_FILE,
	/*
	 * A mount point. The upper half of id is the device number, and the
	 * lower half is the CRC-32 of the mount's root.
	 */
	KC_REPLAY_MOUNT_POINT,
};

struct kc_replay_key {
	u32 kind;
	u32 pid;
	u64 id;
};

struct kc_replay_entry {
	/*
	 * @header.time is the time of the record that kcollect was handling
	 * when it made the read, or 0.
	 */
	struct kc_record header;
	struct kc_replay_key key;
	s32 error; /* a negative errno, or 0 */
	u32 length;
	u8 bytes[];
};

struct kc_replay_content {
	struct kc_replay_key key;
	u64 content_hash;
};

/*
 * Writes entries, but skips one whose contents equal those of the last entry
 * with the same key. Thread-safe.
 */
struct kc_replay_writer {
	struct kc_raw_writer *writer;
	pthread_mutex_t lock;
	KC_TABLE(struct kc_replay_content) entries;
};

void kc_replay_writer_init(struct kc_replay_writer *replay_writer,
			   struct kc_raw_writer *writer);
/*
 * Saves the result of one read under @key: @bytes, or else @error. Does nothing
 * if @replay_writer is NULL, as it is without --save-raw.
 */
void kc_replay_writer_add(struct kc_replay_writer *replay_writer,
			  struct kc_replay_key key, u64 time, int error,
			  const void *bytes, size_t length);
void kc_replay_writer_free(struct kc_replay_writer *replay_writer);

/*
 * An index of the entries in a raw file, which must outlive the index. The
 * index is read-only once loaded.
 */
struct kc_replay_log {
	KC_VEC(const struct kc_replay_entry *) sorted;
};

void kc_replay_log_load(struct kc_replay_log *replay_log,
			const struct kc_raw_file *file);
/*
 * The last entry for @key up to @time, or else its first entry, or else NULL.
 */
const struct kc_replay_entry *
kc_replay_log_find(const struct kc_replay_log *replay_log,
		   struct kc_replay_key key, u64 time);
/*
 * Appends to @out the bytes of the entry that kc_replay_log_find() finds, and
 * returns the entry's error; -ENOENT if there is no entry.
 */
int kc_replay_log_read(const struct kc_replay_log *replay_log,
		       struct kc_replay_key key, u64 time,
		       struct kc_buffer *out);
void kc_replay_log_free(struct kc_replay_log *replay_log);

#endif
