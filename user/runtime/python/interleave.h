/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Puts a sample's Python frames among its native frames. They take the place of
 * the evaluator, the C function that was running them.
 */
#ifndef KC_RUNTIME_PYTHON_INTERLEAVE_H
#define KC_RUNTIME_PYTHON_INTERLEAVE_H

#include "runtime/python/code.h"

/* A native frame in the interpreter's binary. */
struct kc_py_native {
	u32 depth;	/* its index in kc_walk.frames */
	u64 start, end; /* the part of the stack that it takes */
	bool is_evaluator;
};

/* Zero this, and call kc_py_find_evaluator(). */
struct kc_py_interleaver {
	/* The evaluator's code, and any cold part that the compiler split off.
	 */
	struct kc_user_range evaluator[2];
	KC_VEC(struct kc_py_native) natives; /* innermost first */
	KC_VEC(u32) merged;
	/* The last call of kc_py_interleave() met code that it could not name.
	 */
	bool met_unknown;
};

void kc_py_find_evaluator(struct kc_py_interleaver *interleaver,
			  struct kc_process *process,
			  struct kc_mapping *mapping);

/* Unwinds a frame of the interpreter's binary, and lists it in @natives. */
enum kc_step kc_py_step(struct kc_py_interleaver *interleaver,
			struct kc_walk *walk);

/*
 * Adds the frames of @capture to @walk, which has ended with @result. Returns
 * the result for the merged stack.
 */
enum kc_step kc_py_interleave(struct kc_py_interleaver *interleaver,
			      struct kc_py_codes *codes,
			      const struct kc_py_capture *capture,
			      struct kc_walk *walk, enum kc_step result);

void kc_py_interleaver_free(struct kc_py_interleaver *interleaver);

#endif
