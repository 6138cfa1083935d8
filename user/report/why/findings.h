/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Works out what holds a profile's threads back. All their time is summed by
 * cause and by call path (causes.h). Each such sum is a finding. The findings
 * that are large enough to matter are ranked.
 */
#ifndef KC_REPORT_WHY_FINDINGS_H
#define KC_REPORT_WHY_FINDINGS_H

#include "report/why/causes.h"

struct kc_findings {
	struct kc_timeline timeline;
	/* The findings that are large enough to matter, the heaviest first. */
	KC_VEC(struct kc_finding *) ranked;
	struct kc_causes causes;
	double on_cpu; /* the CPU time of all threads, in ns */
};

/*
 * Fills @findings from @profile. @findings must be zeroed, and freed even on
 * failure. @hints, the user's --idle-at and --busy-at, may be NULL.
 */
int kc_find_causes(struct kc_findings *findings,
		   const struct kc_profile *profile,
		   const struct kc_idle_hints *hints, struct kc_error *error);
void kc_findings_free(struct kc_findings *findings);

#endif
