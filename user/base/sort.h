/* SPDX-License-Identifier: GPL-2.0-only */
/* Sorts large arrays, such as a binary's symbols, faster than qsort() does. */
#ifndef KC_BASE_SORT_H
#define KC_BASE_SORT_H

#include "base/types.h"

/*
 * Sorts @count @items of @size bytes each, in ascending order of the u64 key
 * that each begins with. Items with equal keys are ordered by @break_tie, a
 * comparison as for qsort(), or keep their order if @break_tie is NULL.
 */
void kc_sort_by_key(void *items, size_t count, size_t size,
		    int (*break_tie)(const void *, const void *));

#define kc_vec_sort_by_key(vec, break_tie)                                \
	kc_sort_by_key((vec)->items, (vec)->count, sizeof(*(vec)->items), \
		       break_tie)

#endif
