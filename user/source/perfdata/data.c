// SPDX-License-Identifier: GPL-2.0-only
/* Opens a perf.data file: reads its header, and surveys its records. */
#include "source/perfdata/data.h"

#include <errno.h>

#include "base/text.h"
#include "source/perf/sample.h"
#include "source/perfdata/events.h"
#include "source/perfdata/files.h"
#include "source/perfdata/header.h"
#include "source/perfdata/stream.h"

/* Each KC_MAX_EVENTS of them take a pass over the file. */
#define MAX_SAMPLED_EVENTS 512
/* "perf record --off-cpu" gives its sums made-up times, from here on. */
#define FIRST_FAKE_TIME (~0ULL << 32)
#define ARM64_PC BIT(32)
#define X86_64_REGS 0xff0fffULL

struct survey {
	struct kc_perf_data *data;
	struct kc_perf_visitor visitor;
	struct kc_perf_sample_sink samples;
};

static void count_sample(struct kc_perf_sample_sink *sink,
			 struct kc_perf_data_event *event,
			 const struct kc_perf_fields *sample,
			 const struct perf_event_attr *layout)
{
	struct kc_perf_data *data =
		container_of(sink, struct survey, samples)->data;

	event->samples++;
	event->weight += sample->period;
	if (!sample->time || sample->time >= FIRST_FAKE_TIME)
		return;
	data->first_time = min(data->first_time ?: sample->time, sample->time);
	data->last_time = max(data->last_time, sample->time);
}

static void visit(struct kc_perf_visitor *visitor,
		  const struct perf_event_header *record, bool in_file)
{
	struct survey *survey = container_of(visitor, struct survey, visitor);
	struct kc_reader body = kc_perf_body(record);
	struct kc_perf_data *data = survey->data;
	const struct kc_perf_data_event *event;

	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		kc_perf_split_sample(data, record, &survey->samples);
		break;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
	case KC_PERF_KSYMBOL:
		event = kc_perf_event_of(data, record);
		kc_perf_survey_code(
			data, record,
			event ? kc_perf_record_time(record, &event->attr) : 0);
		break;
	case PERF_RECORD_LOST:
		kc_read_u64(&body); /* the event's id */
		data->lost += kc_read_u64(&body);
		break;
	case PERF_RECORD_THROTTLE:
		data->was_throttled = true;
		break;
	case KC_PERF_AUXTRACE:
		data->has_trace = true;
		break;
	case KC_PERF_CALLCHAIN_DEFERRED:
		data->has_deferred_callchains = true;
		break;
	default:
		kc_perf_take_header_record(data, record);
	}
}

/* For an unfinished file, which does not name its architecture. */
static enum kc_regs_abi guess_machine(const struct kc_perf_data *data)
{
	kc_vec_for_each(event, &data->events) {
		u64 regs = (*event)->attr.sample_regs_user;

		if (regs & ARM64_PC)
			return KC_REGS_ARM64;
		if (regs == X86_64_REGS)
			return KC_REGS_X86_64;
	}
	return KC_NATIVE_ABI;
}

/* Returns 0 for an architecture that kcollect does not know. */
static enum kc_regs_abi find_machine(const struct kc_perf_data *data)
{
	const char *name = data->architecture;

	if (!name)
		return guess_machine(data);
	if (!strcmp(name, "x86_64"))
		return KC_REGS_X86_64;
	if (!strcmp(name, "aarch64") || !strcmp(name, "arm64"))
		return KC_REGS_ARM64;
	if (name[0] == 'i' && kc_ends_with(name, "86"))
		return KC_REGS_I386;
	return kc_starts_with(name, "arm") ? KC_REGS_ARM32 : 0;
}

static int check_contents(const struct kc_perf_data *data, bool is_damaged,
			  struct kc_error *error)
{
	if (data->is_in_folder)
		return kc_fail(
			error, -EOPNOTSUPP,
			"convert the folder with 'perf script -i FOLDER > out.txt', and give that",
			"%s is part of a folder from perf record --threads, which kcollect does not read",
			data->name);
	if (!data->machine)
		return kc_fail(
			error, -EOPNOTSUPP, KC_USE_PERF_SCRIPT,
			"%s is a perf.data file from %.64s, which kcollect does not read",
			data->name, data->architecture);
	if (data->sampled.count)
		return 0;
	if (data->has_trace)
		return kc_fail(
			error, -EOPNOTSUPP,
			"convert it with 'perf script --itrace=i100usg -i FILE > out.txt', and give that",
			"%s holds a hardware trace, which kcollect does not read",
			data->name);
	if (is_damaged || data->is_unfinished)
		return kc_fail(
			error, -EBADMSG,
			"copy it again, or record anew and end perf with Ctrl-C",
			"%s is a perf.data file that is cut short or damaged before its first sample",
			data->name);
	return kc_fail(error, -ENODATA,
		       "make one with perf record, while the target is busy",
		       "%s is a perf.data file without samples", data->name);
}

int kc_perf_data_check_limits(const struct kc_perf_data *data,
			      struct kc_error *error)
{
	if (!data->exceeded)
		return 0;
	return kc_fail(error, -EFBIG, "record less at once",
		       "%s has more than the limit of %s", data->name,
		       data->exceeded);
}

int kc_perf_data_open(struct kc_perf_data *data, const char *name,
		      const void *bytes, size_t size, struct kc_error *error)
{
	struct survey survey = { data, { visit }, { .put = count_sample } };
	bool is_damaged;
	int err;

	data->name = name;
	data->file = kc_reader_over(bytes, size);
	err = kc_perf_read_header(data, error);
	if (err)
		return err;
	is_damaged = kc_perf_visit_records(data, &survey.visitor) ||
		     survey.samples.malformed;
	kc_map_free(&survey.samples.counters, free);
	kc_perf_finish_files(data);
	data->machine = find_machine(data);
	kc_vec_for_each(event, &data->events) {
		(*event)->position = data->sampled.count;
		if ((*event)->samples)
			*kc_vec_add(&data->sampled) = *event;
	}
	if (data->sampled.count > MAX_SAMPLED_EVENTS)
		data->exceeded = "512 events with samples";
	return kc_perf_data_check_limits(data, error) ?:
		       check_contents(data, is_damaged, error);
}

void kc_perf_data_close(struct kc_perf_data *data)
{
	kc_vec_for_each(event, &data->events) {
		free((*event)->name);
		free(*event);
	}
	kc_vec_free(&data->events);
	kc_vec_free(&data->sampled);
	kc_map_free(&data->events_by_id, NULL);
	kc_rows_free(&data->files);
	kc_map_free(&data->texts, free);
	kc_vec_free(&data->modules);
	kc_vec_free(&data->programs);
}
