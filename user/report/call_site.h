/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds the call site of a stack: the frame in the application that is
 * responsible for a wait, a system call or an allocation.
 */
#ifndef KC_REPORT_CALL_SITE_H
#define KC_REPORT_CALL_SITE_H

#include "profile/profile.h"

/*
 * How likely a frame is to be the application's own code, from least to most.
 * The call site is the innermost frame of the highest rank in its stack.
 */
enum kc_code_rank {
	KC_NOT_CODE,
	KC_SYSTEM_LIBRARY,
	/* Go's low-level packages, such as syscall and golang.org/x/sys. */
	KC_SYSCALL_WRAPPER,
	/* The standard library of a natively compiled language. */
	KC_STANDARD_LIBRARY,
	KC_NATIVE_CODE,
	KC_SYSTEM_PACKAGE,
	KC_MANAGED_CODE
};

/* Ranks a frame, which must not be a kernel frame. */
enum kc_code_rank kc_code_rank_of(const struct kc_profile *profile,
				  const struct kc_frame *frame);

/*
 * Each of these returns the id of a frame in @stack, or 0.
 *
 * kc_call_site_of() finds where the application waited or woke another thread,
 * outside the code that implements locks. If there are no user frames, it falls
 * back to kc_kernel_call_site_of(), the innermost kernel frame outside the
 * scheduler. kc_last_call_of() is the innermost user frame.
 */
u32 kc_call_site_of(const struct kc_profile *profile, u32 stack);
u32 kc_kernel_call_site_of(const struct kc_profile *profile, u32 stack);
u32 kc_last_call_of(const struct kc_profile *profile, u32 stack);

/*
 * Returns kc_call_site_of() for every stack, as an array by stack id, which the
 * caller frees. This ranks each frame only once.
 */
u32 *kc_all_call_sites(const struct kc_profile *profile);

/* Returns the call site of an allocation, outside the code of allocators. */
u32 kc_allocation_call_site_of(const struct kc_profile *profile, u32 stack);

/*
 * Adds the JSON array "stack", with the frames of @stack, innermost first. Each
 * is named as in collapsed (folded) stacks.
 */
void kc_json_stack(struct kc_buffer *out, const struct kc_profile *profile,
		   u32 stack, bool lines);
/* Appends NAME:LINE, or nothing for frame 0. */
void kc_sprint_call_site(struct kc_buffer *out,
			 const struct kc_profile *profile, u32 frame);

#endif
