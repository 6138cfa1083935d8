/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Accounts for lost samples, which a profile records in two ways. Each event
 * has counters, @lost and @lost_weight, that include all of its losses. The
 * profile's totals (its sums by event, thread, stack and attributes) also have
 * lost weight, under the placeholder frame KC_LOST. The totals may have only
 * part of the lost weight, and in old recordings they have none of it.
 */
#ifndef KC_PROFILE_LOSS_H
#define KC_PROFILE_LOSS_H

#include "profile/profile.h"

struct kc_event_sum {
	/*
	 * The number of samples that were not lost, and the weight of all the
	 * event's totals, including those under KC_LOST.
	 */
	struct kc_cost whole;
	struct kc_cost lost;
	struct kc_cost marked; /* the part of @lost that is under KC_LOST */
};

/*
 * Returns an array that says, for each row of @profile->totals, whether it is
 * under KC_LOST. The caller frees the array.
 */
bool *kc_lost_totals(const struct kc_profile *profile);

/*
 * The cost that a total adds to a row of a report. Lost samples add their
 * weight but not their number, since counting them would make the report's
 * margins of error too small.
 */
static inline struct kc_cost kc_taken_cost(const struct kc_total *total,
					   bool is_lost)
{
	return (struct kc_cost){ is_lost ? 0 : total->cost.samples,
				 total->cost.weight };
}

/* Returns an array with the sums of each event. The caller frees it. */
struct kc_event_sum *kc_sum_events(const struct kc_profile *profile);
/* Returns the sums of one event, or zeros if there is no such event. */
struct kc_event_sum kc_sum_event(const struct kc_profile *profile, u32 event);

/* The fraction of all weight, lost or not, that was lost. */
double kc_lost_fraction(const struct kc_event_sum *sum);
/*
 * Returns the highest kc_lost_fraction() of any event, and stores that event's
 * id in @event, which may be NULL.
 */
double kc_lost_share(const struct kc_profile *profile, u32 *event);
/* Appends "12 lost (58.0% of the time)", or "0 lost". */
void kc_sprint_loss(struct kc_buffer *out, u64 samples, double share,
		    enum kc_weight_unit unit);

/*
 * Raises each event's loss counters to at least what is under KC_LOST, since an
 * imported file may have KC_LOST frames but no counters.
 */
void kc_count_marked_losses(struct kc_profile *profile);

#endif
