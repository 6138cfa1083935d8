// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads pprof. Its tables may come in any order, so each takes a pass of its
 * own.
 */
#include <errno.h>

#include "base/clock.h"
#include "base/map.h"
#include "base/text.h"
#include "format/dialect.h"
#include "format/pprof.h"
#include "format/protobuf.h"
#include "format/utf16.h"
#include "profile/spell.h"

#define MAX_TYPES 256
#define MAX_COMMENTS 4096 /* that are searched for our own */
/* Locations expand into frames, so a tiny file could make endless work. */
#define FRAMES_PER_BYTE 32
#define SPARE_FRAMES 1000000
#define TOO_MANY_ROWS "needs a table of more than 2^25 rows"

enum {
	NOTED_PERIOD,
	NOTED_TALLY,
	NOTED_LOST,
	NOTED_LOST_WEIGHT,
	NOTED
};

struct column {
	u64 noted[NOTED]; /* by our own comment; else zeros */
	const char *name, *unit;
	u32 event;
	u64 scale;
	bool counts_next; /* it is no event, but the next one's samples */
};

struct mapping {
	u32 binary;
	u64 to_offset;
};

struct function {
	const char *name, *file;
	enum kc_frame_kind kind;
};

struct location {
	KC_VEC(u32) frames; /* innermost first */
};

struct numbers {
	u64 *items;
	size_t count, capacity;
};

struct parser {
	struct kc_profile *profile;
	struct kc_reader file;
	const char *problem;
	u64 fields[PPROF_FIELDS];
	const char *period_name;
	u64 frames_left;
	KC_VEC(u32) strings;
	KC_VEC(struct column) columns;
	struct kc_map mappings, functions, locations;
	/* Of the sample being read. */
	struct numbers path, values;
};

static bool require(struct parser *parser, bool condition, const char *problem)
{
	if (!condition && !parser->problem)
		parser->problem = problem;
	return !parser->problem;
}

static bool has_room(struct parser *parser)
{
	const struct kc_profile *profile = parser->profile;

	return require(parser,
		       profile->stacks.count <= KC_MAX_ROWS &&
			       profile->attributes.count <= KC_MAX_ROWS &&
			       profile->totals.count <= KC_MAX_ROWS,
		       TOO_MANY_ROWS);
}

static void read_numbers(struct parser *parser, struct kc_reader message,
			 u64 *values, size_t count)
{
	require(parser, kc_pb_read_numbers(message, values, count),
		"is cut short or damaged");
}

static const char *text(struct parser *parser, u64 index)
{
	if (!require(parser, index < parser->strings.count,
		     "refers to a missing string"))
		return "";
	return kc_string(parser->profile, parser->strings.items[index]);
}

typedef void message_reader(struct parser *parser, struct kc_reader body);

static void read_each(struct parser *parser, u32 number, message_reader *read)
{
	struct kc_reader file = parser->file;
	struct kc_pb_field field;
	size_t count = 0;

	while (!parser->problem && kc_pb_next(&file, &field)) {
		if (field.number != number)
			continue;
		read(parser, field.body);
		require(parser, ++count <= KC_MAX_ROWS, TOO_MANY_ROWS);
	}
}

static void read_string(struct parser *parser, struct kc_reader body)
{
	*kc_vec_add(&parser->strings) = kc_strings_intern(
		&parser->profile->strings, (const char *)body.next, body.left);
}

static struct column parse_type(struct parser *parser, struct kc_reader body)
{
	u64 fields[PPROF_TYPE_FIELDS];

	read_numbers(parser, body, fields, ARRAY_SIZE(fields));
	return (struct column){ .name = text(parser, fields[PPROF_TYPE_NAME]),
				.unit = text(parser, fields[PPROF_TYPE_UNIT]) };
}

static void read_type(struct parser *parser, struct kc_reader body)
{
	if (require(parser, parser->columns.count < MAX_TYPES,
		    "has more than 256 sample types"))
		*kc_vec_add(&parser->columns) = parse_type(parser, body);
}

static void read_period_type(struct parser *parser, struct kc_reader body)
{
	parser->period_name = parse_type(parser, body).name;
}

static enum kc_weight_unit parse_unit(const char *name, u64 *scale)
{
	static const struct {
		const char *name;
		enum kc_weight_unit unit;
		u64 scale;
	} units[] = {
		{ "nanoseconds", KC_WEIGHT_NANOSECONDS, 1 },
		{ "microseconds", KC_WEIGHT_NANOSECONDS, NSEC_PER_USEC },
		{ "milliseconds", KC_WEIGHT_NANOSECONDS, NSEC_PER_MSEC },
		{ "seconds", KC_WEIGHT_NANOSECONDS, NSEC_PER_SEC },
		{ "bytes", KC_WEIGHT_BYTES, 1 },
		{ "kilobytes", KC_WEIGHT_BYTES, BIT(10) },
	};

	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		*scale = units[i].scale;
		if (!strcmp(name, units[i].name))
			return units[i].unit;
	}
	*scale = 1;
	return KC_WEIGHT_COUNT;
}

