// SPDX-License-Identifier: GPL-2.0-only
/*
 * For --leaks: matches sampled allocations with the frees that the kernel
 * module reports, and adds the blocks that are never freed to the profile.
 */
#include "analysis/memory/leaks.h"

#include "profile/memory.h"

#define SMALLEST_PAGE_BYTES 4096

struct block {
	u64 start, end;
	struct kc_profile_sample sample;
};

/* The sampled blocks of one process. */
struct heap {
	/* The blocks that are not from mmap(), keyed by address. */
	struct kc_map blocks;
	/*
	 * The blocks from mmap(). They are sorted by address, since munmap()
	 * can free any range, including part of a block.
	 */
	KC_VEC(struct block) mappings;
};

/* The allocator call that a thread is in. */
struct call {
	/* @pending.size is 0 unless the call was sampled. */
	struct kc_pending_allocation pending;
	/*
	 * The block that a realloc() in progress replaces, and the stack
	 * pointer at the entry of that realloc(). The stack pointer identifies
	 * the call, as does @call in the kernel module's records.
	 */
	struct block *resized;
	u64 resized_by;
};

void kc_leaks_init(struct kc_leaks *leaks, struct kc_profile *profile,
		   u32 event)
{
	*leaks = (struct kc_leaks){ .profile = profile,
				    .event = event,
				    .limit = KC_MAX_LIVE_BLOCKS };
}

static void count(const struct kc_leaks *leaks, const char *measure, u64 value)
{
	kc_profile_count(leaks->profile, leaks->event, KC_BLOCKS, measure,
			 value);
}

static struct call *call_of(struct kc_leaks *leaks, u32 tid)
{
	return kc_map_get_or_add(&leaks->calls, tid, sizeof(struct call));
}

static void release(struct kc_leaks *leaks, struct block *block)
{
	leaks->live -= !!block;
	free(block);
}

/* The piece of a block from @start to @end, with its share of the weight. */
static struct block part_of(const struct block *whole, u64 start, u64 end)
{
	struct block part = { start, end, whole->sample };

	part.sample.weight = (__uint128_t)whole->sample.weight * (end - start) /
			     (whole->end - whole->start);
	return part;
}

static void insert_mapping(struct kc_leaks *leaks, struct heap *heap, size_t at,
			   struct block mapping)
{
	struct block *last = kc_vec_add(&heap->mappings);
	struct block *slot = &heap->mappings.items[at];

	memmove(slot + 1, slot, (last - slot) * sizeof(*slot));
	*slot = mapping;
	leaks->live++;
}

/*
 * Splits the mapping that spans @address, if there is one. Returns the number
 * of mappings below @address.
 */
static size_t split_at(struct kc_leaks *leaks, struct heap *heap, u64 address)
{
	size_t begun = kc_vec_count_up_to(&heap->mappings, address);
	struct block whole;

	if (!begun || heap->mappings.items[begun - 1].end <= address)
		return begun;

	whole = heap->mappings.items[begun - 1];
	if (whole.start == address)
		return begun - 1;

	heap->mappings.items[begun - 1] = part_of(&whole, whole.start, address);
	insert_mapping(leaks, heap, begun, part_of(&whole, address, whole.end));
	return begun;
}

/*
 * Removes what is mapped from @start to @end. Returns the index in
 * @heap->mappings at which a new mapping of that range belongs.
 */
static size_t unmap(struct kc_leaks *leaks, struct heap *heap, u64 start,
		    u64 end)
{
	size_t first = split_at(leaks, heap, start);
	size_t last = split_at(leaks, heap, end);

	if (first == last)
		return first;

	memmove(&heap->mappings.items[first], &heap->mappings.items[last],
		(heap->mappings.count - last) * sizeof(struct block));
	heap->mappings.count -= last - first;
	leaks->live -= last - first;
	return first;
}

static bool has_room(struct kc_leaks *leaks)
{
	if (leaks->live < leaks->limit)
		return true;

	count(leaks, KC_UNTRACKED, 1);
	kc_profile_note(
		leaks->profile, "give a longer period, such as -e nativemem@1M",
		"the table of live blocks filled up at %zu, so later leaks are missing",
		leaks->limit);
	return false;
}

static void keep(struct kc_leaks *leaks,
		 const struct kc_pending_allocation *pending, u64 address)
{
	struct block block = { address, kc_add_capped(address, pending->size),
			       pending->sample };
	struct heap *heap =
		kc_map_get_or_add(&leaks->heaps, pending->pid, sizeof(*heap));
	size_t at;

	count(leaks, KC_ALLOCATED, pending->sample.weight);
	if (pending->maps) {
		at = unmap(leaks, heap, block.start, block.end);
		if (block.start < block.end && has_room(leaks))
			insert_mapping(leaks, heap, at, block);
		return;
	}
	/*
	 * A block still listed at this address must have been freed, and the
	 * record of that free was lost.
	 */
	release(leaks, kc_map_remove(&heap->blocks, address));
	if (has_room(leaks)) {
		kc_map_put(&heap->blocks, address,
			   kc_memdup(&block, sizeof(block)));
		leaks->live++;
	}
}

void kc_leaks_expect(struct kc_leaks *leaks,
		     const struct kc_pending_allocation *pending)
{
	call_of(leaks, pending->tid)->pending = *pending;
}

