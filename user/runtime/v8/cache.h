/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Caches V8's decoded code by address, and gives it only for the samples of
 * which it is known to be true. heap.h explains how that is known.
 */
#ifndef KC_RUNTIME_V8_CACHE_H
#define KC_RUNTIME_V8_CACHE_H

#include "runtime/v8/code.h"

struct kc_v8_entry {
	struct kc_v8_code code;
	/* Owned by the user of the cache, and freed with free(). */
	struct kc_map points;

	struct kc_v8_heap *heap;
	u32 tid;
	/* The epoch of @heap in which the code was known to be alive, or 0. */
	u32 epoch;
	/* The code was at its address for samples in this range of time. */
	u64 since, until;
};

struct kc_v8_slot {
	u64 start;
	struct kc_v8_entry *entry;
};

/* Zero it, and fill in the process, layout and isa of @memory. */
struct kc_v8_cache {
	struct kc_v8_memory memory;
	struct kc_v8_scripts scripts;
	struct kc_map heaps;
	/* Sorted. The entries do not overlap. */
	KC_VEC(struct kc_v8_slot) slots;
	size_t bytes;
};

/* A frame of the sample that the process is at (kc_process.time). */
struct kc_v8_query {
	u32 tid;
	/* An instruction of the frame, or the bytecode that it interprets. */
	u64 address;
	u64 bytecode; /* its BytecodeArray if it is interpreted, else 0 */
	u64 closure;  /* see kc_v8_owner_of() */
};

/*
 * The code of the frame, or NULL. kc_v8_cache_find() reads at most a heap's
 * time. If it fails, kc_v8_cache_load() may read the code. An entry is valid
 * until the next call of the latter.
 */
struct kc_v8_entry *kc_v8_cache_find(struct kc_v8_cache *cache,
				     const struct kc_v8_query *query);
struct kc_v8_entry *kc_v8_cache_load(struct kc_v8_cache *cache,
				     const struct kc_v8_query *query);

/* Zeroes the frame id of each struct kc_v8_site. */
void kc_v8_cache_forget_frames(struct kc_v8_cache *cache);
/* Leaves the cache empty, and ready for reuse. */
void kc_v8_cache_clear(struct kc_v8_cache *cache);

#endif
