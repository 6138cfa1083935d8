/* SPDX-License-Identifier: GPL-2.0-only */
/* A table of the names of JIT code, from a perf map or a jitdump. */
#ifndef KC_RUNTIME_PERFMAP_TABLE_H
#define KC_RUNTIME_PERFMAP_TABLE_H

#include <stdatomic.h>

#include "base/buffer.h"
#include "unwind/prologue/layout.h"

#define KC_MAX_JIT_LINE_BYTES 65536
#define KC_MAX_JIT_BYTES BIT(30)

/* A source line. It covers the code from @offset to the next line's offset. */
struct kc_jit_line {
	u64 offset;
	const char *file; /* or NULL */
	u32 line;
	/*
	 * A cache for perfmap.c: @frame is the line's frame id
	 * (unwind/frames.h), and @frame_generation shows whether that id is
	 * still valid. Both start as 0.
	 */
	u32 frame, frame_generation;
};

struct kc_jit_symbol {
	u64 start;
	u64 end;
	/* When the code was loaded at or moved to @start, or 0 if unknown. */
	u64 since;
	/* The entry for any address that no entry of @lines covers. */
	struct kc_jit_line no_line;
	/* Sorted by offset. The file names are in the same allocation. */
	struct kc_jit_line *lines;
	size_t line_count;
	/* The memory that this symbol adds to its table's @bytes. */
	size_t bytes;
	/*
	 * A cache for perfmap.c, of one call instruction in this symbol's code.
	 * @call_end is the offset of the call's return address, and
	 * @call_layout is the layout of the stack frame during the call.
	 */
	u32 call_end;
	struct kc_frame_layout call_layout;
	char name[];
};

/* A zeroed table is empty. */
struct kc_jit_table {
	void *tree; /* a tsearch() tree of symbols, which never overlap */
	struct kc_buffer line; /* a perf map's incomplete last line */
	u64 lines;
	u64 bad_lines;
	u64 first_bad_line;
	atomic_ullong *spent; /* optional: the bytes that all tables use */
	u64 bytes;
	/* KC_MAX_JIT_BYTES was reached, so some symbols are missing. */
	bool was_full;
};

/*
 * Takes the next bytes of a perf map, which may end in the middle of a line. A
 * line is "START SIZE NAME", in hex with or without 0x. Its symbol replaces all
 * symbols that it overlaps.
 */
void kc_jit_table_feed(struct kc_jit_table *table, const u8 *bytes,
		       size_t size);
/*
 * Adds a symbol of nonzero size, and replaces all that it overlaps. @line_bytes
 * is the memory that the caller expects to allocate for the symbol's source
 * lines, and is included in @table->bytes. Returns NULL if all tables together
 * have reached KC_MAX_JIT_BYTES.
 */
struct kc_jit_symbol *kc_jit_table_add(struct kc_jit_table *table, u64 start,
				       u64 end, const char *name,
				       size_t line_bytes);
/*
 * Moves the symbol that starts at @from to @to. Does nothing if there is no
 * such symbol, or if its new end address would overflow.
 */
void kc_jit_table_move(struct kc_jit_table *table, u64 from, u64 to, u64 time);
struct kc_jit_line *kc_jit_line_at(struct kc_jit_symbol *symbol, u64 address);
struct kc_jit_symbol *kc_jit_table_find(const struct kc_jit_table *table,
					u64 address);
/* Leaves the table empty, and ready for use. */
void kc_jit_table_free(struct kc_jit_table *table);

#endif
