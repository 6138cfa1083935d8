// SPDX-License-Identifier: GPL-2.0-only
/*
 * Unwinds signal frames without CFI. The kernel enters and leaves a handler by
 * rewriting the user registers one by one, with interrupts enabled, so a sample
 * can have a mix of old and new ones.
 */
#include "unwind/signal_frame.h"

#define INT_80_BYTES 2

/*
 * The layout of the kernel's signal frame. Offsets are from the sp that a
 * handler returns with.
 */
struct frame_format {
	u32 regs_offset;
	/*
	 * Each register's index among those saved, by DWARF number; NULL if the
	 * index is that number.
	 */
	const u8 *slots;
	u32 magic_offset;
	u32 magic; /* the value at @magic_offset in every signal frame */
};

static const struct frame_format *format_of(const struct kc_walk *walk)
{
	static const u8 x86_slots[] = { 13, 12, 14, 11, 9, 8, 10, 15, 0,
					1,  2,	3,  4,	5, 6, 7,  16 };
	/* The magic values are the code segment selector, and FPSIMD_MAGIC. */
	static const struct frame_format x86 = { 40, x86_slots, 184, 0x33 };
	static const struct frame_format arm = { 312, NULL, 592, 0x46508001 };

	return walk->arch == &kc_arm64 ? &arm : &x86;
}

static u64 slot_of(const struct kc_walk *walk, unsigned int reg)
{
	const struct frame_format *format = format_of(walk);

	return walk->at.sp + format->regs_offset +
	       sizeof(u64) * (format->slots ? format->slots[reg] : reg);
}

static u64 magic_address(const struct kc_walk *walk)
{
	return walk->at.sp + format_of(walk)->magic_offset;
}

static bool is_at_signal_frame(struct kc_walk *walk)
{
	u64 word;

	return kc_walk_read(walk, magic_address(walk), &word) &&
	       (u32)word == format_of(walk)->magic;
}

void kc_step_to_interrupted(struct kc_walk *walk,
			    const struct kc_cursor *interrupted)
{
	walk->at = *interrupted;
	walk->at.off_the_copy =
		!kc_sample_find(walk->sample, interrupted->sp, 1);
}

enum kc_step kc_step_over_signal(struct kc_walk *walk)
{
	const struct kc_arch *arch = walk->arch;
	struct kc_cursor caller = { .depth = walk->at.depth,
				    .interrupted = true,
				    .regs_depth = walk->at.depth,
				    .regs_known = BIT(arch->reg_count) - 1 };

	if (!kc_walk_spend(walk))
		return KC_STEP_TRUNCATED;
	for (unsigned int reg = 0; reg <= arch->reg_count; reg++) {
		u64 slot = slot_of(walk, reg);

		if (!kc_walk_read(walk, slot,
				  reg == arch->pc ? &caller.pc :
						    &caller.regs[reg]))
			return kc_walk_unreadable(walk, slot);
	}
	caller.sp = caller.regs[arch->sp];
	caller.fp = caller.regs[arch->fp];
	kc_step_to_interrupted(walk, &caller);
	return KC_STEP_MORE;
}

/*
 * The vdso has CFI for i386's signal frames, but that CFI does not cover the pc
 * after the sigreturn system call. So unwind this frame again from the system
 * call instruction.
 */
static enum kc_step back_up_into_cfi(struct kc_walk *walk)
{
	walk->at.depth--;
	walk->at.pc -= INT_80_BYTES;
	return KC_STEP_MORE;
}

/*
 * During the sigreturn system call, pc is past the end of the signal trampoline
 * and may be in the next function, so the frame is named by pc - 1.
 */
enum kc_step kc_step_from_sigreturn(struct kc_walk *walk)
{
	const struct kc_unwind_rule *rule =
		kc_rule_cache_find(walk->rules, walk->arch, walk->at.pc - 1);
	u64 magic = magic_address(walk);

	if (walk->arch == &kc_i386)
		return back_up_into_cfi(walk);
	if (rule->kind != KC_RULE_GENERATED)
		walk->frames[walk->at.depth - 1] = rule->frame;
	if (walk->at.depth > 1 || is_at_signal_frame(walk))
		return kc_step_over_signal(walk);
	if (!kc_sample_find(walk->sample, magic, sizeof(u64)) &&
	    kc_walk_unreadable(walk, magic) == KC_STEP_TRUNCATED)
		return KC_STEP_TRUNCATED;
	/*
	 * The kernel has restored sp but not yet pc, and the saved pc is now
	 * below sp, outside the sample's copy of the stack.
	 */
	walk->torn = true;
	return KC_STEP_BROKEN;
}

static bool is_saved_at(struct kc_walk *walk, unsigned int reg, u64 address)
{
	u64 saved, word;

	return kc_walk_read(walk, slot_of(walk, reg), &saved) &&
	       kc_walk_read(walk, address, &word) && word == saved;
}

/*
 * If the sample was taken while an arm64 kernel was delivering a signal, goes
 * back to the registers saved in the signal frame. The kernel sets lr last, so
 * the delivery is incomplete while lr does not point at the signal trampoline.
 * Before it sets lr, the kernel points fp at a frame record that lies above the
 * signal frame and repeats the saved fp and lr. That record distinguishes a new
 * signal frame from the remains of an earlier one.
 */
void kc_undo_partial_delivery(struct kc_walk *walk)
{
	const struct kc_arch *arch = walk->arch;
	u64 link = kc_walk_strip(walk, walk->at.regs[arch->lr]);
	u64 record = walk->at.fp;
	struct kc_code code;

	if (likely(!is_at_signal_frame(walk)) || !kc_is_in_kernel(walk) ||
	    record < magic_address(walk) ||
	    !is_saved_at(walk, arch->fp, record) ||
	    !is_saved_at(walk, arch->lr, record + sizeof(u64)))
		return;
	kc_code_open(&code, walk->rules->process, arch, link);
	if (!kc_is_signal_trampoline(&code, link))
		kc_step_over_signal(walk);
}
