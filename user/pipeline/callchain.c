// SPDX-License-Identifier: GPL-2.0-only
/* Turns the addresses of a sample's callchain into frames. */
#include "pipeline/callchain.h"

/* The frame at the walk's cursor, or 0 if no code was mapped there. */
static u32 frame_at(struct kc_target *target, struct kc_walk *walk)
{
	struct kc_frame_sink *sink = target->rules.sink;
	struct kc_unwind_rule *rule = kc_walk_rule(walk);
	u64 address = kc_walk_address(walk);
	const struct kc_mapping *mapping;
	u32 frame;

	if (rule->frame)
		return rule->frame;
	mapping = kc_process_mapping(&target->process, address);
	if (!mapping)
		return 0;
	frame = kc_runtimes_name_code(&target->runtimes, address) ?:
			sink->native(sink, mapping, address);
	/*
	 * The rule cache is emptied when a file is mapped over another, but not
	 * when a JIT reuses an address.
	 */
	if (mapping->inode)
		rule->frame = frame;
	return frame;
}

enum kc_step kc_follow_callchain(struct kc_target *target, struct kc_walk *walk)
{
	const struct kc_sample_view *sample = walk->sample;

	for (u32 i = 0; i < sample->callchain_depth; i++) {
		u32 frame;

		if (i)
			kc_walk_jump(walk, sample->callchain[i], 0, 0);
		/*
		 * Where a function keeps data in its frame pointer, the kernel
		 * takes any word for an address. That word must not pass for
		 * the key of an interrupted frame's rule.
		 */
		frame = kc_walk_address(walk) & KC_RULE_INTERRUPTED ?
				0 :
				frame_at(target, walk);
		if (!(frame ? kc_walk_push(walk, frame) :
			      kc_walk_push_gap(walk)))
			return KC_STEP_TRUNCATED;
	}
	return sample->head->header.flags & KC_SAMPLE_STACK_CUT ?
		       KC_STEP_TRUNCATED :
		       KC_STEP_ROOT;
}
