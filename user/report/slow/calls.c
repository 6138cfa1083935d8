// SPDX-License-Identifier: GPL-2.0-only
/* Finds the samples inside the function of --op, and reads its timed calls. */
#include "report/slow/calls.h"

#include <errno.h>

#include "profile/attributes.h"
#include "profile/calls.h"

static const struct kc_profile *
profile_of(const struct kc_operations *operations)
{
	return operations->timeline.histories.classes.profile;
}

/* The event of the function @wanted or, if that is NULL, of any function. */
static u32 find_event(const struct kc_profile *profile, const char *wanted)
{
	u32 id = 0;

	for (; id < profile->events.count; id++) {
		const char *name = kc_op_function(kc_event_name(profile, id));

		if (name && (!wanted || !strcmp(name, wanted)))
			break;
	}
	return id;
}

static enum kc_name_match match_frame(const struct kc_profile *profile,
				      const struct kc_frame *frame,
				      const char *wanted)
{
	if (kc_kind_is_kernel(frame->kind))
		return KC_NAME_DIFFERS;
	return kc_match_function(wanted, kc_function_name(profile, frame));
}

/* Puts in @names up to two functions that match @wanted best. */
static enum kc_name_match find_names(const struct kc_profile *profile,
				     const char *wanted, const char *names[2])
{
	enum kc_name_match best = KC_NAME_DIFFERS;

	kc_vec_for_each(frame, &profile->frames) {
		enum kc_name_match match = match_frame(profile, frame, wanted);
		const char *name = kc_function_name(profile, frame);

		if (match > best) {
			best = match;
			names[0] = name;
			names[1] = NULL;
		} else if (match && match == best &&
			   strcmp(name, names[0]) != 0) {
			names[1] = name;
		}
	}
	return best;
}

/* Returns whether any stack has the function. A parent precedes its stacks. */
static bool find_stacks(struct kc_operations *operations)
{
	const struct kc_profile *profile = profile_of(operations);
	const char *wanted = operations->function;
	bool *inside = kc_calloc(profile->stacks.count + 1, sizeof(*inside));
	enum kc_name_match best =
		find_names(profile, wanted, operations->namesakes);
	bool any = false;

	/* Uprobes are set by the whole name. */
	if (operations->is_exact || !best)
		best = KC_NAME_IS_WHOLE;
	for (u32 id = 1; id < profile->stacks.count; id++) {
		inside[id] = inside[profile->stacks.items[id].parent] ||
			     match_frame(profile, kc_leaf_frame(profile, id),
					 wanted) == best;
		any |= inside[id];
	}
	operations->has_function = inside;
	return any;
}

/* JavaScript's names have no class, and nor have Python's before 3.11. */
static int explain_absence(const struct kc_operations *operations,
			   struct kc_error *error)
{
	const char *dot = strrchr(operations->function, '.');
	const char *names[2] = {};

	kc_error_set(error, "no call of %s was seen", operations->function);
	if (dot && dot[1] && find_names(profile_of(operations), dot + 1, names))
		kc_error_remedy(
			error,
			"give 'kcollect report' a name that the profile has, such as --op '%s'",
			names[0]);
	else
		kc_error_remedy(
			error,
			"give 'kcollect report' an --op that --view top shows");
	return -ENOENT;
}

/* The length of the call that @sample is, or 0 if it is no slow call. */
static u64 slow_length(const struct kc_operations *operations,
		       const struct kc_timeline_sample *sample)
{
	const struct kc_total *totals = profile_of(operations)->totals.items;

	return totals[sample->total].key.event == operations->event &&
			       sample->duration >= operations->threshold ?
		       sample->duration :
		       0;
}

/*
 * --from and --to shorten a sample and its weight alike, so a call that they
 * have cut weighs 0.
 */
static bool is_cut(const struct kc_timeline_sample *call)
{
	return !call->weight;
}

/* A call and its first wait begin together if --from has cut both. */
static u64 just_before(const struct kc_timeline_sample *call)
{
	return call->time - !!call->time;
}

/* After a tail call, the function is on no stack, so times decide too. */
static void mark_waits_in_call(struct kc_operations *operations,
			       const struct kc_timeline_sample *call)
{
	const struct kc_profile *profile = profile_of(operations);
	u32 thread = profile->totals.items[call->total].key.thread;
	struct kc_history *history =
		kc_history_of(&operations->timeline.histories,
			      profile->threads.items[thread].tid);

	if (!history)
		return;
	for (size_t i = kc_vec_count_up_to(&history->waits, just_before(call));
	     i < history->waits.count &&
	     history->waits.items[i].to - call->time <= call->duration;
	     i++)
		history->waits.items[i].class.role = KC_WAIT_BUSY;
}

static void mark_waits(struct kc_operations *operations)
{
	struct kc_history *history;

	kc_map_for_each(history, &operations->timeline.histories.threads)
		kc_vec_for_each(wait, &history->waits)
			if (operations->has_function[wait->stack])
				wait->class.role = KC_WAIT_BUSY;
	kc_vec_for_each(sample, &profile_of(operations)->timeline)
		if (slow_length(operations, sample))
			mark_waits_in_call(operations, sample);
}

