/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reads the pclntab of Go 1.18 and later: the table that Go's runtime uses for
 * its own tracebacks, which even a stripped binary has. Only user/elf/ includes
 * this file; other code uses go_binary.h.
 */
#ifndef KC_ELF_GO_H
#define KC_ELF_GO_H

#include "base/reader.h"
#include "elf/cfi.h"
#include "elf/go_binary.h"

/*
 * The offset of textStart, the field of the pclntab's header that holds the
 * address of the first function.
 */
#define KC_GO_TEXT_FIELD 24

/*
 * A parsed pclntab, which points into the bytes that it was parsed from. A
 * zeroed struct is an empty table.
 */
struct kc_go_table {
	/*
	 * The address of the first function. kc_go_parse() leaves it 0, for its
	 * caller to set.
	 */
	u64 text;
	/*
	 * The address that the offsets of funcdata, such as inline trees, count
	 * from; or 0 if unknown. The caller of kc_go_parse() sets this too.
	 */
	u64 funcdata;
	u32 count;
	bool before_1_20;
	u8 code_unit; /* Go's pc quantum: 1 on x86-64, and 4 on arm64 */
	/* The offset of the flags in a function's record, runtime._func. */
	u8 flags_field;
	/* Go calls these funcnametab, cutab, filetab, pctab and functab. */
	struct kc_reader names, units, files, steps, functions;
};

/*
 * Parses the header of the pclntab at @bytes into @table. Returns false unless
 * the header is valid, and is that of a 64-bit program.
 */
bool kc_go_parse(struct kc_go_table *table, const u8 *bytes, size_t size);

/*
 * The limit on the bytes read to list all symbols of a table. In a crafted
 * table, every function could refer to the same huge name or pcsp table.
 */
#define KC_GO_FUEL BIT(28)

/*
 * Stores the name and address range of function @index in @symbol. @index must
 * be below @table->count. Subtracts the bytes read from @fuel, which starts at
 * KC_GO_FUEL. False if the function's entry is malformed, or is not Go code.
 */
bool kc_go_symbol(const struct kc_go_table *table, u32 index,
		  struct kc_symbol *symbol, s64 *fuel);

/* Where an instruction is in the source. */
struct kc_go_position {
	u64 start; /* the address of the function that holds the instruction */
	const char *file;
	u32 line;
	/*
	 * If the instruction is from an inlined call, that call's index in the
	 * function's inline tree; else negative. The tree is an array at the
	 * funcdata offset @inline_tree, which is outside the pclntab.
	 */
	s32 inlined_call;
	u32 inline_tree;
};

/* Fills in @position for the code at @address. False if @table has none. */
bool kc_go_position(const struct kc_go_table *table, u64 address,
		    struct kc_go_position *position);
/* The function name at @offset in the table of names, or "". */
const char *kc_go_name(const struct kc_go_table *table, u32 offset);

/*
 * Returns the unwind rules at @address, as a row of CFI that the caller frees;
 * NULL if @table has none.
 */
struct kc_cfi_row *kc_go_row(const struct kc_go_table *table, u64 address);

#endif
