// SPDX-License-Identifier: GPL-2.0-only
/* Turns the options that choose events and periods into a request's events. */
#include "pipeline/event_options.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>

#include "base/log.h"
#include "base/text.h"
#include "profile/calls.h"
#include "report/slow/operations.h"

#define SAMPLES_TO_TIME 20

u64 kc_period_to_time(u64 length)
{
	return max(length / SAMPLES_TO_TIME, NSEC_PER_MSEC);
}

static u64 default_period(const struct kc_settings *settings)
{
	u64 period = NSEC_PER_SEC / (settings->hz ?: KC_DEFAULT_HZ);

	return settings->slow_ns && !settings->hz ?
		       min(period, kc_period_to_time(settings->slow_ns)) :
		       period;
}

static int parse(const struct kc_settings *settings, const char *text,
		 struct kc_event *event, struct kc_error *error)
{
	int err = kc_event_parse(event, text, default_period(settings), error);

	if (err)
		error->usage = err != -EACCES;
	return err;
}

/*
 * Sets the period of @event to @interval, which is as in async-profiler: a time
 * may end in n, u or m, for ns, us or ms.
 */
static int set_interval(const struct kc_settings *settings,
			struct kc_event *event, const char *interval,
			struct kc_error *error)
{
	const char *unit = interval + strspn(interval, "0123456789.");
	bool lacks_s = kc_event_is_timed(event) && strlen(unit) == 1 &&
		       strchr("num", tolower((u8)*unit));
	char *text __autofree = kc_asprintf("%s@%s%s", event->name, interval,
					    lacks_s ? "s" : "");

	return parse(settings, text, event, error);
}

static struct kc_event *find(struct kc_request *request, const char *name)
{
	for (u32 i = 0; i < request->event_count; i++)
		if (!strcmp(request->events[i].name, name))
			return &request->events[i];
	return NULL;
}

/* Sets *@took_interval if the event gets its period from -i. */
static int add_event(struct kc_settings *settings, const char *text,
		     bool *took_interval, struct kc_error *error)
{
	struct kc_request *request = &settings->request;
	struct kc_event event;
	int err = parse(settings, text, &event, error);

	if (!err && settings->intervals.any &&
	    event.mechanism != KC_BY_ALLOCATOR &&
	    !strchr(kc_base_name(text), '@')) {
		err = set_interval(settings, &event, settings->intervals.any,
				   error);
		*took_interval = true;
	}
	if (err)
		return err;
	if (find(request, event.name))
		return kc_fail_usage(
			error,
			event.role == KC_ROLE_LOCK ?
				"give -e lock once, which has Java's locks and native ones" :
				"give each event once",
			"-e %s is given twice", event.name);
	if (request->event_count == KC_MAX_EVENTS)
		return kc_fail_usage(error, "record the rest in another run",
				     "the limit is %d events", KC_MAX_EVENTS);
	request->events[request->event_count++] = event;
	return 0;
}

static int add_list(struct kc_settings *settings, const char *list,
		    bool *took_interval, struct kc_error *error)
{
	int err;

	do {
		size_t length;
		char *text __autofree = NULL;

		list += strspn(list, " ");
		length = kc_event_length(list);
		text = kc_strndup(list, length);
		list += length;
		err = add_event(settings, text, took_interval, error);
	} while (!err && *list++);
	return err;
}

/*
 * Applies an option such as --alloc: adds the event @name unless -e has, and
 * gives it @interval. An @interval of "0" stands for @zero, where NULL is the
 * default period.
 */
static int apply_option(struct kc_settings *settings, const char *name,
			const char *interval, const char *zero,
			struct kc_error *error)
{
	bool ignored;
	int err = 0;

	if (!interval)
		return 0;
	if (!find(&settings->request, name))
		err = add_event(settings, name, &ignored, error);
	if (!strcmp(interval, "0"))
		interval = zero;
	if (err || !interval)
		return err;
	return set_interval(settings, find(&settings->request, name), interval,
			    error);
}

/* --slow implies the event "wall", at a rate that can time an operation. */
static int apply_slow(struct kc_settings *settings, bool *took_interval,
		      struct kc_error *error)
{
	struct kc_request *request = &settings->request;
	int err = kc_slow_check_filter(&settings->filter, error);

