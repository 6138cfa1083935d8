// SPDX-License-Identifier: GPL-2.0-only
/* The table of known events, and the parser of event names and periods. */
#include "source/event.h"

#include <ctype.h>
#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <stdio.h>

#include "base/memory.h"
#include "base/quantity.h"
#include "base/text.h"
#include "habits/habits.h"
#include "source/tracefs.h"

/*
 * Default periods, for events that occur often, sometimes and rarely. They are
 * prime, so that sampling does not fall into lockstep with a loop.
 */
#define OFTEN 10000019
#define SOMETIMES 1000003
#define RARELY 100003

/* AMD's instruction-based sampling takes only multiples of this as periods. */
#define IBS_PERIOD_STEP 16
/* PERF_PMU_TYPE_SHIFT, which headers before Linux 5.13 lack. */
#define PMU_TYPE_SHIFT 32

#define SEE_EVENTS \
	"see 'kcollect events' for the list; a function is uprobe:FILE:FUNCTION"

#define TIME(name, alias, summary, role)                               \
	{                                                              \
		name, alias, summary, KC_BY_TIMER, PERF_TYPE_SOFTWARE, \
			PERF_COUNT_SW_CPU_CLOCK, 0, KC_ROLE_##role     \
	}
#define SOFTWARE(name, alias, summary, id)                               \
	{                                                                \
		name, alias, summary, KC_BY_COUNTER, PERF_TYPE_SOFTWARE, \
			PERF_COUNT_SW_##id, 1, KC_ROLE_PLAIN             \
	}
#define HARDWARE(name, alias, summary, id, period)                       \
	{                                                                \
		name, alias, summary, KC_BY_COUNTER, PERF_TYPE_HARDWARE, \
			PERF_COUNT_HW_##id, period, KC_ROLE_PLAIN        \
	}

const struct kc_event_kind kc_event_kinds[] = {
	TIME("cpu", "cpu-clock", "time on a CPU (the default)", PLAIN),
	TIME("offcpu", NULL, "time off the CPU, by state and waker", OFFCPU),
	TIME("wall", NULL, "time on and off the CPU", WALL),
	TIME("lock", NULL, "time spent waiting for locks, with their holders",
	     LOCK),
	{ "syscall", NULL, "time in system calls, with exact counts",
	  KC_BY_SYSCALL, 0, 0, 0, KC_ROLE_SYSCALL },
	{ "alloc", NULL, "bytes allocated on the Java heap, by class",
	  KC_BY_ALLOCATOR, 0, 0, BIT(19), KC_ROLE_ALLOC },
	{ "nativemem", NULL,
	  "bytes from malloc and mmap, or with --leaks those not freed",
	  KC_BY_ALLOCATOR, 0, 0, BIT(16), KC_ROLE_NATIVEMEM },
	SOFTWARE("page-faults", "faults", "page faults", PAGE_FAULTS),
	SOFTWARE("minor-faults", NULL, "those that needed no I/O",
		 PAGE_FAULTS_MIN),
	SOFTWARE("major-faults", NULL, "those that did", PAGE_FAULTS_MAJ),
	SOFTWARE("alignment-faults", NULL,
		 "unaligned accesses that the kernel had to fix up",
		 ALIGNMENT_FAULTS),
	SOFTWARE("emulation-faults", NULL,
		 "instructions that the kernel had to emulate",
		 EMULATION_FAULTS),
	SOFTWARE("context-switches", "cs", "times that a thread left its CPU",
		 CONTEXT_SWITCHES),
	SOFTWARE("cpu-migrations", "migrations",
		 "times that it moved to another", CPU_MIGRATIONS),
	HARDWARE("cycles", "cpu-cycles", "processor cycles", CPU_CYCLES, OFTEN),
	HARDWARE("instructions", NULL, "instructions retired", INSTRUCTIONS,
		 OFTEN),
	HARDWARE("cache-references", NULL, "accesses to the last cache",
		 CACHE_REFERENCES, SOMETIMES),
	HARDWARE("cache-misses", NULL, "misses of the last cache", CACHE_MISSES,
		 RARELY),
	HARDWARE("branches", "branch-instructions", "branches retired",
		 BRANCH_INSTRUCTIONS, SOMETIMES),
	HARDWARE("branch-misses", NULL, "mispredicted branches", BRANCH_MISSES,
		 RARELY),
	HARDWARE("bus-cycles", NULL, "cycles of the bus", BUS_CYCLES,
		 SOMETIMES),
	HARDWARE("ref-cycles", NULL, "cycles at the nominal frequency",
		 REF_CPU_CYCLES, OFTEN),
	HARDWARE("stalled-cycles-frontend", NULL,
		 "cycles without an instruction to issue",
		 STALLED_CYCLES_FRONTEND, OFTEN),
	HARDWARE("stalled-cycles-backend", NULL,
		 "cycles spent waiting to execute", STALLED_CYCLES_BACKEND,
		 OFTEN),
	{},
};

