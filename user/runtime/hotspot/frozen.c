// SPDX-License-Identifier: GPL-2.0-only
/*
 * Unwinds a list of StackChunks, the heap objects into which the JVM copies
 * (freezes) a virtual thread's frames. Frames lie in a chunk as they did on the
 * stack. So they are unwound and validated in the same way, by looking up each
 * pc's rule (pc_cache.h), which gives the methods at that pc and the frame's
 * size. But a GC can move a chunk, so where an interpreter frame had pointers
 * to the stack, the JVM has put offsets, counted in words.
 */
#include "runtime/hotspot/frozen.h"

#include "runtime/hotspot/frames.h"

#define WORD 8
#define MAX_CHUNKS 512
/* Two slots of an interpreter frame, in words from its fp. */
#define SENDER_SP (-1)
#define METHOD (-3)

/*
 * The frame that unwinding has reached. @copy holds the used part of one chunk,
 * and @end and both sps are counted in words from the start of @copy.
 */
struct cursor {
	const struct kc_jvm_frozen *frozen;
	struct kc_reader copy;
	u64 end; /* the end of the frames; beyond @copy if @copy is partial */
	u64 sp;	 /* the frame's return address is just below this */
	/* @sp, before an interpreted callee extended it for its locals. */
	u64 unextended_sp;
	/* The rule of the last frame added to the stack trace, or NULL. */
	const struct kc_jvm_rule *last;
	/* Unwinding needed a word of the chunk that @copy does not hold. */
	bool is_cut;
};

static u64 word_at(struct cursor *at, u64 position)
{
	struct kc_reader reader = at->copy;

	if (position >= reader.left / WORD) {
		at->is_cut |= position < at->end;
		return 0;
	}
	kc_read_bytes(&reader, position * WORD);
	return kc_read_u64(&reader);
}

static u64 pc_at(struct cursor *at, u64 position)
{
	return kc_walk_strip(at->frozen->walk, word_at(at, position));
}

/*
 * step_interpreted() and step_compiled() move @at from a frame to its caller,
 * or to @at->end after the chunk's last frame. Both return the rule that names
 * the methods of the frame that was left, or NULL if that frame is invalid.
 */
static const struct kc_jvm_rule *step_interpreted(struct cursor *at)
{
	struct kc_jvm_cache *cache = at->frozen->cache;
	u64 record = at->sp - KC_CHUNK_RECORD_WORDS;
	u64 fp = record + word_at(at, record);
	u64 bytecode = fp + cache->vm->quirks.bytecode_slot;
	/*
	 * The frame's pointer to its locals is just above its bytecode pointer.
	 */
	u64 locals = fp + word_at(at, bytecode + 1);

	if (fp <= at->sp || fp >= at->end || locals <= fp)
		return NULL;
	at->unextended_sp = fp + word_at(at, fp + SENDER_SP);
	at->sp = locals + 1 >= at->end ? at->end : fp + KC_CHUNK_RECORD_WORDS;
	return kc_jvm_bytecode_rule(cache, word_at(at, fp + METHOD),
				    word_at(at, bytecode));
}

static const struct kc_jvm_rule *step_compiled(struct cursor *at,
					       const struct kc_jvm_rule *rule)
{
	u64 sp = at->unextended_sp + rule->frame_bytes / WORD;
	u32 serial = rule->serial;

	if (rule->kind == KC_JVM_RULE_DEOPTIMIZED)
		rule = kc_jvm_return_rule(
			at->frozen->cache,
			pc_at(at, at->unextended_sp +
					  rule->original_pc_offset / WORD));
	if (!rule || rule->serial != serial || !rule->frame_count ||
	    sp <= at->sp || sp > at->end + KC_CHUNK_RECORD_WORDS)
		return NULL;
	at->sp = sp + KC_CHUNK_RECORD_WORDS >= at->end ? at->end : sp;
	at->unextended_sp = at->sp;
	return rule;
}

