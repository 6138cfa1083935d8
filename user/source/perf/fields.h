/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds the fields of perf's records. Which fields a record has depends on the
 * attributes of its event. The record is untrusted, as it may come from a file.
 */
#ifndef KC_SOURCE_PERF_FIELDS_H
#define KC_SOURCE_PERF_FIELDS_H

#include "source/perf/ring.h"

/* A PERF_RECORD_SAMPLE. A field that the sample lacks is zero, or empty. */
struct kc_perf_fields {
	u16 cpu_mode; /* PERF_RECORD_MISC_USER and so on */
	u32 pid, tid;
	u32 cpu; /* UINT32_MAX if the sample lacks it */
	u64 ip, time;
	u64 period; /* that of the attributes, if the sample lacks it */
	/*
	 * With PERF_SAMPLE_READ, the counters of the event's group; see
	 * kc_perf_next_counter().
	 */
	struct kc_reader counters;
	struct kc_reader callchain;
	u64 regs_abi;
	struct kc_reader regs; /* one for each bit of sample_regs_user */
	struct kc_reader stack;
	u64 stack_room; /* how much of the stack the record had room for */
};

/* Returns false if @record is too short for its fields. */
bool kc_perf_parse_sample(struct kc_perf_fields *fields,
			  const struct perf_event_header *record,
			  const struct perf_event_attr *attr);

/* Takes the next counter out of @counters. Returns false after the last. */
bool kc_perf_next_counter(struct kc_reader *counters,
			  const struct perf_event_attr *attr, u64 *id,
			  u64 *value);

/*
 * These give the id of the event that wrote a record of the kernel's, and that
 * record's time; or 0 if it lacks them. All events of a recording have the id
 * in the same place, so for the first function @attr may be that of any.
 */
u64 kc_perf_record_id(const struct perf_event_header *record,
		      const struct perf_event_attr *attr);
u64 kc_perf_record_time(const struct perf_event_header *record,
			const struct perf_event_attr *attr);

#endif
