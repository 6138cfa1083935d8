// SPDX-License-Identifier: GPL-2.0-only
#include "unwind/expression.h"

#include <dwarf.h>

#define STACK_WORDS 32
#define JUMP_BYTES 3

struct machine {
	struct kc_walk *walk;
	const struct kc_cfi_rule *rule;
	u64 cfa;
	size_t next;
	u64 stack[STACK_WORDS];
	size_t depth;
	bool failed;
};

static void push(struct machine *m, u64 value)
{
	if (m->depth == STACK_WORDS)
		m->failed = true;
	else
		m->stack[m->depth++] = value;
}

static u64 pick(struct machine *m, u64 index)
{
	if (index < m->depth)
		return m->stack[m->depth - 1 - index];
	m->failed = true;
	return 0;
}

static u64 pop(struct machine *m)
{
	u64 value = pick(m, 0);

	m->depth -= m->depth > 0;
	return value;
}

/* Moves the top word below the next @count - 1. */
static void rotate(struct machine *m, size_t count)
{
	u64 top = pick(m, 0);

	m->failed |= count > m->depth;
	if (m->failed)
		return;
	for (size_t i = 1; i < count; i++)
		m->stack[m->depth - i] = m->stack[m->depth - i - 1];
	m->stack[m->depth - count] = top;
}

static void push_register(struct machine *m, u64 reg, u64 offset)
{
	const struct kc_arch *arch = m->walk->arch;
	const u64 pc_number = arch->lr ? 32 : 16;
	u64 value = m->walk->at.pc;

	if (reg != pc_number &&
	    (reg >= KC_MAX_REGS || !kc_walk_register(m->walk, reg, &value)))
		m->failed = true;
	push(m, value + offset);
}

static void dereference(struct machine *m, u64 size)
{
	u64 word = 0;

	if (!size || size > sizeof(word) ||
	    !kc_walk_read(m->walk, pop(m), &word))
		m->failed = true;
	else
		push(m, word & (~0ULL >> (64 - 8 * size)));
}

static void jump(struct machine *m, const struct kc_cfi_op *op)
{
	const struct kc_cfi_rule *rule = m->rule;
	u32 target = op->position + JUMP_BYTES + (s16)op->operand[0];

	m->next = 0;
	while (m->next < rule->op_count &&
	       rule->ops[m->next].position != target)
		m->next++;
	/* The only other place to go is the end. */
	if (m->next == rule->op_count)
		m->failed |= target <= rule->ops[m->next - 1].position;
}

static u64 divide(struct machine *m, u8 code, u64 a, u64 b)
{
	if (!b) {
		m->failed = true;
		return 0;
	}
	if (code == DW_OP_mod)
		return a % b;
	return (s64)b == -1 ? -a : (u64)((s64)a / (s64)b);
}

static u64 combine(struct machine *m, u8 code, u64 a, u64 b)
{
	switch (code) {
	case DW_OP_and:
		return a & b;
	case DW_OP_or:
		return a | b;
	case DW_OP_xor:
		return a ^ b;
	case DW_OP_plus:
		return a + b;
	case DW_OP_minus:
		return a - b;
	case DW_OP_mul:
		return a * b;
	case DW_OP_div:
	case DW_OP_mod:
		return divide(m, code, a, b);
	case DW_OP_shl:
		return b < 64 ? a << b : 0;
	case DW_OP_shr:
		return b < 64 ? a >> b : 0;
	case DW_OP_shra:
		return (s64)a >> min(b, 63ULL);
	case DW_OP_eq:
		return a == b;
	case DW_OP_ne:
		return a != b;
	case DW_OP_lt:
		return (s64)a < (s64)b;
	case DW_OP_le:
		return (s64)a <= (s64)b;
	case DW_OP_gt:
		return (s64)a > (s64)b;
	case DW_OP_ge:
		return (s64)a >= (s64)b;
	default:
		m->failed = true;
		return 0;
	}
}

/* Operations that only push something. False for the others. */
static bool load(struct machine *m, const struct kc_cfi_op *op)
{
	switch (op->code) {
	case DW_OP_lit0 ... DW_OP_lit31:
		push(m, op->code - DW_OP_lit0);
		break;
	case DW_OP_const1u ... DW_OP_consts:
		push(m, op->operand[0]);
		break;
	case DW_OP_breg0 ... DW_OP_breg31:
		push_register(m, op->code - DW_OP_breg0, op->operand[0]);
		break;
	case DW_OP_bregx:
		push_register(m, op->operand[0], op->operand[1]);
		break;
	case DW_OP_regx:
		push_register(m, op->operand[0], 0);
		break;
	case DW_OP_call_frame_cfa:
		push(m, m->cfa);
		break;
	case DW_OP_dup:
		push(m, pick(m, 0));
		break;
	case DW_OP_over:
		push(m, pick(m, 1));
		break;
	case DW_OP_pick:
		push(m, pick(m, op->operand[0]));
		break;
	default:
		return false;
	}
	return true;
}

static void operate(struct machine *m, const struct kc_cfi_op *op)
{
	u64 top;

	switch (op->code) {
	case DW_OP_nop:
		break;
	case DW_OP_drop:
		pop(m);
		break;
	case DW_OP_swap:
		rotate(m, 2);
		break;
	case DW_OP_rot:
		rotate(m, 3);
		break;
	case DW_OP_deref:
		dereference(m, sizeof(u64));
		break;
	case DW_OP_deref_size:
		dereference(m, op->operand[0]);
		break;
	case DW_OP_plus_uconst:
		push(m, pop(m) + op->operand[0]);
		break;
	case DW_OP_neg:
		push(m, -pop(m));
		break;
	case DW_OP_not:
		push(m, ~pop(m));
		break;
	case DW_OP_abs:
		top = pop(m);
		push(m, (s64)top < 0 ? -top : top);
		break;
	case DW_OP_skip:
		jump(m, op);
		break;
	case DW_OP_bra:
		if (pop(m))
			jump(m, op);
		break;
	default:
		top = pop(m);
		push(m, combine(m, op->code, pop(m), top));
	}
}

bool kc_evaluate(struct kc_walk *walk, const struct kc_cfi_rule *rule, u64 cfa,
		 u64 *result)
{
	struct machine m = { .walk = walk, .rule = rule, .cfa = cfa };

	while (m.next < rule->op_count && !m.failed) {
		const struct kc_cfi_op *op = &rule->ops[m.next++];

		if (!load(&m, op))
			operate(&m, op);
		m.failed |= --walk->fuel < 0;
	}
	*result = pop(&m);
	return !m.failed;
}
