/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Python's frames are not on the C stack, and change within microseconds. So a
 * pointer chain (runtime/chain.h) copies them into each sample. This file
 * builds that chain, and reads back what it has copied.
 */
#ifndef KC_RUNTIME_PYTHON_CAPTURE_H
#define KC_RUNTIME_PYTHON_CAPTURE_H

#include "runtime/chain.h"
#include "runtime/python/layout.h"

/*
 * How to get from a thread pointer to the thread's PyThreadState, which CPython
 * stores with pthread_setspecific(). All fields are offsets.
 */
struct kc_py_root {
	s32 pthread; /* of the C library's struct, from the thread pointer */
	u32 tid;     /* of the thread's id, in that struct */
	u32 block;   /* of the pointer to a block of values, in that struct */
	u32 state;   /* of the pointer to the state, in that block */
};

struct kc_py_frame {
	u64 address, code;
	/*
	 * A hash of the fields that tell @code from other code objects that
	 * have had its address. 0 if the sample lacks those fields.
	 */
	u64 identity;
	u64 position;
	u32 bytecode_index;
	/*
	 * An address in the C frame of the evaluator that runs this frame, or 0
	 * if there is no such evidence.
	 */
	u64 anchor;
};

/* What one sample shows. Thread ids are in the process's pid namespace. */
struct kc_py_capture {
	KC_VEC(struct kc_py_frame) frames; /* innermost first */
	bool is_whole; /* @frames reaches the thread's outermost frame */
	u32 tid;
	/* These two are set only if waits are recorded. */
	u64 gil;
	u32 gil_holder;
};

/* False if no thread has a state yet, or if the C library is not known. */
bool kc_py_find_root(const struct kc_py_vm *vm, struct kc_py_root *root);

void kc_py_build_chain(struct kc_chain_spec *chain, const struct kc_py_vm *vm,
		       const struct kc_py_root *root, bool with_gil);

/* Returns false, with @capture emptied, if the chain did not run in @sample. */
bool kc_py_read_capture(struct kc_py_capture *capture,
			const struct kc_py_vm *vm,
			const struct kc_py_root *root, bool with_gil,
			const struct kc_sample_view *sample);

/*
 * Computes kc_py_frame.identity from the code object as it is now. @fields are
 * the object's first bytes, up to and including the pointer to its lines.
 */
u64 kc_py_identity_now(const struct kc_py_vm *vm, const u8 *fields);

#endif
