/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What other tools' formats have in common: frames as text, and whole counts.
 */
#ifndef KC_FORMAT_DIALECT_H
#define KC_FORMAT_DIALECT_H

#include "profile/profile.h"

/* Rounds a run of weights so that the errors cancel, and the sum is right. */
struct kc_rounder {
	u64 divisor, remainder;
};

/* Its results are in the unit that collapsed text has for @event. */
struct kc_rounder kc_rounder_for(const struct kc_profile *profile, u32 event);
u64 kc_round(struct kc_rounder *rounder, u64 weight);

/*
 * The kind that @name's suffix, such as "_[k]", stands for. Cuts the suffix
 * off.
 */
enum kc_frame_kind kc_cut_suffix(char *name);
/*
 * Names @frame, whose kind is set. "[text]" makes it a marker, and
 * "file+0xOFFSET" leaves it without a function.
 */
void kc_parse_frame_name(struct kc_profile *profile, struct kc_frame *frame,
			 const char *name, const char *file);

#endif
