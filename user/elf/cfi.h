/* SPDX-License-Identifier: GPL-2.0-only */
/* Call frame information: how to find the caller at one address. */
#ifndef KC_ELF_CFI_H
#define KC_ELF_CFI_H

#include "elf/binary.h"

#define KC_CFI_REGS 33 /* DWARF numbers from here on are not followed */

/* One step of a DWARF expression. */
struct kc_cfi_op {
	u8 code;
	u32 position; /* in the encoded expression, for jumps */
	u64 operand[2];
};

enum kc_cfi_how {
	KC_CFI_OFFSET, /* saved at CFA + offset; for the CFA, reg + offset */
	KC_CFI_AT,     /* saved at the expression's result */
	KC_CFI_VALUE,  /* is the expression's result */
};

struct kc_cfi_rule {
	u8 how;
	u8 reg;
	u16 op_count;
	s32 offset;
	struct kc_cfi_op *ops;
};

/* A register without a rule keeps its value. */
struct kc_cfi_row {
	struct kc_cfi_rule cfa;
	u8 return_reg;
	bool outermost;	   /* this frame has no caller */
	bool signal_frame; /* its caller was interrupted, and made no call */
	u8 count;
	struct kc_cfi_rule rules[];
};

/* A new row, or NULL if the binary has none for @address. */
struct kc_cfi_row *kc_binary_cfi_row(struct kc_binary *binary, u64 address);
void kc_cfi_row_free(struct kc_cfi_row *row);

/* The rule for @reg, or NULL. */
const struct kc_cfi_rule *kc_cfi_rule_for(const struct kc_cfi_row *row,
					  unsigned int reg);

#endif
