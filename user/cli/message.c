// SPDX-License-Identifier: GPL-2.0-only
/* Logs a subcommand's errors, and chooses the exit status for them. */
#include "cli/message.h"

#include "base/memory.h"
#include "base/text.h"

enum kc_exit kc_complain(const struct kc_error *error)
{
	kc_log_error(error);
	return error->usage ? KC_EXIT_USAGE : KC_EXIT_FAILED;
}

enum kc_exit kc_misuse(const char *remedy, const char *format, ...)
{
	char *cause __autofree = kc_format_arguments(format);

	kc_log("%s; %s", cause, remedy);
	return KC_EXIT_USAGE;
}
