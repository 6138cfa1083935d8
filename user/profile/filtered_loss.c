// SPDX-License-Identifier: GPL-2.0-only
/*
 * Estimates how much of the weight (such as CPU time) of lost samples would
 * have passed a filter. A filter is a set of tests. Some tests cannot be
 * applied to a lost sample, which has no stack and may have no thread; those
 * are the sample's blind tests. See filtered_loss.h.
 */
#include "profile/filtered_loss.h"

#include <math.h>

#define ALL_TESTS (KC_TEST_SETS - 1)

void kc_filtered_loss_add(struct kc_filtered_loss *loss,
			  struct kc_verdict verdict, struct kc_cost cost,
			  bool is_lost)
{
	if (!is_lost) {
		loss->arrived[verdict.failed] += cost.weight;
		return;
	}
	kc_cost_add(&loss->marked, cost);
	if (verdict.failed & ~verdict.blind)
		return;
	loss->keeps_threadless |= verdict.blind & BIT(KC_RULE_THREAD);
	if (!verdict.failed) {
		kc_cost_add(&loss->kept, cost);
		return;
	}
	loss->undecided[verdict.blind] += cost.weight;
	loss->undecided_samples += cost.samples;
}

/*
 * Among the samples that were not lost and passed every test outside the set
 * @blind, returns the fraction of weight that passed the tests in @blind too.
 * Sets of tests are the bit masks of filter.h.
 */
static double pass_rate(const struct kc_filtered_loss *loss, u32 blind)
{
	double eligible = 0;

	for (u32 failed = 0; failed < KC_TEST_SETS; failed++)
		if (!(failed & ~blind))
			eligible += loss->arrived[failed];
	return eligible ? loss->arrived[0] / eligible : 1;
}

struct kc_cost kc_filtered_loss_sum(const struct kc_filtered_loss *loss,
				    struct kc_cost all, bool all_threads)
{
	u64 unmarked = all.weight - min(all.weight, loss->marked.weight);
	struct kc_cost sum = loss->kept,
		       more = { .samples = loss->undecided_samples };
	double weight = 0;

	for (u32 blind = 0; blind < KC_TEST_SETS; blind++) {
		double part = loss->undecided[blind] +
			      (blind == ALL_TESTS ? unmarked : 0);

		if (part && (all_threads || !(blind & BIT(KC_RULE_THREAD))))
			part *= pass_rate(loss, blind);
		weight += part;
	}
	more.weight = weight < 0x1p64 ? (u64)round(weight) : UINT64_MAX;
	kc_cost_add(&sum, more);
	/*
	 * Lost samples appear in a profile as placeholders with the stack
	 * "[lost]". A placeholder without a thread may stand for many lost
	 * samples, and some losses have no placeholder. So @all may have more
	 * samples than @loss->marked, the sum of the placeholders. Add the
	 * difference if any of those extra samples could have passed the
	 * filter: that is, if the event has losses without a placeholder, or if
	 * a placeholder without a thread may pass.
	 */
	if (unmarked || loss->keeps_threadless || !loss->marked.samples)
		sum.samples +=
			all.samples - min(all.samples, loss->marked.samples);
	return sum;
}
