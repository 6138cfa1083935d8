// SPDX-License-Identifier: GPL-2.0-only
/*
 * Parses and checks the options that the sampling subcommands (record, start,
 * top, watch and why) share.
 */
#include "cli/settings.h"

#include <errno.h>

#include "base/quantity.h"
#include "base/text.h"
#include "pipeline/collector.h"
#include "profile/arguments.h"
#include "report/slow/operations.h"

/* How often a stall or a slow operation of the least length is sampled. */
#define SAMPLES_PER_STALL 20
#define RATE_REMEDY "give samples a second, from 1 to 100000, such as -F 99"
#define TARGET_REMEDY \
	"give one of --pid N, --all and -- COMMAND (see 'kcollect --help')"

#define SETTER(name, result) KC_SETTER(name, struct kc_settings, result)

static bool parse_ring_size(const char *text, u64 *bytes)
{
	return kc_parse_size(text, bytes) && __builtin_popcountll(*bytes) == 1;
}

SETTER(event, kc_take_text(value, kc_vec_add(&self->event_names)))
SETTER(rate, kc_take_number(value, &self->hz, kc_parse_count, 1, KC_MAX_HZ,
			    "rate", RATE_REMEDY))
SETTER(stack_size, kc_take_number(value, &self->request.stack_bytes,
				  kc_parse_size, 8, UINT32_MAX, "stack size",
				  "give bytes, such as 32k or 512k"))
SETTER(ring_size, kc_take_number(value, &self->request.ring_bytes,
				 parse_ring_size, 1, UINT64_MAX, "ring size",
				 "give a power of two, such as 512k or 8M"))
SETTER(workers,
       kc_take_number(value, &self->workers, kc_parse_number, 1, KC_MAX_WORKERS,
		      "number of workers", "give a number from 1 to 64"))
SETTER(replay, kc_take_text(value, &self->replay))
SETTER(jvm_precise, kc_turn_on(&self->jvm_precise))
SETTER(slow, kc_take_slow(value, &self->slow_ns))
SETTER(leaks, kc_turn_on(&self->leaks))
SETTER(keep_args, kc_turn_on(&self->keep_args))

static enum kc_exit set_duration(void *data, const char *value)
{
	u64 *ns = &((struct kc_settings *)data)->duration_ns;

	if (!kc_parse_duration(value, NSEC_PER_SEC, ns) || !*ns)
		return kc_misuse("give a time such as 500ms, 30s or 5m",
				 "'%s' is no duration", value);
	return KC_EXIT_DONE;
}

static enum kc_exit set_source(void *data, const char *value)
{
	static const char *const names[] = {
		[KC_SOURCE_AUTO] = "auto",
		[KC_SOURCE_MODULE] = "module",
		[KC_SOURCE_PERF] = "perf",
	};
	struct kc_settings *settings = data;

	for (settings->source = 0; settings->source < ARRAY_SIZE(names);
	     settings->source++)
		if (!strcmp(value, names[settings->source]))
			return KC_EXIT_DONE;
	return kc_misuse("choose auto, module or perf",
			 "there is no source '%s'", value);
}

const struct kc_option kc_run_options[] = {
	{ "duration", 'd', "TIME", "stop after this long, such as 30s",
	  set_duration },
	{ "source", 0, "NAME", "auto, module or perf", set_source },
	{ "stack-size", 0, "SIZE",
	  "the most user stack that a sample copies (256k)", set_stack_size },
	{ "ring-size", 0, "SIZE",
	  "the buffer on each CPU (by the rate, 1M to 16M)", set_ring_size },
	{ "workers", 0, "N", "threads that unwind (to suit the rate)",
	  set_workers },
	{ "keep-args", 0, NULL, "keep a command's arguments in outputs",
	  set_keep_args },
	{},
};

const struct kc_option kc_rate_options[] = {
	{ "frequency", 'F', "HZ", "samples a second (99)", set_rate },
	{},
};

