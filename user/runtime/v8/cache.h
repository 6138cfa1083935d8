/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Caches V8's decoded code by address. A full garbage collection may move or
 * free code, so an entry is returned only if its code is known to have been at
 * that address when the sample was taken. heap.h explains how that is known.
 */
#ifndef KC_RUNTIME_V8_CACHE_H
#define KC_RUNTIME_V8_CACHE_H

#include "runtime/v8/code.h"

struct kc_v8_entry {
	struct kc_v8_code code;
	/*
	 * Caches how to unwind from single instructions in @code (struct
	 * point). walker.c fills this map, and cache.c only frees its values,
	 * with free().
	 */
	struct kc_map points;

	struct kc_v8_heap *heap;
	u32 tid;
	/*
	 * The value of @heap->epoch, which counts full collections, when the
	 * code was last known to be alive; or 0 if it may be dead.
	 */
	u32 epoch;
	/*
	 * The entry is valid for samples taken from @since to @until: the code
	 * was at its address throughout that time.
	 */
	u64 since, until;
};

struct kc_v8_slot {
	u64 start;
	struct kc_v8_entry *entry;
};

/* One process's cache. Zero it, and set @memory's process, layout and isa. */
struct kc_v8_cache {
	struct kc_v8_memory memory;
	struct kc_v8_scripts scripts;
	struct kc_map heaps;
	/* Sorted by address. The entries do not overlap. */
	KC_VEC(struct kc_v8_slot) slots;
	size_t bytes;
};

/*
 * A frame whose code is sought. Its sample is the one being unwound, which was
 * taken at kc_process.time.
 */
struct kc_v8_query {
	u32 tid;
	/* The address of the frame's current instruction or bytecode. */
	u64 address;
	u64 bytecode; /* its BytecodeArray if it is interpreted, else 0 */
	u64 closure;  /* its JSFunction; see kc_v8_owner_of() */
};

/*
 * Both return the entry for the code of @query, or NULL. kc_v8_cache_find() is
 * cheap: it only searches the cache, and at most checks the heap for a new
 * collection. If it fails, call kc_v8_cache_load(), which reads the code from
 * the process. An entry is valid until the next load or kc_v8_cache_clear().
 */
struct kc_v8_entry *kc_v8_cache_find(struct kc_v8_cache *cache,
				     const struct kc_v8_query *query);
struct kc_v8_entry *kc_v8_cache_load(struct kc_v8_cache *cache,
				     const struct kc_v8_query *query);

/*
 * Forgets the frame ids (unwind/frames.h) that are cached for the source lines
 * of each entry's code (struct kc_v8_site).
 */
void kc_v8_cache_forget_frames(struct kc_v8_cache *cache);
/* Leaves the cache empty, and ready for reuse. */
void kc_v8_cache_clear(struct kc_v8_cache *cache);

#endif
