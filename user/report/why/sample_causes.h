/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Gives each sample of a profile's timeline its cause, so that a viewer can
 * colour a thread's time as "kcollect why" judges it.
 */
#ifndef KC_REPORT_WHY_SAMPLE_CAUSES_H
#define KC_REPORT_WHY_SAMPLE_CAUSES_H

#include "report/why/wait_class.h"

/* Each array has an item for each sample of the timeline. */
struct kc_sample_causes {
	/*
	 * The name of the cause that explains most of the sample, or NULL if
	 * the sample's event is not one that "kcollect why" reads.
	 */
	const char **names;
	/* Whether that cause is in another thread, which this one awaited. */
	bool *are_behind;
};

/*
 * Fills @causes, which must be zeroed, and freed even on failure. @hints, the
 * user's --idle-at and --busy-at, may be NULL.
 */
int kc_judge_samples(struct kc_sample_causes *causes,
		     const struct kc_profile *profile,
		     const struct kc_idle_hints *hints, struct kc_error *error);
void kc_sample_causes_free(struct kc_sample_causes *causes);

#endif
