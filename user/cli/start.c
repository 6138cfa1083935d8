// SPDX-License-Identifier: GPL-2.0-only
/*
 * kcollect start: begin a session, a process that samples in the background
 * until "kcollect stop" ends it.
 */
#include "base/quantity.h"
#include "cli/commands.h"
#include "cli/outputs.h"
#include "cli/settings.h"
#include "daemon/control.h"

#define DEFAULT_KEEP_NS (300 * NSEC_PER_SEC)
#define DEFAULT_AFTER_NS (2 * NSEC_PER_SEC)
#define DEFAULT_GAP_NS (60 * NSEC_PER_SEC)
#define DEFAULT_PUSH_NS (10 * NSEC_PER_SEC)
#define LONGEST_PUSH_NS (600 * NSEC_PER_SEC)
#define DEFAULT_MEMORY_BYTES BIT(26)
#define DEFAULT_SPOOL_BYTES BIT(25)
#define DEFAULT_DUMP_PATTERN "kcollect-%n-%t.html"
#define MAX_CPU_PERCENT 1000000

struct start {
	struct kc_session_options options;
	struct kc_outputs outputs;
};

#define SETTER(name, result) KC_SETTER(name, struct kc_session_options, result)

SETTER(name, kc_take_text(value, &self->name))
SETTER(log, kc_take_text(value, &self->log_path))
SETTER(foreground, kc_turn_on(&self->foreground))
SETTER(follow, kc_turn_on(&self->follow))
SETTER(keep, kc_take_time(value, NSEC_PER_SEC, &self->keep_ns))
SETTER(memory, kc_take_size(value, &self->memory_bytes))
SETTER(stall, kc_take_stall(value, &self->trigger.stall_ns))
SETTER(cpu, kc_take_number(value, &self->trigger.cpu_percent, kc_parse_percent,
			   1, MAX_CPU_PERCENT, "percentage",
			   "give a share of one CPU, such as 80% or 400%"))
SETTER(dump_to, kc_take_text(value, &self->dump_pattern))
SETTER(after, kc_take_time(value, 0, &self->trigger.after_ns))
SETTER(gap, kc_take_time(value, 0, &self->trigger.gap_ns))
SETTER(rotate, kc_take_time(value, NSEC_PER_SEC, &self->rotate_ns))
SETTER(max_disk, kc_take_size(value, &self->max_disk_bytes))
SETTER(push, kc_take_text(value, &self->endpoint.url))
SETTER(label, kc_take_text(value, kc_vec_add(&self->endpoint.labels)))
SETTER(every, kc_take_time(value, NSEC_PER_SEC, &self->push_ns))
SETTER(auth, kc_take_text(value, &self->endpoint.secret_file))
SETTER(tenant, kc_take_text(value, &self->endpoint.tenant))
SETTER(ca, kc_take_text(value, &self->endpoint.ca_file))
SETTER(spool, kc_take_size(value, &self->spool_bytes))

static const struct kc_option start_options[] = {
	{ "session", 0, "NAME", "its name (default)", set_name },
	{ "log", 0, "FILE", "append its messages here, and not to syslog",
	  set_log },
	{ "foreground", 0, NULL, "stay, as under a service manager",
	  set_foreground },
	{ "follow", 0, NULL,
	  "wait for a --name, --cgroup or --pod that restarts", set_follow },
	{ "keep", 0, "TIME", "be a flight recorder of the last so long",
	  set_keep },
	{ "memory", 0, "SIZE", "the most that it keeps (64M)", set_memory },
	{ "dump-on-stall", 0, "TIME", "dump when a thread is stuck this long",
	  set_stall },
	{ "dump-on-cpu", 0, "PERCENT", "dump when the use of CPU rises to this",
	  set_cpu },
	{ "dump-to", 0, "PATTERN", "where those go (" DEFAULT_DUMP_PATTERN ")",
	  set_dump_to },
	{ "dump-after", 0, "TIME", "from the cause to the dump (2s)",
	  set_after },
	{ "dump-gap", 0, "TIME", "the least between dumps (1m)", set_gap },
	{ "rotate", 0, "TIME", "write each -o this often; %t is the time",
	  set_rotate },
	{ "max-disk", 0, "SIZE", "remove the oldest such files beyond this",
	  set_max_disk },
	{ "push", 0, "URL", "send profiles to this Pyroscope server",
	  set_push },
	{ "label", 0, "KEY=VALUE", "label them, as with service_name=kafka",
	  set_label },
	{ "push-every", 0, "TIME", "how often (10s)", set_every },
	{ "push-auth", 0, "FILE", "it holds USER:PASSWORD, or a token",
	  set_auth },
	{ "push-tenant", 0, "ID", "for a server with several tenants",
	  set_tenant },
	{ "push-ca", 0, "FILE", "the certificates to trust", set_ca },
	{ "push-spool", 0, "SIZE", "the most that waits for the server (32M)",
	  set_spool },
	{},
};

