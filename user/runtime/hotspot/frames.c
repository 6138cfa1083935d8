// SPDX-License-Identifier: GPL-2.0-only
/*
 * Unwinds single frames of HotSpot's compiled methods, interpreter and stubs.
 *
 * The cursor, walk->at, is the frame that unwinding has reached. A rule
 * (pc_cache.h) says which frames to emit for an address, and how to reach the
 * caller. Where a frame may be half built, the rule has an unwind program
 * (prologue.h): a few register operations, which a struct kc_machine runs.
 */
#include "runtime/hotspot/frames.h"

#include "runtime/hotspot/machine.h"

#define WORD 8
/* The size of a frame record: a saved fp, and a return address above it. */
#define RECORD_BYTES (2 * WORD)
/* Byte offsets from fp of two slots in an interpreter frame. */
#define SENDER_SP (-1 * WORD)
#define METHOD (-3 * WORD)

bool kc_jvm_push_rule(struct kc_walk *walk, const struct kc_jvm_rule *rule)
{
	u32 depth = walk->at.depth, count = rule->frame_count;

	if (unlikely(depth + count > KC_MAX_DEPTH))
		return false;
	for (u32 i = 0; i < count; i++)
		walk->frames[depth + i] = rule->frames[i];
	walk->at.depth = depth + count;
	return true;
}

/*
 * Moves the cursor to the caller, whose fp and pc are in the frame record at
 * @record, and whose sp is @sp.
 */
static inline enum kc_step leave(struct kc_walk *walk, u64 record, u64 sp)
{
	u64 fp, pc;

	if (unlikely(!kc_walk_read(walk, record + WORD, &pc) ||
		     !kc_walk_read(walk, record, &fp)))
		return kc_walk_unreadable(walk, record);
	kc_walk_jump(walk, pc, sp, fp);
	return KC_STEP_MORE;
}

static inline enum kc_step leave_sized(struct kc_walk *walk,
				       const struct kc_jvm_rule *rule)
{
	u64 sp = walk->at.sp + rule->frame_bytes;

	if (unlikely(!kc_jvm_push_rule(walk, rule)))
		return KC_STEP_TRUNCATED;
	return leave(walk, sp - RECORD_BYTES, sp);
}

/*
 * Returns the sp of the caller of the interpreter frame at @fp. Normally that
 * is @sender_sp, the caller's sp from before the interpreter added locals. On
 * arm64, an interpreted caller's @sender_sp may lie below this frame's record,
 * so return the address just above the record instead. That is inexact, but an
 * interpreted caller is unwound by fp, and not by sp.
 */
static u64 sp_above_interpreted(u64 fp, u64 sender_sp)
{
	return max(sender_sp, fp + RECORD_BYTES);
}

static u64 bytecode_slot(const struct kc_jvm_walker *walker, u64 fp)
{
	return fp + walker->cache->vm->quirks.bytecode_slot * WORD;
}

const struct kc_jvm_rule *kc_jvm_interpreted_rule(struct kc_jvm_walker *walker,
						  u64 fp)
{
	u64 method, bytecode;

	if (!kc_walk_read(walker->walk, fp + METHOD, &method) ||
	    !kc_walk_read(walker->walk, bytecode_slot(walker, fp), &bytecode))
		return NULL;
	return kc_jvm_bytecode_rule(walker->cache, method, bytecode);
}

/*
 * Pushes an interpreter frame. @rule is NULL if its method is unknown. Such a
 * frame can be unwound but not validated, so it is accepted only if there is a
 * reason why the method is missing: deoptimization is rebuilding the frame, or
 * the JVM may have unloaded the class since the sample.
 */
static inline enum kc_step push_interpreted(struct kc_jvm_walker *walker,
					    const struct kc_jvm_rule *rule)
{
	u32 frame;

	if (likely(rule)) {
		walker->rebuilding = false;
		frame = rule->frames[0];
	} else if (walker->rebuilding || kc_jvm_is_late(walker->cache)) {
		frame = kc_jvm_unknown_frame(walker->cache);
	} else {
		return KC_STEP_BROKEN;
	}
	return kc_walk_push(walker->walk, frame) ? KC_STEP_MORE :
						   KC_STEP_TRUNCATED;
}

enum kc_step kc_jvm_step_interpreted(struct kc_jvm_walker *walker)
{
	struct kc_walk *walk = walker->walk;
	u64 fp = walk->at.fp, sender_sp;
	enum kc_step step;

