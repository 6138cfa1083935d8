// SPDX-License-Identifier: GPL-2.0-only
/*
 * Writes a marker for each sample with a duration: a wait, a system call, a
 * slow call of --op or a JVM's pause. In the Firefox Profiler a marker is a
 * named span of time, with a stack and with fields, which here are the sample's
 * attributes.
 */
#include "base/quote.h"
#include "base/sort.h"
#include "base/text.h"
#include "format/firefox/column.h"
#include "format/firefox/firefox.h"
#include "profile/attributes.h"
#include "profile/sprint.h"

/* Markers are the largest part of a file, and a browser holds it all. */
#define MAX_MARKERS 200000
#define FRAMES_IN_FIELD 8
#define PHASE_INTERVAL "1"
#define TYPE "kcollect"

u64 kc_firefox_unmarked(const struct kc_profile *profile)
{
	KC_VEC(u64) durations = {};
	u64 longest = 0;

	kc_vec_for_each(timed, &profile->timeline)
		if (timed->duration)
			*kc_vec_add(&durations) = timed->duration;
	if (durations.count > MAX_MARKERS) {
		kc_vec_sort_by_key(&durations, NULL);
		longest = durations.items[durations.count - MAX_MARKERS - 1];
	}
	kc_vec_free(&durations);
	return longest;
}

/*
 * Appends the name of the field for an attribute. A program chooses the keys of
 * its own labels, so a key that the reader may take for something else gets a
 * prefix.
 */
static void add_key(struct kc_buffer *out, const char *key)
{
	size_t length = strlen(key);
	bool is_safe = *key != '_' &&
		       strspn(key, "abcdefghijklmnopqrstuvwxyz_") == length &&
		       !kc_is_among(key, length, " type cause stack weight ");
	char *field __autofree =
		kc_asprintf("%s%s", is_safe ? "" : "label.", key);

	kc_quote_json(out, field);
}

static void add_fields(struct kc_buffer *out, const struct kc_profile *profile)
{
	const struct kc_profile_attribute *rows = profile->attributes.items;
	bool *is_listed __autofree =
		kc_calloc(kc_strings_count(&profile->strings), sizeof(bool));

	kc_vec_for_each(total, &profile->totals) {
		for (u32 set = total->key.attributes; set;
		     set = rows[set].rest) {
			if (is_listed[rows[set].key])
				continue;
			is_listed[rows[set].key] = true;
			kc_buffer_add_text(
				out, ",{\"format\":\"unique-string\",\"key\":");
			add_key(out, kc_string(profile, rows[set].key));
			kc_buffer_add_byte(out, '}');
		}
	}
}

void kc_firefox_write_schema(struct kc_firefox *firefox)
{
	struct kc_buffer *out = &firefox->sink->buffer;

	kc_buffer_add_text(
		out,
		"\"markerSchema\":[{\"name\":\"" TYPE "\",\n"
		"\"display\":[\"marker-chart\",\"marker-table\",\"timeline-overview\"],\n"
		"\"chartLabel\":\"{marker.data." KC_OBJECT "}\",\n"
		"\"tableLabel\":\"{marker.data." KC_OBJECT "}\",\n"
		"\"fields\":[{\"format\":\"duration\",\"key\":\"weight\",\"label\":\"stands for\"}");
	add_fields(out, firefox->profile);
	kc_buffer_add_text(out, "]}],\n");
}

/*
 * Appends the innermost frames of @stack, such as a waker's, since a marker has
 * room for only one whole stack. The kernel's frames are left out, unless there
 * are no others.
 */
static void sprint_innermost(struct kc_buffer *out,
			     const struct kc_profile *profile, u32 stack)
{
	const struct kc_stack *stacks = profile->stacks.items;
	u32 user = stack;

	while (user && kc_kind_is_kernel(kc_leaf_frame(profile, user)->kind))
		user = stacks[user].parent;
	stack = user ?: stack;
	for (int i = 0; stack && i < FRAMES_IN_FIELD; i++) {
		kc_sprint_frame(out, profile, kc_leaf_frame(profile, stack),
				true);
		stack = stacks[stack].parent;
		kc_buffer_add_text(out, stack ? " ← " : "");
	}
	kc_buffer_add_text(out, stack ? "…" : "");
}

