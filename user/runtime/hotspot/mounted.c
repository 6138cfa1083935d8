// SPDX-License-Identifier: GPL-2.0-only
/*
 * Identifies the virtual thread that is mounted on a sampled carrier thread.
 * The virtual thread's id, state, name and frozen frames are copied into each
 * sample of the carrier, and this file sets up that copying and reads the
 * copies. A frozen frame is one that the JVM has moved from the stack into a
 * StackChunk object in the heap (frozen.h).
 *
 * The copying is done by a pointer chain, a short list of loads and copies that
 * the kernel module runs in each sample (runtime/chain.h). The chain starts
 * from a per-thread value, KC_SLOT_THREAD_WORD. That value is the address of a
 * carrier's JavaThread, and is 0 for any other thread, whose chain therefore
 * ends at once.
 */
#include "runtime/hotspot/mounted.h"

#include "base/clock.h"
#include "base/tasks.h"
#include "base/virtual_threads.h"
#include "process/procfs.h"
#include "runtime/chain.h"

#define RETRY_NS (20 * NSEC_PER_MSEC)
#define WORD_SHIFT 3
#define THREAD_IN_NATIVE 4 /* of HotSpot's JavaThreadState */

/*
 * The chain's variables. CARRIER is for the carrier's own java.lang.Thread, and
 * CURRENT for the one that Thread.currentThread() returns. Each holds first a
 * handle, and then the object's address.
 */
enum slot {
	ZERO = KC_SLOT_ZERO,
	JAVA_THREAD = KC_SLOT_THREAD_WORD,
	CARRIER = KC_SLOT_FIRST_FREE,
	CURRENT,
	CONTINUATION,
	CHUNK,
	PARENT,
	FROM,
	TO,
	SCRATCH,
};

struct builder {
	const struct kc_jvm_virtual_layout *layout;
	struct kc_chain_spec chain;
};

static void load(struct builder *builder, u8 dst, u8 object,
		 enum kc_java_field field, u32 size)
{
	kc_chain_load(&builder->chain, dst, object,
		      builder->layout->offsets[field], size);
}

/*
 * Appends steps that load the reference @field of @object into @dst, as an
 * address. Null stays 0, so that a later load through @dst ends the chain.
 */
static void follow(struct builder *builder, u8 dst, u8 object,
		   enum kc_java_field field)
{
	const struct kc_jvm_virtual_layout *layout = builder->layout;
	struct kc_chain_spec *chain = &builder->chain;

	load(builder, dst, object, field, kc_jvm_reference_bytes(layout));
	if (!layout->objects->narrow_oops)
		return;
	kc_chain_jump(chain, KC_CHAIN_JUMP_EQ, dst, ZERO, chain->nr_steps + 2);
	kc_chain_add(chain, dst, dst, layout->shift, ZERO, layout->base);
}

/*
 * Appends steps that copy, as one range, all the fields of the JavaThread that
 * this file reads, and that load the handles of its two Thread objects.
 */
static void add_java_thread(struct kc_chain_spec *chain,
			    const struct kc_jvm *vm)
{
	static const enum kc_jvm_field fields[] = {
		JVM_THREAD_OBJECT,  JVM_THREAD_CURRENT, JVM_THREAD_ANCHOR,
		JVM_THREAD_MONITOR, JVM_THREAD_WAITING, JVM_THREAD_STATE,
	};
	u32 first = UINT32_MAX, last = 0;

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		first = min(first, (u32)kc_jvm_at(vm, fields[i]));
		last = max(last, (u32)kc_jvm_at(vm, fields[i]));
	}
	kc_chain_copy(chain, JAVA_THREAD, first, last + sizeof(u64) - first,
		      ZERO);
	kc_chain_load(chain, CARRIER, JAVA_THREAD,
		      kc_jvm_at(vm, JVM_THREAD_OBJECT), sizeof(u64));
	kc_chain_load(chain, CURRENT, JAVA_THREAD,
		      kc_jvm_at(vm, JVM_THREAD_CURRENT), sizeof(u64));
}