static enum kc_exit parse(struct start *start, int argc, char **argv)
{
	struct kc_session_options *options = &start->options;
	struct kc_command_line line = {
		.name = "start",
		.usage =
			"Usage: kcollect start --pid N [OPTION]...\n\n"
			"Samples in the background, and returns once that runs. See status, dump and\n"
			"stop. It can be a flight recorder, rotate files, and push to a server.",
		.groups = {
			{ start_options, options },
			{ kc_target_options, &options->settings.targets },
			{ kc_run_options, &options->settings },
			{ kc_sampling_options, &options->settings },
			{ kc_output_options, &start->outputs },
			{ kc_frame_format_options, &start->outputs.options },
			{ kc_offset_options, &options->settings.symbolize },
			{ kc_debug_file_options, &options->settings.symbolize },
			{ kc_framing_options, &start->outputs.framing },
			{ kc_filter_options, &options->settings.filter },
			{ kc_idle_hint_options, &options->settings.hints },
		},
	};

	return kc_settings_parse(&options->settings, &line, argc, argv);
}

static bool samples_cpu(const struct kc_request *request)
{
	for (u32 i = 0; i < request->event_count; i++)
		if (!strcmp(request->events[i].name, "cpu"))
			return true;
	return false;
}

static bool writes_to_stdout(const struct kc_outputs *outputs)
{
	kc_vec_for_each(path, &outputs->paths)
		if (!strcmp(*path, "-") || !strcmp(*path, "/dev/stdout"))
			return true;
	return false;
}

