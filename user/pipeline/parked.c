// SPDX-License-Identifier: GPL-2.0-only
/*
 * Makes samples of the event "wall" (wall-clock time) from parked tasks:
 * goroutines and virtual threads that are on no thread. A poll reads a
 * process's tasks from its memory, and weights each by the time since the
 * previous poll.
 */
#include "pipeline/parked.h"

#include <stdio.h>

#include "base/clock.h"
#include "profile/attributes.h"

#define LEAST_INTERVAL_NS (90 * NSEC_PER_MSEC)
/*
 * The time between polls, for each task that the last poll read. Reading a task
 * takes about 10 us, so this keeps polling near 2% of a CPU. The real cost is
 * not measured, since the replay of a recording must poll at the same times as
 * the live run.
 */
#define INTERVAL_PER_TASK_NS 500000ULL

/* One poll of one process. */
struct poll {
	struct kc_parked_sink sink;
	struct kc_worker *worker;
	struct kc_process *process;
	u32 event;
	u32 cgroup_labels;
	u64 interval; /* the weight of one task: the time since the last poll */
	/*
	 * Tasks with the same stack and attributes share one sample, so that
	 * the profile has fewer timestamped samples to store.
	 */
	KC_VEC(struct kc_profile_sample) samples;
};

static u32 stack_of(struct poll *poll, const struct kc_parked_task *task)
{
	struct kc_frame_table *frames = &poll->worker->frames;
	struct kc_profile *profile = frames->profile;
	struct kc_walk *walk = poll->sink.walk;
	char leaf[128];
	u32 stack = 0;

	if (task->end != KC_STEP_ROOT)
		stack = kc_push_marker(
			profile, 0,
			task->end == KC_STEP_BROKEN ? KC_BROKEN : KC_TRUNCATED);
	if (frames->symbolizer->offsets)
		kc_frame_table_mark_calls(frames, walk->frames, walk->at.depth);
	for (u32 i = walk->at.depth; i--;)
		stack = kc_intern_stack(profile, stack, walk->frames[i]);
	snprintf(leaf, sizeof(leaf), "[" KC_STATE_PARKED "%s%.100s]",
		 task->reason ? ": " : "", task->reason ?: "");
	return kc_push_marker(profile, stack, leaf);
}

static u32 attributes_of(struct poll *poll, const struct kc_parked_task *task)
{
	struct kc_profile *profile = poll->worker->profile;
	u32 set = poll->cgroup_labels;

	if (task->labels)
		set = kc_labels_add(&poll->worker->frames, set, task->labels);
	set = kc_with_text(profile, set, KC_STATE, KC_STATE_PARKED);
	return task->reason ? kc_with_text(profile, set, KC_WAIT_REASON,
					   task->reason) :
			      set;
}

static void take(struct kc_parked_sink *sink, const struct kc_parked_task *task)
{
	struct poll *poll = container_of(sink, struct poll, sink);
	struct kc_profile_sample sample = { .key.event = poll->event,
					    .time = poll->worker->reached,
					    .weight = poll->interval *
						      task->count,
					    .cpu = KC_NO_CPU };

	sample.key.thread = kc_intern_thread(poll->worker->profile,
					     poll->process->pid, 0, task->group,
					     poll->process->name);
	sample.key.stack = stack_of(poll, task);
	sample.key.attributes = attributes_of(poll, task);
	kc_vec_for_each(other, &poll->samples) {
		if (!memcmp(&other->key, &sample.key, sizeof(sample.key))) {
			other->weight += sample.weight;
			return;
		}
	}
	*kc_vec_add(&poll->samples) = sample;
}

/*
 * Adds the parked tasks of one process to the profile. Returns the cost, as a
 * number of tasks read.
 */
static u32 poll_target(struct kc_worker *worker, struct kc_target *target,
		       u32 event, u64 now)
{
	struct kc_process *process = &target->process;
	u64 since = max(max(worker->polled_at, process->exec_time),
			worker->config->setup->header.time);
	struct poll poll = {
		.sink = { take, worker->sample.walk, &target->rules },
		.worker = worker,
		.process = process,
		.event = event,
		.cgroup_labels =
			kc_labels_of_process(&worker->labels, process->pid),
		.interval = now - since,
	};
	u32 tasks;

	if (since >= now)
		return 0;
	process->time = now;
	tasks = kc_runtimes_poll_parked(&target->runtimes, &poll.sink);
	kc_vec_for_each(sample, &poll.samples)
		kc_profile_add(worker->profile, sample);
	kc_vec_free(&poll.samples);
	return tasks;
}

void kc_poll_parked(struct kc_worker *worker, u64 now)
{
	const struct kc_setup_record *setup = worker->config->setup;
	struct kc_target *target;
	u64 tasks = 0;
	u32 wall = 0;

	while (wall < setup->event_count &&
	       setup->events[wall].role != KC_ROLE_WALL)
		wall++;
	if (wall == setup->event_count || !worker->env.is_first_worker ||
	    now < worker->next_poll)
		return;
	kc_map_for_each(target, &worker->targets)
		tasks += poll_target(worker, target, worker->env.events[wall],
				     now);
	worker->polled_at = now;
	worker->next_poll =
		now + max(LEAST_INTERVAL_NS, tasks * INTERVAL_PER_TASK_NS);
}
