// SPDX-License-Identifier: GPL-2.0-only
/* Parses counts, sizes and durations with their unit suffixes. */
#include "base/quantity.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/clock.h"

#define DIGITS "0123456789"

struct unit {
	const char *suffix;
	u64 factor;
};

/*
 * Reads a number and its unit, which may follow a space, and advances *@text
 * past them. Returns the unit, or NULL.
 */
static const struct unit *take(const char **text, const struct unit *units,
			       u64 *value)
{
	const char *number = *text, *suffix;
	size_t length = strspn(number, DIGITS);
	long double scaled;

	if (number[length] == '.')
		length += 1 + strspn(number + length + 1, DIGITS);
	if (strcspn(number, DIGITS) >= length)
		return NULL;
	suffix = number + length + (number[length] == ' ');
	length = strcspn(suffix, DIGITS ". ");
	while (units->suffix &&
	       (strlen(units->suffix) != length ||
		strncasecmp(suffix, units->suffix, length) != 0))
		units++;
	if (!units->suffix)
		return NULL;
	scaled = strtold(number, NULL) * units->factor + 0.5L;
	if (scaled >= 0x1p63L)
		return NULL;
	*value = (u64)scaled;
	*text = suffix + length;
	return units;
}

static bool parse(const char *text, const struct unit *units, u64 *value)
{
	return take(&text, units, value) && !*text;
}

bool kc_parse_number(const char *text, u64 *value)
{
	return !text[strspn(text, DIGITS)] && kc_parse_count(text, value);
}

bool kc_parse_count(const char *text, u64 *count)
{
	static const struct unit units[] = {
		{ "", 1 }, { "k", 1000 }, { "m", 1000000 }, { "g", 1000000000 },
		{},
	};

	return !strchr(text, ' ') && parse(text, units, count);
}

bool kc_parse_rate(const char *text, u64 *hz)
{
	static const struct unit units[] = {
		{ "", 1 }, { "hz", 1 }, { "k", 1000 }, { "khz", 1000 }, {},
	};

	return parse(text, units, hz);
}

bool kc_parse_percent(const char *text, u64 *percent)
{
	static const struct unit units[] = { { "%", 1 }, {} };

	return parse(text, units, percent) || kc_parse_count(text, percent);
}

bool kc_parse_size(const char *text, u64 *bytes)
{
	static const struct unit units[] = {
		{ "", 1 },	   { "b", 1 },	       { "k", BIT(10) },
		{ "kb", BIT(10) }, { "kib", BIT(10) }, { "m", BIT(20) },
		{ "mb", BIT(20) }, { "mib", BIT(20) }, { "g", BIT(30) },
		{ "gb", BIT(30) }, { "gib", BIT(30) }, {},
	};

	return parse(text, units, bytes);
}

bool kc_parse_duration(const char *text, u64 bare_ns, u64 *ns)
{
	static const struct unit units[] = {
		{ "ns", 1 },
		{ "us", NSEC_PER_USEC },
		{ "\u00b5s", NSEC_PER_USEC },
		{ "ms", NSEC_PER_MSEC },
		{ "s", NSEC_PER_SEC },
		{ "sec", NSEC_PER_SEC },
		{ "second", NSEC_PER_SEC },
		{ "seconds", NSEC_PER_SEC },
		{ "m", 60 * NSEC_PER_SEC },
		{ "min", 60 * NSEC_PER_SEC },
		{ "minute", 60 * NSEC_PER_SEC },
		{ "minutes", 60 * NSEC_PER_SEC },
		{ "h", 3600 * NSEC_PER_SEC },
		{ "hour", 3600 * NSEC_PER_SEC },
		{ "hours", 3600 * NSEC_PER_SEC },
		{ "d", 86400 * NSEC_PER_SEC },
		{ "day", 86400 * NSEC_PER_SEC },
		{ "days", 86400 * NSEC_PER_SEC },
		{},
	};
	const struct unit bare[] = { { "", bare_ns }, {} };
	u64 sum = 0, previous = UINT64_MAX;

	if (parse(text, bare, ns))
		return true;
	do {
		u64 part;
		const struct unit *unit = take(&text, units, &part);

		if (!unit || unit->factor >= previous || part > INT64_MAX - sum)
			return false;
		previous = unit->factor;
		sum += part;
		text += *text == ' ';
	} while (*text);
	*ns = sum;
	return true;
}
