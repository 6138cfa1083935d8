// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds the block of builtins in V8's binary. The builtins have no CFI, unlike
 * the C++ code around them, so this probes the binary at intervals for a long
 * stretch of code without CFI. Symbols cannot be used for this: the builtins'
 * symbols are not exported, and distributions strip them.
 */
#include "runtime/v8/builtins.h"

#include <string.h>

#include "elf/cfi.h"

#define MIN_BLOCK_BYTES BIT(19)
#define PROBE_BYTES BIT(15)
#define ALIGNMENT 16
#define SMALLEST_PAGE_BYTES 4096
#define LARGEST_PAGE_BYTES BIT(16)
#define MAX_SEARCHED_BYTES BIT(28)
#define MAX_COPIES 4096

static bool has_cfi(struct kc_binary *binary, u64 offset)
{
	struct kc_cfi_row *row __autofree = NULL;
	u64 address;

	if (kc_binary_address(binary, offset, &address))
		row = kc_binary_cfi_row(binary, address);
	return row;
}

void kc_v8_builtins_find(struct kc_v8_builtins *builtins,
			 struct kc_process *process,
			 const struct kc_mapping *mapping)
{
	struct kc_binary *binary = mapping->binary;
	u64 size = min(kc_binary_size(binary), MAX_SEARCHED_BYTES);
	u64 before = 0, after;

	*builtins = (struct kc_v8_builtins){ .process = process,
					     .text = mapping->start,
					     .inode = mapping->inode };
	for (after = 0; after < size; after += PROBE_BYTES) {
		if (!has_cfi(binary, after))
			continue;
		if (before && after - before > MIN_BLOCK_BYTES)
			break;
		before = after;
	}
	if (after >= size)
		return;
	builtins->start = before + MIN_BLOCK_BYTES / 2;
	while (!has_cfi(binary, builtins->start - ALIGNMENT))
		builtins->start -= ALIGNMENT;
	/* Skip to the last probe that found no CFI. */
	builtins->end = after - PROBE_BYTES;
	while (!has_cfi(binary, builtins->end))
		builtins->end += ALIGNMENT;
}

/*
 * Returns the file offset of the code that the anonymous mapping at @copy
 * begins with, or 0 if that mapping is no copy of the builtins.
 * @builtins->start is where the CFI ends, which may be a little before the
 * block. A block that V8 can copy begins at a page boundary of the file, so the
 * mapping is compared with the code at each of the first few page boundaries
 * from there.
 */
static u64 find_original(const struct kc_v8_builtins *builtins, u64 copy)
{
	const struct kc_mapping *text =
		kc_process_mapping(builtins->process, builtins->text);
	u8 ours[KC_CODE_PROOF_BYTES], theirs[KC_CODE_PROOF_BYTES];

	if (!text || !text->binary ||
	    kc_process_read(builtins->process, copy, theirs, sizeof(theirs)))
		return 0;
	for (u64 offset = builtins->start + LARGEST_PAGE_BYTES -
			  builtins->start % SMALLEST_PAGE_BYTES;
	     offset >= builtins->start && offset; offset -= SMALLEST_PAGE_BYTES)
		if (kc_binary_read(text->binary, offset, ours, sizeof(ours)) &&
		    !memcmp(ours, theirs, sizeof(ours)))
			return offset;
	return 0;
}

/*
 * Returns find_original() for the anonymous @mapping, and caches the result. V8
 * may want the builtins next to its JIT code too. If it cannot map them there
 * from its binary, as happens on some file systems, it copies them to an
 * anonymous mapping.
 */
static u64 original_of(struct kc_v8_builtins *builtins,
		       const struct kc_mapping *mapping)
{
	u64 key = kc_hash_mix(mapping->start, mapping->time);
	u64 *offset = kc_map_get(&builtins->copies, key);

	if (offset)
		return *offset;
	if (builtins->copies.count == MAX_COPIES)
		kc_map_free(&builtins->copies, free);
	offset = kc_map_get_or_add(&builtins->copies, key, sizeof(*offset));
	*offset = find_original(builtins, mapping->start);
	return *offset;
}

u64 kc_v8_builtin_offset(struct kc_v8_builtins *builtins,
			 const struct kc_mapping *mapping, u64 address)
{
	u64 offset = mapping->offset;

	if (mapping->inode != builtins->inode) {
		if (mapping->inode || mapping->original ||
		    mapping->end - mapping->start < MIN_BLOCK_BYTES)
			return 0;
		offset = original_of(builtins, mapping);
		if (!offset)
			return 0;
	}
	offset += address - mapping->start;
	return offset >= builtins->start && offset < builtins->end ? offset : 0;
}

void kc_v8_builtins_free(struct kc_v8_builtins *builtins)
{
	kc_map_free(&builtins->copies, free);
}
