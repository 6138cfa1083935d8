// SPDX-License-Identifier: GPL-2.0-only
/*
 * Moves samples from one profile to another, translating their ids and applying
 * a filter; see merge.h.
 */
#include "profile/merge.h"

#include "profile/filtered_loss.h"
#include "profile/loss.h"

#define DROPPED UINT32_MAX

struct kc_frame kc_merge_translate(struct kc_merge *merge,
				   const struct kc_frame *frame)
{
	const struct kc_profile *from = merge->from;
	const struct kc_profile_binary *binary =
		&from->binaries.items[frame->binary];
	struct kc_frame copy = *frame;

	copy.function = kc_intern_function(merge->to,
					   kc_function_name(from, frame),
					   kc_function_file(from, frame));
	copy.binary =
		kc_intern_shifted(merge->to, kc_string(from, binary->path),
				  kc_string(from, binary->build_id),
				  binary->has_shift ? &binary->shift : NULL);
	return copy;
}

static void store_expansion(struct kc_merge *merge, u32 id, const u32 *frames,
			    size_t count)
{
	/*
	 * @merge->frames maps a source frame to an index in @merge->expansions,
	 * where the frames that it turns into are listed. Keep index 0 unused,
	 * since 0 means that a frame has not been mapped yet.
	 */
	kc_vec_pad(&merge->expansions, 1);
	merge->frames.items[id] = merge->expansions.count;
	*kc_vec_add(&merge->expansions) = count;
	for (size_t i = 0; i < count; i++)
		*kc_vec_add(&merge->expansions) = frames[i];
}

static void expand_frame(struct kc_merge *merge, u32 id)
{
	const struct kc_frame *frame = &merge->from->frames.items[id];
	u32 frames[KC_MAX_EXPANSION];
	size_t count =
		merge->name_frame ? merge->name_frame(merge, frame, frames) : 0;

	if (!count) {
		struct kc_frame copy = kc_merge_translate(merge, frame);

		frames[count++] = kc_intern_frame(merge->to, &copy);
	}
	store_expansion(merge, id, frames, count);
}

/*
 * kc_profile_renew() renumbers a profile's rows. If it was called on either
 * profile, forget all the ids mapped so far.
 */
static void notice_renewals(struct kc_merge *merge)
{
	u32 renewals = merge->from->renewals + merge->to->renewals;

	if (merge->renewals == renewals)
		return;
	kc_merge_free(merge);
	merge->notes_done = 0;
	merge->renewals = renewals;
}

void kc_merge_map_frame(struct kc_merge *merge, u32 id, const u32 *frames,
			size_t count)
{
	notice_renewals(merge);
	kc_vec_pad(&merge->frames, id + 1);
	store_expansion(merge, id, frames, count);
}

void kc_merge_replace_frame(struct kc_merge *merge, u32 id,
			    struct kc_frame frame)
{
	struct kc_merge *onward = merge->onward;

	merge->to->frames.items[id] = frame;
	if (!onward)
		return;
	/*
	 * @onward moves samples on from @merge->to to a third profile, whose
	 * copy of the frame must be replaced too. The ids that @onward has
	 * mapped are stale if one of its profiles was renumbered since its last
	 * run.
	 */
	notice_renewals(onward);
	if (id < onward->frames.count && onward->frames.items[id])
		kc_merge_replace_frame(
			onward,
			onward->expansions.items[onward->frames.items[id] + 1],
			kc_merge_translate(onward, &frame));
}

static u32 name_of(const struct kc_profile *profile,
		   const struct kc_frame *frame)
{
	return profile->functions.items[frame->function].name;
}

/*
 * Returns the stack on which to push @next, which is normally @stack. In a
 * precise (PEBS or IBS) sample, the placeholder frame KC_SKID separates the
 * interrupted function from @next, the frame that the hardware recorded. If
 * both are the same function, KC_SKID is not needed, and the stack of that
 * function's callers is returned.
 */
static u32 drop_skid(const struct kc_profile *profile, u32 stack,
		     const struct kc_frame *next)
{
	const struct kc_frame *frame = kc_leaf_frame(profile, stack);
	u32 at = stack;

	if (frame->kind != KC_FRAME_MARKER || !next->function ||
	    strcmp(kc_string(profile, name_of(profile, frame)), KC_SKID) != 0)
		return stack;
	do {
		at = profile->stacks.items[at].parent;
		frame = kc_leaf_frame(profile, at);
	} while (frame->kind == KC_FRAME_INLINED_NATIVE ||
		 frame->kind == KC_FRAME_INLINED_KERNEL);
	return frame->binary == next->binary && name_of(profile, frame) ==
							name_of(profile, next) ?
		       profile->stacks.items[at].parent :
		       stack;
}