/*
 * Whether @rule is for a frame at which a virtual thread can be unmounted: the
 * call in Continuation.yield0(), or the stub or native method in which the
 * thread blocked on a monitor.
 */
static bool unmounts(const struct kc_jvm_rule *rule)
{
	return rule->yields_continuation || rule->is_native ||
	       (rule->kind != KC_JVM_RULE_CALL &&
		rule->kind != KC_JVM_RULE_BYTECODE);
}

static bool step(struct cursor *at)
{
	const struct kc_jvm_frozen *frozen = at->frozen;
	bool may_unmount = !frozen->has_thawed && !at->last;
	u64 pc = pc_at(at, at->sp - 1);
	const struct kc_jvm_rule *rule = kc_jvm_return_rule(frozen->cache, pc);

	/*
	 * If the thread was unmounted in a native method's wrapper, the saved
	 * pc need not follow a call, and so may have no rule as a return
	 * address.
	 */
	if (!rule && may_unmount)
		rule = kc_jvm_instruction_rule(frozen->cache, pc);
	if (rule && rule->kind == KC_JVM_RULE_INTERPRETER)
		rule = step_interpreted(at);
	else if (rule)
		rule = step_compiled(at, rule);
	/*
	 * Only the innermost frame of an unmounted thread may satisfy
	 * unmounts(). If a frame in a mounted thread's chunk does, the sample
	 * was taken while the JVM was freezing the frames. They are then both
	 * on the stack and in the chunk, so reject the chunk's copy.
	 */
	if (!rule || at->is_cut || (unmounts(rule) && !may_unmount))
		return false;
	at->last = rule;
	return kc_jvm_push_rule(frozen->walk, rule);
}

/*
 * Adds the frames of the StackChunk at @chunk to the sample's stack trace.
 * Returns false if a frame is invalid or unreadable. *@budget is how many more
 * bytes may be read from this and later chunks.
 */
static bool push_chunk(struct cursor *at, u64 chunk, u64 *budget)
{
	struct kc_jvm_heap *heap = at->frozen->heap;
	u64 sp = kc_jvm_heap_field(heap, chunk, JAVA_CHUNK_SP, sizeof(u32));
	u64 bottom =
		kc_jvm_heap_field(heap, chunk, JAVA_CHUNK_BOTTOM, sizeof(u32));
	u64 start = sp - KC_CHUNK_RECORD_WORDS, size;

	if (heap->has_failed || sp >= bottom)
		return !heap->has_failed;
	at->end = bottom - start;
	at->sp = KC_CHUNK_RECORD_WORDS;
	at->unextended_sp = at->sp;
	size = min(at->end * WORD, *budget);
	*budget -= size;
	at->copy = kc_jvm_heap_bytes(
		heap,
		chunk + heap->layout->offsets[JAVA_CHUNK_STACK] + start * WORD,
		size);
	while (at->sp < at->end)
		if (!step(at))
			return false;
	return true;
}

bool kc_jvm_push_frozen(const struct kc_jvm_frozen *frozen, u64 continuation)
{
	struct kc_jvm_heap *heap = frozen->heap;
	u64 chunk = kc_jvm_heap_reference(heap, continuation,
					  JAVA_CONTINUATION_TAIL);
	u32 depth = frozen->walk->at.depth, chunks = 0;
	u64 budget = KC_MAX_CHAIN_BYTES;
	struct cursor at = { .frozen = frozen };

	while (chunk && chunks++ < MAX_CHUNKS &&
	       push_chunk(&at, chunk, &budget))
		chunk = kc_jvm_heap_reference(heap, chunk, JAVA_CHUNK_PARENT);
	if (!chunk && at.last && at.last->enters_continuation)
		return true;
	/*
	 * The frames did not reach Continuation.enter(). Unless a limit or a
	 * failed read explains that, they may be wrong, so drop them.
	 */
	if (!at.is_cut && !heap->has_failed && chunks <= MAX_CHUNKS)
		frozen->walk->at.depth = depth;
	return false;
}
