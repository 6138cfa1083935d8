// SPDX-License-Identifier: GPL-2.0-only
/* Samples from perf_event_open(2), for hosts that cannot load the module. */
#include <errno.h>
#include <stdio.h>

#include "base/file.h"
#include "kernel/perf_events.h"
#include "kernel/perf_sample.h"
#include "kernel/sideband.h"

#define LEAST_RING_BYTES BIT(17)

/* perf does not tell which bits are a signature, but addresses have 48. */
#ifdef __aarch64__
#define POINTER_AUTH_MASK (~0ULL << 48)
#else
#define POINTER_AUTH_MASK 0
#endif

struct perf_thread {
	char name[KC_NAME_LEN];
	struct kc_map first_events; /* see is_duplicate() */
};

struct perf {
	struct kc_source source;
	const struct kc_request *request;
	struct kc_perf_reader reader;
	struct kc_rings rings;
	struct kc_perf_events events;
	struct kc_map threads; /* by tid */
	struct kc_buffer sample;
	u32 max_kernel_depth;
	u64 lost;
	bool throttled;
};

static struct perf *perf_of(struct kc_source *source)
{
	return container_of(source, struct perf, source);
}

static void free_thread(void *value)
{
	struct perf_thread *thread = value;

	if (thread)
		kc_map_free(&thread->first_events, NULL);
	free(thread);
}

static struct perf_thread *thread_of(struct perf *perf, u32 tid)
{
	struct perf_thread *thread = kc_map_get(&perf->threads, tid);

	if (!thread) {
		thread = kc_new(struct perf_thread);
		kc_task_name(tid, thread->name, sizeof(thread->name));
		kc_map_put(&perf->threads, tid, thread);
	}
	return thread;
}

static void set_name(struct perf *perf, u32 tid, const char *name)
{
	snprintf(thread_of(perf, tid)->name, KC_NAME_LEN, "%s", name);
}

/* Of a thread's own event and an inherited twin, the first to fire counts. */
static bool is_duplicate(struct perf_thread *thread, u32 cpu,
			 struct kc_perf_event *event)
{
	u64 key = (u64)cpu * KC_MAX_EVENTS + event->event;
	const struct kc_perf_event *first =
		kc_map_get(&thread->first_events, key);

	if (!first)
		kc_map_put(&thread->first_events, key, event);
	return first && first != event;
}

static void put_sample(struct perf *perf, const struct kc_perf_sample *sample,
		       struct kc_record_sink *sink)
{
	struct kc_perf_event *event =
		kc_map_get(&perf->events.by_id, sample->id);
	struct perf_thread *thread = thread_of(perf, sample->tid);
	struct kc_sample head = {};

	if (!event || (perf->events.may_overlap &&
		       is_duplicate(thread, sample->cpu, event)))
		return;
	head.event = event->event;
	head.weight = perf->request->events[event->event].period;
	memcpy(head.comm, thread->name, sizeof(head.comm));
	sink->put(sink, kc_perf_sample_convert(&perf->sample, &head, sample,
					       perf->max_kernel_depth));
}

static void put_lost(struct perf *perf, u32 event, u64 count, u64 time,
		     struct kc_record_sink *sink)
{
	perf->lost += count;
	kc_put_lost(sink, time, event, count,
		    count * perf->request->events[event].period);
}

static void convert_lost(struct perf *perf, struct kc_reader body, u64 time,
			 struct kc_record_sink *sink)
{
	const struct kc_perf_event *event =
		kc_map_get(&perf->events.by_id, kc_read_u64(&body));

	put_lost(perf, event ? event->event : 0, kc_read_u64(&body), time,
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
	case PERF_RECORD_COMM:
		set_name(perf, kc_perf_name(record)->tid,
			 kc_perf_name(record)->name);
		break;
	case PERF_RECORD_FORK:
		set_name(perf, kc_perf_fork(record)->tid,
			 thread_of(perf, kc_perf_fork(record)->parent_tid)
				 ->name);
		break;
	case PERF_RECORD_EXIT:
		free_thread(kc_map_remove(&perf->threads,
					  kc_perf_fork(record)->tid));
		break;
	case PERF_RECORD_LOST:
		convert_lost(perf, kc_perf_body(record), time, sink);
		break;
	case PERF_RECORD_THROTTLE:
		perf->throttled = true;
		break;
	}
	kc_sideband_convert(record, time, sink);
}

static int start(struct kc_source *source, struct kc_error *error)
{
	struct perf *perf = perf_of(source);

	kc_source_describe(source, perf->request, "perf", POINTER_AUTH_MASK);
	if (!perf->request->from_exec)
		kc_perf_events_enable(&perf->events, true);
	return 0;
}

static void wait_for_records(struct kc_source *source, int wake_fd,
			     int timeout_ms)
{
	kc_rings_wait(&perf_of(source)->rings, -1, wake_fd, timeout_ms);
}

