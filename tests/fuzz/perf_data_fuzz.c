// SPDX-License-Identifier: GPL-2.0-only
/* The input is a perf.data file, and none of its samples may vanish. */
#include "pipeline/import/perf_data.h"
#include "profile_reader.h"
#include "record/sample.h"

struct counter {
	struct kc_record_sink sink;
	struct kc_sample_view view;
	u64 samples;
};

/* The weight of a loss becomes one sample, under KC_LOST. */
static void count(struct kc_record_sink *sink, const struct kc_record *record)
{
	struct counter *counter = container_of(sink, struct counter, sink);

	require(kc_record_valid(record, record->size));
	if (record->type == KC_RECORD_LOST)
		counter->samples +=
			kc_record_as(record, struct kc_lost)->weight > 0;
	else if (record->type == KC_RECORD_SAMPLE)
		counter->samples += kc_sample_parse(&counter->view, record);
}

static u64 count_samples(const struct kc_input *input)
{
	struct kc_perf_data data __cleanup(kc_perf_data_close) = {};
	struct counter counter = { .sink.put = count };
	struct kc_error error;

	require(!kc_perf_data_open(&data, input->name, input->bytes,
				   input->size, &error));
	for (u32 first = 0; first < data.sampled.count; first += KC_MAX_EVENTS)
		kc_perf_data_play(&data, first, &counter.sink);
	kc_sample_view_free(&counter.view);
	return counter.samples;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static const struct kc_symbolize_options symbolize;
	/* With this time, no file of this machine passes for a mapped one. */
	struct kc_import_options options = { &symbolize, .written_by = 0 };
	struct kc_input input = { "input", data, size };
	struct kc_profile *profile __autoprofile = NULL;
	struct kc_error error;

	if (!kc_is_perf_data(data, size))
		return 0;
	profile = kc_profile_create(KC_TIMELINE_LIMIT);
	if (kc_import_perf_data(profile, &input, &options, &error) ||
	    kc_check_sums(profile, input.name, &error))
		return 0;
	require(profile->samples == count_samples(&input));
	use_profile(profile, kc_hash_bytes(data, size));
	return 0;
}
