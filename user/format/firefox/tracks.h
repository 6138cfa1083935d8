/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Divides a profile's samples among tracks, which the Firefox Profiler's format
 * calls threads. The samples of a track have one unit, so a thread has a track
 * for each event.
 */
#ifndef KC_FORMAT_FIREFOX_TRACKS_H
#define KC_FORMAT_FIREFOX_TRACKS_H

#include "profile/profile.h"

struct kc_track {
	u32 event, pid;
	/* 0 if unknown, and for a JVM's pauses, which stop the whole process.
	 */
	u32 thread;
	/* The remaining fields are ignored when a row is interned. */
	u32 process; /* string */
	u32 rank;    /* among the tracks of @event, from 0 for the busiest */
	bool has_pauses;
	u64 weight, awake_weight;
	/*
	 * If weights are times: a sample is written in parts that weigh about
	 * this much each. Otherwise 0.
	 */
	u64 part_weight;
	KC_VEC(u32) timed;   /* positions in the profile's timeline */
	KC_VEC(u32) calls;   /* likewise: slow calls, which are only markers */
	KC_VEC(u32) untimed; /* rows of kc_tracks.untimed */
};

struct kc_tracks {
	/*
	 * Pauses first, and then by event and rank. There is at least one, as
	 * the reader demands.
	 */
	KC_TABLE(struct kc_track) all;
	struct kc_total *untimed; /* from kc_untimed_totals() */
	/* The time that all samples lie in, on their clock. */
	u64 start, end;
};

/* Fills the zeroed @tracks. */
void kc_tracks_build(struct kc_tracks *tracks,
		     const struct kc_profile *profile);
void kc_tracks_free(struct kc_tracks *tracks);

#endif
