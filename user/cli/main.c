// SPDX-License-Identifier: GPL-2.0-only
/*
 * kcollect's entry point. It runs the subcommand that the first argument names,
 * or "record" if the command line starts with an option or a target, or is
 * empty.
 */
#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <uapi/kcollect.h>
#include <version.h>

#include "cli/commands.h"
#include "habits/habits.h"
#include "pipeline/targets.h"

struct command {
	const char *name;
	const char *summary;
	enum kc_exit (*run)(int argc, char **argv);
};

#define COMMAND_ROW(name, summary) { #name, summary, kc_command_##name },
static const struct command commands[] = { KC_COMMANDS(COMMAND_ROW) };

void kc_print_commands(void)
{
	puts("\nCommands, each with its own --help:");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		printf("  %-10s %s\n", commands[i].name, commands[i].summary);
}

/* "collect" and "list" are async-profiler's names for two of the commands. */
static const char *command_for(const char *word)
{
	if (!strcmp(word, "collect"))
		return "record";
	return strcmp(word, "list") ? word : "events";
}

int main(int argc, char **argv)
{
	const char *remedy;

	if (argc == 2 &&
	    (!strcmp(argv[1], "--version") || !strcmp(argv[1], "-v"))) {
		printf("kcollect %s (device ABI %d.%d)\n", KC_VERSION,
		       KC_ABI_MAJOR, KC_ABI_MINOR);
		return KC_EXIT_DONE;
	}
	if (argc < 2 || argv[1][0] == '-' || isdigit((u8)argv[1][0]) ||
	    !strcmp(argv[1], KC_ANY_JVM))
		return kc_command_record(argc, argv);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(command_for(argv[1]), commands[i].name))
			return commands[i].run(argc - 1, argv + 1);
	remedy = kc_asprof_action(argv[1]) ?: kc_perf_command(argv[1]);
	return kc_misuse(
		remedy ?:
			 "to profile a program, put -- before it, or --name if it runs already; see 'kcollect --help'",
		"there is no command '%s'", argv[1]);
}
