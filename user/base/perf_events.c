// SPDX-License-Identifier: GPL-2.0-only
/* The names and periods of the perf tool's events. */
#include "base/perf_events.h"

#include "base/text.h"

#define MODIFIERS "ukhIGHpPSDW"
/* The hypervisor and the host are counted by default, or not at all. */
#define NEUTRAL_MODIFIERS "hHpPSDW"
#define LEAST_ROUNDED_PERIOD 1000

/* The colon before the modifiers of @name, or else the end of @name. */
static const char *find_modifiers(const char *name)
{
	const char *colon = strrchr(name, ':');

	/* A user chooses the name of a probe, so it can be any word. */
	if (!colon || colon[1 + strspn(colon + 1, MODIFIERS)] ||
	    kc_starts_with(name, "probe"))
		return name + strlen(name);
	return colon;
}

char *kc_perf_short_name(const char *name)
{
	const char *modifiers = find_modifiers(name);
	size_t length = modifiers - name;
	struct kc_buffer out = {};

	if (kc_is_among(name, length, " cpu-clock "))
		length = strlen("cpu");
	kc_buffer_add(&out, name, length);
	for (const char *at = modifiers; *at; at++)
		if (!strchr(NEUTRAL_MODIFIERS, *at))
			kc_buffer_add_byte(&out, *at);
	if (out.size == length + strlen(":"))
		out.size--;
	return kc_buffer_text(&out);
}

bool kc_perf_is_timed(const char *name)
{
	return kc_is_among(name, strcspn(name, ":/"),
			   " cpu-clock task-clock offcpu-time ");
}

u64 kc_perf_nominal_period(u64 samples, u64 weight)
{
	u64 mean = samples ? weight / samples : 0;

	if (!mean || (weight % samples && mean < LEAST_ROUNDED_PERIOD))
		return 1;
	return mean + (weight % samples > samples / 2);
}
