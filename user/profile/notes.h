/* SPDX-License-Identifier: GPL-2.0-only */
/* Puts a profile's notes in order of importance, and prints them. */
#ifndef KC_PROFILE_NOTES_H
#define KC_PROFILE_NOTES_H

#include "profile/profile.h"

/* What a note says of the profile, from the most important to the least. */
enum kc_note_rank {
	KC_NOTE_EMPTY,	    /* why it has no samples */
	KC_NOTE_SAMPLES,    /* samples are missing, or shares are off */
	KC_NOTE_STACKS,	    /* frames or their names are missing */
	KC_NOTE_DETAIL,	    /* lines or inlined frames are missing or coarse */
	KC_NOTE_BACKGROUND, /* nothing that changes how it is read */
};

/*
 * Appends a line for each note whose rank is from @first to @last, in the order
 * of ranks. If @is_brief, only the first few of the notes that repeat for each
 * file are shown, and the rest are counted.
 */
void kc_sprint_notes(struct kc_buffer *out, const struct kc_profile *profile,
		     enum kc_note_rank first, enum kc_note_rank last,
		     bool is_brief);

/* Whether a note says that stacks may lack their roots, though unmarked. */
bool kc_notes_doubt_stacks(const struct kc_profile *profile);
/* Whether a note of KC_NOTE_BACKGROUND says that perf took the samples. */
bool kc_fell_back_on_perf(const struct kc_profile *profile);

#endif
