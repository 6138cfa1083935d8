// SPDX-License-Identifier: GPL-2.0-only
/*
 * Builds and caches the rule for an address in the JVM's generated code or
 * bytecode: the frames to emit for it, and how to reach the caller. A walk is
 * the unwinding of one sample. A blob is a CodeBlob, and a draft is a rule that
 * is being built. An epoch (epoch.h) tracks a counter that the JVM increments
 * before it frees classes or code.
 */
#include "runtime/hotspot/pc_cache.h"

#include "runtime/hotspot/scope.h"

#define MAX_CACHE_BYTES (24U << 20)
#define RULE_OVERHEAD 48   /* bytes for a rule's map slot and malloc header */
#define MAX_FRAMES_KEPT 64 /* frame ids cached for each method */
#define MAX_FAILURES 128   /* failed lookups in one walk */
#define FIRST_C2_TIER 4
#define CONTINUATION "jdk.internal.vm.Continuation."

struct draft {
	struct kc_jvm_cache *cache;
	/*
	 * The JVM reuses the addresses of freed code. The code being described
	 * is known to have been at its address for samples taken at or after
	 * this time.
	 */
	u64 since;
	/* For kc_jvm_method_at(): how old a check of a method may be. */
	u32 max_age;
	struct kc_jvm_rule rule;
	u32 frames[KC_JVM_MAX_INLINED];
	struct kc_program program;
};

static void start_draft(struct draft *draft, struct kc_jvm_cache *cache)
{
	draft->cache = cache;
	draft->since = 0;
	draft->max_age = 0;
	draft->rule = (struct kc_jvm_rule){};
	draft->program.end = KC_PROGRAM_NONE;
	draft->program.count = 0;
}

static size_t cached_bytes(const struct kc_jvm_cache *cache)
{
	return cache->bytes + cache->code.bytes + cache->methods.bytes;
}

/*
 * Whether the cache has grown far past its limit during this walk, or too many
 * of the walk's lookups have failed. Either should happen only if the JVM's
 * memory is corrupt or hostile.
 */
static bool is_spent(const struct kc_jvm_cache *cache)
{
	return cached_bytes(cache) > 2 * MAX_CACHE_BYTES ||
	       cache->failures > MAX_FAILURES;
}

static const struct kc_jvm_rule *fail(struct kc_jvm_cache *cache)
{
	cache->failures++;
	return NULL;
}

static struct kc_jvm_method *method_at(struct kc_jvm_cache *cache, u64 address,
				       u32 max_age)
{
	if (is_spent(cache))
		return NULL;
	return kc_jvm_method_at(&cache->methods, cache->vm, address,
				cache->code.tick, max_age);
}

static void retire(struct kc_jvm_cache *cache, struct kc_jvm_rule *rule)
{
	if (rule)
		*kc_vec_add(&cache->retired) = rule;
}

static const struct kc_jvm_rule *publish(const struct draft *draft,
					 struct kc_map *map, u64 key)
{
	size_t frames = draft->rule.frame_count * sizeof(u32);
	size_t ops = draft->program.count * sizeof(struct kc_op);
	size_t size = sizeof(struct kc_jvm_rule) +
		      max(frames + ops, KC_JVM_LEAST_FRAMES * sizeof(u32));
	struct kc_jvm_rule *rule = kc_calloc(1, size);

	*rule = draft->rule;
	rule->program_end = draft->program.end;
	rule->op_count = draft->program.count;
	memcpy(rule->frames, draft->frames, frames);
	memcpy(&rule->frames[rule->frame_count], draft->program.ops, ops);
	retire(draft->cache, kc_map_put(map, key, rule));
	draft->cache->bytes += size + RULE_OVERHEAD;
	return rule;
}

static void add_frame(struct draft *draft, struct kc_named_frame frame)
{
	struct kc_frame_sink *sink = draft->cache->sink;

	draft->frames[draft->rule.frame_count++] = sink->named(sink, &frame);
}

/*
 * A method is inlined at many addresses, and interning a frame is slow, so each
 * method caches its frame ids.
 */
static void add_line(struct draft *draft, struct kc_jvm_method *method,
		     enum kc_frame_kind kind, u32 line)
{
	u32 *id = &draft->frames[draft->rule.frame_count];

