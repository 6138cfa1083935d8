// SPDX-License-Identifier: GPL-2.0-only
/* kcollect status: the loaded module, and every session on the host. */
#include <stdio.h>

#include "base/clock.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "kernel/netlink.h"

static const char *state_name(enum kc_state state)
{
	switch (state) {
	case KC_STATE_RUNNING:
		return "running";
	case KC_STATE_STOPPED:
		return "stopped";
	default:
		return "starting";
	}
}

static void print_session(const struct kc_session_status *session)
{
	u64 taken = 0, lost = 0;

	for (u32 i = 0; i < session->event_count; i++) {
		taken += session->events[i].taken;
		lost += session->events[i].lost;
	}
	printf("%6llu %8u %-8s %8u %10llu %8llu %8llu ", session->id,
	       session->owner_pid, state_name(session->state), session->threads,
	       taken, lost, session->busy_ns / NSEC_PER_MSEC);
	for (u32 i = 0; i < session->event_count; i++)
		printf(" %s@%llu", session->events[i].source,
		       session->events[i].period);
	putchar('\n');
}

static int print_status(struct kc_module_status *status, struct kc_error *error)
{
	int err = kc_netlink_read_info(status, error);

	if (err)
		return err;
	printf("module %s, device ABI %u.%u, features %#x\n", status->release,
	       status->abi_major, status->abi_minor, status->features);
	err = kc_netlink_read_sessions(status, error);
	if (err)
		return err;
	puts(status->sessions.count ?
		     "    ID    OWNER STATE     THREADS    SAMPLES     LOST  COST_MS  EVENTS" :
		     "no sessions");
	kc_vec_for_each(session, &status->sessions)
		print_session(session);
	return 0;
}

enum kc_exit kc_command_status(int argc, char **argv)
{
	const struct kc_option_group groups[] = { {} };
	struct kc_command_line line = {
		.name = "status",
		.usage =
			"Usage: kcollect status\n\n"
			"Shows the loaded module, and each session with the pid of its collector.",
		.groups = groups,
	};
	enum kc_exit result = kc_parse_options_only(&line, argc, argv);
	struct kc_module_status status = {};
	struct kc_error error;

	if (!result && print_status(&status, &error))
		result = kc_complain(&error);
	kc_vec_free(&status.sessions);
	return result;
}
