/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Makes the kernel module copy two stacks into the samples of a thread that has
 * switched stacks.
 *
 * Some language runtimes run a program on stacks that they allocate, and switch
 * to the thread's system stack, the one that it was created with, to run their
 * GC or C code. "The other stack" here is the stack that the thread has
 * switched away from. A sample normally copies only the stack that sp is in, so
 * unwinding ends at the frame that switched, even if that frame's CFI describes
 * the switch.
 *
 * That frame keeps a pointer to the other stack, in a register or on the system
 * stack. This code finds where the pointer is, and installs a pointer chain
 * (chain.h): a short list of loads and copies that the module runs in each
 * later sample. The chain loads the pointer, and copies the memory that it
 * points to. The chain only decides what is copied: the frames are still found
 * by the CFI.
 */
#ifndef KC_RUNTIME_OTHER_STACK_H
#define KC_RUNTIME_OTHER_STACK_H

#include "runtime/runtime.h"

#define KC_MAX_STACK_POINTERS 8

/*
 * A register, or a slot of the system stack, that held a pointer to the other
 * stack in some sample.
 */
struct kc_stack_pointer {
	bool in_register;
	/*
	 * If @in_register, the register's DWARF number. Otherwise the slot's
	 * offset in bytes from the thread's anchor, which is explained at
	 * kc_ask_for_other_stack().
	 */
	s32 place;
};

/* The state for one process, which starts out zeroed. */
struct kc_other_stacks {
	/* The chain tries each of these. The most recently seen is first. */
	struct kc_stack_pointer pointers[KC_MAX_STACK_POINTERS];
	u32 count;
	/*
	 * Requests to install a chain are rate-limited. @requests counts them
	 * in the current one-second period, which ends at @period_end.
	 */
	u64 period_end;
	u32 requests;
};

/*
 * Searches the sample that @walk has unwound (unwind/walk.h) for a pointer to
 * the other stack, and asks the module to copy that stack in later samples.
 * Returns true if a switch of stacks is surely why @walk ended, even if the
 * request fails or is dropped by the rate limit. Call this if @walk has ended
 * before the outermost frame, with @walk->at.other_stack set.
 *
 * *@anchor is an address in the thread's system stack, from which the chain
 * finds the slots that hold pointers. The caller keeps one anchor for each
 * thread, initially 0. This function sets the anchor to the sp of the frame
 * that switched, unless the anchor is already within a few KiB of that sp.
 */
bool kc_ask_for_other_stack(struct kc_other_stacks *stacks, u64 *anchor,
			    const struct kc_runtime_env *env,
			    struct kc_walk *walk);

#endif