	kc_vec_for_each(frame, &method->frames) {
		if (frame->line == line && frame->kind == kind) {
			*id = frame->id;
			draft->rule.frame_count++;
			return;
		}
	}
	add_frame(draft,
		  (struct kc_named_frame){ kind, method->name,
					   *method->file ? method->file : NULL,
					   line, KC_LANGUAGE_JAVA });
	if (method->frames.count < MAX_FRAMES_KEPT) {
		*kc_vec_add(&method->frames) =
			(struct kc_jvm_frame){ line, *id, kind };
		draft->cache->bytes += 2 * sizeof(struct kc_jvm_frame);
	}
}

static void add_stub(struct draft *draft, const char *name)
{
	add_frame(draft,
		  (struct kc_named_frame){ .kind = KC_FRAME_STUB,
					   .name = name,
					   .language = KC_LANGUAGE_JAVA });
}

u32 kc_jvm_unknown_frame(struct kc_jvm_cache *cache)
{
	if (!cache->unknown_frame)
		cache->unknown_frame =
			kc_marker_frame(cache->sink, KC_UNKNOWN_METHOD);
	return cache->unknown_frame;
}

static bool add_unknown(struct draft *draft)
{
	draft->rule.lacks_name = true;
	draft->frames[draft->rule.frame_count++] =
		kc_jvm_unknown_frame(draft->cache);
	return true;
}

/*
 * Whether @method, and the code that refers to it, are known to have been at
 * their addresses when the sample was taken. The JVM may have freed what was
 * there and reused the memory. The code is valid for samples from @draft->since
 * on, and the method from @method->since on. Those times were set when each was
 * read, and kc_jvm_epoch_prove() may later have shown that nothing was freed
 * after some earlier time. So an older sample is also compared with the epochs'
 * current @since.
 */
static bool is_proven(const struct draft *draft,
		      const struct kc_jvm_method *method)
{
	const struct kc_jvm_cache *cache = draft->cache;
	u64 time = cache->vm->process->time;

	if (time < draft->since && kc_jvm_is_late(cache))
		return false;
	return time >= method->since ||
	       (method->is_permanent && time >= cache->methods.unloads.since);
}

static bool add_method(struct draft *draft, enum kc_frame_kind kind,
		       u64 address, s32 bci)
{
	struct kc_jvm_cache *cache = draft->cache;
	struct kc_jvm_method *method =
		method_at(cache, address, draft->max_age);

	if (draft->rule.frame_count == KC_JVM_MAX_INLINED)
		return false;
	/*
	 * In compiled code, a missing method may have been unloaded since the
	 * sample, so the frame is kept, as an unknown method. But what looks
	 * like an interpreter frame may hold any word in place of a Method
	 * pointer, so such a frame is rejected.
	 */
	if (!method)
		return kind != KC_FRAME_INTERPRETED && kc_jvm_is_late(cache) &&
		       add_unknown(draft);
	if (!draft->rule.frame_count) {
		draft->rule.is_native = !method->code_length;
		draft->rule.runs_continuation =
			!strcmp(method->name, CONTINUATION "run");
		draft->rule.yields_continuation =
			!strcmp(method->name, CONTINUATION "yield0");
	}
	draft->rule.enters_continuation =
		!strcmp(method->name, CONTINUATION "enter");
	if (!is_proven(draft, method))
		return add_unknown(draft);
	if (bci < KC_JVM_ENTRY_BCI || bci > (s32)method->code_length)
		return false;
	draft->rule.can_unload |= !method->is_permanent;
	add_line(draft, method, kind, kc_jvm_method_line(method, bci));
	return true;
}

static enum kc_frame_kind compiler_of(const struct kc_blob *blob)
{
	return blob->header.tier && blob->header.tier < FIRST_C2_TIER ?
		       KC_FRAME_C1 :
		       KC_FRAME_JIT;
}

static bool add_own_method(struct draft *draft, const struct kc_blob *blob)
{
	return add_method(draft, compiler_of(blob), blob->header.method,
			  KC_JVM_ENTRY_BCI);
}

