// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads pprof files. Samples refer to tables that may come in any order, so
 * each table is read in a pass of its own, and the samples last.
 */
#include <errno.h>

#include "format/pprof/parser.h"
#include "format/utf16.h"
#include "profile/sprint.h"

/*
 * One location can expand into many inlined frames, and be used many times. So
 * the frames read are limited in proportion to the file's size, or a tiny file
 * could cause endless work.
 */
#define FRAMES_PER_BYTE 32
#define SPARE_FRAMES 1000000
/*
 * pprof -diff_base puts this label on the negated samples of the base profile.
 * The label is ignored, so that those samples are summed with the matching
 * samples of the other profile, and cancel them.
 */
#define BASE_LABEL "pprof::base"

static bool has_room(struct pprof_parser *parser)
{
	const struct kc_profile *profile = parser->profile;

	return kc_pprof_require(
		parser,
		profile->stacks.count <= KC_MAX_ROWS &&
			profile->attributes.count <= KC_MAX_ROWS &&
			profile->totals.count + parser->changes.count <=
				KC_MAX_ROWS,
		TOO_MANY_ROWS);
}

static void read_string(struct pprof_parser *parser, struct kc_reader body)
{
	*kc_vec_add(&parser->strings) = kc_strings_intern(
		&parser->profile->strings, (const char *)body.next, body.left);
}

static void read_label(struct pprof_parser *parser, struct kc_reader body,
		       struct kc_profile_thread *thread, u32 *set)
{
	u64 fields[PPROF_LABEL_FIELDS], number;
	const char *key;
	u32 string;

	kc_pprof_read_numbers(parser, body, fields, ARRAY_SIZE(fields));
	key = kc_pprof_text(parser, fields[PPROF_LABEL_KEY]);
	string = kc_intern_string(parser->profile,
				  kc_pprof_text(parser,
						fields[PPROF_LABEL_TEXT]));
	number = fields[PPROF_LABEL_NUMBER];
	if (string && !strcmp(key, "thread"))
		thread->name = string;
	else if (string && !strcmp(key, "process"))
		thread->process = string;
	else if (number && !strcmp(key, "pid"))
		thread->pid = number;
	else if (number && !strcmp(key, "tid"))
		thread->tid = number;
	else if (strcmp(key, BASE_LABEL) != 0)
		*set = kc_intern_attribute(parser->profile, *set, key,
					   string ? KC_VALUE_STRING :
						    KC_VALUE_NUMBER,
					   string ?: number);
}

/*
 * Whether @frame is the root frame that kcollect's --threads adds for @thread.
 * The reader drops that frame, since the sample's labels already identify the
 * thread.
 */
static bool is_thread_frame(const struct kc_profile *profile, u32 frame,
			    u32 thread)
{
	const struct kc_frame *row = &profile->frames.items[frame];
	const char *name = kc_function_name(profile, row);
	KC_BUFFER(expected);

	if (!thread || name[0] != '[')
		return false;
	kc_sprint_thread(&expected, profile, thread);
	return !strcmp(name, kc_buffer_text(&expected));
}

static u32 intern_path(struct pprof_parser *parser, u32 thread)
{
	struct kc_profile *profile = parser->profile;
	u32 stack = 0;

	while (parser->path.count && has_room(parser)) {
		const struct pprof_location *location =
			kc_map_get(&parser->locations,
				   parser->path.items[--parser->path.count]);

		if (!location) {
			kc_pprof_require(parser, false,
					 "refers to a missing location");
			break;
		}
		if (!kc_pprof_require(
			    parser,
			    location->frames.count <= parser->frames_left,
			    "expands to over 32 frames for each of its bytes"))
			break;
		parser->frames_left -= location->frames.count;
		if (!stack && parser->path.count &&
		    is_thread_frame(profile, location->frames.items[0], thread))
			continue;
		for (size_t i = location->frames.count; i--;)
			stack = kc_intern_stack(profile, stack,
						location->frames.items[i]);
	}
	return stack;
}

static void add_change(struct pprof_parser *parser,
		       const struct pprof_column *column,
		       const struct kc_sample_key *key, s64 value)
{
	struct pprof_change none = { .key = *key,
				     .decrease = column->decrease };
	u32 id = kc_intern_row_by(&parser->changes, none, sizeof(*key));

	parser->changes.items[id].sum += (__int128)value * column->scale;
}

