// SPDX-License-Identifier: GPL-2.0-only
/*
 * Splits a long recording into intervals, which are profiles of a few seconds
 * each, and serializes and merges them.
 */
#include "daemon/interval.h"

#include "base/clock.h"
#include "format/load.h"
#include "profile/rebuild.h"

void kc_interval_pack(struct kc_buffer *out, const struct kc_profile *profile)
{
	struct kc_sink sink = { .buffer = *out, .fd = -1 };

	kc_format_kcr.write(&sink, profile, &(struct kc_write_options){});
	*out = sink.buffer;
}

/*
 * Merging aligns profiles by start_epoch, their wall-clock start. The wall
 * clock may have been set between two intervals, so merge by start_clock, which
 * is monotonic. Then convert back, using the offset between the two clocks that
 * the newest interval recorded.
 */
void kc_interval_add(struct kc_profile *sum, const struct kc_profile *interval)
{
	const struct kc_meta *newest =
		interval->meta.start_epoch ? &interval->meta : &sum->meta;
	u64 to_epoch = newest->start_epoch - newest->start_clock;
	struct kc_profile view = *interval; /* a shallow copy */

	sum->meta.start_epoch = sum->meta.start_clock;
	view.meta.start_epoch = view.meta.start_clock;
	kc_profile_absorb(sum, &view);
	sum->meta.start_epoch += to_epoch;
}

struct kc_profile *kc_interval_take(struct kc_profile *live, u64 since,
				    u64 until)
{
	struct kc_profile *interval = kc_profile_create(live->timeline_limit);
	struct kc_profile view = *live;

	/*
	 * Read the wall clock for each interval, since it may be set during a
	 * long recording.
	 */
	view.meta.start_epoch =
		kc_clock_ns(CLOCK_REALTIME) - (kc_now() - since);
	view.meta.start_clock = since;
	view.meta.duration = until - since;
	kc_interval_add(interval, &view);
	kc_profile_clear_samples(live);
	return interval;
}

void kc_interval_add_framed(struct kc_profile *sum,
			    const struct kc_profile *interval,
			    const struct kc_framing *framing, bool threads)
{
	struct kc_profile *copy __autoprofile = NULL;

	if (framing && framing->count) {
		copy = kc_profile_create(sum->timeline_limit);
		kc_interval_add(copy, interval);
		kc_framing_apply(framing, copy, threads);
	}
	kc_interval_add(sum, copy ?: interval);
}

int kc_interval_unpack(struct kc_profile *sum, const struct kc_buffer *packed,
		       struct kc_error *error)
{
	struct kc_input input = { "the profile that came", packed->bytes,
				  packed->size };
	struct kc_loaded loaded = {};
	int err = kc_load_bytes(&loaded, &input, sum->timeline_limit, error);

	if (!err)
		kc_interval_add(sum, loaded.profile);
	kc_profile_destroy(loaded.profile);
	return err ?: kc_check_sums(sum, input.name, error);
}

void kc_intervals_finish(struct kc_profile *sum)
{
	u64 start = sum->meta.start_clock;

	kc_vec_for_each(timed, &sum->timeline) {
		if (timed->time >= start)
			continue;
		timed->duration -= min(timed->duration, start - timed->time);
		timed->time = start;
	}
}
