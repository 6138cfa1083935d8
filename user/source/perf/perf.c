// SPDX-License-Identifier: GPL-2.0-only
/*
 * Samples with perf_event_open(2), as the alternative to kcollect's kernel
 * module. This file implements struct kc_source_ops (source/source.h). The
 * targets are the tasks that are being profiled.
 */
#include <errno.h>

#include "base/file.h"
#include "base/machine.h"
#include "base/note_phrases.h"
#include "source/perf/events.h"
#include "source/perf/losses.h"
#include "source/perf/sample.h"
#include "source/perf/sideband.h"
#include "source/perf/tasks.h"

#define LEAST_RING_BYTES BIT(17)

/*
 * perf's count of lost records includes other tasks' samples, so the targets'
 * share of it is estimated from their share of the latest samples. This is how
 * many samples are used for each CPU: about as many as a ring buffer of the
 * default size holds.
 */
#define RECENT_SAMPLES_PER_CPU 32
/*
 * The counts of lost records are read rarely, because reading a per-thread
 * event makes the kernel visit every inherited copy of it.
 */
#define LOSS_INTERVAL_NS NSEC_PER_SEC

struct perf {
	struct kc_source source;
	const struct kc_request *request;
	struct kc_perf_reader reader, sideband;
	struct kc_rings rings;
	struct kc_perf_events events;
	struct kc_perf_tasks tasks;
	struct kc_buffer sample;
	/* The attributes that lay out a sample, which all events share. */
	struct perf_event_attr layout;
	u32 max_kernel_depth;
	u32 cpus;
	bool throttled, has_drained;

	struct kc_perf_losses losses[KC_MAX_EVENTS];
	/* By event, the sum of the counts in PERF_RECORD_LOST records. */
	u64 lost_records[KC_MAX_EVENTS];
	bool has_new_losses;
	u64 losses_put_at;
};

static struct perf *perf_of(struct kc_source *source)
{
	return container_of(source, struct perf, source);
}

/*
 * A thread that started while events were being opened may have two copies of
 * an event: one opened for it, and one that it inherited. So that it is not
 * sampled twice, only the copy that fires first on each CPU is counted.
 */
static bool is_duplicate(struct kc_perf_task *task, u32 cpu,
			 struct kc_perf_event *event)
{
	u64 key = (u64)cpu * KC_MAX_EVENTS + event->event;
	const struct kc_perf_event *first =
		kc_map_get(&task->first_events, key);

	if (!first)
		kc_map_put(&task->first_events, key, event);
	return first && first != event;
}

static bool is_wanted(struct perf *perf, const struct kc_perf_sample *sample,
		      struct kc_perf_event *event)
{
	bool per_cpu = kc_perf_is_per_cpu(&perf->events, event->event);

	/*
	 * Only targets and their descendants have per-thread events, so those
	 * events need filtering only if children are excluded.
	 */
	if ((per_cpu || perf->request->no_children) &&
	    !kc_perf_is_target(&perf->tasks, sample->pid, sample->tid))
		return false;
	return per_cpu || !perf->events.may_overlap ||
	       !is_duplicate(kc_perf_task(&perf->tasks, sample->tid),
			     sample->cpu, event);
}

/*
 * Emits @sample if it is a target's. Any other sample is only counted, to
 * estimate the targets' share of lost records; its stack is not read.
 */
static void put_sample(struct perf *perf, const struct kc_perf_sample *sample,
		       struct kc_record_sink *sink)
{
	struct kc_perf_event *event =
		kc_map_get(&perf->events.by_id, sample->id);
	const struct kc_perf_task *task;
	struct kc_perf_context context;
	struct kc_perf_fields fields;
	struct kc_sample head = {};
	bool wanted;