static void add_changes(struct pprof_parser *parser)
{
	kc_vec_for_each(change, &parser->changes) {
		__int128 size = change->sum < 0 ? -change->sum : change->sum;
		struct kc_cost cost = { 1,
					size > UINT64_MAX ? UINT64_MAX : size };

		if (change->sum < 0)
			change->key.event = change->decrease;
		if (size)
			kc_profile_add_total(parser->profile, &change->key,
					     cost);
	}
}

static void add_value(struct pprof_parser *parser, struct kc_sample_key key,
		      size_t i)
{
	const struct pprof_column *column = &parser->columns.items[i];
	const struct kc_profile_event *event =
		&parser->profile->events.items[column->event];
	const u64 *values = parser->values.items;
	struct kc_cost cost = { 1, kc_pprof_scaled(values[i], column->scale) };

	key.event = column->event;
	if (column->has_negatives) {
		add_change(parser, column, &key, values[i]);
		return;
	}
	if (column->is_counted_by_previous)
		cost.samples = values[i - 1];
	else if (!event->uncounted)
		cost.samples = cost.weight / event->period;
	kc_profile_add_total(parser->profile, &key, cost);
}

static void add_values(struct pprof_parser *parser, struct kc_sample_key key)
{
	if (!kc_pprof_require(parser,
			      parser->values.count == parser->columns.count,
			      "has a sample with the wrong number of values"))
		return;
	for (size_t i = 0; i < parser->values.count; i++)
		if (parser->values.items[i] &&
		    !parser->columns.items[i].counts_next)
			add_value(parser, key, i);
}

static void read_sample(struct pprof_parser *parser, struct kc_reader body)
{
	struct kc_profile *profile = parser->profile;
	struct kc_profile_thread thread = {};
	struct kc_sample_key key = {};
	struct kc_pb_field field;

	parser->values.count = 0;
	while (kc_pb_next(&body, &field) && has_room(parser)) {
		if (field.number == PPROF_SAMPLE_LOCATION)
			kc_pprof_read_repeated(parser, &field, &parser->path);
		else if (field.number == PPROF_SAMPLE_VALUE)
			kc_pprof_read_repeated(parser, &field, &parser->values);
		else if (field.number == PPROF_SAMPLE_LABEL)
			read_label(parser, field.body, &thread,
				   &key.attributes);
	}
	kc_pprof_require(parser, !body.failed, "has a damaged sample");
	key.thread = kc_intern_thread(profile, thread.pid, thread.tid,
				      kc_string(profile, thread.name),
				      kc_string(profile, thread.process));
	key.stack = intern_path(parser, key.thread);
	add_values(parser, key);
}

bool kc_pprof_sniff(const struct kc_input *input)
{
	struct kc_reader file = kc_reader_over(input->bytes, input->size);
	struct kc_pb_field field;
	size_t known = 0;

	while (kc_pb_next(&file, &field) && field.number <= PPROF_FIELDS)
		known++;
	/*
	 * A pprof file has a zero byte, since its first string is empty. Text
	 * has none, unless it is UTF-16.
	 */
	return known >= 2 && memchr(input->bytes, 0, input->size) &&
	       !kc_is_utf16(input);
}

int kc_pprof_read(struct kc_profile *profile, const struct kc_input *input,
		  struct kc_error *error)
{
	struct pprof_parser parser = { .profile = profile,
				       .file = kc_reader_over(input->bytes,
							      input->size) };

	parser.frames_left = SPARE_FRAMES + FRAMES_PER_BYTE * input->size;
	kc_pprof_read_numbers(&parser, parser.file, parser.fields,
			      PPROF_FIELDS);
	profile->meta.start_epoch = max((s64)parser.fields[PPROF_TIME], 0LL);
	profile->meta.duration = max((s64)parser.fields[PPROF_DURATION], 0LL);
	kc_pprof_read_each(&parser, PPROF_STRING, read_string);
	kc_pprof_read_events(&parser);
	kc_pprof_read_locations(&parser);
	kc_pprof_read_each(&parser, PPROF_SAMPLE, read_sample);
	add_changes(&parser);

	kc_pprof_free_locations(&parser);
	kc_vec_free(&parser.strings);
	kc_vec_free(&parser.columns);
	kc_rows_free(&parser.changes);
	kc_vec_free(&parser.path);
	kc_vec_free(&parser.values);
	if (parser.problem)
		return kc_fail(error, -EBADMSG,
			       "get the profile again from its source",
			       "the pprof file %s %s", input->name,
			       parser.problem);
	return 0;
}
