/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An analysis decides what becomes of the samples of some events, once their
 * stacks are unwound. Samples are unwound by workers (pipeline/worker.h), each
 * on its own thread and with its own profile. Every worker has an instance of
 * each analysis that the events being recorded need. To add an analysis, write
 * its struct kc_analysis_ops and list it in KC_ANALYSES.
 */
#ifndef KC_ANALYSIS_ANALYSIS_H
#define KC_ANALYSIS_ANALYSIS_H

#include "runtime/runtime.h"
#include "symbolize/frame_table.h"

struct kc_offcpu;
struct kc_prober;
struct kc_source;

/* What a worker gives to its analyses. */
struct kc_analysis_env {
	const struct kc_setup_record *setup;
	struct kc_profile *profile; /* the worker's */
	struct kc_frame_table *frames;
	u32 events[KC_MAX_EVENTS]; /* the ids in @profile of @setup's events */
	/*
	 * Every worker gets a copy of the side-band records, such as mappings
	 * and exits. What must be done once for each record is left to the
	 * first worker.
	 */
	bool is_first_worker;

	/* Shared by all workers. Each is NULL if no event needs it. */
	struct kc_offcpu *offcpu;
	struct kc_prober *prober;
	struct kc_source *source;
};

struct kc_unwound_sample {
	struct kc_sample_view view;
	struct kc_process *process;
	struct kc_runtimes *runtimes;
	/* The user stack and how its walk ended, if @view has registers. */
	struct kc_walk *walk;
	enum kc_step end;

	/* Set after admit(): the sample, ready for kc_profile_add(). */
	struct kc_profile_sample row;
	/*
	 * The id of a subset of @row's attributes: those that name the sample's
	 * cgroup, and the labels that the profiled program has set, such as
	 * Go's pprof labels. An analysis that derives samples of its own from
	 * this one starts their attributes from this set.
	 */
	u32 cgroup_labels;
};

/* The first member of each analysis's own state. */
struct kc_analysis {
	const struct kc_analysis_ops *ops;
	const struct kc_analysis_env *env;
};

/* All but take_sample() are optional. */
struct kc_analysis_ops {
	/* A bit for each enum kc_role whose events the analysis takes. */
	u32 roles;
	size_t size; /* of the analysis's state, which starts out zeroed */
	void (*init)(struct kc_analysis *analysis);
	/*
	 * May change @sample->walk before the stack is interned in the profile.
	 * Returning false drops the sample.
	 */
	bool (*admit)(struct kc_analysis *analysis,
		      struct kc_unwound_sample *sample);
	void (*take_sample)(struct kc_analysis *analysis,
			    struct kc_unwound_sample *sample);
	/*
	 * Handles lost samples of the analysis's events. The default is
	 * kc_add_lost().
	 */
	void (*take_lost)(struct kc_analysis *analysis,
			  const struct kc_lost *lost);
	/*
	 * Handles records other than samples and lost samples. @process is NULL
	 * unless @record is a probe's hit, or describes a mapping, which has
	 * then been added to @process already.
	 */
	void (*take_record)(struct kc_analysis *analysis,
			    const struct kc_record *record,
			    struct kc_process *process);
	/*
	 * Hands over what the analysis has gathered outside the profile. Called
	 * on the main thread while the worker is paused, right after @merge has
	 * moved the samples out of the worker's profile. Afterwards
	 * kc_profile_renew() may change the ids of that profile's stacks,
	 * threads and so on, so the analysis must not keep any such id.
	 * (--leaks has to keep ids, so its profiles are never renewed.)
	 */
	void (*flush)(struct kc_analysis *analysis, struct kc_merge *merge);
	/*
	 * Adds to the profile what the analysis has held back. Called after the
	 * last record, and before the last flush().
	 */
	void (*finish)(struct kc_analysis *analysis);
	void (*free)(struct kc_analysis *analysis);
};

#define KC_ANALYSES(X) X(plain) X(offcpu) X(memory) X(syscall) X(function)

#define KC_DECLARE_ANALYSIS(name) \
	extern const struct kc_analysis_ops kc_##name##_analysis;
KC_ANALYSES(KC_DECLARE_ANALYSIS)

/* Adds the sample's row to the worker's profile. */
void kc_add_sample(struct kc_analysis *analysis,
		   struct kc_unwound_sample *sample);
/*
 * Counts @lost as lost samples of @event, an index in @env->setup. Their weight
 * is added under the frame "[lost]", so that the shares of the samples that
 * were kept are not inflated.
 */
void kc_add_lost(const struct kc_analysis_env *env, u32 event, u64 time,
		 struct kc_cost lost);
void kc_count_malformed(struct kc_profile *profile);

#endif
