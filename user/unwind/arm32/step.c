// SPDX-License-Identifier: GPL-2.0-only
/*
 * Unwinds a 32-bit arm frame by the layout that prologue.c infers, which says
 * where the CFA and the saved registers are. The cursor, walk->at, has the
 * registers of the frame that unwinding has reached. After a step to the
 * caller, the cursor has the caller's sp, fp and r7. Its lr holds the return
 * address, whose lowest bit is set for Thumb code. A step by CFI sets the same
 * registers.
 */
#include "unwind/arm32/prologue.h"
#include "unwind/no_cfi.h"

#define CALL_BYTES 4
#define MAX_BYTES_BEFORE_PUSH 32
#define NEIGHBOURS 8

static bool get_register(const struct kc_cursor *at, u8 reg, u64 *value)
{
	if (reg == KC_ARM32_SP) {
		*value = at->sp;
		return !at->sp_guessed;
	}
	*value = reg == KC_ARM32_FP ? at->fp : at->regs[reg];
	return reg == KC_ARM32_FP || at->regs_known & BIT(reg);
}

void kc_keep_register(struct kc_walk *walk, unsigned int reg, u64 value)
{
	walk->at.regs[reg] = value;
	walk->at.regs_known |= BIT(reg);
}

/* If several registers give the CFA, they must agree. */
static bool find_cfa(const struct kc_cursor *at,
		     const struct kc_arm32_frame *frame, u32 *cfa)
{
	bool found = false;

	for (size_t i = 0; i < ARRAY_SIZE(frame->bases); i++) {
		const struct kc_arm32_base *base = &frame->bases[i];
		u64 value;

		if (!base->known || !get_register(at, base->reg, &value))
			continue;
		if (found && *cfa != (u32)(value + base->to_cfa))
			return false;
		*cfa = value + base->to_cfa;
		found = true;
	}
	return found && (*cfa > at->sp || (*cfa == at->sp && at->interrupted));
}

static bool recover(struct kc_walk *walk, const struct kc_arm32_save *save,
		    u32 cfa, u64 *value)
{
	if (save->slot)
		return kc_walk_read_word(walk, cfa + save->slot, value);
	return save->unchanged && get_register(&walk->at, save->reg, value);
}

static bool leaves_frame_alone(const struct kc_arm32_insn *insn)
{
	const u32 frame = BIT(KC_ARM32_R7) | BIT(KC_ARM32_FP) |
			  BIT(KC_ARM32_SP) | BIT(KC_ARM32_LR);
	u32 written = insn->clobbered | (insn->adds ? BIT(insn->sum) : 0);

	for (size_t i = 0; insn->loads && i < insn->count; i++)
		written |= BIT(insn->moved[i]);
	return insn->flow == KC_ARM32_NEXT && !(written & frame);
}

/*
 * Whether the call before the return address @link went to @push, a push
 * instruction that is guessed to start a function. The call may also go a few
 * instructions before @push, if those do not touch the frame.
 */
static bool was_called(struct kc_walk *walk, u64 link, u32 push)
{
	u64 address = kc_walk_strip(walk, link) - CALL_BYTES;
	struct kc_arm32_insn insn;
	struct kc_code code;

	kc_code_open(&code, walk->rules->process, walk->arch, address);
	insn = kc_code_decode_arm32(&code, address, link & 1);
	if (insn.flow != KC_ARM32_CALL ||
	    push - insn.target > MAX_BYTES_BEFORE_PUSH)
		return false;
	kc_code_open(&code, walk->rules->process, walk->arch, push);
	for (address = insn.target; address < push; address += insn.length) {
		insn = kc_code_decode_arm32(&code, address, true);
		if (!leaves_frame_alone(&insn))
			return false;
	}
	return address == push;
}