/*
 * These two arrays are in the order of perf's PERF_COUNT_HW_CACHE_* numbers. In
 * accesses[], each operation is followed by its misses.
 */
static const char *const caches[] = { "L1-dcache", "L1-icache", "LLC", "dTLB",
				      "iTLB",	   "branch",	"node" };
static const char *const accesses[] = { "loads",      "load-misses",
					"stores",     "store-misses",
					"prefetches", "prefetch-misses" };

char *kc_cache_event_name(unsigned int nth)
{
	if (nth >= ARRAY_SIZE(caches) * ARRAY_SIZE(accesses))
		return NULL;
	return kc_asprintf("%s-%s", caches[nth / ARRAY_SIZE(accesses)],
			   accesses[nth % ARRAY_SIZE(accesses)]);
}

/*
 * Each of the functions in parsers[], in parse_name() below, parses one syntax
 * of event names. It returns -ENOENT, and leaves @error alone, if @name is not
 * in that syntax.
 */

static int parse_known(struct kc_event *event, const char *name,
		       struct kc_error *error)
{
	for (const struct kc_event_kind *kind = kc_event_kinds; kind->name;
	     kind++) {
		if (strcmp(kind->name, name) != 0 &&
		    (!kind->alias || strcmp(kind->alias, name) != 0))
			continue;
		event->mechanism = kind->mechanism;
		event->counters.items[0] =
			(struct kc_counter){ kind->type, { kind->config } };
		event->period = kind->period;
		event->role = kind->role;
		return 0;
	}
	return -ENOENT;
}

static int parse_cache(struct kc_event *event, const char *name,
		       struct kc_error *error)
{
	for (unsigned int nth = 0;; nth++) {
		char *known __autofree = kc_cache_event_name(nth);
		u64 access = nth % ARRAY_SIZE(accesses);

		if (!known)
			return -ENOENT;
		if (strcmp(known, name) != 0)
			continue;
		event->counters.items[0].type = PERF_TYPE_HW_CACHE;
		event->counters.items[0].config[0] =
			nth / ARRAY_SIZE(accesses) | access / 2 << 8 |
			access % 2 << 16;
		event->period = access % 2 ? RARELY : SOMETIMES;
		return 0;
	}
}

static int parse_probe(struct kc_event *event, const char *name,
		       struct kc_error *error)
{
	const char *point = kc_event_probe_point(event);

	if (kc_starts_with(name, "kprobe:")) {
		event->mechanism = KC_BY_KPROBE;
		if (*point && strlen(point) < KC_PROBE_NAME_LEN)
			return 0;
	} else if (kc_starts_with(name, "uprobe:")) {
		event->mechanism = KC_BY_UPROBE;
		if (*point != ':' && strchr(point, ':') &&
		    !kc_ends_with(point, ":"))
			return 0;
	} else {
		return -ENOENT;
	}
	return kc_fail(
		error, -EINVAL,
		"write kprobe:FUNCTION, of under 128 characters, or uprobe:FILE:FUNCTION",
		"'%s' is no probe", name);
}

static u32 parse_access(const char *letters)
{
	if (!strcmp(letters, ":x"))
		return HW_BREAKPOINT_X;
	if (!strcmp(letters, ":w"))
		return HW_BREAKPOINT_W;
	if (!strcmp(letters, ":r"))
		return HW_BREAKPOINT_R;
	return !*letters || !strcmp(letters, ":rw") ? HW_BREAKPOINT_RW : 0;
}

static int parse_breakpoint(struct kc_event *event, const char *name,
			    struct kc_error *error)
{
	u64 address, length = 0;
	char *rest;

