/* SPDX-License-Identifier: GPL-2.0-only */
/* Unwinds and names the frames of V8's builtins and of its JIT code. */
#ifndef KC_RUNTIME_V8_WALKER_H
#define KC_RUNTIME_V8_WALKER_H

#include "runtime/runtime.h"
#include "runtime/v8/builtins.h"
#include "runtime/v8/cache.h"

struct kc_v8_walker {
	struct kc_runtime runtime;
	struct kc_frame_sink *sink;
	struct kc_v8_builtins builtins;
	struct kc_v8_cache cache;
	/*
	 * Set once the offsets of V8's fields have been read into
	 * @cache.memory. Until then, only builtins are unwound.
	 */
	bool knows_layout;
	/*
	 * Caches how to unwind from each builtin instruction that was met, such
	 * as where the return address is (struct point in walker.c).
	 */
	struct kc_map points;
	/* How many JavaScript frames were met, and how many had no name. */
	u64 frames, unnamed;
};

/*
 * Unwinds from the frame that @walk has reached, which is in V8's builtins or
 * JIT code, to the next frame that is in neither. Returns KC_STEP_MORE, or the
 * reason why the walk has ended. This is the step() of struct kc_unwinder_ops.
 */
enum kc_step kc_v8_walk(struct kc_v8_walker *walker, struct kc_walk *walk);

/* Forgets the cached frame ids (unwind/frames.h). */
void kc_v8_walker_forget_frames(struct kc_v8_walker *walker);
void kc_v8_walker_free(struct kc_v8_walker *walker);

#endif
