/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Tracks which processes are targets, that is, are being profiled. The tracker
 * is a filter in the stream of records. It drops the mappings, forks and exits
 * of other processes, adds a record when a target has ended, and fills in from
 * /proc what the records lack.
 */
#ifndef KC_PIPELINE_TRACKER_H
#define KC_PIPELINE_TRACKER_H

#include "pipeline/coverage.h"
#include "pipeline/poller.h"
#include "process/pod.h"

struct kc_tracker {
	/* The tracker's input, for the records of a live recording. */
	struct kc_record_sink sink;
	/*
	 * Receives the records that pass. If @sink.put_ref() is called, @next
	 * must have a put_ref() too.
	 */
	struct kc_record_sink *next;
	/*
	 * The source of the samples, or NULL. Before the tracker reads a
	 * process's mappings from /proc, it asks this source whether the read
	 * would hang on the process's mmap_lock.
	 */
	struct kc_source *reader;
	/* By pid: a map of the process's live threads. */
	struct kc_map processes;
	/*
	 * The tracker sends a record with the path and the Kubernetes names of
	 * each sampled cgroup. By kc_cgroup_key(), this holds when the cgroup
	 * was first looked up, and when to retry for names that were missing.
	 */
	struct kc_map cgroups;
	struct kc_kubelet_logs logs;
	/* With --all or --cgroup: any process may become a target. */
	bool wide;
	bool no_children;
	/* Compares the samples with the targets' CPU time. */
	struct kc_coverage coverage;
	/*
	 * Finds the targets' off-CPU waits by polling /proc; NULL if waits are
	 * not polled. kc_tracker_free() destroys the poller.
	 */
	struct kc_poller *poller;
	/* Counts new targets, and execs of targets. */
	u64 births;
	bool rescan_due;
	u64 rescanned_at;
};

void kc_tracker_init(struct kc_tracker *tracker, struct kc_record_sink *next);
/*
 * Makes @pid a target. Gives a negative errno if its mappings are unreadable.
 */
int kc_tracker_add(struct kc_tracker *tracker, u32 pid, u64 time);
/*
 * Whether any target is still alive. This asks /proc, since the record of an
 * exit may be late or lost.
 */
bool kc_tracker_has_live_process(const struct kc_tracker *tracker);
/*
 * These compare the samples with the current targets' CPU time, by calling
 * kc_coverage_begin() and kc_coverage_check(). The check is skipped until it is
 * due, unless @now is set.
 */
void kc_tracker_begin_coverage(struct kc_tracker *tracker);
void kc_tracker_check_coverage(struct kc_tracker *tracker, bool now);
/*
 * Lets @tracker->poller, if any, emit the waits that it has found and poll more
 * threads. Call this after each read of the ring buffers.
 */
void kc_tracker_poll_waits(struct kc_tracker *tracker);
/*
 * Makes the tracker send all mappings to @next again, before the next sample.
 * Each cgroup's record is sent again too, before that cgroup's next sample.
 * This is for an unwinding worker that missed records while it was hung.
 */
void kc_tracker_repeat(struct kc_tracker *tracker);
void kc_tracker_free(struct kc_tracker *tracker);

#endif
