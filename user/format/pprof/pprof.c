// SPDX-License-Identifier: GPL-2.0-only
/*
 * Writes pprof files. Each frame of the profile becomes a pprof location. Each
 * binary becomes one or more mappings, which all start at address 0.
 */
#include "format/pprof/pprof.h"

#include "format/gzip.h"
#include "format/pprof/protobuf.h"
#include "format/string_table.h"
#include "format/varint.h"
#include "profile/attributes.h"
#include "profile/memory.h"
#include "profile/quality.h"
#include "profile/sprint.h"

_Static_assert(KC_FRAME_KINDS <= 16, "a u16 has a bit for each kind");

struct writer {
	const struct kc_profile *profile;
	const struct kc_write_options *options;
	struct kc_gzip gzip;
	struct kc_string_table names;
	struct kc_buffer message, part;
	bool *frame_used, *thread_used;
	/*
	 * For each binary: a bit for each kind of frame whose mapping has been
	 * written. A binary gets one mapping for each kind; see pprof.h.
	 */
	u16 *mapped_kinds;
	/*
	 * For each event: whether the file has a sample type for its count of
	 * samples or objects (kc_pprof_count()), besides the one for its
	 * weight, such as time or bytes.
	 */
	bool *has_counts;
	/*
	 * Interns a key "NAME FILE" for each function written. The key's id is
	 * the function's id in the file.
	 */
	struct kc_strings functions;
};

static void end_message(struct writer *writer, u32 field)
{
	kc_pb_add_body(&writer->gzip.plain, field, &writer->message);
	kc_gzip_drain(&writer->gzip);
}

static void add_type(struct writer *writer, u32 field, u32 name,
		     enum kc_weight_unit unit)
{
	kc_pb_add_number(&writer->message, PPROF_TYPE_NAME, name);
	kc_pb_add_number(&writer->message, PPROF_TYPE_UNIT,
			 kc_table_add(&writer->names, kc_unit_name(unit)));
	end_message(writer, field);
}

static bool is_called(const struct kc_profile *profile, u32 event,
		      const char *name)
{
	return !strcmp(kc_event_name(profile, event), name);
}

/*
 * Returns the prefix of pprof's heap sample types for @event, such as "alloc"
 * for "alloc_objects" and "alloc_space", or NULL if it is not a heap event.
 */
static const char *heap_type_of(const struct kc_profile *profile, u32 event)
{
	if (profile->events.items[event].unit != KC_WEIGHT_BYTES)
		return NULL;
	if (!is_called(profile, event, KC_NATIVEMEM))
		return is_called(profile, event, KC_ALLOC) ? "alloc" : NULL;
	if (kc_event_has_leaks(profile, event))
		return "inuse";

	if (kc_event_named(profile, KC_ALLOC) < profile->events.count)
		return "native_alloc";
	return "alloc";
}

static u32 weight_type(struct writer *writer, u32 event)
{
	const struct kc_profile *profile = writer->profile;
	const char *heap = heap_type_of(profile, event);

	if (!heap)
		return kc_table_copy(&writer->names, profile,
				     profile->events.items[event].name);

	kc_buffer_printf(&writer->names.text, "%s_space", heap);
	return kc_table_take(&writer->names);
}

static u32 count_type(struct writer *writer, u32 event)
{
	const struct kc_profile *profile = writer->profile;
	const char *heap = heap_type_of(profile, event);

	if (heap || kc_has_several_events(profile) ||
	    writer->options->named_counts)
		kc_buffer_printf(&writer->names.text, "%s_",
				 heap ?: kc_event_name(profile, event));
	kc_buffer_add_text(&writer->names.text, heap ? "objects" : "samples");
	return kc_table_take(&writer->names);
}

u64 kc_pprof_count(const struct kc_profile *profile,
		   const struct kc_total *total)
{
	u64 size = kc_attribute_value(profile, total->key.attributes, KC_SIZE,
				      KC_VALUE_NUMBER);

	if (!size ||
	    profile->events.items[total->key.event].unit != KC_WEIGHT_BYTES)
		return total->cost.samples;
	return max(kc_add_capped(total->cost.weight, size / 2) / size,
		   total->cost.samples);
}

