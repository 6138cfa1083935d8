// SPDX-License-Identifier: GPL-2.0-only
/*
 * Parses and checks the options that the sampling subcommands (record, start,
 * top, watch and why) share.
 */
#include "cli/settings.h"

#include "base/quantity.h"
#include "base/text.h"
#include "habits/habits.h"
#include "pipeline/collector.h"
#include "pipeline/event_options.h"
#include "profile/arguments.h"

#define TARGET_REMEDY \
	"give one of --pid N, --all and -- COMMAND (see 'kcollect --help')"

#define SETTER(name, result) KC_SETTER(name, struct kc_settings, result)

static bool parse_ring_size(const char *text, u64 *bytes)
{
	return kc_parse_size(text, bytes) && __builtin_popcountll(*bytes) == 1;
}

SETTER(event, kc_take_text(value, kc_vec_add(&self->event_names)))
SETTER(rate, kc_take_rate(value, &self->hz))
SETTER(interval, kc_take_text(value, &self->intervals.any))
SETTER(alloc, kc_take_text(value, &self->intervals.alloc))
SETTER(nativemem, kc_take_text(value, &self->intervals.nativemem))
SETTER(lock, kc_take_text(value, &self->intervals.lock))
SETTER(wall, kc_take_text(value, &self->intervals.wall))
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
SETTER(op, kc_take_function(value, &self->op))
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

static enum kc_exit set_call_graph(void *data, const char *value)
{
	if (kc_is_perf_call_graph(value))
		return KC_EXIT_DONE;
	return kc_misuse("leave it out: stacks are always unwound",
			 "there is no --call-graph %s", value);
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
	{ "interval", 'i', "PERIOD", "or the period, such as 1ms",
	  set_interval },
	{ "slow", 0, "TIME", "for --view slow: find operations this long",
	  set_slow },
	{ "op", 0, "FUNCTION", "and take each call of this as an operation",
	  set_op },
	/* These are async-profiler's spellings of -e EVENT@N. */
	{ "alloc", 0, "SIZE", NULL, set_alloc },
	{ "nativemem", 0, "SIZE", NULL, set_nativemem },
	{ "lock", 0, "TIME", NULL, set_lock },
	{ "nativelock", 0, "TIME", NULL, set_lock },
	{ "wall", 0, "TIME", NULL, set_wall },
	/* These are perf's, and ask for the stacks that every sample has. */
	{ "call-graph", 0, "MODE", NULL, set_call_graph },
	{ "call-graph", 'g', NULL, NULL, NULL },
	{ "leaks", 0, NULL, "of nativemem, keep only what was not freed",
	  set_leaks },
	{ "jvm-precise", 0, NULL,
	  "turn on a JVM's DebugNonSafepoints for the run", set_jvm_precise },
	{ "replay", 0, "FILE", "take the samples from a file of --save-raw",
	  set_replay },
	{},
};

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
		.period = kc_period_to_time(request->stall_ns),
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

static enum kc_exit add_events(struct kc_settings *settings)
{
	struct kc_error error;

	if (settings->request.stall_ns)
		return add_stall_event(&settings->request);
	return kc_settings_add_events(settings, &error) ? kc_complain(&error) :
							  KC_EXIT_DONE;
}

static enum kc_exit check_replay(const struct kc_settings *settings)
{
	const struct kc_request *request = &settings->request;

	if (kc_settings_choose_events(settings) || settings->duration_ns ||
	    settings->source || settings->jvm_precise || settings->leaks ||
	    request->ring_bytes || request->stack_bytes)
		return kc_misuse(
			"leave out -e, -F, -i, -d, --source, --leaks, --op, --jvm-precise and the sizes",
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

/* As in perf, "sleep TIME" after a target gives the length of the run. */
static enum kc_exit take_sleep(struct kc_settings *settings,
			       struct kc_command_line *line)
{
	char **words = line->operand_count ? line->operands :
					     line->after_dashes;
	const char *time = words ? kc_perf_sleep_time(words) : NULL;

	if (!time || !kc_targets_kinds(&settings->targets) ||
	    settings->duration_ns)
		return KC_EXIT_DONE;
	*words = NULL;
	line->operand_count = 0;
	return set_duration(settings, time);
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
	status = status ?: take_sleep(settings, line);
	status = status ?: kc_take_targets(line, &settings->targets);
	if (status)
		return status;
	if (kc_filter_has_clock(&settings->filter))
		return kc_misuse(
			"record to a .kcr file, and give it to 'kcollect report' or 'kcollect convert'",
			"a time of day in --from or --to is for a saved profile");
	if (line->after_dashes && line->after_dashes[0])
		settings->command = line->after_dashes;
	targets = kc_targets_kinds(&settings->targets) + !!settings->command +
		  !!settings->replay;
	if (targets != 1)
		return kc_misuse(
			settings->targets.all && line->operand_count ?
				KC_ASPROF_ALL :
				TARGET_REMEDY,
			targets ? "there is more than one kind of target" :
				  "there is nothing to profile");
	describe_command(settings, kc_buffer_text(&options));
	status = settings->replay ? check_replay(settings) :
				    add_events(settings);
	return status ?: find_targets(settings);
}
