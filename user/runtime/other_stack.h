/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Gets a second stack copied. Some runtimes switch to a system stack to run
 * their collector or C code, and describe the switch in CFI. The frame that
 * switched keeps a pointer to the first stack, in a register or on the system
 * stack. When a walk has ended at such a frame, a pointer chain (chain.h) is
 * made that follows the pointer in later samples. The chain only decides what
 * is copied: the frames are still found by the CFI.
 */
#ifndef KC_RUNTIME_OTHER_STACK_H
#define KC_RUNTIME_OTHER_STACK_H

#include "runtime/runtime.h"

#define KC_MAX_STACK_POINTERS 8

/* Where a pointer to the other stack has been seen. */
struct kc_stack_pointer {
	bool in_register;
	/* A DWARF number, or an offset from the thread's anchor.
	 */
	s32 place;
};

/* The state for one process, which starts out zeroed. */
struct kc_other_stacks {
	struct kc_stack_pointer pointers[KC_MAX_STACK_POINTERS];
	u32 count;
	u64 period_end;
	u32 requests; /* in the period that ends at @period_end */
};

/*
 * Call this if @walk has failed, and its cursor has other_stack set. Returns
 * true if the sample shows a pointer to such a stack. @anchor belongs to the
 * thread and starts as 0. It is kept near the top of the thread's system stack.
 */
bool kc_ask_for_other_stack(struct kc_other_stacks *stacks, u64 *anchor,
			    const struct kc_runtime_env *env,
			    struct kc_walk *walk);

#endif
