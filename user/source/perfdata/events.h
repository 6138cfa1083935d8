/* SPDX-License-Identifier: GPL-2.0-only */
/* The events of a perf.data file, and which of them a record belongs to. */
#ifndef KC_SOURCE_PERFDATA_EVENTS_H
#define KC_SOURCE_PERFDATA_EVENTS_H

#include "source/perfdata/data.h"

/*
 * @attr holds a struct perf_event_attr of any version, and @ids the ids of the
 * event's copies on each CPU or thread.
 */
void kc_perf_add_event(struct kc_perf_data *data, struct kc_reader attr,
		       struct kc_reader ids);
/* Does nothing if @name is NULL or empty. */
void kc_perf_name_event(struct kc_perf_data_event *event, const char *name);

/* The event of one of the kernel's records, or NULL. */
struct kc_perf_data_event *
kc_perf_event_of(const struct kc_perf_data *data,
		 const struct perf_event_header *record);

/*
 * Receives samples. With "perf record -e '{a,b}:S'", one record has the
 * counters of a whole group, and is a sample of each that has risen.
 */
struct kc_perf_sample_sink {
	void (*put)(struct kc_perf_sample_sink *sink,
		    struct kc_perf_data_event *event,
		    const struct kc_perf_fields *sample,
		    const struct perf_event_attr *layout);
	struct kc_map counters; /* their last values; free() each */
	u64 malformed;
};

void kc_perf_split_sample(struct kc_perf_data *data,
			  const struct perf_event_header *record,
			  struct kc_perf_sample_sink *sink);

#endif