static bool add_scopes(struct draft *draft, const struct kc_blob *blob,
		       size_t index)
{
	struct kc_jvm_scope scope = { .caller =
					      blob->scopes->positions[index] };

	do {
		if (!kc_jvm_scope_at(draft->cache->vm, blob->scopes,
				     scope.caller, &scope) ||
		    !add_method(draft,
				scope.caller ? KC_FRAME_INLINED :
					       compiler_of(blob),
				scope.method, scope.bci))
			return false;
	} while (scope.caller);
	/*
	 * The outermost scope must be the nmethod's own Method. When a class is
	 * unloaded, the JVM clears that pointer before it frees the nmethod.
	 * Such an nmethod is accepted only if one of its frames is unknown, as
	 * is expected after a class was unloaded.
	 */
	return blob->header.method ? scope.method == blob->header.method :
				     draft->rule.lacks_name;
}

static void analyze(struct draft *draft, const struct kc_blob *blob, u64 pc)
{
	const struct kc_jvm *vm = draft->cache->vm;
	struct kc_region region = {
		.begin = blob->header.code.begin,
		.end = blob->header.code.end,
		.frame_registers = vm->abi->frame_registers,
		.wanted_registers =
			draft->rule.is_adapter ? BIT(vm->quirks.sender_sp) : 0,
	};

	if (blob->kind == KC_BLOB_INTERPRETER) {
		region.kind = KC_REGION_INTERPRETER;
	} else if (blob->kind == KC_BLOB_COMPILED) {
		region.kind = KC_REGION_COMPILED;
		region.frame_complete = blob->header.frame_complete;
		region.call_offsets = blob->scopes->pc_offsets;
		region.call_count = blob->scopes->count;
		region.in_frame = blob->in_frame;
		region.frame_bytes = blob->header.frame_bytes;
	}
	kc_jvm_analyze(vm->process, vm->isa, &region, pc, &draft->program);
}

static bool follows_call(const struct kc_jvm *vm, u64 pc)
{
	return vm->isa->ends_with_call(kc_jvm_pointer(vm, pc - sizeof(u64)));
}

/*
 * Whether the frame is at least partly popped, judging by the draft's unwind
 * program: the register operations that lead from the instruction to the
 * method's return (see prologue.h).
 */
static bool in_epilogue(const struct draft *draft)
{
	u8 sp = draft->cache->vm->isa->sp;
	s64 popped = 0;

	if (draft->program.end < KC_PROGRAM_RETURNS)
		return false;
	for (size_t i = 0; i < draft->program.count; i++) {
		const struct kc_op *op = &draft->program.ops[i];

		if (op->kind == KC_OP_ADD && op->reg == sp)
			popped += op->operand;
	}
	return popped < draft->rule.frame_bytes;
}

/*
 * Drafts the rule for a compiled method whose frame may be half built. @inside
 * is an address within the instruction that is executing: @pc itself, or one
 * less if @pc is a return address. That instruction belongs to the first PcDesc
 * above @inside.
 */
static bool draft_in_compiled(struct draft *draft, const struct kc_blob *blob,
			      u64 pc, u64 inside)
{
	const struct kc_blob_header *header = &blob->header;
	size_t index = kc_first_offset_from(blob->scopes->pc_offsets,
					    blob->scopes->count,
					    inside + 1 - header->code.begin);

	draft->rule.kind = KC_JVM_RULE_IN_COMPILED;
	draft->rule.is_trampoline = pc >= header->stubs;
	analyze(draft, blob, pc);
	if (inside < header->frame_complete || index == blob->scopes->count ||
	    in_epilogue(draft))
		return add_own_method(draft, blob);
	return add_scopes(draft, blob, index);
}

static bool draft_compiled_return(struct draft *draft,
				  const struct kc_blob *blob, u64 pc)
{
	const struct kc_jvm_scopes *scopes = blob->scopes;
	const struct kc_blob_header *header = &blob->header;
	u64 offset = pc - header->code.begin;
	size_t index =
		kc_first_offset_from(scopes->pc_offsets, scopes->count, offset);

	if (pc == header->deopt_handlers[0] ||
	    pc == header->deopt_handlers[1]) {
		draft->rule.kind = KC_JVM_RULE_DEOPTIMIZED;
		draft->rule.original_pc_offset = header->original_pc_offset;
		return true;
	}
	if (index < scopes->count && scopes->pc_offsets[index] == offset &&
	    pc >= header->frame_complete) {
		draft->rule.kind = KC_JVM_RULE_CALL;
		return add_scopes(draft, blob, index);
	}
	/*
	 * A leaf call has no debug information, since the JVM never walks the
	 * stack during one.
	 */
	return follows_call(draft->cache->vm, pc) &&
	       draft_in_compiled(draft, blob, pc, pc - 1);
}

