/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A profiled process, with its threads and its caches for unwinding. Each
 * worker (a thread of kcollect that unwinds samples) has its own copy.
 */
#ifndef KC_PIPELINE_TARGET_H
#define KC_PIPELINE_TARGET_H

#include "profile/merge.h"
#include "runtime/other_stack.h"

/*
 * One level of an interned stack: the id of the frame, and the id of the stack
 * from the root to that frame.
 */
struct kc_level {
	u32 frame;
	u32 stack;
};

struct kc_thread {
	u32 id; /* in the worker's profile */
	/* The name under which @id was interned. */
	char *name;
	/*
	 * @name is from a language runtime, such as a JVM, and is not the
	 * kernel's comm.
	 */
	bool has_runtime_name;
	/* The stack of the thread's latest sample, root first. */
	KC_VEC(struct kc_level) last_stack;
	/* When the top of the thread's stack was last looked up in /proc. */
	u64 stack_sought_at;
	/*
	 * The top of the thread's stack, as kcollect last reported it to the
	 * kernel module, or 0. It tells the module how much stack to copy.
	 */
	u64 stack_top;
	/*
	 * An address in the stack page that was most recently missing from a
	 * sample's copy of this thread's stack, and how many more times
	 * kcollect may try to fault that page in. See fault_in_stack() in
	 * pipeline/unwind.c.
	 */
	u64 absent_page;
	u32 tries_left;
	/*
	 * For a thread that switches stacks: an address in its system stack,
	 * near which it may keep a pointer to the stack that it has left. See
	 * kc_ask_for_other_stack() in runtime/other_stack.h.
	 */
	u64 stack_anchor;
	/*
	 * kcollect has tried to tell the kernel module where the thread's stack
	 * really ends, so that samples copy no memory above it: see
	 * trim_stack() in pipeline/unwind.c.
	 */
	bool stack_trimmed;
};

struct kc_target {
	struct kc_process process;
	struct kc_rule_cache rules;
	struct kc_runtimes runtimes;
	struct kc_other_stacks other_stacks;
	/*
	 * The process has called exec, and no sample has shown the new program
	 * yet. Until one does, a sample's user registers are taken to be those
	 * of the old program.
	 */
	bool in_exec;
	struct kc_map threads;
};

struct kc_target *kc_target_create(struct kc_host *host, u32 pid,
				   struct kc_frame_sink *frames,
				   struct kc_runtime_host *runtime_host);
/* @target may be NULL. */
void kc_target_destroy(struct kc_target *target);

/*
 * Updates each thread's id in the profile, and forgets cached frames and
 * stacks. Call this after kc_profile_renew(), which changes the profile's ids.
 * @carry maps the old ids to the new ones.
 */
void kc_target_translate(struct kc_target *target, struct kc_merge *carry);

/* Returns the state for the thread @tid, which is created on first use. */
struct kc_thread *kc_target_thread(struct kc_target *target, u32 tid);
void kc_target_forget_thread(struct kc_target *target, u32 tid);

#endif
