/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds the address spaces in which the profiled threads (struct kc_threads)
 * run. Only those address spaces are to get uprobes. Process context.
 */
#ifndef KC_MM_FILTER_H
#define KC_MM_FILTER_H

#include <linux/bitmap.h>
#include <linux/hash.h>
#include <linux/mm_types.h>

#include "target/table.h"

#define KC_MM_FILTER_ORDER 12

/* A Bloom filter of address spaces, with one hash function. */
struct kc_mm_filter {
	DECLARE_BITMAP(bits, 1 << KC_MM_FILTER_ORDER);
};

static inline bool kc_mm_filter_test(const struct kc_mm_filter *filter,
				     const struct mm_struct *mm)
{
	return test_bit(hash_ptr(mm, KC_MM_FILTER_ORDER), filter->bits);
}

/*
 * Whether any of @threads runs in @mm, including a thread whose sampling will
 * begin only when it execs.
 */
bool kc_threads_use_mm(struct kc_threads *threads, const struct mm_struct *mm);
/*
 * Adds to @filter every address space for which kc_threads_use_mm() is true
 * just now.
 */
void kc_mm_filter_fill(struct kc_threads *threads, struct kc_mm_filter *filter);

#endif
