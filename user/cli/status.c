// SPDX-License-Identifier: GPL-2.0-only
/*
 * kcollect status: show the loaded kernel module, and two kinds of session. A
 * session of the module is the sampling that one kcollect process has set up
 * through it. A background session is a process begun by "kcollect start".
 */
#include <errno.h>

#include "base/file.h"
#include "base/text.h"
#include "broker/handler.h"
#include "cli/commands.h"
#include "cli/text.h"
#include "daemon/status.h"
#include "process/procfs.h"
#include "profile/arguments.h"
#include "report/json.h"
#include "source/module/netlink.h"

#define JSON_VERSION 1

struct host_status {
	bool json;
	struct kc_module_status module;
	/* The results of the two netlink queries of the module: 0 or -errno. */
	int info_error, sessions_error;
	struct kc_error error;
	struct kc_background background;
};

static struct kc_event_status sum_of(const struct kc_session_status *session)
{
	struct kc_event_status sum = {};

	for (u32 i = 0; i < session->event_count; i++) {
		sum.taken += session->events[i].taken;
		sum.lost +=
			session->events[i].lost + session->events[i].stackless;
	}
	return sum;
}

/*
 * The largest percentage that any event of @session has lost, measured by the
 * weight of samples (such as CPU time) and not by their number.
 */
static double lost_percent(const struct kc_session_status *session)
{
	double most = 0;

	for (u32 i = 0; i < session->event_count; i++)
		most = max(most, 100.0 * session->events[i].lost_weight /
					 (session->events[i].weight ?: 1));
	return most;
}

static void add_row(struct kc_buffer *out,
		    const struct kc_session_status *session)
{
	struct kc_event_status sum = sum_of(session);

	kc_buffer_printf(out, "%6llu %8u %-8s %8u %10llu %8llu %8llu ",
			 session->id, session->owner_pid, session->state ?: "",
			 session->threads, sum.taken, sum.lost,
			 session->busy_ns / NSEC_PER_MSEC);
	for (u32 i = 0; i < session->event_count; i++) {
		kc_buffer_add_text(out, i ? ", " : " ");
		kc_sprint_event(out, session->events[i].source,
				session->events[i].period);
	}
	kc_buffer_add_byte(out, '\n');
}

/*
 * Finds the user and the command line of @pid, the process that owns a session
 * of the module. A child of "kcollect serve" runs with the ids of the user that
 * it samples for, and is shown as that user's "kcollect ask".
 */
static bool find_collector(u32 pid, uid_t *user, struct kc_buffer *command)
{
	struct kc_proc_status status;
	KC_BUFFER(line);

	if (kc_proc_status(pid, &status) ||
	    kc_read_path(&line, BIT(22), "/proc/%u/cmdline", pid))
		return false;
	*user = status.owner;
	if (kc_starts_with(status.name, KC_HANDLER_NAME)) {
		kc_buffer_printf(command, "kcollect ask --pid %s",
				 status.name + strlen(KC_HANDLER_NAME));
		return true;
	}
	kc_redact_cmdline(command, &line);
	return true;
}

static void add_collector(struct kc_buffer *out,
			  const struct kc_session_status *session, bool json)
{
	char *owner __autofree = NULL;
	KC_BUFFER(command);
	uid_t user;

	if (!find_collector(session->owner_pid, &user, &command))
		return;
	owner = kc_user_name(user);
	if (json) {
		kc_json_text(out, "owner", owner);
		kc_json_number(out, "uid", user);
		kc_json_text(out, "command", kc_buffer_text(&command));
		return;
	}
	kc_buffer_printf(out, "%6llu is for %s: ", session->id, owner);
	kc_text_add_printable(out, kc_buffer_text(&command), command.size);
	kc_buffer_add_byte(out, '\n');
}

static void as_text(struct kc_buffer *out,
		    const struct host_status *host_status)
{
	const struct kc_module_status *module = &host_status->module;

	if (!host_status->info_error)
		kc_buffer_printf(out, "module %s, device ABI %u.%u\n",
				 module->release, module->abi_major,
				 module->abi_minor);
	if (module->sessions.count)
		kc_buffer_add_text(
			out,
			"    ID    OWNER STATE     THREADS    SAMPLES     LOST  COST_MS  EVENTS\n");
	else if (!host_status->background.count && !host_status->sessions_error)
		kc_buffer_add_text(out, "no sessions\n");
	kc_vec_for_each(session, &module->sessions)
		add_row(out, session);
	kc_vec_for_each(session, &module->sessions) {
		add_collector(out, session, false);
		if (lost_percent(session) > 0)
			kc_buffer_printf(
				out, "%6llu has lost %.1f%% of its weight\n",
				session->id, lost_percent(session));
	}
	kc_background_as_text(out, &host_status->background);
}

