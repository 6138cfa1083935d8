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

void kc_labels_take_cgroup(struct kc_labels *labels,
			   const struct kc_cgroup_record *record);
/*
 * Gives the new process @pid the cgroup of @parent, since @pid may exit before
 * its own cgroup can be looked up.
 */
void kc_labels_inherit(struct kc_labels *labels, u32 pid, u32 parent);
void kc_labels_forget_process(struct kc_labels *labels, u32 pid);
/* The attributes of the process's cgroup. Known only if waits are recorded. */
u32 kc_labels_of_process(const struct kc_labels *labels, u32 pid);
/* Adds to @set the @pairs that labels() of struct kc_runtime_ops has given. */
u32 kc_labels_add(struct kc_frame_table *frames, u32 set,
		  const struct kc_buffer *pairs);
void kc_labels_apply(struct kc_labels *labels,
		     struct kc_unwound_sample *sample);
/*
 * Call this after kc_profile_renew(), which changes the profile's ids. @carry
 * maps the old ids to the new ones, and is applied to @labels->cgroups.
 */
void kc_labels_translate(struct kc_labels *labels, struct kc_merge *carry);
void kc_labels_free(struct kc_labels *labels);

#endif
