// SPDX-License-Identifier: GPL-2.0-only
/*
 * kcollect stop: end a background session (begun by "kcollect start"), and
 * write its profile. With --force, it instead has the kernel module stop one of
 * the module's own sessions (an open file of /dev/kcollect) by its id,
 * whichever process owns that session.
 */
#include "base/quantity.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/outputs.h"
#include "daemon/client.h"
#include "source/module/netlink.h"

#define ID_REMEDY "give --force ID alone, with an id from 'kcollect status'"

KC_SETTER(session, u64,
	  kc_take_number(value, self, kc_parse_number, 1, UINT64_MAX,
			 "session id", ID_REMEDY))

static const struct kc_option stop_options[] = {
	{ "force", 0, "ID", "stop this session of the module, whoever owns it",
	  set_session },
	{},
};

static void repeat_messages(const char *said)
{
	char *lines __autofree = kc_strdup(said);
	char *rest;

	for (char *line = strtok_r(lines, "\n", &rest); line;
	     line = strtok_r(NULL, "\n", &rest))
		kc_log("%s", line + (kc_starts_with(line, KC_LOG_PREFIX) ?
					     strlen(KC_LOG_PREFIX) :
					     0));
}

static enum kc_exit end_session(struct kc_client *client,
				struct kc_outputs *outputs)
{
	KC_MESSAGE(request, KC_MSG_STOP);
	bool writes, has_failed;
	struct kc_error error;
	enum kc_exit status;

	if (kc_client_status(client, true, &error))
		return kc_complain(&error);
	writes = outputs->paths.count ||
		 !kc_message_number(&client->answer, KC_TAG_HAS_OUTPUTS);
	/*
	 * Open the files first, so that a bad path leaves the session running.
	 */
	status = writes ? kc_outputs_open(outputs) : KC_EXIT_DONE;
	if (status)
		return status;
	kc_message_add_number(&request, KC_TAG_WANTS_PROFILE, writes);
	if (kc_client_request(client, &request, &error))
		return kc_complain(&error);
	repeat_messages(kc_message_text(&client->answer, KC_TAG_SAID));
	has_failed = kc_message_number(&client->answer, KC_TAG_FAILED);
	outputs->is_repeatable = true;
	if (writes && kc_outputs_finish(outputs, client->profile)) {
		kc_log("the session has ended, and keeps its profile; stop it with another -o");
		return KC_EXIT_FAILED;
	}
	kc_client_dismiss(client);
	return has_failed ? KC_EXIT_FAILED : KC_EXIT_DONE;
}

enum kc_exit kc_command_stop(int argc, char **argv)
{
	struct kc_outputs outputs __cleanup(kc_outputs_free) = {};
	struct kc_client client __cleanup(kc_client_free) = {};
	u64 id = 0;
	struct kc_command_line line = {
		.name = "stop",
		.usage =
			"Usage: kcollect stop [--session NAME] [-o FILE]...\n"
			"       kcollect stop --force ID\n\n"
			"Ends a background session, and writes its profile. With --force, it stops the\n"
			"sampling of any of the module's sessions at once, even if its collector hangs.",
		.groups = {
			{ kc_client_options, &client },
			{ kc_output_options, &outputs },
			{ kc_frame_format_options, &outputs.options },
			{ kc_framing_options, &outputs.framing },
			{ stop_options, &id },
		},
	};
	enum kc_exit status = kc_parse_options_only(&line, argc, argv);
	struct kc_error error;

	if (status || !id)
		return status ?: end_session(&client, &outputs);
	if (client.name || outputs.paths.count)
		return kc_misuse(ID_REMEDY,
				 "--force writes nothing, and takes no name");
	return kc_netlink_stop_session(id, &error) ? kc_complain(&error) :
						     KC_EXIT_DONE;
}
