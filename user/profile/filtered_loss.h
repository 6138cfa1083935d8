/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Estimates how much of the weight (such as CPU time) of an event's lost
 * samples would have passed a filter. A filter makes one test for each kind of
 * rule, and one for the time range; see filter.h. A lost sample has no stack,
 * and may lack a thread, attributes and a time, so some tests cannot be applied
 * to it. It is assumed to pass those tests as often as the samples that were
 * not lost.
 */
#ifndef KC_PROFILE_FILTERED_LOSS_H
#define KC_PROFILE_FILTERED_LOSS_H

#include "profile/filter.h"

/*
 * The state of the estimate for one event. Zero the struct, and pass all the
 * event's samples to kc_filtered_loss_add().
 */
struct kc_filtered_loss {
	/*
	 * The weight of the samples that were not lost, indexed by the set of
	 * tests that they failed, as in kc_verdict.failed.
	 */
	double arrived[KC_TEST_SETS];
	/*
	 * The weight of the lost samples that may yet pass the filter, indexed
	 * by the set of tests that cannot be applied to them, as in
	 * kc_verdict.blind.
	 */
	double undecided[KC_TEST_SETS];
	/*
	 * @marked sums all the lost samples given to kc_filtered_loss_add(),
	 * and @kept those of them that passed every test.
	 */
	struct kc_cost marked, kept;
	u64 undecided_samples;
	bool keeps_threadless;
};

void kc_filtered_loss_add(struct kc_filtered_loss *loss,
			  struct kc_verdict verdict, struct kc_cost cost,
			  bool is_lost);

/*
 * Returns the part of @all that passes the filter. @all is the count and weight
 * of all the event's lost samples. It may exceed @loss->marked, since a profile
 * has only a total for some of them (see loss.h).
 *
 * @all_threads says that the added samples came from all profiled threads. If
 * they did not, they are no guide to lost samples that have no thread, so those
 * are kept in full.
 */
struct kc_cost kc_filtered_loss_sum(const struct kc_filtered_loss *loss,
				    struct kc_cost all, bool all_threads);

#endif
