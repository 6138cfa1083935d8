// SPDX-License-Identifier: GPL-2.0-only
/*
 * Follows the forks, execs and exits of the targets, the processes being
 * profiled, in the stream of records. If records were lost, a rescan reads
 * every target's threads and mappings from /proc again.
 */
#include "pipeline/tracker.h"

#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "base/tasks.h"
#include "process/cgroup.h"
#include "process/procfs.h"

/*
 * The least time between rescans. Records are lost when kcollect is behind, and
 * it must not then spend its time in /proc.
 */
#define RESCAN_INTERVAL_NS (250 * NSEC_PER_MSEC)
/*
 * The kernel's records are assumed to arrive within this time. Waits found by
 * polling /proc are held back this long, so that they do not overtake earlier
 * records from the kernel.
 */
#define SOURCE_LAG_NS (200 * NSEC_PER_MSEC)

/*
 * This key in a process's map of threads says that a rescan has found the
 * process gone.
 */
#define FOUND_GONE 0

/*
 * If a cgroup's Kubernetes pod or container name is not known yet, the cgroup
 * is looked up again, first after this delay. The delay then doubles each time,
 * because some cgroups, such as a pod's sandbox, never get a name.
 */
#define NAMING_DELAY_NS (50 * NSEC_PER_MSEC)

/* When a cgroup was first looked up, and when to do so again. */
struct cgroup_lookup {
	u64 first, next;
};

static void free_threads(void *threads)
{
	if (threads)
		kc_map_free(threads, NULL);
	free(threads);
}

/* After a fork or an exec, a process has just one thread. */
static void begin_process(struct kc_tracker *tracker, u32 pid)
{
	struct kc_map *threads = kc_new(struct kc_map);

	tracker->births++;
	kc_map_put(threads, pid, threads);
	/*
	 * Forget the process's cgroup, which may have changed: a process enters
	 * a container just before an exec.
	 */
	free(kc_map_remove(&tracker->cgroups, kc_cgroup_key(0, pid)));
	free(kc_map_remove(&tracker->cgroups, kc_process_cgroup_key(pid)));
	free_threads(kc_map_put(&tracker->processes, pid, threads));
}

static void end_process(struct kc_tracker *tracker, u32 pid, u64 time)
{
	struct kc_task_record end = { .header = { .type = KC_RECORD_PROCESS_END,
						  .time = time },
				      .pid = pid };

	free_threads(kc_map_remove(&tracker->processes, pid));
	free(kc_map_remove(&tracker->cgroups, kc_cgroup_key(0, pid)));
	free(kc_map_remove(&tracker->cgroups, kc_process_cgroup_key(pid)));
	kc_put_task(tracker->next, &end, "");
}

static int scan(struct kc_tracker *tracker, u32 pid, u64 time)
{
	if (!kc_source_would_hang(tracker->reader, pid))
		return kc_proc_scan(pid, time, &tracker->sink);

	tracker->rescan_due = true;
	kc_put_note(
		tracker->next, "start before the stall to get them",
		"process %u had its mmap_lock held, so user frames were missing until it let go",
		pid);
	return 0;
}

int kc_tracker_add(struct kc_tracker *tracker, u32 pid, u64 time)
{
	begin_process(tracker, pid);
	return scan(tracker, pid, time);
}

bool kc_tracker_has_live_process(const struct kc_tracker *tracker)
{
	struct kc_ids pids __cleanup(kc_ids_free) = {};
	struct kc_task_stat stat;

	pids = kc_ids_of(&tracker->processes);
	kc_vec_for_each(pid, &pids)
		if (!kc_process_stat(*pid, &stat) && !stat.has_exited)
			return true;
	return false;
}

void kc_tracker_begin_coverage(struct kc_tracker *tracker)
{
	struct kc_ids pids __cleanup(kc_ids_free) = {};

	pids = kc_ids_of(&tracker->processes);
	kc_coverage_begin(&tracker->coverage, &pids, tracker->next);
}

void kc_tracker_check_coverage(struct kc_tracker *tracker, bool now)
{
	struct kc_ids pids __cleanup(kc_ids_free) = {};

	if (!now && !kc_coverage_is_due(&tracker->coverage))
		return;
	pids = kc_ids_of(&tracker->processes);
	kc_coverage_check(&tracker->coverage, &pids, tracker->next);
}

