/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Puts the findings of "kcollect why" into plain words. A finding is one cause
 * of delay, and its waiters are the threads that it holds up (findings.h).
 */
#ifndef KC_REPORT_WHY_WORDING_H
#define KC_REPORT_WHY_WORDING_H

#include "report/why/findings.h"

/* Appends one sentence: who is held up, by what, how often, and where. */
void kc_sprint_finding(struct kc_buffer *out, const struct kc_profile *profile,
		       const struct kc_findings *findings,
		       const struct kc_finding *finding);
/* Appends, for example, "3 threads (worker-*)". */
void kc_sprint_waiters(struct kc_buffer *out, const struct kc_profile *profile,
		       const struct kc_waiters *waiters);
/*
 * Appends the innermost frame of the application in @stack, as found by
 * kc_call_site_of(), and that frame's callers, as "inner < outer". Shows at
 * most @count frames, and skips unnamed ones.
 */
void kc_sprint_callers(struct kc_buffer *out, const struct kc_profile *profile,
		       u32 stack, unsigned int count);
/*
 * Says why the waits of @waiters, an entry of kc_findings.idle, were judged to
 * be idle, that is, to hold up no work.
 */
const char *kc_idle_evidence(const struct kc_waiters *waiters);

#endif
