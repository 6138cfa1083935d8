/* SPDX-License-Identifier: GPL-2.0-only */
/* Unwinds a sample of a JVM thread through native, generated and Java code. */
#ifndef KC_RUNTIME_HOTSPOT_WALKER_H
#define KC_RUNTIME_HOTSPOT_WALKER_H

#include "runtime/hotspot/pc_cache.h"
#include "unwind/unwinder.h"

struct kc_jvm_mounted;

struct kc_jvm_walker {
	struct kc_jvm_cache *cache;
	struct kc_walk *walk;
	const struct kc_unwinder *unwinder; /* kcollect's HotSpot unwinder */
	u64 top_pc, top_sp; /* of the sample's innermost frame */
	/*
	 * The address of the thread's JavaFrameAnchor, or 0. The anchor's
	 * fields are read from the memory that was copied with the sample.
	 */
	u64 anchor;
	struct kc_jvm_mounted *mounted;

	/* The remaining members are set during unwinding. */
	/*
	 * For some frame, the preferred unwinding strategy failed, and a
	 * fallback was used.
	 */
	bool fell_back;
	bool saw_compiled_top;
	bool met_lost_code; /* Some code was freed before it could be read. */
	/*
	 * The thread runs a virtual thread whose outer frames are frozen, that
	 * is, stored in the heap (frozen.h).
	 */
	bool met_frozen;

	/*
	 * How many Java frames, not counting inlined methods, have so far
	 * passed the checks against misreading the stack (see walker.c).
	 */
	u32 validated;
	u32 nesting, retries;
	/*
	 * Deoptimization is rebuilding the next interpreter frames, so they may
	 * have no method yet.
	 */
	bool rebuilding;
};

/*
 * Unwinds the rest of a stack. @step is how native unwinding ended:
 * KC_STEP_CLAIMED if it reached the JVM's generated code, or another value if
 * it did not. Set the members of @walker from @cache through @mounted, and zero
 * the rest.
 */
enum kc_step kc_jvm_walk(struct kc_jvm_walker *walker, enum kc_step step);

#endif
