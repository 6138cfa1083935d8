// SPDX-License-Identifier: GPL-2.0-only
/*
 * The analysis of the events "alloc" (Java) and "nativemem". A sample is
 * labelled with the size of the allocation, and in Java with the object's
 * class. With --leaks, a sample enters the profile only if its block is never
 * freed.
 */
#include "profile/memory.h"

#include "analysis/memory/allocators.h"
#include "analysis/memory/leaks.h"
#include "analysis/memory/nesting.h"
#include "analysis/memory/prober.h"
#include "profile/attributes.h"
#include "profile/sprint.h"

#define UNKNOWN_CLASS "[unknown class]"
#define SIZE_BITS 7

struct memory {
	struct kc_analysis analysis;
	struct kc_leaks leaks;
};

static struct kc_leaks *leaks_of(struct kc_analysis *analysis)
{
	return &container_of(analysis, struct memory, analysis)->leaks;
}

static enum kc_role role_of(const struct kc_analysis *analysis, u32 event)
{
	return analysis->env->setup->events[event].role;
}

static void init(struct kc_analysis *analysis)
{
	const struct kc_analysis_env *env = analysis->env;

	for (u32 i = 0; i < env->setup->event_count; i++)
		if (role_of(analysis, i) == KC_ROLE_LEAKS)
			kc_leaks_init(leaks_of(analysis), env->profile,
				      env->events[i]);
}

/*
 * Makes the innermost Java method the leaf of the stack. The frames that this
 * drops are the JVM's own, and are the same for every allocation.
 */
static void drop_jvm_frames(const struct kc_profile *profile,
			    struct kc_walk *walk)
{
	for (u32 depth = 0; depth < walk->at.depth; depth++) {
		if (!kc_kind_is_managed(
			    profile->frames.items[walk->frames[depth]].kind))
			continue;
		walk->at.depth -= depth;
		memmove(walk->frames, walk->frames + depth,
			walk->at.depth * sizeof(*walk->frames));
		return;
	}
}

static bool admit(struct kc_analysis *analysis,
		  struct kc_unwound_sample *sample)
{
	const struct kc_sample_view *view = &sample->view;

	if (!view->allocation) {
		kc_count_malformed(analysis->env->profile);
		return false;
	}
	if (!view->regs || !sample->walk->at.depth)
		return true;
	if (role_of(analysis, view->head->event) != KC_ROLE_ALLOC)
		return !kc_allocation_is_nested(analysis->env->frames, sample);

	drop_jvm_frames(analysis->env->profile, sample->walk);
	return true;
}

/* A function's argument in the C calling convention. @number counts from 1. */
static u64 argument_of(const struct kc_user_regs *regs, unsigned int number)
{
	static const u8 of_x86_64[] = { 5, 4, 1, 2, 8, 9 };
	unsigned int reg = number - 1;

	if (!regs || reg >= ARRAY_SIZE(of_x86_64))
		return 0;
	if (regs->abi == KC_REGS_X86_64)
		reg = of_x86_64[reg];
	return reg < regs->count ? regs->reg[reg] : 0;
}

static void label_object(struct kc_frame_table *frames,
			 struct kc_unwound_sample *sample)
{
	struct kc_sample_key *key = &sample->row.key;
	struct kc_profile *profile = frames->profile;
	bool is_new_tlab = sample->view.head->detail & KC_TAG_NEW_TLAB;
	size_t known = profile->frames.count;
	const char *class = UNKNOWN_CLASS;
	KC_BUFFER(name);

	if (sample->view.regs && kc_frame_table_has_room(frames) &&
	    kc_runtimes_class_name(sample->runtimes,
				   argument_of(sample->view.regs, 1), &name))
		class = kc_buffer_text(&name);
	key->stack = kc_push_marker(profile, key->stack, class);
	if (profile->frames.count > known)
		frames->name_bytes += name.size;
	key->attributes =
		kc_with_text(profile, key->attributes, KC_CLASS, class);
	key->attributes =
		kc_with_text(profile, key->attributes, KC_TLAB,
			     is_new_tlab ? KC_TLAB_NEW : KC_TLAB_OUTSIDE);
}

