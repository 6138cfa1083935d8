/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Rebuilds a whole profile, to compact or filter it, or adds one profile to
 * another. Each is done by a merge (merge.h), which moves samples between
 * profiles and translates their ids.
 */
#ifndef KC_PROFILE_REBUILD_H
#define KC_PROFILE_REBUILD_H

#include "profile/merge.h"

/*
 * Frees memory by rebuilding @profile with only its samples, the table rows
 * that they refer to (stacks, frames and so on), its events and its notes
 * (warnings). Events keep their ids, but other ids change. @carry, zeroed by
 * the caller, becomes a merge from the old tables to the new. Use @carry to
 * translate any id that is still needed, with kc_merge_stack() for example, and
 * then call kc_renewal_end(). Any other merge or struct kc_matcher (filter.h)
 * that uses @profile needs no reset: it detects the rebuild, and drops what it
 * has cached for the old ids.
 */
void kc_profile_renew(struct kc_profile *profile, struct kc_merge *carry);
void kc_renewal_end(struct kc_merge *carry);

/*
 * Copies the samples and notes of @from into @to, whose time span grows to
 * cover them. Rows that no sample refers to are left behind.
 */
void kc_profile_absorb(struct kc_profile *to, const struct kc_profile *from);
/*
 * Like kc_profile_renew(), for a caller that keeps no ids. Pass a zeroed
 * @merge, or set its optional fields, such as @filter or @name_frame, to change
 * the samples as they are copied.
 */
void kc_profile_rebuild(struct kc_profile *profile, struct kc_merge merge);
/* Removes from @profile all that does not pass @filter. */
void kc_profile_narrow(struct kc_profile *profile,
		       const struct kc_filter *filter);

#endif