static u64 scaled(u64 value, u64 scale)
{
	return value > UINT64_MAX / scale ? UINT64_MAX : value * scale;
}

static void define_event(struct parser *parser, struct column *column)
{
	enum kc_weight_unit unit = parse_unit(column->unit, &column->scale);
	bool has_period = parser->period_name &&
			  !strcmp(parser->period_name, column->name) &&
			  parser->fields[PPROF_PERIOD];
	enum kc_tally tally = unit == KC_WEIGHT_BYTES ? KC_TALLY_WEIGHT :
							KC_TALLY_PERIODS;
	struct kc_profile_event *event;
	u64 period = 1;

	if (unit == KC_WEIGHT_NANOSECONDS &&
	    !(has_period && !strcmp(column->name, "cpu")))
		tally = KC_TALLY_MICROSECONDS;
	if (has_period)
		period = scaled(parser->fields[PPROF_PERIOD], column->scale);
	if (column->noted[NOTED_PERIOD]) {
		period = column->noted[NOTED_PERIOD];
		tally = column->noted[NOTED_TALLY] % KC_TALLIES;
	}
	column->event = kc_intern_event(parser->profile, column->name, unit,
					tally, period);
	event = &parser->profile->events.items[column->event];
	event->lost = column->noted[NOTED_LOST];
	event->lost_weight = column->noted[NOTED_LOST_WEIGHT];
}

static void read_comment(struct parser *parser, const char *comment)
{
	u64 noted[NOTED];
	char *rest;

	if (!kc_starts_with(comment, PPROF_EVENT_COMMENT))
		return;
	comment += strlen(PPROF_EVENT_COMMENT);
	for (size_t i = 0; i < NOTED; i++, comment = rest)
		noted[i] = strtoull(comment, &rest, 10);
	kc_vec_for_each(column, &parser->columns)
		if (comment[0] && !strcmp(column->name, comment + 1))
			memcpy(column->noted, noted, sizeof(noted));
}

/* The type that pprof would show becomes the first event. */
static void define_events(struct parser *parser)
{
	const char *preferred =
		text(parser, parser->fields[PPROF_DEFAULT_TYPE]);
	struct column *columns = parser->columns.items;
	size_t count = parser->columns.count, first = count - 1;

	if (!require(parser, count, "has no sample types"))
		return;
	for (size_t i = 0; i + 1 < count; i++) {
		char *paired __autofree =
			kc_format("%s_samples", columns[i + 1].name);

		columns[i].counts_next =
			!strcmp(columns[i].name, paired) ||
			(count == 2 && !strcmp(columns[i].name, "samples"));
		if (!columns[i].counts_next &&
		    !strcmp(columns[i].name, preferred))
			first = i;
	}
	define_event(parser, &columns[first]);
	kc_vec_for_each(column, &parser->columns)
		if (!column->counts_next)
			define_event(parser, column);
}

/* Gives the zeroed row, which @table owns; NULL if the id is not new. */
static void *add_row(struct parser *parser, struct kc_map *table, u64 id,
		     size_t size)
{
	if (!require(parser, id && !kc_map_get(table, id),
		     "has an id that is zero or repeated"))
		return NULL;
	kc_map_put(table, id, kc_calloc(1, size));
	return kc_map_get(table, id);
}

static void read_mapping(struct parser *parser, struct kc_reader body)
{
	u64 fields[PPROF_MAPPING_FIELDS];
	struct mapping *mapping;

	read_numbers(parser, body, fields, ARRAY_SIZE(fields));
	mapping = add_row(parser, &parser->mappings, fields[PPROF_ID],
			  sizeof(*mapping));
	if (!mapping)
		return;
	mapping->binary = kc_intern_binary(
		parser->profile, text(parser, fields[PPROF_MAPPING_FILE]),
		text(parser, fields[PPROF_MAPPING_BUILD_ID]));
	mapping->to_offset =
		fields[PPROF_MAPPING_OFFSET] - fields[PPROF_MAPPING_START];
}

static void read_function(struct parser *parser, struct kc_reader body)
{
	char *system_name __autofree = NULL;
	u64 fields[PPROF_FUNCTION_FIELDS];
	struct function *function;

	read_numbers(parser, body, fields, ARRAY_SIZE(fields));
	function = add_row(parser, &parser->functions, fields[PPROF_ID],
			   sizeof(*function));
	if (!function)
		return;
	system_name =
		kc_strdup(text(parser, fields[PPROF_FUNCTION_SYSTEM_NAME]));
	function->name = text(parser, fields[PPROF_FUNCTION_NAME]);
	if (!function->name[0])
		function->name =
			text(parser, fields[PPROF_FUNCTION_SYSTEM_NAME]);
	function->file = text(parser, fields[PPROF_FUNCTION_FILE]);
	if (strcmp(system_name, function->name) != 0)
		function->kind = kc_cut_suffix(system_name);
}

