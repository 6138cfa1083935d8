// SPDX-License-Identifier: GPL-2.0-only
/*
 * The flight recorder, which keeps the samples of a background session
 * ("kcollect start") in memory. With --keep it holds only the newest intervals,
 * serialized profiles of a few seconds each. Otherwise it merges all samples
 * into one profile.
 */
#include "daemon/recorder.h"

static void drop_oldest(struct kc_recorder *recorder)
{
	struct kc_packed_interval *intervals = recorder->intervals.items;

	recorder->bytes -= intervals[0].bytes.size;
	kc_buffer_free(&intervals[0].bytes);
	memmove(intervals, intervals + 1,
		--recorder->intervals.count * sizeof(*intervals));
}

void kc_recorder_add(struct kc_recorder *recorder,
		     const struct kc_buffer *packed, u64 since, u64 until)
{
	*kc_vec_add(&recorder->intervals) = (struct kc_packed_interval){
		since,
		until,
		{ kc_memdup(packed->bytes, packed->size), packed->size,
		  packed->size }
	};
	recorder->bytes += packed->size;
	recorder->added_bytes += packed->size;
	while (until - recorder->intervals.items[0].until > recorder->keep_ns)
		drop_oldest(recorder);
	while (recorder->bytes > recorder->max_bytes &&
	       recorder->intervals.count > 1) {
		recorder->short_until =
			recorder->intervals.items[0].until + recorder->keep_ns;
		drop_oldest(recorder);
	}
}

/*
 * Adds a warning to @profile if the limit on memory has made the recorder hold
 * less time than --keep asks for.
 */
static void note_shortage(struct kc_profile *profile,
			  const struct kc_recorder *recorder)
{
	size_t count = recorder->intervals.count;

	if (count &&
	    recorder->intervals.items[count - 1].until <= recorder->short_until)
		kc_profile_note(
			profile, "raise --memory, or lower -F",
			"the recorder had room for only the last %.1f s",
			(double)kc_recorder_span(recorder) / NSEC_PER_SEC);
}

u64 kc_recorder_span(const struct kc_recorder *recorder)
{
	const struct kc_packed_interval *intervals = recorder->intervals.items;

	if (recorder->everything)
		return recorder->everything->meta.duration;
	return recorder->intervals.count ?
		       intervals[recorder->intervals.count - 1].until -
			       intervals[0].since :
		       0;
}

struct kc_profile *kc_recorder_join(const struct kc_recorder *recorder)
{
	struct kc_profile *profile = kc_profile_create(KC_TIMELINE_LIMIT);
	struct kc_error error;

	note_shortage(profile, recorder);
	if (recorder->everything)
		kc_interval_add(profile, recorder->everything);
	kc_vec_for_each(packed, &recorder->intervals)
		if (kc_interval_unpack(profile, &packed->bytes, &error))
			kc_profile_note(profile, error.remedy, "%s",
					error.cause);
	kc_intervals_finish(profile);
	return profile;
}

int kc_recorder_send(const struct kc_recorder *recorder, int fd, u64 deadline)
{
	struct kc_profile *note __autoprofile = kc_profile_create(0);
	KC_MESSAGE(first, KC_MSG_PROFILE);
	int err = 0;

	note_shortage(note, recorder);
	if (recorder->everything || note->notes.count > 1) {
		kc_interval_pack(&first.body, recorder->everything ?: note);
		err = kc_wire_send(fd, &first, deadline);
	}
	kc_vec_for_each(packed, &recorder->intervals) {
		struct kc_message message = { KC_MSG_PROFILE, packed->bytes };

		err = err ?: kc_wire_send(fd, &message, deadline);
	}
	return err;
}

static struct kc_recorder *recorder_of(struct kc_exporter *exporter)
{
	return container_of(exporter, struct kc_recorder, exporter);
}

static void add(struct kc_exporter *exporter, const struct kc_profile *interval)
{
	struct kc_recorder *recorder = recorder_of(exporter);
	const struct kc_meta *meta = &interval->meta;
	KC_BUFFER(packed);

	if (recorder->keep_ns) {
		kc_interval_pack(&packed, interval);
		kc_recorder_add(recorder, &packed, meta->start_clock,
				meta->start_clock + meta->duration);
		return;
	}
	if (!recorder->everything)
		recorder->everything = kc_profile_create(KC_TIMELINE_LIMIT);
	kc_interval_add(recorder->everything, interval);
}

static void add_status(struct kc_exporter *exporter, struct kc_message *reply)
{
	const struct kc_recorder *recorder = recorder_of(exporter);

	if (!recorder->keep_ns)
		return;
	kc_message_add_number(reply, KC_TAG_KEPT_MS,
			      kc_recorder_span(recorder) / NSEC_PER_MSEC);
	kc_message_add_number(reply, KC_TAG_KEPT_BYTES, recorder->bytes);
}

static void close_recorder(struct kc_exporter *exporter)
{
	struct kc_recorder *recorder = recorder_of(exporter);

	kc_vec_for_each(packed, &recorder->intervals)
		kc_buffer_free(&packed->bytes);
	kc_vec_free(&recorder->intervals);
	kc_profile_destroy(recorder->everything);
}

const struct kc_exporter_ops kc_recorder_ops = {
	.add = add,
	.status = add_status,
	.close = close_recorder,
};
