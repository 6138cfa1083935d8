// SPDX-License-Identifier: GPL-2.0-only
/*
 * Picks virtual threads at random from the JDK's sets of threads, and unwinds
 * those that are not mounted. One such pass over the live heap is a poll. The
 * JVM keeps running meanwhile, so a thread is reported only if no GC has
 * started since the poll began. Its frames are reported only if the thread does
 * not seem to have run while they were read.
 */
#include "runtime/hotspot/unmounted.h"

#include "runtime/hotspot/frozen.h"

/*
 * The sets are ConcurrentHashMaps. A poll reads up to THREAD_BUCKETS non-empty
 * buckets of the root container's set of threads. Another THREAD_BUCKETS are
 * divided among the sets of the other ThreadContainers, but each set is allowed
 * at least LEAST_BUCKETS. To find those containers, the poll reads up to
 * CONTAINER_BUCKETS non-empty buckets of the JDK's registry of containers.
 */
#define THREAD_BUCKETS 128
#define CONTAINER_BUCKETS 256
#define LEAST_BUCKETS 4
#define MAX_SLOTS 4096 /* buckets read from one table, empty or not */
/*
 * The most nodes that are read from one bucket. A ConcurrentHashMap turns a
 * longer list into a tree, which is very rare, and whose threads are skipped.
 */
#define MAX_NODES 8
/*
 * Limits the reads of one poll, since a corrupt heap may have cycles. A healthy
 * JVM needs far fewer.
 */
#define MAX_READS 65536
/*
 * A poll returns its cost, and a higher cost delays the next poll
 * (poll_parked() in runtime/runtime.h). The unit is the work of reading one
 * typical thread, which is taken to be this many reads of memory.
 */
#define READS_PER_TASK 10

static const char *const reasons[KC_VIRTUAL_STATES] = {
	[KC_VIRTUAL_STARTED] = "no free carrier",
	[KC_VIRTUAL_RUNNABLE] = "no free carrier",
	[KC_VIRTUAL_PARKED] = "park",
	[KC_VIRTUAL_BLOCKED] = "monitor",
	[KC_VIRTUAL_WAITING] = "Object.wait",
};

/* An object that was chosen, and the number of objects that it stands for. */
struct pick {
	u64 object, count;
};

KC_NAMED_VEC(picks, struct pick);

struct poll {
	struct kc_jvm_unmounted *unmounted;
	struct kc_parked_sink *sink;
	struct kc_jvm_heap heap;
	u32 collections; /* the GC counter at the start */
};

static u64 follow(struct poll *poll, u64 object, enum kc_java_field field)
{
	return kc_jvm_heap_reference(&poll->heap, object, field);
}

static bool is_instance(struct poll *poll, u64 object, enum kc_java_field field)
{
	const struct kc_jvm_virtual_layout *layout = poll->heap.layout;

	return object && layout->classes[field] &&
	       kc_jvm_class_of(layout->objects, object) ==
		       layout->classes[field];
}

/*
 * Returns the array of buckets behind @set, the key set of a ConcurrentHashMap,
 * or 0 if the map has no such array.
 */
static u64 table_of(struct poll *poll, u64 set)
{
	return follow(poll, follow(poll, set, JAVA_SET_MAP), JAVA_MAP_TABLE);
}

static u64 static_table(struct poll *poll, enum kc_java_field field)
{
	return table_of(poll,
			follow(poll, kc_jvm_mirror_of(poll->heap.layout, field),
			       field));
}

static u32 count_used(struct kc_reader slots, size_t width)
{
	u32 used = 0;

	while (slots.left)
		used += kc_read_uint(&slots, width) != 0;
	return used;
}

/*
 * Returns a random range of the buckets (slots) of the array @table, in which
 * at most @quota are non-empty. *@count is the number of objects that each pick
 * stands for, so it is multiplied by the ratio of the table's length to the
 * range's. The range is found by halving the table, and keeping the half that
 * has a randomly chosen slot, until few enough are non-empty. So each slot is
 * in exactly one of the possible ranges, and the counts are unbiased.
 */
