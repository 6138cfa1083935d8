/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Groups slow operations by their largest part, and compares them with the
 * other operations of the same thread pools.
 */
#ifndef KC_REPORT_SLOW_GROUPS_H
#define KC_REPORT_SLOW_GROUPS_H

#include "report/slow/operations.h"

struct kc_slow_group {
	enum kc_cause cause;
	/* The stack whose innermost frame is what the operations share, or 0.
	 */
	u32 stack;
	u32 object; /* a string id: the slowest operation's, or 0 */
	u64 count, total, longest;
	/*
	 * The fraction of all slow operations' time, and of the other
	 * operations' time, that has this cause and is under that frame.
	 */
	double of_slow, of_rest;
};

KC_NAMED_VEC(kc_slow_groups, struct kc_slow_group);

/* Returns the groups, the most costly first. The caller frees them. */
struct kc_slow_groups kc_slow_groups_of(struct kc_operations *operations,
					const struct kc_operation_list *list);

#endif
