// SPDX-License-Identifier: GPL-2.0-only
/*
 * The strings that the text and JSON reports of a stall have in common. A stall
 * is a thread that is stuck for too long (stall.h).
 */
#include "analysis/offcpu/stall_format.h"

#include "profile/attributes.h"

const char *kc_stall_kind_name(enum kc_stall_kind kind)
{
	static const char *const names[] = {
		[KC_STALL_BLOCKED] = "blocked",
		[KC_STALL_STARVED] = "starved",
		[KC_STALL_SPINNING] = "spinning",
		[KC_STALL_PAUSED] = "paused",
		[KC_STALL_BUSY] = "busy",
	};

	return names[kind];
}

const char *kc_stall_object(const struct kc_profile *profile,
			    const struct kc_stall *stall)
{
	if (stall->object)
		return kc_string(profile, stall->object);
	return kc_attribute_text(profile, stall->attributes, KC_OBJECT);
}
