/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A worker turns records into a partial profile: it unwinds each sample, and
 * passes it to the analysis of its event (analysis/analysis.h). The profiled
 * threads are divided among the workers. Each worker sees every mapping, but
 * only the samples of its share of the threads. The thread that runs a worker,
 * and the locking, are in worker_thread.h.
 */
#ifndef KC_PIPELINE_WORKER_H
#define KC_PIPELINE_WORKER_H

#include "pipeline/labels.h"
#include "pipeline/target.h"
#include "source/source.h"

/* What all the workers of one recording share. */
struct kc_worker_config {
	const struct kc_setup_record *setup;
	struct kc_host *host;
	struct kc_symbolizer *symbolizer;
	/* Where samples come from, or NULL. Only its set_*() are called. */
	struct kc_source *source;
	/*
	 * The shared state of the off-CPU analysis; NULL if no event needs it.
	 */
	struct kc_offcpu *offcpu;
	struct kc_prober *prober;
	size_t timeline_limit;
	bool jvm_precise;

	/*
	 * Each worker merges its samples into @result, through @filter.
	 * @onward, if set, is a second merge, from @result into the final
	 * profile. See struct kc_merge in profile/merge.h.
	 */
	struct kc_profile *result;
	struct kc_merge *onward;
	const struct kc_filter *filter;
};

struct kc_worker {
	const struct kc_worker_config *config;
	struct kc_profile *profile;
	struct kc_frame_table frames;
	struct kc_merge merge;
	struct kc_labels labels;
	struct kc_runtime_host runtime_host;
	struct kc_map targets; /* by pid */

	struct kc_analysis_env env;
	KC_VEC(struct kc_analysis *) analyses;
	/*
	 * The analysis that gets each event's samples, by event index. There is
	 * one extra entry: if there is no "offcpu" event, the samples of
	 * off-CPU waits have the index after the last event's (see
	 * kc_setup_wait_event()).
	 */
	struct kc_analysis *by_event[KC_MAX_EVENTS + 1];

	struct kc_unwound_sample sample; /* reused for every sample */
	bool has_noted_loss;
	u64 samples;
	/*
	 * If off-CPU waits are sampled: the worker has seen all its records up
	 * to this time.
	 */
	u64 reached;
	/*
	 * When parked goroutines and virtual threads were last polled
	 * (pipeline/parked.h), and when they next may be.
	 */
	u64 polled_at, next_poll;
};

void kc_worker_init(struct kc_worker *worker,
		    const struct kc_worker_config *config, unsigned int number);
/* Handles one record, which must have passed kc_record_valid(). */
void kc_worker_take(struct kc_worker *worker, const struct kc_record *record);
/* Returns the state for the process @pid, which is created on first use. */
struct kc_target *kc_worker_target(struct kc_worker *worker, u32 pid);
/* Symbolizes the new samples, and moves them to @worker->config->result. */
void kc_worker_merge(struct kc_worker *worker);
/*
 * Frees the frames and stacks in the worker's profile, to bound its memory.
 * Call this only right after kc_worker_merge().
 */
void kc_worker_renew(struct kc_worker *worker);
/*
 * Ends the analyses, and frees the state of all processes. Call this after the
 * last record. An analysis can add samples and warnings as it ends, so call
 * kc_worker_merge() once more afterwards.
 */
void kc_worker_finish(struct kc_worker *worker);
void kc_worker_free(struct kc_worker *worker);

#endif
