// SPDX-License-Identifier: GPL-2.0-only
/*
 * A worker turns a share of the records into a profile of its own. It keeps the
 * state of each profiled process (struct kc_target) up to date, unwinds each
 * sample, and passes the sample to the analysis of its event
 * (analysis/analysis.h).
 */
#include "pipeline/worker.h"

#include <errno.h>
#include <stdio.h>

#include "pipeline/intern.h"
#include "pipeline/parked.h"
#include "pipeline/polled_wait.h"
#include "pipeline/unwind.h"
#include "profile/rebuild.h"

#define ANALYSIS_ROW(name) &kc_##name##_analysis,
static const struct kc_analysis_ops *const all_analyses[] = { KC_ANALYSES(
	ANALYSIS_ROW) };

static struct kc_worker *worker_of(struct kc_runtime_host *host)
{
	return container_of(host, struct kc_worker, runtime_host);
}

static void note(struct kc_runtime_host *host, const char *text,
		 const char *remedy)
{
	kc_profile_note(worker_of(host)->profile, remedy, "%s", text);
}

static bool set_thread(struct kc_runtime_host *host,
		       const struct kc_thread_spec *spec)
{
	struct kc_source *source = worker_of(host)->config->source;

	return source && source->ops->set_thread &&
	       source->ops->set_thread(source, spec);
}

static bool set_chain(struct kc_runtime_host *host,
		      const struct kc_chain_spec *spec)
{
	struct kc_source *source = worker_of(host)->config->source;

	return source && source->ops->set_chain &&
	       source->ops->set_chain(source, spec);
}

static u32 intern_event(struct kc_profile *profile,
			const struct kc_setup_event *event)
{
	char *name __autofree = kc_strndup(event->name, sizeof(event->name));

	if (event->role == KC_ROLE_FUNCTION)
		return kc_intern_event(profile, name, KC_WEIGHT_COUNT,
				       KC_TALLY_WEIGHT, event->period ?: 1);
	if (kc_role_is_memory(event->role))
		return kc_intern_event(profile, name, KC_WEIGHT_BYTES,
				       KC_TALLY_WEIGHT, event->period ?: 1);
	return kc_intern_event(
		profile, name,
		event->timed ? KC_WEIGHT_NANOSECONDS : KC_WEIGHT_COUNT,
		event->role == KC_ROLE_PLAIN ? KC_TALLY_PERIODS :
					       KC_TALLY_MICROSECONDS,
		event->period ?: 1);
}

/* Creates the analysis of @ops, if it handles any event that is recorded. */
static void start_analysis(struct kc_worker *worker,
			   const struct kc_analysis_ops *ops)
{
	const struct kc_setup_record *setup = worker->config->setup;
	struct kc_analysis *analysis = NULL;

	for (u32 i = 0; i < setup->event_count; i++) {
		enum kc_role role = setup->events[i].role;

		if (!(ops->roles & BIT(role % 32)))
			continue;
		analysis = analysis ?: kc_calloc(1, ops->size);
		worker->by_event[i] = analysis;
		if (kc_role_needs_waits(role))
			worker->by_event[kc_setup_wait_event(setup)] = analysis;
	}
	if (!analysis)
		return;
	*analysis = (struct kc_analysis){ ops, &worker->env };
	*kc_vec_add(&worker->analyses) = analysis;
	if (ops->init)
		ops->init(analysis);
}

