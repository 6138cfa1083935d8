// SPDX-License-Identifier: GPL-2.0-only
/*
 * Puts a profile's notes in order of importance, and prints them. Recordings
 * and raw files hold only the text of a note, so its rank follows from a phrase
 * in that text (base/note_phrases.h). A note that is not listed has
 * KC_NOTE_SAMPLES, and is always printed.
 */
#include "profile/notes.h"

#include "base/note_phrases.h"
#include "base/text.h"

#define REPEATS_SHOWN 3

static const struct note_kind {
	const char *phrase;
	enum kc_note_rank rank;
	bool is_per_file;
} kinds[] = {
	{ KC_PHRASE_NO_SAMPLES, KC_NOTE_EMPTY, false },
	{ KC_PHRASE_WITH_PERF KC_PHRASE_NOT_LOADED, KC_NOTE_BACKGROUND, false },
	{ KC_PHRASE_WITH_PERF KC_PHRASE_NO_MODULES, KC_NOTE_BACKGROUND, false },
	{ KC_PHRASE_WITH_PERF KC_PHRASE_MODULES_DISABLED, KC_NOTE_BACKGROUND,
	  false },
	{ KC_PHRASE_WITH_PERF, KC_NOTE_DETAIL, false },
	{ KC_PHRASE_DELETED, KC_NOTE_STACKS, true },
	{ KC_PHRASE_NOT_UNWOUND, KC_NOTE_STACKS, true },
	{ KC_PHRASE_NO_DOWNLOAD, KC_NOTE_STACKS, true },
	{ KC_PHRASE_LACKS_LINES, KC_NOTE_DETAIL, true },
	{ KC_PHRASE_LACKS_INLINED, KC_NOTE_DETAIL, true },
	{ KC_PHRASE_NO_KERNEL_LINES, KC_NOTE_DETAIL, false },
	{ KC_PHRASE_JVM_PRECISION, KC_NOTE_DETAIL, false },
	{ KC_PHRASE_JVM_THREAD_NAMES, KC_NOTE_DETAIL, false },
	{ KC_PHRASE_JVM_FALLBACK, KC_NOTE_DETAIL, false },
	{ KC_PHRASE_NO_KERNEL_TIME, KC_NOTE_SAMPLES, false },
	{ KC_PHRASE_POLLED_WAITS, KC_NOTE_SAMPLES, false },
	/*
	 * Any other note is ranked by its subject. That decides only where it
	 * comes among the notes that are always printed.
	 */
	{ "frames", KC_NOTE_STACKS, false },
	{ "stacks", KC_NOTE_STACKS, false },
	{ "generated code", KC_NOTE_STACKS, false },
	{ "", KC_NOTE_SAMPLES, false },
};

static const struct note_kind *kind_of(const struct kc_profile *profile, u32 id)
{
	const char *text = kc_string(profile, profile->notes.items[id].text);
	const struct note_kind *kind = kinds;

	while (!strstr(text, kind->phrase))
		kind++;
	return kind;
}

static void add_rank(struct kc_buffer *out, const struct kc_profile *profile,
		     enum kc_note_rank rank, bool is_brief)
{
	u32 counts[ARRAY_SIZE(kinds)] = {}, left_out = 0;

	for (u32 id = 1; id < profile->notes.count; id++) {
		const struct kc_note *note = &profile->notes.items[id];
		const struct note_kind *kind = kind_of(profile, id);

		if (kind->rank != rank)
			continue;
		if (is_brief && kind->is_per_file &&
		    ++counts[kind - kinds] > REPEATS_SHOWN)
			left_out++;
		else
			kc_buffer_printf(out, "%s%s%s\n",
					 kc_string(profile, note->text),
					 note->remedy ? "; " : "",
					 kc_string(profile, note->remedy));
	}
	if (left_out)
		kc_buffer_printf(
			out,
			"other files have such notes too (%u); 'kcollect report --view quality' lists them from a .kcr recording\n",
			left_out);
}

void kc_sprint_notes(struct kc_buffer *out, const struct kc_profile *profile,
		     enum kc_note_rank first, enum kc_note_rank last,
		     bool is_brief)
{
	for (enum kc_note_rank rank = first; rank <= last; rank++)
		add_rank(out, profile, rank, is_brief);
}

static bool has_note(const struct kc_profile *profile, const char *phrase)
{
	kc_vec_for_each(note, &profile->notes)
		if (strstr(kc_string(profile, note->text), phrase))
			return true;
	return false;
}

bool kc_notes_doubt_stacks(const struct kc_profile *profile)
{
	return has_note(profile, KC_PHRASE_FRAME_POINTERS) ||
	       has_note(profile, KC_PHRASE_NO_CALLERS);
}

bool kc_fell_back_on_perf(const struct kc_profile *profile)
{
	for (u32 id = 1; id < profile->notes.count; id++) {
		const struct note_kind *kind = kind_of(profile, id);

		if (kind->rank == KC_NOTE_BACKGROUND &&
		    kc_starts_with(kind->phrase, KC_PHRASE_WITH_PERF))
			return true;
	}
	return false;
}
