/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The perf events that sample for one struct kc_request (source/source.h),
 * which lists the events and the tasks to profile.
 *
 * A per-CPU event samples whichever thread runs on its CPU. A per-thread event
 * is inherited by new threads, and each copy starts a full period anew, so it
 * never samples a thread that lives for less than one period.
 */
#ifndef KC_SOURCE_PERF_EVENTS_H
#define KC_SOURCE_PERF_EVENTS_H

#include "base/map.h"
#include "source/perf/rings.h"
#include "source/source.h"

struct kc_perf_event {
	int fd;
	u32 event; /* index into the events of struct kc_request */
};

/*
 * The set of open events. Before use, zero the struct, and set @request, @rings
 * and @has_sideband.
 */
struct kc_perf_events {
	const struct kc_request *request;
	const struct kc_rings *rings;
	/*
	 * Whether we may open system-wide events, and so have separate ring
	 * buffers for side-band records (mappings, forks and exits).
	 */
	bool has_sideband;

	/* Each struct kc_perf_event, by its PERF_EVENT_IOC_ID. */
	struct kc_map by_id;
	struct kc_map threads; /* the tids that events were opened for */
	/*
	 * Masks with a bit for each event of @request. The bit is set in
	 * @on_some_cpu if at least one CPU has a counter for the event, and in
	 * @off_some_cpu if at least one CPU lacks such a counter. Both can be
	 * set on a machine with several kinds of cores.
	 */
	u32 on_some_cpu, off_some_cpu;
	bool is_enabled;
	bool without_kernel; /* sampling in the kernel was refused */
	bool without_lost;   /* this kernel lacks PERF_FORMAT_LOST */
	/*
	 * Set if a thread may have started while events were being opened, in
	 * which case it can have both its own events and inherited ones.
	 */
	bool may_overlap;
};

int kc_perf_events_open(struct kc_perf_events *events, struct kc_error *error);
/*
 * Opens the per-thread events, if any, for one more process. -EACCES if we may
 * not sample that process.
 */
int kc_perf_events_add_process(struct kc_perf_events *events, u32 pid,
			       struct kc_error *error);
/* In the next two functions, @index is the event's index in the request. */
bool kc_perf_is_per_cpu(const struct kc_perf_events *events, u32 index);
u64 kc_perf_period(const struct kc_perf_events *events, u32 index);

void kc_perf_events_enable(struct kc_perf_events *events, bool enable);
struct kc_perf_reading {
	u64 count, enabled, counted;
	/* The number of lost records; always 0 before Linux 6.0. */
	u64 lost;
};

/* Adds the readings of all descriptors to @sums, by event. */
void kc_perf_events_read(struct kc_perf_events *events,
			 struct kc_perf_reading sums[KC_MAX_EVENTS]);
void kc_perf_events_close(struct kc_perf_events *events);

/* True only if the kernel says that it has no counter for @event. */
bool kc_perf_lacks(const struct kc_event *event);

/* Explains in @error why perf_event_open(2) failed with the negative @err. */
int kc_perf_explain(int err, struct kc_error *error);

#endif
