// SPDX-License-Identifier: GPL-2.0-only
/* What a uprobe costs, and where one would harm its target. */
#include "source/module/uprobe.h"

#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

/*
 * A trap is taken to cost this many empty system calls. Both enter the kernel,
 * so the estimate reflects what that costs on this processor, with its security
 * mitigations.
 */
#define CALLS_PER_TRAP 10
#define TIMED_CALLS 32

#ifdef __x86_64__
#define IS_X86 true
#else
#define IS_X86 false
#endif

/*
 * On x86, the kernel's uprobes go by an instruction's opcode, and overlook a
 * VEX or EVEX prefix. So they take some vector instructions for jumps, calls or
 * returns: "vmovdqu %ymm0,(%rdi)", for one, is emulated as a "jg" that goes
 * nowhere, and its store is lost. See arch_uprobe_analyze_insn() in Linux.
 */
static bool is_special_opcode(u8 opcode)
{
	static const u8 others[] = { 0x90, 0x9a, 0x9d, 0xc2, 0xc3, 0xca,
				     0xcb, 0xe8, 0xe9, 0xea, 0xeb, 0xff };

	return opcode >> 4 == 7 || memchr(others, opcode, sizeof(others));
}

/* The number of prefixes, among the first few bytes, other than REX and VEX. */
static size_t count_prefixes(const u8 *code)
{
	size_t count = 0;

	while (count < KC_OPCODE_BYTES / 2 - 1 && code[count] &&
	       strchr("\x64\x65\x66\x67\xf2", code[count]))
		count++;
	return count;
}

bool kc_x86_uprobe_misreads(const u8 code[KC_OPCODE_BYTES])
{
	code += count_prefixes(code);
	switch (*code) {
	case 0xc5:
		return is_special_opcode(code[2]);
	case 0xc4:
		return is_special_opcode(code[3]);
	case 0x62:
		return is_special_opcode(code[4]);
	default:
		/* The kernel also takes "xchg %rax,%r8" for a nop. */
		return (*code & 0xf1) == 0x41 && code[1] == 0x90;
	}
}

bool kc_x86_is_call(const u8 code[KC_OPCODE_BYTES])
{
	code += count_prefixes(code);
	code += *code >> 4 == 4;
	return *code == 0xe8 || (*code == 0xff && (code[1] >> 3 & 7) == 2);
}

/*
 * A probed call pushes its return address on the ordinary stack alone, so with
 * a shadow stack its return faults. Any process may turn one on at its start.
 */
static bool has_shadow_stacks(void)
{
	KC_BUFFER(cpus);

	kc_read_file("/proc/cpuinfo", BIT(24), &cpus);
	return strstr(kc_buffer_text(&cpus), " user_shstk");
}

bool kc_uprobe_is_unsafe(int fd, u64 offset)
{
	u8 code[KC_OPCODE_BYTES] = {};

	return IS_X86 && pread(fd, code, sizeof(code), (off_t)offset) > 0 &&
	       (kc_x86_uprobe_misreads(code) ||
		(kc_x86_is_call(code) && has_shadow_stacks()));
}

u64 kc_uprobe_trap_ns(void)
{
	u64 best = UINT64_MAX;

	for (int attempt = 0; attempt < 4; attempt++) {
		u64 start = kc_now();

		for (int i = 0; i < TIMED_CALLS; i++)
			syscall(SYS_getppid);
		best = min(best, kc_now() - start);
	}
	return best * CALLS_PER_TRAP / TIMED_CALLS;
}