const struct kc_option kc_sampling_options[] = {
	{ "event", 'e', "EVENT[@N]",
	  "what to sample on (cpu); see 'kcollect events'", set_event },
	{ "frequency", 'F', "HZ",
	  "samples a second, for time-based events (99)", set_rate },
	{ "slow", 0, "TIME", "for --view slow: find operations this long",
	  set_slow },
	{ "leaks", 0, NULL, "of nativemem, keep only what was not freed",
	  set_leaks },
	{ "jvm-precise", 0, NULL,
	  "turn on a JVM's DebugNonSafepoints for the run", set_jvm_precise },
	{ "replay", 0, "FILE", "take the samples from a file of --save-raw",
	  set_replay },
	{},
};

static u64 period_for(u64 length)
{
	return max(length / SAMPLES_PER_STALL, NSEC_PER_MSEC);
}

static u64 default_period(const struct kc_settings *settings)
{
	u64 period = NSEC_PER_SEC / (settings->hz ?: KC_DEFAULT_HZ);

	return settings->slow_ns && !settings->hz ?
		       min(period, period_for(settings->slow_ns)) :
		       period;
}

static enum kc_exit add_event(struct kc_settings *settings, const char *text)
{
	struct kc_request *request = &settings->request;
	struct kc_error error;
	struct kc_event event;
	int err =
		kc_event_parse(&event, text, default_period(settings), &error);

	if (err) {
		error.usage = err != -EACCES;
		return kc_complain(&error);
	}
	for (u32 i = 0; i < request->event_count; i++)
		if (!strcmp(request->events[i].name, event.name))
			return kc_misuse("give each event once",
					 "-e %s is given twice", event.name);
	if (request->event_count == KC_MAX_EVENTS)
		return kc_misuse("record the rest in another run",
				 "the limit is %d events", KC_MAX_EVENTS);
	if (settings->leaks && event.role == KC_ROLE_NATIVEMEM) {
		event.role = KC_ROLE_LEAKS;
		event.flags = KC_EVENT_BLOCKS;
	}
	request->events[request->event_count++] = event;
	return KC_EXIT_DONE;
}

/*
 * Adds the timer event that detects stalls: threads that are blocked, starved
 * or spinning for @request->stall_ns. The period is short enough to sample a
 * stall many times, so that a thread whose stack keeps changing is not mistaken
 * for a spinning one.
 */
static enum kc_exit add_stall_event(struct kc_request *request)
{
	request->events[request->event_count++] = (struct kc_event){
		.name = "watch",
		.mechanism = KC_BY_TIMER,
		.period = period_for(request->stall_ns),
		.role = KC_ROLE_STALL,
	};
	return KC_EXIT_DONE;
}

enum kc_exit kc_settings_also_watch(struct kc_settings *settings, u64 stall_ns)
{
	if (settings->request.event_count > KC_MAX_EVENTS - 2)
		return kc_misuse(
			"record the rest in another session",
			"the limit is %d events, and stalls count as two",
			KC_MAX_EVENTS);
	settings->request.stall_ns = stall_ns;
	return add_stall_event(&settings->request);
}

/* --slow implies the event "wall", at a rate that can time an operation. */
static enum kc_exit add_slow_event(struct kc_settings *settings)
{
	const struct kc_event *wall =
		kc_request_event(&settings->request, KC_ROLE_WALL);

	if ((wall ? wall->period : default_period(settings)) >
	    settings->slow_ns / KC_SLOW_LEAST_PERIODS)
		return kc_misuse(
			"leave out -F and the period of wall, or give --slow a longer time",
			"this rate is too low for --slow");
	return wall ? KC_EXIT_DONE : add_event(settings, "wall");
}

static enum kc_exit add_events(struct kc_settings *settings)
{
	enum kc_exit status = KC_EXIT_DONE;
	bool any_timed = settings->slow_ns;

	if (settings->request.stall_ns)
		return add_stall_event(&settings->request);

