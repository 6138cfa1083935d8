/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Tells when a V8 heap last had a full garbage collection. Each isolate (the
 * main thread, or a worker thread) has a heap.
 *
 * A sample is unwound some time after it was taken. Only a full collection
 * frees or moves code and the objects that describe code. So if a sample is
 * newer than the last full collection, a code address in the sample still leads
 * to the same object.
 */
#ifndef KC_RUNTIME_V8_HEAP_H
#define KC_RUNTIME_V8_HEAP_H

#include "base/map.h"
#include "runtime/v8/object.h"

/* The size and alignment of a heap's pages. A large object's page is larger. */
#define KC_V8_PAGE_BYTES BIT(18)

/* One V8 Heap. Times are on the samples' clock, CLOCK_MONOTONIC, in ns. */
struct kc_v8_heap {
	u64 address;
	u64 tracer; /* its GCTracer, or 0 if that was not found or is gone */
	/*
	 * The search for @tracer is rate-limited: it is not repeated before
	 * this time.
	 */
	u64 next_search;
	u64 stamp; /* V8's own record of the last collection's end */
	/*
	 * Numbers the periods between full collections. It is 0 before the
	 * first poll, and rises whenever a poll finds a new @stamp.
	 */
	u32 epoch;
	/*
	 * No full collection has ended between @collected and @polled, which is
	 * the time of the last successful kc_v8_heap_poll().
	 */
	u64 collected;
	u64 polled;
};

/*
 * Returns the heap that owns the page of @address, or NULL. A new heap is added
 * to @heaps. The result has been polled since the current sample was taken.
 */
struct kc_v8_heap *kc_v8_heap_of(struct kc_map *heaps,
				 struct kc_v8_memory *memory, u64 address);

/*
 * Reads the time of the last full collection again, and updates @heap. Returns
 * false if the heap cannot be read, as after its process has exited.
 */
bool kc_v8_heap_poll(struct kc_v8_heap *heap, struct kc_v8_memory *memory);

#endif
