// SPDX-License-Identifier: GPL-2.0-only
/*
 * An analysis decides what to add to the profile for each unwound sample. This
 * one is for CPU time, counters and probes, whose samples enter the profile
 * unchanged. The other analyses (analysis.h) use the functions here too.
 */
#include "analysis/analysis.h"

void kc_add_sample(struct kc_analysis *analysis,
		   struct kc_unwound_sample *sample)
{
	struct kc_profile *profile = analysis->env->profile;

	kc_profile_add(profile, &sample->row);
	if (unlikely(kc_sample_is_stackless(sample->view.head)))
		kc_profile_count_lost(profile, sample->row.key.event,
				      (struct kc_cost){ 1,
							sample->row.weight });
}

void kc_add_lost(const struct kc_analysis_env *env, u32 event, u64 time,
		 struct kc_cost lost)
{
	struct kc_profile *profile = env->profile;
	struct kc_profile_sample sample = { .key.event = env->events[event],
					    .time = time,
					    .weight = lost.weight,
					    .cpu = KC_NO_CPU };

	kc_profile_count_lost(profile, sample.key.event, lost);
	if (!lost.weight)
		return;
	sample.key.stack = kc_push_marker(profile, 0, KC_LOST);
	kc_profile_add(profile, &sample);
}

void kc_count_malformed(struct kc_profile *profile)
{
	profile->events.items[0].lost++;
	kc_profile_note(profile,
			"if this is no damaged replay, please report it",
			"some samples were malformed, and count as lost");
}

const struct kc_analysis_ops kc_plain_analysis = {
	.roles = BIT(KC_ROLE_PLAIN),
	.size = sizeof(struct kc_analysis),
	.take_sample = kc_add_sample,
};
