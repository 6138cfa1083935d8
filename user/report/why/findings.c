// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sums the time of all threads by its cause (causes.h), and ranks the sums,
 * which are called findings.
 */
#include "report/why/findings.h"

/*
 * Even an idle server does some housekeeping, which should not be reported. So
 * a finding must exceed this fraction of the recording's duration, or twice
 * this for CPU work and run queues.
 */
#define LEAST_PART_OF_RUN 0.05
/* A finding must also exceed this fraction of all time that is not idle. */
#define LEAST_SHARE 0.02

static int heavier_waiters_first(const void *a, const void *b)
{
	return kc_compare((*(struct kc_waiters *const *)b)->weight,
			  (*(struct kc_waiters *const *)a)->weight);
}

static bool matters(const struct kc_findings *findings,
		    const struct kc_finding *finding)
{
	bool is_work = finding->cause == KC_CAUSE_CPU ||
		       finding->cause == KC_CAUSE_RUNQUEUE;

	return finding->weight > LEAST_SHARE * findings->causes.busy &&
	       finding->weight > (1 + is_work) * LEAST_PART_OF_RUN *
					 findings->timeline.duration;
}

static void rank(struct kc_findings *findings)
{
	struct kc_finding *finding;

	kc_map_for_each(finding, &findings->causes.all) {
		kc_vec_sort(&finding->chain, heavier_waiters_first);
		if (matters(findings, finding))
			*kc_vec_add(&findings->ranked) = finding;
	}
	kc_vec_sort(&findings->ranked, kc_heavier_finding_first);
	kc_vec_sort(&findings->causes.idle.chain, heavier_waiters_first);
}

int kc_find_causes(struct kc_findings *findings,
		   const struct kc_profile *profile,
		   const struct kc_idle_hints *hints, struct kc_error *error)
{
	struct kc_causes *causes = &findings->causes;
	int err = kc_timeline_read(&findings->timeline, profile, hints, error);
	struct kc_history *history;
	struct kc_search search;

	if (err)
		return err;
	kc_search_init(&search, &findings->timeline);
	findings->on_cpu = search.all_on_cpu;
	kc_map_for_each(history, &findings->timeline.histories.threads) {
		kc_vec_for_each(span, &history->waits)
			kc_search_follow(&search, history, span, causes);
		kc_vec_for_each(span, &history->active)
			kc_search_follow(&search, history, span, causes);
	}
	kc_search_free(&search);
	kc_causes_count_pauses(causes, &findings->timeline);
	rank(findings);
	return 0;
}

void kc_findings_free(struct kc_findings *findings)
{
	kc_timeline_free(&findings->timeline);
	kc_vec_free(&findings->ranked);
	kc_causes_free(&findings->causes);
}
