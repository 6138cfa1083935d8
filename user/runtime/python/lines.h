/* SPDX-License-Identifier: GPL-2.0-only */
/* Decodes the table that maps a Python function's bytecode to source lines. */
#ifndef KC_RUNTIME_PYTHON_LINES_H
#define KC_RUNTIME_PYTHON_LINES_H

#include "base/reader.h"
#include "base/vec.h"

/*
 * A run of bytecode that belongs to one source line. It reaches from the byte
 * offset @start to the start of the next run.
 */
struct kc_py_run {
	u64 start;
	u32 line;  /* 0 if the bytecode has no line */
	u32 frame; /* for the caller's use; starts as 0 */
};

KC_NAMED_VEC(kc_py_runs, struct kc_py_run);

/*
 * Fills the empty @runs from @table, as Python 3.@minor encodes it. The first
 * run starts at 0, and the last one covers all offsets beyond the table.
 */
void kc_py_decode_lines(struct kc_py_runs *runs, struct kc_reader table,
			u8 minor, u32 first_line);

#endif
