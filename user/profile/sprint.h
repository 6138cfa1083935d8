/* SPDX-License-Identifier: GPL-2.0-only */
/* Formats frames, threads and amounts for display. */
#ifndef KC_PROFILE_SPRINT_H
#define KC_PROFILE_SPRINT_H

#include "profile/profile.h"

/* The name of @frame's binary, without its folder; empty if it has none. */
const char *kc_binary_name(const struct kc_profile *profile,
			   const struct kc_frame *frame);
/*
 * Appends the name of @frame's function, or file+0xOFFSET if it has none. If
 * @line is set and the line number is known, also appends ":LINE".
 */
void kc_sprint_frame(struct kc_buffer *out, const struct kc_profile *profile,
		     const struct kc_frame *frame, bool line);
/*
 * Appends the leaf frame of @stack as collapsed (folded) text spells it: as
 * kc_sprint_frame() does, and then the suffix of the frame's kind.
 */
void kc_sprint_leaf(struct kc_buffer *out, const struct kc_profile *profile,
		    u32 stack, bool line);
/* Appends "[NAME tid=N]". */
void kc_sprint_thread(struct kc_buffer *out, const struct kc_profile *profile,
		      u32 thread);
/*
 * Appends the name of a thread's pool, which is @thread_name with "*" for each
 * serial number: "worker-3" is in the pool "worker-*".
 */
void kc_sprint_pool(struct kc_buffer *out, const char *thread_name);
/*
 * Appends the value of @attribute as text. If the value is a stack, appends its
 * frames from the root on, with ";" between them.
 */
void kc_sprint_value(struct kc_buffer *out, const struct kc_profile *profile,
		     const struct kc_profile_attribute *attribute);
/* Appends @weight with its unit, such as "1.25 s", "3.50 MiB" or "1200". */
void kc_sprint_weight(struct kc_buffer *out, enum kc_weight_unit unit,
		      u64 weight);
/* Appends @clock, a time on the samples' clock, as an RFC 3339 time in UTC. */
void kc_sprint_clock(struct kc_buffer *out, const struct kc_meta *meta,
		     u64 clock);

/*
 * The suffix that collapsed (folded) text gives to frames of @kind, such as
 * "_[k]". It is empty for some kinds.
 */
const char *kc_kind_suffix(enum kc_frame_kind kind);
/*
 * The names used in JSON: "native", "kernel" and so on for kinds, and "count",
 * "nanoseconds" or "bytes" for units.
 */
const char *kc_kind_name(enum kc_frame_kind kind);
const char *kc_unit_name(enum kc_weight_unit unit);

/*
 * Whether @kind is for code of a managed runtime such as the JVM, be it
 * interpreted, compiled or inlined.
 */
static inline bool kc_kind_is_managed(enum kc_frame_kind kind)
{
	return kind >= KC_FRAME_JIT && kind <= KC_FRAME_INLINED;
}

#endif