void kc_worker_init(struct kc_worker *worker,
		    const struct kc_worker_config *config, unsigned int number)
{
	struct kc_profile *profile = kc_profile_create(config->timeline_limit);
	const struct kc_setup_record *setup = config->setup;
	bool is_perf = !strcmp(setup->source, "perf");

	*worker = (struct kc_worker){
		.config = config,
		.profile = profile,
		.merge = { .from = profile,
			   .to = config->result,
			   .filter = config->filter,
			   .onward = config->onward,
			   .name_frame = kc_frame_table_symbolize,
			   .context = &worker->frames },
		.labels = { profile, &worker->frames },
		.runtime_host = { note, set_thread, config->jvm_precise, number,
				  config->offcpu && !is_perf, !is_perf,
				  set_chain },
		.env = { setup, profile, &worker->frames,
			 .is_first_worker = !number, .offcpu = config->offcpu,
			 .prober = config->prober, .source = config->source },
		.sample.walk = kc_new(struct kc_walk),
	};
	worker->sample.walk->pointer_auth_mask = setup->pointer_auth_mask;
	worker->sample.walk->stops_at_gaps = is_perf;
	kc_frame_table_init(&worker->frames, profile, config->symbolizer);
	for (u32 i = 0; i < setup->event_count; i++)
		worker->env.events[i] =
			intern_event(profile, &setup->events[i]);
	for (size_t i = 0; i < ARRAY_SIZE(all_analyses); i++)
		start_analysis(worker, all_analyses[i]);
}

struct kc_target *kc_worker_target(struct kc_worker *worker, u32 pid)
{
	struct kc_target *target = kc_map_get(&worker->targets, pid);

	if (!target) {
		target = kc_target_create(worker->config->host, pid,
					  &worker->frames.sink,
					  &worker->runtime_host);
		kc_map_put(&worker->targets, pid, target);
	}
	return target;
}

static void forget_target(struct kc_worker *worker, u32 pid)
{
	kc_target_destroy(kc_map_remove(&worker->targets, pid));
}

static void note_loss(struct kc_worker *worker)
{
	if (!worker->has_noted_loss)
		kc_profile_note(
			worker->profile,
			"raise --ring-size or --workers, or lower -F, or give a longer period: EVENT@N",
			"samples came faster than they were read");
	worker->has_noted_loss = true;
}

static struct kc_analysis *analysis_of(struct kc_worker *worker, u32 event)
{
	return event <= KC_MAX_EVENTS ? worker->by_event[event] : NULL;
}

static void analyze(struct kc_worker *worker, struct kc_analysis *analysis,
		    struct kc_target *target)
{
	struct kc_unwound_sample *sample = &worker->sample;
	const struct kc_sample *head = sample->view.head;
	struct kc_thread *thread = kc_target_thread(target, head->tid);

	target->process.time = head->header.time;
	sample->process = &target->process;
	sample->runtimes = &target->runtimes;
	kc_unwind_sample(sample, target, thread, worker->profile);
	if (analysis->ops->admit && !analysis->ops->admit(analysis, sample))
		return;
	sample->row = (struct kc_profile_sample){
		.key.event = worker->env.events[head->event % KC_MAX_EVENTS],
		.time = head->header.time,
		.weight = head->weight,
		.cpu = head->cpu,
	};
	kc_intern_sample(sample, thread, &worker->frames);
	kc_labels_apply(&worker->labels, sample);
	analysis->ops->take_sample(analysis, sample);
}

static void take_sample(struct kc_worker *worker, const struct kc_sample *head)
{
	struct kc_analysis *analysis = analysis_of(worker, head->event);
	struct kc_target *known = kc_map_get(&worker->targets, head->pid);

	worker->samples++;
	if (!analysis ||
	    !kc_sample_parse(&worker->sample.view, &head->header)) {
		kc_count_malformed(worker->profile);
		return;
	}
	if (unlikely(kc_sample_is_stackless(head)))
		note_loss(worker);
	analyze(worker, analysis, known ?: kc_worker_target(worker, head->pid));
	/*
	 * A process runs on in the kernel for a while after its exit record. A
	 * sample from that time has no user registers. Drop the state that was
	 * just created for it, since no later record would free that state.
	 */
	if (!known && !worker->sample.view.regs)
		forget_target(worker, head->pid);
}

static void take_lost(struct kc_worker *worker, const struct kc_lost *lost)
{
	struct kc_analysis *analysis = analysis_of(worker, lost->event);

	note_loss(worker);
	if (analysis && analysis->ops->take_lost)
		analysis->ops->take_lost(analysis, lost);
	else if (analysis)
		kc_add_lost(&worker->env, lost->event, lost->header.time,
			    (struct kc_cost){ lost->samples, lost->weight });
}

