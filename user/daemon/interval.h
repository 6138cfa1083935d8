/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An interval is a few seconds of a long recording, as a profile of its own. It
 * has its own copies of the stacks and names that it uses, so it stays valid
 * when the recording frees those or ends. A packed interval is one serialized
 * in kcollect's .kcr format: small, of a known size, and ready to be sent.
 */
#ifndef KC_DAEMON_INTERVAL_H
#define KC_DAEMON_INTERVAL_H

#include "base/error.h"
#include "profile/attributes.h"

/*
 * Moves all samples out of @live, the profile being recorded, into a new
 * interval that spans @since to @until on the clock of kc_now().
 */
struct kc_profile *kc_interval_take(struct kc_profile *live, u64 since,
				    u64 until);

/* Adds a copy of @interval to @sum. */
void kc_interval_add(struct kc_profile *sum, const struct kc_profile *interval);
/*
 * Like kc_interval_add(), but the copied stacks get the synthetic frames that
 * @framing selects (--frames), unless @framing is NULL. @threads says whether
 * the output shows each thread separately (--threads).
 */
void kc_interval_add_framed(struct kc_profile *sum,
			    const struct kc_profile *interval,
			    const struct kc_framing *framing, bool threads);
/*
 * Clips the samples of off-CPU waits that began before @sum does. Each one's
 * time is moved to the start of @sum and its duration is shortened, but its
 * weight (what it adds to the totals) stays. Call it after adding the last
 * interval to @sum.
 */
void kc_intervals_finish(struct kc_profile *sum);

/* Appends @profile to @out as a .kcr file. */
void kc_interval_pack(struct kc_buffer *out, const struct kc_profile *profile);
/*
 * Adds the interval in @packed to @sum. This fails only if @packed is damaged,
 * which can happen when it comes from another process.
 */
int kc_interval_unpack(struct kc_profile *sum, const struct kc_buffer *packed,
		       struct kc_error *error);

#endif
