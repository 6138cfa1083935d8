// SPDX-License-Identifier: GPL-2.0-only
/*
 * Caches the code that was read from V8's heap, and decides for which samples
 * it is valid. Code is read some time after a sample, and a full garbage
 * collection in between may have moved or freed it. So a read is valid for the
 * samples since the last full collection. It is valid for an older sample only
 * if the same code was known to be at the same address before that sample.
 */
#include "runtime/v8/cache.h"

#define MAX_BYTES BIT(26)
#define MAX_ENTRIES BIT(17)
/*
 * How many heap pages to search back for a page header. Code that is larger
 * than a page has a header only in its first page.
 */
#define MAX_PAGES_OF_CODE 16

static size_t slots_up_to(const struct kc_v8_cache *cache, u64 address)
{
	return kc_count_up_to(cache->slots.items, cache->slots.count,
			      sizeof(struct kc_v8_slot), address);
}

static bool is_interpreted(const struct kc_v8_entry *entry)
{
	return entry->code.tier == KC_V8_INTERPRETED;
}

/*
 * Returns the entry whose code contains @query->address, or NULL. The entry
 * must be of the same thread, since a new isolate on another thread may reuse
 * the addresses of an old one.
 */
static struct kc_v8_entry *entry_at(const struct kc_v8_cache *cache,
				    const struct kc_v8_query *query)
{
	size_t index = slots_up_to(cache, query->address);
	struct kc_v8_entry *entry =
		index ? cache->slots.items[index - 1].entry : NULL;

	if (!entry || entry->tid != query->tid ||
	    query->address - entry->code.start >= entry->code.size ||
	    is_interpreted(entry) != !!query->bytecode)
		return NULL;
	return entry;
}

/*
 * Polls @heap, that is, reads the time of its last full collection again,
 * unless that was done after the current sample. Returns the time up to which
 * @heap->collected is known to be the last full collection.
 *
 * The heap of a process that has exited cannot be polled. To let its last
 * samples be symbolized anyway, extrapolate: if the heap had gone a time T
 * without a collection at the last poll, assume that none came for another T.
 */
static u64 calm_until(struct kc_v8_heap *heap, struct kc_v8_memory *memory)
{
	if (heap->polled > memory->process->time ||
	    kc_v8_heap_poll(heap, memory))
		return heap->polled;
	return heap->polled +
	       (heap->polled - min(heap->polled, heap->collected));
}

struct kc_v8_entry *kc_v8_cache_find(struct kc_v8_cache *cache,
				     const struct kc_v8_query *query)
{
	struct kc_v8_entry *entry = entry_at(cache, query);
	u64 time = cache->memory.process->time;

	if (!entry)
		return NULL;
	if (time > entry->until && entry->epoch == entry->heap->epoch) {
		u64 until = calm_until(entry->heap, &cache->memory);

		if (entry->epoch == entry->heap->epoch)
			entry->until = until;
	}
	return time >= entry->since && time <= entry->until ? entry : NULL;
}

static size_t size_of(const struct kc_v8_entry *entry)
{
	size_t size = sizeof(*entry) +
		      entry->code.sites.count * sizeof(struct kc_v8_site);

	kc_vec_for_each(inlined, &entry->code.functions)
		size += sizeof(*inlined) + strlen(inlined->function.name);
	return size;
}

static void free_entry(struct kc_v8_cache *cache, struct kc_v8_entry *entry)
{
	cache->bytes -= size_of(entry);
	kc_v8_code_free(&entry->code);
	kc_map_free(&entry->points, free);
	free(entry);
}

/* Adds @entry to @cache, and frees the entries whose code overlaps its own. */
static void insert(struct kc_v8_cache *cache, struct kc_v8_entry *entry)
{
	u64 start = entry->code.start;
	size_t end = slots_up_to(cache, start + entry->code.size - 1);
	size_t first = end;
	struct kc_v8_slot *slots;

	kc_vec_reserve(&cache->slots, cache->slots.count + 1);
	slots = cache->slots.items;
	while (first &&
	       slots[first - 1].start + slots[first - 1].entry->code.size >
		       start)
		free_entry(cache, slots[--first].entry);
	memmove(slots + first + 1, slots + end,
		(cache->slots.count - end) * sizeof(*slots));
	cache->slots.count += first + 1 - end;
	slots[first] = (struct kc_v8_slot){ start, entry };
	cache->bytes += size_of(entry);
}

/*
 * Returns the heap that holds the code of @query, or NULL. Sets @page to the
 * heap page in which that code begins.
 */
