// SPDX-License-Identifier: GPL-2.0-only
/*
 * The first half of the off-CPU analysis. It runs in each worker, a thread that
 * unwinds a share of the samples, and turns each sample into a struct
 * kc_sched_sample. Whenever the main thread merges the worker's profile into
 * its own, those structs are passed, with symbolized stacks, to the second
 * half: struct kc_offcpu, which sees the samples of all workers.
 */
#include "analysis/object.h"
#include "analysis/offcpu/offcpu.h"

/*
 * The most samples that a worker keeps between two merges. This many pile up
 * only if merging stops, as when the output blocks.
 */
#define MAX_SCHED_SAMPLES BIT(20)

struct collection {
	struct kc_analysis analysis;
	struct kc_sched_samples samples;
	/* By tid: the thread's id in its own pid namespace, as a u32. */
	struct kc_map inner_tids;
	struct kc_objects objects;
};

static struct collection *collection_of(struct kc_analysis *analysis)
{
	return container_of(analysis, struct collection, analysis);
}

static void read_futex(struct kc_sched_sample *sched,
		       const struct kc_sample_view *view)
{
	u64 address = sched->wait.syscall.args[0];

	/*
	 * Read word by word, since the words after the futex may lie in a page
	 * that could not be copied.
	 */
	for (size_t i = 0; i < ARRAY_SIZE(sched->futex); i++)
		kc_sample_read(view, address + i * sizeof(u32),
			       &sched->futex[i], sizeof(u32));
}

static void read_io_counts(struct kc_sched_sample *sched,
			   const struct kc_times *times)
{
	if (!times || !(times->header.flags & KC_TIMES_IO_COUNTS))
		return;
	sched->reads = times->reads;
	sched->writes = times->writes;
	sched->has_io_counts = true;
}

/*
 * Translates @tid into the pid namespace of @process, since that is how a lock
 * stores its holder's tid. @known caches the results.
 */
static u32 inner_tid(struct kc_map *known, const struct kc_process *process,
		     u32 tid)
{
	struct kc_proc_status status = process->access.status;

	if (status.inner_pid == status.pid)
		return tid;
	if (!kc_map_get(known, tid))
		kc_map_put(known, tid,
			   kc_memdup(kc_proc_status(tid, &status) ?
					     &tid :
					     &status.inner_tid,
				     sizeof(tid)));
	return *(u32 *)kc_map_get(known, tid);
}

static void take_lost_timer(struct kc_analysis *analysis,
			    const struct kc_lost *lost)
{
	const struct kc_analysis_env *env = analysis->env;
	enum kc_role role = env->setup->events[lost->event].role;
	/*
	 * The event "lock" measures waits for locks. It also samples running
	 * threads on a timer, but only to show what lock holders are doing, so
	 * those samples add no weight to the profile.
	 */
	struct kc_cost cost = { lost->samples,
				role == KC_ROLE_LOCK ? 0 : lost->weight };

	kc_profile_count_lost(env->profile, env->events[lost->event], cost);
	if (role == KC_ROLE_WALL && lost->weight)
		*kc_vec_add(&collection_of(analysis)->samples) =
			(struct kc_sched_sample){ .time = lost->header.time,
						  .kind = KC_SCHED_LOSS,
						  .weight = lost->weight };
}

/*
 * The events "offcpu", "wall" and "lock", and "kcollect watch", share one
 * stream of wait samples. So a loss in that stream counts for each of them.
 */
static void take_lost(struct kc_analysis *analysis, const struct kc_lost *lost)
{
	const struct kc_analysis_env *env = analysis->env;
	struct kc_cost cost = { lost->samples, lost->weight };

	if (lost->event != kc_setup_wait_event(env->setup)) {
		take_lost_timer(analysis, lost);
		return;
	}
	for (u32 i = 0; i < env->setup->event_count; i++) {
		enum kc_role role = env->setup->events[i].role;

		if (role == KC_ROLE_STALL)
			kc_profile_count_lost(env->profile, env->events[i],
					      cost);
		else if (kc_role_needs_waits(role))
			kc_add_lost(env, i, lost->header.time, cost);
	}
}

static bool admit(struct kc_analysis *analysis,
		  struct kc_unwound_sample *sample)
{
	const struct kc_sample *head = sample->view.head;

