/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The collector is the set of threads that carries out a run, one recording of
 * the target processes. The drain thread reads records from the source: the
 * kernel module, perf or a saved file. It dispatches them to the workers, which
 * unwind samples into profiles of their own, each on its own thread. The
 * caller's thread merges those profiles into the result.
 */
#ifndef KC_PIPELINE_COLLECTOR_H
#define KC_PIPELINE_COLLECTOR_H

#include "analysis/memory/prober.h"
#include "analysis/offcpu/stall.h"
#include "profile/filter.h"
#include "pipeline/dispatch.h"
#include "source/source.h"
#include "symbolize/symbolizer.h"

/* Everything that these options point to must outlive the collector. */
struct kc_collect_options {
	struct kc_source *source;
	/*
	 * What a live source was asked to sample. One use is to check that the
	 * samples account for the CPU time that the targets have used.
	 */
	const struct kc_request *request;
	bool is_ongoing;	   /* outputs are written before the run ends */
	const struct kc_ids *pids; /* the targets of a live source */
	u64 duration_ns;	   /* how long to run; 0 for no limit */
	/* A worker that makes no progress for this long counts as hung. */
	u64 timeout_ns;
	unsigned int workers;
	const struct kc_filter *filter;
	/*
	 * The patterns of --idle-at and --busy-at, which say in which functions
	 * a waiting thread counts as idle or as busy; or NULL.
	 */
	const struct kc_idle_hints *hints;
	u64 slow_ns; /* the argument of --slow, or 0 */
	/* Saves the records for --save-raw; or NULL. */
	struct kc_raw_writer *raw;
	/* Puts uprobes on allocators, and is already started; or NULL. */
	struct kc_prober *prober;
	/*
	 * Receives each stall (a thread that is stuck for too long) during
	 * kc_collector_merge(), as "kcollect watch" needs; or NULL.
	 */
	struct kc_watcher *watcher;
	/* If not NULL, kc_collector_finish() stores the final progress here. */
	struct kc_progress *last;
	/*
	 * If not NULL, /proc is polled for off-CPU waits, for lack of the
	 * kernel module. The string advises the user on how to get the module.
	 */
	const char *polling_remedy;
	bool jvm_precise;
	struct kc_symbolize_options symbolize;
	/*
	 * The profile to fill. It starts out empty, and only the caller's
	 * thread touches it.
	 */
	struct kc_profile *result;
};

struct kc_progress {
	u64 samples;
	struct kc_loss loss;
	u64 queued_bytes;
	/*
	 * The number of rows (frames, stacks, names and so on) in the workers'
	 * profiles. Only kc_collector_renew() reduces it.
	 */
	u64 rows;
	/*
	 * If off-CPU waits are sampled: the time up to which the samples of all
	 * workers, except hung ones, have been merged.
	 */
	u64 merged_until;
	/*
	 * Workers that are stuck on one batch of records for longer than the
	 * options' @timeout_ns.
	 */
	unsigned int hung_workers;
	/*
	 * All targets have exited. This is set only after a call to
	 * kc_collector_end_with_targets().
	 */
	bool targets_ended;
};

struct kc_collector;

/*
 * Creates a collector in *@started, and starts its source and its threads.
 * Returns once sampling has started.
 */
int kc_collector_start(struct kc_collector **started,
		       const struct kc_collect_options *options,
		       struct kc_error *error);

/*
 * A descriptor that becomes readable once the run has ended: its duration is
 * over, its targets have exited, or the source has no more records.
 */
int kc_collector_ended_fd(const struct kc_collector *collector);
/* Adds @pid and its descendants to the targets, after a short delay. */
void kc_collector_add_process(struct kc_collector *collector, u32 pid);
/* Makes the run end once all targets and their descendants have exited. */
void kc_collector_end_with_targets(struct kc_collector *collector);
struct kc_progress kc_collector_progress(const struct kc_collector *collector);

/* Symbolizes what the workers have so far, and moves it into the result. */
void kc_collector_merge(struct kc_collector *collector);
/*
 * For each off-CPU wait that has not ended, adds its time so far to the result.
 * Call this after a merge.
 */
void kc_collector_account_ongoing(struct kc_collector *collector);
/*
 * Merges, and then frees every frame, stack and name that is no longer in use,
 * in the workers and in the result. The rows that remain in the result get new
 * ids. Sampling goes on, and unfinished waits and stalls are kept. Do not call
 * this with --leaks, which holds samples until the run ends: the ids in those
 * samples would become stale.
 */
void kc_collector_renew(struct kc_collector *collector);

/*
 * Stops sampling, merges every sample that was taken, and frees @collector.
 * Returns false if a worker hangs, as on a dead file server. That worker's
 * samples then count as lost, and since it may yet wake up, @collector is not
 * freed and the source must stay open.
 */
bool kc_collector_finish(struct kc_collector *collector);

#endif
