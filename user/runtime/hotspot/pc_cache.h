/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Caches a rule for each address in the JVM's generated code or bytecode: the
 * frames that the address adds to a sample's stack (several, if methods were
 * inlined there), and how to reach its caller. Rules are revalidated as the JVM
 * replaces code and unloads classes.
 *
 * A walk is the unwinding of one sample, and a blob is a CodeBlob. The tick is
 * the counter kc_jvm_code.tick: incrementing it makes each rule be checked
 * against the JVM's memory before its next use.
 */
#ifndef KC_RUNTIME_HOTSPOT_PC_CACHE_H
#define KC_RUNTIME_HOTSPOT_PC_CACHE_H

#include "base/markers.h"
#include "runtime/hotspot/method.h"
#include "runtime/hotspot/prologue.h"
#include "runtime/hotspot/stubs.h"
#include "unwind/frames.h"

#define KC_JVM_MAX_INLINED 256 /* frames at one address */
/*
 * Every rule has room for at least this many frame ids, so that frames.c can
 * copy a short list of ids with one memcpy() of a fixed size.
 */
#define KC_JVM_LEAST_FRAMES 4

enum kc_jvm_rule_kind {
	/*
	 * For the following kinds the stack frame is fully built, so the caller
	 * can be found from the JVM's standard frame layouts.
	 */
	KC_JVM_RULE_CALL, /* a call in a compiled method */
	/*
	 * A return into the interpreter. The method is not in the rule: it must
	 * be read from the interpreter's stack frame.
	 */
	KC_JVM_RULE_INTERPRETER,
	KC_JVM_RULE_BYTECODE,
	/*
	 * A return into a deoptimization handler; the frame holds the original
	 * return address.
	 */
	KC_JVM_RULE_DEOPTIMIZED,
	/* A return into the call stub, through which native code calls Java. */
	KC_JVM_RULE_ENTRY,
	/* An address in the stubs that thaw a virtual thread's frames. */
	KC_JVM_RULE_CONTINUATION,
	/*
	 * For the following kinds the frame may be half built, so the rule has
	 * an unwind program (see prologue.h).
	 */
	KC_JVM_RULE_IN_COMPILED,
	KC_JVM_RULE_IN_WRAPPER,
	KC_JVM_RULE_IN_STUB,
	KC_JVM_RULE_IN_INTERPRETER,
};

struct kc_jvm_rule {
	u32 tick; /* the tick at which its blob was last found unchanged */
	u8 kind;
	u8 program_end;
	u8 op_count;
	/* The innermost method is Continuation.run(). */
	bool runs_continuation : 1;
	/* The innermost method is Continuation.yield0(). */
	bool yields_continuation : 1;
	/* The outermost method is Continuation.enter(). */
	bool enters_continuation : 1;
	bool is_adapter : 1; /* the code is an i2c or c2i adapter */
	/* The address is in the stub section after a compiled method's body. */
	bool is_trampoline : 1;
	/*
	 * The code is a deoptimization stub, which rebuilds its caller's frame
	 * as interpreter frames.
	 */
	bool rebuilds_callers : 1;
	bool is_native : 1;  /* the innermost method is native */
	bool can_unload : 1; /* a frame's class can be unloaded */
	bool lacks_name : 1; /* a frame is KC_UNKNOWN_METHOD */
	u32 frame_bytes;
	u32 frame_count;
	/*
	 * kc_blob.serial of the rule's blob. No two blobs get the same number,
	 * so it shows whether the code at the address has been replaced.
	 */
	u32 serial;
	s32 original_pc_offset;
	/* The address of the Method that the bytecode or nmethod belongs to. */
	u64 method;
	/*
	 * Caches the lookup of the caller: the return address found the last
	 * time that this rule unwound a frame, and the rule for that address;
	 * or 0 and NULL. Both are cleared when @tick changes, since a rule of
	 * an earlier tick may be freed.
	 */
	u64 caller_pc;
	const struct kc_jvm_rule *caller;
	/*
	 * The ids of the frames to push (unwind/frames.h), innermost first. The
	 * unwind program's operations come after them.
	 */
	u32 frames[];
};

struct kc_jvm_cache {
	const struct kc_jvm *vm;
	struct kc_frame_sink *sink;
	u64 call_stub_return;

