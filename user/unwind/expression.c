// SPDX-License-Identifier: GPL-2.0-only
/*
 * Evaluates the DWARF expressions in CFI. Each operation is charged to
 * walk->fuel, the budget for unwinding one sample, so that an expression cannot
 * loop for ever.
 */
#include "unwind/expression.h"

#include <dwarf.h>

#include "base/reader.h"

#define STACK_WORDS 32

struct machine {
	struct kc_walk *walk;
	const struct kc_cfi_rule *rule;
	struct kc_reader in;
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

/* Moves the stack's top word below the @count - 1 words under it. */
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

static u64 register_plus_offset(struct machine *m, u64 reg)
{
	u64 value = m->walk->at.pc;

	if (reg != m->walk->arch->pc &&
	    (reg >= KC_MAX_REGS || !kc_walk_register(m->walk, reg, &value)))
		m->failed = true;
	return value + kc_read_signed_varint(&m->in);
}

static void dereference(struct machine *m, u64 size)
{
	u64 word = 0;

	if (!size || size > sizeof(word) ||
	    !kc_walk_read_word(m->walk, pop(m), &word))
		m->failed = true;
	else
		push(m, word & (~0ULL >> (64 - 8 * size)));
}

static void jump_if(struct machine *m, bool taken)
{
	s16 distance = kc_read_u16(&m->in);
	size_t target = m->rule->length - m->in.left + distance;

	m->failed |= m->in.failed || (taken && target > m->rule->length);
	if (taken && !m->failed)
		m->in = kc_reader_over(m->rule->expression + target,
				       m->rule->length - target);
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

/*
 * Reads the operand of opcode DW_OP_const1u + @which. Those opcodes come in
 * pairs, unsigned and then signed, for 1, 2, 4 and 8 bytes.
 */
static u64 read_constant(struct kc_reader *in, unsigned int which)
{
	size_t size = BIT(which / 2);
	u64 value = kc_read_uint(in, size);

	return which % 2 ? (u64)kc_sign_extend(value, 8 * size) : value;
}

/* Pops the operands of @code, and returns the result that it pushes. */
static u64 compute(struct machine *m, u8 code)
{
	u64 top;

	switch (code) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return code - DW_OP_lit0;
	case DW_OP_const1u ... DW_OP_const8s:
		return read_constant(&m->in, code - DW_OP_const1u);
	case DW_OP_constu:
		return kc_read_varint(&m->in);
	case DW_OP_consts:
		return kc_read_signed_varint(&m->in);
	case DW_OP_breg0 ... DW_OP_breg31:
		return register_plus_offset(m, code - DW_OP_breg0);
	case DW_OP_bregx:
		return register_plus_offset(m, kc_read_varint(&m->in));
	case DW_OP_dup:
		return pick(m, 0);
	case DW_OP_over:
		return pick(m, 1);
	case DW_OP_pick:
		return pick(m, kc_read_u8(&m->in));
	case DW_OP_plus_uconst:
		return pop(m) + kc_read_varint(&m->in);
	case DW_OP_neg:
		return -pop(m);
	case DW_OP_not:
		return ~pop(m);
	case DW_OP_abs:
		top = pop(m);
		return (s64)top < 0 ? -top : top;
	default:
		top = pop(m);
		return combine(m, code, pop(m), top);
	}
}

static void operate(struct machine *m, u8 code)
{
	switch (code) {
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
		dereference(m, kc_read_u8(&m->in));
		break;
	case DW_OP_skip:
	case DW_OP_bra:
		jump_if(m, code == DW_OP_skip || pop(m));
		break;
	default:
		push(m, compute(m, code));
	}
}

bool kc_evaluate(struct kc_walk *walk, const struct kc_cfi_rule *rule,
		 const u64 *cfa, u64 *result)
{
	struct machine m = { .walk = walk,
			     .rule = rule,
			     .in = kc_reader_over(rule->expression,
						  rule->length) };

	if (cfa)
		push(&m, *cfa);
	while (m.in.left && !m.failed) {
		operate(&m, kc_read_u8(&m.in));
		m.failed |= m.in.failed || --walk->fuel < 0;
	}
	*result = pop(&m);
	return !m.failed;
}
