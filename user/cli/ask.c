// SPDX-License-Identifier: GPL-2.0-only
/*
 * kcollect ask: get a profile of one's own process, without privileges, from
 * the service that root runs with "kcollect serve".
 */

#include "broker/ask.h"
#include "cli/commands.h"
#include "cli/outputs.h"
#include "source/event.h"

struct asking {
	struct kc_ask ask;
	const char *socket;
	bool no_children;
};

static enum kc_exit add_event(void *data, const char *value)
{
	struct asking *asking = data;

	for (size_t i = 0; i < KC_ASK_EVENTS; i++) {
		if (!strcasecmp(value, kc_ask_events[i])) {
			asking->ask.events |= BIT(i);
			return KC_EXIT_DONE;
		}
	}
	return kc_misuse("choose among cpu, wall, offcpu and lock",
			 "the service has no event '%s'", value);
}

#define SETTER(name, result) KC_SETTER(name, struct asking, result)

SETTER(pid, kc_take_count(value, "process id", INT32_MAX, &self->ask.pid))
SETTER(rate, kc_take_rate(value, &self->ask.hz))
SETTER(duration, kc_take_time(value, 0, &self->ask.duration_ns))
SETTER(socket, kc_take_text(value, &self->socket))
SETTER(no_children, kc_turn_on(&self->no_children))

static const struct kc_option ask_options[] = {
	{ "pid", 'p', "N", "the process to profile, with its descendants",
	  set_pid },
	{ "no-children", 0, NULL, "the process alone", set_no_children },
	{ "event", 'e', "EVENT", "cpu (the default), wall, offcpu or lock",
	  add_event },
	{ "frequency", 'F', "HZ", "samples a second (99)", set_rate },
	{ "duration", 'd', "TIME", "stop after this long (the service's limit)",
	  set_duration },
	{ "socket", 0, "PATH", "the service's (" KC_SERVICE_SOCKET ")",
	  set_socket },
	{},
};

enum kc_exit kc_command_ask(int argc, char **argv)
{
	struct asking asking = { .socket = KC_SERVICE_SOCKET };
	struct kc_outputs outputs __cleanup(kc_outputs_free) = {};
	struct kc_client client __cleanup(kc_client_free) = {};
	struct kc_command_line line = {
		.name = "ask",
		.usage =
			"Usage: kcollect ask --pid N [OPTION]...\n\n"
			"Has the root service profile a process that you could trace yourself. It takes\n"
			"no privilege but to be in the service's group.",
		.groups = {
			{ ask_options, &asking },
			{ kc_output_options, &outputs },
			{ kc_frame_format_options, &outputs.options },
			{ kc_framing_options, &outputs.framing },
		},
	};
	enum kc_exit status = kc_parse_options_only(&line, argc, argv);
	struct kc_error error;

	if (!status && !asking.ask.pid)
		status = kc_misuse("give --pid N",
				   "there is nothing to profile");
	outputs.pattern.pid = asking.ask.pid;
	status = status ?: kc_outputs_open(&outputs);
	asking.ask.lines = outputs.options.lines;
	asking.ask.no_children = asking.no_children;
	if (!status &&
	    kc_ask_service(&asking.ask, asking.socket, &client, &error))
		status = kc_complain(&error);
	return status ?: kc_outputs_finish(&outputs, client.profile);
}
