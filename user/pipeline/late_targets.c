// SPDX-License-Identifier: GPL-2.0-only
/* Adds targets, the processes to be sampled, after sampling has begun. */
#include "pipeline/late_targets.h"

#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "base/tasks.h"
#include "process/cgroup.h"

/*
 * A target's child inherits the target's perf events, and would be sampled
 * twice if it were added too. So a process is added only after this delay,
 * which gives struct kc_tracker time to see the fork and list the child as a
 * target.
 */
#define FORK_DELAY_NS (100 * NSEC_PER_MSEC)
#define POLL_INTERVAL_NS (200 * NSEC_PER_MSEC)

void kc_late_targets_add(struct kc_late_targets *late, u32 pid)
{
	pthread_mutex_lock(&late->lock);
	*kc_vec_add(&late->pending) =
		(struct kc_late_target){ pid, kc_now() + FORK_DELAY_NS };
	pthread_mutex_unlock(&late->lock);
}

void kc_late_targets_poll(struct kc_late_targets *late, const char *folder)
{
	struct kc_ids members = {};

	if (kc_now() < late->poll_at)
		return;
	kc_cgroup_members(folder, &members);
	kc_vec_for_each(pid, &members)
		if (!kc_ids_has(&late->members, *pid))
			kc_late_targets_add(late, *pid);
	kc_ids_free(&late->members);
	late->members = members;
	late->poll_at = kc_now() + POLL_INTERVAL_NS;
}

static void take_due(struct kc_late_targets *late, u64 now, struct kc_ids *due)
{
	size_t kept = 0;

	pthread_mutex_lock(&late->lock);
	kc_vec_for_each(target, &late->pending) {
		if (target->due <= now)
			*kc_vec_add(due) = target->pid;
		else
			late->pending.items[kept++] = *target;
	}
	late->pending.count = kept;
	pthread_mutex_unlock(&late->lock);
}

static bool attach(struct kc_source *source, struct kc_tracker *tracker,
		   u32 pid)
{
	struct kc_error error = {};
	struct kc_task_stat stat;
	int err;

	if (kc_map_get(&tracker->processes, pid) ||
	    kc_process_stat(pid, &stat) || stat.has_exited)
		return false;
	err = source->ops->add_process(source, pid, &error);
	if (!err)
		kc_tracker_add(tracker, pid, kc_now());
	else if (err != -ESRCH)
		kc_put_note(
			tracker->next,
			error.remedy[0] ?
				error.remedy :
				"run kcollect as root, or on fewer processes",
			"the new process %u was not sampled: %s", pid,
			error.cause[0] ? error.cause : strerror(-err));
	return !err;
}

void kc_late_targets_attach(struct kc_late_targets *late,
			    struct kc_source *source,
			    struct kc_tracker *tracker, u64 drained_at)
{
	struct kc_ids due __cleanup(kc_ids_free) = {};
	struct kc_ids family __cleanup(kc_ids_free) = {};
	struct kc_ids descendants __cleanup(kc_ids_free) = {};

	take_due(late, drained_at, &due);
	kc_vec_for_each(pid, &due)
		if (attach(source, tracker, *pid))
			*kc_vec_add(&family) = *pid;
	if (!family.count || tracker->no_children)
		return;
	kc_find_descendants(&family, &descendants);
	kc_vec_for_each(pid, &descendants)
		kc_late_targets_add(late, *pid);
}