static bool drain(struct kc_source *source, struct kc_record_sink *sink)
{
	kc_order_drain(&perf_of(source)->rings.order, kc_now(), sink);
	return true;
}

/* A ring reports a loss only with its next record, and none will come. */
static void put_last_losses(struct perf *perf,
			    const struct kc_perf_reading *sums,
			    struct kc_record_sink *sink)
{
	u64 total = 0;
	u32 worst = 0;

	for (u32 i = 0; i < KC_MAX_EVENTS; i++) {
		total += sums[i].lost;
		worst = sums[i].lost > sums[worst].lost ? i : worst;
	}
	if (total > perf->lost)
		put_lost(perf, worst, total - perf->lost, kc_now(), sink);
}

/* A thread's event for one CPU is enabled, and idle, while it is on another. */
static void note_turns(const struct kc_request *request,
		       const struct kc_perf_reading *sums,
		       struct kc_record_sink *sink)
{
	u64 copies =
		kc_request_is_wide(request) ? 1 : sysconf(_SC_NPROCESSORS_ONLN);

	for (u32 i = 0; i < request->event_count; i++)
		if (kc_event_is_hardware(&request->events[i]))
			kc_note_turns(
				sink, request->events[i].name,
				sums[i].enabled / copies, sums[i].counted,
				"its counts are that much too low; the module would scale them");
}

static void finish(struct kc_source *source, struct kc_record_sink *sink)
{
	struct perf *perf = perf_of(source);
	struct kc_perf_reading sums[KC_MAX_EVENTS] = {};
	u64 end = kc_now();

	kc_perf_events_enable(&perf->events, false);
	drain(source, sink);
	kc_perf_events_read(&perf->events, sums);
	put_last_losses(perf, sums, sink);
	note_turns(perf->request, sums, sink);
	if (perf->events.without_kernel)
		kc_put_note(
			sink,
			"run kcollect with sudo, or set kernel.perf_event_paranoid to 1",
			"kernel frames, and all time in the kernel, are missing");
	if (perf->throttled)
		kc_put_note(
			sink,
			"lower the rate, or raise kernel.perf_event_max_sample_rate",
			"the kernel throttled perf, so the busiest threads count for too little");
	if ((size_t)sysconf(_SC_NPROCESSORS_ONLN) > perf->rings.perf.count)
		kc_put_note(sink, "load the module, which follows CPU hotplug",
			    "a CPU that came online meanwhile was not sampled");
	kc_put_bare(sink, KC_RECORD_END, end);
}

static void close_perf(struct kc_source *source)
{
	struct perf *perf = perf_of(source);

	kc_perf_events_close(&perf->events);
	kc_rings_free(&perf->rings);
	kc_map_free(&perf->threads, free_thread);
	kc_buffer_free(&perf->reader.unwrapped);
	kc_buffer_free(&perf->sample);
	free(perf);
}

static const struct kc_source_ops perf_ops = {
	.start = start,
	.wait = wait_for_records,
	.drain = drain,
	.finish = finish,
	.close = close_perf,
};

static int set_up(struct perf *perf, struct kc_error *error)
{
	const struct kc_request *request = perf->request;
	u64 size = kc_request_ring_bytes(request, KC_PERF_MAX_STACK_BYTES);
	int err;

	if (kc_request_needs_module(request))
		return kc_fail(error, -EOPNOTSUPP,
			       "load it, and leave out --source perf",
			       "%s needs the module",
			       kc_request_needs_module(request)->name);
	if (request->stack_bytes > KC_PERF_MAX_STACK_BYTES)
		return kc_fail(
			error, -ERANGE,
			"give --stack-size 65528 or less, or load the module",
			"perf cannot copy %llu bytes of stack",
			request->stack_bytes);
	if (size < LEAST_RING_BYTES)
		return kc_fail(error, -ERANGE, "give --ring-size 128k or more",
			       "a ring of %llu bytes is too small for perf",
			       size);
	err = kc_rings_open(&perf->rings, &perf->reader, size,
			    request->ring_bytes ?: LEAST_RING_BYTES, false);
	if (err)
		return kc_perf_explain(err, error);
	return kc_perf_events_open(&perf->events, request, &perf->rings, error);
}

int kc_perf_open(struct kc_source **source, const struct kc_request *request,
		 struct kc_error *error)
{
	struct perf *perf = kc_new(struct perf);
	int err;

	perf->source.ops = &perf_ops;
	perf->request = request;
	perf->reader.convert = convert;
	perf->max_kernel_depth = kc_read_number(
		"/proc/sys/kernel/perf_event_max_stack", PERF_MAX_STACK_DEPTH);
	err = set_up(perf, error);
	if (err)
		close_perf(&perf->source);
	else
		*source = &perf->source;
	return err;
}