static void take_return(struct kc_leaks *leaks, const struct kc_block *record)
{
	struct call *call = kc_map_get(&leaks->calls, record->tid);

	if (!call || !call->pending.size || call->pending.call != record->call)
		return;

	keep(leaks, &call->pending, record->address);
	call->pending.size = 0;
}

static void take_kept(struct kc_leaks *leaks, struct heap *heap,
		      const struct kc_block *record)
{
	struct call *call = kc_map_get(&leaks->calls, record->tid);

	if (!call || !call->resized || call->resized_by != record->call ||
	    call->resized->start != record->address)
		return;

	release(leaks,
		kc_map_put(&heap->blocks, record->address, call->resized));
	call->resized = NULL;
}

/*
 * The kernel module reports a realloc() when it begins, and reports the old
 * block again only if the call fails. So the old block counts as freed at once,
 * but is set aside for take_kept() to restore.
 */
static void take_resize(struct kc_leaks *leaks, struct heap *heap,
			const struct kc_block *record)
{
	struct block *block = kc_map_remove(&heap->blocks, record->address);
	struct call *call = block ? call_of(leaks, record->tid) :
				    kc_map_get(&leaks->calls, record->tid);

	/*
	 * A realloc() nested in another must not drop the block that was set
	 * aside for the outer one.
	 */
	if (!call || (!block && record->call != call->resized_by))
		return;

	release(leaks, call->resized);
	call->resized = block;
	call->resized_by = record->call;
}

static void take_block(struct kc_leaks *leaks, const struct kc_block *record)
{
	struct heap *heap = kc_map_get(&leaks->heaps, record->pid);
	u64 padding = -record->length % SMALLEST_PAGE_BYTES;

	if (record->header.flags == KC_BLOCK_RETURNED)
		take_return(leaks, record);
	else if (heap && record->header.flags == KC_BLOCK_FREED)
		release(leaks, kc_map_remove(&heap->blocks, record->address));
	else if (heap && record->header.flags == KC_BLOCK_RESIZING)
		take_resize(leaks, heap, record);
	else if (heap && record->header.flags == KC_BLOCK_KEPT)
		take_kept(leaks, heap, record);
	else if (heap && record->header.flags == KC_BLOCK_UNMAPPED)
		unmap(leaks, heap, record->address,
		      kc_add_capped(record->address,
				    kc_add_capped(record->length, padding)));
}

static void take_loss(struct kc_leaks *leaks, const struct kc_lost_blocks *lost)
{
	static const char remedy[] =
		"raise --ring-size, or give a longer period: nativemem@N";

	count(leaks, KC_LOST_FREES, lost->frees);
	if (lost->frees)
		kc_profile_note(
			leaks->profile, remedy,
			"some frees were lost, so blocks that were freed may show as leaks");
	if (lost->results)
		kc_profile_note(
			leaks->profile, remedy,
			"the addresses of some blocks were lost, so leaks may be missing");
}

static void end_thread(struct kc_leaks *leaks, u32 tid)
{
	struct call *call = kc_map_remove(&leaks->calls, tid);

	if (call)
		release(leaks, call->resized);
	free(call);
}

static void free_heap(struct kc_leaks *leaks, struct heap *heap)
{
	if (!heap)
		return;

	leaks->live -= heap->blocks.count + heap->mappings.count;
	kc_map_free(&heap->blocks, free);
	kc_vec_free(&heap->mappings);
	free(heap);
}

static void account_heap(struct kc_leaks *leaks, struct heap *heap)
{
	const struct block *block;

	if (!heap)
		return;

	kc_map_for_each(block, &heap->blocks)
		kc_profile_add(leaks->profile, &block->sample);
	kc_vec_for_each(mapping, &heap->mappings)
		kc_profile_add(leaks->profile, &mapping->sample);
	free_heap(leaks, heap);
}

static void take_task(struct kc_leaks *leaks, const struct kc_task_record *task)
{
	u16 type = task->header.type;
	/* A new process may have the id of one whose end was not recorded. */
	bool reuses_pid = type == KC_RECORD_FORK && task->pid == task->tid &&
			  task->pid != task->parent_pid;

	if (type == KC_RECORD_EXIT)
		end_thread(leaks, task->tid);
	else if (type == KC_RECORD_EXEC)
		free_heap(leaks, kc_map_remove(&leaks->heaps, task->pid));
	else if (type == KC_RECORD_PROCESS_END || reuses_pid)
		account_heap(leaks, kc_map_remove(&leaks->heaps, task->pid));
}

void kc_leaks_take_record(struct kc_leaks *leaks,
			  const struct kc_record *record)
{
	if (!leaks->profile)
		return;
	switch (record->type) {
	case KC_RECORD_BLOCK:
		take_block(leaks, kc_record_as(record, struct kc_block));
		break;
	case KC_RECORD_LOST_BLOCKS:
		take_loss(leaks, kc_record_as(record, struct kc_lost_blocks));
		break;
	case KC_RECORD_FORK ... KC_RECORD_PROCESS_END:
		take_task(leaks, kc_record_as(record, struct kc_task_record));
		break;
	}
}

void kc_leaks_finish(struct kc_leaks *leaks)
{
	struct heap *heap;
	struct call *call;

	kc_map_for_each(heap, &leaks->heaps)
		account_heap(leaks, heap);
	kc_map_for_each(call, &leaks->calls)
		release(leaks, call->resized);
	kc_map_free(&leaks->heaps, NULL);
	kc_map_free(&leaks->calls, free);
}