	if (!event)
		return;
	wanted = is_wanted(perf, sample, event);
	kc_perf_losses_count(&perf->losses[event->event], wanted,
			     RECENT_SAMPLES_PER_CPU * perf->cpus);
	if (!wanted)
		return;
	kc_perf_parse_sample(&fields, &sample->header, &perf->layout);
	task = kc_perf_task(&perf->tasks, sample->tid);
	head.event = event->event;
	head.weight = kc_perf_period(&perf->events, event->event);
	memcpy(head.comm, task->name, sizeof(head.comm));
	context = (struct kc_perf_context){
		.machine = KC_NATIVE_ABI,
		.regs_mask = perf->layout.sample_regs_user,
		.max_depth = perf->max_kernel_depth,
		.has_exited = task->has_exited,
		.is_precise = kc_event_precision(
			&perf->request->events[event->event]),
	};
	sink->put(sink, kc_perf_sample_convert(&perf->sample, &head, &fields,
					       context));
}

/*
 * Counts the losses that a PERF_RECORD_LOST reports. A PERF_RECORD_LOST has the
 * event id of the next record that fitted in the ring, so the lost records may
 * really have belonged to another event.
 */
static void count_lost(struct perf *perf, struct kc_reader body)
{
	const struct kc_perf_event *event =
		kc_map_get(&perf->events.by_id, kc_read_u64(&body));

	perf->lost_records[event ? event->event : 0] += kc_read_u64(&body);
	perf->has_new_losses = true;
}

static void take_sideband(struct perf *perf,
			  const struct perf_event_header *record, u64 time,
			  struct kc_record_sink *sink)
{
	perf->tasks.is_stale |= record->type == PERF_RECORD_LOST;
	kc_perf_tasks_update(&perf->tasks, record, time);
	kc_sideband_convert(record, time, sink);
}

static void convert_sideband(struct kc_perf_reader *reader,
			     const struct perf_event_header *record, u64 time,
			     struct kc_record_sink *sink)
{
	if (record->type == PERF_RECORD_LOST)
		kc_sideband_note_loss(sink);
	take_sideband(container_of(reader, struct perf, sideband), record, time,
		      sink);
}

static void convert(struct kc_perf_reader *reader,
		    const struct perf_event_header *record, u64 time,
		    struct kc_record_sink *sink)
{
	struct perf *perf = container_of(reader, struct perf, reader);

	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		put_sample(perf, kc_record_as(record, struct kc_perf_sample),
			   sink);
		return;
	case PERF_RECORD_LOST:
		count_lost(perf, kc_perf_body(record));
		break;
	case PERF_RECORD_THROTTLE:
		perf->throttled = true;
		break;
	}
	if (!perf->events.has_sideband)
		take_sideband(perf, record, time, sink);
}

static int add_process(struct kc_source *source, u32 pid,
		       struct kc_error *error)
{
	struct perf *perf = perf_of(source);
	int err = kc_perf_events_add_process(&perf->events, pid, error);

	if (!err)
		kc_perf_tasks_add(&perf->tasks, pid, KC_SCOPE_PROCESS);
	return err;
}

static int start(struct kc_source *source, struct kc_error *error)
{
	struct perf *perf = perf_of(source);

	kc_source_describe(source, perf->request, "perf",
			   kc_perf_pointer_auth_mask(KC_NATIVE_ABI));
	kc_perf_events_enable(&perf->events, true);
	return 0;
}

static void wait_for_records(struct kc_source *source, int wake_fd,
			     int timeout_ms)
{
	kc_rings_wait(&perf_of(source)->rings, -1, wake_fd, timeout_ms);
}

static void put_losses(struct perf *perf, const struct kc_perf_reading *sums,
		       struct kc_record_sink *sink)
{
	perf->has_new_losses = false;
	perf->losses_put_at = kc_now();
	for (u32 i = 0; i < perf->request->event_count; i++) {
		u64 period = kc_perf_period(&perf->events, i);
		u64 lost = kc_perf_losses_update(&perf->losses[i],
						 perf->events.without_lost ?
							 perf->lost_records[i] :
							 sums[i].lost,
						 sums[i].count / period);

		if (lost)
			kc_put_lost(sink, perf->losses_put_at, i, lost,
				    lost * period);
	}
}