/*
 * Each distinct size adds rows to the profile, so sizes are rounded to
 * SIZE_BITS significant bits, which is within 1%.
 */
static u64 rounded(u64 size)
{
	int dropped = 64 - __builtin_clzll(size | 1) - SIZE_BITS;

	if (dropped <= 0)
		return size;
	return kc_add_capped(size, BIT(dropped - 1)) >> dropped << dropped;
}

static void await_return(struct kc_analysis *analysis,
			 struct kc_unwound_sample *sample)
{
	const struct kc_sample_view *view = &sample->view;
	struct kc_profile *profile = analysis->env->profile;
	struct kc_pending_allocation pending = {
		.pid = view->head->pid,
		.tid = view->head->tid,
		.call = sample->walk->first_sp,
		.size = view->allocation->size,
		.maps = view->allocation->header.flags & KC_ALLOCATION_MAPS,
		.sample = sample->row,
	};

	pending.sample.key.attributes = kc_with_number(
		profile, sample->row.key.attributes, KC_UNFREED, 1);
	/*
	 * The call's return is matched to this sample by the stack pointer, so
	 * a sample without registers counts as lost.
	 */
	if (view->regs)
		kc_leaks_expect(leaks_of(analysis), &pending);
	else
		kc_profile_count_lost(profile, sample->row.key.event,
				      (struct kc_cost){ 1,
							sample->row.weight });
}

static void take_sample(struct kc_analysis *analysis,
			struct kc_unwound_sample *sample)
{
	const struct kc_sample_view *view = &sample->view;
	enum kc_role role = role_of(analysis, view->head->event);
	u64 size = view->allocation->size;

	if (role == KC_ROLE_ALLOC) {
		label_object(analysis->env->frames, sample);
		size = argument_of(view->regs, view->head->detail & KC_TAG_SIZE_ARG) ?:
			       size;
	}
	sample->row.key.attributes = kc_with_number(analysis->env->profile,
						    sample->row.key.attributes,
						    KC_SIZE, rounded(size));
	if (role == KC_ROLE_LEAKS)
		await_return(analysis, sample);
	else
		kc_add_sample(analysis, sample);
}

static void take_lost(struct kc_analysis *analysis, const struct kc_lost *lost)
{
	const struct kc_analysis_env *env = analysis->env;
	struct kc_cost cost = { lost->samples, lost->weight };

	/*
	 * kc_add_lost() would add the lost weight to the profile, where with
	 * --leaks it would show as leaked memory. Most blocks are freed, so in
	 * that case only count the lost samples.
	 */
	if (role_of(analysis, lost->event) == KC_ROLE_LEAKS)
		kc_profile_count_lost(env->profile, env->events[lost->event],
				      cost);
	else
		kc_add_lost(env, lost->event, lost->header.time, cost);
}

static void take_record(struct kc_analysis *analysis,
			const struct kc_record *record,
			struct kc_process *process)
{
	const struct kc_analysis_env *env = analysis->env;

	if (record->type == KC_RECORD_MAP && env->prober &&
	    env->is_first_worker)
		kc_prober_follow(env->prober, process,
				 kc_record_as(record, struct kc_map_record),
				 env->profile);
	kc_leaks_take_record(leaks_of(analysis), record);
}

static void finish(struct kc_analysis *analysis)
{
	kc_leaks_finish(leaks_of(analysis));
}

const struct kc_analysis_ops kc_memory_analysis = {
	.roles = BIT(KC_ROLE_ALLOC) | BIT(KC_ROLE_NATIVEMEM) |
		 BIT(KC_ROLE_LEAKS),
	.size = sizeof(struct memory),
	.init = init,
	.admit = admit,
	.take_sample = take_sample,
	.take_lost = take_lost,
	.take_record = take_record,
	.finish = finish,
};
