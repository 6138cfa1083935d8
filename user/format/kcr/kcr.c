// SPDX-License-Identifier: GPL-2.0-only
/*
 * Writes .kcr recordings. A recording is a series of self-contained chunks, and
 * each chunk is appended in checksummed parts; see kcr.h. This file decides
 * what goes in each part, and when a chunk ends.
 */
#include "base/clock.h"
#include "format/kcr/chunk.h"

/*
 * When much is written at once, as in a conversion, a part ends at either of
 * these limits.
 */
#define PART_NS (10 * NSEC_PER_SEC)
#define MAX_PART_ROWS (1U << 18)

/*
 * A short chunk loses less if it is damaged, and a long one amortizes the size
 * of its tables of stacks and names. So a chunk ends after MIN_CHUNK_NS as soon
 * as its size per sample is under BYTES_PER_SAMPLE, and after MAX_CHUNK_NS
 * whatever its size.
 */
#define MIN_CHUNK_NS (60 * NSEC_PER_SEC)
#define MAX_CHUNK_NS (3600 * NSEC_PER_SEC)
#define BYTES_PER_SAMPLE 18
/*
 * A time limit ends a part or a chunk only once it has this many samples.
 * Timestamps may come in any order, and could otherwise make tiny parts.
 */
#define MIN_SAMPLES 1024

struct extent {
	u64 samples, bytes;
	u64 start, end; /* the first sample's time, and the latest time */
};

struct kc_bookmark {
	struct kcr_chunk chunk;
	/* The samples, bytes and time span of @chunk so far. */
	struct extent extent;

	/* What has been written so far. */
	u32 parts;
	u64 timeline_samples, samples, timeline_overflow;
	/*
	 * The number of samples and the weight (such as nanoseconds) written so
	 * far for each of the profile's totals. A total is the sum of the
	 * samples with the same event, thread, stack and attributes.
	 */
	KC_VEC(struct kc_cost) costs;
	/* The lost samples and lost weight written for each event. */
	KC_VEC(struct kc_cost) losses;
	KC_VEC(u64) counts;
};

static void extend(struct extent *extent, u64 time, u64 samples)
{
	if (!extent->samples)
		extent->start = time;
	extent->end = max(extent->end, time);
	extent->samples += samples;
}

static bool lasts(const struct extent *extent, u64 duration)
{
	return extent->samples >= MIN_SAMPLES &&
	       extent->end - extent->start >= duration;
}

static bool is_chunk_done(const struct extent *chunk)
{
	return lasts(chunk, chunk->bytes / BYTES_PER_SAMPLE < chunk->samples ?
				    MIN_CHUNK_NS :
				    MAX_CHUNK_NS);
}

/* Sets @written to @cost, and returns the increase. */
static struct kc_cost catch_up(struct kc_cost *written, struct kc_cost cost)
{
	struct kc_cost more = { cost.samples - written->samples,
				cost.weight - written->weight };

	*written = cost;
	return more;
}

static void add_state(struct kc_bookmark *done,
		      const struct kc_profile *profile)
{
	kc_kcr_add_state(&done->chunk,
			 profile->timeline_overflow - done->timeline_overflow);
	done->timeline_overflow = profile->timeline_overflow;
	for (u32 id = 0; id < profile->events.count; id++) {
		const struct kc_profile_event *event =
			&profile->events.items[id];
		struct kc_cost lost = catch_up(
			&done->losses.items[id],
			(struct kc_cost){ event->lost, event->lost_weight });

		if (lost.samples || lost.weight)
			kc_kcr_add_loss(&done->chunk, id, lost);
	}
}

static void add_counts(struct kc_bookmark *done,
		       const struct kc_profile *profile)
{
	kc_vec_pad(&done->counts, profile->counts.count);
	for (size_t id = 0; id < profile->counts.count; id++) {
		const struct kc_count *count = &profile->counts.items[id];

		if (count->value != done->counts.items[id])
			kc_kcr_add_count(&done->chunk, count,
					 count->value - done->counts.items[id]);
		done->counts.items[id] = count->value;
	}
}

/*
 * Adds the new samples of the profile's timeline, which keeps single samples
 * with their times. Returns true if some are left for another part.
 */
