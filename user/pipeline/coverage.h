/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Compares the timer samples of a run (one recording) with the CPU time that
 * the target processes really used. Also watches for throttling of the targets
 * by a cgroup's CPU quota. Warnings are put into the stream of records as notes
 * (struct kc_note_record), so a replay of the saved records has them too.
 */
#ifndef KC_PIPELINE_COVERAGE_H
#define KC_PIPELINE_COVERAGE_H

#include "pipeline/throttling.h"
#include "process/cpu_time.h"

/* Totals over some part of a run. All but @samples are nanoseconds. */
struct kc_cpu_totals {
	/*
	 * The number of the timer's samples, including lost ones, and the CPU
	 * time that they stand for.
	 */
	u64 samples, sampled;
	u64 used;
	u64 host_busy, host_stolen;
};

struct kc_coverage {
	/* What is being sampled; NULL disables all checks. */
	const struct kc_request *request;
	const struct kc_source *source;
	/*
	 * Set if profiles are written while the run goes on, as in a background
	 * session. Warnings then cannot wait for the end of the run.
	 */
	bool is_ongoing;

	struct kc_cpu_time time;
	struct kc_throttle_watch throttling;
	/* The first event that samples CPU time by a timer, or NULL. */
	const struct kc_event *timer;
	struct kc_cpu_totals totals;
	/*
	 * Copies of @totals, taken about once a minute, the newer one first. A
	 * check during the run considers only the time since these copies.
	 */
	struct kc_cpu_totals marks[2];
	u64 began, marked_at, due;
	/* Set once any event has had a sample, even a lost one. */
	bool has_samples;
	bool has_polled_waits; /* which belong to no event of @request */
	bool had_gap, has_noted_gap;
};

/*
 * Takes the first reading of the CPU time, and warns if some descendants of the
 * targets are not sampled. Set @request, @source and @is_ongoing before calling
 * this. Here and below, @pids are the target processes, and notes go to @sink.
 */
void kc_coverage_begin(struct kc_coverage *coverage, const struct kc_ids *pids,
		       struct kc_record_sink *sink);
/* Counts samples and lost samples, and ignores other records. */
void kc_coverage_count(struct kc_coverage *coverage,
		       const struct kc_record *record);
/* Whether it is time for the next kc_coverage_check(). */
bool kc_coverage_is_due(const struct kc_coverage *coverage);
/*
 * Reads the targets' CPU time and throttling. If @coverage->is_ongoing, also
 * warns of recent CPU time that has no samples, and of recent throttling. Call
 * this after reading the pending records from the kernel, and once more before
 * sampling is stopped.
 */
void kc_coverage_check(struct kc_coverage *coverage, const struct kc_ids *pids,
		       struct kc_record_sink *sink);
/*
 * Warns of throttling and of CPU time without samples, over the whole run, or
 * says why the run has no samples at all. Call this just before KC_RECORD_END,
 * whose time is @time.
 */
void kc_coverage_finish(struct kc_coverage *coverage, u64 time,
			struct kc_record_sink *sink);
void kc_coverage_free(struct kc_coverage *coverage);

/*
 * Returns how much of @totals.used has no samples, or 0 if that is little, or
 * if chance or steal time can explain it. @period is the timer's. @variance is
 * that of @totals.used, as in struct kc_cpu_time.
 */
u64 kc_coverage_gap(struct kc_cpu_totals totals, u64 period, u64 variance);

#endif
