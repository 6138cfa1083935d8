/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reads facts from the machine code of Go's runtime. A stripped program has no
 * names for its variables, but it has names for the functions that use them.
 */
#ifndef KC_RUNTIME_GO_CODE_H
#define KC_RUNTIME_GO_CODE_H

#include "base/reader.h"

/* A function's code, or what is left of it. */
struct kc_go_code {
	struct kc_reader bytes;
	u64 address; /* of @bytes.next, in the process */
	bool is_arm64;
};

/*
 * Returns the next address that @code seems to load from or to compute, or 0 at
 * the end. Some results are false, so check what lies there.
 */
u64 kc_go_next_reference(struct kc_go_code *code);

/*
 * Finds the offset from the thread pointer at which the current g is kept.
 * @code is of runtime.morestack on x86-64, and of runtime.save_g on arm64.
 */
bool kc_go_tls_offset(struct kc_go_code code, s64 *offset);

/*
 * How many bytes runtime.asmcgocall, whose code is @code, reserves on the
 * system stack.
 */
u32 kc_go_cgo_frame_bytes(struct kc_go_code code);

#endif