	if (!kc_starts_with(name, "mem:"))
		return -ENOENT;
	address = strtoull(name + strlen("mem:"), &rest, 0);
	if (*rest == '/')
		length = strtoull(rest + 1, &rest, 10) ?: UINT64_MAX;
	event->breakpoint_type = parse_access(rest);
	if (!address || !event->breakpoint_type || length > 8)
		return kc_fail(
			error, -EINVAL,
			"write mem:0xADDRESS[/BYTES][:r|w|rw|x], with 1, 2, 4 or 8 bytes",
			"'%s' is no breakpoint", name);
	if (!length)
		length = event->breakpoint_type == HW_BREAKPOINT_X ?
				 sizeof(long) :
				 min(address & -address, 4ULL);
	event->counters.items[0] =
		(struct kc_counter){ PERF_TYPE_BREAKPOINT,
				     { 0, address, length } };
	return 0;
}

static int parse_tracepoint(struct kc_event *event, const char *name,
			    struct kc_error *error)
{
	int err = kc_tracepoint_id(name, &event->counters.items[0].config[0]);

	if (err && err != -ENOENT)
		return kc_fail(error, err,
			       "run kcollect as root, on a kernel with tracing",
			       "cannot look up the tracepoint %s in tracefs",
			       name);
	if (!err) {
		event->mechanism = KC_BY_TRACEPOINT;
		event->counters.items[0].type = PERF_TYPE_TRACEPOINT;
	}
	return err;
}

static bool parse_raw(struct kc_event *event, const char *name,
		      const char *folder)
{
	size_t digits =
		name[0] == 'r' ? strspn(name + 1, "0123456789abcdefABCDEF") : 0;

	if (!digits || digits > 16 || name[1 + digits])
		return false;
	kc_pmu_raw(folder, strtoull(name + 1, NULL, 16), &event->counters);
	return true;
}

/*
 * Parses a generic event on one PMU, such as "cpu_core/cycles/", which is how
 * perf names it on a hybrid processor. The PMU's type goes into the config.
 */
static bool parse_generic_on_pmu(struct kc_event *event, char *name,
				 const char *folder)
{
	struct kc_counter *counter = event->counters.items;
	char *pmu __autofree = kc_asprintf("%s/config=0/", strsep(&name, "/"));
	const char *term = strsep(&name, "/");
	struct kc_counters on_pmu;
	struct kc_error ignored;

	if (!name || *name || kc_pmu_parse(folder, pmu, &on_pmu, &ignored) ||
	    !on_pmu.is_partial ||
	    (parse_known(event, term, &ignored) &&
	     parse_cache(event, term, &ignored)))
		return false;
	counter->config[0] |= (u64)on_pmu.items[0].type << PMU_TYPE_SHIFT;
	return kc_event_is_hardware(event);
}

static int parse_pmu(struct kc_event *event, char *name, const char *folder,
		     struct kc_error *error)
{
	int err;

	event->period = SOMETIMES;
	if (parse_raw(event, name, folder))
		return 0;
	err = kc_pmu_parse(folder, name, &event->counters, error);
	/*
	 * AMD's IBS PMUs always record a precise pc, so treat their events as
	 * if they had ":p".
	 */
	if (kc_starts_with(name, "ibs_") && !kc_event_precision(event))
		event->flags |= BIT(KC_EVENT_PRECISE_SHIFT);
	return err == -EINVAL && parse_generic_on_pmu(event, name, folder) ?
		       0 :
		       err;
}

/*
 * Removes perf's modifiers, as in "cycles:upp" or "PMU/NAME/P", from the end of
 * @name, and applies them to @event. Returns whether there were any.
 */
static bool take_modifiers(struct kc_event *event, char *name)
{
	char *colon = strchr(name, ':'), *mark = colon ?: strrchr(name, '/');
	u32 precision = 0;
	bool user, kernel;

	if (!mark || mark == name || kc_starts_with(name + 1, "probe:") ||
	    !mark[1] || mark[1 + strspn(mark + 1, "ukpP")])
		return false;
	for (const char *letter = mark; *letter; letter++)
		precision += *letter == 'p';
	if (precision > 3)
		return false;
	event->may_lower_precision = strchr(mark, 'P');
	event->flags = event->may_lower_precision ?
			       KC_EVENT_PRECISE :
			       precision << KC_EVENT_PRECISE_SHIFT;
	user = strchr(mark, 'u');
	kernel = strchr(mark, 'k');
	if (user != kernel)
		event->flags |= user ? KC_EVENT_EXCLUDE_KERNEL :
				       KC_EVENT_EXCLUDE_USER;
	mark[!colon] = '\0';
	return true;
}