static void add_types(struct writer *writer)
{
	const struct kc_profile *profile = writer->profile;

	for (u32 id = 0; id < profile->events.count; id++) {
		if (kc_is_side_event(profile, id))
			continue;
		writer->has_counts[id] = !is_called(profile, id, "samples") &&
					 !kc_is_uncounted(profile, id);
		if (writer->has_counts[id])
			add_type(writer, PPROF_SAMPLE_TYPE,
				 count_type(writer, id), KC_WEIGHT_COUNT);
		add_type(writer, PPROF_SAMPLE_TYPE, weight_type(writer, id),
			 profile->events.items[id].unit);
	}
}

static void describe_event(struct writer *writer, struct kc_buffer *out, u32 id)
{
	const struct kc_profile_event *event =
		&writer->profile->events.items[id];
	u32 type = weight_type(writer, id);
	const char *name = kc_strings_get(&writer->names.strings, type);

	kc_buffer_printf(out, PPROF_EVENT_COMMENT "%llu %d %llu %llu %s\n",
			 event->period, event->tally, event->lost,
			 event->lost_weight, name);
	if (event->uncounted)
		kc_buffer_printf(out, PPROF_UNCOUNTED_COMMENT "%s\n", name);
}

static void add_meta(struct writer *writer)
{
	const struct kc_profile *profile = writer->profile;
	struct kc_buffer *out = &writer->gzip.plain;
	KC_BUFFER(summary);
	char *rest;

	kc_pb_add_number(out, PPROF_TIME, profile->meta.start_epoch);
	kc_pb_add_number(out, PPROF_DURATION, profile->meta.duration);
	if (profile->events.count) {
		const struct kc_profile_event *event =
			&profile->events.items[kc_main_event(profile)];
		u32 type = weight_type(writer, kc_main_event(profile));

		add_type(writer, PPROF_PERIOD_TYPE, type, event->unit);
		kc_pb_add_number(out, PPROF_PERIOD, event->period);
		kc_pb_add_number(out, PPROF_DEFAULT_TYPE, type);
	}
	kc_pb_add_number(out, PPROF_COMMENT,
			 kc_table_add(&writer->names,
				      writer->options->title ?: ""));
	kc_quality_summary(&summary, profile);
	for (u32 id = 0; id < profile->events.count; id++)
		if (!kc_is_side_event(profile, id))
			describe_event(writer, &summary, id);
	for (char *line = strtok_r(kc_buffer_text(&summary), "\n", &rest); line;
	     line = strtok_r(NULL, "\n", &rest))
		kc_pb_add_number(out, PPROF_COMMENT,
				 kc_table_add(&writer->names, line));
}

static void add_label(struct writer *writer, const char *key, u32 field,
		      u64 value)
{
	kc_pb_add_number(&writer->part, PPROF_LABEL_KEY,
			 kc_table_add(&writer->names, key));
	kc_pb_add_number(&writer->part, field, value);
	kc_pb_add_body(&writer->message, PPROF_SAMPLE_LABEL, &writer->part);
}

static void add_labels(struct writer *writer, const struct kc_sample_key *key)
{
	const struct kc_profile *profile = writer->profile;
	const struct kc_profile_thread *thread =
		kc_thread_row(profile, key->thread);

	if (thread->name)
		add_label(writer, "thread", PPROF_LABEL_TEXT,
			  kc_table_copy(&writer->names, profile, thread->name));
	if (thread->process)
		add_label(writer, "process", PPROF_LABEL_TEXT,
			  kc_table_copy(&writer->names, profile,
					thread->process));
	if (thread->pid)
		add_label(writer, "pid", PPROF_LABEL_NUMBER, thread->pid);
	if (thread->tid)
		add_label(writer, "tid", PPROF_LABEL_NUMBER, thread->tid);
	for (u32 set = key->attributes; set;
	     set = profile->attributes.items[set].rest) {
		const struct kc_profile_attribute *attribute =
			&profile->attributes.items[set];
		const char *name = kc_string(profile, attribute->key);

		if (attribute->type == KC_VALUE_NUMBER) {
			add_label(writer, name, PPROF_LABEL_NUMBER,
				  attribute->value);
			continue;
		}
		kc_sprint_value(&writer->names.text, profile, attribute);
		add_label(writer, name, PPROF_LABEL_TEXT,
			  kc_table_take(&writer->names));
	}
}

