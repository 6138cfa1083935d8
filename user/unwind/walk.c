// SPDX-License-Identifier: GPL-2.0-only
/*
 * Unwinds native frames by their CFI, and reads the sample's copy of the stack.
 * A walk is the unwinding of one sample, and its cursor, walk->at, is the frame
 * that it has reached; see walk.h.
 */
#include "unwind/walk.h"

#include "base/markers.h"
#include "unwind/expression.h"
#include "unwind/fast_path.h"
#include "unwind/no_cfi.h"
#include "unwind/signal_frame.h"

/*
 * Fuel bounds the time that a walk can take. One operation of a DWARF
 * expression costs 1. A slow step costs 64, so a walk can take about 1,000 of
 * those. An example is step_in_full(), which evaluates a CFI row for every
 * register. The common step, step_by_offsets(), costs nothing.
 */
#define FUEL_PER_WALK 65536
#define FUEL_PER_FULL_STEP 64
#define SMALLEST_PAGE_BYTES 4096
/*
 * The uretprobe trampoline lies within this many bytes of the start of a page.
 */
#define TRAMPOLINE_BYTES 16
#define MAX_GAP_BYTES BIT(16)
#define MAX_SLIDING_FRAME_BYTES 4096
/*
 * How often a walk may move to another stack at a lower address. Otherwise sp
 * only rises, so this limit ends any cycle.
 */
#define MAX_SWITCHES 16
#define GO_SYSTEM_STACK "[go system stack]"

static u64 word_mask(const struct kc_arch *arch)
{
	return arch->word == sizeof(u64) ? UINT64_MAX : UINT32_MAX;
}

static void load_registers(struct kc_walk *walk,
			   const struct kc_user_regs *regs)
{
	const struct kc_arch *arch = walk->arch;
	struct kc_cursor *at = &walk->at;

	if (likely(arch->word == sizeof(u64))) {
		memcpy(at->regs, regs->reg,
		       arch->reg_count * sizeof(*at->regs));
	} else {
		for (size_t i = 0; i < arch->reg_count; i++)
			at->regs[i] =
				(u32)regs
					->reg[arch->slots ? arch->slots[i] : i];
	}
	at->regs_known = BIT(arch->reg_count) - 1;
	at->sp = at->regs[arch->sp];
	at->fp = at->regs[arch->fp];
	walk->first_sp = at->sp;
}

bool kc_walk_start(struct kc_walk *walk, struct kc_rule_cache *rules,
		   const struct kc_sample_view *sample)
{
	const struct kc_user_regs *regs = sample->regs;
	const struct kc_arch *arch = kc_arch_of(regs->abi);
	struct kc_cursor *at = &walk->at;

	kc_rule_cache_refresh(rules);
	walk->sample = sample;
	walk->rules = rules;
	walk->window_words = 0;
	walk->beyond_gap = 0;
	walk->cut_off = false;
	walk->switches = 0;
	walk->torn = false;
	walk->fuel = FUEL_PER_WALK;
	at->depth = 0;
	at->record_depth = 0;
	at->off_the_copy = false;
	kc_walk_jump(walk, 0, 0, 0);
	at->pc = regs->pc;
	at->interrupted = true;
	if (!arch || regs->count < arch->reg_count)
		return false;
	walk->arch = arch;
	/*
	 * On 32-bit arm, the lowest bit of a return address says that the
	 * caller is Thumb code.
	 */
	walk->address_mask = ~walk->pointer_auth_mask &
			     (word_mask(arch) - (arch == &kc_arm32));
	load_registers(walk, regs);
	if (arch == &kc_arm64)
		kc_undo_partial_delivery(walk);
	return true;
}

bool kc_walk_spend(struct kc_walk *walk)
{
	walk->fuel -= FUEL_PER_FULL_STEP;
	return walk->fuel >= FUEL_PER_FULL_STEP;
}

bool kc_walk_push_marker(struct kc_walk *walk, const char *name)
{
	return kc_walk_push(walk, kc_marker_frame(walk->rules->sink, name));
}

bool kc_walk_push_gap(struct kc_walk *walk)
{
	u32 gap = kc_marker_frame(walk->rules->sink, KC_UNKNOWN_FRAMES);
	u32 depth = walk->at.depth;

	return (depth && walk->frames[depth - 1] == gap) ||
	       kc_walk_push(walk, gap);
}

