/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What --op adds to the search for slow operations: each is then one call of a
 * function, which uprobes have timed (profile/calls.h) or samples bound.
 */
#ifndef KC_REPORT_SLOW_CALLS_H
#define KC_REPORT_SLOW_CALLS_H

#include "report/slow/operations.h"

/*
 * Sets the members of @operations that describe the function. That is @wanted,
 * or else the recording's, if it has one. Call this before any wait is
 * followed, since it marks those inside the function as not idle.
 */
int kc_calls_prepare(struct kc_operations *operations, const char *wanted,
		     struct kc_error *error);
/* Gives KC_STEP_OUTSIDE to the work of @thread that is not in the function. */
void kc_calls_mark_steps(const struct kc_operations *operations,
			 struct kc_visits *thread);
/* Adds the calls that uprobes have timed to the lists of @operations. */
void kc_calls_add_timed(struct kc_operations *operations);

#endif
