/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds a process's jitdump, and reads it as it grows. */
#ifndef KC_RUNTIME_PERFMAP_JITDUMP_FILE_H
#define KC_RUNTIME_PERFMAP_JITDUMP_FILE_H

#include "runtime/perfmap/jitdump.h"

/* The reader of one process's jitdump. Zero it, and set @process. */
struct kc_dump_file {
	struct kc_process *process;
	struct kc_jitdump dump;
	/*
	 * A copy of the process's mapping of its jitdump file. The mapping's
	 * path is NULL until the jitdump has been found.
	 */
	struct kc_mapping mapping;
	/*
	 * The value of @process->generation at the last search for the jitdump.
	 * That counter changes whenever the process's mappings do.
	 */
	u32 generation;
	u64 offset;
	/*
	 * The time of the last read that reached the end of the file, or
	 * failed. The file is not read again for a sample from before that
	 * time.
	 */
	u64 read_at;
	bool lacks_bytes;
	/* The result of the last kc_process_read_jit_file(): 0, or -errno. */
	int error;
};

/*
 * Returns the symbol that was at @address at @file->process->time, the time of
 * the current sample, or NULL. The symbol is valid until the next call.
 */
struct kc_jit_symbol *kc_dump_file_find(struct kc_dump_file *file, u64 address);
void kc_dump_file_free(struct kc_dump_file *file);

#endif
