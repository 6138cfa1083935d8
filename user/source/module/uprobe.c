// SPDX-License-Identifier: GPL-2.0-only
/*
 * On x86, the kernel's uprobes go by an instruction's opcode, and overlook a
 * VEX or EVEX prefix. So they take some vector instructions for jumps, calls or
 * returns: "vmovdqu %ymm0,(%rdi)", for one, is emulated as a "jg" that goes
 * nowhere, and its store is lost. See arch_uprobe_analyze_insn() in Linux.
 */
#include "source/module/uprobe.h"

#include <string.h>
#include <unistd.h>

static bool is_special_opcode(u8 opcode)
{
	static const u8 others[] = { 0x90, 0x9a, 0x9d, 0xc2, 0xc3, 0xca,
				     0xcb, 0xe8, 0xe9, 0xea, 0xeb, 0xff };

	return opcode >> 4 == 7 || memchr(others, opcode, sizeof(others));
}

bool kc_x86_uprobe_misreads(const u8 code[KC_OPCODE_BYTES])
{
	/* The prefixes for the address size, FS and GS can come first. */
	for (int i = 0; i < 2; i++)
		code += *code == 0x67 || *code == 0x64 || *code == 0x65;

	switch (*code) {
	case 0xc5:
		return is_special_opcode(code[2]);
	case 0xc4:
		return is_special_opcode(code[3]);
	case 0x62:
		return is_special_opcode(code[4]);
	default:
		return false;
	}
}

bool kc_uprobe_misreads(int fd, u64 offset)
{
#ifdef __x86_64__
	u8 code[KC_OPCODE_BYTES] = {};

	return pread(fd, code, sizeof(code), (off_t)offset) > 0 &&
	       kc_x86_uprobe_misreads(code);
#else
	return false;
#endif
}