/* Appends steps that copy the virtual thread's id, state and name. */
static void add_identity(struct builder *builder)
{
	const struct kc_jvm_virtual_layout *layout = builder->layout;
	struct kc_chain_spec *chain = &builder->chain;
	u32 bytes = layout->offsets[JAVA_BYTES];

	load(builder, SCRATCH, CURRENT, JAVA_THREAD_ID, sizeof(u64));
	load(builder, SCRATCH, CURRENT, JAVA_VIRTUAL_STATE, sizeof(u32));
	follow(builder, FROM, CURRENT, JAVA_THREAD_NAME);
	load(builder, SCRATCH, FROM, JAVA_STRING_CODER, 1);
	follow(builder, FROM, FROM, JAVA_STRING_VALUE);
	kc_chain_load(chain, TO, FROM, kc_jvm_length_offset(layout->objects),
		      sizeof(u32));
	kc_chain_add(chain, TO, TO, 0, FROM, bytes);
	kc_chain_copy(chain, FROM, bytes, KC_JVM_MAX_NAME_BYTES, TO);
}

/* Appends a loop that copies each StackChunk's fields and frames. */
static void add_chunks(struct builder *builder)
{
	struct kc_chain_spec *chain = &builder->chain;
	s64 stack = builder->layout->offsets[JAVA_CHUNK_STACK];
	u32 loop;

	follow(builder, SCRATCH, CONTINUATION, JAVA_CONTINUATION_PARENT);
	follow(builder, CHUNK, CONTINUATION, JAVA_CONTINUATION_TAIL);
	loop = kc_chain_copy(chain, CHUNK, 0, stack, ZERO);
	load(builder, FROM, CHUNK, JAVA_CHUNK_SP, sizeof(u32));
	load(builder, TO, CHUNK, JAVA_CHUNK_BOTTOM, sizeof(u32));
	kc_chain_add(chain, FROM, FROM, WORD_SHIFT, CHUNK,
		     stack - (KC_CHUNK_RECORD_WORDS << WORD_SHIFT));
	kc_chain_add(chain, TO, TO, WORD_SHIFT, CHUNK, stack);
	follow(builder, CHUNK, CHUNK, JAVA_CHUNK_PARENT);
	kc_chain_copy(chain, FROM, 0, KC_MAX_CHAIN_BYTES, TO);
	kc_chain_jump(chain, KC_CHAIN_JUMP_NE, CHUNK, ZERO, loop);
}

static void install_chain(const struct kc_jvm_mounted *mounted)
{
	const struct kc_jvm *vm = mounted->layout->objects->vm;
	struct builder builder = { .layout = mounted->layout };
	struct kc_chain_spec *chain = &builder.chain;
	u32 in_pause, is_carrier;

	add_java_thread(chain, vm);
	/*
	 * A carrier that is blocked or in native code can be sampled during a
	 * GC pause. A reference may then hold its object's new address before
	 * the object has been moved there. So during a pause the chain stops
	 * here.
	 */
	kc_chain_constant(chain, SCRATCH, kc_jvm_static(vm, JVM_JAVA_HEAP));
	kc_chain_load(chain, SCRATCH, SCRATCH, kc_jvm_at(vm, JVM_IN_PAUSE), 1);
	in_pause = kc_chain_jump(chain, KC_CHAIN_JUMP_NE, SCRATCH, ZERO, 0);
	kc_chain_load(chain, CARRIER, CARRIER, 0, sizeof(u64));
	kc_chain_load(chain, CURRENT, CURRENT, 0, sizeof(u64));
	follow(&builder, CONTINUATION, CARRIER, JAVA_CARRIER_CONTINUATION);
	/*
	 * While a virtual thread submits a task to the scheduler, as when it
	 * unparks another, JDK 21 makes the carrier the current thread. The
	 * frozen frames can still be reached then, but the virtual thread's id
	 * and name cannot.
	 */
	is_carrier =
		kc_chain_jump(chain, KC_CHAIN_JUMP_EQ, CURRENT, CARRIER, 0);
	add_identity(&builder);
	kc_chain_resolve_jump(chain, is_carrier);
	add_chunks(&builder);
	kc_chain_resolve_jump(chain, in_pause);
	chain->index = KC_CHAIN_HOTSPOT;
	kc_chain_install(&mounted->threads->runtime->set->env, chain);
}

static bool follow_carrier(struct kc_jvm_mounted *mounted, u32 tid, u64 thread)
{
	if (!mounted->has_chain) {
		if (!kc_jvm_virtual_layout_update(mounted->layout))
			return false;
		install_chain(mounted);
		mounted->has_chain = true;
	}
	kc_chain_set_word(&mounted->threads->runtime->set->env,
			  KC_CHAIN_HOTSPOT, tid, thread);
	return true;
}