static bool add_samples(struct kc_bookmark *done,
			const struct kc_profile *profile)
{
	size_t next = max(done->timeline_samples, profile->timeline_forgotten) -
		      profile->timeline_forgotten;
	struct extent part = {};

	while (next < profile->timeline.count && part.samples < MAX_PART_ROWS &&
	       !lasts(&part, PART_NS)) {
		const struct kc_timeline_sample *timed =
			&profile->timeline.items[next++];

		kc_kcr_add_sample(&done->chunk, timed);
		kc_cost_add(&done->costs.items[timed->total],
			    (struct kc_cost){ 1, timed->weight });
		extend(&part, timed->time, 1);
		extend(&done->extent, timed->time, 1);
	}
	done->samples += part.samples;
	done->timeline_samples = profile->timeline_forgotten + next;
	return next < profile->timeline.count;
}

/*
 * Adds the samples that are in the profile's totals but not in its timeline.
 * They have no timestamps, so to decide when the chunk ends, they count as
 * taken at the profile's current end.
 */
static void add_untimed(struct kc_bookmark *done,
			const struct kc_profile *profile)
{
	u64 now = profile->meta.start_clock + profile->meta.duration;

	for (u32 id = 0; id < profile->totals.count; id++) {
		struct kc_cost more = catch_up(&done->costs.items[id],
					       profile->totals.items[id].cost);

		if (!more.samples && !more.weight)
			continue;
		kc_kcr_add_total(&done->chunk, id, more);
		extend(&done->extent, now, more.samples);
	}
	done->samples = profile->samples;
}

/* Appends one part. Returns true if another must follow. */
static bool add_part(struct kc_buffer *out, const struct kc_profile *profile,
		     struct kc_bookmark *done, bool is_last)
{
	struct kcr_part part = {
		.type = KCR_PART_DATA,
		.flags = done->extent.bytes ? 0 : KCR_STARTS_CHUNK,
		.number = done->parts++,
		.samples_before = done->samples,
	};
	size_t start = out->size;
	KC_BUFFER(sections);
	bool more;

	done->chunk.profile = profile;
	add_state(done, profile);
	add_counts(done, profile);
	more = add_samples(done, profile);
	if (!more && (is_last || done->samples != profile->samples))
		add_untimed(done, profile);
	if (!more && is_last)
		part.flags |= KCR_ENDS_RECORDING;
	kc_kcr_take_sections(&done->chunk, &sections);
	kc_kcr_add_part(out, part, &sections);
	done->extent.bytes += out->size - start;
	if (is_chunk_done(&done->extent)) {
		kc_kcr_chunk_free(&done->chunk);
		done->extent = (struct extent){};
	}
	return more;
}

static void append(struct kc_sink *out, const struct kc_profile *profile,
		   struct kc_bookmark **bookmark, bool is_last)
{
	struct kc_bookmark *done = *bookmark ?: kc_new(struct kc_bookmark);

	*bookmark = done;
	kc_vec_pad(&done->costs, profile->totals.count);
	kc_vec_pad(&done->losses, profile->events.count);
	while (add_part(&out->buffer, profile, done, is_last))
		kc_sink_drain(out);
}

static void free_bookmark(struct kc_bookmark *bookmark)
{
	kc_kcr_chunk_free(&bookmark->chunk);
	kc_vec_free(&bookmark->costs);
	kc_vec_free(&bookmark->losses);
	kc_vec_free(&bookmark->counts);
	free(bookmark);
}

static void write_kcr(struct kc_sink *out, const struct kc_profile *profile,
		      const struct kc_write_options *options)
{
	struct kc_bookmark *bookmark = NULL;

	append(out, profile, &bookmark, true);
	free_bookmark(bookmark);
}

const struct kc_format kc_format_kcr = {
	.name = "kcr",
	.suffixes = { ".kcr" },
	.flags = KC_NEEDS_TIMELINE | KC_BINARY | KC_PLAIN_STACKS,
	.write = write_kcr,
	.append = append,
	.free_bookmark = free_bookmark,
	.sniff = kc_kcr_sniff,
	.read = kc_kcr_read,
};