static struct kc_reader choose_slots(struct poll *poll, u64 table, u32 quota,
				     u64 *count)
{
	const struct kc_jvm_virtual_layout *layout = poll->heap.layout;
	size_t width = kc_jvm_reference_bytes(layout);
	u64 length = kc_jvm_heap_length(&poll->heap, table);
	u64 size = min(length, (u64)MAX_SLOTS), slot;
	struct kc_reader slots;

	if (!length || length & (length - 1))
		return kc_reader_over(NULL, 0);
	slot = kc_hash_mix(0, ++poll->unmounted->draws) % length;
	slots = kc_jvm_heap_bytes(&poll->heap,
				  table + layout->offsets[JAVA_REFERENCES] +
					  slot / size * size * width,
				  size * width);
	while (count_used(slots, width) > quota) {
		size /= 2;
		if (slot & size)
			kc_read_bytes(&slots, size * width);
		slots.left = size * width;
	}
	*count = min(*count * (length / size), (u64)UINT32_MAX);
	return slots;
}

/* Appends to @keys the keys in up to @quota non-empty buckets of @table. */
static void pick_keys(struct poll *poll, struct pick table, u32 quota,
		      struct picks *keys)
{
	const struct kc_jvm_virtual_layout *layout = poll->heap.layout;
	struct kc_reader slots =
		choose_slots(poll, table.object, quota, &table.count);

	while (slots.left && poll->heap.reads < MAX_READS) {
		u64 node = kc_jvm_widen(
			layout,
			kc_read_uint(&slots, kc_jvm_reference_bytes(layout)));

		for (int i = 0; node && i < MAX_NODES; i++) {
			*kc_vec_add(keys) = (struct pick){
				follow(poll, node, JAVA_NODE_KEY), table.count
			};
			node = follow(poll, node, JAVA_NODE_NEXT);
		}
	}
}

/*
 * Returns the array of buckets that holds the threads of the ThreadContainer
 * that the WeakReference @weak refers to, or 0 if there is none.
 */
static u64 container_table(struct poll *poll, u64 weak)
{
	u64 container = follow(poll, weak, JAVA_REFERENT);

	for (int field = JAVA_EXECUTOR_THREADS; field <= JAVA_SHARED_THREADS;
	     field++)
		if (is_instance(poll, container, field))
			return table_of(poll, follow(poll, container, field));
	return 0;
}

static void pick_threads(struct poll *poll, struct picks *threads)
{
	struct picks containers = {}, tables = {};

	pick_keys(poll, (struct pick){ static_table(poll, JAVA_CONTAINERS), 1 },
		  CONTAINER_BUCKETS, &containers);
	kc_vec_for_each(container, &containers) {
		u64 table = container_table(poll, container->object);

		if (table)
			*kc_vec_add(&tables) =
				(struct pick){ table, container->count };
	}
	pick_keys(poll,
		  (struct pick){ static_table(poll, JAVA_ROOT_THREADS), 1 },
		  THREAD_BUCKETS, threads);
	kc_vec_for_each(table, &tables)
		pick_keys(poll, *table,
			  max((size_t)LEAST_BUCKETS,
			      THREAD_BUCKETS / tables.count),
			  threads);
	kc_vec_free(&containers);
	kc_vec_free(&tables);
}

/*
 * Fields of a virtual thread that are very likely to change if it runs: its
 * state, its newest StackChunk, and that chunk's sp.
 */
struct position {
	u64 state, tail, sp;
};

static struct position position_of(struct poll *poll, u64 thread,
				   u64 continuation)
{
	struct kc_jvm_heap *heap = &poll->heap;
	struct position position;

	position.state = kc_jvm_heap_field(heap, thread, JAVA_VIRTUAL_STATE,
					   sizeof(u32));
	position.tail = follow(poll, continuation, JAVA_CONTINUATION_TAIL);
	position.sp = kc_jvm_heap_field(heap, position.tail, JAVA_CHUNK_SP,
					sizeof(u32));
	return position;
}

