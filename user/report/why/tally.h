/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A tally sums weights by id, to find the heaviest of a set of stacks, threads
 * or names.
 */
#ifndef KC_REPORT_WHY_TALLY_H
#define KC_REPORT_WHY_TALLY_H

#include "base/map.h"
#include "profile/profile.h"

struct kc_weighted_id {
	u32 id;
	double weight;
};

/* Adds @weight to @id in @tally, a map from ids to struct kc_weighted_id. */
void kc_tally_add(struct kc_map *tally, u32 id, double weight);
/*
 * Returns the id with the greatest weight. The lowest id wins a tie. An empty
 * tally gives zeros.
 */
struct kc_weighted_id kc_tally_heaviest(const struct kc_map *tally);

/*
 * @stacks is a tally by stack id. Merges those stacks into a call tree, and
 * walks down from the root, always into the heaviest callee. Stops when that
 * callee weighs less than @least, or less than its caller's self weight.
 * Returns the stack at which the walk stopped, with the weight of its subtree.
 */
struct kc_weighted_id kc_heaviest_path(const struct kc_profile *profile,
				       const struct kc_map *stacks,
				       double least);
/* In the same tree: the weight of the subtree at the stack @call. */
double kc_call_weight(const struct kc_profile *profile,
		      const struct kc_map *stacks, u32 call);

#endif