/* Names that async-profiler and perf have for two of the known events. */
static const char *const synonyms[][2] = {
	{ "itimer", "cpu" },
	{ "ctimer", "cpu" },
	{ "task-clock", "cpu" },
	{ "nativelock", "lock" },
};

/* Whether @name, up to any colon, is @known in some letter case. */
static bool is_spelling_of(const char *name, const char *known)
{
	size_t length = strcspn(name, ":");

	return known && strlen(known) == length &&
	       !strncasecmp(name, known, length);
}

static void take_case_of(char *name, const char *known)
{
	if (is_spelling_of(name, known))
		memcpy(name, known, strcspn(name, ":"));
}

/*
 * Gives a fixed name or prefix its usual spelling, which profiles then have.
 * What follows a colon is left alone, since its case matters. No synonym is
 * shorter than the name that replaces it.
 */
static void respell(char *name)
{
	static const char *const prefixes[] = { "kprobe", "uprobe", "mem" };
	char *cache;

	for (size_t i = 0; i < ARRAY_SIZE(synonyms); i++)
		if (!strcasecmp(name, synonyms[i][0]))
			memcpy(name, synonyms[i][1],
			       strlen(synonyms[i][1]) + 1);
	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		take_case_of(name, prefixes[i]);
	for (const struct kc_event_kind *kind = kc_event_kinds; kind->name;
	     kind++) {
		take_case_of(name, kind->name);
		take_case_of(name, kind->alias);
	}
	for (unsigned int nth = 0; (cache = kc_cache_event_name(nth)); nth++) {
		take_case_of(name, cache);
		free(cache);
	}
}

static const char *remedy_for_unknown(const char *name)
{
	const char *ours = kc_perf_event(name) ?: kc_asprof_event(name);

	return ours ?: SEE_EVENTS;
}

static int parse_name(struct kc_event *event, const char *folder,
		      struct kc_error *error)
{
	static int (*const parsers[])(struct kc_event *, const char *,
				      struct kc_error *) = {
		parse_known,	  parse_cache,	    parse_probe,
		parse_breakpoint, parse_tracepoint,
	};
	char *name __autofree = kc_strdup(event->name);
	bool has_modifiers = take_modifiers(event, name);
	int err = -ENOENT;

	for (size_t i = 0; i < ARRAY_SIZE(parsers) && err == -ENOENT; i++)
		err = parsers[i](event, name, error);
	if (err == -ENOENT)
		err = parse_pmu(event, name, folder, error);
	/* A tracepoint's name can look like modifiers, as in "probe:up". */
	if (err == -ENOENT && has_modifiers &&
	    !parse_tracepoint(event, event->name, error)) {
		event->flags = 0;
		event->period = 1;
		return 0;
	}
	if (err == -ENOENT)
		return kc_fail(error, err, remedy_for_unknown(name),
			       "there is no event '%s'", name);
	if (!err && has_modifiers && event->mechanism != KC_BY_COUNTER)
		return kc_fail(
			error, -EINVAL,
			"leave it out, and filter with --include or --exclude",
			":u, :k and :p are for counters, and %s is none", name);
	return err;
}

/*
 * The kernel's names of tracepoints and PMU events are nearly all in lower
 * case, and processor manuals print them in capitals. So a name that fails as
 * it is written is tried again in lower case.
 */
static int parse_in_any_case(struct kc_event *event, const char *folder,
			     struct kc_error *error)
{
	struct kc_event lower = *event;
	struct kc_error ignored;
	int err;

	respell(event->name);
	err = parse_name(event, folder, error);
	if (!err)
		return 0;
	for (char *letter = lower.name; *letter; letter++)
		*letter = (char)tolower((u8)*letter);
	respell(lower.name);
	if (parse_name(&lower, folder, &ignored))
		return err;
	*event = lower;
	return 0;
}

