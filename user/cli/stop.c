// SPDX-License-Identifier: GPL-2.0-only
/* kcollect stop: end a session from outside. */
#include "base/quantity.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "kernel/netlink.h"

#define ID_REMEDY "give --force ID, with an id from 'kcollect status'"

static enum kc_exit set_session(void *data, const char *value)
{
	u64 *id = data;

	if (!kc_parse_number(value, id) || !*id)
		return kc_misuse(ID_REMEDY, "'%s' is no session id", value);
	return KC_EXIT_DONE;
}

static const struct kc_option stop_options[] = {
	{ "force", 0, "ID", "stop this session, whoever owns it", set_session },
	{},
};

enum kc_exit kc_command_stop(int argc, char **argv)
{
	u64 id = 0;
	const struct kc_option_group groups[] = { { stop_options, &id }, {} };
	struct kc_command_line line = {
		.name = "stop",
		.usage =
			"Usage: kcollect stop --force ID\n\n"
			"Stops a session's sampling at once, even if its collector hangs. A collector\n"
			"that still runs then writes what it has.",
		.groups = groups,
	};
	enum kc_exit status = kc_parse_options_only(&line, argc, argv);
	struct kc_error error;

	if (status)
		return status;
	if (!id)
		return kc_misuse(ID_REMEDY, "no session is named");
	return kc_netlink_stop_session(id, &error) ? kc_complain(&error) :
						     KC_EXIT_DONE;
}
