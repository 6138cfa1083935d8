/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds addresses and offsets by decoding the machine code of Go's runtime. A
 * stripped Go program has no names for its variables, but still has names for
 * the functions that use them.
 */
#ifndef KC_RUNTIME_GO_CODE_H
#define KC_RUNTIME_GO_CODE_H

#include "base/reader.h"

/* The part of a function's code that has not been decoded yet. */
struct kc_go_code {
	struct kc_reader bytes;
	u64 address; /* of @bytes.next, in the process */
	bool is_arm64;
};

/*
 * Advances @code to the next instruction that seems to load from or compute a
 * pc-relative address, and returns that address. Returns 0 at the end of @code.
 * The decoding is approximate, so the caller must check what lies at the
 * address.
 */
u64 kc_go_next_reference(struct kc_go_code *code);

/*
 * Finds the @offset from the thread pointer at which thread-local storage holds
 * the pointer to the current g (Go's struct for a goroutine). @code must be
 * that of runtime.morestack on x86-64, and of runtime.save_g on arm64. Returns
 * false if the instructions are not recognized.
 */
bool kc_go_tls_offset(struct kc_go_code code, s64 *offset);

/*
 * How many bytes runtime.asmcgocall, whose code is @code, reserves on the
 * system stack.
 */
u32 kc_go_cgo_frame_bytes(struct kc_go_code code);

#endif
