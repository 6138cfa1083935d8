// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds a V8 Heap from the header of one of its pages, and reads the time of
 * the heap's last full collection. The heap's GCTracer keeps that time for
 * statistics.
 */
#include "runtime/v8/heap.h"

#include "base/clock.h"

#define MAX_HEAPS 4096
/* The pointer to the GCTracer is among this many first words of a Heap. */
#define HEAP_WORDS 512
#define SEARCH_INTERVAL_NS (100 * NSEC_PER_MSEC)

/*
 * Reads the word at @offset in the plain C++ object at @address. The tag is
 * added because kc_v8_field() expects a tagged pointer, as V8 uses for the
 * objects in its heap.
 */
static u64 word_at(struct kc_v8_memory *memory, u64 address, u64 offset)
{
	return kc_v8_field(memory, address + KC_V8_TAG, offset);
}

static double as_double(u64 word)
{
	double value;

	memcpy(&value, &word, sizeof(value));
	return value;
}

/*
 * Whether @tracer is the GCTracer of @heap. A GCTracer begins with a pointer
 * back to its Heap, but so do many other objects. So this also checks the field
 * before the collection's time. That is the mutator utilization, the share of
 * recent time not spent in GC, which lies between 0 and 1.
 */
static bool is_tracer(struct kc_v8_memory *memory, u64 heap, u64 tracer)
{
	u64 at = memory->layout.release->tracer_time - sizeof(double);
	double utilization;

	if (word_at(memory, tracer, 0) != heap)
		return false;
	utilization = as_double(word_at(memory, tracer, at));
	return utilization > 1e-9 && utilization <= 1;
}

static u64 find_tracer(struct kc_v8_memory *memory, u64 heap)
{
	for (size_t i = 0; i < HEAP_WORDS; i++) {
		u64 word = word_at(memory, heap, i * sizeof(word));

		if (is_tracer(memory, heap, word))
			return word;
	}
	return 0;
}

static u64 nanoseconds(const struct kc_v8_release *release, u64 stamp)
{
	double time = release->time_is_double ?
			      as_double(stamp) * NSEC_PER_MSEC :
			      (double)stamp * 1000;

	return time >= 0 && time < (double)INT64_MAX ? (u64)time : UINT64_MAX;
}

/*
 * Records a new full collection, which by V8's clock ended at @stamp. V8 and
 * the samples use the same clock, unless the process has a time namespace. So
 * if @stamp is not between the last poll and now, assume that the collection
 * has only just ended. That errs on the safe side, since the code addresses in
 * samples from before a collection are not trusted (see heap.h).
 */
static void begin_epoch(struct kc_v8_heap *heap, struct kc_v8_memory *memory,
			u64 stamp)
{
	u64 time = nanoseconds(memory->layout.release, stamp);
	u64 now = kc_process_now(memory->process);

	heap->collected = time >= heap->polled && time <= now ? time : now;
	heap->stamp = stamp;
	heap->epoch++;
}

bool kc_v8_heap_poll(struct kc_v8_heap *heap, struct kc_v8_memory *memory)
{
	u64 now, stamp;

	if (!heap->tracer)
		return false;
	now = kc_process_now(memory->process);
	kc_v8_refresh(memory);
	stamp = word_at(memory, heap->tracer,
			memory->layout.release->tracer_time);
	if (word_at(memory, heap->tracer, 0) != heap->address) {
		heap->tracer = 0;
		return false;
	}
	if (stamp != heap->stamp || !heap->epoch)
		begin_epoch(heap, memory, stamp);
	heap->polled = now;
	return true;
}

static u64 owner_of(struct kc_v8_memory *memory, u64 page)
{
	const struct kc_v8_release *release = memory->layout.release;

	/* A page header begins with a size or with flags, which fit 32 bits. */
	if (word_at(memory, page, 0) > UINT32_MAX)
		return 0;
	if (release->page_metadata)
		page = word_at(memory, page, release->page_metadata);
	return word_at(memory, page, release->page_heap);
}

struct kc_v8_heap *kc_v8_heap_of(struct kc_map *heaps,
				 struct kc_v8_memory *memory, u64 address)
{
	u64 time = memory->process->time, owner;
	struct kc_v8_heap *heap;

	kc_v8_refresh(memory);
	owner = owner_of(memory, address - address % KC_V8_PAGE_BYTES);
	if (!owner || owner % sizeof(u64) ||
	    (heaps->count == MAX_HEAPS && !kc_map_get(heaps, owner)))
		return NULL;
	heap = kc_map_get_or_add(heaps, owner, sizeof(*heap));
	heap->address = owner;
	if (!heap->tracer && time >= heap->next_search) {
		heap->next_search = time + SEARCH_INTERVAL_NS;
		heap->tracer = find_tracer(memory, owner);
	}
	if (heap->tracer && heap->polled > time)
		return heap;
	return kc_v8_heap_poll(heap, memory) ? heap : NULL;
}