	if (!err && !find(request, "wall"))
		err = add_event(settings, "wall", took_interval, error);
	if (err || find(request, "wall")->period <=
			   settings->slow_ns / KC_SLOW_LEAST_PERIODS)
		return err;
	return kc_fail_usage(error,
			     "leave the rate out, or give --slow a longer time",
			     "this rate is too low for --slow");
}

static int apply_op(struct kc_settings *settings, struct kc_error *error)
{
	struct kc_request *request = &settings->request;
	struct kc_event event = { .mechanism = KC_BY_FUNCTION,
				  .period = settings->slow_ns,
				  .role = KC_ROLE_FUNCTION };

	if (!settings->slow_ns)
		return kc_fail_usage(error,
				     "add --slow TIME, such as --slow 100ms",
				     "--op needs to know which calls are slow");
	if (snprintf(event.name, sizeof(event.name), KC_OP_EVENT "%s",
		     settings->op) >= (int)sizeof(event.name))
		return kc_fail_usage(error, "name a caller of that function",
				     "the limit for --op is %zu bytes",
				     sizeof(event.name) - sizeof(KC_OP_EVENT));
	if (request->event_count == KC_MAX_EVENTS)
		return kc_fail_usage(
			error, "record the rest in another run",
			"the limit is %d events, and --op counts as one",
			KC_MAX_EVENTS);
	request->events[request->event_count++] = event;
	return 0;
}

static bool names_events(const struct kc_settings *settings)
{
	return settings->event_names.count || settings->intervals.alloc ||
	       settings->intervals.nativemem || settings->intervals.lock ||
	       settings->intervals.wall;
}

bool kc_settings_choose_events(const struct kc_settings *settings)
{
	return names_events(settings) || settings->hz ||
	       settings->intervals.any || settings->op;
}

static int add_all(struct kc_settings *settings, struct kc_error *error)
{
	const struct {
		const char *name, *interval, *zero;
	} options[] = {
		{ "wall", settings->intervals.wall, NULL },
		{ "lock", settings->intervals.lock, "0" },
		{ "alloc", settings->intervals.alloc, NULL },
		{ "nativemem", settings->intervals.nativemem, "1" },
	};
	bool took_interval = false;
	int err = 0;

	if (!names_events(settings) && (settings->leaks || !settings->slow_ns))
		err = add_event(settings, settings->leaks ? "nativemem" : "cpu",
				&took_interval, error);
	kc_vec_for_each(list, &settings->event_names)
		err = err ?: add_list(settings, *list, &took_interval, error);
	for (size_t i = 0; i < ARRAY_SIZE(options) && !err; i++)
		err = apply_option(settings, options[i].name,
				   options[i].interval, options[i].zero, error);
	if (!err && settings->slow_ns)
		err = apply_slow(settings, &took_interval, error);
	if (!err && settings->op)
		err = apply_op(settings, error);
	if (err || took_interval || !settings->intervals.any)
		return err;
	return kc_fail_usage(
		error,
		"add -e cpu, or leave it out; allocations take bytes, as in -e alloc@1m",
		"-i applies to none of these events");
}

int kc_settings_add_events(struct kc_settings *settings, struct kc_error *error)
{
	struct kc_request *request = &settings->request;
	struct kc_event *nativemem;
	bool any_timed = false;
	int err;

	if (settings->hz && settings->intervals.any)
		return kc_fail_usage(
			error,
			"give one, or a period for each event, as in cpu@1ms",
			"-F and -i both set the rate");
	err = add_all(settings, error);
	if (err)
		return err;
	if (request->event_count == KC_MAX_EVENTS && kc_request_waits(request))
		return kc_fail_usage(
			error, "record the rest in another run",
			"the limit is %d events, and waits count as one more",
			KC_MAX_EVENTS);
	nativemem = find(request, "nativemem");
	if (settings->leaks && !nativemem)
		return kc_fail_usage(error, "add -e nativemem",
				     "--leaks is for native memory");
	if (settings->leaks) {
		nativemem->role = KC_ROLE_LEAKS;
		nativemem->flags = KC_EVENT_BLOCKS;
	}
	for (u32 i = 0; i < request->event_count; i++)
		any_timed |= kc_event_is_timed(&request->events[i]);
	if (settings->hz && !any_timed)
		kc_log("-F is for time-based events; a counter takes a period: cycles@1000000");
	return 0;
}