	if (fp <= walk->at.sp || fp % WORD)
		return KC_STEP_BROKEN;
	if (!kc_walk_read(walk, fp + SENDER_SP, &sender_sp))
		return kc_walk_unreadable(walk, fp + SENDER_SP);
	step = push_interpreted(walker, kc_jvm_interpreted_rule(walker, fp));
	if (unlikely(step != KC_STEP_MORE))
		return step;
	return leave(walk, fp, sp_above_interpreted(fp, sender_sp));
}

static enum kc_step leave_deoptimized(struct kc_jvm_walker *walker,
				      const struct kc_jvm_rule *handler)
{
	struct kc_walk *walk = walker->walk;
	u64 slot = walk->at.sp + handler->original_pc_offset, pc;
	const struct kc_jvm_rule *rule;

	if (!kc_walk_read(walk, slot, &pc))
		return kc_walk_unreadable(walk, slot);
	rule = kc_jvm_return_rule(walker->cache, kc_walk_strip(walk, pc));
	if (!rule || rule->kind != KC_JVM_RULE_CALL ||
	    rule->serial != handler->serial)
		return KC_STEP_BROKEN;
	return leave_sized(walk, rule);
}

/*
 * Returns the cached rule for @pc, which is the return address of a frame whose
 * own rule is @rule. Returns NULL if the rule for @pc is not cached, or must be
 * revalidated. Most methods are called from the same place as last time, so the
 * result is also stored in @rule, which saves a lookup the next time.
 */
static inline const struct kc_jvm_rule *
caller_of(const struct kc_jvm_cache *cache, const struct kc_jvm_rule *rule,
	  u64 pc)
{
	struct kc_jvm_rule *callee = (struct kc_jvm_rule *)rule;
	const struct kc_jvm_rule *caller;

	if (likely(rule->caller_pc == pc))
		return rule->caller;
	caller = kc_map_probe(&cache->returns, pc)->value;
	if (!caller || caller->tick != cache->code.tick)
		return NULL;
	callee->caller_pc = pc;
	callee->caller = caller;
	return caller;
}

/*
 * The fast path. Most frames are calls in compiled code whose rules are cached.
 * This loop unwinds such frames, and keeps its own state in registers. It
 * pushes a frame only if the caller's rule is cached too. Returns the rule of
 * the frame at which kc_jvm_step_calls() must continue.
 */
static noinline const struct kc_jvm_rule *
fast_path(struct kc_jvm_walker *walker, const struct kc_jvm_rule *rule)
{
	struct kc_walk *walk = walker->walk;
	const u64 keep = ~walk->pointer_auth_mask, words = walk->window_words;
	const u8 *window = walk->window;
	u32 *start = &walk->frames[walk->at.depth], *next = start;
	const u32 *limit = &walk->frames[KC_MAX_DEPTH - KC_JVM_MAX_INLINED];
	/*
	 * The offset in @window, the sample's copy of the stack, of the return
	 * address that was read last.
	 */
	u64 at = walk->at.sp - WORD - walk->window_address, pc = 0, fp;
	u32 steps = 0;

	if (walk->at.sp - walk->window_address >= words)
		return rule;
	while (rule->kind == KC_JVM_RULE_CALL &&
	       at + rule->frame_bytes < words && next < limit) {
		const struct kc_jvm_rule *caller;

		memcpy(&pc, window + at + rule->frame_bytes, sizeof(pc));
		caller = caller_of(walker->cache, rule, pc & keep);
		if (unlikely(!caller))
			break;
		memcpy(next, rule->frames, KC_JVM_LEAST_FRAMES * sizeof(*next));
		for (u32 i = KC_JVM_LEAST_FRAMES;
		     unlikely(i < rule->frame_count); i++)
			next[i] = rule->frames[i];
		next += rule->frame_count;
		at += rule->frame_bytes;
		rule = caller;
		steps++;
	}
	if (steps) {
		memcpy(&pc, window + at, sizeof(pc));
		memcpy(&fp, window + at - WORD, sizeof(fp));
		walk->at.depth += next - start;
		kc_walk_jump(walk, pc, walk->window_address + at + WORD, fp);
		walker->validated += steps;
	}
	return rule;
}

