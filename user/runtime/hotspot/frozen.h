/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Unwinds the frozen frames of a virtual thread. When the thread is unmounted,
 * the JVM copies (freezes) its frames into StackChunk objects in the heap. When
 * it is mounted again, the JVM copies back (thaws) only the innermost frames,
 * and the others as the thread returns to them.
 */
#ifndef KC_RUNTIME_HOTSPOT_FROZEN_H
#define KC_RUNTIME_HOTSPOT_FROZEN_H

#include "runtime/hotspot/heap.h"
#include "runtime/hotspot/pc_cache.h"
#include "unwind/walk.h"

/* Stands for frozen frames that could not be read. */
#define KC_FROZEN_FRAMES "[frozen frames]"
/* A chunk's innermost frame has its fp and pc in the words below its sp. */
#define KC_CHUNK_RECORD_WORDS 2

struct kc_jvm_frozen {
	struct kc_jvm_heap *heap;
	struct kc_jvm_cache *cache;
	struct kc_walk
		*walk; /* receives the frames; its cursor does not move */
	/* The frozen frames have called others, which are on the stack. */
	bool has_thawed;
};

/*
 * Pushes the frozen frames of the Continuation at @continuation, and returns
 * true if they lead to its outermost frame. Otherwise only the frames that are
 * certain have been pushed, and KC_FROZEN_FRAMES should follow them.
 */
bool kc_jvm_push_frozen(const struct kc_jvm_frozen *frozen, u64 continuation);

#endif