bool kc_walk_read_elsewhere(struct kc_walk *walk, u64 address, u64 *word)
{
	const struct kc_range *range =
		kc_sample_find(walk->sample, address, sizeof(*word));

	if (!range)
		return false;
	walk->window_address = range->address;
	walk->window_words = range->length - (sizeof(*word) - 1);
	walk->window = range->bytes;
	memcpy(word, range->bytes + (address - range->address), sizeof(*word));
	return true;
}

static u64 end_of_copy(const struct kc_sample_view *sample)
{
	return sample->memory.items[0].address + sample->memory.items[0].length;
}

/*
 * Whether the copy of the stack ends at a page boundary not far below @address.
 * That suggests that perf stopped copying at a page that was not present.
 */
static bool is_beyond_gap(const struct kc_walk *walk, u64 address)
{
	const struct kc_sample_view *sample = walk->sample;
	u64 end;

	if (!walk->stops_at_gaps || !sample->memory.count)
		return false;
	end = end_of_copy(sample);
	return (!sample->memory.items[0].length ||
		!(end % SMALLEST_PAGE_BYTES)) &&
	       address + sizeof(u64) - end < MAX_GAP_BYTES;
}

enum kc_step kc_walk_unreadable(struct kc_walk *walk, u64 address)
{
	const u16 partial = KC_SAMPLE_STACK_CUT | KC_SAMPLE_FOREIGN_STACK;

	if (walk->at.off_the_copy ||
	    (walk->sample->head->header.flags & partial &&
	     address >= walk->at.sp))
		return KC_STEP_TRUNCATED;
	if (!is_beyond_gap(walk, address))
		return KC_STEP_BROKEN;
	walk->beyond_gap = address;
	return KC_STEP_TRUNCATED;
}

void kc_walk_fill_gap(const struct kc_walk *walk)
{
	for (u64 at = end_of_copy(walk->sample); at <= walk->beyond_gap;
	     at += SMALLEST_PAGE_BYTES)
		if (kc_process_fault_in(walk->rules->process, at))
			break;
}

u64 kc_walk_absent_page(const struct kc_walk *walk)
{
	const struct kc_range *run =
		kc_sample_find(walk->sample, walk->first_sp, 1);
	u64 end;

	if (!run)
		return walk->first_sp;
	run = kc_sample_find(walk->sample, walk->at.sp, 1) ?: run;
	end = run->address + run->length;
	return end % SMALLEST_PAGE_BYTES ? 0 : end;
}

/*
 * In an epilogue, the CFI still points at the stack slots of registers that
 * have been popped. Those slots are below sp and may not have been copied, but
 * the registers hold the values again.
 */
static bool was_popped(const struct kc_walk *walk, u64 slot)
{
	return walk->at.interrupted && slot < walk->at.sp;
}

bool kc_walk_register(struct kc_walk *walk, unsigned int reg, u64 *value)
{
	const struct kc_cursor *at = &walk->at;

	if (reg == walk->arch->sp || reg == walk->arch->fp) {
		*value = reg == walk->arch->sp ? at->sp : at->fp;
		return true;
	}
	/* The nearest callee that saved the register has its value. */
	for (u32 depth = at->depth; depth > at->regs_depth; depth--) {
		const struct kc_saves *saves = &walk->saves[depth - 1];
		const struct kc_cfi_rule *rule =
			saves->row ? kc_cfi_rule_for(saves->row, reg) : NULL;

		if (rule &&
		    kc_walk_read(walk, saves->cfa + rule->offset, value))
			return true;
		if (rule && depth > 1)
			return false;
	}
	if (reg >= KC_MAX_REGS || !(at->regs_known & BIT(reg)))
		return false;
	*value = at->regs[reg];
	return true;
}

/*
 * Stacks grow down, so the caller's sp must be higher. It may be equal only if
 * the function was interrupted, since only then can it have no stack frame.
 */
static bool makes_progress(const struct kc_cursor *at, u64 caller_sp)
{
	return caller_sp > at->sp || (caller_sp == at->sp && at->interrupted);
}