	struct kc_jvm_code code;
	/*
	 * Tracks the JVM's freeing of code (epoch.h). Increment the tick when
	 * kc_jvm_epoch_turns() is true for @flushes.
	 */
	struct kc_jvm_epoch flushes;
	struct kc_jvm_methods methods;
	struct kc_jvm_stubs stubs;
	struct kc_map returns, instructions, bytecodes;
	/*
	 * Rules that were replaced, but are perhaps still in use by the walk.
	 */
	KC_VEC(struct kc_jvm_rule *) retired;
	size_t bytes;
	u32 failures; /* lookups of this walk that found nothing */
	/* The frame id of KC_UNKNOWN_METHOD, or 0 until it is needed. */
	u32 unknown_frame;
};

/*
 * Whether the JVM may have freed code or classes since the sample that is being
 * unwound was taken. If so, the JVM's memory may no longer hold what the
 * sample's addresses referred to.
 */
static inline bool kc_jvm_is_late(const struct kc_jvm_cache *cache)
{
	return cache->vm->process->time <
	       max(cache->methods.unloads.since, cache->flushes.since);
}

u32 kc_jvm_unknown_frame(struct kc_jvm_cache *cache);

static inline const struct kc_op *
kc_jvm_rule_ops(const struct kc_jvm_rule *rule)
{
	return (const struct kc_op *)&rule->frames[rule->frame_count];
}

/*
 * kc_jvm_cache_clear() empties the cache. kc_jvm_cache_trim() frees the
 * replaced rules, and empties the cache only if it has grown too large. Call
 * both only between walks, since they free rules.
 */
void kc_jvm_cache_trim(struct kc_jvm_cache *cache);
void kc_jvm_cache_clear(struct kc_jvm_cache *cache);
/*
 * Drops all rules and cached frame ids, but keeps the blobs and methods that
 * were read. Call this when frame ids become invalid (unwind/frames.h).
 */
void kc_jvm_cache_forget_frames(struct kc_jvm_cache *cache);
/*
 * Drops the rules for bytecodes, and the cached classes. Call this when classes
 * have been unloaded, and increment the tick as well.
 */
void kc_jvm_cache_forget_classes(struct kc_jvm_cache *cache);

/*
 * The blob that has instructions at @pc, or NULL, as from kc_jvm_blob_at(). For
 * a newly read nmethod, also sets kc_blob.since: the time of the oldest sample
 * for which the blob is known to be valid.
 */
struct kc_blob *kc_jvm_cache_blob(struct kc_jvm_cache *cache, u64 pc);

/* The slow paths of the inline lookups below, for a cache miss. */
const struct kc_jvm_rule *kc_jvm_cache_renew(struct kc_jvm_cache *cache,
					     struct kc_map *map, u64 pc);
const struct kc_jvm_rule *kc_jvm_cache_add_bytecode(struct kc_jvm_cache *cache,
						    u64 method, u64 bytecode);

static inline const struct kc_jvm_rule *
kc_jvm_cache_find(struct kc_jvm_cache *cache, struct kc_map *map, u64 pc)
{
	const struct kc_jvm_rule *rule = kc_map_get(map, pc);

	if (likely(rule && rule->tick == cache->code.tick))
		return rule;
	return kc_jvm_cache_renew(cache, map, pc);
}

/* The rule for the return address @pc, or NULL if @pc cannot be one. */
static inline const struct kc_jvm_rule *
kc_jvm_return_rule(struct kc_jvm_cache *cache, u64 pc)
{
	return kc_jvm_cache_find(cache, &cache->returns, pc);
}

/*
 * The rule for a thread that is about to execute @pc, or NULL if no generated
 * code is there.
 */
static inline const struct kc_jvm_rule *
kc_jvm_instruction_rule(struct kc_jvm_cache *cache, u64 pc)
{
	return kc_jvm_cache_find(cache, &cache->instructions, pc);
}

/*
 * The rule for an interpreted method that has not yet reached its first
 * bytecode, or for a native method, which has none.
 */
const struct kc_jvm_rule *kc_jvm_method_rule(struct kc_jvm_cache *cache,
					     u64 method);

/*
 * The rule for the bytecode pointer @bytecode in the Method at @method, or NULL
 * if it does not point into that method.
 */
static inline const struct kc_jvm_rule *
kc_jvm_bytecode_rule(struct kc_jvm_cache *cache, u64 method, u64 bytecode)
{
	const struct kc_jvm_rule *rule =
		kc_map_get(&cache->bytecodes, bytecode);

	if (likely(rule && rule->method == method))
		return rule;
	return kc_jvm_cache_add_bytecode(cache, method, bytecode);
}

#endif
