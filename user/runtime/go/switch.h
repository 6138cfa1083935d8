/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Unwinds the functions of Go's runtime that switch between a goroutine's stack
 * and its thread's system stack. Go's table has their frame sizes, but those
 * hold only on the stack on which the function was called.
 */
#ifndef KC_RUNTIME_GO_SWITCH_H
#define KC_RUNTIME_GO_SWITCH_H

#include "runtime/go/thread.h"

/* The state of one walk. Read @thread, and zero the rest. */
struct kc_go_walk {
	/* The walk uses this up: its sps always lead to the next frame. */
	struct kc_go_thread thread;
	/* The walk has met runtime.schedule, which works for no goroutine. */
	bool in_scheduler;
	u32 callbacks; /* how often the walk has gone from Go to a C caller */
};

/* As step() in struct kc_unwinder_ops, for a frame of one of Go's claims. */
enum kc_step kc_go_step(struct kc_go_walk *state, struct kc_walk *walk);

/* Moves the cursor to where @g was when it last saved its registers. */
void kc_go_resume(struct kc_walk *walk, const struct kc_go_g *g);

#endif