void kc_tracker_poll_waits(struct kc_tracker *tracker)
{
	struct kc_ids pids __cleanup(kc_ids_free) = {};

	if (!tracker->poller)
		return;
	kc_poller_release(tracker->poller, kc_now() - SOURCE_LAG_NS,
			  &tracker->sink);
	if (kc_poller_is_due(tracker->poller)) {
		pids = kc_ids_of(&tracker->processes);
		kc_poller_begin_round(tracker->poller, &pids);
	}
	kc_poller_poll(tracker->poller);
}

static noinline void rescan(struct kc_tracker *tracker, u64 time)
{
	struct kc_ids pids __cleanup(kc_ids_free) = {};

	tracker->rescan_due = false;
	tracker->rescanned_at = time;
	pids = kc_ids_of(&tracker->processes);
	kc_vec_for_each(pid, &pids) {
		struct kc_map *threads = kc_map_get(&tracker->processes, *pid);

		/*
		 * The ring buffers may still hold samples of a process that has
		 * just gone, so the process is ended only by the second rescan
		 * that misses it.
		 */
		if (scan(tracker, *pid, time) == -ESRCH &&
		    kc_map_put(threads, FOUND_GONE, threads))
			end_process(tracker, *pid, time);
	}
}

void kc_tracker_repeat(struct kc_tracker *tracker)
{
	tracker->rescan_due = true;
	tracker->rescanned_at = 0;
	kc_map_free(&tracker->cgroups, free);
}

static void follow_task(struct kc_tracker *tracker,
			const struct kc_task_record *task)
{
	bool is_child = task->header.type == KC_RECORD_FORK &&
			task->pid == task->tid;
	struct kc_map *threads = kc_map_get(
		&tracker->processes, is_child ? task->parent_pid : task->pid);

	if (is_child && tracker->no_children)
		return;
	/*
	 * With --all or --cgroup, any process becomes a target at its exec,
	 * since the records of all its mappings then follow.
	 */
	if (!threads && !(tracker->wide &&
			  task->header.type == KC_RECORD_EXEC && task->pid))
		return;
	tracker->next->put(tracker->next, &task->header);
	if (threads && task->header.type == KC_RECORD_EXIT) {
		kc_map_remove(threads, task->tid);
		if (threads->count == !!kc_map_get(threads, FOUND_GONE))
			end_process(tracker, task->pid, task->header.time);
	} else if (task->pid == task->tid || !threads) {
		begin_process(tracker, task->pid);
	} else {
		kc_map_put(threads, task->tid, threads);
	}
}

/*
 * Sends a record with the path and the Kubernetes names of @sample's cgroup.
 * @key identifies the cgroup in that record: it is the cgroup's id, or is made
 * from the pid (see kc_cgroup_key()). If @is_repeat, the record is sent only if
 * the pod's name is known. Returns false if a Kubernetes name is missing and
 * may yet appear.
 */
static noinline bool describe_cgroup(struct kc_tracker *tracker, u64 key,
				     const struct kc_sample *sample,
				     bool is_repeat)
{
	char *path __autofree = kc_cgroup_path(sample->cgroup, sample->tid);
	struct kc_pod_names names;
	bool is_final;

	if (!path && key == sample->cgroup)
		path = kc_asprintf("[removed cgroup %llu]", key);
	if (!path || !strcmp(path, "/"))
		return true;
	is_final = kc_pod_identify(&tracker->logs, path, &names);
	/*
	 * @path may be the thread's current cgroup, and the thread may have
	 * entered a pod since @sample. That pod's names must not be given to
	 * the sample's cgroup.
	 */
	if (*names.pod && key == sample->cgroup && !kc_cgroup_has_id(path, key))
		*names.pod = '\0';
	if (!is_repeat || *names.pod)
		kc_put_cgroup(tracker->next, sample->header.time, key, path,
			      &names);
	return is_final;
}

