/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Tells when a heap of V8 last had a full collection. Each isolate (the main
 * thread, or a worker) has a heap.
 *
 * A sample is unwound some time after it was taken. Only a full collection
 * frees or moves code and what describes it. So an address in a sample that is
 * newer than the last such collection still leads to the same object.
 */
#ifndef KC_RUNTIME_V8_HEAP_H
#define KC_RUNTIME_V8_HEAP_H

#include "base/map.h"
#include "runtime/v8/object.h"

/* A heap's pages have this size and alignment, but for those of large objects.
 */
#define KC_V8_PAGE_BYTES BIT(18)

/* Times are on the samples' clock. */
struct kc_v8_heap {
	u64 address;
	u64 tracer; /* its GCTracer, or 0 if that was not found or is gone */
	u64 next_search;
	u64 stamp; /* V8's own record of the last collection's end */
	/* Rises with each change of @stamp that is noticed; 0 before any. */
	u32 epoch;
	u64 collected; /* no full collection has ended after this time */
	u64 polled;    /* as of this time */
};

/*
 * The heap that has the page of @address, or NULL. It is added to @heaps if it
 * is new, and was polled after the time of the current sample.
 */
struct kc_v8_heap *kc_v8_heap_of(struct kc_map *heaps,
				 struct kc_v8_memory *memory, u64 address);

/* Brings @heap up to date. False if it cannot be read, as after an exit. */
bool kc_v8_heap_poll(struct kc_v8_heap *heap, struct kc_v8_memory *memory);

#endif