static void add_line(struct parser *parser, struct location *location,
		     struct kc_frame frame, struct kc_reader body)
{
	const struct function *function;
	u64 fields[PPROF_LINE_FIELDS];

	read_numbers(parser, body, fields, ARRAY_SIZE(fields));
	function = kc_map_get(&parser->functions, fields[PPROF_LINE_FUNCTION]);
	if (!require(parser, function || !fields[PPROF_LINE_FUNCTION],
		     "refers to a missing function") ||
	    !function)
		return;
	frame.line = fields[PPROF_LINE_NUMBER] <= UINT32_MAX ?
			     fields[PPROF_LINE_NUMBER] :
			     0;
	if (function->kind)
		frame.kind = function->kind;
	kc_parse_frame_name(parser->profile, &frame, function->name,
			    function->file);
	*kc_vec_add(&location->frames) =
		kc_intern_frame(parser->profile, &frame);
}

static struct kc_frame locate(struct parser *parser, const u64 *fields)
{
	const struct mapping *mapping =
		kc_map_get(&parser->mappings, fields[PPROF_LOCATION_MAPPING]);
	struct kc_frame frame = { .address = fields[PPROF_LOCATION_ADDRESS] };
	const struct kc_profile *profile = parser->profile;

	if (mapping) {
		frame.binary = mapping->binary;
		frame.address += mapping->to_offset;
	}
	if (kc_starts_with(
		    kc_string(profile,
			      profile->binaries.items[frame.binary].path),
		    "[kernel"))
		frame.kind = KC_FRAME_KERNEL;
	return frame;
}

static void read_location(struct parser *parser, struct kc_reader body)
{
	u64 fields[PPROF_LOCATION_FIELDS];
	struct location *location;
	struct kc_pb_field field;
	struct kc_frame frame;

	read_numbers(parser, body, fields, ARRAY_SIZE(fields));
	location = add_row(parser, &parser->locations, fields[PPROF_ID],
			   sizeof(*location));
	if (!location)
		return;
	frame = locate(parser, fields);
	while (kc_pb_next(&body, &field))
		if (field.number == PPROF_LOCATION_LINE)
			add_line(parser, location, frame, field.body);
	if (!location->frames.count)
		*kc_vec_add(&location->frames) =
			kc_intern_frame(parser->profile, &frame);
}

static void free_location(void *row)
{
	struct location *location = row;

	kc_vec_free(&location->frames);
	free(location);
}

static void read_repeated(struct parser *parser, struct kc_pb_field *field,
			  struct numbers *out)
{
	if (!field->has_body)
		*kc_vec_add(out) = field->value;
	while (field->body.left && out->count < KC_MAX_ROWS)
		*kc_vec_add(out) = kc_read_varint(&field->body);
	require(parser, !field->body.failed && !field->body.left,
		"has a damaged sample");
}

static void read_comments(struct parser *parser)
{
	struct kc_reader file = parser->file;
	struct kc_pb_field field;

	while (kc_pb_next(&file, &field) && parser->values.count < KC_MAX_ROWS)
		if (field.number == PPROF_COMMENT)
			read_repeated(parser, &field, &parser->values);
	for (size_t i = 0; i < parser->values.count && i < MAX_COMMENTS; i++)
		read_comment(parser, text(parser, parser->values.items[i]));
}

static void read_label(struct parser *parser, struct kc_reader body,
		       struct kc_profile_thread *thread, u32 *set)
{
	u64 fields[PPROF_LABEL_FIELDS], number;
	const char *key;
	u32 string;

	read_numbers(parser, body, fields, ARRAY_SIZE(fields));
	key = text(parser, fields[PPROF_LABEL_KEY]);
	string = kc_intern_string(parser->profile,
				  text(parser, fields[PPROF_LABEL_TEXT]));
	number = fields[PPROF_LABEL_NUMBER];
	if (string && !strcmp(key, "thread"))
		thread->name = string;
	else if (string && !strcmp(key, "process"))
		thread->process = string;
	else if (number && !strcmp(key, "pid"))
		thread->pid = number;
	else if (number && !strcmp(key, "tid"))
		thread->tid = number;
	else
		*set = kc_intern_attribute(parser->profile, *set, key,
					   string ? KC_VALUE_STRING :
						    KC_VALUE_NUMBER,
					   string ?: number);
}