static u32 push_frame(struct kc_merge *merge, u32 stack, u32 frame)
{
	const u32 *expansion;

	if (!merge->frames.items[frame])
		expand_frame(merge, frame);
	expansion = &merge->expansions.items[merge->frames.items[frame]];
	if (merge->name_frame)
		stack = drop_skid(merge->to, stack,
				  &merge->to->frames.items[expansion[1]]);
	for (u32 i = 1; i <= expansion[0]; i++)
		stack = kc_intern_stack(merge->to, stack, expansion[i]);
	return stack;
}

u32 kc_merge_stack(struct kc_merge *merge, u32 id)
{
	const struct kc_stack *stacks = merge->from->stacks.items;
	u32 *mapped = merge->stacks.items;

	for (; id && !mapped[id]; id = stacks[id].parent)
		*kc_vec_add(&merge->path) = id;
	while (merge->path.count) {
		id = merge->path.items[--merge->path.count];
		mapped[id] = push_frame(merge, mapped[stacks[id].parent],
					stacks[id].frame);
	}
	return mapped[id];
}

static u32 map_thread(struct kc_merge *merge, u32 id)
{
	const struct kc_profile *from = merge->from;
	const struct kc_profile_thread *thread = &from->threads.items[id];

	if (id && !merge->threads.items[id])
		merge->threads.items[id] =
			kc_intern_thread(merge->to, thread->pid, thread->tid,
					 kc_string(from, thread->name),
					 kc_string(from, thread->process));
	return merge->threads.items[id];
}

/*
 * Copies the renames of the thread with the row @id, if that row was merged. A
 * renamed thread has one row for each of its names. Its oldest row is copied
 * even if no sample refers to that row, since later merges recognize the thread
 * by it.
 */
static void copy_renames(struct kc_merge *merge, u32 id)
{
	const struct kc_profile *from = merge->from;
	u32 oldest = kc_oldest_thread(from, id), now;

	if (!merge->threads.items[id] || !from->threads.items[oldest].current)
		return;
	now = map_thread(merge, kc_current_thread(from, id));
	kc_join_threads(merge->to, map_thread(merge, oldest), now,
			from->threads.items[oldest].alternates);
	kc_join_threads(merge->to, merge->threads.items[id], now, false);
}

/* kc_merge_run() leaves out a thread that has no sample, but perhaps waits. */
u32 kc_merge_thread(struct kc_merge *merge, u32 id)
{
	if (id && !merge->threads.items[id]) {
		map_thread(merge, id);
		copy_renames(merge, id);
	}
	return merge->threads.items[id];
}

static void map_threads(struct kc_merge *merge)
{
	const struct kc_profile *from = merge->from;

	kc_vec_for_each(total, &from->totals) {
		if (merge->events.items[total->key.event] == DROPPED)
			continue;
		/*
		 * A sample's attributes (key-value pairs) can refer to threads
		 * too, such as the one that woke the sampled thread, or held
		 * the lock that it waited for.
		 */
		kc_merge_attributes(merge, total->key.attributes);
		map_thread(merge, total->key.thread);
	}
	for (u32 id = 1; id < from->threads.count; id++)
		copy_renames(merge, id);
	if (merge->filter)
		kc_matcher_match_threads(&merge->matcher);
}

static u64 map_value(struct kc_merge *merge,
		     const struct kc_profile_attribute *attribute)
{
	switch (attribute->type) {
	case KC_VALUE_STRING:
		return kc_merge_string(merge, attribute->value);
	case KC_VALUE_THREAD:
		return map_thread(merge, attribute->value);
	case KC_VALUE_STACK:
		return kc_merge_stack(merge, attribute->value);
	default:
		return attribute->value;
	}
}

