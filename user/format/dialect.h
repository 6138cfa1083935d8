/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Helpers for the formats of other tools, which store frames as text and costs
 * as integer counts.
 */
#ifndef KC_FORMAT_DIALECT_H
#define KC_FORMAT_DIALECT_H

#include "format/format.h"

/*
 * Converts a series of weights, such as nanoseconds, to integer counts by
 * dividing them by @divisor. Each rounding error is carried to the next weight,
 * so that the sum stays right.
 */
struct kc_rounder {
	u64 divisor, remainder;
};

/*
 * Returns a rounder that converts the weights of @event to the counts that
 * collapsed text shows.
 */
struct kc_rounder kc_rounder_for(const struct kc_profile *profile, u32 event);
u64 kc_round(struct kc_rounder *rounder, u64 weight);

/*
 * Removes a suffix such as "_[k]" from @name, and returns the kind of frame
 * that it denotes. Without a suffix, the kind is KC_FRAME_NATIVE.
 */
enum kc_frame_kind kc_strip_suffix(char *name);
/*
 * Sets the function of @frame from @name and the source @file, which may be
 * NULL. The frame's kind must be set already. A native frame named "[text]"
 * becomes KC_FRAME_MARKER, a frame that is only a label and not code.
 * "file+0xOFFSET" becomes an unsymbolized frame.
 */
void kc_parse_frame_name(struct kc_profile *profile, struct kc_frame *frame,
			 const char *name, const char *file);
/*
 * Returns the id of the thread that "[NAME tid=N]" stands for, or 0 if @text
 * has another form.
 */
u32 kc_parse_thread(struct kc_profile *profile, const char *text);

/*
 * For text that does not say what it counts: marks as uncounted each event
 * whose counts seem to be weights, such as microseconds or bytes.
 */
void kc_notice_weights(struct kc_profile *profile);

/* Whether a reader has gone beyond KC_MAX_ROWS, and must stop. */
static inline bool kc_is_too_large(const struct kc_profile *profile)
{
	return max(profile->stacks.count, profile->totals.count) > KC_MAX_ROWS;
}

int kc_fail_too_large(struct kc_error *error, const char *name);

#endif
