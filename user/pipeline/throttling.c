// SPDX-License-Identifier: GPL-2.0-only
/*
 * Adds a note (a warning to the user) to the profile if a cgroup's CPU quota
 * has significantly throttled the profiled processes. Early notes, made while
 * the run (the recording) goes on, report recent throttling. Final notes report
 * that of the whole run.
 */
#include "pipeline/throttling.h"

#include "base/clock.h"
#include "base/text.h"
#include "process/cgroup.h"
#include "profile/sprint.h"

/*
 * Throttling is negligible if it takes less than LEAST_PERCENT of the time, or
 * occurs in too few of the quota's periods: fewer than LEAST_PERIODS for a
 * final note, or than LEAST_RECENT_PERIODS for an early one.
 */
#define LEAST_PERCENT 1
#define LEAST_PERIODS 2
#define LEAST_RECENT_PERIODS 10
/*
 * The totals of a long run would hide a late burst of throttling. So each
 * quota's totals are copied to its ->mark at this interval, and recent
 * throttling is the increase since that copy.
 */
#define MARK_INTERVAL_NS (60 * NSEC_PER_SEC)
/*
 * A run can write many profiles, and a note appears in all that are written
 * after it. So these limit how often notes are made, and how many.
 */
#define REPEAT_NS (3600 * NSEC_PER_SEC)
#define MOST_EARLY_NOTES 16
#define MOST_FINAL_NOTES 3
/*
 * The most processes whose quotas are looked up. Each costs a read of /proc,
 * which delays the draining of the ring buffers.
 */
#define MOST_PROCESSES 1024

void kc_throttle_watch_read(struct kc_throttle_watch *watch,
			    const struct kc_request *request,
			    const struct kc_ids *pids)
{
	struct kc_ids members __cleanup(kc_ids_free) = {};

	if (request->all)
		return;
	if (request->cgroup) {
		kc_cgroup_members(request->cgroup, &members);
		pids = &members;
	}
	kc_quotas_read(&watch->quotas);
	kc_quotas_expire(&watch->quotas);
	for (size_t i = 0; i < pids->count && i < MOST_PROCESSES; i++)
		kc_quotas_find(&watch->quotas, pids->items[i]);
	watch->read_at = kc_now();
	watch->began = watch->began ?: watch->read_at;
	watch->marked_at = watch->marked_at ?: watch->read_at;
}

static bool matters(struct kc_throttling part, u64 duration, u64 least_periods)
{
	return part.throttled_periods >= least_periods &&
	       part.wall_time >= duration / 100 * LEAST_PERCENT;
}

static void note(const struct kc_quota *quota, struct kc_throttling part,
		 u64 duration, const char *when, struct kc_record_sink *sink)
{
	u64 periods = max(part.periods, part.throttled_periods);
	KC_BUFFER(times);

	kc_sprint_weight(&times, KC_WEIGHT_NANOSECONDS,
			 min(part.wall_time, duration));
	kc_buffer_add_text(&times, " of ");
	kc_sprint_weight(&times, KC_WEIGHT_NANOSECONDS, duration);
	kc_put_note(
		sink, "raise the quota, or the container's CPU limit",
		"cgroup %.*s was throttled by its quota of %.3g CPUs in %llu of %llu periods (%.0f%%), for about %s%s, which CPU samples do not show",
		kc_text_fit(quota->path, 280), quota->path,
		(double)quota->quota / quota->period, part.throttled_periods,
		periods, 100.0 * part.throttled_periods / periods,
		kc_buffer_text(&times), when);
}

static struct kc_throttling since_mark(const struct kc_quota *quota)
{
	const struct kc_throttling *now = &quota->total, *then = &quota->mark;

	return (struct kc_throttling){
		.periods = now->periods - then->periods,
		.throttled_periods =
			now->throttled_periods - then->throttled_periods,
		.wall_time = now->wall_time - then->wall_time,
	};
}

/*
 * Whether @quota's cgroup may get another note before the run ends. The time
 * between one cgroup's notes doubles as the run goes on.
 */
static bool may_note(const struct kc_throttle_watch *watch,
		     const struct kc_quota *quota)
{
	return watch->early_notes < MOST_EARLY_NOTES &&
	       (!quota->noted_at ||
		watch->read_at - quota->noted_at >
			max(REPEAT_NS, quota->noted_at - watch->began));
}

void kc_throttle_watch_note_recent(struct kc_throttle_watch *watch,
				   struct kc_record_sink *sink)
{
	u64 duration = watch->read_at - watch->marked_at;
	struct kc_quota *quota;
	KC_BUFFER(when);

	kc_sprint_utc(&when, " just before %FT%T", kc_clock_ns(CLOCK_REALTIME));
	kc_map_for_each(quota, &watch->quotas.by_path) {
		struct kc_throttling recent = since_mark(quota);

		if (may_note(watch, quota) &&
		    matters(recent, duration, LEAST_RECENT_PERIODS)) {
			note(quota, recent, duration, kc_buffer_text(&when),
			     sink);
			quota->noted_at = watch->read_at;
			watch->early_notes++;
		}
		if (duration >= MARK_INTERVAL_NS)
			quota->mark = quota->total;
	}
	if (duration >= MARK_INTERVAL_NS)
		watch->marked_at = watch->read_at;
}

static int most_throttled_first(const void *a, const void *b)
{
	const struct kc_quota *left = a, *right = b;

	return kc_compare(right->total.wall_time, left->total.wall_time);
}

void kc_throttle_watch_finish(const struct kc_throttle_watch *watch,
			      struct kc_record_sink *sink)
{
	u64 duration = watch->read_at - watch->began;
	KC_VEC(struct kc_quota) throttled = {};
	const struct kc_quota *quota;

	kc_map_for_each(quota, &watch->quotas.by_path)
		if (matters(quota->total, duration, LEAST_PERIODS))
			*kc_vec_add(&throttled) = *quota;
	kc_vec_sort(&throttled, most_throttled_first);
	for (size_t i = 0; i < throttled.count && i < MOST_FINAL_NOTES; i++)
		note(&throttled.items[i], throttled.items[i].total, duration,
		     "", sink);
	kc_vec_free(&throttled);
}