u32 kc_merge_attributes(struct kc_merge *merge, u32 set)
{
	const struct kc_profile_attribute *rows = merge->from->attributes.items;
	u32 *mapped = merge->attributes.items;
	struct kc_id_map unmapped = {};

	for (; set && !mapped[set]; set = rows[set].rest)
		*kc_vec_add(&unmapped) = set;
	while (unmapped.count) {
		set = unmapped.items[--unmapped.count];
		mapped[set] = kc_intern_attribute(
			merge->to, mapped[rows[set].rest],
			kc_string(merge->from, rows[set].key), rows[set].type,
			map_value(merge, &rows[set]));
	}
	kc_vec_free(&unmapped);
	return mapped[set];
}

static void move_events(struct kc_merge *merge)
{
	const struct kc_profile *from = merge->from;
	struct kc_matcher matcher = { .filter = merge->filter,
				      .profile = from };

	kc_vec_pad(&merge->events, from->events.count);
	for (u32 i = 0; i < from->events.count; i++) {
		const struct kc_profile_event *event = &from->events.items[i];
		u32 id = DROPPED;

		if (!merge->filter || kc_matcher_keeps_event(&matcher, i)) {
			id = kc_intern_event(merge->to,
					     kc_string(from, event->name),
					     event->unit, event->tally,
					     event->period);
			merge->to->events.items[id].uncounted |=
				event->uncounted;
		}
		merge->events.items[i] = id;
	}
}

static void move_counts(struct kc_merge *merge)
{
	const struct kc_profile *from = merge->from;

	if (merge->filter && kc_filter_splits_events(merge->filter))
		return;
	kc_vec_for_each(count, &from->counts)
		if (count->event < merge->events.count &&
		    merge->events.items[count->event] != DROPPED)
			kc_profile_count(merge->to,
					 merge->events.items[count->event],
					 kc_string(from, count->subject),
					 kc_string(from, count->measure),
					 count->value);
}

static void copy_notes(struct kc_merge *merge)
{
	const struct kc_profile *from = merge->from;

	while (merge->notes_done + 1 < from->notes.count) {
		const struct kc_note *note =
			&from->notes.items[++merge->notes_done];

		kc_profile_note(merge->to, kc_string(from, note->remedy), "%s",
				kc_string(from, note->text));
	}
}

/*
 * A sample key (event, thread, stack and attributes) of the source profile,
 * translated to the ids of the destination, with the filter's verdict on it.
 */
struct mapped_key {
	/* .event is DROPPED if the event is filtered out */
	struct kc_sample_key key;
	struct kc_verdict verdict;
};

static struct mapped_key map_and_filter(struct kc_merge *merge,
					const struct kc_sample_key *old)
{
	struct mapped_key mapped = { .key.event =
					     merge->events.items[old->event] };

	if (mapped.key.event == DROPPED) {
		mapped.verdict.failed = BIT(KC_RULE_EVENT);
		return mapped;
	}
	mapped.key.thread = map_thread(merge, old->thread);
	mapped.key.stack = kc_merge_stack(merge, old->stack);
	mapped.key.attributes = merge->attributes.items[old->attributes];
	if (merge->filter)
		mapped.verdict = kc_matcher_test(&merge->matcher, &mapped.key);
	return mapped;
}

/*
 * Lost samples were dropped before they reached the profile, so they have no
 * stack to test against a filter. This is the state for estimating how much of
 * their weight would have passed (filtered_loss.h). It stays zeroed if no
 * estimate is needed; see filters_losses().
 */
struct losses {
	/*
	 * For each row of the source profile's totals (its sums by sample key):
	 * whether the row stands for lost samples.
	 */
	bool *is_lost;
	/* The estimate for each event of the source profile. */
	struct kc_filtered_loss *of_event;
};

static void account(const struct kc_merge *merge, struct losses *losses,
		    u32 total, struct kc_verdict verdict, struct kc_cost cost)
{
	u32 event = merge->from->totals.items[total].key.event;

	if (losses->of_event)
		kc_filtered_loss_add(&losses->of_event[event], verdict, cost,
				     losses->is_lost[total]);
}

static void move_all_samples(struct kc_merge *merge, struct losses *losses)
{
	const struct kc_profile *from = merge->from;
	u32 *totals __autofree = kc_calloc(from->totals.count + 1, sizeof(u32));

	for (u32 i = 0; i < from->totals.count; i++) {
		const struct kc_total *total = &from->totals.items[i];
		struct mapped_key mapped = map_and_filter(merge, &total->key);

		account(merge, losses, i, mapped.verdict, total->cost);
		totals[i] = mapped.verdict.failed ?
				    DROPPED :
				    kc_profile_add_total(merge->to, &mapped.key,
							 total->cost);
	}
	kc_vec_for_each(old, &from->timeline) {
		struct kc_timeline_sample timed = *old;

		timed.time += merge->time_shift;
		timed.total = totals[old->total];
		if (timed.total != DROPPED)
			kc_profile_add_to_timeline(merge->to, &timed);
	}
	merge->to->timeline_overflow += from->timeline_overflow;
}

