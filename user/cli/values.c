// SPDX-License-Identifier: GPL-2.0-only
/* Parses the values of options: times, sizes and counts. */
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/quantity.h"
#include "cli/options.h"
#include "habits/habits.h"
#include "source/event.h"

#define LEAST_SLOW_NS (5 * NSEC_PER_MSEC)
#define LEAST_STALL_NS (10 * NSEC_PER_MSEC)
#define LONGEST_STALL_NS (600 * NSEC_PER_SEC)
#define LONGEST_NS (3650 * NSEC_PER_SEC * 86400)

enum kc_exit kc_take_number(const char *text, u64 *value,
			    bool (*parse)(const char *text, u64 *value),
			    u64 least, u64 most, const char *what,
			    const char *remedy)
{
	if (!parse(text, value) || *value < least || *value > most)
		return kc_misuse(remedy, "'%s' is no %s", text, what);
	return KC_EXIT_DONE;
}

enum kc_exit kc_take_time(const char *text, u64 least_ns, u64 *ns)
{
	if (!kc_parse_duration(text, NSEC_PER_SEC, ns) || !*ns ||
	    *ns > LONGEST_NS)
		return kc_misuse("give a time such as 30s, 5m or 1h",
				 "'%s' is no duration", text);
	if (*ns < least_ns)
		return kc_misuse("give a longer time",
				 "%s is under the limit of %g s", text,
				 (double)least_ns / NSEC_PER_SEC);
	return KC_EXIT_DONE;
}

enum kc_exit kc_take_stall(const char *text, u64 *ns)
{
	if (!kc_parse_duration(text, NSEC_PER_MSEC, ns) ||
	    *ns < LEAST_STALL_NS || *ns > LONGEST_STALL_NS)
		return kc_misuse("give a time from 10ms to 10m",
				 "'%s' is no length for a stall", text);
	return KC_EXIT_DONE;
}

enum kc_exit kc_take_slow(const char *text, u64 *ns)
{
	if (!kc_parse_duration(text, NSEC_PER_MSEC, ns) ||
	    *ns < LEAST_SLOW_NS || *ns > LONGEST_STALL_NS)
		return kc_misuse("give a time from 5ms to 10m",
				 "'%s' is no length for an operation", text);
	return KC_EXIT_DONE;
}

enum kc_exit kc_take_rate(const char *text, u64 *hz)
{
	return kc_take_number(
		text, hz, kc_parse_rate, 1, KC_MAX_HZ, "rate",
		kc_asprof_features(text) ?:
			"give samples a second, from 1 to 100000, such as -F 99");
}

enum kc_exit kc_take_size(const char *text, u64 *bytes)
{
	return kc_take_number(text, bytes, kc_parse_size, 1, UINT64_MAX, "size",
			      "give bytes, such as 64M or 2G");
}

enum kc_exit kc_take_count(const char *text, const char *what, u64 most,
			   u64 *count)
{
	char *remedy __autofree =
		kc_asprintf("give a number from 1 to %llu", most);

	return kc_take_number(text, count, kc_parse_count, 1, most, what,
			      remedy);
}

enum kc_exit kc_take_function(const char *text, const char **name)
{
	size_t length = strlen(text);

	if (!length || *text == ' ' || text[length - 1] == ' ' ||
	    (text[length - 1] == ')' && !strstr(text, "operator") &&
	     *text != '(' && !strstr(text, " (")))
		return kc_misuse("give the name alone, without its parameters",
				 "'%s' is no function's name", text);
	return kc_take_text(text, name);
}
