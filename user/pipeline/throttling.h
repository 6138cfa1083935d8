/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Warns if a CPU quota throttles the targets (the profiled processes) during a
 * live run (one recording), since CPU samples cannot show that time. The
 * warnings are records (struct kc_note_record), so a replay has them too.
 */
#ifndef KC_PIPELINE_THROTTLING_H
#define KC_PIPELINE_THROTTLING_H

#include "process/quota.h"
#include "source/source.h"

/* The targets' CPU quotas, and their throttling so far. Zero it before use. */
struct kc_throttle_watch {
	struct kc_quotas quotas;
	u64 began, marked_at, read_at;
	unsigned int early_notes;
};

/*
 * Finds the quotas of the targets, @pids, and updates each quota's throttled
 * time. Call this at the start, and about once a second.
 */
void kc_throttle_watch_read(struct kc_throttle_watch *watch,
			    const struct kc_request *request,
			    const struct kc_ids *pids);
/*
 * Warns of recent throttling, for the sake of output files that are written
 * before the run ends.
 */
void kc_throttle_watch_note_recent(struct kc_throttle_watch *watch,
				   struct kc_record_sink *sink);
/* Warns of the throttling over the whole run. */
void kc_throttle_watch_finish(const struct kc_throttle_watch *watch,
			      struct kc_record_sink *sink);

#endif