static bool drain(struct kc_source *source, struct kc_record_sink *sink)
{
	struct perf *perf = perf_of(source);

	if (perf->events.without_kernel && !perf->has_drained)
		kc_put_note(
			sink,
			"run kcollect with sudo, or set kernel.perf_event_paranoid to 1",
			KC_PHRASE_NO_KERNEL_TIME ", are missing");
	perf->has_drained = true;
	kc_perf_tasks_find_gone(&perf->tasks);
	kc_order_drain(&perf->rings.order, kc_now(), sink);
	kc_perf_tasks_forget_gone(&perf->tasks);
	if (perf->has_new_losses &&
	    kc_now() >= perf->losses_put_at + LOSS_INTERVAL_NS) {
		struct kc_perf_reading sums[KC_MAX_EVENTS] = {};

		kc_perf_events_read(&perf->events, sums);
		put_losses(perf, sums, sink);
	}
	return true;
}

/*
 * Warns if a counter was multiplexed. A per-thread event has a copy for each
 * CPU, and all copies count as enabled while the thread runs on any CPU, so the
 * enabled time is divided by the number of copies.
 */
static void note_multiplexing(const struct perf *perf, u32 index,
			      const struct kc_perf_reading *sum,
			      struct kc_record_sink *sink)
{
	const struct kc_event *event = &perf->request->events[index];
	u64 copies = kc_perf_is_per_cpu(&perf->events, index) ? 1 : perf->cpus;

	if (kc_event_is_hardware(event))
		kc_note_multiplexing(
			sink, event->name, sum->enabled / copies, sum->counted,
			"its counts are that much too low; the module would scale them");
}

/*
 * Warns if @count, a per-thread counter's total, is well above its number of
 * samples times its period.
 */
static void note_unsampled(const struct perf *perf, u32 index, u64 count,
			   struct kc_record_sink *sink)
{
	const struct kc_event *event = &perf->request->events[index];
	const struct kc_perf_losses *losses = &perf->losses[index];
	u64 sampled = (losses->delivered + losses->reported) * event->period;

	if (kc_event_is_timed(event) || event->period == 1 ||
	    kc_perf_is_per_cpu(&perf->events, index) ||
	    perf->request->no_children ||
	    count <= sampled + count / 10 + event->period * perf->cpus)
		return;
	kc_put_note(
		sink,
		perf->events.has_sideband ?
			kc_module_remedy(
				"give a period of 1, or load the module",
				"give a period of 1") :
			"run kcollect with sudo, or give a shorter period",
		"the samples of %s cover %llu of its %llu occurrences, since perf began a new period for each thread and CPU",
		event->name, sampled, count);
}

static void finish(struct kc_source *source, struct kc_record_sink *sink)
{
	struct perf *perf = perf_of(source);
	struct kc_perf_reading sums[KC_MAX_EVENTS] = {};
	u64 end = kc_now();

	kc_perf_events_enable(&perf->events, false);
	drain(source, sink);
	kc_perf_events_read(&perf->events, sums);
	/*
	 * A ring reports a loss only with its next record, and no more will
	 * come, so take the final losses from a read() of the events.
	 */
	put_losses(perf, sums, sink);
	for (u32 i = 0; i < perf->request->event_count; i++) {
		note_multiplexing(perf, i, &sums[i], sink);
		note_unsampled(perf, i, sums[i].count, sink);
		if (perf->events.off_some_cpu & BIT(i))
			kc_note_some_cpus(sink, perf->request->events[i].name);
	}
	if (perf->throttled)
		kc_put_note(
			sink,
			"lower the rate, or raise kernel.perf_event_max_sample_rate",
			"the kernel throttled perf, so the busiest threads count for too little");
	if (sysconf(_SC_NPROCESSORS_ONLN) > perf->cpus)
		kc_put_note(
			sink,
			kc_module_remedy(
				"load the module, which follows CPU hotplug",
				"record again"),
			"a CPU that came online meanwhile was not sampled");
	kc_put_bare(sink, KC_RECORD_END, end);
}

static void close_perf(struct kc_source *source)
{
	struct perf *perf = perf_of(source);

	kc_perf_events_close(&perf->events);
	kc_rings_free(&perf->rings);
	kc_perf_tasks_free(&perf->tasks);
	kc_buffer_free(&perf->sideband.unwrapped);
	kc_buffer_free(&perf->reader.unwrapped);
	kc_buffer_free(&perf->sample);
	free(perf);
}