static struct kc_v8_heap *find_heap(struct kc_v8_cache *cache,
				    const struct kc_v8_query *query, u64 *page)
{
	u64 address = query->bytecode ?: query->address;
	int pages = query->bytecode ? 1 : MAX_PAGES_OF_CODE;
	struct kc_v8_heap *heap = NULL;

	for (int i = 0; i < pages && !heap; i++) {
		*page = (address / KC_V8_PAGE_BYTES - i) * KC_V8_PAGE_BYTES;
		heap = kc_v8_heap_of(&cache->heaps, &cache->memory, *page);
	}
	return heap;
}

/*
 * Whether @heap belongs to the isolate that was sampled. A Node worker thread
 * may have ended since the sample, and the next worker gets the same addresses
 * for its code. But the pages that hold closures are placed at random, so this
 * checks that the sampled closure is in @heap too. The main thread, and code
 * without a JavaScript function, are not checked.
 */
static bool is_of_sampled_isolate(struct kc_v8_cache *cache,
				  const struct kc_v8_query *query,
				  const struct kc_v8_heap *heap,
				  const struct kc_v8_code *code)
{
	return query->tid == cache->memory.process->pid ||
	       !code->functions.count ||
	       kc_v8_heap_of(&cache->heaps, &cache->memory, query->closure) ==
		       heap;
}

/*
 * Reads the code of @query from @heap into @code. Returns false if that fails,
 * or if a full collection has ended since @heap was last polled.
 */
static bool read_code(struct kc_v8_cache *cache,
		      const struct kc_v8_query *query, struct kc_v8_heap *heap,
		      u64 page, struct kc_v8_code *code)
{
	struct kc_v8_reader reader = { &cache->memory, &cache->scripts, heap };
	u32 epoch = heap->epoch;
	bool ok = query->bytecode ?
			  kc_v8_read_bytecode(&reader,
					      kc_v8_owner_of(&reader,
							     query->bytecode,
							     query->closure),
					      code) :
			  kc_v8_read_machine_code(&reader, page, query->address,
						  query->closure, code);

	return ok && query->address - code->start < code->size &&
	       code->start + code->size > code->start &&
	       is_of_sampled_isolate(cache, query, heap, code) &&
	       kc_v8_heap_poll(heap, &cache->memory) && heap->epoch == epoch;
}

static bool is_same(const struct kc_v8_code *a, const struct kc_v8_code *b)
{
	return a->start == b->start && a->size == b->size &&
	       a->tier == b->tier && a->identity == b->identity;
}

struct kc_v8_entry *kc_v8_cache_load(struct kc_v8_cache *cache,
				     const struct kc_v8_query *query)
{
	struct kc_v8_code code __cleanup(kc_v8_code_free) = {};
	u64 time = cache->memory.process->time, page;
	struct kc_v8_entry *entry;
	struct kc_v8_heap *heap;
	bool is_recent;

	if (cache->bytes + cache->scripts.bytes > MAX_BYTES ||
	    cache->slots.count > MAX_ENTRIES)
		kc_v8_cache_clear(cache);
	entry = entry_at(cache, query);
	heap = find_heap(cache, query, &page);
	if (!heap)
		return NULL;
	is_recent = time >= heap->collected;
	if ((!is_recent && (!entry || time < entry->since)) ||
	    !read_code(cache, query, heap, page, &code))
		return NULL;
	if (!entry || entry->heap != heap || !is_same(&entry->code, &code)) {
		if (!is_recent)
			return NULL;
		entry = kc_new(struct kc_v8_entry);
		*entry = (struct kc_v8_entry){ .code = code,
					       .heap = heap,
					       .tid = query->tid,
					       .since = heap->collected };
		code = (struct kc_v8_code){};
		insert(cache, entry);
	}
	/*
	 * Dead code stays intact until its space is reused, so a good read does
	 * not show that the code has survived the last collection. Only a
	 * sample from after that collection does.
	 */
	entry->epoch = is_recent ? heap->epoch : 0;
	entry->until = is_recent ? heap->polled : heap->collected;
	return entry;
}

void kc_v8_cache_forget_frames(struct kc_v8_cache *cache)
{
	kc_vec_for_each(slot, &cache->slots) {
		kc_vec_for_each(site, &slot->entry->code.sites)
			site->frame = 0;
		kc_vec_for_each(inlined, &slot->entry->code.functions)
			inlined->call.frame = 0;
	}
}

void kc_v8_cache_clear(struct kc_v8_cache *cache)
{
	kc_vec_for_each(slot, &cache->slots)
		free_entry(cache, slot->entry);
	kc_vec_free(&cache->slots);
	kc_v8_scripts_free(&cache->scripts);
	kc_map_free(&cache->heaps, free);
}