	if (collection_of(analysis)->samples.count < MAX_SCHED_SAMPLES)
		return true;
	take_lost(analysis, &(struct kc_lost){ .header.time = head->header.time,
					       .event = head->event,
					       .samples = 1,
					       .weight = head->weight });
	kc_profile_note(
		analysis->env->profile, "keep reading the output, or lower -F",
		"over a million samples of waits piled up, and later ones were lost");
	return false;
}

static void take_sample(struct kc_analysis *analysis,
			struct kc_unwound_sample *sample)
{
	struct collection *collection = collection_of(analysis);
	struct kc_sched_sample *sched = kc_vec_add(&collection->samples);
	const struct kc_sample_view *view = &sample->view;
	const struct kc_sample *head = view->head;

	*sched = (struct kc_sched_sample){
		.time = head->header.time,
		.kind = view->wait   ? KC_SCHED_WAIT :
			view->wakeup ? KC_SCHED_WAKEUP :
				       KC_SCHED_RUNNING,
		.pid = head->pid,
		.tid = head->tid,
		.cpu = head->cpu,
		.inner_tid = inner_tid(&collection->inner_tids, sample->process,
				       head->tid),
		.thread = sample->row.key.thread,
		.stack = sample->row.key.stack,
		.cgroup_labels = sample->cgroup_labels,
		.event = head->event,
		.abi = view->regs ? view->regs->abi : 0,
		.is_target = view->times,
		.is_stackless = kc_sample_is_stackless(head),
		.weight = head->weight,
		.running = view->times ? view->times->running : 0,
		.blocked = view->times ? view->times->blocked : 0,
		.wakeup = view->wakeup ? view->wakeup->id : 0,
	};
	read_io_counts(sched, view->times);
	if (view->regs)
		kc_runtimes_safepoints(sample->runtimes, view,
				       &sched->safepoints);
	kc_safepoints_intern(&sched->safepoints, analysis->env->profile);
	if (!view->wait)
		return;
	sched->wait = *view->wait;
	sched->object = sample->cgroup_labels;
	if (kc_wait_has_blocked(view->wait))
		sched->object = kc_objects_label(&collection->objects,
						 analysis->env, sample,
						 sched->object);
	read_futex(sched, view);
	if (view->regs && kc_wait_has_blocked(view->wait))
		kc_runtimes_lock(sample->runtimes, view, sched->stack,
				 &sched->lock);
	sched->lock.class =
		kc_intern_text(analysis->env->profile, sched->lock.class);
}

static void take_record(struct kc_analysis *analysis,
			const struct kc_record *record,
			struct kc_process *process)
{
	struct collection *collection = collection_of(analysis);
	const struct kc_task_record *task;

	kc_objects_take_record(&collection->objects, record);
	if (record->type != KC_RECORD_EXIT)
		return;
	task = kc_record_as(record, struct kc_task_record);
	free(kc_map_remove(&collection->inner_tids, task->tid));
	if (analysis->env->is_first_worker)
		*kc_vec_add(&collection->samples) =
			(struct kc_sched_sample){ .time = record->time,
						  .kind = KC_SCHED_EXIT,
						  .pid = task->pid,
						  .tid = task->tid };
}

static void flush(struct kc_analysis *analysis, struct kc_merge *merge)
{
	struct collection *collection = collection_of(analysis);

	kc_vec_for_each(sched, &collection->samples) {
		kc_sched_sample_translate(sched, merge);
		*kc_vec_add(&analysis->env->offcpu->queue) = *sched;
	}
	collection->samples.count = 0;
}

static void free_collection(struct kc_analysis *analysis)
{
	kc_vec_free(&collection_of(analysis)->samples);
	kc_map_free(&collection_of(analysis)->inner_tids, free);
	kc_objects_free(&collection_of(analysis)->objects);
}

const struct kc_analysis_ops kc_offcpu_analysis = {
	.roles = BIT(KC_ROLE_OFFCPU) | BIT(KC_ROLE_WALL) | BIT(KC_ROLE_LOCK) |
		 BIT(KC_ROLE_STALL),
	.size = sizeof(struct collection),
	.admit = admit,
	.take_sample = take_sample,
	.take_lost = take_lost,
	.take_record = take_record,
	.flush = flush,
	.free = free_collection,
};
