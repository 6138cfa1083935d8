/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Makes the stacks of two Java profilers comparable. They spell some frames
 * differently, and async-profiler and the JDK leave out whole kinds of frames,
 * so that no stack of theirs would equal one of kcollect's.
 */
#ifndef KC_PROFILE_ALIGN_H
#define KC_PROFILE_ALIGN_H

#include "profile/profile.h"

/*
 * If the profiles come from different Java profilers, gives their frames the
 * same names, and removes from each what the other cannot have. Returns
 * whether it did. This changes the keys of the totals without rehashing them,
 * so afterwards no samples may be added.
 */
bool kc_align(struct kc_profile *one, u32 one_event, struct kc_profile *other,
	      u32 other_event);

#endif
