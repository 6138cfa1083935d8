/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads a process's /tmp/perf-PID.map as it grows, or is rewritten. */
#ifndef KC_RUNTIME_PERFMAP_MAP_FILE_H
#define KC_RUNTIME_PERFMAP_MAP_FILE_H

#include "runtime/perfmap/table.h"

/*
 * The reader of one process's perf map. Before use, zero the struct and set
 * @process. Afterwards, free @table.
 */
struct kc_perf_map {
	struct kc_process *process;
	struct kc_jit_table table;
	u64 offset;
	/*
	 * A copy of the bytes just before @offset. If the file no longer has
	 * them there, it has been rewritten, and is reread from its start.
	 */
	u8 tail[256];
	u64 read_at;
	/*
	 * Rereads of a rewritten map are limited to a number of bytes a second.
	 * @paid_at is the time at which all rereads so far would have ended at
	 * that rate. The next reread must wait until then.
	 */
	u64 paid_at;
	u64 paused_until;
	bool was_paused; /* a reread had to wait, so some code had no names */
	/* The result of the last kc_process_read_jit_file(): 0, or -errno. */
	int error;
};

/* Returns the symbol at @address, valid until the next call, or NULL. */
struct kc_jit_symbol *kc_perf_map_find(struct kc_perf_map *map, u64 address);

#endif