static void move_part_in_range(struct kc_merge *merge, struct losses *losses,
			       const struct kc_timeline_sample *timed)
{
	struct kc_profile_sample sample = {
		.time = timed->time + merge->time_shift,
		.duration = timed->duration,
		.weight = timed->weight,
		.cpu = timed->cpu,
	};
	bool is_in_range = kc_matcher_clip(&merge->matcher, &sample);
	struct kc_cost inside = { is_in_range,
				  is_in_range ? sample.weight : 0 };
	struct mapped_key mapped;

	if (!is_in_range && !losses->of_event)
		return;
	mapped = map_and_filter(merge,
				&merge->from->totals.items[timed->total].key);
	sample.key = mapped.key;
	if (is_in_range && !mapped.verdict.failed)
		kc_profile_add(merge->to, &sample);
	if (is_in_range)
		account(merge, losses, timed->total, mapped.verdict, inside);
	mapped.verdict.failed |= KC_TEST_TIME;
	account(merge, losses, timed->total, mapped.verdict,
		(struct kc_cost){ !is_in_range,
				  timed->weight - inside.weight });
}

static void move_samples_in_range(struct kc_merge *merge, struct losses *losses)
{
	const struct kc_profile *from = merge->from;

	kc_vec_for_each(timed, &from->timeline)
		move_part_in_range(merge, losses, timed);
	if (from->samples > from->timeline.count)
		kc_profile_note(merge->to,
				"leave out --from and --to to see them",
				"samples that have no time were left out");
}

static void move_losses(struct kc_merge *merge, const struct losses *losses)
{
	for (u32 i = 0; i < merge->from->events.count; i++) {
		const struct kc_profile_event *old =
			&merge->from->events.items[i];
		struct kc_cost lost = { old->lost, old->lost_weight };

		if (merge->events.items[i] == DROPPED)
			continue;
		if (losses->of_event)
			lost = kc_filtered_loss_sum(&losses->of_event[i], lost,
						    merge->has_all_threads);
		kc_profile_count_lost(merge->to, merge->events.items[i], lost);
	}
}

static bool filters_losses(const struct kc_merge *merge)
{
	kc_vec_for_each(event, &merge->from->events)
		if (event->lost_weight)
			return merge->filter &&
			       kc_filter_splits_events(merge->filter);
	return false;
}

static void move_samples(struct kc_merge *merge)
{
	struct losses losses = {};

	if (filters_losses(merge)) {
		losses.is_lost = kc_lost_totals(merge->from);
		losses.of_event = kc_calloc(merge->from->events.count,
					    sizeof(*losses.of_event));
	}
	if (merge->filter && kc_filter_needs_time(merge->filter))
		move_samples_in_range(merge, &losses);
	else
		move_all_samples(merge, &losses);
	move_losses(merge, &losses);
	free(losses.is_lost);
	free(losses.of_event);
}

void kc_merge_copy(struct kc_merge *merge)
{
	const struct kc_profile *from = merge->from;

	notice_renewals(merge);
	merge->matcher.filter = merge->filter;
	merge->matcher.profile = merge->to;
	kc_vec_pad(&merge->attributes, from->attributes.count);
	kc_vec_pad(&merge->threads, from->threads.count);
	kc_vec_pad(&merge->frames, from->frames.count);
	kc_vec_pad(&merge->stacks, from->stacks.count);
	move_events(merge);
	move_counts(merge);
	copy_notes(merge);
	map_threads(merge);
	move_samples(merge);
}

void kc_merge_run(struct kc_merge *merge)
{
	kc_merge_copy(merge);
	kc_profile_clear_samples(merge->from);
}

void kc_merge_free(struct kc_merge *merge)
{
	kc_vec_free(&merge->events);
	kc_vec_free(&merge->threads);
	kc_vec_free(&merge->stacks);
	kc_vec_free(&merge->attributes);
	kc_vec_free(&merge->frames);
	kc_vec_free(&merge->expansions);
	kc_vec_free(&merge->path);
	kc_matcher_free(&merge->matcher);
}
