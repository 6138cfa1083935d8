// SPDX-License-Identifier: GPL-2.0-only
/*
 * Unwinds by the frame pointer, fp, which points at a chain of frame records.
 * Each record is a saved fp and a return address. A function that keeps a frame
 * pointer has linked its record into the chain by the time that it makes a
 * call. But an interrupted function may not have linked its record yet, or may
 * have unlinked it, and then the chain skips that function's caller. Most of
 * those cases never reach this file, since the unwinder first analyses the
 * function's prologue. For the rest, this file uses the link register.
 */
#include "unwind/no_cfi.h"

#define MAX_PROLOGUE_BYTES 32

static bool is_generated(struct kc_walk *walk, u64 address)
{
	return kc_rule_cache_find(walk->rules, walk->arch, address - 1)->kind ==
	       KC_RULE_GENERATED;
}

/*
 * Moves to the caller by the frame record at the address @record: the caller's
 * fp, and above it the return address.
 */
static enum kc_step step_by_record(struct kc_walk *walk, u64 record)
{
	struct kc_cursor *at = &walk->at;
	size_t word = walk->arch->word;
	u64 fp, link, pc;

	if (record < at->sp || record % word)
		return KC_STEP_BROKEN;
	if (!kc_walk_read_word(walk, record, &fp) ||
	    !kc_walk_read_word(walk, record + word, &link))
		return kc_walk_unreadable(walk, record);
	pc = kc_walk_strip(walk, link);
	/*
	 * A JIT may patch return addresses or its own code, so a return into
	 * JIT code need not follow a call.
	 */
	if (!is_generated(walk, pc) && !kc_is_return_address(walk, pc))
		return KC_STEP_BROKEN;
	kc_walk_jump(walk, pc, record + 2 * word, fp);
	at->sp_guessed = walk->arch->lr;
	at->record_depth = at->depth;
	if (walk->arch == &kc_arm32)
		kc_keep_register(walk, walk->arch->lr, link);
	return KC_STEP_MORE;
}

static enum kc_step return_by_link(struct kc_walk *walk, u64 fp)
{
	u64 link = walk->at.regs[walk->arch->lr];
	enum kc_step step = kc_step_to_caller(walk, link, walk->at.sp, fp);

	walk->at.sp_guessed = true;
	if (walk->arch == &kc_arm32)
		kc_keep_register(walk, walk->arch->lr, link);
	return step;
}

/*
 * Whether @link is a return address in another function. @link is the value of
 * lr, which leads to the caller unless the interrupted function has made a call
 * itself. Such a call leaves lr pointing into that function's own body.
 */
static bool link_leads_elsewhere(struct kc_walk *walk,
				 const struct kc_code *code, u64 link)
{
	struct kc_symbol here = {}, there = {};
	enum kc_unwind_rule_kind kind;

	if (!code->mapping || !code->mapping->binary)
		return false;
	if (kc_process_mapping(code->process, link) != code->mapping)
		return kc_is_return_address(walk, link);
	/*
	 * The interrupted function has no CFI. So if the code at @link has CFI,
	 * it is in another function, even if no symbols show that.
	 */
	kind = kc_rule_cache_find(walk->rules, walk->arch, link - 1)->kind;
	kc_code_function(code, walk->at.pc, &here);
	kc_code_function(code, link - 1, &there);
	return kind < KC_RULE_NO_CFI || here.start != there.start;
}

static enum kc_step leave_arm64(struct kc_walk *walk, struct kc_code *code)
{
	u64 link = kc_walk_strip(walk, walk->at.regs[walk->arch->lr]), recorded;

	if ((kc_walk_read(walk, walk->at.fp + sizeof(u64), &recorded) &&
	     kc_walk_strip(walk, recorded) == link) ||
	    !link_leads_elsewhere(walk, code, link))
		return step_by_record(walk, walk->at.fp);
	return return_by_link(walk, walk->at.fp);
}

/* clang points fp at a record's first word, and gcc at its second. */
static enum kc_step step_by_arm32_record(struct kc_walk *walk)
{
	u64 fp = walk->at.fp, word;
	bool by_gcc = kc_walk_read_word(walk, fp, &word) &&
		      kc_is_return_address(walk, kc_walk_strip(walk, word));

	return step_by_record(walk, by_gcc ? fp - sizeof(u32) : fp);
}

/*
 * Unwinds an interrupted function in ARM (not Thumb) code. On arm64, lr points
 * into a function's own body once that function has made a call. Here a callee
 * may return with any value in lr, so that test does not work. Instead, the
 * prologue is searched for a save of lr, and for the setup of fp.
 */
static enum kc_step leave_arm32(struct kc_walk *walk, struct kc_code *code)
{
	u64 pc = walk->at.pc, fp = walk->at.fp, end;
	bool linked = false, saved_lr = false;
	struct kc_symbol function;

	if (kc_code_matches(code, pc, "1eff2fe1")) /* bx lr */
		return return_by_link(walk, fp);
	if (!kc_code_function(code, pc, &function))
		return step_by_arm32_record(walk);
	end = min(pc, function.start + MAX_PROLOGUE_BYTES);
	for (u64 at = function.start; at < end; at += sizeof(u32)) {
		saved_lr |= kc_code_matches(code, at, "..4.2de9") || /* push */
			    kc_code_matches(code, at, "04e02de5");
		linked |=
			kc_code_matches(code, at,
					"..b08de2") ||	       /* add fp, sp */
			kc_code_matches(code, at, "0db0a0e1"); /* mov fp, sp */
	}
	if (saved_lr && linked)
		return step_by_arm32_record(walk);
	if (saved_lr && end < pc)
		return KC_STEP_BROKEN;
	/* In a leaf function, gcc's frame record holds only the saved fp. */
	if (linked && !kc_walk_read_word(walk, fp, &fp))
		return kc_walk_unreadable(walk, walk->at.fp);
	return return_by_link(walk, fp);
}

enum kc_step kc_step_by_record(struct kc_walk *walk)
{
	const struct kc_arch *arch = walk->arch;
	struct kc_code code;

	/*
	 * Thumb code does not link its frames into the chain of fp (r11), so
	 * following fp would skip callers.
	 */
	if (arch == &kc_arm32 && kc_may_be_thumb(walk))
		return KC_STEP_BROKEN;
	if (!walk->at.interrupted || !arch->lr)
		return arch == &kc_arm32 ? step_by_arm32_record(walk) :
					   step_by_record(walk, walk->at.fp);
	kc_code_open(&code, walk->rules->process, arch, walk->at.pc);
	return arch == &kc_arm64 ? leave_arm64(walk, &code) :
				   leave_arm32(walk, &code);
}
