// SPDX-License-Identifier: GPL-2.0-only
#include "profile/align.h"
#include "profile/loss.h"
#include "profile/sources.h"
#include "profile/sprint.h"
#include "profiles.h"
#include "test.h"

#define SAMPLES 300

static struct kc_profile *random_profile(void)
{
	struct kc_profile *profile = kc_profile_create(KC_TIMELINE_LIMIT);

	add_random_samples(profile, SAMPLES);
	/* JFR's times are signed. */
	kc_vec_for_each(timed, &profile->timeline)
		timed->time >>= 2;
	return profile;
}

/* A sum over the samples of the events that JFR stores with their weights. */
static u64 hash_weighted(const struct kc_profile *profile)
{
	u64 sum = 0;

	kc_vec_for_each(timed, &profile->timeline) {
		struct kc_sample_key key =
			profile->totals.items[timed->total].key;
		KC_BUFFER(text);

		if (!key.event)
			continue;
		kc_buffer_printf(&text, "%s %llu %llu %llu",
				 kc_event_name(profile, key.event), timed->time,
				 timed->duration, timed->weight);
		kc_sprint_thread(&text, profile, key.thread);
		for (u32 id = key.stack; id;
		     id = profile->stacks.items[id].parent)
			kc_sprint_frame(&text, profile,
					kc_leaf_frame(profile, id), false);
		for (u32 id = key.attributes; id;
		     id = profile->attributes.items[id].rest) {
			const struct kc_profile_attribute *attribute =
				&profile->attributes.items[id];

			kc_buffer_printf(&text, " %s %d ",
					 kc_string(profile, attribute->key),
					 attribute->type);
			kc_sprint_value(&text, profile, attribute);
		}
		sum += kc_hash_bytes(text.bytes, text.size);
	}
	return sum;
}

TEST(weights_times_and_attributes_survive_jfr)
{
	struct kc_profile *profile __autoprofile = random_profile();
	struct kc_buffer bytes __cleanup(kc_buffer_free) =
		bytes_of(&kc_format_jfr, profile);
	struct kc_error error;
	struct kc_profile *copy __autoprofile =
		load_from(bytes.bytes, bytes.size, &error);

	CHECK(copy);
	CHECK_EQ(copy->events.count, profile->events.count);
	CHECK(hash_weighted(profile));
	CHECK_EQ(hash_weighted(copy), hash_weighted(profile));
}

TEST(a_cut_anywhere_costs_one_chunk_and_is_reported)
{
	struct kc_profile *profile __autoprofile = profile_of("a;b 2\na;c 3\n");
	struct kc_buffer chunk __cleanup(kc_buffer_free) =
		bytes_of(&kc_format_jfr, profile);

	for (size_t size = 1; size < chunk.size; size += 1 + test_below(20)) {
		struct kc_profile *copy __autoprofile = NULL;
		struct kc_error error;
		KC_BUFFER(file);

		kc_buffer_add(&file, chunk.bytes, chunk.size);
		kc_buffer_add(&file, chunk.bytes, size);
		copy = load_from(file.bytes, file.size, &error);
		CHECK(copy);
		CHECK_EQ(copy->samples, 5);
		CHECK_EQ(copy->notes.count, 2);
	}
}

TEST(aligning_with_async_profiler_keeps_all_weight)
{
	struct kc_profile *ours __autoprofile = random_profile();
	struct kc_profile *theirs __autoprofile = random_profile();
	u64 our_weight = kc_sum_event(ours, 0).whole.weight;
	u64 their_weight = kc_sum_event(theirs, 0).whole.weight;

	CHECK(!kc_align(ours, 0, theirs, 0));
	theirs->meta.source =
		kc_intern_string(theirs, KC_SOURCE_ASYNC_PROFILER);
	CHECK(kc_align(ours, 0, theirs, 0));
	CHECK_EQ(kc_sum_event(ours, 0).whole.weight, our_weight);
	CHECK_EQ(kc_sum_event(theirs, 0).whole.weight, their_weight);
}
