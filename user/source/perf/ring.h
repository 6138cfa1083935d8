/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One CPU's perf ring buffer, read as a stream (record/order.h) of kcollect's
 * own records.
 */
#ifndef KC_SOURCE_PERF_RING_H
#define KC_SOURCE_PERF_RING_H

#include <linux/perf_event.h>

#include "base/reader.h"
#include "record/order.h"

/* Holds the callback that converts perf's records into kcollect's. */
struct kc_perf_reader {
	void (*convert)(struct kc_perf_reader *reader,
			const struct perf_event_header *record, u64 time,
			struct kc_record_sink *sink);
	/*
	 * A contiguous copy of a record that wraps around the end of a ring.
	 * Whoever owns the reader frees this buffer.
	 */
	struct kc_buffer unwrapped;
};

struct kc_perf_ring {
	struct kc_stream stream;
	struct kc_perf_reader *reader;
	int fd;
	u32 cpu;
	struct perf_event_mmap_page *control;
	const u8 *data;
	u64 size;
	u64 tail;
	bool system_wide;
};

/* Sets the clock and the sample fields that all events of a ring must share. */
void kc_perf_attr_init(struct perf_event_attr *attr);
/*
 * Makes @attr ask for side-band records: mappings, forks, thread names and
 * exits.
 */
void kc_perf_attr_track_tasks(struct perf_event_attr *attr);
/* Calls perf_event_open(2). Returns a descriptor, or a negative errno. */
int kc_perf_event_open(struct perf_event_attr *attr, int pid, int cpu,
		       unsigned long flags);

/*
 * Opens and maps a ring of @size bytes on @cpu. With @system_wide, the ring
 * receives the side-band records of every task on its CPU; without, only the
 * output of events that are redirected to it with PERF_EVENT_IOC_SET_OUTPUT.
 * Returns a negative errno on failure: -ENOMEM if a smaller @size might work.
 */
int kc_perf_ring_open(struct kc_perf_ring **ring, struct kc_perf_reader *reader,
		      u32 cpu, u64 size, bool system_wide);
void kc_perf_ring_close(struct kc_perf_ring *ring);

/* What follows a record's header. */
static inline struct kc_reader
kc_perf_body(const struct perf_event_header *record)
{
	return kc_reader_over(record + 1, record->size - sizeof(*record));
}

#endif
