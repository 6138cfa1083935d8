// SPDX-License-Identifier: GPL-2.0-only
/*
 * Warns if the timer samples of a live run (one recording) cover much less CPU
 * time than the target processes really used. The shortfall is called a gap.
 * The warning is a note in the profile.
 */
#include "pipeline/coverage.h"

#include <math.h>

#include "base/machine.h"
#include "base/text.h"
#include "pipeline/no_samples.h"
#include "profile/sprint.h"

#define CHECK_INTERVAL_NS NSEC_PER_SEC
/*
 * With many targets, checks become rarer, so that they use at most this share
 * of a CPU.
 */
#define CHECK_CPU_PERCENT 1
/*
 * How often a snapshot of the totals, called a mark, is saved. A check during a
 * run looks back no further than the second most recent mark, because a recent
 * gap would barely show in the totals of a long run.
 */
#define MARK_INTERVAL_NS (60 * NSEC_PER_SEC)
#define LEAST_GAP_PERCENT 10
/*
 * A gap must exceed this many standard deviations. A continuous recording may
 * be checked for months, so a false alarm must be very unlikely.
 */
#define LEAST_GAP_SIGMAS 5

/*
 * Estimates the targets' steal time. No timer fires during steal time, yet most
 * kernels count it in a task's CPU time. The targets' CPUs may have had more
 * steal time than the host's average, so assume twice the host's rate.
 */
static u64 stolen_from_targets(const struct kc_cpu_totals *totals)
{
	double share = (double)totals->host_stolen /
		       (totals->host_busy + totals->host_stolen + 1);

	return min(totals->host_stolen, (u64)(2 * share * totals->used));
}

u64 kc_coverage_gap(struct kc_cpu_totals totals, u64 period, u64 variance)
{
	double used = totals.used, tick = KC_STAT_TICK_NS;
	/*
	 * A throttled timer takes fewer and heavier samples, so their sum is
	 * noisier. Use the mean weight of a sample if it exceeds @period.
	 */
	u64 weight = max(period, totals.sampled / (totals.samples ?: 1));
	double sigma =
		sqrt(used * weight + fmin(used * tick, variance * tick * tick));
	double gap = used - totals.sampled - stolen_from_targets(&totals);

	if (100 * gap <= LEAST_GAP_PERCENT * used ||
	    gap <= LEAST_GAP_SIGMAS * sigma)
		return 0;
	return totals.used - totals.sampled;
}

static struct kc_cpu_totals since(const struct kc_cpu_totals *now,
				  const struct kc_cpu_totals *then)
{
	return (struct kc_cpu_totals){
		.samples = now->samples - then->samples,
		.sampled = now->sampled - then->sampled,
		.used = now->used - then->used,
		.host_busy = now->host_busy - then->host_busy,
		.host_stolen = now->host_stolen - then->host_stolen,
	};
}

static u64 gap_in(const struct kc_coverage *coverage,
		  struct kc_cpu_totals totals)
{
	/*
	 * The kernel knows a task's total CPU time exactly, but only estimates
	 * the user part, by sampling at scheduler ticks. So if user time alone
	 * is measured, assume a very large variance.
	 */
	u64 variance = coverage->time.user_only ? UINT32_MAX :
						  coverage->time.variance;

	if (!coverage->timer)
		return 0;
	return kc_coverage_gap(totals, coverage->timer->period, variance);
}

static void read_times(struct kc_coverage *coverage, const struct kc_ids *pids)
{
	u64 cost = kc_clock_ns(CLOCK_THREAD_CPUTIME_ID);

	kc_cpu_time_read(&coverage->time, pids);
	kc_throttle_watch_read(&coverage->throttling, coverage->request, pids);
	coverage->totals.used = coverage->time.used;
	coverage->totals.host_busy = coverage->time.host_busy;
	coverage->totals.host_stolen = coverage->time.host_stolen;
	cost = kc_clock_ns(CLOCK_THREAD_CPUTIME_ID) - cost;
	coverage->due = kc_now() +
			max(CHECK_INTERVAL_NS, cost * 100 / CHECK_CPU_PERCENT);
}

static void note_left_out(const struct kc_request *request,
			  struct kc_record_sink *sink)
{
	if (request->children_denied)
		kc_put_note(
			sink, "only root can profile them",
			"descendants that are setuid, not dumpable or another user's were left out (%u)",
			request->children_denied);
	if (request->children_over_limit)
		kc_put_note(
			sink, "give --cgroup, or fewer processes",
			"descendants over the module's limits on targets and threads were left out (%u)",
			request->children_over_limit);
}

void kc_coverage_begin(struct kc_coverage *coverage, const struct kc_ids *pids,
		       struct kc_record_sink *sink)
{
	const struct kc_request *request = coverage->request;

	if (!request)
		return;
	note_left_out(request, sink);
	for (u32 i = request->event_count; i--;)
		if (request->events[i].mechanism == KC_BY_TIMER &&
		    request->events[i].role != KC_ROLE_OFFCPU)
			coverage->timer = &request->events[i];
	coverage->time.request = request;
	coverage->time.user_only = coverage->source->misses_kernel_time;
	coverage->began = kc_now();
	coverage->marked_at = coverage->began;
	read_times(coverage, pids);
}