static void pass_to_analyses(struct kc_worker *worker,
			     const struct kc_record *record,
			     struct kc_process *process)
{
	kc_vec_for_each(analysis, &worker->analyses)
		if ((*analysis)->ops->take_record)
			(*analysis)->ops->take_record(*analysis, record,
						      process);
}

static void take_name(struct kc_worker *worker,
		      const struct kc_task_record *task)
{
	struct kc_process *process =
		&kc_worker_target(worker, task->pid)->process;

	snprintf(process->name, sizeof(process->name), "%.*s", KC_NAME_LEN - 1,
		 task->name);
}

static void take_fork(struct kc_worker *worker,
		      const struct kc_task_record *task)
{
	const struct kc_target *parent =
		kc_map_get(&worker->targets, task->parent_pid);

	if (task->pid != task->tid || task->pid == task->parent_pid)
		return;
	forget_target(worker, task->pid);
	kc_labels_inherit(&worker->labels, task->pid, task->parent_pid);
	if (parent)
		kc_process_inherit(
			&kc_worker_target(worker, task->pid)->process,
			&parent->process);
}

/* After an exec, forgets all about a process except its root directory. */
static void reset_target(struct kc_worker *worker, u32 pid)
{
	struct kc_target *old = kc_map_remove(&worker->targets, pid);

	if (old)
		kc_access_inherit(
			&kc_worker_target(worker, pid)->process.access,
			&old->process.access);
	kc_target_destroy(old);
}

/*
 * Whether the record of an exec by @target was lost. A scan of /proc has just
 * shown the process alive, so an exec is the only reason why the address space
 * that kcollect has open for it could be gone.
 */
static bool has_missed_exec(struct kc_target *target, u64 time)
{
	u8 byte;

	if (!target)
		return false;
	target->process.time = time;
	return kc_process_read(&target->process, 0, &byte, sizeof(byte)) ==
	       -ESRCH;
}

static void take_exec(struct kc_worker *worker,
		      const struct kc_task_record *task)
{
	struct kc_target *target;

	reset_target(worker, task->pid);
	take_name(worker, task);
	target = kc_worker_target(worker, task->pid);
	target->in_exec = true;
	target->process.exec_time = task->header.time;
}

static void take_process(struct kc_worker *worker,
			 const struct kc_task_record *task)
{
	struct kc_target *target = kc_map_get(&worker->targets, task->pid);
	struct kc_task_record exec = *task;

	if (has_missed_exec(target, task->header.time)) {
		exec.header.type = KC_RECORD_EXEC;
		reset_target(worker, task->pid);
		pass_to_analyses(worker, &exec.header, NULL);
	}
	take_name(worker, task);
	target = kc_worker_target(worker, task->pid);
	target->in_exec = false;
	target->process.access.parent = task->parent_pid;
}

static void take_task(struct kc_worker *worker,
		      const struct kc_task_record *task)
{
	struct kc_target *target = kc_map_get(&worker->targets, task->pid);

	switch (task->header.type) {
	case KC_RECORD_FORK:
		take_fork(worker, task);
		break;
	case KC_RECORD_EXEC:
		take_exec(worker, task);
		break;
	case KC_RECORD_PROCESS:
		take_process(worker, task);
		break;
	case KC_RECORD_EXIT:
		if (target)
			kc_target_forget_thread(target, task->tid);
		break;
	case KC_RECORD_PROCESS_END:
		forget_target(worker, task->pid);
		kc_labels_forget_process(&worker->labels, task->pid);
		break;
	}
}

static struct kc_process *take_map(struct kc_worker *worker,
				   const struct kc_map_record *map)
{
	struct kc_target *target = kc_worker_target(worker, map->pid);

	kc_process_map(&target->process, map);
	kc_runtimes_notice_map(&target->runtimes, map->path);
	return &target->process;
}

static void destroy_target(void *target)
{
	kc_target_destroy(target);
}

