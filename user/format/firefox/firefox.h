/* SPDX-License-Identifier: GPL-2.0-only */
/* What the parts of the writer of the Firefox Profiler's format share. */
#ifndef KC_FORMAT_FIREFOX_FIREFOX_H
#define KC_FORMAT_FIREFOX_FIREFOX_H

#include "format/firefox/tables.h"
#include "format/firefox/tracks.h"

struct kc_firefox {
	const struct kc_profile *profile;
	struct kc_sink *sink;
	struct kc_firefox_tables tables;
	struct kc_tracks tracks;
	/* For each row of the profile's totals: its stack in @tables. */
	u32 *stacks;
	/* Waits of up to this many ns get no marker. */
	u64 unmarked;
};

/* Writes the member "samples" of a thread. */
void kc_firefox_write_samples(struct kc_firefox *firefox,
			      const struct kc_track *track);

/* Returns the value for kc_firefox.unmarked that keeps a file small enough. */
u64 kc_firefox_unmarked(const struct kc_profile *profile);
/* Writes the member "markerSchema", and a comma. */
void kc_firefox_write_schema(struct kc_firefox *firefox);
/* Writes the member "markers" of a thread. */
void kc_firefox_write_markers(struct kc_firefox *firefox,
			      const struct kc_track *track);

#endif
