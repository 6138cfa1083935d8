// SPDX-License-Identifier: GPL-2.0-only
/*
 * Interprets DWARF call frame instructions, in a fixed amount of memory. libdw
 * is not used for this, because it allocates by register number: a few crafted
 * bytes can make it take gigabytes.
 */
#include "elf/cfi.h"

#include <dwarf.h>

#include "elf/image.h"

#define MAX_REMEMBERED 8

struct rules {
	struct kc_cfi_rule cfa;
	struct kc_cfi_rule of[KC_CFI_REGS];
};

struct machine {
	const struct kc_cie *cie;
	struct kc_reader in;
	u64 location;
	struct rules now, initial;
	struct rules remembered[MAX_REMEMBERED];
	size_t depth;
};

static struct kc_cfi_rule with_offset(struct machine *m, enum kc_cfi_how how,
				      u64 offset)
{
	m->in.failed |= (s64)offset != (s32)offset;
	return (struct kc_cfi_rule){ .how = how, .offset = offset };
}

static struct kc_cfi_rule with_expression(struct machine *m,
					  enum kc_cfi_how how)
{
	struct kc_reader block = kc_read_block(&m->in);

	m->in.failed |= block.left > UINT8_MAX;
	return (struct kc_cfi_rule){ .how = how,
				     .length = block.left,
				     .expression = block.next };
}

static u8 read_base(struct machine *m)
{
	return min(kc_read_varint(&m->in), (u64)UINT8_MAX);
}

static u64 read_factored(struct machine *m, bool is_signed)
{
	u64 units = is_signed ? (u64)kc_read_signed_varint(&m->in) :
				kc_read_varint(&m->in);

	return units * m->cie->data_unit;
}

/* The rule that an instruction gives @reg, from its remaining operands. */
static struct kc_cfi_rule read_rule(struct machine *m, u8 code, u64 reg)
{
	switch (code) {
	case DW_CFA_offset_extended:
		return with_offset(m, KC_CFI_OFFSET, read_factored(m, false));
	case DW_CFA_offset_extended_sf:
		return with_offset(m, KC_CFI_OFFSET, read_factored(m, true));
	case DW_CFA_GNU_negative_offset_extended:
		return with_offset(m, KC_CFI_OFFSET, -read_factored(m, false));
	case DW_CFA_val_offset:
		return with_offset(m, KC_CFI_CFA_PLUS, read_factored(m, false));
	case DW_CFA_val_offset_sf:
		return with_offset(m, KC_CFI_CFA_PLUS, read_factored(m, true));
	case DW_CFA_register:
		return (struct kc_cfi_rule){ .how = KC_CFI_REGISTER,
					     .base = read_base(m) };
	case DW_CFA_expression:
		return with_expression(m, KC_CFI_AT);
	case DW_CFA_val_expression:
		return with_expression(m, KC_CFI_VALUE);
	case DW_CFA_restore_extended:
		return m->initial.of[reg % KC_CFI_REGS];
	case DW_CFA_undefined:
		return (struct kc_cfi_rule){ .how = KC_CFI_UNDEFINED };
	default:
		m->in.failed |= code != DW_CFA_same_value;
		return (struct kc_cfi_rule){ .how = KC_CFI_SAME };
	}
}

static void set_rule(struct machine *m, u8 code, u64 reg)
{
	struct kc_cfi_rule rule = read_rule(m, code, reg);

	rule.reg = reg;
	if (reg < KC_CFI_REGS)
		m->now.of[reg] = rule;
}

/*
 * Executes the instruction @code if it defines the CFA. Returns false for any
 * other instruction.
 */
static bool set_cfa(struct machine *m, u8 code)
{
	struct kc_cfi_rule *cfa = &m->now.cfa;
	bool factored = code == DW_CFA_def_cfa_sf ||
			code == DW_CFA_def_cfa_offset_sf;
	bool sets_both = code == DW_CFA_def_cfa || code == DW_CFA_def_cfa_sf;

	if (sets_both || code == DW_CFA_def_cfa_register) {
		cfa->how = KC_CFI_REGISTER;
		cfa->base = read_base(m);
	}
	if (sets_both || factored || code == DW_CFA_def_cfa_offset) {
		u64 offset = factored ? read_factored(m, true) :
					kc_read_varint(&m->in);

		cfa->offset = with_offset(m, KC_CFI_REGISTER, offset).offset;
	} else if (code == DW_CFA_def_cfa_expression) {
		*cfa = with_expression(m, KC_CFI_VALUE);
	} else {
		return code == DW_CFA_def_cfa_register;
	}
	return true;
}