/* --threads adds this root, which the labels tell as well. */
static bool is_thread_frame(const struct kc_profile *profile, u32 frame,
			    u32 thread)
{
	const struct kc_frame *row = &profile->frames.items[frame];
	const char *name = kc_string(
		profile, profile->functions.items[row->function].name);
	KC_BUFFER(spelled);

	if (!thread || name[0] != '[')
		return false;
	kc_spell_thread(&spelled, profile, thread);
	return !strcmp(name, kc_buffer_text(&spelled));
}

static u32 intern_path(struct parser *parser, u32 thread)
{
	struct kc_profile *profile = parser->profile;
	u32 stack = 0;

	while (parser->path.count && has_room(parser)) {
		const struct location *location =
			kc_map_get(&parser->locations,
				   parser->path.items[--parser->path.count]);

		if (!location) {
			require(parser, false, "refers to a missing location");
			break;
		}
		if (!require(parser,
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

static void add_values(struct parser *parser, struct kc_origin origin)
{
	const struct column *columns = parser->columns.items;
	const u64 *values = parser->values.items;

	if (!require(parser, parser->values.count == parser->columns.count,
		     "has a sample with the wrong number of values"))
		return;
	for (size_t i = 0; i < parser->values.count; i++) {
		const struct kc_profile_event *event;
		struct kc_cost cost = { .samples = 1 };

		if (!require(parser, (s64)values[i] >= 0,
			     "has negative values, as a difference does") ||
		    columns[i].counts_next || !values[i])
			continue;
		origin.event = columns[i].event;
		cost.weight = scaled(values[i], columns[i].scale);
		event = &parser->profile->events.items[origin.event];
		if (i && columns[i - 1].counts_next)
			cost.samples = values[i - 1];
		else if (event->unit == KC_WEIGHT_COUNT || event->period > 1)
			cost.samples = max(cost.weight / event->period, 1ULL);
		kc_profile_add_total(parser->profile, &origin, cost);
	}
}

static void read_sample(struct parser *parser, struct kc_reader body)
{
	struct kc_profile *profile = parser->profile;
	struct kc_profile_thread thread = {};
	struct kc_origin origin = {};
	struct kc_pb_field field;

	parser->values.count = 0;
	while (kc_pb_next(&body, &field) && has_room(parser)) {
		if (field.number == PPROF_SAMPLE_LOCATION)
			read_repeated(parser, &field, &parser->path);
		else if (field.number == PPROF_SAMPLE_VALUE)
			read_repeated(parser, &field, &parser->values);
		else if (field.number == PPROF_SAMPLE_LABEL)
			read_label(parser, field.body, &thread,
				   &origin.attributes);
	}
	require(parser, !body.failed, "has a damaged sample");
	origin.thread = kc_intern_thread(profile, thread.pid, thread.tid,
					 kc_string(profile, thread.name),
					 kc_string(profile, thread.process));
	origin.stack = intern_path(parser, origin.thread);
	add_values(parser, origin);
}

bool kc_pprof_sniff(const struct kc_input *input)
{
	struct kc_reader file = kc_reader_over(input->bytes, input->size);
	struct kc_pb_field field;
	size_t known = 0;

	while (kc_pb_next(&file, &field) && field.number <= PPROF_FIELDS)
		known++;
	/* The first string is empty, and text has no zero byte. */
	return known >= 2 && memchr(input->bytes, 0, input->size) &&
	       !kc_is_utf16(input);
}

int kc_pprof_read(struct kc_profile *profile, const struct kc_input *input,
		  struct kc_error *error)
{
	struct parser parser = { .profile = profile,
				 .file = kc_reader_over(input->bytes,
							input->size) };

	parser.frames_left = SPARE_FRAMES + FRAMES_PER_BYTE * input->size;
	read_numbers(&parser, parser.file, parser.fields, PPROF_FIELDS);
	profile->meta.start_epoch = parser.fields[PPROF_TIME];
	profile->meta.duration = parser.fields[PPROF_DURATION];
	read_each(&parser, PPROF_STRING, read_string);
	read_each(&parser, PPROF_SAMPLE_TYPE, read_type);
	read_each(&parser, PPROF_PERIOD_TYPE, read_period_type);
	read_comments(&parser);
	define_events(&parser);
	read_each(&parser, PPROF_MAPPING, read_mapping);
	read_each(&parser, PPROF_FUNCTION, read_function);
	read_each(&parser, PPROF_LOCATION, read_location);
	read_each(&parser, PPROF_SAMPLE, read_sample);

	kc_map_free(&parser.mappings, free);
	kc_map_free(&parser.functions, free);
	kc_map_free(&parser.locations, free_location);
	kc_vec_free(&parser.strings);
	kc_vec_free(&parser.columns);
	kc_vec_free(&parser.path);
	kc_vec_free(&parser.values);
	if (parser.problem)
		return kc_fail(error, -EBADMSG,
			       "get the profile again from its source",
			       "the pprof file %s %s", input->name,
			       parser.problem);
	return 0;
}