static enum kc_exit check(const struct start *start)
{
	const struct kc_session_options *options = &start->options;
	const struct kc_settings *settings = &options->settings;
	const struct kc_targets *targets = &settings->targets;
	const struct kc_endpoint *endpoint = &options->endpoint;
	const struct kc_trigger_options *trigger = &options->trigger;
	bool dumps = kc_trigger_is_set(trigger), rotates = options->rotate_ns;
	bool forgets = options->keep_ns || rotates || dumps || endpoint->url;
	const struct {
		bool is_broken;
		const char *cause, *remedy;
	} rules[] = {
		{ !kc_is_session_name(options->name),
		  "that is no name for a session",
		  "give up to 32 letters, digits and ._-" },
		{ settings->replay, "a replay is no session",
		  "use 'kcollect record'" },
		{ kc_filter_needs_time(&settings->filter),
		  "a session takes no --from or --to",
		  "give them to 'kcollect convert'" },
		{ writes_to_stdout(&start->outputs),
		  "a session has no standard output",
		  "give -o - to dump or stop" },
		{ options->follow &&
			  (targets->pids.count || targets->tids.count ||
			   !(targets->names.count || targets->cgroup ||
			     targets->pod)),
		  "--follow needs what outlasts a restart",
		  "give --pod, --name or --cgroup" },
		{ rotates && !start->outputs.paths.count,
		  "--rotate has nowhere to write",
		  "give -o, with %t for the time" },
		{ options->max_disk_bytes && !rotates && !dumps,
		  "--max-disk has no files to cap",
		  "give --rotate, --dump-on-stall or --dump-on-cpu" },
		{ !dumps && (options->dump_pattern || trigger->after_ns ||
			     trigger->gap_ns),
		  "nothing would cause a dump",
		  "give --dump-on-stall or --dump-on-cpu" },
		{ trigger->cpu_percent && !samples_cpu(&settings->request),
		  "--dump-on-cpu goes by the event cpu", "add -e cpu" },
		{ options->memory_bytes && !forgets,
		  "this session keeps everything, whatever --memory says",
		  "give --keep" },
		{ settings->leaks && forgets,
		  "leaks are known only at the end of the whole run",
		  "leave out --keep, --rotate, --push and the triggers" },
		{ !endpoint->url &&
			  (endpoint->labels.count || endpoint->secret_file ||
			   endpoint->tenant || endpoint->ca_file ||
			   options->push_ns || options->spool_bytes),
		  "there is no server to push to", "give --push URL" },
		{ options->push_ns > LONGEST_PUSH_NS,
		  "the server would refuse samples so old",
		  "give --push-every 10m or less" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		if (rules[i].is_broken)
			return kc_misuse(rules[i].remedy, "%s", rules[i].cause);
	return KC_EXIT_DONE;
}

static void fill_in_defaults(struct kc_session_options *options)
{
	struct kc_trigger_options *trigger = &options->trigger;

	if (kc_trigger_is_set(trigger))
		options->dump_pattern = options->dump_pattern ?:
						DEFAULT_DUMP_PATTERN;
	if (options->endpoint.url)
		options->push_ns = options->push_ns ?: DEFAULT_PUSH_NS;
	/*
	 * A session that writes automatic dumps, pushes to a server or rotates
	 * files is meant to run indefinitely, so by default it keeps only
	 * recent samples in memory.
	 */
	if (options->dump_pattern || options->endpoint.url ||
	    options->rotate_ns)
		options->keep_ns = options->keep_ns ?: DEFAULT_KEEP_NS;
	trigger->after_ns = trigger->after_ns ?: DEFAULT_AFTER_NS;
	trigger->gap_ns = trigger->gap_ns ?: DEFAULT_GAP_NS;
	options->spool_bytes = options->spool_bytes ?: DEFAULT_SPOOL_BYTES;
	options->memory_bytes = options->memory_bytes ?: DEFAULT_MEMORY_BYTES;
	options->settings.symbolize.debug.lines = options->write_options->lines;
}

static enum kc_exit prepare(struct kc_session_options *options)
{
	struct kc_error error;

	fill_in_defaults(options);
	if (options->endpoint.url &&
	    kc_endpoint_prepare(&options->endpoint, options->name, &error))
		return kc_complain(&error);
	if (options->trigger.stall_ns)
		return kc_settings_also_watch(&options->settings,
					      options->trigger.stall_ns);
	return KC_EXIT_DONE;
}

static enum kc_exit add_series(struct start *start, const char *pattern,
			       bool rotates)
{
	const struct kc_format *format =
		kc_outputs_format(&start->outputs, pattern);

	*kc_vec_add(&start->options.series) = (struct kc_series){
		{ pattern, start->options.name, start->outputs.pattern.pid },
		format,
		.rotates = rotates
	};
	return format ? KC_EXIT_DONE : KC_EXIT_USAGE;
}

static enum kc_exit open_outputs(struct start *start)
{
	struct kc_session_options *options = &start->options;
	struct kc_outputs *outputs = &start->outputs;
	enum kc_exit status = KC_EXIT_DONE;

	kc_survive_failed_writes();
	outputs->pattern.session = options->name;
	outputs->pattern.pid = kc_settings_pid(&options->settings);
	if (options->dump_pattern)
		status = add_series(start, options->dump_pattern, false);
	if (options->rotate_ns)
		kc_vec_for_each(pattern, &outputs->paths)
			status = status ?: add_series(start, *pattern, true);
	else if (outputs->paths.count)
		status = status ?: kc_outputs_open(outputs);
	options->files = outputs->files.items;
	options->file_count = outputs->files.count;
	options->settings.uses_stdout = kc_outputs_use_stdout(outputs);
	return status;
}

static bool write_profile(struct kc_session_options *options,
			  struct kc_profile *profile)
{
	struct start *start = container_of(options, struct start, options);
	bool is_open = options->file_count || !kc_outputs_open(&start->outputs);

	/*
	 * Call kc_outputs_finish() even if no file could be opened, since it
	 * may still save the profile in a fallback folder.
	 */
	return !kc_outputs_finish(&start->outputs, profile) && is_open;
}

static enum kc_exit run_session(struct start *start)
{
	struct kc_control control = { .daemon.options = &start->options };
	struct kc_error error;
	enum kc_exit status;

	if (kc_daemon_begin(&control.daemon, &error))
		return kc_complain(&error);
	status = open_outputs(start);
	if (!status &&
	    (kc_session_open(&control.session, &start->options, &error) ||
	     kc_registry_claim(&control.claim, start->options.name, &error) ||
	     kc_session_start(control.session, &error)))
		status = kc_complain(&error);
	kc_daemon_ready(&control.daemon, status);
	if (!status && !kc_control_run(&control))
		status = KC_EXIT_FAILED;
	kc_registry_release(&control.claim);
	kc_session_free(control.session);
	kc_daemon_end(&control.daemon);
	return status;
}

enum kc_exit kc_command_start(int argc, char **argv)
{
	struct start start = {
		.options = { .name = "default",
			     .write_options = &start.outputs.options,
			     .framing = &start.outputs.framing,
			     .write_profile = write_profile },
	};
	enum kc_exit status = parse(&start, argc, argv);

	status = status ?: check(&start);
	status = status ?: prepare(&start.options);
	status = status ?: run_session(&start);
	kc_endpoint_free(&start.options.endpoint);
	kc_vec_free(&start.options.series);
	kc_settings_free(&start.options.settings);
	kc_outputs_free(&start.outputs);
	return status;
}