int kc_calls_prepare(struct kc_operations *operations, const char *wanted,
		     struct kc_error *error)
{
	const struct kc_profile *profile = profile_of(operations);
	u32 event = find_event(profile, wanted);

	operations->event = event;
	operations->function = wanted;
	if (!wanted && event == profile->events.count)
		return 0;
	if (!wanted)
		operations->function =
			kc_op_function(kc_event_name(profile, event));
	kc_vec_for_each(total, &profile->totals)
		operations->is_exact |= total->key.event == event;
	if (operations->is_exact &&
	    operations->threshold < profile->events.items[event].period)
		return kc_fail(
			error, -ERANGE,
			"give --slow a longer time, or record again with this one",
			"calls of %s that short were only counted",
			operations->function);
	if (!find_stacks(operations) && !operations->is_exact)
		return explain_absence(operations, error);
	mark_waits(operations);
	return 0;
}

void kc_calls_mark_steps(const struct kc_operations *operations,
			 struct kc_visits *thread)
{
	kc_vec_for_each(step, &thread->steps)
		if (operations->has_function[step->span->stack])
			step->kind = KC_STEP_WORK;
		else if (step->kind == KC_STEP_WORK)
			step->kind = KC_STEP_OUTSIDE;
		else
			step->kind = KC_STEP_IDLE;
}

static void add_slow_call(struct kc_operations *operations,
			  const struct kc_map *by_tid,
			  const struct kc_timeline_sample *call)
{
	const struct kc_profile *profile = profile_of(operations);
	const struct kc_sample_key *key =
		&profile->totals.items[call->total].key;
	const struct kc_visits *thread =
		kc_map_get(by_tid, profile->threads.items[key->thread].tid);
	struct kc_operation *operation = kc_vec_add(&operations->slow);

	*operation = (struct kc_operation){
		.from = call->time,
		.to = kc_add_capped(call->time, call->duration),
		.thread_id = thread ? thread->history->thread : key->thread,
		.thread = thread,
		.is_truncated = is_cut(call),
	};
	/* What the first thread did after a call had left it is no cause. */
	if (!thread || kc_attribute_value(profile, key->attributes,
					  KC_CALL_MOVED, KC_VALUE_NUMBER))
		return;
	operation->first =
		thread->steps.items +
		kc_vec_count_up_to(&thread->steps, just_before(call));
	operation->end = thread->steps.items +
			 kc_vec_count_up_to(&thread->steps, operation->to);
}

/* Whether @step may be part of a timed call that has changed threads. */
static bool is_in_moved_call(const struct kc_operation_list *calls,
			     const struct kc_thread_step *step)
{
	kc_vec_for_each(call, calls)
		if (!call->first && call->from <= step->from &&
		    step->to <= call->to)
			return true;
	return false;
}

/*
 * A call that began before the recording, or has not ended, was not timed. It
 * is still known to be slow if one wait inside it is.
 */
static void add_untimed_waits(struct kc_operations *operations)
{
	struct kc_map covered = {};

	kc_vec_for_each(call, &operations->slow)
		for (struct kc_thread_step *step = call->first;
		     step != call->end; step++)
			kc_set_add(&covered, (uintptr_t)step);
	kc_vec_for_each(thread, &operations->threads)
		kc_vec_for_each(step, &thread->steps)
			if (step->kind == KC_STEP_WORK &&
			    step->to - step->from >= operations->threshold &&
			    !kc_map_get(&covered, (uintptr_t)step) &&
			    !is_in_moved_call(&operations->slow, step))
				*kc_vec_add(&operations->slow) =
					(struct kc_operation){
						.from = step->from,
						.to = step->to,
						.thread_id = step->span->thread,
						.thread = thread,
						.first = step,
						.end = step + 1,
						.is_truncated = true,
					};
	kc_map_free(&covered, NULL);
}

void kc_calls_add_timed(struct kc_operations *operations)
{
	const struct kc_profile *profile = profile_of(operations);
	struct kc_map by_tid = {};

	kc_vec_for_each(thread, &operations->threads)
		kc_map_put(&by_tid, thread->history->tid, thread);
	kc_vec_for_each(sample, &profile->timeline) {
		const struct kc_sample_key *key =
			&profile->totals.items[sample->total].key;
		u64 under;

		if (key->event != operations->event)
			continue;
		under = kc_attribute_value(profile, key->attributes,
					   KC_CALL_UNDER, KC_VALUE_NUMBER);
		if (slow_length(operations, sample))
			add_slow_call(operations, &by_tid, sample);
		if (is_cut(sample))
			operations->untimed =
				kc_add_capped(operations->untimed, 1);
		else if (under || sample->duration)
			*kc_vec_add(&operations->lengths) = (struct kc_length){
				sample->duration ?: under - 1, sample->weight
			};
		else
			operations->untimed = kc_add_capped(operations->untimed,
							    sample->weight);
	}
	kc_map_free(&by_tid, NULL);
	add_untimed_waits(operations);
}
