// SPDX-License-Identifier: GPL-2.0-only
/*
 * Creates profiles, interns the rows of their tables, and adds samples to them;
 * see profile.h.
 */
#include "profile/profile.h"

#include "base/clock.h"
#include "base/text.h"
#include "profile/attributes.h"
#include "profile/language.h"
#include "profile/calls.h"
#include "profile/waits.h"

struct kc_profile *kc_profile_create(size_t timeline_limit)
{
	struct kc_profile *profile = kc_new(struct kc_profile);

	profile->timeline_limit = timeline_limit;
	kc_intern_binary(profile, NULL, NULL);
	kc_intern_function(profile, NULL, NULL);
	kc_intern_frame(profile, &(struct kc_frame){});
	kc_intern_thread(profile, 0, 0, NULL, NULL);
	*kc_vec_add(&profile->stacks) = (struct kc_stack){};
	*kc_vec_add(&profile->attributes) = (struct kc_profile_attribute){};
	*kc_vec_add(&profile->notes) = (struct kc_note){};
	return profile;
}

void kc_profile_destroy(struct kc_profile *profile)
{
	if (!profile)
		return;
	kc_strings_free(&profile->strings);
	kc_rows_free(&profile->binaries);
	kc_rows_free(&profile->functions);
	kc_rows_free(&profile->frames);
	kc_rows_free(&profile->threads);
	kc_rows_free(&profile->stacks);
	kc_rows_free(&profile->attributes);
	kc_rows_free(&profile->notes);
	kc_rows_free(&profile->events);
	kc_rows_free(&profile->totals);
	kc_rows_free(&profile->counts);
	kc_vec_free(&profile->timeline);
	free(profile);
}

u32 kc_intern_string(struct kc_profile *profile, const char *text)
{
	return text ? kc_strings_intern(&profile->strings, text, strlen(text)) :
		      0;
}

u32 kc_intern_binary(struct kc_profile *profile, const char *path,
		     const char *build_id)
{
	return kc_intern_shifted(profile, path, build_id, NULL);
}

u32 kc_intern_shifted(struct kc_profile *profile, const char *path,
		      const char *build_id, const u64 *shift)
{
	struct kc_profile_binary binary = { .shift = shift ? *shift : 0,
					    .has_shift = !!shift };

	binary.path = kc_intern_string(profile, path);
	binary.build_id = kc_intern_string(profile, build_id);
	return kc_intern_row(&profile->binaries, binary);
}

u32 kc_intern_function(struct kc_profile *profile, const char *name,
		       const char *file)
{
	struct kc_function function;

	function.name = kc_intern_string(profile, name);
	function.file = function.name ? kc_intern_string(profile, file) : 0;
	return kc_intern_row(&profile->functions, function);
}

u32 kc_intern_frame(struct kc_profile *profile, const struct kc_frame *frame)
{
	struct kc_frame row = *frame;

	if (!row.language && row.function)
		row.language = kc_infer_language(
			row.kind, kc_function_name(profile, frame),
			kc_function_file(profile, frame));
	return kc_intern_row(&profile->frames, row);
}

u32 kc_intern_marker(struct kc_profile *profile, const char *name)
{
	struct kc_frame frame = {
		.function = kc_intern_function(profile, name, NULL),
		.kind = KC_FRAME_MARKER,
	};

	return kc_intern_frame(profile, &frame);
}

u32 kc_intern_thread(struct kc_profile *profile, u32 pid, u32 tid,
		     const char *name, const char *process)
{
	struct kc_profile_thread thread = { .pid = pid, .tid = tid };

	thread.name = kc_intern_string(profile, name);
	thread.process = kc_intern_string(profile, process);
	return kc_intern_row_by(&profile->threads, thread,
				offsetof(struct kc_profile_thread, older));
}

u32 kc_oldest_thread(const struct kc_profile *profile, u32 id)
{
	struct kc_profile_thread *rows = profile->threads.items;

	/*
	 * A renamed thread has a row for each name, linked through @older.
	 * Shorten that chain while following it (path halving, as in
	 * union-find), so that a hostile profile file cannot make lookups slow.
	 */
	for (; rows[id].older; id = rows[id].older)
		if (rows[rows[id].older].older)
			rows[id].older = rows[rows[id].older].older;
	return id;
}

u32 kc_current_thread(const struct kc_profile *profile, u32 id)
{
	u32 oldest = kc_oldest_thread(profile, id);

	return profile->threads.items[oldest].current ?: id;
}