/*
 * Forgets all processes. A worker gets KC_RECORD_RESCAN after it has hung and
 * missed records, so any process may have exited or changed. The records that
 * follow describe the live processes again.
 */
static void take_rescan(struct kc_worker *worker)
{
	kc_map_free(&worker->targets, destroy_target);
	note(&worker->runtime_host,
	     "reading the target's files or memory hung for a while, and what happened meanwhile is missing",
	     "check for a stalled file system under the target");
}

static struct kc_process *process_of_hit(struct kc_worker *worker,
					 const struct kc_probe_hit *hit)
{
	struct kc_target *target = kc_map_get(&worker->targets, hit->pid);

	if (!target)
		return NULL;
	target->process.time = hit->header.time;
	return &target->process;
}

void kc_worker_take(struct kc_worker *worker, const struct kc_record *record)
{
	struct kc_process *process = NULL;
	const char *text;

	switch (record->type) {
	case KC_RECORD_SAMPLE:
		take_sample(worker, kc_record_as(record, struct kc_sample));
		return;
	case KC_RECORD_LOST:
		take_lost(worker, kc_record_as(record, struct kc_lost));
		return;
	case KC_RECORD_POLLED_WAIT:
		kc_take_polled_wait(
			worker, kc_record_as(record, struct kc_polled_wait));
		return;
	case KC_RECORD_RESCAN:
		take_rescan(worker);
		break;
	case KC_RECORD_TICK:
		worker->reached = record->time;
		kc_poll_parked(worker, record->time);
		break;
	case KC_RECORD_NOTE:
		text = kc_record_as(record, struct kc_note_record)->text;
		note(&worker->runtime_host, text, kc_record_second_text(text));
		break;
	case KC_RECORD_CGROUP:
		kc_labels_take_cgroup(&worker->labels,
				      kc_record_as(record,
						   struct kc_cgroup_record));
		break;
	case KC_RECORD_MAP:
		process = take_map(worker,
				   kc_record_as(record, struct kc_map_record));
		break;
	case KC_RECORD_PROBE_HIT:
		process = process_of_hit(
			worker, kc_record_as(record, struct kc_probe_hit));
		break;
	case KC_RECORD_FORK ... KC_RECORD_PROCESS_END:
		take_task(worker, kc_record_as(record, struct kc_task_record));
		break;
	}
	pass_to_analyses(worker, record, process);
}

void kc_worker_merge(struct kc_worker *worker)
{
	kc_merge_run(&worker->merge);
	kc_frame_table_apply_late_names(&worker->merge);
	kc_vec_for_each(analysis, &worker->analyses)
		if ((*analysis)->ops->flush)
			(*analysis)->ops->flush(*analysis, &worker->merge);
}

void kc_worker_renew(struct kc_worker *worker)
{
	struct kc_target *target;
	struct kc_merge carry __cleanup(kc_renewal_end) = {};

	kc_profile_renew(worker->profile, &carry);
	kc_labels_translate(&worker->labels, &carry);
	kc_map_for_each(target, &worker->targets)
		kc_target_translate(target, &carry);
	kc_frame_table_free(&worker->frames);
	kc_frame_table_init(&worker->frames, worker->profile,
			    worker->config->symbolizer);
}

void kc_worker_finish(struct kc_worker *worker)
{
	kc_vec_for_each(analysis, &worker->analyses)
		if ((*analysis)->ops->finish)
			(*analysis)->ops->finish(*analysis);
	kc_map_free(&worker->targets, destroy_target);
}

void kc_worker_free(struct kc_worker *worker)
{
	kc_worker_finish(worker);
	kc_vec_for_each(analysis, &worker->analyses) {
		if ((*analysis)->ops->free)
			(*analysis)->ops->free(*analysis);
		free(*analysis);
	}
	kc_vec_free(&worker->analyses);
	kc_merge_free(&worker->merge);
	kc_frame_table_free(&worker->frames);
	kc_labels_free(&worker->labels);
	kc_profile_destroy(worker->profile);
	kc_sample_view_free(&worker->sample.view);
	free(worker->sample.walk);
}
