/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a perf.data file says about its events, its machine and its build ids.
 * A file has that in its header, and the output to a pipe in records.
 */
#ifndef KC_SOURCE_PERFDATA_HEADER_H
#define KC_SOURCE_PERFDATA_HEADER_H

#include "source/perfdata/data.h"

/* The types that the perf tool adds, and those that older headers lack. */
enum kc_perf_record_type {
	KC_PERF_KSYMBOL = 17,
	KC_PERF_CALLCHAIN_DEFERRED = 22,
	KC_PERF_FIRST_TOOL_TYPE = 64,
	KC_PERF_ATTR = 64,
	KC_PERF_TRACING_DATA = 66,
	KC_PERF_BUILD_ID = 67,
	KC_PERF_FINISHED_ROUND = 68,
	KC_PERF_AUXTRACE = 71,
	KC_PERF_EVENT_UPDATE = 78,
	KC_PERF_FEATURE = 80,
	KC_PERF_COMPRESSED = 81,
	KC_PERF_COMPRESSED2 = 83,
};

/* Reads the header of @data->file, and finds @data->records. */
int kc_perf_read_header(struct kc_perf_data *data, struct kc_error *error);
/* Takes a record that stands for a part of the header, and ignores others. */
void kc_perf_take_header_record(struct kc_perf_data *data,
				const struct perf_event_header *record);

#endif
