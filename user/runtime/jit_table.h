/* SPDX-License-Identifier: GPL-2.0-only */
/* The names of generated code, as the lines of a perf map give them. */
#ifndef KC_RUNTIME_JIT_TABLE_H
#define KC_RUNTIME_JIT_TABLE_H

#include "base/buffer.h"

#define KC_MAX_JIT_LINE_BYTES 65536

struct kc_jit_symbol {
	u64 start;
	u64 end;
	u32 frame; /* the user's to set */
	bool has_frame;
	char name[];
};

/* A zeroed table is empty. */
struct kc_jit_table {
	void *tree; /* of symbols that do not overlap, for tsearch() */
	struct kc_buffer line; /* begun, but not yet ended */
	u64 lines;
	u64 bad_lines;
	u64 first_bad_line;
};

/*
 * Takes the next bytes of the map, cut anywhere. A line is "START SIZE NAME",
 * in hex with or without 0x. It ends the life of all the code that it overlaps.
 */
void kc_jit_table_feed(struct kc_jit_table *table, const u8 *bytes,
		       size_t size);
struct kc_jit_symbol *kc_jit_table_find(const struct kc_jit_table *table,
					u64 address);
/* Leaves it empty, and ready for use. */
void kc_jit_table_free(struct kc_jit_table *table);

#endif
