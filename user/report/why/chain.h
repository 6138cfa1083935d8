/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Follows a wait to its cause. The wait is charged to what its waker was doing
 * meanwhile, and the waker's waits in turn to their wakers, until the chain
 * ends in CPU work, a disk, a network peer, a timer, a run queue or an idle
 * thread. A span is a stretch of one thread's time; see history.h.
 */
#ifndef KC_REPORT_WHY_CHAIN_H
#define KC_REPORT_WHY_CHAIN_H

#include "report/why/history.h"

/* The caller sets all fields but @steps_left. */
struct kc_chain {
	struct kc_histories *histories;
	/* The most spans that are visited in following one wait. */
	unsigned int max_steps;
	/*
	 * Called for each span in which the chain ends. @end has that span, the
	 * range of time in which it explains the wait, and its share of the
	 * wait's weight.
	 */
	void (*reached)(struct kc_chain *chain, const struct kc_overlap *end,
			enum kc_cause cause);
	unsigned int steps_left;
};

/*
 * Follows @span, which may be any span of @history, and shares all its weight
 * out among calls of @chain->reached.
 */
void kc_chain_follow(struct kc_chain *chain, struct kc_history *history,
		     const struct kc_span *span);

/*
 * Whether @wait, one of @history->waits, holds up work: most of it has a cause
 * other than KC_CAUSE_IDLE. Always true for a wait that is certainly not idle
 * (KC_WAIT_BUSY in wait_class.h).
 */
bool kc_wait_is_stall(struct kc_histories *histories,
		      struct kc_history *history, const struct kc_span *wait);

#endif
