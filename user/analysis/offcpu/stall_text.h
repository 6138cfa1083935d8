/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Formats stalls, the times when a thread was stuck (stall.h), as a log for
 * people. Stalls of one kind with the same callers form a group, which has a
 * number. A group's stack is printed once, and its later stalls are only
 * counted.
 */
#ifndef KC_ANALYSIS_OFFCPU_STALL_TEXT_H
#define KC_ANALYSIS_OFFCPU_STALL_TEXT_H

#include "analysis/offcpu/stall_format.h"

/* The groups so far, and what was printed of them. It starts out zeroed. */
struct kc_stall_groups {
	/* All groups, in the order of their numbers. */
	KC_VEC(struct kc_stall_group *) list;
	struct kc_map by_stack;
	struct kc_map ongoing; /* the group of each stall that has not ended */
	/*
	 * Hashes of what has been printed, so that it is not repeated. For each
	 * group, that is its stack, the line that says that a stall has ended,
	 * and each distinct stack of a thread that was waited for (a lock's
	 * holder, or a waker). The set is emptied at most once an hour, so that
	 * these are printed again. @printed_since is when it was last emptied.
	 */
	struct kc_map printed;
	u64 printed_since;
};

void kc_stall_as_text(struct kc_stall_groups *groups,
		      const struct kc_stall_format *format,
		      const struct kc_stall *stall);
/* Appends how often each group has recurred since the last call. */
void kc_stall_groups_repeats(struct kc_stall_groups *groups,
			     struct kc_buffer *out, const struct kc_meta *meta);
/*
 * Appends the groups that took the most time. This reorders @groups, so no
 * stall may be added afterwards.
 */
void kc_stall_groups_ranking(struct kc_stall_groups *groups,
			     struct kc_buffer *out);
void kc_stall_groups_free(struct kc_stall_groups *groups);

#endif
