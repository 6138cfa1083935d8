// SPDX-License-Identifier: GPL-2.0-only
/* Rounds weights and parses frame names, for the formats of other tools. */
#include "format/dialect.h"

#include "base/text.h"
#include "profile/sprint.h"

struct kc_rounder kc_rounder_for(const struct kc_profile *profile, u32 event)
{
	u64 divisor = event < profile->events.count ?
			      kc_event_divisor(&profile->events.items[event]) :
			      1;

	return (struct kc_rounder){ divisor, divisor / 2 };
}

u64 kc_round(struct kc_rounder *rounder, u64 weight)
{
	u64 sum = kc_add_capped(rounder->remainder, weight);

	rounder->remainder = sum % rounder->divisor;
	return sum / rounder->divisor;
}

enum kc_frame_kind kc_strip_suffix(char *name)
{
	size_t length = strlen(name);

	for (int kind = 0; kind < KC_FRAME_KINDS; kind++) {
		const char *suffix = kc_kind_suffix(kind);

		if (*suffix && length > strlen(suffix) &&
		    kc_ends_with(name, suffix)) {
			name[length - strlen(suffix)] = '\0';
			return kind;
		}
	}
	return KC_FRAME_NATIVE;
}

/*
 * Parses "file+0xOFFSET", the name of an unsymbolized frame, into @frame.
 * Accepts only text that kc_sprint_frame() would print again unchanged.
 */
static bool parse_unnamed(struct kc_profile *profile, struct kc_frame *frame,
			  const char *name)
{
	const char *plus = strrchr(name, '+');
	char *file __autofree = NULL;
	const char *hex;
	size_t digits;

	if (!plus || plus == name || !kc_starts_with(plus, "+0x") ||
	    strchr(name, '/'))
		return false;
	hex = plus + strlen("+0x");
	digits = strspn(hex, "0123456789abcdef");
	if (!digits || digits > 16 || hex[digits] ||
	    (hex[0] == '0' && digits > 1))
		return false;
	file = kc_strndup(name, plus - name);
	frame->address = strtoull(hex, NULL, 16);
	if (strcmp(file, kc_binary_name(profile, frame)) != 0)
		frame->binary = strcmp(file, "[unknown]") ?
					kc_intern_binary(profile, file, NULL) :
					0;
	return true;
}

void kc_parse_frame_name(struct kc_profile *profile, struct kc_frame *frame,
			 const char *name, const char *file)
{
	if (parse_unnamed(profile, frame, name))
		return;
	frame->function = kc_intern_function(profile, name, file);
	if (frame->kind == KC_FRAME_NATIVE && name[0] == '[' &&
	    kc_ends_with(name, "]"))
		frame->kind = KC_FRAME_MARKER;
}
