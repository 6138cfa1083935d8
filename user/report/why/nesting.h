/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Decides whether a wait is its thread's idle point, or is inside an operation.
 *
 * A server's thread typically loops: it waits for work, and then does that
 * work. The wait for work is its idle point, and an operation is what the
 * thread does between two visits to that point. So a wait is inside an
 * operation if the thread came to it from a wait with a shallower stack, and
 * soon goes back to one.
 */
#ifndef KC_REPORT_WHY_NESTING_H
#define KC_REPORT_WHY_NESTING_H

#include "report/why/history.h"

enum kc_nesting {
	KC_AT_IDLE_POINT,
	/*
	 * The stacks do not decide it: no idle point was seen around the wait,
	 * as when a thread never runs out of work. The thread that woke this
	 * one may have held it up, so the wait counts as idle only if that
	 * waker was not busy during the wait.
	 */
	KC_DEPENDS_ON_WAKER,
	KC_IN_OPERATION,
};

/*
 * Judges @wait, one of @history->waits. Sets @may_change, unless that is NULL,
 * if the thread's next waits could yet show @wait to be inside an operation.
 */
enum kc_nesting kc_nesting_of(struct kc_histories *histories,
			      const struct kc_history *history,
			      const struct kc_span *wait, bool *may_change);

#endif
