/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Unwinds the functions of Go's runtime that switch between a goroutine's stack
 * and its thread's system stack. Go's pclntab has the frame sizes of these
 * functions, but once such a function has switched stacks, adding its frame
 * size to sp does not find its caller.
 */
#ifndef KC_RUNTIME_GO_SWITCH_H
#define KC_RUNTIME_GO_SWITCH_H

#include "runtime/go/thread.h"

/*
 * Go's state for one walk, the unwinding of one sample. Before each walk, fill
 * in @thread with kc_go_read_thread(), and zero the rest.
 */
struct kc_go_walk {
	/*
	 * The walk clears or replaces each saved sp in @thread when it follows
	 * that sp, so that the next switch of stacks does not follow the same
	 * sp again.
	 */
	struct kc_go_thread thread;
	/*
	 * The walk has passed runtime.schedule, so the thread is not working
	 * for any goroutine.
	 */
	bool in_scheduler;
	u32 callbacks; /* how often the walk has gone from Go to a C caller */
};

/*
 * Pushes the frame at @walk's cursor, and moves to its caller or ends the walk,
 * as step() in struct kc_unwinder_ops does. The frame must be of one of the
 * runtime's functions that need this handling, which kc_go_claim_at() looks up.
 */
enum kc_step kc_go_step(struct kc_go_walk *state, struct kc_walk *walk);

/* Moves @walk's cursor to the pc and sp that the goroutine @g saved last. */
void kc_go_resume(struct kc_walk *walk, const struct kc_go_g *g);

#endif
