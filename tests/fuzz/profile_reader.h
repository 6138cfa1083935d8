/* SPDX-License-Identifier: GPL-2.0-only */
/* What the fuzzers of the profile readers do with an input. */
#ifndef KC_FUZZ_PROFILE_READER_H
#define KC_FUZZ_PROFILE_READER_H

#include "format/load.h"
#include "fuzz.h"
#include "report/report.h"

/* Writing more execution samples than this would only make the fuzzer slow. */
#define FUZZ_JFR_WEIGHT 10000
/* Likewise for the Firefox format, which may write a sample for each ms. */
#define FUZZ_FIREFOX_WEIGHT 10000000000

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

	require(!kc_load_bytes(&copy, &input, 0, &error));
	require(copy.profile->samples == original->samples);
	require(total_weight(copy.profile) == total_weight(original));
	kc_profile_destroy(copy.profile);
}

static inline bool is_quick(const struct kc_format *format,
			    const struct kc_profile *profile)
{
	if (format == &kc_format_jfr)
		return total_weight(profile) < FUZZ_JFR_WEIGHT;
	return format != &kc_format_firefox ||
	       total_weight(profile) < FUZZ_FIREFOX_WEIGHT;
}

/* Writes one format or one view, to keep each input quick. */
static inline void use_profile(const struct kc_profile *profile, u64 choice)
{
	struct kc_write_options options = { .threads = true, .lines = true };
	struct kc_query query = { .profile = profile, .function = "main" };
	struct kc_table_style style = { .json = choice & 1 };
	struct kc_sink sink = { .fd = -1 };
	size_t formats = 0, views = 0;
	struct kc_error error;

	while (kc_formats[formats])
		formats++;
	while (kc_views[views].name)
		views++;
	choice = choice / 2 % (formats + views + 1);
	if (choice < formats) {
		const struct kc_format *format = kc_formats[choice];

		if (is_quick(format, profile))
			format->write(&sink, profile, &options);
		if (format == &kc_format_kcr)
			check_recording(&sink.buffer, profile);
	} else if (choice - formats < views) {
		kc_report(&sink.buffer, &kc_views[choice - formats], &query,
			  style, &error);
	}
	kc_buffer_free(&sink.buffer);
}

static inline void fuzz_reader(const struct kc_format *reader, const u8 *bytes,
			       size_t size)
{
	struct kc_profile *profile __autoprofile =
		kc_profile_create(KC_TIMELINE_LIMIT);
	struct kc_input input = { "input", bytes, size };
	struct kc_error error;

	reader->sniff(&input);
	if (!reader->read(profile, &input, &error) &&
	    !kc_check_sums(profile, input.name, &error))
		use_profile(profile, kc_hash_bytes(bytes, size));
}

#endif
