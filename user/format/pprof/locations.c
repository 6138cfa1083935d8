// SPDX-License-Identifier: GPL-2.0-only
/* Reads the mappings, functions and locations of a pprof file as frames. */
#include "base/text.h"
#include "format/dialect.h"
#include "format/pprof/parser.h"
#include "profile/sprint.h"

struct mapping {
	u32 binary;
	u64 to_offset;
	enum kc_frame_kind kind;
};

struct function {
	const char *name, *file;
	enum kc_frame_kind kind;
};

/*
 * Adds a zeroed row, which @table owns. Returns NULL if @id is 0 or repeated.
 */
static void *add_row(struct pprof_parser *parser, struct kc_map *table, u64 id,
		     size_t size)
{
	if (!kc_pprof_require(parser, id && !kc_map_get(table, id),
			      "has an id that is zero or repeated"))
		return NULL;
	return kc_map_get_or_add(table, id, size);
}

static enum kc_frame_kind kind_of_mapping(const u64 *fields, const char *path)
{
	for (int kind = 1; kind < KC_FRAME_KINDS; kind++)
		if (!fields[PPROF_MAPPING_START] &&
		    fields[PPROF_MAPPING_LIMIT] == PPROF_KIND_LIMIT(kind))
			return kind;
	return kc_starts_with(path, "[kernel") ? KC_FRAME_KERNEL :
						 KC_FRAME_NATIVE;
}

static void read_mapping(struct pprof_parser *parser, struct kc_reader body)
{
	u64 fields[PPROF_MAPPING_FIELDS];
	char *stand_in __autofree = NULL;
	struct mapping *mapping;
	const char *path;

	kc_pprof_read_numbers(parser, body, fields, ARRAY_SIZE(fields));
	mapping = add_row(parser, &parser->mappings, fields[PPROF_ID],
			  sizeof(*mapping));
	if (!mapping)
		return;
	path = kc_pprof_text(parser, fields[PPROF_MAPPING_FILE]);
	mapping->kind = kind_of_mapping(fields, path);
	stand_in = kc_asprintf("[%s]", kc_kind_name(mapping->kind));
	mapping->binary = kc_intern_binary(
		parser->profile, strcmp(path, stand_in) ? path : NULL,
		kc_pprof_text(parser, fields[PPROF_MAPPING_BUILD_ID]));
	mapping->to_offset =
		fields[PPROF_MAPPING_OFFSET] - fields[PPROF_MAPPING_START];
}

static void read_function(struct pprof_parser *parser, struct kc_reader body)
{
	char *system_name __autofree = NULL;
	u64 fields[PPROF_FUNCTION_FIELDS];
	struct function *function;

	kc_pprof_read_numbers(parser, body, fields, ARRAY_SIZE(fields));
	function = add_row(parser, &parser->functions, fields[PPROF_ID],
			   sizeof(*function));
	if (!function)
		return;
	system_name = kc_strdup(
		kc_pprof_text(parser, fields[PPROF_FUNCTION_SYSTEM_NAME]));
	function->name = kc_pprof_text(parser, fields[PPROF_FUNCTION_NAME]);
	if (!function->name[0])
		function->name = kc_pprof_text(
			parser, fields[PPROF_FUNCTION_SYSTEM_NAME]);
	function->file = kc_pprof_text(parser, fields[PPROF_FUNCTION_FILE]);
	/*
	 * In files from earlier versions of kcollect, the field system_name has
	 * a suffix that gives the frame's kind, such as "_[k]" for the kernel.
	 */
	if (strcmp(system_name, function->name) != 0)
		function->kind = kc_strip_suffix(system_name);
}

static void add_line(struct pprof_parser *parser,
		     struct pprof_location *location, struct kc_frame frame,
		     struct kc_reader body)
{
	const struct function *function;
	u64 fields[PPROF_LINE_FIELDS];

	kc_pprof_read_numbers(parser, body, fields, ARRAY_SIZE(fields));
	function = kc_map_get(&parser->functions, fields[PPROF_LINE_FUNCTION]);
	if (!kc_pprof_require(parser, function || !fields[PPROF_LINE_FUNCTION],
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

static struct kc_frame locate(struct pprof_parser *parser, const u64 *fields)
{
	const struct mapping *mapping =
		kc_map_get(&parser->mappings, fields[PPROF_LOCATION_MAPPING]);
	struct kc_frame frame = { .address = fields[PPROF_LOCATION_ADDRESS] };

	if (mapping) {
		frame.kind = mapping->kind;
		frame.binary = mapping->binary;
		frame.address += mapping->to_offset;
	}
	return frame;
}

static void read_location(struct pprof_parser *parser, struct kc_reader body)
{
	u64 fields[PPROF_LOCATION_FIELDS];
	struct pprof_location *location;
	struct kc_pb_field field;
	struct kc_frame frame;

	kc_pprof_read_numbers(parser, body, fields, ARRAY_SIZE(fields));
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
	struct pprof_location *location = row;

	kc_vec_free(&location->frames);
	free(location);
}

void kc_pprof_read_locations(struct pprof_parser *parser)
{
	kc_pprof_read_each(parser, PPROF_MAPPING, read_mapping);
	kc_pprof_read_each(parser, PPROF_FUNCTION, read_function);
	kc_pprof_read_each(parser, PPROF_LOCATION, read_location);
}

void kc_pprof_free_locations(struct pprof_parser *parser)
{
	kc_map_free(&parser->mappings, free);
	kc_map_free(&parser->functions, free);
	kc_map_free(&parser->locations, free_location);
}