/*
 * Whether to accept @caller_sp although it is not above the cursor's sp. CFI
 * that does not compute the CFA from sp may describe a switch of stacks, so
 * @caller_sp is accepted if it lies in a different range of the sample's memory
 * than sp. If the sample has no copy of that address, records the address in
 * @walk->at.other_stack, so that later samples can be made to copy that stack.
 */
static noinline bool leads_to_other_stack(struct kc_walk *walk, u64 caller_sp)
{
	const struct kc_range *there =
		kc_sample_find(walk->sample, caller_sp, 1);

	if (!there)
		walk->at.other_stack = caller_sp;
	return there && there != kc_sample_find(walk->sample, walk->at.sp, 1) &&
	       walk->switches++ < MAX_SWITCHES;
}

/*
 * A huge frame consists mostly of untouched pages, and perf stops copying the
 * stack at the first page that is not present. So an unreadable return address
 * above a huge frame means that the copy is truncated, not that unwinding has
 * gone wrong.
 */
static enum kc_step return_is_unreadable(struct kc_walk *walk,
					 const struct kc_unwind_rule *rule,
					 u64 cfa)
{
	if (walk->stops_at_gaps && rule->kind == KC_RULE_FROM_SP &&
	    rule->cfa_offset > (s64)MAX_GAP_BYTES)
		return KC_STEP_TRUNCATED;
	if (rule->kind == KC_RULE_FROM_FP)
		walk->at.other_stack = cfa;
	return kc_walk_unreadable(walk, cfa + rule->return_offset);
}

/*
 * Whether the cursor's frame, whose return address is null, is the outermost
 * frame of a coroutine. Some libraries start a coroutine with a null return
 * address. Wrong CFI may point at a zero too, so the function must also be one
 * that never returns.
 */
static noinline bool starts_coroutine(struct kc_walk *walk,
				      struct kc_unwind_rule *rule)
{
	struct kc_frame_pc point = { walk->at.pc, false };
	struct kc_code code;

	if (walk->at.interrupted)
		return false;
	if (!rule->returns) {
		kc_code_open(&code, walk->rules->process, walk->arch,
			     point.pc - 1);
		rule->returns = kc_never_returns(&code, point) ? -1 : 1;
	}
	return rule->returns < 0;
}

static inline enum kc_step step_by_offsets(struct kc_walk *walk,
					   struct kc_unwind_rule *rule)
{
	struct kc_cursor *at = &walk->at;
	u64 cfa = (rule->kind == KC_RULE_FROM_SP ? at->sp : at->fp) +
		  rule->cfa_offset;
	u64 pc, fp = at->fp;

	/*
	 * sp may be only a lower bound, as after a frame-pointer step on arm64.
	 * If so, find the CFA from fp, which points at the slot where this
	 * frame saved its caller's fp.
	 */
	if (unlikely(at->sp_guessed) && rule->fp_offset)
		cfa = at->fp - rule->fp_offset;
	if (unlikely(!makes_progress(at, cfa)) &&
	    (rule->kind == KC_RULE_FROM_SP || !leads_to_other_stack(walk, cfa)))
		return KC_STEP_BROKEN;
	if (likely(rule->return_offset)) {
		if (!kc_walk_read(walk, cfa + rule->return_offset, &pc))
			return return_is_unreadable(walk, rule, cfa);
	} else if (at->interrupted && walk->arch->lr) {
		pc = at->regs[walk->arch->lr];
	} else {
		return KC_STEP_BROKEN;
	}
	if (unlikely(!pc) && starts_coroutine(walk, rule))
		return KC_STEP_ROOT;
	if (rule->fp_offset &&
	    !kc_walk_read(walk, cfa + rule->fp_offset, &fp) &&
	    !was_popped(walk, cfa + rule->fp_offset))
		return kc_walk_unreadable(walk, cfa + rule->fp_offset);

	walk->saves[at->depth - 1] = (struct kc_saves){ rule->row, cfa };
	at->pc = kc_walk_strip(walk, pc);
	at->sp = cfa;
	at->fp = fp;
	at->interrupted = false;
	at->sp_guessed = false;
	return KC_STEP_MORE;
}