static void add_object(struct kc_buffer *out,
		       const struct kc_session_status *session)
{
	struct kc_event_status sum = sum_of(session);

	kc_json_open(out, NULL, '{');
	kc_json_number(out, "id", session->id);
	kc_json_number(out, "pid", session->owner_pid);
	add_collector(out, session, true);
	kc_json_text(out, "state", session->state ?: "");
	kc_json_number(out, "threads", session->threads);
	kc_json_number(out, "samples", sum.taken);
	kc_json_number(out, "lost", sum.lost);
	kc_json_real(out, "lost_percent", lost_percent(session));
	kc_json_number(out, "cpu_ms", session->busy_ns / NSEC_PER_MSEC);
	kc_json_open(out, "events", '[');
	for (u32 i = 0; i < session->event_count; i++) {
		char *event __autofree = kc_asprintf("%s@%llu",
						     session->events[i].source,
						     session->events[i].period);

		kc_json_text(out, NULL, event);
	}
	kc_json_close(out, ']');
	kc_json_close(out, '}');
}

static void add_module(struct kc_buffer *out,
		       const struct host_status *host_status)
{
	const struct kc_module_status *module = &host_status->module;

	kc_json_open(out, "module", '{');
	kc_json_text(out, "release", module->release);
	kc_json_number(out, "abi_major", module->abi_major);
	kc_json_number(out, "abi_minor", module->abi_minor);
	kc_json_number(out, "features", module->features);
	if (host_status->sessions_error) {
		kc_json_null(out, "sessions");
	} else {
		kc_json_open(out, "sessions", '[');
		kc_vec_for_each(session, &module->sessions)
			add_object(out, session);
		kc_json_close(out, ']');
	}
	kc_json_close(out, '}');
}

static void as_json(struct kc_buffer *out,
		    const struct host_status *host_status)
{
	kc_json_open(out, NULL, '{');
	kc_json_number(out, "version", JSON_VERSION);
	if (host_status->info_error)
		kc_json_null(out, "module");
	else
		add_module(out, host_status);
	kc_background_as_json(out, &host_status->background);
	kc_json_close(out, '}');
	kc_buffer_add_byte(out, '\n');
}

static enum kc_exit show(struct host_status *host_status)
{
	enum kc_exit status;
	KC_BUFFER(out);

	kc_background_ask(&host_status->background);
	host_status->info_error =
		kc_netlink_read_info(&host_status->module, &host_status->error);
	if (!host_status->info_error)
		host_status->sessions_error = kc_netlink_read_sessions(
			&host_status->module, &host_status->error);
	if (host_status->json)
		as_json(&out, host_status);
	else
		as_text(&out, host_status);
	status = kc_print(&out);
	if (host_status->json ||
	    (!host_status->info_error && !host_status->sessions_error))
		return status;
	kc_complain(&host_status->error);
	/*
	 * A failed query of the module fails the command, unless the module is
	 * merely not loaded (-ENODEV) or there were background sessions to
	 * show.
	 */
	if (host_status->info_error != -ENODEV &&
	    !host_status->background.count)
		return KC_EXIT_FAILED;
	return status;
}

KC_SETTER(json, struct host_status, kc_turn_on(&self->json))

static const struct kc_option status_options[] = {
	{ "json", 0, NULL, "print JSON", set_json },
	{},
};

enum kc_exit kc_command_status(int argc, char **argv)
{
	struct host_status host_status = {};
	struct kc_command_line line = {
		.name = "status",
		.usage =
			"Usage: kcollect status [--json]\n\n"
			"Shows the loaded module with its sessions, and those in the background.",
		.groups = { { status_options, &host_status } },
	};
	enum kc_exit status = kc_parse_options_only(&line, argc, argv) ?:
				      show(&host_status);

	kc_background_free(&host_status.background);
	kc_vec_free(&host_status.module.sessions);
	return status;
}
