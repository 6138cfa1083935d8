/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Implements --follow, which keeps profiling a program or a cgroup (the target)
 * across its restarts. An instance is a process of the target whose parent does
 * not belong to the target: for example a server, but not the workers that the
 * server forks.
 */
#ifndef KC_DAEMON_FOLLOW_H
#define KC_DAEMON_FOLLOW_H

#include <sys/types.h>

#include "daemon/timer.h"
#include "pipeline/run.h"

#define KC_SEARCH_NS (500 * NSEC_PER_MSEC)

/* The state of --follow. Zero it, and free @instances afterwards. */
struct kc_follower {
	struct kc_timer timer; /* when to search for the target again */
	/* The pids of the instances that the last search found. */
	struct kc_ids instances;
	u64 restarts;
};

/*
 * Remembers which of the processes in @request are instances. Call it each time
 * that sampling starts. From the second call on, each new instance counts as a
 * restart.
 */
void kc_follower_begin(struct kc_follower *follower,
		       const struct kc_request *request);
/*
 * The inode number of @request->cgroup, or 0 if there is none. A changed number
 * reveals a restart, since systemd recreates a service's cgroup at each start.
 */
ino_t kc_cgroup_inode(const struct kc_request *request);
/*
 * If a search is due, adds the instances that have started since the last
 * search to @run, the recording in progress. If there are any, returns true,
 * with a description of all targets in @text.
 */
bool kc_follower_add_instances(struct kc_follower *follower, struct kc_run *run,
			       struct kc_buffer *text);

#endif
