/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Puts records into the queues of the workers, the threads that unwind samples,
 * and into the file of --save-raw. A sample goes to one worker, chosen by its
 * tid (by its pid for --leaks). A side-band record, such as a mapping or an
 * exit, goes to all workers. Samples that a full queue cannot take are counted,
 * and the count is queued later as a record of lost samples.
 */
#ifndef KC_PIPELINE_DISPATCH_H
#define KC_PIPELINE_DISPATCH_H

#include "pipeline/queue.h"
#include "profile/profile.h"
#include "record/loss.h"
#include "record/rawfile.h"

#define KC_MAX_WORKERS 64

/*
 * Distributes the records that are put into @sink. Set the fields above @sink,
 * and call kc_dispatcher_init(). The dispatcher then belongs to the thread that
 * drains the ring buffers, but any thread may read @samples, @latest and @loss.
 */
struct kc_dispatcher {
	const struct kc_setup_record *setup;
	/* The file of --save-raw, or NULL. */
	struct kc_raw_writer *raw;
	/* For a replay, how long to wait for room in a queue; 0 when live. */
	u64 replay_timeout_ns;
	struct kc_queue *queues[KC_MAX_WORKERS];
	unsigned int count;

	struct kc_record_sink sink;
	/*
	 * What has been lost, but not yet reported to the workers: the samples
	 * of each event, and the records of allocations and frees for --leaks.
	 */
	struct kc_cost dropped[KC_MAX_EVENTS];
	struct kc_lost_blocks dropped_blocks;
	u32 dropped_hits; /* added to the kernel's count in later probe hits */
	/*
	 * Set for a worker that hangs with a full queue. It gets no samples or
	 * side-band records until it has room again.
	 */
	bool is_disconnected[KC_MAX_WORKERS];

	atomic_ullong samples;
	/* The timestamp of the last sample, or of the recording's end. */
	atomic_ullong latest;
	struct kc_loss loss;
};

void kc_dispatcher_init(struct kc_dispatcher *dispatcher);
/*
 * Lets the workers see what has been queued. @is_last says that no records will
 * follow. Returns true if a hung worker (see @is_disconnected) gets records
 * again, and so must be sent all mappings and cgroups anew.
 */
bool kc_dispatcher_flush(struct kc_dispatcher *dispatcher, bool is_last);

#endif
