/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The table that Go 1.18 and later keep for their own tracebacks, stripped or
 * not: the pclntab. For this folder alone.
 */
#ifndef KC_ELF_GO_H
#define KC_ELF_GO_H

#include "base/reader.h"
#include "elf/cfi.h"

/* Where the header has the address of Go's first function. */
#define KC_GO_TEXT_FIELD 24

/* It points into the bytes that it was parsed from. Zeroed, it is empty. */
struct kc_go_table {
	u64 text; /* the user's to set */
	u32 count;
	u8 code_unit; /* 1 on x86-64, and 4 on arm64 */
	u8 flags_field;
	struct kc_reader names, steps, functions;
};

/* False unless @bytes begin with the sound header of a 64-bit program. */
bool kc_go_parse(struct kc_go_table *table, const u8 *bytes, size_t size);

/* Bytes for naming a whole table, whose functions can all share a huge part. */
#define KC_GO_FUEL BIT(28)

/*
 * For an @index below @table->count. False if it is malformed, or not Go. What
 * it reads is taken off @fuel.
 */
bool kc_go_symbol(const struct kc_go_table *table, u32 index,
		  struct kc_symbol *symbol, s64 *fuel);

/* As kc_binary_cfi_row(). */
struct kc_cfi_row *kc_go_row(const struct kc_go_table *table, u64 address);

#endif