bool kc_thread_alternates(const struct kc_profile *profile, u32 id)
{
	return profile->threads.items[kc_oldest_thread(profile, id)].alternates;
}

void kc_join_threads(struct kc_profile *profile, u32 old, u32 now,
		     bool alternates)
{
	struct kc_profile_thread *rows = profile->threads.items;
	u32 one = kc_oldest_thread(profile, old);
	u32 other = kc_oldest_thread(profile, now);
	u32 oldest = min(one, other);

	if (!old || !now)
		return;
	rows[oldest].current = now;
	rows[oldest].alternates = alternates || rows[one].alternates ||
				  rows[other].alternates;
	if (one != other)
		rows[max(one, other)].older = oldest;
}

void kc_rename_thread(struct kc_profile *profile, u32 old, u32 now)
{
	bool goes_back = now < old && kc_oldest_thread(profile, old) ==
					      kc_oldest_thread(profile, now);

	kc_join_threads(profile, old, now, goes_back);
}

u32 kc_intern_attribute(struct kc_profile *profile, u32 rest, const char *key,
			enum kc_value_type type, u64 value)
{
	struct kc_profile_attribute attribute = {
		.value = value,
		.key = kc_intern_string(profile, key),
		.type = type,
		.rest = rest,
	};

	return kc_intern_row(&profile->attributes, attribute);
}

u32 kc_intern_event(struct kc_profile *profile, const char *name,
		    enum kc_weight_unit unit, enum kc_tally tally, u64 period)
{
	struct kc_profile_event event = {
		.name = kc_intern_string(profile, name),
		.unit = unit,
		.tally = tally,
		.period = period ?: 1,
	};

	return kc_intern_row_by(&profile->events, event,
				offsetof(struct kc_profile_event, tally));
}

void kc_profile_note(struct kc_profile *profile, const char *remedy,
		     const char *format, ...)
{
	char *text __autofree = kc_format_arguments(format);
	struct kc_note note;

	note.text = kc_intern_string(profile, text);
	note.remedy = kc_intern_string(profile, remedy);
	kc_intern_row(&profile->notes, note);
}

u32 kc_profile_new_stack(struct kc_profile *profile, struct kc_stack stack,
			 u32 hash)
{
	u32 id = profile->stacks.count;

	*kc_vec_add(&profile->stacks) = stack;
	/*
	 * kc_intern_stack() finds a row that follows its parent without the
	 * index. Most rows do, so leaving them out keeps the index small.
	 */
	if (id != stack.parent + 1)
		kc_index_add(&profile->stacks.index, hash, id);
	return id;
}

/*
 * Returns the row of @profile->totals for @key, adding one if needed. This does
 * what kc_intern_row_by() does, but computes the hash inline, since it runs for
 * every sample.
 */
static u32 intern_total(struct kc_profile *profile,
			const struct kc_sample_key *key)
{
	u32 hash = kc_hash_mix(kc_hash_u64((u64)key->event << 32 | key->thread),
			       (u64)key->attributes << 32 | key->stack);

	kc_index_for_each(match, &profile->totals.index, hash)
		if (!memcmp(&profile->totals.items[match.id].key, key,
			    sizeof(*key)))
			return match.id;
	kc_index_add(&profile->totals.index, hash, profile->totals.count);
	*kc_vec_add(&profile->totals) = (struct kc_total){ .key = *key };
	return profile->totals.count - 1;
}

u32 kc_profile_add_total(struct kc_profile *profile,
			 const struct kc_sample_key *key, struct kc_cost cost)
{
	u32 id = intern_total(profile, key);

	kc_cost_add(&profile->totals.items[id].cost, cost);
	profile->samples += cost.samples;
	return id;
}

void kc_profile_count_lost(struct kc_profile *profile, u32 event,
			   struct kc_cost lost)
{
	struct kc_profile_event *row = &profile->events.items[event];

	row->lost = kc_add_capped(row->lost, lost.samples);
	row->lost_weight = kc_add_capped(row->lost_weight, lost.weight);
}

void kc_profile_count(struct kc_profile *profile, u32 event,
		      const char *subject, const char *measure, u64 value)
{
	struct kc_count key = { .event = event };
	u32 id;

	if (!value)
		return;
	key.subject = kc_intern_string(profile, subject);
	key.measure = kc_intern_string(profile, measure);
	id = kc_intern_row_by(&profile->counts, key, 3 * sizeof(u32));
	profile->counts.items[id].value =
		kc_add_capped(profile->counts.items[id].value, value);
}

