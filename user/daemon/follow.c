// SPDX-License-Identifier: GPL-2.0-only
/*
 * Implements --follow: finds the new instances of a profiled program when it
 * restarts. The target processes are those that match --name, or that are in
 * the profiled cgroup if it is a v1 cgroup. An instance is a target process
 * whose parent is not a target.
 */
#include "daemon/follow.h"

#include <sys/stat.h>

#include "process/procfs.h"

/*
 * A search for instances reads all of /proc. To limit the cost, the next search
 * waits at least this many times the CPU time of the last one.
 */
#define SCAN_TIME_RATIO 100

/*
 * Whether the parent of @pid is in @found->pids too. Such a child, like a
 * worker process that a server forks, is not a new instance, and is sampled
 * from its fork anyway. With @found->no_children the result is always false,
 * since children are then not sampled along with their parent.
 */
static bool is_child_of_target(const struct kc_request *found, u32 pid)
{
	struct kc_proc_status status;

	return !found->no_children && !kc_proc_status(pid, &status) &&
	       kc_ids_has(&found->pids, status.parent);
}

/* Remembers the instances among @found->pids, and returns how many are new. */
static size_t count_instances(struct kc_follower *follower,
			      const struct kc_request *found)
{
	struct kc_ids known __cleanup(kc_ids_free) = follower->instances;
	size_t count = 0;

	follower->instances = (struct kc_ids){};
	kc_vec_for_each(pid, &found->pids) {
		bool is_new = !kc_ids_has(&known, *pid);

		if (is_new && is_child_of_target(found, *pid))
			continue;
		*kc_vec_add(&follower->instances) = *pid;
		count += is_new;
	}
	return count;
}

ino_t kc_cgroup_inode(const struct kc_request *request)
{
	struct stat status;

	return request->cgroup && !stat(request->cgroup, &status) ?
		       status.st_ino :
		       0;
}

void kc_follower_begin(struct kc_follower *follower,
		       const struct kc_request *request)
{
	size_t started = request->cgroup ? 1 :
					   count_instances(follower, request);

	if (follower->timer.period)
		follower->restarts += started;
	else
		follower->timer = (struct kc_timer){ KC_SEARCH_NS,
						     kc_now() + KC_SEARCH_NS };
}

bool kc_follower_add_instances(struct kc_follower *follower, struct kc_run *run,
			       struct kc_buffer *text)
{
	struct kc_request found __cleanup(kc_request_free) = {};
	u64 cpu_before = kc_clock_ns(CLOCK_THREAD_CPUTIME_ID), cost;
	struct kc_error error;
	size_t started;

	/*
	 * request.cgroup is set only for cgroup v2. Such a cgroup needs no
	 * search, since the kernel itself samples each process that joins it.
	 */
	if (run->settings->request.cgroup ||
	    !kc_timer_expired(&follower->timer))
		return false;
	kc_targets_resolve(&run->settings->targets, &found, text, true, &error);
	cost = kc_clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before;
	follower->timer.due =
		max(follower->timer.due, kc_now() + SCAN_TIME_RATIO * cost);
	kc_vec_for_each(pid, &found.pids)
		kc_run_add_process(run, *pid);
	started = count_instances(follower, &found);
	follower->restarts += started;
	return started;
}
