/* SPDX-License-Identifier: GPL-2.0-only */
/* Says why a profile is empty, in a note: a warning to the user. */
#ifndef KC_PIPELINE_NO_SAMPLES_H
#define KC_PIPELINE_NO_SAMPLES_H

#include "profile/filter.h"
#include "source/source.h"

/* A live recording in which no sample was taken. Times are nanoseconds. */
struct kc_empty_run {
	const struct kc_request *request;
	/* The event that samples by a timer, or NULL if none does. */
	const struct kc_event *timer;
	u64 duration;
	u64 used;	/* the targets' CPU time */
	bool user_only; /* @used and the timer both leave out kernel time */
	/* Polling /proc has found waits, so the profile is not empty. */
	bool has_polled_waits;
};

/*
 * Puts a note with the likely reason into @sink. This reads the state of the
 * profiled processes from /proc, so call it just as the recording ends.
 */
void kc_explain_no_samples(const struct kc_empty_run *run,
			   struct kc_record_sink *sink);

/*
 * Adds a note with the likely reason to @profile, if samples were taken but
 * none of them entered it.
 */
void kc_explain_none_kept(struct kc_profile *profile,
			  const struct kc_setup_record *setup,
			  const struct kc_filter *filter);

#endif
