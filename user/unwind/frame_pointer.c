// SPDX-License-Identifier: GPL-2.0-only
/*
 * Steps through code that has no CFI. The chain of frame records is right for
 * every caller, but the interrupted function may not have linked its own yet,
 * or any more; following the chain from there would skip its caller.
 */
#include "unwind/walk.h"

#define NO_RECORD (-1)
#define NO_CALLER (-2)
#define CALL_OPCODE 0xe8
#define RAX 0

/* x86-64 code at which the return address lies @depth bytes above sp. */
struct landmark {
	u64 code;
	u64 mask;
	int depth;
};

static const struct landmark landmarks[] = {
	{ 0x55, 0xff, 0 },	   /* push %rbp */
	{ 0xe58948, 0xffffff, 8 }, /* mov %rsp,%rbp */
	{ 0xec8b48, 0xffffff, 8 }, /* the same, as other assemblers spell it */
	{ 0xfa1e0ff3, 0xffffffff, 0 }, /* endbr64 */
	{ 0xc3, 0xff, 0 },	       /* ret */
	{ 0xc2, 0xff, 0 },	       /* ret $n */
	{ 0x25ff, 0xffff, 0 },	       /* a PLT's jmp */
	/*
	 * Each library's _init and _fini. Being the first code
	 * to run in their pages, they take the page faults.
	 */
	{ 0x058b4808ec8348, 0xffffffffffffff, 0 }, /* sub $8,%rsp; mov */
	{ 0x08c4834808ec8348, UINT64_MAX, 0 }, /* sub $8,%rsp; add $8,%rsp */
};

/*
 * glibc ends clone's CFI before its system call, which test, jl, je and ret
 * follow. Both threads run those, and the new one has 0 in rax.
 */
static const struct landmark after_clone[] = {
	{ 0xc30174007cc08548, 0xffffff00ffffffff, 0 },
	{ 0x31c30174007c, 0xffffffff00ff, 0 },
	{ 0xed31c30174, 0xffffffffff, 0 },
};

static const struct kc_symbol *function_at(const struct kc_mapping *mapping,
					   u64 address)
{
	u64 in_file;

	if (!mapping->binary ||
	    !kc_binary_address(mapping->binary,
			       address - mapping->start + mapping->offset,
			       &in_file))
		return NULL;
	return kc_binary_function(mapping->binary, in_file);
}

/* Whether sp points at the return from a direct call of this very function. */
static bool is_frameless(struct kc_walk *walk)
{
	struct kc_process *process = walk->sites->process;
	const struct kc_mapping *mapping =
		kc_process_mapping(process, walk->at.pc);
	const struct kc_symbol *function =
		mapping ? function_at(mapping, walk->at.pc) : NULL;
	struct {
		u8 opcode;
		s32 distance;
	} __packed call;
	u64 top, callee;

	if (!function || !kc_walk_read(walk, walk->at.sp, &top) ||
	    !kc_process_mapping(process, top) ||
	    kc_process_read(process, top - sizeof(call), &call, sizeof(call)))
		return false;
	callee = top + call.distance;
	return call.opcode == CALL_OPCODE &&
	       kc_process_mapping(process, callee) == mapping &&
	       function_at(mapping, callee) == function;
}

static int depth_at(u64 code, const struct landmark *known, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if ((code & known[i].mask) == known[i].code)
			return known[i].depth;
	return NO_RECORD;
}

static int return_address_depth(struct kc_walk *walk)
{
	int depth;
	u64 code;

	if (kc_process_read(walk->sites->process, walk->at.pc, &code,
			    sizeof(code)))
		return NO_RECORD;
	depth = depth_at(code, after_clone, ARRAY_SIZE(after_clone));
	if (depth != NO_RECORD)
		return walk->at.regs[RAX] ? depth : NO_CALLER;
	depth = depth_at(code, landmarks, ARRAY_SIZE(landmarks));
	return depth == NO_RECORD && is_frameless(walk) ? 0 : depth;
}

static enum kc_step return_by_stack(struct kc_walk *walk, u64 slot)
{
	u64 pc;

	if (!kc_walk_read(walk, slot, &pc))
		return kc_walk_unreadable(walk, slot);
	kc_walk_jump(walk, pc, slot + sizeof(pc), walk->at.fp);
	return KC_STEP_MORE;
}

/*
 * arm64: lr leads to the caller, unless this function has made a call itself,
 * which leaves lr pointing into its own body.
 */
static bool link_leads_elsewhere(struct kc_walk *walk, u64 link)
{
	const struct kc_process *process = walk->sites->process;
	const struct kc_mapping *here =
		kc_process_mapping(process, walk->at.pc);
	const struct kc_mapping *there = kc_process_mapping(process, link);

	if (!here || !there || !here->binary)
		return false;
	if (here != there)
		return true;
	/* Code with CFI is not this function, even if neither has a name. */
	return kc_sites_find(walk->sites, walk->arch, link - 1)->row ||
	       function_at(here, walk->at.pc) != function_at(here, link - 1);
}

static bool return_by_link(struct kc_walk *walk)
{
	u64 link = kc_walk_strip(walk, walk->at.regs[walk->arch->lr]);
	u64 recorded;

	if (kc_walk_read(walk, walk->at.fp + sizeof(u64), &recorded) &&
	    kc_walk_strip(walk, recorded) == link)
		return false;
	if (!link_leads_elsewhere(walk, link))
		return false;
	kc_walk_jump(walk, link, walk->at.sp, walk->at.fp);
	walk->at.sp_guessed = true;
	return true;
}

enum kc_step kc_walk_frame_pointer(struct kc_walk *walk)
{
	struct kc_cursor *at = &walk->at;
	u64 record = at->fp, fp, pc;

	if (at->interrupted && walk->arch->lr && return_by_link(walk))
		return KC_STEP_MORE;
	if (at->interrupted && !walk->arch->lr) {
		int depth = return_address_depth(walk);

		if (depth == NO_CALLER)
			return KC_STEP_ROOT;
		if (depth != NO_RECORD)
			return return_by_stack(walk, at->sp + depth);
	}
	if (record < at->sp || record % sizeof(u64))
		return KC_STEP_BROKEN;
	if (!kc_walk_read(walk, record, &fp) ||
	    !kc_walk_read(walk, record + sizeof(u64), &pc))
		return kc_walk_unreadable(walk, record);
	kc_walk_jump(walk, pc, record + 2 * sizeof(u64), fp);
	at->sp_guessed = walk->arch->lr;
	at->record_depth = at->depth;
	return KC_STEP_MORE;
}
