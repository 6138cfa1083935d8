/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The attributes that any sample can have: its cgroup, container and pod, its
 * interrupt context (softirq, hardirq or NMI), and the labels that the profiled
 * program has set, such as Go's pprof labels.
 */
#ifndef KC_PIPELINE_LABELS_H
#define KC_PIPELINE_LABELS_H

#include "analysis/analysis.h"

/*
 * The attributes of each known cgroup, interned in @profile. Set @profile and
 * @frames, and zero the rest.
 */
struct kc_labels {
	struct kc_profile *profile;
	struct kc_frame_table *frames;
	struct kc_buffer pairs; /* scratch space for a program's labels */
	/* Maps a kc_cgroup_key() to the u32 id of a set of attributes. */
	struct kc_map cgroups;
};

/* Interns and stores the attributes of the cgroup that @record describes. */
void kc_labels_take_cgroup(struct kc_labels *labels,
			   const struct kc_cgroup_record *record);
/*
 * Gives the new process @pid the cgroup of @parent, since @pid may exit before
 * its own cgroup can be looked up.
 */
void kc_labels_inherit(struct kc_labels *labels, u32 pid, u32 parent);
void kc_labels_forget_process(struct kc_labels *labels, u32 pid);
/*
 * Returns the id of the set of attributes for the cgroup of process @pid, or 0
 * if that cgroup is unknown. This is for samples that belong to no thread, such
 * as those of parked goroutines. Those are off-CPU waits, so the cgroup is
 * looked up only if such waits are recorded.
 */
u32 kc_labels_of_process(const struct kc_labels *labels, u32 pid);
/*
 * Returns the id of the set of attributes that has those of @set, and the
 * labels in @pairs. Each label is a key and a value, both ended by a NUL.
 * Labels are left out once @frames has reached its limit on the memory for
 * names.
 */
u32 kc_labels_add(struct kc_frame_table *frames, u32 set,
		  const struct kc_buffer *pairs);
/*
 * Sets @sample's attributes: those of its cgroup, the program's labels, and the
 * interrupt context.
 */
void kc_labels_apply(struct kc_labels *labels,
		     struct kc_unwound_sample *sample);
/*
 * Replaces the ids in @labels->cgroups by new ones, through @carry, which maps
 * old ids to new. Call this after kc_profile_renew(), which changes the
 * profile's ids.
 */
void kc_labels_translate(struct kc_labels *labels, struct kc_merge *carry);
void kc_labels_free(struct kc_labels *labels);

#endif