enum kc_step kc_jvm_step_calls(struct kc_jvm_walker *walker,
			       const struct kc_jvm_rule **cursor_rule)
{
	const struct kc_jvm_rule *rule = *cursor_rule;
	struct kc_jvm_cache *cache = walker->cache;
	struct kc_walk *walk = walker->walk;
	enum kc_step step;

	do {
		if (rule->kind == KC_JVM_RULE_CALL)
			rule = fast_path(walker, rule);
		if (rule->kind == KC_JVM_RULE_CALL) {
			step = leave_sized(walk, rule);
		} else if (rule->kind == KC_JVM_RULE_INTERPRETER) {
			step = kc_jvm_step_interpreted(walker);
		} else if (rule->kind == KC_JVM_RULE_DEOPTIMIZED) {
			step = leave_deoptimized(walker, rule);
		} else {
			*cursor_rule = rule;
			return KC_STEP_MORE;
		}
		if (unlikely(step != KC_STEP_MORE))
			return step;
		walker->validated++;
		rule = kc_jvm_return_rule(cache, walk->at.pc);
	} while (rule);
	return KC_STEP_BROKEN;
}

static enum kc_step leave_by_pointer(struct kc_walk *walk,
				     const struct kc_jvm_rule *rule)
{
	u64 fp = walk->at.fp;

	if (fp < walk->at.sp || fp % WORD)
		return KC_STEP_BROKEN;
	if (!kc_jvm_push_rule(walk, rule))
		return KC_STEP_TRUNCATED;
	return leave(walk, fp, fp + RECORD_BYTES);
}

enum kc_step kc_jvm_step_entry(struct kc_jvm_walker *walker,
			       const struct kc_jvm_rule *rule, u64 *anchor)
{
	const struct kc_jvm *vm = walker->cache->vm;
	struct kc_walk *walk = walker->walk;
	u64 slot = walk->at.fp + vm->abi->call_wrapper_offset, wrapper;

	if (!kc_walk_read(walk, slot, &wrapper))
		return kc_walk_unreadable(walk, slot);
	/*
	 * This frame is the call stub, through which the JVM's C++ code calls
	 * Java. The JavaCallWrapper is a local variable of that C++ caller, so
	 * its address must be above fp.
	 */
	if (wrapper <= walk->at.fp)
		return KC_STEP_BROKEN;
	*anchor = wrapper + kc_jvm_at(vm, JVM_WRAPPER_ANCHOR);
	return leave_by_pointer(walk, rule);
}

/*
 * Moves the cursor to the caller at @pc that the unwind program has computed.
 * @sp is the number of the register in @machine that holds the caller's sp.
 */
static enum kc_step arrive(struct kc_jvm_walker *walker,
			   const struct kc_machine *machine, u64 pc, u8 sp)
{
	const struct kc_isa *isa = walker->cache->vm->isa;
	struct kc_walk *walk = walker->walk;

	if (!kc_machine_knows(machine, sp) ||
	    !kc_machine_knows(machine, isa->fp))
		return KC_STEP_BROKEN;
	/*
	 * Code that has made a call has a frame, so its caller's sp is higher.
	 * Only code that was interrupted, by the sample or a signal, can have
	 * no frame at all.
	 */
	if (machine->regs[sp] <= walk->at.sp && !walk->at.interrupted)
		return KC_STEP_BROKEN;
	kc_walk_jump(walk, pc, machine->regs[sp], machine->regs[isa->fp]);
	return KC_STEP_MORE;
}

static enum kc_step why_not(const struct kc_machine *machine)
{
	return machine->unreadable ?
		       kc_walk_unreadable(machine->walk, machine->unreadable) :
		       KC_STEP_BROKEN;
}

/*
 * As leave(), but reads through @machine. An unwind program may simulate
 * instructions that the thread has yet to run, so the frame record may exist
 * only among @machine's simulated stores, and not on the sampled stack.
 */
static enum kc_step leave_in_machine(struct kc_jvm_walker *walker,
				     struct kc_machine *machine, u64 record,
				     u64 sp)
{
	const struct kc_isa *isa = walker->cache->vm->isa;
	u64 pc;

	if (!kc_machine_load(machine, record + WORD, &pc) ||
	    !kc_machine_load(machine, record, &machine->regs[isa->fp]))
		return why_not(machine);
	machine->known |= BIT(isa->sp) | BIT(isa->fp);
	machine->regs[isa->sp] = sp;
	return arrive(walker, machine, pc, isa->sp);
}

/*
 * Returns the rule for the method that the interpreter is running, or NULL. The
 * interpreter keeps the bytecode pointer in a register, and saves it in the
 * frame for calls. While the frame is being built, neither the register nor the
 * slot is set, and only the method is known.
 */
