/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reads the instructions of one mapping in a process. They are read from the
 * mapped ELF file if there is one, since a short-lived process may have exited
 * before its samples are unwound, and otherwise from the process's memory.
 */
#ifndef KC_UNWIND_PROLOGUE_CODE_H
#define KC_UNWIND_PROLOGUE_CODE_H

#include "process/process.h"
#include "unwind/arch.h"

struct kc_code {
	struct kc_process *process;
	const struct kc_arch *arch;
	/* The mapping that is read. If it is NULL, every read fails. */
	const struct kc_mapping *mapping;
	u64 window_start;
	size_t window_size;
	u8 window[256];
};

/*
 * Prepares @code to read the mapping that contains @address. @code is valid
 * until the process's mappings change.
 */
void kc_code_open(struct kc_code *code, struct kc_process *process,
		  const struct kc_arch *arch, u64 address);

/*
 * Returns up to KC_INSN_MAX_BYTES of code from @address, valid until the next
 * call. The reader is empty if nothing can be read there.
 */
struct kc_reader kc_code_at(struct kc_code *code, u64 address);

/*
 * Whether the code at @address matches @pattern, which is up to 16 bytes in
 * hex. A dot matches any digit.
 */
bool kc_code_matches(struct kc_code *code, u64 address, const char *pattern);

/*
 * Decodes the instruction at @address. If it cannot be read, its flow is
 * KC_FLOW_STOP. Not for 32-bit arm, which has no @code->arch->isa.
 */
struct kc_insn kc_code_decode(struct kc_code *code, u64 address);

/* Whether @address has one of the no-ops with which x86 code is aligned. */
bool kc_is_padding(struct kc_code *code, u64 address);

/*
 * 1 if a call ends at @address, 0 if none does, or -1 if the code is
 * unreadable.
 */
int kc_code_follows_call(struct kc_code *code, u64 address);

/*
 * Sets @function to the symbol that contains @address, with its bounds
 * converted to addresses in the process. False if there is none.
 */
bool kc_code_function(const struct kc_code *code, u64 address,
		      struct kc_symbol *function);

#endif
