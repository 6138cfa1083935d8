/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Compares two profiles on one call tree. A cost is a number of samples and
 * their summed weight, such as nanoseconds. Each cost is taken as a fraction of
 * its profile's total, so the profiles may differ in duration.
 */
#ifndef KC_PROFILE_DIFF_H
#define KC_PROFILE_DIFF_H

#include "profile/tree.h"

/* What a margin of error depends on, besides the samples themselves. */
struct kc_accuracy {
	double lost; /* the fraction of weight lost; it widens every margin */
	/* The number of samples is unknown, so there is no margin. */
	bool uncounted;
};

struct kc_diff_side {
	const struct kc_profile *profile; /* borrowed */
	/* The name of the file that @profile was read from; borrowed. */
	const char *name;
	u32 event;
	/*
	 * The costs in @profile for each node of the tree. Node 0 has the total
	 * of all samples of @event.
	 */
	struct kc_shares shares;
	struct kc_accuracy accuracy;
};

/*
 * A comparison of two profiles. Before kc_diff_build(), zero the struct, then
 * set the tree's flags and each side's profile, name and event.
 */
struct kc_diff {
	struct kc_tree tree; /* the union of both sides' stacks */
	struct kc_diff_side before, after;
};

/*
 * How one cost differs between the two profiles. @before and @after are
 * fractions of each profile's total weight.
 */
struct kc_change {
	double before, after;
	/*
	 * The largest change that sampling error and lost samples explain, at
	 * 95% confidence. It is NAN if a number of samples is unknown.
	 */
	double noise;
};

void kc_diff_build(struct kc_diff *diff);
void kc_diff_free(struct kc_diff *diff);

/* Compares two costs, such as a node's self or total on each side. */
struct kc_change kc_diff_change(const struct kc_diff *diff,
				struct kc_cost before, struct kc_cost after);
bool kc_change_is_real(const struct kc_change *change);

/* @part as a fraction of @whole, by weight. */
double kc_fraction(struct kc_cost part, struct kc_cost whole);
/*
 * The margin of error of kc_fraction(), at 95% confidence, or NAN if the number
 * of samples is unknown.
 */
double kc_margin(struct kc_cost part, struct kc_cost whole,
		 struct kc_accuracy accuracy);
struct kc_accuracy kc_accuracy_of(const struct kc_profile *profile, u32 event);

#endif