static enum kc_step step_by_frame(struct kc_walk *walk,
				  const struct kc_arm32_frame *frame)
{
	const struct kc_arm32_save *saves = frame->saves;
	u64 link, fp, r7;
	bool has_r7;
	u32 cfa = 0;

	if (!find_cfa(&walk->at, frame, &cfa))
		return KC_STEP_BROKEN;
	if (!recover(walk, &saves[KC_ARM32_RETURN], cfa, &link))
		return saves[KC_ARM32_RETURN].slot ?
			       kc_walk_unreadable(walk, cfa - sizeof(u32)) :
			       KC_STEP_BROKEN;
	has_r7 = recover(walk, &saves[KC_ARM32_THUMB_FP], cfa, &r7);
	if (!recover(walk, &saves[KC_ARM32_ARM_FP], cfa, &fp) ||
	    (frame->unproven_start &&
	     !was_called(walk, link, frame->unproven_start)) ||
	    kc_step_to_caller(walk, link, cfa, fp) != KC_STEP_MORE)
		return KC_STEP_BROKEN;
	kc_keep_register(walk, KC_ARM32_LR, link);
	if (has_r7)
		kc_keep_register(walk, KC_ARM32_R7, r7);
	return KC_STEP_MORE;
}

/*
 * Whether @pc is in a PLT stub, which is ARM code without a symbol, and changes
 * no register but ip before it jumps.
 */
static bool is_in_stub(struct kc_code *code, u64 pc)
{
	if (kc_code_matches(code, pc, "..c.8fe2")) /* add ip, pc, #n */
		pc += sizeof(u32);
	for (int i = 0; i < 2 && kc_code_matches(code, pc, "..c.8ce2"); i++)
		pc += sizeof(u32);
	return kc_code_matches(code, pc, "..f.bce5"); /* ldr pc, [ip, #n]! */
}

enum kc_step kc_step_arm32(struct kc_walk *walk,
			   const struct kc_frame_layout *layout)
{
	static const struct kc_arm32_frame empty = {
		.bases = { { .reg = KC_ARM32_SP, .known = true } },
		.saves = { { KC_ARM32_R7, true },
			   { KC_ARM32_FP, true },
			   { KC_ARM32_LR, true } },
	};
	enum kc_step step = KC_STEP_BROKEN, by_record;
	struct kc_code code;

	if (layout->kind == KC_LAYOUT_ARM32) {
		step = step_by_frame(walk, &layout->arm32);
		if (step == KC_STEP_MORE || !layout->arm32.unproven_start)
			return step;
	}
	kc_code_open(&code, walk->rules->process, walk->arch, walk->at.pc);
	if (walk->at.interrupted && is_in_stub(&code, walk->at.pc))
		return step_by_frame(walk, &empty);
	by_record = kc_step_by_record(walk);
	return by_record == KC_STEP_BROKEN ? step : by_record;
}

/*
 * A sample does not record whether the processor was in Thumb mode, so guess
 * from the 32-bit words around @pc. In most ARM instructions the top four bits
 * are 0xe, the condition "always". Words of Thumb code seldom start with 0xe.
 */
static bool looks_like_arm(struct kc_code *code, u64 pc)
{
	int always = 0;

	for (int i = -NEIGHBOURS / 2; i < NEIGHBOURS / 2; i++)
		always += kc_code_matches(code, pc + 4LL * i, "......e.") &&
			  !kc_code_matches(code, pc + 4LL * i, "......ee");
	return !(pc % sizeof(u32)) && always > NEIGHBOURS / 2;
}

bool kc_may_be_thumb(struct kc_walk *walk)
{
	const struct kc_cursor *at = &walk->at;
	struct kc_symbol function;
	struct kc_code code;

	if (!at->interrupted)
		return !(at->regs_known & BIT(KC_ARM32_LR)) ||
		       at->regs[KC_ARM32_LR] & 1;
	kc_code_open(&code, walk->rules->process, walk->arch, at->pc);
	if (kc_code_function(&code, at->pc, &function))
		return function.thumb;
	return !looks_like_arm(&code, at->pc);
}