/*
 * Computes the value or address that a CFI rule gives. @cfa is NULL if the rule
 * is the one for the CFA itself.
 */
static bool apply(struct kc_walk *walk, const struct kc_cfi_rule *rule,
		  const u64 *cfa, u64 *result)
{
	if (rule->how == KC_CFI_AT || rule->how == KC_CFI_VALUE)
		return kc_evaluate(walk, rule, cfa, result);
	if (rule->how != KC_CFI_REGISTER)
		*result = cfa ? *cfa : 0;
	else if (!kc_walk_register(walk, rule->base, result))
		return false;
	*result = (*result + rule->offset) & word_mask(walk->arch);
	return true;
}

/* The value that @reg has in the caller. */
static bool recover(struct kc_walk *walk, const struct kc_cfi_row *row, u64 cfa,
		    unsigned int reg, u64 *value)
{
	const struct kc_cfi_rule *rule = kc_cfi_rule_for(row, reg);
	u64 slot;

	if (!rule && reg == walk->arch->sp) {
		*value = cfa;
		return true;
	}
	if (!rule)
		return kc_walk_register(walk, reg, value);
	if (rule->how != KC_CFI_OFFSET && rule->how != KC_CFI_AT)
		return apply(walk, rule, &cfa, value);
	if (!apply(walk, rule, &cfa, &slot))
		return false;
	return kc_walk_read_word(walk, slot, value) ||
	       (was_popped(walk, slot) && kc_walk_register(walk, reg, value));
}

/*
 * OpenSSL's SHA-2 for AVX2 keeps moving sp through a work area on the stack.
 * Its CFI finds the CFA through the entry value of sp, saved in the red zone,
 * which perf does not copy. The function also saves that value above the work
 * area, so search upwards for the first word that points at a return address.
 */
static bool find_cfa_without_red_zone(struct kc_walk *walk,
				      const struct kc_cfi_rule *rule, u64 *cfa)
{
	/* DW_OP_breg7 -8, DW_OP_deref, DW_OP_plus_uconst 8 */
	static const u8 below_sp[] = { 0x77, 0x78, 0x06, 0x23, 0x08 };
	u64 sp = walk->at.sp, old_sp, pc;

	if (!walk->at.interrupted || rule->how != KC_CFI_VALUE ||
	    rule->length != sizeof(below_sp) ||
	    memcmp(rule->expression, below_sp, sizeof(below_sp)) != 0)
		return false;
	for (u64 slot = sp; slot - sp < MAX_SLIDING_FRAME_BYTES &&
			    kc_walk_read(walk, slot, &old_sp);
	     slot += sizeof(u64)) {
		*cfa = old_sp + sizeof(u64);
		if (old_sp - slot < MAX_SLIDING_FRAME_BYTES && *cfa % 16 == 0 &&
		    kc_walk_read(walk, old_sp, &pc) &&
		    kc_is_return_address(walk, pc))
			return true;
	}
	return false;
}

static noinline enum kc_step step_in_full(struct kc_walk *walk,
					  const struct kc_cfi_row *row)
{
	struct kc_cursor caller = { .depth = walk->at.depth,
				    .regs_depth = walk->at.depth,
				    .interrupted = row->signal_frame };
	const struct kc_arch *arch = walk->arch;
	u64 cfa;

	walk->saves[walk->at.depth - 1].row = NULL;
	if (!kc_walk_spend(walk))
		return KC_STEP_TRUNCATED;
	if (!apply(walk, &row->cfa, NULL, &cfa) &&
	    !find_cfa_without_red_zone(walk, &row->cfa, &cfa))
		return KC_STEP_BROKEN;
	if (!recover(walk, row, cfa, row->return_reg, &caller.pc) ||
	    !recover(walk, row, cfa, arch->sp, &caller.sp)) {
		walk->at.other_stack = cfa;
		return kc_walk_unreadable(walk, cfa);
	}
	/* A signal handler may have run on another stack. */
	if (!row->signal_frame && !makes_progress(&walk->at, caller.sp) &&
	    !leads_to_other_stack(walk, caller.sp))
		return KC_STEP_BROKEN;
	for (unsigned int reg = 0; reg < arch->reg_count; reg++)
		if (recover(walk, row, cfa, reg, &caller.regs[reg]))
			caller.regs_known |= BIT(reg);
	caller.pc = kc_walk_strip(walk, caller.pc);
	caller.fp = caller.regs[arch->fp];
	if (row->signal_frame)
		kc_step_to_interrupted(walk, &caller);
	else
		walk->at = caller;
	return KC_STEP_MORE;
}