static bool draft_stub(struct draft *draft, const struct kc_blob *blob, u64 pc,
		       bool returning)
{
	struct kc_jvm_cache *cache = draft->cache;
	KC_BUFFER(name);

	if (returning && pc == cache->call_stub_return) {
		draft->rule.kind = KC_JVM_RULE_ENTRY;
		add_stub(draft, "call_stub");
		return true;
	}
	if (strstr(blob->name, "(continuation")) {
		draft->rule.kind = KC_JVM_RULE_CONTINUATION;
	} else {
		if (returning && !follows_call(cache->vm, pc))
			return false;
		draft->rule.kind = KC_JVM_RULE_IN_STUB;
		draft->rule.is_adapter = strstr(blob->name, "C2I");
		draft->rule.rebuilds_callers =
			!strcmp(blob->name, "DeoptimizationBlob") ||
			!strcmp(blob->name, "UncommonTrapBlob");
		analyze(draft, blob, pc);
	}
	if (!kc_jvm_stub_name(&cache->stubs, cache->vm, pc, &name))
		kc_buffer_add_text(&name, blob->name);
	add_stub(draft, kc_buffer_text(&name));
	return true;
}

/* Gives a compiled method what its rules are made from. False on failure. */
static bool prepare_compiled(struct kc_jvm_cache *cache, struct kc_blob *blob)
{
	size_t size = (blob->header.code.end - blob->header.code.begin) / 8 + 1;

	if (!blob->header.frame_bytes ||
	    !kc_jvm_scopes_of(&cache->code, cache->vm, blob))
		return false;
	if (!blob->in_frame) {
		blob->in_frame = kc_calloc(1, size);
		cache->code.bytes += size;
	}
	return true;
}

static bool draft_code(struct draft *draft, struct kc_blob *blob, u64 pc,
		       bool returning)
{
	struct kc_jvm_cache *cache = draft->cache;

	switch (blob->kind) {
	case KC_BLOB_COMPILED:
		if (!prepare_compiled(cache, blob))
			return false;
		return returning ? draft_compiled_return(draft, blob, pc) :
				   draft_in_compiled(draft, blob, pc, pc);
	case KC_BLOB_WRAPPER:
		draft->rule.kind = KC_JVM_RULE_IN_WRAPPER;
		analyze(draft, blob, pc);
		return (!returning || follows_call(cache->vm, pc)) &&
		       add_own_method(draft, blob);
	case KC_BLOB_INTERPRETER:
		draft->rule.kind = returning ? KC_JVM_RULE_INTERPRETER :
					       KC_JVM_RULE_IN_INTERPRETER;
		if (!returning)
			analyze(draft, blob, pc);
		return true;
	default:
		return draft_stub(draft, blob, pc, returning);
	}
}

/*
 * Returns the blob at @pc. For newly read compiled code, also sets blob->since,
 * the time of the oldest sample for which the blob is known to be valid. That
 * time depends on the epochs of both code and classes, since unloading a class
 * can free its code without a pass of the JVM's code cache sweeper.
 */
struct kc_blob *kc_jvm_cache_blob(struct kc_jvm_cache *cache, u64 pc)
{
	struct kc_jvm_epoch *unloads = &cache->methods.unloads;
	u32 newest = cache->code.last_serial;
	struct kc_blob *blob = kc_jvm_blob_at(&cache->code, cache->vm, pc);

	if (blob && blob->serial > newest && blob->header.compile_id) {
		kc_jvm_epoch_poll(unloads, cache->vm->process);
		kc_jvm_epoch_poll(&cache->flushes, cache->vm->process);
		blob->since = max(kc_jvm_epoch_stable_since(unloads),
				  kc_jvm_epoch_stable_since(&cache->flushes));
	}
	return blob;
}

/*
 * Whether the cached @rule is still valid for @blob. Each blob that is read
 * from the JVM gets a new serial number, so the same number means the same
 * code, and the rule's names still apply. There are two exceptions. A rule that
 * lacks a name is rebuilt, since the name may be known for a later sample. A
 * rule whose class can be unloaded is rebuilt once the JVM has exited, since
 * the JVM may have unloaded the class unnoticed.
 */
