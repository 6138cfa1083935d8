/* SPDX-License-Identifier: GPL-2.0-only */
/* Sums weights by id, to find the stack or the object that matters most. */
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
 * Walks down the call tree of a tally of @stacks, always into the heaviest
 * callee. Stops at a function whose self weight exceeds the weight of that
 * callee. Returns the last stack on that path which has at least @least weight.
 */
struct kc_weighted_id kc_heaviest_path(const struct kc_profile *profile,
				       const struct kc_map *stacks,
				       double least);

#endif