static const struct kc_jvm_rule *running_rule(struct kc_jvm_walker *walker,
					      const struct kc_machine *machine,
					      u64 method, u64 fp)
{
	const struct kc_jvm_rule *rule = NULL;
	struct kc_walk *walk = walker->walk;
	const struct kc_cursor *at = &walk->at;
	u64 bytecode = at->regs[walker->cache->vm->abi->bytecode_register];
	u64 slot = bytecode_slot(walker, fp);

	if (at->interrupted)
		rule = kc_jvm_bytecode_rule(walker->cache, method, bytecode);
	if (!rule && fp == at->fp && slot >= at->sp &&
	    kc_walk_read(walk, slot, &bytecode))
		rule = kc_jvm_bytecode_rule(walker->cache, method, bytecode);
	if (!rule && (machine->store_count || slot < at->sp))
		rule = kc_jvm_method_rule(walker->cache, method);
	return rule;
}

static enum kc_step leave_running(struct kc_jvm_walker *walker,
				  struct kc_machine *machine)
{
	u8 fp_register = walker->cache->vm->isa->fp;
	u64 fp, method, sender_sp;
	enum kc_step step;

	if (!kc_machine_knows(machine, fp_register))
		return KC_STEP_BROKEN;
	fp = machine->regs[fp_register];
	if (!kc_machine_load(machine, fp + METHOD, &method) ||
	    !kc_machine_load(machine, fp + SENDER_SP, &sender_sp))
		return why_not(machine);
	step = push_interpreted(walker,
				running_rule(walker, machine, method, fp));
	if (step != KC_STEP_MORE)
		return step;
	return leave_in_machine(walker, machine, fp,
				sp_above_interpreted(fp, sender_sp));
}

static noinline enum kc_step leave_by_program(struct kc_jvm_walker *walker,
					      const struct kc_jvm_rule *rule,
					      u8 sp_register)
{
	const struct kc_isa *isa = walker->cache->vm->isa;
	bool in_frame = rule->program_end == KC_PROGRAM_IN_FRAME;
	struct kc_machine machine;
	u64 sp;

	if (rule->program_end == KC_PROGRAM_NONE)
		return KC_STEP_BROKEN;
	kc_machine_run(&machine, walker->walk, isa, rule);
	if (in_frame && rule->kind == KC_JVM_RULE_IN_INTERPRETER)
		return leave_running(walker, &machine);
	if (!kc_machine_knows(&machine, in_frame ? isa->sp : KC_ISA_RETURN))
		return why_not(&machine);
	if ((in_frame || !rule->is_trampoline) &&
	    !kc_jvm_push_rule(walker->walk, rule))
		return KC_STEP_TRUNCATED;
	if (!in_frame)
		return arrive(walker, &machine, machine.regs[KC_ISA_RETURN],
			      sp_register);
	sp = machine.regs[isa->sp] + rule->frame_bytes;
	return leave_in_machine(walker, &machine, sp - RECORD_BYTES, sp);
}

/*
 * Whether the frame record at fp may be the current code's own. Frameless code
 * leaves fp at the record of an interpreter frame or of the call stub, perhaps
 * far above, and returning through that record would skip frames.
 */
static bool may_own_record(struct kc_jvm_walker *walker)
{
	struct kc_walk *walk = walker->walk;
	u64 pc;

	return kc_walk_read(walk, walk->at.fp + WORD, &pc) &&
	       kc_span_has(walker->cache->code.span, kc_walk_strip(walk, pc)) &&
	       !kc_jvm_interpreted_rule(walker, walk->at.fp);
}

enum kc_step kc_jvm_step_by(struct kc_jvm_walker *walker,
			    const struct kc_jvm_rule *rule,
			    enum kc_jvm_strategy strategy)
{
	const struct kc_jvm *vm = walker->cache->vm;

	switch (strategy) {
	case KC_JVM_BY_PROGRAM:
		return leave_by_program(walker, rule, vm->isa->sp);
	case KC_JVM_BY_SENDER:
		return leave_by_program(walker, rule, vm->quirks.sender_sp);
	case KC_JVM_BY_FRAME:
		if (rule->kind == KC_JVM_RULE_IN_INTERPRETER)
			return kc_jvm_step_interpreted(walker);
		return rule->frame_bytes ? leave_sized(walker->walk, rule) :
					   KC_STEP_BROKEN;
	default:
		return may_own_record(walker) ?
			       leave_by_pointer(walker->walk, rule) :
			       KC_STEP_BROKEN;
	}
}
