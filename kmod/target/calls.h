/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A thread's list of the memory allocator calls that it has entered. Not every
 * return is probed, so a call may stay listed after it has returned.
 *
 * Only the thread changes the list. A sample may copy the list at any moment,
 * and so may get a stale or torn entry. That does no harm, since user space
 * checks each entry against the sampled stack.
 */
#ifndef KC_TARGET_CALLS_H
#define KC_TARGET_CALLS_H

#include <linux/compiler.h>
#include <uapi/kcollect.h>

struct kc_allocator_call {
	struct kc_caller caller;
	u64 size;
	u64 result_at; /* where the call stores the block's address, or 0 */
	u64 resized;   /* the block that the call replaces, or 0 */
	u64 jumped_to; /* the last function that was tail-called, or 0 */
	bool counted;  /* @size is a count times a size, as in calloc() */
	/*
	 * A tail call to another allocator function must not count as a second
	 * allocation, and is recognized by its equal size. If this is set, the
	 * size may also be in another form: a count and a size multiplied
	 * together, or rounded up to pages. Set if the probe on the called
	 * function, or on one that it tail-called, has KC_PROBE_FORWARDS.
	 */
	bool forwards;
	bool sampled;
};

struct kc_calls {
	u32 count;
	struct kc_allocator_call open[KC_MAX_CALLERS]; /* outermost first */
};

/* Empties @calls, which may be NULL. Safe in any context. */
static inline void kc_calls_forget(struct kc_calls *calls)
{
	if (calls)
		WRITE_ONCE(calls->count, 0);
}

#endif
