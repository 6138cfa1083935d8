/* SPDX-License-Identifier: GPL-2.0-only */
/* Call frame information: how to find the caller at one address. */
#ifndef KC_ELF_CFI_H
#define KC_ELF_CFI_H

#include "elf/binary.h"

/* DWARF registers with this number or a higher one are ignored. */
#define KC_CFI_REGS 33

/*
 * Where a rule finds the value that a register had in the caller. The offset,
 * @base and the expression are fields of struct kc_cfi_rule.
 */
enum kc_cfi_how {
	/*
	 * The register is unchanged. Neither this nor KC_CFI_UNDEFINED ever
	 * appears in the rules of a struct kc_cfi_row.
	 */
	KC_CFI_SAME,
	KC_CFI_UNDEFINED,
	KC_CFI_OFFSET,	 /* saved at the CFA plus the offset */
	KC_CFI_CFA_PLUS, /* is the CFA plus the offset */
	KC_CFI_REGISTER, /* is the register @base plus the offset */
	KC_CFI_AT,	 /* saved at the expression's result */
	KC_CFI_VALUE,	 /* is the expression's result */
};

struct kc_cfi_rule {
	u8 how;
	u8 reg;
	u8 base;
	u8 length; /* of @expression, in bytes */
	s32 offset;
	const u8 *expression; /* DWARF bytecode that the binary owns */
};

/*
 * The unwind rules at one address. A register without a rule has the same value
 * in the caller.
 */
struct kc_cfi_row {
	/* The rule for the CFA. Its @how is KC_CFI_REGISTER or KC_CFI_VALUE. */
	struct kc_cfi_rule cfa;
	u8 return_reg;
	bool outermost;	   /* this frame has no caller */
	bool signal_frame; /* a signal interrupted the caller */
	/*
	 * True in a Go function that switches stacks. @outermost is then set
	 * too: the frame has a caller, but on another stack.
	 */
	bool switches_stacks;
	u8 count;
	struct kc_cfi_rule rules[];
};

/*
 * Returns the unwind rules at @address, which the caller frees, or NULL if
 * there is no valid CFI for @address.
 */
struct kc_cfi_row *kc_binary_cfi_row(struct kc_binary *binary, u64 address);

/* The code that the FDE for @address covers: a function, or a part of one. */
bool kc_binary_cfi_extent(struct kc_binary *binary, u64 address, u64 *start,
			  u64 *length);

/* The rule for @reg, or NULL. */
const struct kc_cfi_rule *kc_cfi_rule_for(const struct kc_cfi_row *row,
					  unsigned int reg);

#endif