/*
 * Returns the id of the location that --threads adds as the root of the stacks
 * of @thread. Location ids count from 1: first the frames, then the threads.
 */
static u64 thread_location(const struct writer *writer, u32 thread)
{
	return writer->profile->frames.count + thread;
}

static void add_sample(struct writer *writer, const struct kc_total *total)
{
	const struct kc_profile *profile = writer->profile;
	const struct kc_sample_key *key = &total->key;

	for (u32 id = key->stack; id; id = profile->stacks.items[id].parent) {
		writer->frame_used[profile->stacks.items[id].frame] = true;
		kc_add_varint(&writer->part,
			      profile->stacks.items[id].frame + 1);
	}
	if (writer->options->threads && key->thread) {
		u32 thread = kc_current_thread(profile, key->thread);

		writer->thread_used[thread] = true;
		kc_add_varint(&writer->part, thread_location(writer, thread));
	}
	kc_pb_add_body(&writer->message, PPROF_SAMPLE_LOCATION, &writer->part);
	for (u32 event = 0; event < profile->events.count; event++) {
		bool is_mine = event == key->event;

		if (kc_is_side_event(profile, event))
			continue;
		if (writer->has_counts[event])
			kc_add_varint(&writer->part,
				      is_mine ? kc_pprof_count(profile, total) :
						0);
		kc_add_varint(&writer->part, is_mine ? total->cost.weight : 0);
	}
	kc_pb_add_body(&writer->message, PPROF_SAMPLE_VALUE, &writer->part);
	add_labels(writer, key);
	end_message(writer, PPROF_SAMPLE);
}

/*
 * Writes the mapping for frames of @kind in the binary whose id is @row, if it
 * is new. Returns the mapping's id, or 0 if no mapping is needed.
 */
static u64 add_mapping(struct writer *writer, u32 row, enum kc_frame_kind kind)
{
	const struct kc_profile *profile = writer->profile;
	const struct kc_profile_binary *binary = &profile->binaries.items[row];
	u64 id = (u64)kind * profile->binaries.count + row;
	struct kc_buffer *out = &writer->message;

	if (!row && (kind == KC_FRAME_NATIVE || kind == KC_FRAME_MARKER))
		return 0;
	if (writer->mapped_kinds[row] & BIT(kind))
		return id;
	writer->mapped_kinds[row] |= BIT(kind);
	if (row)
		kc_buffer_add_text(&writer->names.text,
				   kc_string(profile, binary->path));
	else
		kc_buffer_printf(&writer->names.text, "[%s]",
				 kc_kind_name(kind));
	kc_pb_add_number(out, PPROF_ID, id);
	kc_pb_add_number(out, PPROF_MAPPING_LIMIT, PPROF_KIND_LIMIT(kind));
	kc_pb_add_number(out, PPROF_MAPPING_FILE,
			 kc_table_take(&writer->names));
	kc_pb_add_number(out, PPROF_MAPPING_BUILD_ID,
			 kc_table_copy(&writer->names, profile,
				       binary->build_id));
	/*
	 * Mark the mapping as symbolized already, or pprof would search for the
	 * binary in order to symbolize it.
	 */
	kc_pb_add_number(out, PPROF_MAPPING_HAS_FUNCTIONS, true);
	end_message(writer, PPROF_MAPPING);
	return id;
}

/*
 * Writes the function whose name is in @writer->names.text, if it is new, and
 * returns its id. The field system_name is left out, since pprof would derive a
 * shorter name from it and show that.
 */
