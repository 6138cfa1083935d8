/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Puts the records of a perf.data file in order of time. perf writes them in
 * rounds, in each of which it empties one CPU's ring buffer after the other.
 */
#ifndef KC_SOURCE_PERFDATA_ROUNDS_H
#define KC_SOURCE_PERFDATA_ROUNDS_H

#include "source/perfdata/data.h"

struct kc_perf_ordered {
	/* @time is 0 if @record has none. @record is valid during the call. */
	void (*take)(struct kc_perf_ordered *self,
		     const struct perf_event_header *record, u64 time);
};

/* As kc_perf_visit_records(), for the kernel's types of record alone. */
size_t kc_perf_visit_in_order(struct kc_perf_data *data,
			      struct kc_perf_ordered *receiver);

#endif
