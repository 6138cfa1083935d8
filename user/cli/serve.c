// SPDX-License-Identifier: GPL-2.0-only
/*
 * kcollect serve: run, as root, the service that profiles processes for
 * unprivileged users of "kcollect ask".
 */
#include "broker/listener.h"
#include "cli/commands.h"
#include "cli/outputs.h"
#include "source/event.h"

#define MAX_SESSIONS 1024

#define SETTER(name, result) KC_SETTER(name, struct kc_service, result)

SETTER(socket, kc_take_text(value, &self->socket))
SETTER(group, kc_take_text(value, &self->admission.group_name))
SETTER(rate, kc_take_rate(value, &self->limits.hz))
SETTER(duration, kc_take_time(value, 0, &self->limits.duration_ns))
SETTER(sessions, kc_take_count(value, "limit", MAX_SESSIONS,
			       &self->admission.max_sessions))
SETTER(per_user, kc_take_count(value, "limit", MAX_SESSIONS,
			       &self->admission.max_per_user))
SETTER(requests, kc_take_count(value, "limit", UINT32_MAX,
			       &self->admission.max_per_minute))
SETTER(yama, kc_turn_on(&self->ignores_yama))

static const struct kc_option serve_options[] = {
	{ "socket", 0, "PATH", "where to listen (" KC_SERVICE_SOCKET ")",
	  set_socket },
	{ "group", 0, "NAME", "who may ask (kcollect)", set_group },
	{ "max-frequency", 0, "HZ", "the highest rate (1000)", set_rate },
	{ "max-duration", 0, "TIME", "the longest session (10m)",
	  set_duration },
	{ "max-sessions", 0, "N", "at once (4)", set_sessions },
	{ "max-per-user", 0, "N", "at once, for each user (2)", set_per_user },
	{ "max-requests", 0, "N", "in a minute, for each user (30)",
	  set_requests },
	{ "ignore-yama", 0, NULL, "do not apply kernel.yama.ptrace_scope",
	  set_yama },
	{},
};

enum kc_exit kc_command_serve(int argc, char **argv)
{
	struct kc_service service = {
		.socket = KC_SERVICE_SOCKET,
		.limits = { .hz = 1000, .duration_ns = 600 * NSEC_PER_SEC },
		.admission = { .group_name = "kcollect",
			       .max_sessions = 4,
			       .max_per_user = 2,
			       .max_per_minute = 30 },
	};
	struct kc_command_line line = {
		.name = "serve",
		.usage =
			"Usage: kcollect serve [OPTION]...\n\n"
			"Gives the members of a group profiles of the processes that they could trace,\n"
			"through 'kcollect ask'. It stays in the foreground, and logs each request.",
		.groups = { { serve_options, &service } },
	};
	enum kc_exit status = kc_parse_options_only(&line, argc, argv);
	struct kc_error error;

	if (status)
		return status;
	kc_survive_failed_writes();
	return kc_service_run(&service, &error) ? kc_complain(&error) :
						  KC_EXIT_DONE;
}
