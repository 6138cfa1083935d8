// SPDX-License-Identifier: GPL-2.0-only
/* Spells the frames of other profilers. */
#include "profile/sources.h"

#include "base/text.h"

u32 kc_intern_unnamed_in(struct kc_profile *profile, const char *path)
{
	char *name __autofree = kc_asprintf("[%s]", kc_base_name(path));
	struct kc_frame frame = { .kind = KC_FRAME_MARKER };

	frame.function = kc_intern_function(profile, name, NULL);
	frame.binary = kc_intern_binary(profile, path, NULL);
	return kc_intern_frame(profile, &frame);
}

void kc_cut_parameters(char *name)
{
	char *at = strrchr(name, ')');
	size_t depth = 0;

	if (!at || (at[1] && strcmp(at, ") const") != 0))
		return;
	for (; at > name; at--) {
		depth += (*at == ')') - (*at == '(');
		if (!depth)
			break;
	}
	/* Other parentheses follow a space, or in Go a dot. */
	if (at > name && at[-1] != ' ' && at[-1] != '.')
		*at = '\0';
}
