/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Unwinds the frozen frames of a virtual thread. When the thread is unmounted,
 * the JVM copies (freezes) its frames into StackChunk objects in the heap. When
 * the thread is mounted again, the JVM copies back (thaws) only the innermost
 * frames, and thaws the outer frames as the thread returns to them.
 */
#ifndef KC_RUNTIME_HOTSPOT_FROZEN_H
#define KC_RUNTIME_HOTSPOT_FROZEN_H

#include "runtime/hotspot/heap.h"
#include "runtime/hotspot/pc_cache.h"
#include "unwind/walk.h"

/* The marker frame that is shown in place of unreadable frozen frames. */
#define KC_FROZEN_FRAMES "[frozen frames]"
/*
 * In a StackChunk, the saved fp and pc of the innermost frame take up this many
 * words, just below the chunk's sp.
 */
#define KC_CHUNK_RECORD_WORDS 2

struct kc_jvm_frozen {
	struct kc_jvm_heap *heap;
	struct kc_jvm_cache *cache;
	/*
	 * The stack being unwound (unwind/walk.h), onto which the frames are
	 * pushed. Its pc, sp and fp do not change.
	 */
	struct kc_walk *walk;
	/*
	 * The thread is mounted, and its innermost frames are on its carrier's
	 * stack, so the frozen frames are only their callers.
	 */
	bool has_thawed;
};

/*
 * Pushes the frozen frames of the Continuation at @continuation onto
 * @frozen->walk. Returns true if they reach the continuation's outermost frame,
 * Continuation.enter(). On a false return, the caller should push
 * KC_FROZEN_FRAMES. The frames found so far are then kept if a size limit or a
 * failed read stopped the unwinding, and are otherwise dropped as possibly
 * wrong.
 */
bool kc_jvm_push_frozen(const struct kc_jvm_frozen *frozen, u64 continuation);

#endif
