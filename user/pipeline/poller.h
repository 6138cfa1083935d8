/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Polls the threads of the targets (the profiled processes) in /proc, for the
 * off-CPU waits that can be seen without the kernel module: uninterruptible
 * sleeps, file locks, run queues and CPU quotas. What it finds becomes records
 * (struct kc_polled_wait), which a saved recording replays like any others. The
 * poller runs on the thread that drains the kernel's ring buffers.
 *
 * A round polls every thread once. With many threads, a round takes several
 * calls of kc_poller_poll(), so each thread is polled less often.
 */
#ifndef KC_PIPELINE_POLLER_H
#define KC_PIPELINE_POLLER_H

#include "source/source.h"

struct kc_poller;

struct kc_poller *kc_poller_create(const struct kc_request *request);
/* @poller may be NULL. */
void kc_poller_destroy(struct kc_poller *poller);

/* Whether the last round has ended, and it is time for another. */
bool kc_poller_is_due(const struct kc_poller *poller);
/* Starts a round. @pids are the processes that are targets just now. */
void kc_poller_begin_round(struct kc_poller *poller, const struct kc_ids *pids);
/*
 * Polls more threads of the current round. The CPU time that this uses is
 * limited to a few percent of the elapsed time.
 */
void kc_poller_poll(struct kc_poller *poller);
/*
 * Puts the records of waits up to @time into @sink. The poller holds its
 * records until this call so that they can be merged in order of time with the
 * kernel's records, which arrive late. Otherwise a wait could reach @sink
 * before the record of an earlier exec or renaming of its thread.
 */
void kc_poller_release(struct kc_poller *poller, u64 time,
		       struct kc_record_sink *sink);

#endif