static bool still_holds(const struct kc_jvm_cache *cache,
			const struct kc_jvm_rule *rule,
			const struct kc_blob *blob)
{
	return rule->serial == blob->serial && !rule->lacks_name &&
	       !(rule->can_unload && cache->methods.unloads.gone);
}

const struct kc_jvm_rule *kc_jvm_cache_renew(struct kc_jvm_cache *cache,
					     struct kc_map *map, u64 pc)
{
	struct kc_jvm_rule *old = kc_map_get(map, pc);
	struct kc_blob *blob;
	struct draft draft;

	if (is_spent(cache))
		return NULL;
	blob = kc_jvm_cache_blob(cache, pc);
	if (!blob)
		return fail(cache);
	if (old && still_holds(cache, old, blob)) {
		old->tick = cache->code.tick;
		old->caller_pc = 0;
		old->caller = NULL;
		return old;
	}
	start_draft(&draft, cache);
	draft.since = blob->since;
	/*
	 * The JVM frees no redefined method while code that refers to it can
	 * run. So a check of a method holds for as long as the blob does, if it
	 * was made at a later tick than the blob's first.
	 */
	draft.max_age = max(cache->code.tick - blob->first_tick, 1U) - 1;
	draft.rule.method = blob->header.method;
	draft.rule.tick = cache->code.tick;
	draft.rule.serial = blob->serial;
	draft.rule.frame_bytes = blob->header.frame_bytes;
	if (!draft_code(&draft, blob, pc, map == &cache->returns))
		return fail(cache);
	return publish(&draft, map, pc);
}

static const struct kc_jvm_rule *add_interpreted(struct kc_jvm_cache *cache,
						 u64 key, u64 method, s32 bci)
{
	struct draft draft;

	start_draft(&draft, cache);
	draft.rule.kind = KC_JVM_RULE_BYTECODE;
	draft.rule.method = method;
	if (!add_method(&draft, KC_FRAME_INTERPRETED, method, bci))
		return NULL;
	return publish(&draft, &cache->bytecodes, key);
}

const struct kc_jvm_rule *kc_jvm_method_rule(struct kc_jvm_cache *cache,
					     u64 method)
{
	/*
	 * The key is inverted, so that it cannot collide with the keys that are
	 * addresses of bytecodes.
	 */
	u64 key = ~method;
	const struct kc_jvm_rule *rule = kc_map_get(&cache->bytecodes, key);

	if (rule && rule->method == method)
		return rule;
	return add_interpreted(cache, key, method, KC_JVM_ENTRY_BCI);
}

const struct kc_jvm_rule *kc_jvm_cache_add_bytecode(struct kc_jvm_cache *cache,
						    u64 method, u64 bytecode)
{
	const struct kc_jvm_method *known = method_at(cache, method, 0);

	if (!known)
		return fail(cache);
	if (bytecode - known->code < known->code_length)
		return add_interpreted(cache, bytecode, method,
				       bytecode - known->code);
	if (!known->code_length && (!bytecode || bytecode == known->code))
		return kc_jvm_method_rule(cache, method);
	return NULL;
}

static void free_retired(struct kc_jvm_cache *cache)
{
	kc_vec_for_each(rule, &cache->retired)
		free(*rule);
	kc_vec_free(&cache->retired);
}

void kc_jvm_cache_trim(struct kc_jvm_cache *cache)
{
	cache->failures = 0;
	if (cached_bytes(cache) > MAX_CACHE_BYTES)
		kc_jvm_cache_clear(cache);
	else if (cache->retired.count)
		free_retired(cache);
}

void kc_jvm_cache_forget_classes(struct kc_jvm_cache *cache)
{
	kc_map_free(&cache->bytecodes, free);
	kc_jvm_methods_forget_classes(&cache->methods);
}

void kc_jvm_cache_forget_frames(struct kc_jvm_cache *cache)
{
	struct kc_jvm_method *method;

	kc_map_for_each(method, &cache->methods.methods)
		kc_vec_free(&method->frames);
	free_retired(cache);
	kc_map_free(&cache->returns, free);
	kc_map_free(&cache->instructions, free);
	kc_map_free(&cache->bytecodes, free);
	cache->unknown_frame = 0;
	cache->bytes = 0;
}

void kc_jvm_cache_clear(struct kc_jvm_cache *cache)
{
	kc_jvm_cache_forget_frames(cache);
	kc_jvm_code_clear(&cache->code);
	kc_jvm_methods_clear(&cache->methods);
}
