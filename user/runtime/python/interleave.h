/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Puts a sample's Python frames among its native frames. The Python frames take
 * the place of the evaluator, _PyEval_EvalFrameDefault(), which was running
 * them.
 */
#ifndef KC_RUNTIME_PYTHON_INTERLEAVE_H
#define KC_RUNTIME_PYTHON_INTERLEAVE_H

#include "runtime/python/code.h"

/* A native frame in the interpreter's binary. */
struct kc_py_native {
	u32 depth;	/* its index in kc_walk.frames */
	u64 start, end; /* the addresses of its stack space */
	bool is_evaluator;
};

/*
 * The state for merging one process's Python and native stacks. Zero it, and
 * call kc_py_find_evaluator().
 */
struct kc_py_interleaver {
	/* The evaluator's code, and any cold part split off by the compiler. */
	struct kc_user_range evaluator[2];
	KC_VEC(struct kc_py_native) natives; /* innermost first */
	/* Scratch space for the merged stack. */
	KC_VEC(u32) merged;
	/*
	 * The last kc_py_interleave() met a Python frame whose function's name
	 * is unknown.
	 */
	bool met_unknown;
};

/* Sets @interleaver->evaluator from @mapping, the interpreter's binary. */
void kc_py_find_evaluator(struct kc_py_interleaver *interleaver,
			  struct kc_process *process,
			  struct kc_mapping *mapping);

/*
 * Unwinds the frame that @walk has reached, which is in the interpreter's
 * binary, and appends it to @interleaver->natives.
 */
enum kc_step kc_py_step(struct kc_py_interleaver *interleaver,
			struct kc_walk *walk);

/*
 * Merges the Python frames of @capture into the stack in @walk, whose unwinding
 * has ended with @result. Returns @result, or KC_STEP_TRUNCATED if Python
 * frames are missing or the merged stack is too deep.
 */
enum kc_step kc_py_interleave(struct kc_py_interleaver *interleaver,
			      struct kc_py_codes *codes,
			      const struct kc_py_capture *capture,
			      struct kc_walk *walk, enum kc_step result);

void kc_py_interleaver_free(struct kc_py_interleaver *interleaver);

#endif
