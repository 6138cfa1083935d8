/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Patterns of file names. %t stands for a time, %n for the name of the
 * background session ("kcollect start") that writes the file, %h for the host
 * name, and %% for a percent sign.
 */
#ifndef KC_DAEMON_PATTERN_H
#define KC_DAEMON_PATTERN_H

#include "base/types.h"

#define KC_ANY_TIME 0

struct kc_pattern {
	const char *text;
	const char *session;
};

bool kc_pattern_is_valid(const struct kc_pattern *pattern);
/*
 * Returns the path for @epoch, in ns since 1970, as a string to free. For
 * KC_ANY_TIME it returns a glob that matches the paths of all times.
 */
char *kc_pattern_path(const struct kc_pattern *pattern, u64 epoch);
/*
 * Returns the time in @path, in ns since 1970. @path must match the glob that
 * kc_pattern_path() returns for KC_ANY_TIME.
 */
u64 kc_pattern_time(const struct kc_pattern *pattern, const char *path);

#endif
