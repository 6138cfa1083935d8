/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Unwinding steps for code that has no CFI. Private to unwind/. Each step moves
 * walk->at, the frame that unwinding has reached, to its caller.
 */
#ifndef KC_UNWIND_NO_CFI_H
#define KC_UNWIND_NO_CFI_H

#include "unwind/walk.h"

/*
 * Moves to the caller by analyzing the function's instructions, or else by the
 * frame pointer. Call this after adding the frame to the stack with
 * kc_walk_push(), if its @rule (rule_cache.h) is of kind KC_RULE_NO_CFI.
 */
enum kc_step kc_step_without_cfi(struct kc_walk *walk,
				 struct kc_unwind_rule *rule);

/* Moves to the caller by the frame pointer, for any kind of code. */
enum kc_step kc_step_by_record(struct kc_walk *walk);

/*
 * Moves to the caller that has the given pc, sp and fp, as kc_walk_jump()
 * (walk.h) does, but returns KC_STEP_BROKEN if kc_is_return_address() rejects
 * @return_address.
 */
enum kc_step kc_step_to_caller(struct kc_walk *walk, u64 return_address, u64 sp,
			       u64 fp);

/* The part of kc_step_without_cfi() that is specific to 32-bit arm. */
enum kc_step kc_step_arm32(struct kc_walk *walk,
			   const struct kc_frame_layout *layout);

/*
 * 32-bit arm: whether the current frame may be in Thumb code. False if it is
 * judged to be in the ARM instruction set.
 */
bool kc_may_be_thumb(struct kc_walk *walk);

/*
 * Records that the register @reg has @value in the frame walk->at. Call this
 * after kc_walk_jump(), which forgets all registers but pc, sp and fp.
 */
void kc_keep_register(struct kc_walk *walk, unsigned int reg, u64 value);

#endif
