/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The state and helpers that the files of the pprof reader share. The reader
 * makes one pass over its input for each of pprof's tables.
 */
#ifndef KC_FORMAT_PPROF_PARSER_H
#define KC_FORMAT_PPROF_PARSER_H

#include "base/map.h"
#include "format/pprof/pprof.h"
#include "format/pprof/protobuf.h"

#define TOO_MANY_ROWS "needs a table of more than 2^25 rows"

enum {
	NOTED_PERIOD,
	NOTED_TALLY,
	NOTED_LOST,
	NOTED_LOST_WEIGHT,
	NOTED
};

/*
 * One of pprof's sample types. Each sample has a value for each type, so the
 * types are like the columns of a table.
 */
struct pprof_column {
	/*
	 * What kcollect noted about this type in a comment in the file (see
	 * PPROF_EVENT_COMMENT in pprof.h), or zeros.
	 */
	u64 noted[NOTED];
	bool noted_uncounted;
	const char *name, *unit;

	/* These summarize the column's values in all samples. */
	u64 sum, divisor; /* @divisor is the greatest common divisor */
	bool has_negatives;

	u32 event;
	/*
	 * An event's weights cannot be negative. So if @has_negatives, the
	 * negative values go to this second event, as positive weights.
	 */
	u32 decrease;
	u64 scale;
	/*
	 * The column is not an event of its own, but has the numbers of samples
	 * for the next column.
	 */
	bool counts_next;
	bool is_counted_by_previous;
};

/*
 * The net value for one event, thread, stack and set of attributes, in a column
 * that has negative values, as a diff of two profiles does.
 */
struct pprof_change {
	struct kc_sample_key key;
	u32 decrease;
	__int128 sum;
};

struct pprof_location {
	KC_VEC(u32) frames; /* innermost first */
};

KC_NAMED_VEC(pprof_numbers, u64);

struct pprof_parser {
	struct kc_profile *profile;
	struct kc_reader file;
	const char *problem;
	u64 fields[PPROF_FIELDS];
	struct pprof_column period_type;
	u64 frames_left;
	KC_VEC(u32) strings;
	KC_VEC(struct pprof_column) columns;
	KC_TABLE(struct pprof_change) changes;
	struct kc_map mappings, functions, locations;
	/* The location ids and the values of the sample being read. */
	struct pprof_numbers path, values;
};

/* Multiplies, saturating at UINT64_MAX. */
static inline u64 kc_pprof_scaled(u64 value, u64 scale)
{
	return value > UINT64_MAX / scale ? UINT64_MAX : value * scale;
}

/*
 * Records @problem if @condition is false, unless an earlier problem has been
 * recorded. Returns false once any problem has been recorded.
 */
static inline bool kc_pprof_require(struct pprof_parser *parser, bool condition,
				    const char *problem)
{
	if (!condition && !parser->problem)
		parser->problem = problem;
	return !parser->problem;
}

void kc_pprof_read_numbers(struct pprof_parser *parser,
			   struct kc_reader message, u64 *values, size_t count);
/* Appends the values of a repeated field, packed or not, to @out. */
void kc_pprof_read_repeated(struct pprof_parser *parser,
			    struct kc_pb_field *field,
			    struct pprof_numbers *out);
const char *kc_pprof_text(struct pprof_parser *parser, u64 index);
/* Calls @read for each top-level field of the file that has this @number. */
void kc_pprof_read_each(struct pprof_parser *parser, u32 number,
			void (*read)(struct pprof_parser *parser,
				     struct kc_reader body));

/* Fills @parser->columns, and adds their events to the profile. */
void kc_pprof_read_events(struct pprof_parser *parser);
/* Fills the @mappings, @functions and @locations of @parser. */
void kc_pprof_read_locations(struct pprof_parser *parser);
void kc_pprof_free_locations(struct pprof_parser *parser);

#endif
