// SPDX-License-Identifier: GPL-2.0-only
/*
 * A radix sort by u64 keys. It takes one pass for each byte in which the keys
 * differ. That suits the addresses in one binary, which are the usual keys,
 * because they differ in only three or four of their eight bytes.
 */
#include "base/sort.h"

#include <string.h>

#include "base/memory.h"

static u64 key_at(const u8 *item)
{
	return *(const u64 *)item;
}

/*
 * Copies the items at @from to @to, stably sorted by the byte of their keys
 * that starts at bit @shift. @size is the size of one item, and @bytes that of
 * the whole array.
 */
static void distribute(u8 *to, const u8 *from, size_t bytes, size_t size,
		       unsigned int shift)
{
	size_t next[256 + 1] = {};

	for (const u8 *item = from; item < from + bytes; item += size)
		next[(u8)(key_at(item) >> shift) + 1] += size;
	for (size_t digit = 1; digit < 256; digit++)
		next[digit] += next[digit - 1];
	for (const u8 *item = from; item < from + bytes; item += size) {
		size_t *at = &next[(u8)(key_at(item) >> shift)];

		memcpy(to + *at, item, size);
		*at += size;
	}
}

static void sort_ties(u8 *items, size_t bytes, size_t size,
		      int (*compare)(const void *, const void *))
{
	for (size_t first = 0, end; first < bytes; first = end) {
		end = first + size;
		while (end < bytes &&
		       key_at(items + end) == key_at(items + first))
			end += size;
		if (end - first > size)
			qsort(items + first, (end - first) / size, size,
			      compare);
	}
}

void kc_sort_by_key(void *items, size_t count, size_t size,
		    int (*break_tie)(const void *, const void *))
{
	u8 *spare __autofree = kc_realloc(NULL, count + 1, size);
	size_t bytes = count * size;
	u64 differing = 0;
	u8 *sorted = items;

	for (size_t at = 0; at < bytes; at += size)
		differing |= key_at(sorted + at) ^ key_at(sorted);
	for (unsigned int shift = 0; shift < 64; shift += 8) {
		u8 *to = sorted == spare ? items : spare;

		if (!(u8)(differing >> shift))
			continue;
		distribute(to, sorted, bytes, size, shift);
		sorted = to;
	}
	if (sorted == spare)
		memcpy(items, spare, bytes);
	if (break_tie)
		sort_ties(items, bytes, size, break_tie);
}