static void add_attribute(struct kc_firefox *firefox,
			  const struct kc_profile_attribute *attribute)
{
	const struct kc_profile *profile = firefox->profile;
	const char *key = kc_string(profile, attribute->key);
	struct kc_string_table *strings = &firefox->tables.strings;
	struct kc_buffer *out = &firefox->sink->buffer;

	if (attribute->type == KC_VALUE_STACK)
		sprint_innermost(&strings->text, profile, attribute->value);
	else if (attribute->type == KC_VALUE_NUMBER && !strcmp(key, KC_LOCK))
		kc_buffer_printf(&strings->text, "0x%llx", attribute->value);
	else if (attribute->type == KC_VALUE_NUMBER &&
		 !strcmp(key, KC_TIME_TO_SAFEPOINT))
		kc_sprint_weight(&strings->text, KC_WEIGHT_NANOSECONDS,
				 attribute->value);
	else
		kc_sprint_value(&strings->text, profile, attribute);
	kc_buffer_add_byte(out, ',');
	add_key(out, key);
	kc_buffer_printf(out, ":%u", kc_table_take(strings));
}

static const struct kc_sample_key *
key_of(const struct kc_profile *profile, const struct kc_timeline_sample *timed)
{
	return &profile->totals.items[timed->total].key;
}

static void add_data(struct kc_firefox *firefox,
		     const struct kc_timeline_sample *timed)
{
	const struct kc_profile *profile = firefox->profile;
	const struct kc_profile_attribute *rows = profile->attributes.items;
	const struct kc_sample_key *key = key_of(profile, timed);
	struct kc_buffer *out = &firefox->sink->buffer;

	kc_buffer_printf(out, "{\"type\":\"" TYPE "\",\"cause\":{\"stack\":%u}",
			 firefox->stacks[timed->total]);
	if (timed->weight != timed->duration &&
	    profile->events.items[key->event].unit == KC_WEIGHT_NANOSECONDS) {
		kc_buffer_add_text(out, ",\"weight\":");
		kc_add_milliseconds(out, timed->weight);
	}
	for (u32 set = key->attributes; set; set = rows[set].rest)
		add_attribute(firefox, &rows[set]);
	kc_buffer_add_byte(out, '}');
}

/* A marker is named after the thread's state, the kind of pause or the event.
 */
static u32 name_of(struct kc_firefox *firefox,
		   const struct kc_timeline_sample *timed)
{
	const struct kc_profile *profile = firefox->profile;
	const struct kc_sample_key *key = key_of(profile, timed);
	const char *name =
		kc_attribute_text(profile, key->attributes, KC_STATE);

	if (!*name)
		name = kc_attribute_text(profile, key->attributes,
					 KC_PAUSE_KIND);
	return kc_table_add(&firefox->tables.strings,
			    *name ? name : kc_event_name(profile, key->event));
}

void kc_firefox_write_markers(struct kc_firefox *firefox,
			      const struct kc_track *track)
{
	const struct kc_profile *profile = firefox->profile;
	KC_VEC(struct kc_timeline_sample) waits = {};
	struct kc_sink *sink = firefox->sink;
	struct kc_buffer *out = &sink->buffer;
	u64 start = firefox->tracks.start;
	u64 unmarked = track->has_pauses ? 0 : firefox->unmarked;

	kc_vec_for_each(id, &track->timed)
		if (profile->timeline.items[*id].duration > unmarked)
			*kc_vec_add(&waits) = profile->timeline.items[*id];
	kc_vec_for_each(id, &track->calls)
		*kc_vec_add(&waits) = profile->timeline.items[*id];
	kc_vec_sort(&waits, kc_compare_keys);
	kc_buffer_add_text(out, "\"markers\":{");
	kc_column_for_each(i, sink, "name", waits.count)
		kc_buffer_printf(out, "%u", name_of(firefox, &waits.items[i]));
	kc_column_for_each(i, sink, "startTime", waits.count)
		kc_add_milliseconds(out, waits.items[i].time - start);
	kc_column_for_each(i, sink, "endTime", waits.count)
		kc_add_milliseconds(out,
				    kc_add_capped(waits.items[i].time - start,
						  waits.items[i].duration));
	kc_column_for_each(i, sink, "category", waits.count)
		kc_buffer_printf(
			out, "%u",
			kc_firefox_state(
				profile,
				key_of(profile, &waits.items[i])->attributes));
	kc_column_for_each(i, sink, "data", waits.count)
		add_data(firefox, &waits.items[i]);
	kc_column_fill(sink, "phase", waits.count, PHASE_INTERVAL);
	kc_columns_end(sink, waits.count);
	kc_vec_free(&waits);
}
