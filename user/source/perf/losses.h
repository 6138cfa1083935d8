/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Estimates how many samples of the targets, the tasks being profiled, perf has
 * lost. perf counts only lost records, which also include other processes'
 * samples and side-band records.
 */
#ifndef KC_SOURCE_PERF_LOSSES_H
#define KC_SOURCE_PERF_LOSSES_H

#include "record/record.h"

/* The losses of one event. A zeroed struct has none. */
struct kc_perf_losses {
	u64 delivered; /* samples of targets that did arrive */
	/* How many samples arrived recently: of any task, and of targets. */
	u32 recent, recent_of_targets;
	u64 records;	/* lost records seen so far */
	double samples; /* estimated samples of targets in @records */
	/* How many of @samples kc_perf_losses_update() has returned so far. */
	u64 reported;
};

/*
 * Counts a sample that arrived. Roughly the last @window samples count as
 * recent.
 */
void kc_perf_losses_count(struct kc_perf_losses *losses, bool is_of_target,
			  u32 window);

/*
 * Returns how many samples of targets have been lost since the last call.
 * @records is the total number of records that perf has lost so far. @fired, an
 * upper bound on how often the event has fired, caps the estimate.
 */
u64 kc_perf_losses_update(struct kc_perf_losses *losses, u64 records,
			  u64 fired);

#endif
