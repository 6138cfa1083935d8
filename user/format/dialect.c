// SPDX-License-Identifier: GPL-2.0-only
/* Rounds weights and parses frame names, for the formats of other tools. */
#include "format/dialect.h"

#include <errno.h>

#include "base/quantity.h"
#include "base/text.h"
#include "profile/sprint.h"

/* Counts that add up to no more than this are taken to be of samples. */
#define PLAUSIBLE_SAMPLES 1000000
#define STACKS_PER_RARE_STACK 10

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

u32 kc_parse_thread(struct kc_profile *profile, const char *text)
{
	char *name __autofree = NULL;
	char *space;
	u64 tid;

	if (*text != '[' || !kc_ends_with(text, "]"))
		return 0;
	name = kc_strndup(text + 1, strlen(text) - 2);
	space = strrchr(name, ' ');
	if (!space || !kc_starts_with(space, " tid=") ||
	    !kc_parse_number(space + strlen(" tid="), &tid) || tid > UINT32_MAX)
		return 0;
	*space = '\0';
	return kc_intern_thread(profile, 0, tid, name, NULL);
}

/*
 * A profile of many samples has many stacks with a count of 1, while a weight
 * is seldom 1.
 */
void kc_notice_weights(struct kc_profile *profile)
{
	struct tally {
		u64 sum, stacks, rare;
	};
	struct tally *tallies __autofree =
		kc_calloc(profile->events.count + 1, sizeof(*tallies));

	kc_vec_for_each(total, &profile->totals) {
		struct tally *tally = &tallies[total->key.event];

		tally->sum = kc_add_capped(tally->sum, total->cost.weight);
		tally->stacks += total->cost.weight > 0;
		tally->rare += total->cost.weight == 1;
	}
	for (size_t id = 0; id < profile->events.count; id++)
		if (tallies[id].sum > PLAUSIBLE_SAMPLES &&
		    tallies[id].rare * STACKS_PER_RARE_STACK <
			    tallies[id].stacks)
			profile->events.items[id].uncounted = true;
}

int kc_fail_too_large(struct kc_error *error, const char *name)
{
	return kc_fail(error, -EFBIG, "split it",
		       "%s has more than the limit of %u calls", name,
		       KC_MAX_ROWS);
}
