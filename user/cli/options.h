/* SPDX-License-Identifier: GPL-2.0-only */
/* Command lines, parsed and explained from one table. */
#ifndef KC_CLI_OPTIONS_H
#define KC_CLI_OPTIONS_H

#include "cli/message.h"

struct kc_option {
	const char *name;
	char letter;	      /* or 0 */
	const char *argument; /* its name in the help; NULL for a switch */
	const char *help;
	/* Gives KC_EXIT_DONE, or complains. */
	enum kc_exit (*set)(void *settings, const char *value);
};

/* Options that fill one structure. The list ends with an empty row. */
struct kc_option_group {
	const struct kc_option *options;
	void *settings;
};

struct kc_command_line {
	const char *name;
	const char *usage; /* the lines above the options in --help */
	const struct kc_option_group *groups; /* ends with an empty row */
	void (*more_help)(void); /* optional: prints below the options */

	/* Results. Both lists end with NULL, and point into argv. */
	char **operands;
	int operand_count;
	char **after_dashes; /* what follows "--"; NULL without one */
};

/* Answers --help itself, and exits. Reorders @argv. */
enum kc_exit kc_parse_command_line(struct kc_command_line *line, int argc,
				   char **argv);
/* The same, for a command that takes no operands. */
enum kc_exit kc_parse_options_only(struct kc_command_line *line, int argc,
				   char **argv);

#endif