	if (!settings->event_names.count && settings->leaks)
		set_event(settings, "nativemem");
	if (!settings->event_names.count && !settings->slow_ns)
		set_event(settings, "cpu");
	for (size_t i = 0; i < settings->event_names.count; i++) {
		status = add_event(settings, settings->event_names.items[i]);
		if (status)
			return status;
		any_timed |= kc_event_is_timed(&settings->request.events[i]);
	}
	if (settings->slow_ns)
		status = add_slow_event(settings);
	if (status)
		return status;
	if (settings->request.event_count == KC_MAX_EVENTS &&
	    kc_request_waits(&settings->request))
		return kc_misuse(
			"record the rest in another run",
			"the limit is %d events, and waits count as one more",
			KC_MAX_EVENTS);
	if (settings->leaks &&
	    !kc_request_event(&settings->request, KC_ROLE_LEAKS))
		return kc_misuse("add -e nativemem",
				 "--leaks is for native memory");
	if (settings->hz && !any_timed)
		kc_log("-F is for time-based events; a counter takes a period: cycles@1000000");
	return KC_EXIT_DONE;
}

static enum kc_exit check_replay(const struct kc_settings *settings)
{
	const struct kc_request *request = &settings->request;

	if (settings->event_names.count || settings->hz ||
	    settings->duration_ns || settings->source ||
	    settings->jvm_precise || settings->leaks || request->ring_bytes ||
	    request->stack_bytes)
		return kc_misuse(
			"leave out -e, -F, -d, --source, --leaks, --jvm-precise and the sizes",
			"a replay cannot sample differently");
	return KC_EXIT_DONE;
}

static void add_words(struct kc_buffer *text, char **words)
{
	for (; *words; words++)
		kc_buffer_printf(text, "%s%s", text->size ? " " : "", *words);
}

/*
 * Builds the descriptions of the command line and of the launched program that
 * are stored in the profile. @options is kcollect's own command line, up to the
 * "--".
 */
static void describe_command(struct kc_settings *settings, const char *options)
{
	char **command = settings->command;

	kc_buffer_add_text(&settings->command_line, options);
	if (!command)
		return;
	if (settings->keep_args)
		add_words(&settings->target, command);
	else
		kc_buffer_add_text(&settings->target, kc_base_name(command[0]));
	kc_buffer_printf(&settings->command_line, " -- %s",
			 kc_buffer_text(&settings->target));
}

static enum kc_exit find_targets(struct kc_settings *settings)
{
	struct kc_request *request = &settings->request;
	struct kc_error error;

	if (kc_targets_resolve(&settings->targets, request, &settings->target,
			       false, &error) ||
	    kc_prober_check_targets(request, &error))
		return kc_complain(&error);
	request->target = kc_buffer_text(&settings->target);
	request->command_line = kc_buffer_text(&settings->command_line);
	return KC_EXIT_DONE;
}

enum kc_exit kc_settings_parse(struct kc_settings *settings,
			       struct kc_command_line *line, int argc,
			       char **argv)
{
	enum kc_exit status;
	KC_BUFFER(options);
	int targets;

	kc_buffer_printf(&options, "kcollect %s", line->name);
	kc_redact_words(&options, argv + 1);
	status = kc_parse_command_line(line, argc, argv);
	if (status)
		return status;
	if (line->operand_count)
		return kc_misuse(TARGET_REMEDY, "'%s' is no option",
				 line->operands[0]);
	if (line->after_dashes && line->after_dashes[0])
		settings->command = line->after_dashes;
	targets = kc_targets_kinds(&settings->targets) + !!settings->command +
		  !!settings->replay;
	if (targets != 1)
		return kc_misuse(
			TARGET_REMEDY,
			targets ? "there is more than one kind of target" :
				  "there is nothing to profile");
	describe_command(settings, kc_buffer_text(&options));
	status = settings->replay ? check_replay(settings) :
				    add_events(settings);
	return status ?: find_targets(settings);
}
