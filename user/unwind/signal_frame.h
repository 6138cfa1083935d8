/* SPDX-License-Identifier: GPL-2.0-only */
/* The frames in which the kernel saves registers, for this folder alone. */
#ifndef KC_UNWIND_SIGNAL_FRAME_H
#define KC_UNWIND_SIGNAL_FRAME_H

#include "unwind/walk.h"

static inline bool kc_is_in_kernel(const struct kc_walk *walk)
{
	return walk->sample->head->context != KC_CONTEXT_USER;
}

/* Moves to the @interrupted code, on whichever stack. */
void kc_step_to_interrupted(struct kc_walk *walk,
			    const struct kc_cursor *interrupted);

/* The same without CFI, for a 64-bit cursor whose sp is at a signal frame. */
enum kc_step kc_step_over_signal(struct kc_walk *walk);

/* The same from within sigreturn, which may find the walk to be torn. */
enum kc_step kc_step_from_sigreturn(struct kc_walk *walk);

/*
 * At the start of a walk on arm64. If the kernel is halfway through pointing
 * the registers at a handler, takes those that it has saved instead.
 */
void kc_undo_partial_delivery(struct kc_walk *walk);

#endif
