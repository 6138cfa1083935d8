/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds the instructions at which a call can be seen to end, in a binary for
 * this machine. All places are file offsets. A uprobe inside an instruction
 * would corrupt the program, so a place counts only if its whole function can
 * be decoded.
 */
#ifndef KC_ANALYSIS_FUNCTION_RETURNS_H
#define KC_ANALYSIS_FUNCTION_RETURNS_H

#include "base/vec.h"
#include "elf/binary.h"

KC_NAMED_VEC(kc_offsets, u64);

/*
 * Appends the return instructions of the function at @entry. Returns false if
 * it may also leave in another way, such as by a tail call.
 */
bool kc_find_returns(struct kc_binary *binary, u64 entry,
		     struct kc_offsets *found);

/* Whether a uprobe at @entry would also count the turns of a loop. */
bool kc_loops_to_entry(struct kc_binary *binary, u64 entry);

/* Whether an instruction starts at @offset, and follows a call. */
bool kc_is_return_site(struct kc_binary *binary, u64 offset);

/* Appends the return sites of up to @most direct calls of @entry. */
void kc_find_return_sites(struct kc_binary *binary, u64 entry, size_t most,
			  struct kc_offsets *found);

/*
 * Appends the jumps with which the longjmp() at @entry ends. At those, the
 * stack pointer is already that of the caller of setjmp().
 */
void kc_find_longjmp_ends(struct kc_binary *binary, u64 entry,
			  struct kc_offsets *found);

#endif
