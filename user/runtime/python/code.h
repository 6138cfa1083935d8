/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Names Python's frames from their code objects. A code object is read from the
 * process some time after its first sample, and then cached. The result is used
 * only if the address still holds the object that was sampled.
 */
#ifndef KC_RUNTIME_PYTHON_CODE_H
#define KC_RUNTIME_PYTHON_CODE_H

#include "runtime/python/capture.h"
#include "runtime/python/lines.h"

struct kc_py_code {
	/*
	 * A hash that tells this code object from others that have had its
	 * address; see kc_py_frame.identity.
	 */
	u64 identity;
	/* As in "Cache.get (app.py)". NULL if the object could not be read. */
	char *name;
	char *file;
	/* The time of the sample that caused the object to be read. */
	u64 read_at;
	u32 first_line;
	/* The code is internal to CPython, whose tracebacks omit it too. */
	bool is_hidden;
	struct kc_py_runs runs;
	/*
	 * Each thread may run its own copy of the bytecode. This maps a copy's
	 * kc_py_frame.bytecode_index to its address, a u64.
	 */
	struct kc_map bytecodes;
};

/* A cache of one process's code objects. Zero it, and set @vm and @sink. */
struct kc_py_codes {
	const struct kc_py_vm *vm;
	struct kc_frame_sink *sink;
	struct kc_map by_address;
	size_t bytes; /* roughly the memory that the entries use */
};

/*
 * Returns the entry for @frame's code object, and reads the object unless it is
 * cached. Never NULL: after a failed read, the entry has no name. The result is
 * valid until the next call.
 */
struct kc_py_code *kc_py_code_of(struct kc_py_codes *codes,
				 const struct kc_py_frame *frame);
/*
 * Returns the id under which the profile knows @frame's function and current
 * line (a frame id: see unwind/frames.h). @code must have a name.
 */
u32 kc_py_frame_id(struct kc_py_codes *codes, struct kc_py_code *code,
		   const struct kc_py_frame *frame);
/*
 * Forgets the cached frame ids. The names stay, since their code objects may
 * have been freed, and could not be read again.
 */
void kc_py_codes_forget_frames(struct kc_py_codes *codes);
void kc_py_codes_free(struct kc_py_codes *codes);

#endif
