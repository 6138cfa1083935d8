// SPDX-License-Identifier: GPL-2.0-only
/* Describes the four supported architectures. */
#include "unwind/arch.h"

#include "record/record.h"

const struct kc_arch kc_x86_64 = {
	.sp = 7,
	.fp = 6,
	.pc = 16,
	.word = 8,
	.reg_count = 16,
	.isa = &kc_isa_x86_64,
};

const struct kc_arch kc_arm64 = {
	.sp = 31,
	.fp = 29,
	.lr = 30,
	.pc = 32,
	.word = 8,
	.reg_count = 32,
	.isa = &kc_isa_arm64,
};

/*
 * An i386 sample stores eax, ecx, edx, ebx, esp, ebp, esi and edi at the
 * indexes of their x86-64 counterparts. This table maps each register's i386
 * DWARF number to that index.
 */
static const u8 i386_slots[] = { 0, 2, 1, 3, 7, 6, 4, 5 };

const struct kc_arch kc_i386 = {
	.sp = 4,
	.fp = 5,
	.pc = 8,
	.word = 4,
	.reg_count = 8,
	.slots = i386_slots,
	.isa = &kc_isa_i386,
};

const struct kc_arch kc_arm32 = {
	.sp = 13,
	.fp = 11,
	.lr = 14,
	.pc = 15,
	.word = 4,
	.reg_count = 15,
};

const struct kc_arch *kc_arch_of(u32 abi)
{
	static const struct kc_arch *const all[] = {
		[KC_REGS_X86_64] = &kc_x86_64,
		[KC_REGS_ARM64] = &kc_arm64,
		[KC_REGS_I386] = &kc_i386,
		[KC_REGS_ARM32] = &kc_arm32,
	};

	return abi < ARRAY_SIZE(all) ? all[abi] : NULL;
}
