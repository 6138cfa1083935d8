/* SPDX-License-Identifier: GPL-2.0-only */
/* What the fuzzers of the three profile readers do with an input. */
#ifndef KC_FUZZ_PROFILE_READER_H
#define KC_FUZZ_PROFILE_READER_H

#include "format/load.h"
#include "report/report.h"

/* Writing more execution samples than this would only make the fuzzer slow. */
#define FUZZ_JFR_WEIGHT 10000

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size);

static inline u64 total_weight(const struct kc_profile *profile)
{
	u64 weight = 0;

	kc_vec_for_each(total, &profile->totals)
		weight += total->cost.weight;
	return weight;
}

/* What was read once must survive being recorded and read again. */
static inline void check_recording(const struct kc_buffer *bytes,
				   const struct kc_profile *original)
{
	struct kc_input input = { "copy", bytes->bytes, bytes->size };
	struct kc_loaded copy = {};
	struct kc_error error;

	if (kc_load_bytes(&copy, &input, 0, &error) ||
	    copy.profile->samples != original->samples ||
	    total_weight(copy.profile) != total_weight(original))
		abort();
	kc_profile_destroy(copy.profile);
}

static inline void fuzz_reader(const struct kc_format *reader, const u8 *bytes,
			       size_t size)
{
	struct kc_profile *profile __autoprofile =
		kc_profile_create(KC_TIMELINE_LIMIT);
	struct kc_write_options options = { .threads = true, .lines = true };
	struct kc_query query = { .profile = profile, .function = "a" };
	struct kc_input input = { "input", bytes, size };
	struct kc_error error;
	KC_BUFFER(text);

	reader->sniff(&input);
	if (reader->read(profile, &input, &error) ||
	    kc_check_sums(profile, input.name, &error))
		return;
	for (const struct kc_format *const *format = kc_formats; *format;
	     format++) {
		struct kc_sink sink = { .fd = -1 };

		if (*format != &kc_format_jfr ||
		    total_weight(profile) < FUZZ_JFR_WEIGHT)
			(*format)->write(&sink, profile, &options);
		if (*format == &kc_format_kcr)
			check_recording(&sink.buffer, profile);
		kc_buffer_free(&sink.buffer);
	}
	for (const struct kc_view *view = kc_views; view->name; view++)
		kc_report(&text, view, &query,
			  (struct kc_layout){ .json = size & 1 }, &error);
}

#endif
