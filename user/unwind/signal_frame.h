/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Unwinds signal frames, in which the kernel saves the interrupted registers.
 * Private to unwind/. @walk is the unwinding of one sample (walk.h), and these
 * functions move @walk->at, the frame that it has reached.
 */
#ifndef KC_UNWIND_SIGNAL_FRAME_H
#define KC_UNWIND_SIGNAL_FRAME_H

#include "unwind/walk.h"

static inline bool kc_is_in_kernel(const struct kc_walk *walk)
{
	return walk->sample->head->context != KC_CONTEXT_USER;
}

/*
 * Continues the unwinding with the registers of the @interrupted code, which
 * may be on another stack than the handler.
 */
void kc_step_to_interrupted(struct kc_walk *walk,
			    const struct kc_cursor *interrupted);

/*
 * Moves to the interrupted code without using CFI. The process must be 64-bit,
 * and the current sp must point at a signal frame.
 */
enum kc_step kc_step_over_signal(struct kc_walk *walk);

/*
 * Moves to the interrupted code, for a thread that is inside the sigreturn
 * system call. If the kernel has restored only some of the registers, fails and
 * sets @walk->torn, which says that the sample's frames are meaningless.
 */
enum kc_step kc_step_from_sigreturn(struct kc_walk *walk);

/*
 * Called before unwinding a sample on arm64. If the kernel is halfway through
 * setting up the registers for a signal handler, switches to the registers that
 * it has saved in the signal frame.
 */
void kc_undo_partial_delivery(struct kc_walk *walk);

#endif
