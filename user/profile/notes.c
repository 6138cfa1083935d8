// SPDX-License-Identifier: GPL-2.0-only
/*
 * Puts a profile's notes in order of importance, and prints them. Recordings
 * and raw files hold only the text of a note, so its rank follows from a phrase
 * in that text. A note that is not listed has KC_NOTE_SAMPLES, and is always
 * printed.
 */
#include "profile/notes.h"

#include "base/text.h"

#define REPEATS_SHOWN 3
#define WITH_PERF "sampled with perf, as "

static const struct note_kind {
	const char *phrase;
	enum kc_note_rank rank;
	bool is_per_file;
} kinds[] = {
	{ "there are no samples", KC_NOTE_EMPTY, false },
	{ WITH_PERF "the kcollect module is not loaded", KC_NOTE_BACKGROUND,
	  false },
	{ WITH_PERF "this kernel takes no modules", KC_NOTE_BACKGROUND, false },
	{ WITH_PERF "kernel.modules_disabled", KC_NOTE_BACKGROUND, false },
	{ WITH_PERF, KC_NOTE_DETAIL, false },
	{ "was deleted or replaced", KC_NOTE_STACKS, true },
	{ "is not unwound: ", KC_NOTE_STACKS, true },
	{ "debuginfod gave no debug file", KC_NOTE_STACKS, true },
	{ "lacks lines and inlined frames", KC_NOTE_DETAIL, true },
	{ "lacks some inlined frames", KC_NOTE_DETAIL, true },
	{ "there are no lines for", KC_NOTE_DETAIL, false },
	{ "DebugNonSafepoints", KC_NOTE_DETAIL, false },
	{ "Java thread names", KC_NOTE_DETAIL, false },
	{ "needed a fallback", KC_NOTE_DETAIL, false },
	{ "kernel frames, and all time in the kernel", KC_NOTE_SAMPLES, false },
	{ "waits come from polling /proc", KC_NOTE_SAMPLES, false },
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

bool kc_has_note(const struct kc_profile *profile, const char *phrase)
{
	kc_vec_for_each(note, &profile->notes)
		if (strstr(kc_string(profile, note->text), phrase))
			return true;
	return false;
}

bool kc_fell_back_on_perf(const struct kc_profile *profile)
{
	for (u32 id = 1; id < profile->notes.count; id++) {
		const struct note_kind *kind = kind_of(profile, id);

		if (kind->rank == KC_NOTE_BACKGROUND &&
		    kc_starts_with(kind->phrase, WITH_PERF))
			return true;
	}
	return false;
}
