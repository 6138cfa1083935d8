// SPDX-License-Identifier: GPL-2.0-only
/*
 * Filters the stalls of "kcollect watch", the times when a thread was stuck
 * (stall.h), and formats them as text or as JSON.
 */
#include "analysis/offcpu/stall_log.h"

#include "base/clock.h"

#define STALLS_PER_SECOND 100

/*
 * Rate-limits JSON output to STALLS_PER_SECOND. A stall gets up to two lines,
 * one while it lasts and one at its end, so twice that many lines are allowed.
 * A line counts against the second that contains @stall->start +
 * @stall->length, since lines arrive in order of that time. Deadlocks are too
 * important to leave out, and are exempt.
 */
static bool has_room(struct kc_stall_log *log, const struct kc_stall *stall)
{
	u64 second = (stall->start + stall->length) / NSEC_PER_SEC;

	if (second > log->second) {
		log->second = second;
		log->in_second = 0;
	}
	if (log->in_second++ < 2 * STALLS_PER_SECOND || stall->cycle_length)
		return true;
	log->left_out++;
	return false;
}

void kc_stall_log_add(struct kc_watcher *watcher,
		      const struct kc_profile *profile,
		      const struct kc_stall *stall)
{
	struct kc_stall_log *log =
		container_of(watcher, struct kc_stall_log, watcher);
	struct kc_stall_format format = { &log->out, profile, log->meta,
					  log->lines };
	struct kc_sample_key key = { .thread = stall->thread,
				     .stack = stall->stack,
				     .attributes = stall->attributes };

	log->matcher.filter = log->filter;
	log->matcher.profile = profile;
	if (!kc_matcher_keeps(&log->matcher, &key))
		return;
	log->stalls += !stall->ongoing;
	if (!log->json)
		kc_stall_as_text(&log->groups, &format, stall);
	else if (has_room(log, stall))
		kc_stall_as_json(&format, stall);
}

void kc_stall_log_free(struct kc_stall_log *log)
{
	kc_buffer_free(&log->out);
	kc_matcher_free(&log->matcher);
	kc_stall_groups_free(&log->groups);
}
