/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds the samples of idle waits, so that reports can leave them out. A wait
 * is idle if it delays no work, as when a pool thread waits for its next task.
 */
#ifndef KC_REPORT_WHY_IDLE_SAMPLES_H
#define KC_REPORT_WHY_IDLE_SAMPLES_H

#include "report/why/wait_class.h"

/*
 * Returns an array that says, for each sample of @profile->timeline, whether
 * its thread was in a wait that held nothing up. The caller frees the array.
 * Returns NULL if the profile lacks the events or the sample times that are
 * needed to tell. @hints, the user's --idle-at and --busy-at, may be NULL.
 */
bool *kc_idle_samples(const struct kc_profile *profile,
		      const struct kc_idle_hints *hints);

#endif
