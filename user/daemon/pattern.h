/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Patterns of file names. %t stands for a time, %p for the target's pid, %n for
 * the name of the background session ("kcollect start") that writes the file,
 * %h for the host name, and %% for a percent sign.
 */
#ifndef KC_DAEMON_PATTERN_H
#define KC_DAEMON_PATTERN_H

#include "base/error.h"

#define KC_ANY_TIME 0

struct kc_pattern {
	const char *text;
	const char *session; /* NULL outside a background session */
	u32 pid;	     /* 0 unless the target is one process */
};

/* Checks @pattern for a series of files, whose base names must have %t. */
int kc_pattern_check_series(const struct kc_pattern *pattern,
			    struct kc_error *error);
/*
 * Expands @name, the name of a single file, with the session and pid of
 * @pattern. A name without any code, such as "50%.html", stays as it is.
 * Returns a string to free, or NULL on error.
 */
char *kc_pattern_expand(struct kc_pattern pattern, const char *name, u64 epoch,
			struct kc_error *error);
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
