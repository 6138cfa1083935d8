/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Measures how far a profile can be trusted: its lost samples, incomplete
 * stacks and unsymbolized frames.
 */
#ifndef KC_PROFILE_QUALITY_H
#define KC_PROFILE_QUALITY_H

#include "profile/profile.h"

/* The number of unsymbolized frames in one binary. */
struct kc_unnamed {
	u32 binary;
	double frames;
	double leaves; /* those that are the innermost of their stack */
};

/*
 * A stack and its frames are counted once for each sample with that stack. Lost
 * samples have no stack, and are counted only in @lost.
 *
 * @uncounted means that an imported file gave each stack's weight, such as its
 * time, but not its number of samples. The weights are then counted in place of
 * samples, so only the ratios between the figures are meaningful.
 */
struct kc_quality {
	u64 samples, complete, truncated, broken;
	/*
	 * Placeholder frames that stand for no code, such as "[truncated]", are
	 * not counted. These are doubles because the sums can exceed 2^64.
	 */
	double frames, named_frames;
	u64 lost;
	bool uncounted;
	/* Another tool unwound the stacks, so @complete means nothing. */
	bool unchecked;
	/* The binaries that have unsymbolized frames, most frames first. */
	KC_VEC(struct kc_unnamed) unnamed;
};

void kc_quality_measure(struct kc_quality *quality,
			const struct kc_profile *profile);
void kc_quality_free(struct kc_quality *quality);

/* Appends "12 samples", or says that their number is unknown. */
void kc_sprint_samples(struct kc_buffer *out, u64 samples, bool uncounted);
/*
 * Appends a summary of the profile's quality: a line of figures, then a line
 * for each problem found, the most important first.
 */
void kc_quality_summary(struct kc_buffer *out,
			const struct kc_profile *profile);
/* The same, with only what changes the reading of the profile. */
void kc_quality_brief(struct kc_buffer *out, const struct kc_profile *profile);

#endif