static const struct kc_source_ops perf_ops = {
	.add_process = add_process,
	.start = start,
	.wait = wait_for_records,
	.drain = drain,
	.finish = finish,
	.close = close_perf,
};

/*
 * Side-band records (mappings, forks, execs and exits) get rings of their own,
 * if we may open system-wide events. Those records determine which tasks are
 * targets, so samples must not crowd them out. If the limit on locked memory is
 * low, the sample rings shrink to make room.
 */
static int open_rings(struct perf *perf, u64 size)
{
	const struct kc_request *request = perf->request;
	u64 least = request->ring_bytes ?: LEAST_RING_BYTES;
	int err;

	for (;;) {
		err = kc_rings_open(&perf->rings, &perf->reader, size, least,
				    false);
		perf->cpus = perf->rings.perf.count;
		if (err || kc_request_is_wide(request))
			return err;
		err = kc_rings_open(&perf->rings, &perf->sideband,
				    KC_SIDEBAND_BYTES, KC_LEAST_SIDEBAND_BYTES,
				    true);
		perf->events.has_sideband = !err;
		if (!err)
			return 0;
		kc_rings_close(&perf->rings, true);
		size = perf->rings.perf.items[0]->size / 2;
		if (err != -ENOMEM || size < least)
			return 0;
	}
}

static void add_targets(struct perf *perf)
{
	const struct kc_request *request = perf->request;

	perf->tasks.takes_all =
		kc_request_is_wide(request) ||
		(!perf->events.has_sideband && !request->no_children);
	perf->tasks.follows_children = !request->no_children;
	kc_vec_for_each(pid, &request->pids)
		kc_perf_tasks_add(&perf->tasks, *pid,
				  request->from_exec ? KC_SCOPE_AFTER_EXEC :
						       KC_SCOPE_PROCESS);
	kc_vec_for_each(tid, &request->tids)
		kc_perf_tasks_add(&perf->tasks, *tid, KC_SCOPE_THREAD);
}

static int set_up(struct perf *perf, struct kc_error *error)
{
	const struct kc_request *request = perf->request;
	u64 size = kc_request_ring_bytes(request, KC_PERF_MAX_STACK_BYTES);
	int err;

	if (kc_request_needs_module(request))
		return kc_fail(
			error, -EOPNOTSUPP,
			kc_module_remedy(
				"load it, and leave out --source perf",
				"'kcollect doctor' says why this host cannot load it"),
			"%s needs the module",
			kc_request_needs_module(request)->name);
	if (request->stack_bytes > KC_PERF_MAX_STACK_BYTES)
		return kc_fail(
			error, -ERANGE,
			kc_module_remedy(
				"give --stack-size 65528 or less, or load the module",
				"give --stack-size 65528 or less"),
			"perf cannot copy %llu bytes of stack",
			request->stack_bytes);
	if (size < LEAST_RING_BYTES)
		return kc_fail(error, -ERANGE, "give --ring-size 128k or more",
			       "a ring of %llu bytes is too small for perf",
			       size);
	err = open_rings(perf, size);
	if (err)
		return kc_perf_explain(err, error);
	add_targets(perf);
	err = kc_perf_events_open(&perf->events, error);
	perf->source.misses_kernel_time = perf->events.without_kernel;
	perf->source.misses_short_threads = !perf->events.has_sideband &&
					    !kc_request_is_wide(request);
	return err;
}

int kc_perf_open(struct kc_source **source, const struct kc_request *request,
		 struct kc_error *error)
{
	struct perf *perf = kc_new(struct perf);
	int err;

	perf->source.ops = &perf_ops;
	perf->request = request;
	perf->reader.convert = convert;
	perf->sideband.convert = convert_sideband;
	perf->events.request = request;
	perf->events.rings = &perf->rings;
	kc_perf_attr_init(&perf->layout);
	kc_perf_attr_sample_stacks(&perf->layout, 0);
	perf->max_kernel_depth = kc_read_number(
		"/proc/sys/kernel/perf_event_max_stack", PERF_MAX_STACK_DEPTH);
	err = set_up(perf, error);
	if (err)
		close_perf(&perf->source);
	else
		*source = &perf->source;
	return err;
}
