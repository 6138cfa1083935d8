/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds the frames of a callchain: a user stack that a sample has as a list of
 * addresses, because the kernel has followed the frame pointers already.
 */
#ifndef KC_PIPELINE_CALLCHAIN_H
#define KC_PIPELINE_CALLCHAIN_H

#include "pipeline/target.h"

/*
 * Takes the place of kc_runtimes_walk(), after kc_walk_start(). Returns
 * KC_STEP_ROOT, unless the callchain is known to have been truncated.
 */
enum kc_step kc_follow_callchain(struct kc_target *target,
				 struct kc_walk *walk);

#endif
