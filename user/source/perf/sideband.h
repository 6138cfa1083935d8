/* SPDX-License-Identifier: GPL-2.0-only */
/* perf's side-band records: mappings, forks, execs and exits. */
#ifndef KC_SOURCE_PERF_SIDEBAND_H
#define KC_SOURCE_PERF_SIDEBAND_H

#include "source/perf/ring.h"

/*
 * The preferred and the smallest size of a ring buffer that holds only
 * side-band records.
 */
#define KC_SIDEBAND_BYTES BIT(19)
#define KC_LEAST_SIDEBAND_BYTES BIT(16)

/*
 * Converts a side-band record to kcollect's format (record/record.h), and emits
 * it to @sink. A PERF_RECORD_LOST becomes a request to rescan /proc, since the
 * lost records may have announced mappings or tasks. Any other record is
 * ignored.
 */
void kc_sideband_convert(const struct perf_event_header *record, u64 time,
			 struct kc_record_sink *sink);

/* Emits to @sink a warning for the user that side-band records were lost. */
void kc_sideband_note_loss(struct kc_record_sink *sink);

struct kc_perf_fork {
	u32 pid, parent_pid;
	u32 tid, parent_tid;
};

struct kc_perf_name {
	u32 pid, tid;
	char name[];
};

/*
 * kc_perf_fork() returns the body of a FORK or EXIT record, and kc_perf_name()
 * the body of a COMM record.
 */
static inline const struct kc_perf_fork *
kc_perf_fork(const struct perf_event_header *record)
{
	return (const struct kc_perf_fork *)(record + 1);
}

static inline const struct kc_perf_name *
kc_perf_name(const struct perf_event_header *record)
{
	return (const struct kc_perf_name *)(record + 1);
}

#endif
