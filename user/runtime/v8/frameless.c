// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds the return address in code of V8 that has no frame, by simulating the
 * instructions that follow. The general analysis in unwind/prologue does not
 * fit V8's code, which may pop its return address into a register, push any
 * number of arguments, and leave by an indirect jump.
 */
#include "runtime/v8/frameless.h"

#define MAX_BUILTIN_INSNS 400
#define MAX_FUNCTION_INSNS 16
#define MAX_FORKS 16
#define MAX_TARGETS 64
#define RECENT_STORES 4
#define MAX_STACK_BYTES 4096
/* Stands for sp after it has moved by an amount that is not known. */
#define FAR_BELOW (-16LL * MAX_STACK_BYTES)
#define X86_RET_AND_POP "c2"

/*
 * The simulated state on one path through the code. Each value in a register or
 * on the stack is identified by the register or stack slot that held it when
 * the search began. A zeroed struct kc_v8_return means that the value's origin
 * is unknown. @sp and the offsets of @stores are relative to sp at the start of
 * the search.
 */
struct path {
	u64 pc;
	s64 sp;
	bool has_called;
	struct kc_v8_return regs[KC_ISA_REGS];
	struct store {
		s64 offset;
		struct kc_v8_return value;
	} stores[RECENT_STORES];
	size_t store_count;
};

struct search {
	struct kc_code *code;
	const struct kc_isa *isa;
	bool is_builtin, is_done;
	struct kc_v8_return result;
	struct path at, forks[MAX_FORKS];
	u64 targets[MAX_TARGETS];
	size_t fork_count, target_count;
};

static struct kc_v8_return load(const struct path *at, s64 offset)
{
	for (size_t i = at->store_count;
	     i-- && at->store_count - i <= RECENT_STORES;)
		if (at->stores[i % RECENT_STORES].offset == offset)
			return at->stores[i % RECENT_STORES].value;
	if (offset < 0 || offset > MAX_STACK_BYTES)
		return (struct kc_v8_return){};
	return (struct kc_v8_return){ KC_V8_ON_STACK, (s32)offset };
}

static void finish(struct search *search, struct kc_v8_return result)
{
	search->result = result;
	search->is_done = true;
}

static void apply(struct search *search, const struct kc_op *op)
{
	const u8 sp = search->isa->sp, fp = search->isa->fp;
	struct path *at = &search->at;
	s64 offset = at->sp + op->operand;
	bool is_add = op->kind == KC_OP_ADD;

	if (op->kind == KC_OP_STORE) {
		if (op->base == sp)
			at->stores[at->store_count++ % RECENT_STORES] =
				(struct store){ offset, at->regs[op->reg] };
	} else if (op->reg == fp && is_add && op->base == sp) {
		finish(search, load(at, offset + (s64)sizeof(u64)));
	} else if (op->reg == fp || (op->reg == sp && op->base == fp)) {
		finish(search, (struct kc_v8_return){});
	} else if (op->reg == sp) {
		at->sp = is_add && op->base == sp ? offset : FAR_BELOW;
	} else if (op->kind == KC_OP_LOAD && op->base == sp) {
		at->regs[op->reg] = load(at, offset);
	} else if (op->reg != KC_ISA_UNKNOWN) {
		at->regs[op->reg] = is_add && !op->operand ?
					    at->regs[op->base] :
					    (struct kc_v8_return){};
	}
}

static void apply_all(struct search *search, const struct kc_insn *insn)
{
	for (size_t i = 0; i < insn->op_count && !search->is_done; i++)
		apply(search, &insn->ops[i]);
}

static bool is_new_target(struct search *search, u64 target)
{
	for (size_t i = 0; i < search->target_count; i++)
		if (search->targets[i] == target)
			return false;
	if (search->target_count == MAX_TARGETS)
		return false;
	search->targets[search->target_count++] = target;
	return true;
}

/* Simulates one instruction. Returns false if the current path ends there. */
static bool step(struct search *search)
{
	struct path *at = &search->at;
	struct kc_insn insn = kc_code_decode(search->code, at->pc);
	u64 target = at->pc + insn.distance;

	if (!search->code->arch->lr &&
	    kc_code_matches(search->code, at->pc, X86_RET_AND_POP)) {
		insn = search->isa->ret;
		insn.flow = KC_FLOW_RETURN;
	}
	apply_all(search, &insn);
	at->pc += insn.length;
	if (search->is_done)
		return false;
	switch (insn.flow) {
	case KC_FLOW_NEXT:
		return true;
	case KC_FLOW_CALL:
		/*
		 * A call usually shows that the code has a frame, which ends
		 * this path. But builtins call the GC's write barrier without a
		 * frame, so in a builtin, keep simulating.
		 */
		at->has_called = true;
		return search->is_builtin;
	case KC_FLOW_BRANCH:
		if (search->fork_count < MAX_FORKS &&
		    is_new_target(search, target)) {
			search->forks[search->fork_count] = *at;
			search->forks[search->fork_count++].pc = target;
		}
		return true;
	case KC_FLOW_JUMP:
		at->pc = target;
		return is_new_target(search, target);
	case KC_FLOW_RETURN:
		finish(search, at->regs[KC_ISA_RETURN]);
		return false;
	case KC_FLOW_INDIRECT:
	case KC_FLOW_THROUGH_REGISTER:
		/*
		 * This is a tail call or a switch. Assume a tail call, but keep
		 * searching: a path that gives a sure answer overrides this
		 * one.
		 */
		apply_all(search, &search->isa->ret);
		if (search->is_builtin && !at->has_called &&
		    !search->result.place)
			search->result = at->regs[KC_ISA_RETURN];
		return false;
	default:
		return false;
	}
}

struct kc_v8_return kc_v8_find_return(struct kc_code *code, u64 pc,
				      bool is_builtin)
{
	struct search search = { .code = code,
				 .isa = code->arch->isa,
				 .is_builtin = is_builtin,
				 .at.pc = pc };
	int left = is_builtin ? MAX_BUILTIN_INSNS : MAX_FUNCTION_INSNS;

	for (int reg = 0; reg < code->arch->reg_count && reg < KC_ISA_RETURN;
	     reg++)
		search.at.regs[reg] =
			(struct kc_v8_return){ KC_V8_IN_REGISTER, reg };
	while (left-- && !search.is_done) {
		if (step(&search))
			continue;
		if (!search.fork_count)
			break;
		search.at = search.forks[--search.fork_count];
	}
	return search.result;
}