void kc_profile_add_to_timeline(struct kc_profile *profile,
				const struct kc_timeline_sample *timed)
{
	if (profile->timeline.count < profile->timeline_limit)
		*kc_vec_add(&profile->timeline) = *timed;
	else if (profile->timeline_limit)
		profile->timeline_overflow++;
}

void kc_profile_add(struct kc_profile *profile,
		    const struct kc_profile_sample *sample)
{
	struct kc_cost cost = { 1, sample->weight };
	struct kc_timeline_sample timed = {
		.time = sample->time,
		.duration = sample->duration,
		.weight = sample->weight,
		.total = kc_profile_add_total(profile, &sample->key, cost),
		.cpu = sample->cpu,
	};

	kc_profile_add_to_timeline(profile, &timed);
}

struct kc_total *kc_untimed_totals(const struct kc_profile *profile)
{
	struct kc_total *rest = kc_memdup(
		profile->totals.items, profile->totals.count * sizeof(*rest));

	kc_vec_for_each(timed, &profile->timeline) {
		rest[timed->total].cost.samples--;
		rest[timed->total].cost.weight -= timed->weight;
	}
	return rest;
}

void kc_profile_clear_samples(struct kc_profile *profile)
{
	kc_rows_free(&profile->totals);
	kc_rows_free(&profile->counts);
	profile->samples = 0;
	profile->timeline.count = 0;
	profile->timeline_overflow = 0;
	kc_vec_for_each(event, &profile->events) {
		event->lost = 0;
		event->lost_weight = 0;
	}
}

const struct kc_profile_attribute *
kc_find_attribute(const struct kc_profile *profile, u32 set, const char *key,
		  enum kc_value_type type)
{
	while (set) {
		const struct kc_profile_attribute *attribute =
			&profile->attributes.items[set];

		if (attribute->type == type &&
		    !strcmp(kc_string(profile, attribute->key), key))
			return attribute;
		set = attribute->rest;
	}
	return NULL;
}

bool kc_is_marker(const struct kc_profile *profile, u32 frame, const char *name)
{
	const struct kc_frame *row = &profile->frames.items[frame];

	return row->kind == KC_FRAME_MARKER &&
	       !strcmp(name, kc_function_name(profile, row));
}

static bool is_label(const struct kc_profile *profile, u32 id)
{
	const struct kc_frame *frame = &profile->frames.items[id];

	return frame->kind == KC_FRAME_MARKER &&
	       strchr(kc_function_name(profile, frame), ':');
}

bool kc_is_root_marker(const struct kc_profile *profile,
		       const struct kc_stack *stack, const char *name)
{
	if (!kc_is_marker(profile, stack->frame, name))
		return false;
	/*
	 * Only labels may lie between the marker and the root. A label is a
	 * frame such as "[pod: x]", and the option --frames adds at most one
	 * for each key that it is given.
	 */
	for (int labels = 0; stack->parent; labels++) {
		stack = &profile->stacks.items[stack->parent];
		if (labels == KC_FRAMING_KEYS ||
		    !is_label(profile, stack->frame))
			return false;
	}
	return true;
}

bool kc_is_uncounted(const struct kc_profile *profile, u32 event)
{
	return event < profile->events.count &&
	       profile->events.items[event].uncounted;
}

u64 kc_event_divisor(const struct kc_profile_event *event)
{
	if (event->tally == KC_TALLY_PERIODS)
		return event->period;
	return event->tally == KC_TALLY_MICROSECONDS ? NSEC_PER_USEC : 1;
}

u32 kc_event_named(const struct kc_profile *profile, const char *name)
{
	u32 id = 0;

	while (id < profile->events.count &&
	       strcmp(kc_event_name(profile, id), name) != 0)
		id++;
	return id;
}

bool kc_is_side_event(const struct kc_profile *profile, u32 event)
{
	const char *name;

	if (profile->events.count <= 1)
		return false;
	name = kc_event_name(profile, event);
	if (profile->events.items[event].tally == KC_TALLY_MICROSECONDS)
		return !strcmp(name, KC_PAUSE_EVENT);
	return kc_op_function(name);
}

bool kc_has_several_events(const struct kc_profile *profile)
{
	size_t count = 0;

	for (u32 id = 0; id < profile->events.count; id++)
		count += !kc_is_side_event(profile, id);
	return count > 1;
}

u32 kc_main_event(const struct kc_profile *profile)
{
	u32 first = UINT32_MAX;

	kc_vec_for_each(total, &profile->totals)
		if (total->key.event < first &&
		    !kc_is_side_event(profile, total->key.event))
			first = total->key.event;
	return first == UINT32_MAX ? 0 : first;
}
