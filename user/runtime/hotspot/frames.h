/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Unwinding steps for the frames of a HotSpot JVM. The cursor,
 * walker->walk->at, is the frame that unwinding has reached. A rule
 * (pc_cache.h) says which frames the code at an address stands for, and how to
 * unwind it. A step appends the frames that it has validated to
 * walker->walk->frames, moves the cursor to their caller and returns
 * KC_STEP_MORE. Any other result means that the stack is truncated or broken
 * there.
 */
#ifndef KC_RUNTIME_HOTSPOT_FRAMES_H
#define KC_RUNTIME_HOTSPOT_FRAMES_H

#include "runtime/hotspot/walker.h"

/*
 * Unwinds consecutive Java frames that are stopped at a call, by the JVM's own
 * conventions. *@cursor_rule is the rule at the cursor, on entry and on return.
 */
enum kc_step kc_jvm_step_calls(struct kc_jvm_walker *walker,
			       const struct kc_jvm_rule **cursor_rule);

/* Unwinds the interpreter frame at the cursor's fp. */
enum kc_step kc_jvm_step_interpreted(struct kc_jvm_walker *walker);

/*
 * Unwinds the call stub, through which native code calls Java. Sets *@anchor to
 * the address of the JavaFrameAnchor that records where the Java frames resume,
 * beyond that native code.
 */
enum kc_step kc_jvm_step_entry(struct kc_jvm_walker *walker,
			       const struct kc_jvm_rule *rule, u64 *anchor);

/*
 * The strategies for unwinding a frame that may be incomplete, as when the
 * sample hit a prologue or an epilogue. Any of them may give a wrong caller.
 */
enum kc_jvm_strategy {
	KC_JVM_NO_STRATEGY,
	/*
	 * Run the rule's unwind program: a list of register operations derived
	 * from the instructions between the pc and the next return
	 * (prologue.h).
	 */
	KC_JVM_BY_PROGRAM,
	/*
	 * Run the unwind program, but take the caller's sp from the register
	 * that passes it to the interpreter (HotSpot's "sender sp").
	 */
	KC_JVM_BY_SENDER,
	KC_JVM_BY_FRAME, /* unwind as if the frame were already complete */
	/* Follow the frame pointer. */
	KC_JVM_BY_POINTER,
};

enum kc_step kc_jvm_step_by(struct kc_jvm_walker *walker,
			    const struct kc_jvm_rule *rule,
			    enum kc_jvm_strategy strategy);

bool kc_jvm_push_rule(struct kc_walk *walk, const struct kc_jvm_rule *rule);

/* The rule for the interpreter frame at @fp, or NULL if there is none. */
const struct kc_jvm_rule *kc_jvm_interpreted_rule(struct kc_jvm_walker *walker,
						  u64 fp);

#endif
