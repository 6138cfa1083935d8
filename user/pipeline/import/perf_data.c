// SPDX-License-Identifier: GPL-2.0-only
/*
 * Plays a perf.data file to a worker (pipeline/worker.h), which unwinds and
 * symbolizes its samples as it does those of a run. A file can wait, so this
 * needs neither queues nor threads, and drops no sample.
 */
#include "pipeline/import/perf_data.h"

#include "pipeline/worker.h"

/* Each fork copies a process's mappings, so a small file could have many. */
#define MAX_MAPPINGS BIT(23)
/* A process takes as much memory as this many mappings do. */
#define MAPPINGS_PER_PROCESS 32

struct import {
	struct kc_record_sink sink;
	struct kc_perf_data data;
	struct kc_worker worker;
	u64 mappings;
};

static u32 pid_of(const struct kc_record *record)
{
	if (record->type == KC_RECORD_MAP)
		return kc_record_as(record, struct kc_map_record)->pid;
	if (record->type >= KC_RECORD_FORK &&
	    record->type <= KC_RECORD_PROCESS_END)
		return kc_record_as(record, struct kc_task_record)->pid;
	return 0;
}

static u64 mappings_of(const struct kc_worker *worker, u32 pid)
{
	const struct kc_target *target = kc_map_get(&worker->targets, pid);

	return target ? target->process.mappings.count : 0;
}

static void put(struct kc_record_sink *sink, const struct kc_record *record)
{
	struct import *import = container_of(sink, struct import, sink);
	struct kc_worker *worker = &import->worker;
	const struct kc_profile *profile = worker->profile;
	u32 pid = pid_of(record);

	import->mappings -= mappings_of(worker, pid);
	kc_worker_take(worker, record);
	import->mappings += mappings_of(worker, pid);
	if (import->mappings + worker->targets.count * MAPPINGS_PER_PROCESS >
	    MAX_MAPPINGS)
		import->data.exceeded = "2^23 mappings at a time";
	if (max(profile->stacks.count, profile->totals.count) > KC_MAX_ROWS)
		import->data.exceeded = "2^25 calls";
}

static void play_events(struct import *import, struct kc_worker_config config,
			u32 first)
{
	KC_BUFFER(setup);

	kc_perf_data_describe(&import->data, first, &setup);
	config.setup = (const struct kc_setup_record *)setup.bytes;
	kc_worker_init(&import->worker, &config, 0);
	/* The worker's advice on losses is about kcollect's own options. */
	import->worker.has_noted_loss = true;
	import->mappings = 0;
	kc_perf_data_play(&import->data, first, &import->sink);
	kc_worker_finish(&import->worker);
	if (!import->data.exceeded)
		kc_worker_merge(&import->worker);
	kc_worker_free(&import->worker);
}

/*
 * perf's command line is left out. It ends in the arguments of the profiled
 * program, which may be secret, and nothing marks where those begin.
 */
static void describe(struct kc_profile *profile,
		     const struct kc_perf_data *data)
{
	profile->meta = (struct kc_meta){
		.host = kc_intern_string(profile, data->host),
		.kernel = kc_intern_string(profile, data->release),
		.source = kc_intern_string(profile, "perf"),
		.start_epoch = data->epoch_shift ?
				       data->first_time + data->epoch_shift :
				       0,
		.start_clock = data->first_time,
		.duration = data->last_time - data->first_time,
	};
}

static void play(struct import *import, struct kc_profile *profile,
		 const struct kc_import_options *options)
{
	const struct kc_perf_data *data = &import->data;
	const struct kc_replay_log nothing = {};
	struct kc_perf_origin origin;
	struct kc_host host;
	struct kc_symbolizer symbolizer = {
		.host = &host,
		.release = kc_strdup(data->release ?: ""),
	};
	struct kc_worker_config config = {
		.host = &host,
		.symbolizer = &symbolizer,
		.timeline_limit = profile->timeline_limit,
		.result = profile,
	};

	kc_host_init(&host, NULL, &nothing);
	host.debug = options->symbolize->debug;
	host.origin = &origin.origin;
	kc_perf_origin_init(&origin, data, &host, options->written_by);
	for (u32 first = 0; first < data->sampled.count && !data->exceeded;
	     first += KC_MAX_EVENTS)
		play_events(import, config, first);
	kc_perf_origin_note(&origin, profile);
	kc_perf_origin_free(&origin);
	kc_symbolizer_free(&symbolizer);
	kc_host_free(&host);
}

int kc_import_perf_data(struct kc_profile *profile,
			const struct kc_input *input,
			const struct kc_import_options *options,
			struct kc_error *error)
{
	struct import import = { .sink.put = put };
	int err = kc_perf_data_open(&import.data, input->name, input->bytes,
				    input->size, error);

	if (!err) {
		describe(profile, &import.data);
		play(&import, profile, options);
		err = kc_perf_data_check_limits(&import.data, error);
	}
	kc_perf_data_close(&import.data);
	return err;
}
