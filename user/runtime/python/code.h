/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Names Python's frames from their code objects. A code object is read once,
 * after its first sample, and only if it is still the object that was sampled.
 */
#ifndef KC_RUNTIME_PYTHON_CODE_H
#define KC_RUNTIME_PYTHON_CODE_H

#include "runtime/python/capture.h"
#include "runtime/python/lines.h"

struct kc_py_code {
	u64 identity;
	/* As in "Cache.get (app.py)". NULL if the object could not be read. */
	char *name;
	char *file;
	u64 read_at; /* the time of the sample for which it was read */
	u32 first_line;
	/* CPython's own glue, which its tracebacks do not show either. */
	bool is_hidden;
	struct kc_py_runs runs;
	/* By a frame's bytecode_index: that copy's address, as a u64. */
	struct kc_map bytecodes;
};

/* Zero this, and set @vm and @sink. */
struct kc_py_codes {
	const struct kc_py_vm *vm;
	struct kc_frame_sink *sink;
	struct kc_map by_address;
	size_t bytes; /* roughly what the entries take */
};

/* Never NULL. The result is valid until the next call. */
struct kc_py_code *kc_py_code_of(struct kc_py_codes *codes,
				 const struct kc_py_frame *frame);
/* The frame id (unwind/frames.h) of @frame, whose @code has a name. */
u32 kc_py_frame_id(struct kc_py_codes *codes, struct kc_py_code *code,
		   const struct kc_py_frame *frame);
/* Forgets the frame ids, but no names: their objects may be gone by now. */
void kc_py_codes_forget_frames(struct kc_py_codes *codes);
void kc_py_codes_free(struct kc_py_codes *codes);

#endif
