/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Adds processes to those being sampled, the targets, after sampling has begun.
 */
#ifndef KC_PIPELINE_LATE_TARGETS_H
#define KC_PIPELINE_LATE_TARGETS_H

#include <pthread.h>

#include "base/vec.h"
#include "pipeline/tracker.h"

struct kc_late_target {
	u32 pid;
	u64 due;
};

/*
 * The processes that are waiting to become targets. Zero the struct, initialize
 * @lock, and free @pending and @members at the end.
 */
struct kc_late_targets {
	pthread_mutex_t lock;
	/* The waiting processes, earliest @due first. */
	KC_VEC(struct kc_late_target) pending;
	/* The cgroup's pids at the last poll, and when to poll again. */
	struct kc_ids members;
	u64 poll_at;
};

/*
 * Queues @pid to become a target after a short delay. A process that is a
 * target by then is left as it is: the delay lets kcollect see whether a target
 * forked @pid, which would otherwise be sampled twice. Any thread may call
 * this.
 */
void kc_late_targets_add(struct kc_late_targets *late, u32 pid);
/*
 * Queues the processes that have joined the cgroup at @folder. The thread that
 * reads samples from the kernel calls this after each read. A call before
 * @late->poll_at does nothing.
 */
void kc_late_targets_poll(struct kc_late_targets *late, const char *folder);
/*
 * Makes each queued process that was due by @drained_at a target of both
 * @source, which samples it, and @tracker, which follows its forks and exits.
 * Its descendants are queued in turn, except with --no-children. The thread
 * that reads @source calls this after each read; @drained_at is when that read
 * began.
 */
void kc_late_targets_attach(struct kc_late_targets *late,
			    struct kc_source *source,
			    struct kc_tracker *tracker, u64 drained_at);

#endif
