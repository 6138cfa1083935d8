// SPDX-License-Identifier: GPL-2.0-only
#include "cli/commands.h"

enum kc_exit kc_command_record(int argc, char **argv)
{
	kc_say("this build cannot record yet");
	return KC_EXIT_FAILED;
}
