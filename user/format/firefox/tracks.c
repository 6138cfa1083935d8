// SPDX-License-Identifier: GPL-2.0-only
/* Divides a profile's samples among tracks, and ranks those. */
#include "format/firefox/tracks.h"

#include "base/clock.h"
#include "base/map.h"
#include "profile/attributes.h"
#include "profile/calls.h"

/* Splitting samples into parts adds no more than about this many. */
#define MAX_PARTS 1000000
/* The calls of --op go to their threads' tracks of the main event. */
#define NO_TRACK UINT32_MAX

static bool is_asleep(const struct kc_profile *profile, u32 set)
{
	const char *state = kc_attribute_text(profile, set, KC_STATE);

	return !strcmp(state, KC_STATE_SLEEPING) ||
	       !strcmp(state, KC_STATE_PARKED);
}

/* Adds the weight of @total to its track, and returns the track's row. */
static u32 add_total(struct kc_tracks *tracks, const struct kc_profile *profile,
		     const struct kc_total *total, bool is_pause)
{
	u32 id = kc_current_thread(profile, total->key.thread);
	const struct kc_profile_thread *thread = &profile->threads.items[id];
	struct kc_track key = {
		.event = total->key.event,
		.pid = thread->pid,
		.thread = is_pause ? 0 : id,
		.process = thread->process,
	};
	u32 row = kc_intern_row_by(&tracks->all, key,
				   offsetof(struct kc_track, process));
	struct kc_track *track = &tracks->all.items[row];

	track->has_pauses = is_pause;
	track->weight += total->cost.weight;
	if (!is_asleep(profile, total->key.attributes))
		track->awake_weight += total->cost.weight;
	return row;
}

static int compare_work(const struct kc_track *left,
			const struct kc_track *right)
{
	return kc_compare(right->awake_weight, left->awake_weight) ?:
		       kc_compare(right->weight, left->weight)	   ?:
		       kc_compare(left->thread, right->thread);
}

static int busiest_first(const void *a, const void *b)
{
	const struct kc_track *left = a, *right = b;

	return kc_compare(right->has_pauses, left->has_pauses) ?:
		       kc_compare(left->event, right->event)   ?:
		       compare_work(left, right);
}

static void measure_time(struct kc_tracks *tracks,
			 const struct kc_profile *profile)
{
	const struct kc_meta *meta = &profile->meta;
	u64 start = meta->start_clock, end = 0;

	if (!start && profile->timeline.count)
		start = UINT64_MAX;
	else
		end = kc_add_capped(start, meta->duration);
	kc_vec_for_each(timed, &profile->timeline) {
		start = min(start, timed->time);
		end = max(end, kc_add_capped(timed->time, timed->duration));
	}
	tracks->start = start;
	tracks->end = end;
}

static void choose_parts(struct kc_tracks *tracks,
			 const struct kc_profile *profile)
{
	const struct kc_profile_event *events = profile->events.items;
	u64 time = 0, least;

	kc_vec_for_each(track, &tracks->all)
		if (events[track->event].unit == KC_WEIGHT_NANOSECONDS)
			time = kc_add_capped(time, track->weight);
	least = max(time / MAX_PARTS, (u64)NSEC_PER_MSEC);
	kc_vec_for_each(track, &tracks->all)
		if (events[track->event].unit == KC_WEIGHT_NANOSECONDS)
			track->part_weight =
				max(events[track->event].period, least);
}

/*
 * A call knows its thread only by the kernel's name for it, and the thread's
 * track may have Java's or Python's. So go by the thread's id.
 */
static void add_calls(struct kc_tracks *tracks,
		      const struct kc_profile *profile, const u32 *rows)
{
	u32 event = kc_main_event(profile);
	struct kc_map by_tid = {};

	kc_vec_for_each(track, &tracks->all)
		if (track->event == event)
			kc_map_put(&by_tid,
				   profile->threads.items[track->thread].tid,
				   track);
	for (u32 i = 0; i < profile->timeline.count; i++) {
		const struct kc_timeline_sample *timed =
			&profile->timeline.items[i];
		u32 thread = profile->totals.items[timed->total].key.thread;
		struct kc_track *track;

		if (rows[timed->total] != NO_TRACK || !timed->duration)
			continue;
		track = kc_map_get(&by_tid, profile->threads.items[thread].tid);
		if (track)
			*kc_vec_add(&track->calls) = i;
	}
	kc_map_free(&by_tid, NULL);
}

void kc_tracks_build(struct kc_tracks *tracks, const struct kc_profile *profile)
{
	u32 *rows __autofree =
		kc_calloc(profile->totals.count + 1, sizeof(u32));
	u32 pauses = kc_event_named(profile, KC_PAUSE_EVENT);

	tracks->untimed = kc_untimed_totals(profile);
	for (u32 id = 0; id < profile->totals.count; id++) {
		const struct kc_total *total = &profile->totals.items[id];

		rows[id] = NO_TRACK;
		if (kc_is_call_event(profile, total->key.event))
			continue;
		rows[id] = add_total(tracks, profile, total,
				     total->key.event == pauses);
		if (tracks->untimed[id].cost.weight)
			*kc_vec_add(&tracks->all.items[rows[id]].untimed) = id;
	}
	for (u32 i = 0; i < profile->timeline.count; i++) {
		u32 row = rows[profile->timeline.items[i].total];

		if (row != NO_TRACK)
			*kc_vec_add(&tracks->all.items[row].timed) = i;
	}
	add_calls(tracks, profile, rows);
	choose_parts(tracks, profile);
	kc_vec_pad(&tracks->all, 1);
	kc_vec_sort(&tracks->all, busiest_first);
	kc_vec_for_each(track, &tracks->all)
		if (track > tracks->all.items &&
		    track[-1].event == track->event)
			track->rank = track[-1].rank + 1;
	measure_time(tracks, profile);
}

void kc_tracks_free(struct kc_tracks *tracks)
{
	kc_vec_for_each(track, &tracks->all) {
		kc_vec_free(&track->timed);
		kc_vec_free(&track->calls);
		kc_vec_free(&track->untimed);
	}
	kc_rows_free(&tracks->all);
	free(tracks->untimed);
}