enum kc_step kc_walk_cut_off(struct kc_walk *walk)
{
	walk->cut_off = true;
	kc_walk_push_marker(walk, GO_SYSTEM_STACK);
	return KC_STEP_TRUNCATED;
}

static inline enum kc_step step(struct kc_walk *walk,
				struct kc_unwind_rule *rule)
{
	if (likely(rule->kind <= KC_RULE_FROM_FP))
		return step_by_offsets(walk, rule);
	if (rule->kind == KC_RULE_GENERAL)
		return step_in_full(walk, rule->row);
	if (rule->kind == KC_RULE_NO_CFI)
		return kc_step_without_cfi(walk, rule);
	return rule->kind == KC_RULE_SWITCH ? kc_walk_cut_off(walk) :
					      KC_STEP_ROOT;
}

enum kc_step kc_walk_leave_native(struct kc_walk *walk)
{
	return step(walk, kc_walk_rule(walk));
}

/*
 * A uretprobe replaces a return address by the address of its trampoline. The
 * sample lists the original addresses, so restore the one for this frame.
 */
static noinline void leave_trampoline(struct kc_walk *walk)
{
	const struct kc_caller *caller = walk->sample->callers;
	u64 pushed = walk->arch->lr ? 0 : sizeof(u64);
	struct kc_cursor *at = &walk->at;

	if (at->pc % SMALLEST_PAGE_BYTES >= TRAMPOLINE_BYTES)
		return;

	for (u32 i = 0; i < walk->sample->caller_count; i++, caller++) {
		if (caller->flags & KC_CALLER_PROBED &&
		    caller->sp + pushed == at->sp) {
			at->pc = caller->return_address;
			at->interrupted = false;
		}
	}
}

struct kc_unwinder *kc_walk_claimant(struct kc_walk *walk, bool leftover)
{
	struct kc_unwinder *each = walk->unwinders;

	while (each &&
	       !each->ops->claims(each, kc_walk_address(walk), leftover))
		each = each->next;
	return each;
}

/*
 * Whether the current frame is JIT code, or is claimed by a language runtime's
 * unwinder. An unclaimed address is recorded as such in @rule, so that the
 * unwinders are asked about each native address only once.
 */
static noinline bool is_claimed(struct kc_walk *walk,
				struct kc_unwind_rule *rule)
{
	if (rule->kind == KC_RULE_GENERATED || kc_walk_claimant(walk, false))
		return true;
	rule->path = rule->return_offset ? KC_PATH_FAST : KC_PATH_GENERAL;
	return false;
}

enum kc_step kc_walk_native(struct kc_walk *walk)
{
	enum kc_step result;

	do {
		struct kc_unwind_rule *rule;

		if (unlikely(walk->sample->caller_count))
			leave_trampoline(walk);
		rule = kc_walk_rule(walk);
		if (unlikely(rule->path == KC_PATH_ASK) &&
		    is_claimed(walk, rule))
			return KC_STEP_CLAIMED;
		if (!kc_walk_push(walk, rule->frame))
			return KC_STEP_TRUNCATED;
		result = step(walk, rule);
		if (result == KC_STEP_MORE && !walk->at.interrupted &&
		    !walk->at.sp_guessed)
			kc_walk_fast_path(walk);
	} while (result == KC_STEP_MORE);
	return result;
}

enum kc_step kc_walk_unnamed(struct kc_walk *walk)
{
	u64 address = kc_walk_address(walk);
	struct kc_frame_sink *sink = walk->rules->sink;
	const struct kc_mapping *mapping =
		kc_process_mapping(walk->rules->process, address);

	if (!mapping)
		return KC_STEP_BROKEN;
	if (!kc_walk_push(walk, sink->native(sink, mapping, address)))
		return KC_STEP_TRUNCATED;
	return kc_walk_generated(walk, NULL);
}
