// SPDX-License-Identifier: GPL-2.0-only
/*
 * Unwinds code without CFI, by the frame layout that prologue analysis infers
 * (prologue/layout.h), or by the frame record that the frame pointer points at:
 * a saved fp and a return address. A return address that is found either way
 * must follow a call instruction. The exceptions are returns into JIT code,
 * signal trampolines and outermost frames.
 */
#include "unwind/no_cfi.h"

#include "base/clock.h"
#include "unwind/signal_frame.h"

#define RAX 0
#define MAX_PADDING_WORDS 32
#define MAX_SCANNED_BYTES 4096

bool kc_is_return_address(struct kc_walk *walk, u64 address)
{
	struct kc_process *process = walk->rules->process;
	struct kc_unwind_rule *rule;
	struct kc_code code;
	int verdict;

	if (!kc_process_mapping(process, address - 1))
		return false;
	rule = kc_rule_cache_find(walk->rules, walk->arch, address - 1);
	if (rule->ends_call)
		return true;
	kc_code_open(&code, process, walk->arch, address - 1);
	verdict = kc_code_follows_call(&code, address);
	/*
	 * The kernel and Go push return addresses that follow no call: those of
	 * signal trampolines, and of outermost frames such as runtime.goexit.
	 */
	rule->ends_call =
		verdict > 0 || rule->kind == KC_RULE_ROOT ||
		(rule->kind == KC_RULE_GENERAL && rule->row->signal_frame) ||
		kc_is_signal_trampoline(&code, address);
	/*
	 * JIT code cannot be read once its process has exited, so an unreadable
	 * address in such code is accepted.
	 */
	return rule->ends_call ||
	       (verdict < 0 && rule->kind == KC_RULE_GENERATED);
}

enum kc_step kc_step_to_caller(struct kc_walk *walk, u64 return_address, u64 sp,
			       u64 fp)
{
	if (!kc_is_return_address(walk, kc_walk_strip(walk, return_address)))
		return KC_STEP_BROKEN;
	kc_walk_jump(walk, return_address, sp, fp);
	return KC_STEP_MORE;
}

static bool find_base(struct kc_walk *walk,
		      const struct kc_frame_layout *layout, u64 *base)
{
	*base = layout->kind == KC_LAYOUT_FROM_FP ? walk->at.fp : walk->at.sp;
	if (layout->kind != KC_LAYOUT_INDIRECT)
		return true;
	return !walk->at.sp_guessed &&
	       kc_walk_register(walk, layout->base, base) &&
	       (!layout->cfa_is_saved ||
		kc_walk_read_word(walk, *base + layout->saved_at, base));
}

static enum kc_step step_by_layout(struct kc_walk *walk,
				   const struct kc_frame_layout *layout)
{
	struct kc_cursor *at = &walk->at;
	u64 pc = at->regs[walk->arch->lr], fp = at->fp, cfa;
	enum kc_step step;

	/*
	 * No CFI row says where this frame saved registers, so clear what an
	 * earlier sample may have left in the frame's element of @walk->saves.
	 */
	walk->saves[at->depth - 1].row = NULL;
	if (!find_base(walk, layout, &cfa))
		return KC_STEP_BROKEN;
	cfa += layout->cfa_offset;
	if (at->sp_guessed && layout->fp_offset)
		cfa = at->fp - layout->fp_offset;
	if (cfa < at->sp ||
	    (!at->interrupted && (cfa == at->sp || !layout->return_offset)))
		return KC_STEP_BROKEN;
	if (layout->return_offset &&
	    !kc_walk_read_word(walk, cfa + layout->return_offset, &pc))
		return kc_walk_unreadable(walk, cfa + layout->return_offset);
	if (layout->fp_offset &&
	    !kc_walk_read_word(walk, cfa + layout->fp_offset, &fp))
		return kc_walk_unreadable(walk, cfa + layout->fp_offset);
	step = kc_step_to_caller(walk, pc, cfa, fp);
	if (step == KC_STEP_MORE)
		at->sp_guessed = layout->fp_is_callers;
	return step;
}

/*
 * A function that realigns its stack copies the return address into its frame
 * record. The caller's sp is just above the original return address, so search
 * the stack above the record for that original.
 */
static enum kc_step step_over_realigned(struct kc_walk *walk)
{
	enum kc_step step = kc_step_by_record(walk);
	u64 word = 0;

	for (int i = 0; step == KC_STEP_MORE && word != walk->at.pc; i++) {
		if (i == MAX_PADDING_WORDS ||
		    !kc_walk_read_word(walk, walk->at.sp, &word))
			return KC_STEP_BROKEN;
		walk->at.sp += walk->arch->word;
	}
	return step;
}

/*
 * Whether following fp might skip a caller. A function without a frame record
 * leaves fp pointing at the record of an outer frame. The function's own return
 * address is then on the stack below that record, or in lr. If no return
 * address is found there, the record belongs to this function.
 */
static bool record_may_skip(struct kc_walk *walk)
{
	const struct kc_cursor *at = &walk->at;
	size_t size = walk->arch->word;
	u64 word;

	if (at->fp - at->sp > MAX_SCANNED_BYTES)
		return true;
	if (at->interrupted && walk->arch->lr)
		return !kc_walk_read(walk, at->fp + size, &word) ||
		       word != at->regs[walk->arch->lr];
	for (u64 slot = at->sp; slot < at->fp; slot += size)
		if (!kc_walk_read_word(walk, slot, &word) ||
		    kc_is_return_address(walk, kc_walk_strip(walk, word)))
			return true;
	return false;
}

/*
 * Steps by a frame record that may be an outer frame's, which would skip a
 * caller. If @walk->may_skip is set, "[unknown frames]" marks the possible gap.
 * Otherwise the step is undone. It is tried even then, since the record may
 * turn out to lie beyond the sample's copy of the stack. The stack is then
 * reported as truncated rather than broken.
 */
