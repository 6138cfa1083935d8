// SPDX-License-Identifier: GPL-2.0-only
/*
 * Writes the samples of a track. In the Firefox Profiler a sample is an
 * instant, and the graph of a track gives it the time halfway to each of its
 * neighbours. When several tracks are selected, samples are counted and their
 * weights ignored. So a long wait becomes many samples of about one period
 * each, and time without any is fenced off by samples of no weight.
 */
#include "format/firefox/column.h"
#include "format/firefox/firefox.h"

/* About as many as a track is wide on a screen. */
#define PIXELS 1000

struct point {
	u64 time; /* since the start; first, for kc_compare_keys() */
	u64 weight;
	u32 stack;
};

KC_NAMED_VEC(points, struct point);

static u64 part_of(u64 whole, u64 parts, u64 all_parts)
{
	return (__uint128_t)whole * parts / all_parts;
}

/* Adds the parts of @whole, evenly over @duration. Their sum is exact. */
static void spread(struct points *points, const struct kc_track *track,
		   struct point whole, u64 duration)
{
	u64 unit = track->part_weight, count = 1;

	if (unit && whole.weight > unit)
		count = (whole.weight - unit / 2) / unit + 1;
	for (u64 i = 0; i < count; i++)
		*kc_vec_add(points) = (struct point){
			whole.time + part_of(duration, 2 * i + 1, 2 * count),
			part_of(whole.weight, i + 1, count) -
				part_of(whole.weight, i, count),
			whole.stack
		};
}

static void gather(struct points *points, const struct kc_firefox *firefox,
		   const struct kc_track *track)
{
	const struct kc_tracks *tracks = &firefox->tracks;

	kc_vec_for_each(id, &track->untimed) {
		struct point whole = { 0, tracks->untimed[*id].cost.weight,
				       firefox->stacks[*id] };

		spread(points, track, whole, 0);
	}
	kc_vec_for_each(id, &track->timed) {
		const struct kc_timeline_sample *timed =
			&firefox->profile->timeline.items[*id];
		struct point whole = { timed->time - tracks->start,
				       timed->weight,
				       firefox->stacks[timed->total] };

		spread(points, track, whole,
		       min(timed->duration, tracks->end - timed->time));
	}
	kc_vec_sort(points, kc_compare_keys);
}

/* Puts a point of no weight at both ends of each gap that would be visible. */
static void fence_gaps(struct points *points, struct kc_firefox *firefox,
		       const struct kc_track *track)
{
	u64 pixel = (firefox->tracks.end - firefox->tracks.start) / PIXELS + 1;
	u64 margin = max(pixel, track->part_weight);
	size_t count = points->count;

	for (size_t i = 1; i < count; i++) {
		u64 from = points->items[i - 1].time,
		    to = points->items[i].time;
		u32 gap;

		if ((to - from) / 4 <= margin)
			continue;
		gap = kc_firefox_gap(&firefox->tables);
		*kc_vec_add(points) = (struct point){ from + margin, 0, gap };
		*kc_vec_add(points) = (struct point){ to - margin, 0, gap };
	}
	if (points->count > count)
		kc_vec_sort(points, kc_compare_keys);
}

void kc_firefox_write_samples(struct kc_firefox *firefox,
			      const struct kc_track *track)
{
	static const char *const types[KC_WEIGHT_UNITS] = {
		[KC_WEIGHT_COUNT] = "samples",
		[KC_WEIGHT_NANOSECONDS] = "tracing-ms",
		[KC_WEIGHT_BYTES] = "bytes",
	};
	const struct kc_profile *profile = firefox->profile;
	enum kc_weight_unit unit =
		track->event < profile->events.count ?
			profile->events.items[track->event].unit :
			KC_WEIGHT_COUNT;
	bool weighs_time = unit == KC_WEIGHT_NANOSECONDS;
	bool is_cpu = weighs_time &&
		      !strcmp(kc_event_name(profile, track->event), "cpu");
	struct kc_sink *sink = firefox->sink;
	struct kc_buffer *out = &sink->buffer;
	struct points points = {};

	gather(&points, firefox, track);
	/* The graph of CPU time needs no fences: its height is the CPU's use.
	 */
	if (!is_cpu)
		fence_gaps(&points, firefox, track);
	kc_buffer_printf(out, "\"samples\":{\"weightType\":\"%s\",",
			 types[unit]);
	kc_column_for_each(i, sink, "stack", points.count)
		kc_buffer_printf(out, "%u", points.items[i].stack);
	kc_column_for_each(i, sink, "time", points.count)
		kc_add_milliseconds(out, points.items[i].time);
	kc_column_for_each(i, sink, "weight", points.count) {
		if (weighs_time)
			kc_add_milliseconds(out, points.items[i].weight);
		else
			kc_buffer_printf(out, "%llu", points.items[i].weight);
	}
	if (is_cpu)
		kc_column_for_each(i, sink, "threadCPUDelta", points.count)
			kc_buffer_printf(out, "%llu", points.items[i].weight);
	kc_columns_end(sink, points.count);
	kc_vec_free(&points);
}
