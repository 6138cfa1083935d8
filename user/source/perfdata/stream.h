/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads the records of a perf.data file, and unpacks those of "perf record -z".
 */
#ifndef KC_SOURCE_PERFDATA_STREAM_H
#define KC_SOURCE_PERFDATA_STREAM_H

#include "source/perfdata/data.h"

struct kc_perf_visitor {
	/*
	 * @record is complete and aligned. If it is @in_file, it is valid for
	 * as long as the file is, and otherwise only during the call.
	 */
	void (*visit)(struct kc_perf_visitor *visitor,
		      const struct perf_event_header *record, bool in_file);
};

/*
 * Visits each record in the order of the file, unless @data->exceeded gets set.
 * Returns 0, or the offset in the file from which on it is damaged or missing.
 */
size_t kc_perf_visit_records(struct kc_perf_data *data,
			     struct kc_perf_visitor *visitor);

#endif