/*
 * Adds each carrier to the map @carriers. The key is the thread's id in the
 * JVM's own PID namespace, and the value points to its JavaThread's address.
 */
static void find_carriers(struct kc_jvm_threads *threads,
			  struct kc_map *carriers)
{
	const struct kc_jvm *vm = threads->objects.vm;

	kc_jvm_threads_scan(threads, 0);
	kc_vec_for_each(stack, &threads->stacks)
		if (kc_jvm_thread_is_carrier(threads, stack->thread))
			kc_map_put(carriers, kc_jvm_tid_of(vm, stack->thread),
				   &stack->thread);
}

void kc_jvm_mounted_prepare(struct kc_jvm_mounted *mounted)
{
	const struct kc_jvm_objects *objects = mounted->layout->objects;
	struct kc_ids tids __cleanup(kc_ids_free) = {};
	struct kc_map carriers = {};
	struct kc_proc_status status;

	if (kc_jvm_virtual_obstacle(objects))
		return;
	find_carriers(mounted->threads, &carriers);
	if (carriers.count)
		kc_task_list(objects->vm->process->pid, &tids);
	kc_vec_for_each(tid, &tids) {
		const u64 *thread =
			kc_proc_status(*tid, &status) ?
				NULL :
				kc_map_get(&carriers, status.inner_tid);

		if (thread && !follow_carrier(mounted, *tid, *thread))
			break;
	}
	kc_map_free(&carriers, NULL);
}

void kc_jvm_mounted_begin(struct kc_jvm_mounted *mounted,
			  struct kc_jvm_thread *carrier,
			  const struct kc_sample_view *sample)
{
	const struct kc_sample *head = sample->head;

	if (!carrier->has_chain && head->header.time >= mounted->next_try &&
	    mounted->threads->runtime->set->env.host->from_module) {
		carrier->has_chain =
			follow_carrier(mounted, head->tid, carrier->address);
		if (!carrier->has_chain)
			mounted->next_try = head->header.time + RETRY_NS;
	}
	mounted->carrier = carrier->has_chain ? carrier->address : 0;
}

static u64 thread_field(const struct kc_jvm_mounted *mounted,
			struct kc_jvm_heap *heap, enum kc_jvm_field field)
{
	const struct kc_jvm *vm = heap->layout->objects->vm;

	return kc_jvm_heap_number(heap, mounted->carrier + kc_jvm_at(vm, field),
				  vm->layout.fields[field].width);
}

/* The java.lang.Thread that the handle in @field of the JavaThread leads to. */
static u64 thread_object(const struct kc_jvm_mounted *mounted,
			 struct kc_jvm_heap *heap, enum kc_jvm_field field)
{
	return kc_jvm_heap_number(heap, thread_field(mounted, heap, field),
				  sizeof(u64));
}

/* The mounted VirtualThread, or 0. */
static u64 mounted_object(const struct kc_jvm_mounted *mounted,
			  struct kc_jvm_heap *heap)
{
	u64 current = thread_object(mounted, heap, JVM_THREAD_CURRENT);

	return current == thread_object(mounted, heap, JVM_THREAD_OBJECT) ?
		       0 :
		       current;
}

static enum kc_virtual_state state_of(struct kc_jvm_heap *heap, u64 thread)
{
	return kc_jvm_virtual_state(heap->layout,
				    kc_jvm_heap_field(heap, thread,
						      JAVA_VIRTUAL_STATE,
						      sizeof(u32)));
}

/*
 * Whether the JVM may be freezing the frames below @sp, so that they are both
 * on the stack and in a chunk. Before the JVM writes to a chunk, it moves the
 * sp in the thread's JavaFrameAnchor above those frames.
 */
static bool is_freezing(const struct kc_jvm_mounted *mounted,
			struct kc_jvm_heap *heap, u64 sp)
{
	const struct kc_jvm *vm = heap->layout->objects->vm;
	u64 anchor = mounted->carrier + kc_jvm_at(vm, JVM_THREAD_ANCHOR);
	u64 thread = mounted_object(mounted, heap);