static void push_marker(struct poll *poll, const char *name)
{
	kc_walk_push(poll->sink->walk,
		     kc_marker_frame(poll->unmounted->cache->sink, name));
}

/*
 * Returns the state of the VirtualThread @thread. If the thread has run and is
 * now unmounted, also pushes its frames onto @poll->sink->walk, the stack that
 * will be reported for it.
 */
static enum kc_virtual_state unwind(struct poll *poll, u64 thread)
{
	struct kc_walk *walk = poll->sink->walk;
	struct kc_jvm_frozen frozen = { &poll->heap, poll->unmounted->cache,
					.walk = walk };
	u64 continuation = follow(poll, thread, JAVA_VIRTUAL_CONTINUATION);
	struct position before = position_of(poll, thread, continuation), after;
	enum kc_virtual_state state =
		kc_jvm_virtual_state(poll->heap.layout, before.state);
	bool is_whole;

	walk->at.depth = 0;
	walk->address_mask = ~walk->pointer_auth_mask;
	if (!reasons[state] || state == KC_VIRTUAL_STARTED)
		return state;
	kc_jvm_cache_trim(frozen.cache);
	poll->heap.has_failed = false;
	is_whole = kc_jvm_push_frozen(&frozen, continuation);
	after = position_of(poll, thread, continuation);
	if (memcmp(&before, &after, sizeof(before)) != 0) {
		walk->at.depth = 0;
		is_whole = false;
	}
	if (!is_whole)
		push_marker(poll, KC_FROZEN_FRAMES);
	return state;
}

static bool is_undisturbed(const struct poll *poll)
{
	const struct kc_jvm_objects *objects = poll->heap.layout->objects;

	return !kc_jvm_in_gc_pause(objects) &&
	       kc_jvm_gc_count(objects) == poll->collections;
}

/* Reports @thread if it is unmounted. False if a GC has ended the poll. */
static bool report(struct poll *poll, struct pick thread)
{
	struct kc_parked_task task = { "virtual threads", .end = KC_STEP_ROOT,
				       .count = thread.count };
	KC_BUFFER(labels);

	/* Skip platform threads, which an executor's set may also hold. */
	if (!is_instance(poll, thread.object, JAVA_VIRTUAL_STATE))
		return true;
	task.reason = reasons[unwind(poll, thread.object)];
	if (!task.reason)
		return true;
	/*
	 * Label the thread with its name and id only if it represents no other
	 * threads, for which those labels would be wrong.
	 */
	if (thread.count == 1)
		kc_jvm_label_thread(poll->unmounted->labels, &poll->heap,
				    thread.object, &labels);
	task.labels = &labels;
	if (!is_undisturbed(poll))
		return false;
	poll->sink->take(poll->sink, &task);
	return true;
}

u32 kc_jvm_poll_unmounted(struct kc_jvm_unmounted *unmounted,
			  struct kc_parked_sink *sink)
{
	struct kc_jvm_virtual_layout *layout = unmounted->layout;
	struct picks threads = {};
	KC_BUFFER(scratch);
	struct poll poll = { unmounted, sink,
			     .heap = { layout, .scratch = &scratch } };

	if (!kc_jvm_virtual_layout_update(layout) ||
	    !layout->classes[JAVA_CARRIER])
		return 0;
	poll.collections = kc_jvm_gc_count(layout->objects);
	if (is_undisturbed(&poll))
		pick_threads(&poll, &threads);
	/*
	 * The threads' frames may be of code that was compiled after the last
	 * sample, so revalidate the cached code.
	 */
	if (threads.count)
		kc_jvm_recheck(unmounted->freshness, unmounted->cache,
			       layout->objects->vm->process->time);
	kc_vec_for_each(thread, &threads)
		if (poll.heap.reads >= MAX_READS || !report(&poll, *thread))
			break;
	kc_vec_free(&threads);
	return poll.heap.reads / READS_PER_TASK;
}
