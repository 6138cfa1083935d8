/* SPDX-License-Identifier: GPL-2.0-only */
/* Where the return probes of --leaks could end a target. */
#ifndef KC_COLLECT_HAZARDS_H
#define KC_COLLECT_HAZARDS_H

#include "base/error.h"
#include "base/tasks.h"

/* Whether @release of Linux on x86-64 lets seccomp veto a probed return. */
bool kc_returns_meet_seccomp(const char *release);
/* By how the kernel runs each of @pids. */
int kc_check_returns_are_safe(const struct kc_ids *pids,
			      struct kc_error *error);
/* The refusal, given why. */
int kc_refuse_leaks(struct kc_error *error, const char *subject,
		    const char *reason);

#endif
