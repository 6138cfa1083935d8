/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The field numbers of pprof's profile.proto, and the other definitions that
 * kcollect's pprof reader and writer share.
 */
#ifndef KC_FORMAT_PPROF_PPROF_H
#define KC_FORMAT_PPROF_PPROF_H

#include "format/format.h"

enum {
	PPROF_SAMPLE_TYPE = 1,
	PPROF_SAMPLE,
	PPROF_MAPPING,
	PPROF_LOCATION,
	PPROF_FUNCTION,
	PPROF_STRING,
	PPROF_TIME = 9,
	PPROF_DURATION,
	PPROF_PERIOD_TYPE,
	PPROF_PERIOD,
	PPROF_COMMENT,
	PPROF_DEFAULT_TYPE,
	PPROF_FIELDS
};

enum {
	PPROF_TYPE_NAME = 1,
	PPROF_TYPE_UNIT,
	PPROF_TYPE_FIELDS
};
enum {
	PPROF_SAMPLE_LOCATION = 1,
	PPROF_SAMPLE_VALUE,
	PPROF_SAMPLE_LABEL
};
enum {
	PPROF_LABEL_KEY = 1,
	PPROF_LABEL_TEXT,
	PPROF_LABEL_NUMBER,
	PPROF_LABEL_FIELDS
};
enum {
	PPROF_LINE_FUNCTION = 1,
	PPROF_LINE_NUMBER,
	PPROF_LINE_FIELDS
};

/* The first field of a mapping, a location and a function. */
#define PPROF_ID 1

enum {
	PPROF_MAPPING_START = 2,
	PPROF_MAPPING_LIMIT,
	PPROF_MAPPING_OFFSET,
	PPROF_MAPPING_FILE,
	PPROF_MAPPING_BUILD_ID,
	PPROF_MAPPING_HAS_FUNCTIONS,
	PPROF_MAPPING_FIELDS
};

enum {
	PPROF_LOCATION_MAPPING = 2,
	PPROF_LOCATION_ADDRESS,
	PPROF_LOCATION_LINE,
	PPROF_LOCATION_FIELDS
};
enum {
	PPROF_FUNCTION_NAME = 2,
	PPROF_FUNCTION_SYSTEM_NAME,
	PPROF_FUNCTION_FILE,
	PPROF_FUNCTION_FIELDS
};

bool kc_pprof_sniff(const struct kc_input *input);
int kc_pprof_read(struct kc_profile *profile, const struct kc_input *input,
		  struct kc_error *error);

/*
 * The prefix of a pprof comment that holds what the format has no field for.
 * The prefix is followed by five values of one event: its period, its enum
 * kc_tally (profile/profile.h), its lost samples, its lost weight and its name.
 */
#define PPROF_EVENT_COMMENT "kcollect event "

/*
 * The prefix of a pprof comment that names an event whose number of samples is
 * unknown.
 */
#define PPROF_UNCOUNTED_COMMENT "kcollect uncounted "

/*
 * pprof has no field for a frame's kind, such as kernel or JIT. So a binary
 * gets one mapping for each kind, and the mapping's memory_limit encodes the
 * kind: the limit is @kind pages below the top of the address space. pprof
 * keeps such mappings apart when it merges, and never displays the limit.
 */
#define PPROF_PAGE 4096ULL
#define PPROF_KIND_LIMIT(kind) (UINT64_MAX - PPROF_PAGE * (kind))

/*
 * @total sums the samples that have the same event, thread, stack and
 * attributes. Returns the count that is written beside its weight: the number
 * of samples or, for allocations, the estimated number of objects.
 */
u64 kc_pprof_count(const struct kc_profile *profile,
		   const struct kc_total *total);

#endif