static u32 add_function(struct writer *writer, const struct kc_frame *frame)
{
	const struct kc_profile *profile = writer->profile;
	u32 file =
		kc_table_copy(&writer->names, profile,
			      profile->functions.items[frame->function].file);
	u32 name = kc_table_take(&writer->names);
	char *key __autofree = kc_asprintf("%u %u", name, file);
	size_t known = kc_strings_count(&writer->functions);
	u32 id = kc_strings_intern(&writer->functions, key, strlen(key));

	if (id < known)
		return id;
	kc_pb_add_number(&writer->message, PPROF_ID, id);
	kc_pb_add_number(&writer->message, PPROF_FUNCTION_NAME, name);
	kc_pb_add_number(&writer->message, PPROF_FUNCTION_FILE, file);
	end_message(writer, PPROF_FUNCTION);
	return id;
}

static void add_location(struct writer *writer, u64 id,
			 const struct kc_frame *frame)
{
	u32 function = add_function(writer, frame);
	u64 mapping = add_mapping(writer, frame->binary, frame->kind);

	kc_pb_add_number(&writer->message, PPROF_ID, id);
	kc_pb_add_number(&writer->message, PPROF_LOCATION_MAPPING, mapping);
	kc_pb_add_number(&writer->message, PPROF_LOCATION_ADDRESS,
			 frame->address);
	kc_pb_add_number(&writer->part, PPROF_LINE_FUNCTION, function);
	kc_pb_add_number(&writer->part, PPROF_LINE_NUMBER, frame->line);
	kc_pb_add_body(&writer->message, PPROF_LOCATION_LINE, &writer->part);
	end_message(writer, PPROF_LOCATION);
}

static void add_tables(struct writer *writer)
{
	const struct kc_profile *profile = writer->profile;

	for (u32 id = 1; id < profile->binaries.count; id++)
		add_mapping(writer, id, KC_FRAME_NATIVE);
	for (u32 id = 0; id < profile->frames.count; id++) {
		if (!writer->frame_used[id])
			continue;
		kc_sprint_frame(&writer->names.text, profile,
				&profile->frames.items[id], false);
		add_location(writer, id + 1, &profile->frames.items[id]);
	}
	for (u32 id = 1; id < profile->threads.count; id++) {
		if (!writer->thread_used[id])
			continue;
		kc_sprint_thread(&writer->names.text, profile, id);
		add_location(writer, thread_location(writer, id),
			     &(struct kc_frame){});
	}
	for (u32 id = 0; id < kc_strings_count(&writer->names.strings); id++) {
		kc_buffer_add_text(&writer->message,
				   kc_strings_get(&writer->names.strings, id));
		end_message(writer, PPROF_STRING);
	}
}

static void write_pprof(struct kc_sink *out, const struct kc_profile *profile,
			const struct kc_write_options *options)
{
	bool *frame_used __autofree =
		kc_calloc(profile->frames.count, sizeof(bool));
	bool *thread_used __autofree =
		kc_calloc(profile->threads.count, sizeof(bool));
	bool *has_counts __autofree =
		kc_calloc(profile->events.count + 1, sizeof(bool));
	u16 *mapped_kinds __autofree =
		kc_calloc(profile->binaries.count, sizeof(u16));
	struct writer writer = {
		.profile = profile,
		.options = options,
		.frame_used = frame_used,
		.thread_used = thread_used,
		.has_counts = has_counts,
		.mapped_kinds = mapped_kinds,
	};

	kc_gzip_begin(&writer.gzip, out);
	add_types(&writer);
	add_meta(&writer);
	kc_vec_for_each(total, &profile->totals)
		if (!kc_is_side_event(profile, total->key.event))
			add_sample(&writer, total);
	add_tables(&writer);
	kc_gzip_end(&writer.gzip);
	kc_table_free(&writer.names);
	kc_strings_free(&writer.functions);
	kc_buffer_free(&writer.message);
	kc_buffer_free(&writer.part);
}

const struct kc_format kc_format_pprof = {
	.name = "pprof",
	.suffixes = { ".pprof", ".pb.gz" },
	.flags = KC_BINARY,
	.omits = KC_TIMES | KC_CPUS | KC_HOST | KC_COUNTS,
	.write = write_pprof,
	.sniff = kc_pprof_sniff,
	.read = kc_pprof_read,
};