static void execute_extended(struct machine *m, u8 code)
{
	switch (code) {
	case DW_CFA_nop:
	/*
	 * kcollect strips the pointer authentication code from every return
	 * address, so it need not track which ones are signed.
	 */
	case DW_CFA_AARCH64_negate_ra_state:
		break;
	case DW_CFA_advance_loc1 ... DW_CFA_advance_loc4:
		m->location +=
			kc_read_uint(&m->in, BIT(code - DW_CFA_advance_loc1)) *
			m->cie->code_unit;
		break;
	case DW_CFA_GNU_args_size:
		kc_read_varint(&m->in);
		break;
	case DW_CFA_remember_state:
		m->in.failed |= m->depth == MAX_REMEMBERED;
		m->remembered[m->depth++ % MAX_REMEMBERED] = m->now;
		break;
	case DW_CFA_restore_state:
		m->in.failed |= !m->depth;
		m->now = m->remembered[--m->depth % MAX_REMEMBERED];
		break;
	default:
		if (!set_cfa(m, code))
			set_rule(m, code, kc_read_varint(&m->in));
	}
}

/*
 * Executes @instructions until the rules for @address are reached. The three
 * commonest instructions hold an operand in the low six bits of their opcode.
 */
static bool run(struct machine *m, struct kc_reader instructions, u64 address)
{
	for (m->in = instructions;
	     m->in.left && !m->in.failed && m->location <= address;) {
		u8 code = kc_read_u8(&m->in), kind = code & 0xc0,
		   operand = code & 0x3f;

		if (kind == DW_CFA_advance_loc)
			m->location += operand * m->cie->code_unit;
		else if (kind == DW_CFA_offset)
			set_rule(m, DW_CFA_offset_extended, operand);
		else if (kind == DW_CFA_restore)
			set_rule(m, DW_CFA_restore_extended, operand);
		else
			execute_extended(m, code);
	}
	return !m->in.failed;
}

static struct kc_cfi_row *make_row(const struct rules *rules,
				   const struct kc_cie *cie)
{
	struct kc_cfi_row *row = kc_calloc(1, sizeof(*row) + sizeof(rules->of));

	row->cfa = rules->cfa;
	row->return_reg = cie->return_reg;
	row->signal_frame = cie->signal_frame;
	row->outermost = rules->of[cie->return_reg].how == KC_CFI_UNDEFINED;
	for (size_t reg = 0; reg < KC_CFI_REGS; reg++)
		if (rules->of[reg].how > KC_CFI_UNDEFINED)
			row->rules[row->count++] = rules->of[reg];
	return kc_realloc(row, 1,
			  sizeof(*row) + row->count * sizeof(*row->rules));
}

static bool find_fde(struct kc_binary *binary, u64 address, struct kc_fde *fde)
{
	const struct kc_binary *debug = binary->debug;

	pthread_mutex_lock(&binary->lock);
	if (!binary->frames_ready)
		kc_eh_frame_index(&binary->frames);
	binary->frames_ready = true;
	pthread_mutex_unlock(&binary->lock);
	return kc_eh_frame_find(&binary->frames, address, fde) ||
	       kc_eh_frame_find(&binary->tables.debug_frame, address, fde) ||
	       (debug &&
		kc_eh_frame_find(&debug->tables.debug_frame, address, fde));
}

struct kc_cfi_row *kc_binary_cfi_row(struct kc_binary *binary, u64 address)
{
	struct kc_fde fde;
	struct machine m = { .cie = &fde.cie };

	if (!find_fde(binary, address, &fde))
		return kc_go_row(&binary->tables.go, address);
	if (fde.cie.return_reg >= KC_CFI_REGS ||
	    !run(&m, fde.cie.instructions, UINT64_MAX))
		return NULL;
	m.initial = m.now;
	m.location = fde.start;
	if (!run(&m, fde.instructions, address) || !m.now.cfa.how)
		return NULL;
	return make_row(&m.now, &fde.cie);
}

bool kc_binary_cfi_extent(struct kc_binary *binary, u64 address, u64 *start,
			  u64 *length)
{
	struct kc_fde fde;

	if (!find_fde(binary, address, &fde))
		return false;
	*start = fde.start;
	*length = fde.length;
	return true;
}

const struct kc_cfi_rule *kc_cfi_rule_for(const struct kc_cfi_row *row,
					  unsigned int reg)
{
	for (size_t i = 0; i < row->count; i++)
		if (row->rules[i].reg == reg)
			return &row->rules[i];
	return NULL;
}
