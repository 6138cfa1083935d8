// SPDX-License-Identifier: GPL-2.0-only
/* Reads the sample types of a pprof file as events. */
#include "base/clock.h"
#include "base/text.h"
#include "format/pprof_parser.h"

#define MAX_TYPES 256
#define MAX_COMMENTS 4096 /* that are searched for our own */

static struct pprof_column parse_type(struct pprof_parser *parser,
				      struct kc_reader body)
{
	u64 fields[PPROF_TYPE_FIELDS];

	kc_pprof_read_numbers(parser, body, fields, ARRAY_SIZE(fields));
	return (struct pprof_column){
		.name = kc_pprof_text(parser, fields[PPROF_TYPE_NAME]),
		.unit = kc_pprof_text(parser, fields[PPROF_TYPE_UNIT])
	};
}

static void read_type(struct pprof_parser *parser, struct kc_reader body)
{
	if (kc_pprof_require(parser, parser->columns.count < MAX_TYPES,
			     "has more than 256 sample types"))
		*kc_vec_add(&parser->columns) = parse_type(parser, body);
}

static void read_period_type(struct pprof_parser *parser, struct kc_reader body)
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

static void define_event(struct pprof_parser *parser,
			 struct pprof_column *column)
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
		period = kc_pprof_scaled(parser->fields[PPROF_PERIOD],
					 column->scale);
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

static void read_comment(struct pprof_parser *parser, const char *comment)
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
static void define_events(struct pprof_parser *parser)
{
	const char *preferred =
		kc_pprof_text(parser, parser->fields[PPROF_DEFAULT_TYPE]);
	struct pprof_column *columns = parser->columns.items;
	size_t count = parser->columns.count, first = count - 1;

	if (!kc_pprof_require(parser, count, "has no sample types"))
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

static void read_comments(struct pprof_parser *parser)
{
	struct kc_reader file = parser->file;
	struct kc_pb_field field;

	while (kc_pb_next(&file, &field) && parser->values.count < KC_MAX_ROWS)
		if (field.number == PPROF_COMMENT)
			kc_pprof_read_repeated(parser, &field, &parser->values);
	for (size_t i = 0; i < parser->values.count && i < MAX_COMMENTS; i++)
		read_comment(parser,
			     kc_pprof_text(parser, parser->values.items[i]));
}

void kc_pprof_read_events(struct pprof_parser *parser)
{
	kc_pprof_read_each(parser, PPROF_SAMPLE_TYPE, read_type);
	kc_pprof_read_each(parser, PPROF_PERIOD_TYPE, read_period_type);
	read_comments(parser);
	define_events(parser);
}
