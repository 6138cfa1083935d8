/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How an event of the perf tool becomes one of a profile. The readers of
 * perf.data and of perf script's text share this, so that their profiles agree.
 */
#ifndef KC_BASE_PERF_EVENTS_H
#define KC_BASE_PERF_EVENTS_H

#include "base/types.h"

/*
 * Returns @name without the modifiers that do not change what is counted, and
 * with "cpu" for "cpu-clock": "cycles:u" for "cycles:uppp". The caller frees
 * it.
 */
char *kc_perf_short_name(const char *name);

/* Whether the periods of the event that perf calls @name are nanoseconds. */
bool kc_perf_is_timed(const char *name);

/*
 * The nominal period of @samples whose periods add up to @weight. perf varies
 * the period to keep up a frequency, so this is their mean, or 1 if the mean is
 * so small that rounding it would distort the counts of collapsed text.
 */
u64 kc_perf_nominal_period(u64 samples, u64 weight);

#endif
