/* SPDX-License-Identifier: GPL-2.0-only */
/* Parses a time on the clock, such as one from a log, and finds its instant. */
#ifndef KC_BASE_TIME_OF_DAY_H
#define KC_BASE_TIME_OF_DAY_H

#include "base/types.h"

/*
 * Parses "[YYYY-MM-DD ]HH:MM[:SS[.FRACTION]][ZONE]" into *@epoch, in ns since
 * 1970. A T may replace the space, and a comma the point. ZONE is Z, UTC or an
 * offset such as +02:00, and the default is the local time zone.
 *
 * Without a date, it is the first such time from @start to @end, or else the
 * one that is nearest to that range.
 */
bool kc_parse_time_of_day(const char *text, u64 start, u64 end, u64 *epoch);

#endif