	return kc_jvm_heap_number(heap, anchor + kc_jvm_at(vm, JVM_ANCHOR_SP),
				  sizeof(u64)) >= sp ||
	       (thread && state_of(heap, thread) == KC_VIRTUAL_PREEMPTED);
}

/*
 * Pushes a frame for Continuation.enterSpecial(), the native method that called
 * the outermost frozen frame. That method's frame is on the stack, but
 * unwinding would not find it: its callee has been moved to the heap, so no
 * return address on the stack leads into it.
 */
static bool push_entry(struct kc_jvm_mounted *mounted,
		       struct kc_frame_sink *sink, struct kc_walk *walk)
{
	static const struct kc_named_frame entry = {
		KC_FRAME_JIT, "jdk.internal.vm.Continuation.enterSpecial",
		"Continuation.java", .language = KC_LANGUAGE_JAVA
	};

	if (!mounted->entry_frame)
		mounted->entry_frame = sink->named(sink, &entry);
	return kc_walk_push(walk, mounted->entry_frame);
}

/*
 * Returns the Continuation whose frozen frames are the callers of the stack's
 * frames below @sp, or 0 if that is uncertain.
 */
static u64 continuation_above(const struct kc_jvm_mounted *mounted,
			      struct kc_jvm_heap *heap, u64 sp)
{
	u64 continuation = kc_jvm_heap_reference(
		heap, thread_object(mounted, heap, JVM_THREAD_OBJECT),
		JAVA_CARRIER_CONTINUATION);

	/* If continuations are nested, @sp may be in any of them. */
	if (kc_jvm_heap_reference(heap, continuation,
				  JAVA_CONTINUATION_PARENT) ||
	    is_freezing(mounted, heap, sp) || heap->has_failed)
		return 0;
	return continuation;
}

bool kc_jvm_mounted_push(struct kc_jvm_mounted *mounted,
			 struct kc_jvm_cache *cache, struct kc_walk *walk,
			 bool is_thawing)
{
	struct kc_jvm_heap heap = { mounted->layout, .sample = walk->sample };
	struct kc_jvm_frozen frozen = { &heap, cache, walk, !is_thawing };
	u64 continuation = mounted->carrier ? continuation_above(mounted, &heap,
								 walk->at.sp) :
					      0;
	u32 depth = walk->at.depth;

	if (is_thawing && !kc_walk_push_marker(walk, KC_FROZEN_FRAMES))
		return false;
	if (continuation && kc_jvm_push_frozen(&frozen, continuation))
		return push_entry(mounted, cache->sink, walk);
	return (is_thawing && walk->at.depth == depth + 1) ||
	       kc_walk_push_marker(walk, KC_FROZEN_FRAMES);
}

/*
 * If the sample is of a wait in which the virtual thread blocks its carrier
 * (pins it), returns the kind of wait; else NULL. A carrier also blocks at a
 * safepoint or in a page fault. The virtual thread has not asked for those
 * waits, so they do not count as pinning.
 */
static const char *why_pinned(const struct kc_jvm_mounted *mounted,
			      struct kc_jvm_heap *heap,
			      enum kc_virtual_state state)
{
	const struct kc_wait *wait = heap->sample->wait;

	if (!wait || wait->woken <= wait->start || wait->syscall.number < 0)
		return NULL;
	if (state == KC_VIRTUAL_PINNED)
		return "park";
	if (thread_field(mounted, heap, JVM_THREAD_WAITING))
		return "Object.wait";
	if (thread_field(mounted, heap, JVM_THREAD_MONITOR))
		return "monitor";
	if (thread_field(mounted, heap, JVM_THREAD_STATE) == THREAD_IN_NATIVE)
		return "native call";
	return NULL;
}

void kc_jvm_mounted_labels(const struct kc_jvm_mounted *mounted,
			   const struct kc_sample_view *sample,
			   struct kc_buffer *out)
{
	struct kc_jvm_heap heap = { mounted->layout, .sample = sample };
	u64 thread = mounted_object(mounted, &heap);
	enum kc_virtual_state state = state_of(&heap, thread);
	const char *pinned;

	if (heap.has_failed)
		return;
	pinned = why_pinned(mounted, &heap, state);
	if (pinned)
		kc_jvm_label(out, KC_PINNED, pinned);
	kc_jvm_label_thread(mounted->labels, &heap, thread, out);
}