static int parse_period(struct kc_event *event, const char *text,
			struct kc_error *error)
{
	u64 least = event->mechanism == KC_BY_TIMER ? NSEC_PER_SEC / KC_MAX_HZ :
						      1;
	const char *remedy;
	bool parsed;

	if (event->mechanism == KC_BY_ALLOCATOR) {
		parsed = kc_parse_size(text, &event->period);
		remedy = "give bytes, such as 64k, or 1 for every call";
	} else if (kc_event_is_timed(event)) {
		parsed = kc_parse_duration(text, 1, &event->period);
		remedy = "give a time of 10us or more, such as 10ms";
	} else {
		parsed = kc_parse_count(text, &event->period);
		remedy = "give a count, such as 1000000";
	}
	if (parsed && event->period >= least)
		return 0;
	return kc_fail(error, -EINVAL, remedy, "'%s' is no period for %s", text,
		       event->name);
}

int kc_event_parse_in(struct kc_event *event, const char *text,
		      u64 timed_period, const char *folder,
		      struct kc_error *error)
{
	/*
	 * Look for the '@' of the period only after the last slash, since the
	 * folders in a uprobe's path may contain '@' too.
	 */
	const char *at = strchrnul(kc_base_name(text), '@');
	int err;

	*event = (struct kc_event){ .mechanism = KC_BY_COUNTER, .period = 1 };
	if ((size_t)(at - text) >= sizeof(event->name))
		return kc_fail(
			error, -EINVAL, "give a shorter path",
			"an event's name is over the limit of %zu characters",
			sizeof(event->name) - 1);
	memcpy(event->name, text, at - text);
	err = parse_in_any_case(event, folder, error);
	if (err)
		return err;
	if (kc_event_is_timed(event))
		event->period = timed_period;
	err = *at ? parse_period(event, at + 1, error) : 0;
	if (kc_event_precision(event) && kc_event_is_hardware(event) &&
	    kc_pmu_has_ibs(folder))
		event->period = max(event->period,
				    ALIGN(event->period, IBS_PERIOD_STEP));
	return err;
}

int kc_event_parse(struct kc_event *event, const char *text, u64 timed_period,
		   struct kc_error *error)
{
	return kc_event_parse_in(event, text, timed_period, KC_PMU_FOLDER,
				 error);
}

size_t kc_event_length(const char *list)
{
	size_t length = strcspn(list, ",/:");

	if (is_spelling_of(list, "uprobe"))
		return strlen(list);
	if (list[length] == '/')
		length += 1 + strcspn(list + length + 1, "/");
	return length + strcspn(list + length, ",");
}

bool kc_event_needs_module(const struct kc_event *event)
{
	return event->role != KC_ROLE_PLAIN || event->mechanism >= KC_BY_KPROBE;
}

bool kc_event_is_hardware(const struct kc_event *event)
{
	return event->mechanism == KC_BY_COUNTER &&
	       event->counters.items[0].type != PERF_TYPE_SOFTWARE &&
	       event->counters.items[0].type != PERF_TYPE_BREAKPOINT;
}

int kc_event_unsupported(const struct kc_event *event, struct kc_error *error)
{
	const char *remedy = "choose another from 'kcollect events'";

	if (kc_event_is_hardware(event))
		return kc_fail(
			error, -EOPNOTSUPP,
			kc_event_precision(event) &&
					!event->may_lower_precision ?
				"write :P for the highest precision that it has, or use -e cpu" :
				"use -e cpu, which needs none (virtual machines often have no PMU)",
			"this machine has no counter that can sample %s",
			event->name);
	if (event->mechanism == KC_BY_KPROBE)
		remedy =
			"choose a function from available_filter_functions in /sys/kernel/tracing";
	else if (event->mechanism == KC_BY_TRACEPOINT)
		remedy =
			"see 'kcollect events'; for one from uprobe_events, use -e uprobe:";
	else if (event->breakpoint_type)
		return kc_fail(
			error, -EOPNOTSUPP,
			"align the address to its length; x86 needs rw for reads; on RHEL 8 the module sets no breakpoints",
			"this kernel cannot sample on %s", event->name);
	return kc_fail(error, -EOPNOTSUPP, remedy,
		       "this kernel cannot sample on %s", event->name);
}
