// SPDX-License-Identifier: GPL-2.0-only
#include "kernel/event.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/quantity.h"

/* Default periods are prime, so that they keep step with no loop. */
#define OFTEN 10000019
#define SOMETIMES 1000003
#define RARELY 100003

#define HARDWARE(name, summary, id, period)                                   \
	{                                                                     \
		name, summary, false, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id, \
			period, KC_ROLE_PLAIN                                 \
	}

#define WAITS(name, summary, role)                                 \
	{                                                          \
		name, summary, true, PERF_TYPE_SOFTWARE,           \
			PERF_COUNT_SW_CPU_CLOCK, 0, KC_ROLE_##role \
	}

const struct kc_event_kind kc_event_kinds[] = {
	{ "cpu", "time on a CPU (the default)", true, PERF_TYPE_SOFTWARE,
	  PERF_COUNT_SW_CPU_CLOCK, 0, KC_ROLE_PLAIN },
	WAITS("offcpu", "time off the CPU, by state and waker", OFFCPU),
	WAITS("wall", "time on and off the CPU", WALL),
	WAITS("lock", "time spent waiting for locks, with their holders", LOCK),
	HARDWARE("cycles", "processor cycles", CPU_CYCLES, OFTEN),
	HARDWARE("instructions", "instructions retired", INSTRUCTIONS, OFTEN),
	HARDWARE("cache-references", "accesses to the last cache",
		 CACHE_REFERENCES, SOMETIMES),
	HARDWARE("cache-misses", "misses of the last cache", CACHE_MISSES,
		 RARELY),
	HARDWARE("branches", "branches retired", BRANCH_INSTRUCTIONS,
		 SOMETIMES),
	HARDWARE("branch-misses", "mispredicted branches", BRANCH_MISSES,
		 RARELY),
	HARDWARE("ref-cycles", "cycles at the nominal frequency",
		 REF_CPU_CYCLES, OFTEN),
	HARDWARE("stalled-cycles-frontend",
		 "cycles without an instruction to issue",
		 STALLED_CYCLES_FRONTEND, OFTEN),
	HARDWARE("stalled-cycles-backend", "cycles spent waiting to execute",
		 STALLED_CYCLES_BACKEND, OFTEN),
	{},
};

static bool is_raw(const char *name)
{
	size_t digits =
		name[0] == 'r' ? strspn(name + 1, "0123456789abcdefABCDEF") : 0;

	return digits && digits <= 16 && !name[1 + digits];
}

static bool find_kind(const char *name, struct kc_event_kind *found)
{
	for (const struct kc_event_kind *kind = kc_event_kinds; kind->name;
	     kind++) {
		if (!strcmp(kind->name, name)) {
			*found = *kind;
			return true;
		}
	}
	if (!is_raw(name))
		return false;
	*found = (struct kc_event_kind){ .type = PERF_TYPE_RAW,
					 .config = strtoull(name + 1, NULL, 16),
					 .period = SOMETIMES };
	return true;
}

static int parse_period(struct kc_event *event, const char *text,
			struct kc_error *error)
{
	if (!event->timed) {
		if (kc_parse_count(text, &event->period) && event->period)
			return 0;
		return kc_fail(error, -EINVAL,
			       "give a count after the @, such as 1000000",
			       "'%s' is no period for %s", text, event->name);
	}
	if (kc_parse_duration(text, 1, &event->period) &&
	    event->period >= NSEC_PER_SEC / KC_MAX_HZ)
		return 0;
	return kc_fail(error, -EINVAL,
		       "give a time of 10us or more after the @, such as 10ms",
		       "'%s' is no period for %s", text, event->name);
}

int kc_event_parse(struct kc_event *event, const char *text, u64 timed_period,
		   struct kc_error *error)
{
	const char *at = strchrnul(text, '@');
	char *name __autofree = kc_strndup(text, at - text);
	struct kc_event_kind kind;

	if (!find_kind(name, &kind))
		return kc_fail(error, -ENOENT,
			       "see 'kcollect events' for the list",
			       "there is no event '%s'", name);
	*event = (struct kc_event){
		.timed = kind.timed,
		.role = kind.role,
		.type = kind.type,
		.config = kind.config,
		.period = kind.timed ? timed_period : kind.period,
	};
	snprintf(event->name, sizeof(event->name), "%s", name);
	return *at ? parse_period(event, at + 1, error) : 0;
}

int kc_event_unsupported(const struct kc_event *event, struct kc_error *error)
{
	return kc_fail(
		error, -EOPNOTSUPP,
		"use -e cpu, which needs none (virtual machines often have no PMU)",
		"this machine has no counter that can sample %s", event->name);
}
