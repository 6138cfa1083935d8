// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads the sample types of a pprof file, and makes them events of the profile.
 * Each pprof sample has one value for each type, so a type is called a column
 * here. An event's weight is its value in time, bytes or another unit, as
 * opposed to its number of samples.
 */
#include "base/clock.h"
#include "base/text.h"
#include "format/pprof/parser.h"

#define MAX_TYPES 256
/*
 * The shortest plausible period of a sampling timer. A file that states a
 * shorter period is only giving the resolution of its values.
 */
#define MIN_PERIOD_NS (10 * NSEC_PER_USEC)
/* The most pprof comments that are searched for kcollect's metadata. */
#define MAX_COMMENTS 4096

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
	parser->period_type = parse_type(parser, body);
}

static u64 common_divisor(u64 a, u64 b)
{
	while (b) {
		u64 rest = a % b;

		a = b;
		b = rest;
	}
	return a;
}

static void scan_sample(struct pprof_parser *parser, struct kc_reader body)
{
	struct kc_pb_field field;

	parser->values.count = 0;
	while (kc_pb_next(&body, &field))
		if (field.number == PPROF_SAMPLE_VALUE)
			kc_pprof_read_repeated(parser, &field, &parser->values);
	for (size_t i = 0; i < min(parser->values.count, parser->columns.count);
	     i++) {
		struct pprof_column *column = &parser->columns.items[i];
		u64 value = parser->values.items[i];

		column->has_negatives |= (s64)value < 0;
		column->sum = kc_add_capped(column->sum, value);
		column->divisor = common_divisor(value, column->divisor);
	}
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

/*
 * Returns the period that the file states for @column, or 0 if it states none
 * or an implausible one.
 */
static u64 stated_period(const struct pprof_parser *parser,
			 const struct pprof_column *column,
			 enum kc_weight_unit unit)
{
	const struct pprof_column *type = &parser->period_type;
	u64 period = parser->fields[PPROF_PERIOD], scale;

	if (column->noted[NOTED_PERIOD])
		return column->noted[NOTED_PERIOD];
	if (!type->name || strcmp(type->name, column->name) != 0 ||
	    (s64)period < 0 || parse_unit(type->unit, &scale) != unit)
		return 0;
	period = kc_pprof_scaled(period, scale);
	return unit == KC_WEIGHT_NANOSECONDS && period < MIN_PERIOD_NS ? 0 :
									 period;
}

/*
 * Whether @column counts samples, going by a name such as "samples",
 * "cpu-samples" or "cycles_sample".
 */
static bool counts_samples(const struct pprof_column *column)
{
	u64 scale;

	return (kc_ends_with(column->name, "samples") ||
		kc_ends_with(column->name, "sample")) &&
	       parse_unit(column->unit, &scale) == KC_WEIGHT_COUNT &&
	       !column->has_negatives && !column->noted_uncounted;
}

/*
 * Returns the mean weight of a sample, if the previous column has the sample
 * counts for @column; else 0.
 */
static u64 mean_weight(const struct pprof_parser *parser,
		       const struct pprof_column *column,
		       enum kc_weight_unit unit)
{
	const struct pprof_column *counts =
		column > parser->columns.items ? column - 1 : NULL;
	u64 mean;

	if (!counts || !counts_samples(counts) || !counts->sum ||
	    (!counts->counts_next &&
	     (counts_samples(column) || counts->noted[NOTED_PERIOD])))
		return 0;
	mean = kc_pprof_scaled(column->sum, column->scale) / counts->sum ?: 1;
	/*
	 * A mean below MIN_PERIOD_NS shows that a converter made up the counts,
	 * by dividing the weights by a false period.
	 */
	if (unit == KC_WEIGHT_NANOSECONDS && mean < MIN_PERIOD_NS &&
	    !column->noted[NOTED_PERIOD])
		return 0;
	return mean;
}

static enum kc_tally choose_tally(const struct pprof_column *column,
				  enum kc_weight_unit unit, bool has_period)
{
	if (column->noted[NOTED_PERIOD])
		return column->noted[NOTED_TALLY] % KC_TALLIES;
	if (unit == KC_WEIGHT_NANOSECONDS &&
	    !(has_period && !strcmp(column->name, "cpu")))
		return KC_TALLY_MICROSECONDS;
	return unit == KC_WEIGHT_BYTES ? KC_TALLY_WEIGHT : KC_TALLY_PERIODS;
}

/*
 * Whether the numbers of samples can be derived from the values of @column,
 * because the values are all multiples of @period, or are numbers of samples
 * themselves.
 */
static bool shows_counts(const struct pprof_column *column, u64 period)
{
	if (period > 1)
		return kc_pprof_scaled(column->divisor, column->scale) %
			       period ==
		       0;
	return counts_samples(column) || !column->sum;
}

/*
 * Weights cannot be negative, so the negative values in a diff of two profiles
 * become a separate event, NAME_decrease.
 */
static void define_decrease(struct pprof_parser *parser,
			    struct pprof_column *column)
{
	struct kc_profile *profile = parser->profile;
	struct kc_profile_event event = profile->events.items[column->event];
	char *name __autofree = kc_asprintf("%s_decrease", column->name);
	char *remedy __autofree = kc_asprintf("-e %s shows what shrank", name);

	column->decrease = kc_intern_event(profile, name, event.unit,
					   event.tally, event.period);
	profile->events.items[column->decrease].uncounted = true;
	kc_profile_note(
		profile, remedy,
		"%s is a difference with negative values, and has only what grew",
		column->name);
}

static void define_event(struct pprof_parser *parser,
			 struct pprof_column *column)
{
	enum kc_weight_unit unit = parse_unit(column->unit, &column->scale);
	u64 period = stated_period(parser, column, unit);
	u64 mean = column->has_negatives ? 0 :
					   mean_weight(parser, column, unit);
	struct kc_profile_event *event;

	column->is_counted_by_previous = mean;
	if (!period && unit == KC_WEIGHT_NANOSECONDS)
		period = mean;
	column->event = kc_intern_event(parser->profile, column->name, unit,
					choose_tally(column, unit, period),
					period);
	event = &parser->profile->events.items[column->event];
	event->lost = column->noted[NOTED_LOST];
	event->lost_weight = column->noted[NOTED_LOST_WEIGHT];
	event->uncounted |= column->noted_uncounted || column->has_negatives ||
			    (!mean && !shows_counts(column, period));
	if (column->has_negatives)
		define_decrease(parser, column);
}

static void read_comment(struct pprof_parser *parser, const char *comment)
{
	u64 noted[NOTED];
	char *rest;

	if (kc_starts_with(comment, PPROF_UNCOUNTED_COMMENT))
		kc_vec_for_each(column, &parser->columns)
			column->noted_uncounted |= !strcmp(
				column->name,
				comment + strlen(PPROF_UNCOUNTED_COMMENT));
	if (!kc_starts_with(comment, PPROF_EVENT_COMMENT))
		return;
	comment += strlen(PPROF_EVENT_COMMENT);
	for (size_t i = 0; i < NOTED; i++, comment = rest)
		noted[i] = strtoull(comment, &rest, 10);
	kc_vec_for_each(column, &parser->columns)
		if (comment[0] && !strcmp(column->name, comment + 1))
			memcpy(column->noted, noted, sizeof(noted));
}

/*
 * Adds the events to the profile. The sample type that the pprof tool would
 * show by default becomes the first event.
 */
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
			kc_asprintf("%s_samples", columns[i + 1].name);

		columns[i].counts_next =
			!columns[i].noted_uncounted &&
			(!strcmp(columns[i].name, paired) ||
			 (count == 2 && !strcmp(columns[i].name, "samples") &&
			  !columns[i].noted[NOTED_PERIOD]));
		if (!columns[i].counts_next &&
		    !strcmp(columns[i].name, preferred))
			first = i;
	}
	define_event(parser, &columns[first]);
	kc_vec_for_each(column, &parser->columns)
		if (!column->counts_next && column != &columns[first])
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
	kc_pprof_read_each(parser, PPROF_SAMPLE, scan_sample);
	define_events(parser);
}
