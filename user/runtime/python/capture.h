/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Python's frames are not on the C stack, and change within microseconds. So
 * they are copied into each sample by a pointer chain: a short list of loads
 * and copies that the kernel module runs when it takes the sample
 * (runtime/chain.h). These functions build that chain, and read back what it
 * has copied.
 */
#ifndef KC_RUNTIME_PYTHON_CAPTURE_H
#define KC_RUNTIME_PYTHON_CAPTURE_H

#include "runtime/chain.h"
#include "runtime/python/layout.h"

/*
 * How to get from a thread pointer to the thread's PyThreadState, which CPython
 * stores with pthread_setspecific(). The C library keeps such values in blocks
 * (arrays), which its struct pthread points to. All fields are offsets.
 */
struct kc_py_root {
	s32 pthread; /* of struct pthread, from the thread pointer */
	u32 tid;     /* of the thread's id, in struct pthread */
	u32 block;   /* of the pointer to CPython's block, in struct pthread */
	u32 state;   /* of the PyThreadState pointer, in that block */
};

struct kc_py_frame {
	/* The addresses of the frame and of its code object. */
	u64 address, code;
	/*
	 * A hash of some fields of the code object. The address of a freed code
	 * object can be reused, so @code alone does not identify one. 0 if the
	 * sample lacks those fields.
	 */
	u64 identity;
	/*
	 * The current instruction, as an offset or a pointer into the bytecode.
	 * position_unit in layout.h says which.
	 */
	u64 position;
	/*
	 * The copy of the bytecode that the frame runs, as an index into
	 * co_tlbc. Only free-threaded builds have a copy for each thread.
	 */
	u32 bytecode_index;
	/*
	 * An address in the C stack frame of the _PyEval_EvalFrameDefault()
	 * call that runs this frame. It shows where this frame belongs among
	 * the native frames. 0 if the sample shows none, as is always so before
	 * 3.11.
	 */
	u64 anchor;
};

/*
 * The Python state that the chain has copied into one sample. Thread ids are in
 * the process's pid namespace.
 */
struct kc_py_capture {
	KC_VEC(struct kc_py_frame) frames; /* innermost first */
	bool is_whole; /* @frames reaches the thread's outermost frame */
	u32 tid;
	/*
	 * The GIL's address, and the id of the thread that holds the GIL or 0.
	 * Both are set only if kc_py_read_capture() is given @with_gil.
	 */
	u64 gil;
	u32 gil_holder;
};

/*
 * Fills in @root by examining a running thread of @vm. Returns false if no
 * thread has a PyThreadState yet, or if the C library is not a known one.
 */
bool kc_py_find_root(const struct kc_py_vm *vm, struct kc_py_root *root);

/*
 * Fills in @chain with the steps that copy a thread's id and Python frames and,
 * if @with_gil, the id of the thread that holds the GIL.
 */
void kc_py_build_chain(struct kc_chain_spec *chain, const struct kc_py_vm *vm,
		       const struct kc_py_root *root, bool with_gil);

/*
 * Fills in @capture from what the chain has copied into @sample. @root and
 * @with_gil must be those that the chain was built with. Returns false, with
 * @capture emptied, if the chain did not run in @sample.
 */
bool kc_py_read_capture(struct kc_py_capture *capture,
			const struct kc_py_vm *vm,
			const struct kc_py_root *root, bool with_gil,
			const struct kc_sample_view *sample);

/*
 * Computes kc_py_frame.identity from a code object as it is now in the process.
 * @fields is a copy of the object's first bytes, up to and including the
 * pointer to its line table.
 */
u64 kc_py_identity_now(const struct kc_py_vm *vm, const u8 *fields);

#endif