static void add(struct kc_coverage *coverage, u32 event, u64 samples,
		u64 weight)
{
	coverage->has_samples = true;
	if (!coverage->timer ||
	    event != (u32)(coverage->timer - coverage->request->events))
		return;
	coverage->totals.samples += samples;
	coverage->totals.sampled += weight;
}

void kc_coverage_count(struct kc_coverage *coverage,
		       const struct kc_record *record)
{
	if (record->type == KC_RECORD_SAMPLE) {
		const struct kc_sample *sample =
			kc_record_as(record, struct kc_sample);

		add(coverage, sample->event, 1, sample->weight);
	} else if (record->type == KC_RECORD_LOST) {
		const struct kc_lost *lost =
			kc_record_as(record, struct kc_lost);

		add(coverage, lost->event, lost->samples, lost->weight);
	}
}

static void note_gap(struct kc_coverage *coverage, struct kc_cpu_totals totals,
		     const char *when, struct kc_record_sink *sink)
{
	const struct kc_request *request = coverage->request;
	const char *cause =
		"the timer could not fire, as with interrupts off, or threads went unsampled";
	const char *remedy =
		kc_machine_has_pmu() ?
			"see any other note; else try a lower -F, or -e cycles" :
			"see any other note; else try a lower -F";
	KC_BUFFER(used);

	if (coverage->source->misses_short_threads) {
		cause = "unprivileged perf misses threads that run for less than a period";
		remedy =
			"run kcollect with sudo, or set kernel.perf_event_paranoid to 0";
	} else if (request->children_denied || request->children_over_limit) {
		cause = "some descendants were left out";
		remedy = "see the note about them";
	}
	kc_sprint_weight(&used, KC_WEIGHT_NANOSECONDS, totals.used);
	kc_put_note(
		sink, remedy,
		"samples cover only %.0f%% of the %s of %sCPU time that the targets used%s, since %s",
		100.0 * totals.sampled / totals.used, kc_buffer_text(&used),
		coverage->time.user_only ? "user " : "", when, cause);
	coverage->has_noted_gap = true;
}

/*
 * The kernel's CPU times can lag, and lost samples are reported late. So a gap
 * counts only if two checks in a row find it, both in the current minute and in
 * that minute together with the previous one.
 */
static void check_recent(struct kc_coverage *coverage,
			 struct kc_record_sink *sink)
{
	struct kc_cpu_totals recent =
		since(&coverage->totals, &coverage->marks[0]);
	struct kc_cpu_totals longer =
		since(&coverage->totals, &coverage->marks[1]);
	bool has_gap = gap_in(coverage, recent) && gap_in(coverage, longer);
	KC_BUFFER(when);

	if (has_gap && coverage->had_gap && !coverage->has_noted_gap) {
		/*
		 * A continuous recording writes a series of files, and all the
		 * later ones repeat this note, so say when the gap was seen.
		 */
		kc_sprint_utc(&when, " just before %FT%T",
			      kc_clock_ns(CLOCK_REALTIME));
		note_gap(coverage, recent, kc_buffer_text(&when), sink);
	}
	coverage->had_gap = has_gap;
	if (has_gap || kc_now() < coverage->marked_at + MARK_INTERVAL_NS)
		return;
	coverage->marks[1] = coverage->marks[0];
	coverage->marks[0] = coverage->totals;
	coverage->marked_at = kc_now();
}

bool kc_coverage_is_due(const struct kc_coverage *coverage)
{
	return coverage->request && kc_now() >= coverage->due;
}

void kc_coverage_check(struct kc_coverage *coverage, const struct kc_ids *pids,
		       struct kc_record_sink *sink)
{
	if (!coverage->request)
		return;
	read_times(coverage, pids);
	if (!coverage->is_ongoing)
		return;
	check_recent(coverage, sink);
	kc_throttle_watch_note_recent(&coverage->throttling, sink);
}

void kc_coverage_finish(struct kc_coverage *coverage, u64 time,
			struct kc_record_sink *sink)
{
	if (!coverage->request)
		return;
	kc_throttle_watch_finish(&coverage->throttling, sink);
	if (gap_in(coverage, coverage->totals))
		note_gap(coverage, coverage->totals, "", sink);
	if (!coverage->has_samples && !coverage->has_noted_gap)
		kc_explain_no_samples(
			&(struct kc_empty_run){
				.request = coverage->request,
				.timer = coverage->timer,
				.duration = time - min(coverage->began, time),
				.used = coverage->totals.used,
				.has_polled_waits = coverage->has_polled_waits,
				.user_only = coverage->time.user_only },
			sink);
}

void kc_coverage_free(struct kc_coverage *coverage)
{
	kc_cpu_time_free(&coverage->time);
	kc_quotas_free(&coverage->throttling.quotas);
}
