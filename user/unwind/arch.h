/* SPDX-License-Identifier: GPL-2.0-only */
/* The registers and word size of each architecture that can be unwound. */
#ifndef KC_UNWIND_ARCH_H
#define KC_UNWIND_ARCH_H

#include "unwind/prologue/isa.h"

struct kc_arch {
	/* The DWARF numbers of the special registers. */
	u8 sp;
	u8 fp;
	u8 lr; /* 0 on x86, which has no link register */
	u8 pc;

	u8 word; /* the word size in bytes */
	u8 reg_count;
	/*
	 * For each DWARF number, the register's index in a sample. NULL if the
	 * two are the same.
	 */
	const u8 *slots;
	/*
	 * The instruction decoder. NULL for 32-bit arm, which has its own in
	 * unwind/arm32/.
	 */
	const struct kc_isa *isa;
};

extern const struct kc_arch kc_x86_64, kc_arm64, kc_i386, kc_arm32;

/*
 * Returns the architecture for a sample's enum kc_regs_abi, or NULL if the
 * value is unknown.
 */
const struct kc_arch *kc_arch_of(u32 abi);

#endif