static enum kc_step step_by_unverified_record(struct kc_walk *walk)
{
	struct kc_cursor before = walk->at;
	enum kc_step step = kc_step_by_record(walk);

	if (step != KC_STEP_MORE || walk->at.record_depth != before.depth)
		return step;
	if (!walk->may_skip) {
		walk->at = before;
		return KC_STEP_BROKEN;
	}
	if (!kc_walk_push_gap(walk))
		return KC_STEP_TRUNCATED;
	walk->at.record_depth = walk->at.depth;
	walk->at.regs_depth = walk->at.depth;
	return KC_STEP_MORE;
}

static enum kc_step step_by_own_record(struct kc_walk *walk,
				       const struct kc_frame_layout *layout)
{
	return layout->owns_record || !record_may_skip(walk) ?
		       kc_step_by_record(walk) :
		       step_by_unverified_record(walk);
}

static struct kc_frame_pc open_code(struct kc_walk *walk, struct kc_code *code)
{
	kc_code_open(code, walk->rules->process, walk->arch,
		     kc_walk_address(walk));
	return (struct kc_frame_pc){ walk->at.pc, walk->at.interrupted };
}

static const struct kc_frame_layout *layout_at(struct kc_walk *walk,
					       struct kc_unwind_rule *rule)
{
	struct kc_code code;

	if (!rule->layout) {
		struct kc_frame_pc point = open_code(walk, &code);

		rule->layout = kc_new(struct kc_frame_layout);
		*rule->layout = kc_layout_of(&code, point);
	}
	return rule->layout;
}

enum kc_step kc_step_without_cfi(struct kc_walk *walk,
				 struct kc_unwind_rule *rule)
{
	static const struct kc_frame_layout empty_frame = {
		.kind = KC_LAYOUT_FROM_SP,
		.cfa_offset = sizeof(u64),
		.return_offset = -(s32)sizeof(u64)
	};
	const struct kc_frame_layout *layout;
	enum kc_step step;

	/*
	 * On 32-bit arm, each new address needs an analysis of its entire
	 * function, so charge the analysis to @walk->fuel, the budget for
	 * unwinding one sample.
	 */
	if (walk->arch == &kc_arm32 && !rule->layout && !kc_walk_spend(walk))
		return KC_STEP_TRUNCATED;
	layout = layout_at(walk, rule);
	/* The kernel starts a program with a null frame pointer. */
	if (layout->starts_program && !walk->at.fp)
		return KC_STEP_ROOT;
	if (layout->after_sigreturn &&
	    (walk->at.depth > 1 || kc_is_in_kernel(walk)))
		return kc_step_from_sigreturn(walk);
	if (walk->arch == &kc_arm32 && layout->kind != KC_LAYOUT_ROOT)
		return kc_step_arm32(walk, layout);
	switch (layout->kind) {
	case KC_LAYOUT_UNKNOWN:
		return step_by_own_record(walk, layout);
	case KC_LAYOUT_REALIGNED:
		return step_over_realigned(walk);
	case KC_LAYOUT_ROOT:
		return KC_STEP_ROOT;
	case KC_LAYOUT_SIGNAL:
		return kc_step_over_signal(walk);
	case KC_LAYOUT_AFTER_CLONE:
		return walk->at.regs[RAX] ? step_by_layout(walk, &empty_frame) :
					    KC_STEP_ROOT;
	}
	step = layout->kind == KC_LAYOUT_NO_RECORD ?
		       KC_STEP_BROKEN :
		       step_by_layout(walk, layout);
	if (step != KC_STEP_BROKEN)
		return step;
	if (layout->starts_fiber)
		return KC_STEP_ROOT;
	return walk->may_skip ? step_by_unverified_record(walk) : step;
}

struct kc_frame_layout kc_walk_generated_layout(struct kc_walk *walk)
{
	struct kc_code code;
	struct kc_frame_pc point = open_code(walk, &code);

	return kc_layout_of_generated(&code, point);
}

/*
 * A JIT reuses addresses, so a layout is inferred again each second. If the
 * code cannot be read, as after the process has exited, the last layout stays.
 */
static struct kc_frame_layout analyze_generated(struct kc_walk *walk)
{
	u32 second = walk->rules->process->time / NSEC_PER_SEC;
	struct kc_unwind_rule *rule = kc_walk_rule(walk);
	struct kc_frame_pc point;
	struct kc_code code;

	if (rule->kind != KC_RULE_GENERATED)
		return (struct kc_frame_layout){};
	if (rule->layout && rule->layout_second == second)
		return *rule->layout;
	point = open_code(walk, &code);
	rule->layout = rule->layout ?: kc_new(struct kc_frame_layout);
	rule->layout_second = second;
	if (kc_code_at(&code, point.pc).left)
		*rule->layout = kc_analyze_generated(&code, point);
	return *rule->layout;
}

enum kc_step kc_walk_generated(struct kc_walk *walk,
			       const struct kc_frame_layout *layout)
{
	struct kc_frame_layout here = {};

	if (!layout && walk->at.interrupted)
		here = kc_walk_generated_layout(walk);
	layout = layout ?: &here;
	if (layout->kind && step_by_layout(walk, layout) == KC_STEP_MORE)
		return KC_STEP_MORE;
	if (!record_may_skip(walk))
		return kc_step_by_record(walk);
	here = analyze_generated(walk);
	if (here.kind && step_by_layout(walk, &here) == KC_STEP_MORE)
		return KC_STEP_MORE;
	return here.owns_record ? kc_step_by_record(walk) :
				  step_by_unverified_record(walk);
}