static void look_up_cgroup(struct kc_tracker *tracker, u64 key,
			   const struct kc_sample *sample)
{
	struct cgroup_lookup *lookup = kc_map_get(&tracker->cgroups, key);
	u64 now = sample->header.time;

	/*
	 * If the sample has no cgroup id, the key is made from its pid. Skip
	 * such a key if the process has ended, since nothing would ever remove
	 * it from the map.
	 */
	if ((lookup && now < lookup->next) ||
	    (key != sample->cgroup &&
	     !kc_map_get(&tracker->processes, sample->pid)))
		return;
	lookup = kc_map_get_or_add(&tracker->cgroups, key, sizeof(*lookup));
	lookup->first = lookup->first ?: now;
	lookup->next = describe_cgroup(tracker, key, sample, lookup->next) ?
			       UINT64_MAX :
			       now + NAMING_DELAY_NS + (now - lookup->first);
}

static void follow_sample(struct kc_tracker *tracker,
			  const struct kc_sample *sample)
{
	if (tracker->rescan_due &&
	    sample->header.time >= tracker->rescanned_at + RESCAN_INTERVAL_NS)
		rescan(tracker, sample->header.time);
	/*
	 * Only targets are sampled, so an unknown process is a target whose
	 * fork record was lost.
	 */
	if (!(sample->header.flags & KC_SAMPLE_NO_USER) &&
	    !kc_map_get(&tracker->processes, sample->pid))
		kc_tracker_add(tracker, sample->pid, sample->header.time);
	look_up_cgroup(tracker, kc_cgroup_key(sample->cgroup, sample->pid),
		       sample);
	if (tracker->coverage.request &&
	    kc_request_waits(tracker->coverage.request))
		look_up_cgroup(tracker, kc_process_cgroup_key(sample->pid),
			       sample);
}

static void follow_polled_wait(struct kc_tracker *tracker,
			       const struct kc_polled_wait *wait)
{
	if (!kc_map_get(&tracker->processes, wait->pid))
		return;
	look_up_cgroup(tracker, kc_cgroup_key(0, wait->pid),
		       &(struct kc_sample){ .header = wait->header,
					    .pid = wait->pid,
					    .tid = wait->tid });
	tracker->coverage.has_polled_waits |= wait->duration > 0;
	tracker->next->put(tracker->next, &wait->header);
}

static void put(struct kc_record_sink *sink, const struct kc_record *record)
{
	struct kc_tracker *tracker =
		container_of(sink, struct kc_tracker, sink);

	if (record->type == KC_RECORD_POLLED_WAIT) {
		follow_polled_wait(tracker,
				   kc_record_as(record, struct kc_polled_wait));
		return;
	}
	if (tracker->poller && record->type != KC_RECORD_NOTE)
		kc_poller_release(tracker->poller, record->time, sink);
	kc_coverage_count(&tracker->coverage, record);
	switch (record->type) {
	case KC_RECORD_END:
		kc_coverage_finish(&tracker->coverage, record->time,
				   tracker->next);
		break;
	case KC_RECORD_SAMPLE:
		follow_sample(tracker, kc_record_as(record, struct kc_sample));
		break;
	case KC_RECORD_MAP:
		if (!kc_map_get(
			    &tracker->processes,
			    kc_record_as(record, struct kc_map_record)->pid))
			return;
		break;
	case KC_RECORD_FORK ... KC_RECORD_PROCESS:
		follow_task(tracker,
			    kc_record_as(record, struct kc_task_record));
		return;
	case KC_RECORD_RESCAN:
		tracker->rescan_due = true;
		return;
	}
	tracker->next->put(tracker->next, record);
}

static void put_ref(struct kc_record_sink *sink, const struct kc_sample *sample)
{
	struct kc_tracker *tracker =
		container_of(sink, struct kc_tracker, sink);

	kc_coverage_count(&tracker->coverage, &sample->header);
	follow_sample(tracker, sample);
	tracker->next->put_ref(tracker->next, sample);
}

static void copy_refs(struct kc_record_sink *sink)
{
	struct kc_record_sink *next =
		container_of(sink, struct kc_tracker, sink)->next;

	next->copy_refs(next);
}

void kc_tracker_init(struct kc_tracker *tracker, struct kc_record_sink *next)
{
	*tracker = (struct kc_tracker){ .sink = { put, put_ref, copy_refs },
					.next = next };
}

void kc_tracker_free(struct kc_tracker *tracker)
{
	kc_map_free(&tracker->processes, free_threads);
	kc_map_free(&tracker->cgroups, free);
	kc_kubelet_logs_free(&tracker->logs);
	kc_coverage_free(&tracker->coverage);
	kc_poller_destroy(tracker->poller);
}
