// SPDX-License-Identifier: GPL-2.0-only
#include "elf/cfi.h"

#include <dwarf.h>

#include "elf/image.h"

#define MAX_OPS 256

static bool fits_offset(u64 value)
{
	return (s64)value == (s32)value;
}

static void set_expression(struct kc_cfi_rule *rule, const Dwarf_Op *ops,
			   size_t count)
{
	/* An empty expression fails, which is right for an absurd one. */
	rule->op_count = count <= MAX_OPS ? count : 0;
	rule->ops = kc_calloc(rule->op_count, sizeof(*rule->ops));
	for (size_t i = 0; i < rule->op_count; i++)
		rule->ops[i] =
			(struct kc_cfi_op){ ops[i].atom,
					    ops[i].offset,
					    { ops[i].number, ops[i].number2 } };
}

static struct kc_cfi_rule cfa_rule(const Dwarf_Op *ops, size_t count)
{
	struct kc_cfi_rule rule = { .how = KC_CFI_VALUE };

	if (count == 1 && ops->atom == DW_OP_bregx &&
	    ops->number < KC_CFI_REGS && fits_offset(ops->number2))
		return (struct kc_cfi_rule){ .how = KC_CFI_OFFSET,
					     .reg = ops->number,
					     .offset = ops->number2 };
	set_expression(&rule, ops, count);
	return rule;
}

/* libdw spells every rule as an expression; this spots the plain ones. */
static struct kc_cfi_rule register_rule(u8 reg, const Dwarf_Op *ops,
					size_t count)
{
	struct kc_cfi_rule rule = { .how = KC_CFI_OFFSET, .reg = reg };
	u8 last = ops[count - 1].atom;

	if (ops->atom == DW_OP_call_frame_cfa && count == 1)
		return rule;
	if (ops->atom == DW_OP_call_frame_cfa && count == 2 &&
	    last == DW_OP_plus_uconst && fits_offset(ops[1].number)) {
		rule.offset = ops[1].number;
		return rule;
	}
	rule.how = last == DW_OP_stack_value || last == DW_OP_regx ?
			   KC_CFI_VALUE :
			   KC_CFI_AT;
	set_expression(&rule, ops, count - (last == DW_OP_stack_value));
	return rule;
}

/* "The stack pointer is the CFA" goes without saying. */
static bool is_cfa_itself(const Dwarf_Op *ops, size_t count)
{
	return count == 2 && ops[0].atom == DW_OP_call_frame_cfa &&
	       ops[1].atom == DW_OP_stack_value;
}

static void add_rules(struct kc_cfi_row *row, Dwarf_Frame *frame)
{
	for (int reg = 0; reg < KC_CFI_REGS; reg++) {
		Dwarf_Op storage[3], *ops;
		size_t count;

		if (dwarf_frame_register(frame, reg, storage, &ops, &count))
			continue;
		if (count && !is_cfa_itself(ops, count))
			row->rules[row->count++] =
				register_rule(reg, ops, count);
		/*
		 * "Undefined" counts for the return address alone: libdw also
		 * says it of registers that the function leaves untouched.
		 */
		else if (!count && ops && reg == row->return_reg)
			row->outermost = true;
	}
}

static size_t row_size(size_t rules)
{
	return sizeof(struct kc_cfi_row) + rules * sizeof(struct kc_cfi_rule);
}

static struct kc_cfi_row *read_row(Dwarf_CFI *cfi, u64 address)
{
	Dwarf_Frame *frame __autofree = NULL;
	struct kc_cfi_row *row;
	bool signal_frame;
	int return_reg;
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_cfi_addrframe(cfi, address, &frame))
		return NULL;
	return_reg = dwarf_frame_info(frame, NULL, NULL, &signal_frame);
	if (return_reg < 0 || return_reg >= KC_CFI_REGS ||
	    dwarf_frame_cfa(frame, &ops, &count) || !count)
		return NULL;
	row = kc_calloc(1, row_size(KC_CFI_REGS));
	row->cfa = cfa_rule(ops, count);
	row->return_reg = return_reg;
	row->signal_frame = signal_frame;
	add_rules(row, frame);
	return kc_realloc(row, 1, row_size(row->count));
}

struct kc_cfi_row *kc_binary_cfi_row(struct kc_binary *binary, u64 address)
{
	struct kc_cfi_row *row;

	pthread_mutex_lock(&binary->lock);
	row = read_row(binary->cfi, address);
	pthread_mutex_unlock(&binary->lock);
	return row;
}

void kc_cfi_row_free(struct kc_cfi_row *row)
{
	if (!row)
		return;
	for (size_t i = 0; i < row->count; i++)
		free(row->rules[i].ops);
	free(row->cfa.ops);
	free(row);
}

const struct kc_cfi_rule *kc_cfi_rule_for(const struct kc_cfi_row *row,
					  unsigned int reg)
{
	for (size_t i = 0; i < row->count; i++)
		if (row->rules[i].reg == reg)
			return &row->rules[i];
	return NULL;
}
