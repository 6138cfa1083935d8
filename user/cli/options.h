/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Parses command lines. The same tables of options drive both the parser and
 * the text of --help.
 */
#ifndef KC_CLI_OPTIONS_H
#define KC_CLI_OPTIONS_H

#include "cli/message.h"

struct kc_option {
	const char *name;
	char letter; /* the short option, such as 'p' for -p; 0 if none */
	/* The name of the option's value in --help; NULL if it takes none. */
	const char *argument;
	const char *help; /* NULL for a spelling that --help leaves out */
	/*
	 * Stores @value in @settings (those of the option's kc_option_group),
	 * and returns KC_EXIT_DONE. For a bad value it logs why, and returns
	 * another status. NULL for an option that changes nothing.
	 */
	enum kc_exit (*set)(void *settings, const char *value);
};

/*
 * Options that fill one structure, @settings. @options ends with a zeroed row.
 */
struct kc_option_group {
	const struct kc_option *options;
	void *settings;
};

struct kc_command_line {
	const char *name;
	const char *usage; /* the lines above the options in --help */
	/* The command's options, in the order in which --help lists them. */
	struct kc_option_group groups[14];
	void (*more_help)(void); /* optional: prints below the options */

	/*
	 * Parsing sets the fields below. @operands and @after_dashes point into
	 * argv, and end with NULL.
	 */
	char **operands;
	int operand_count;
	/* The words that follow "--"; NULL if there is no "--". */
	char **after_dashes;
};

/*
 * Applies each option in @argv, and may reorder @argv. On reaching --help, it
 * prints the help and exits.
 */
enum kc_exit kc_parse_command_line(struct kc_command_line *line, int argc,
				   char **argv);
/* Like kc_parse_command_line(), for a command that takes no operands. */
enum kc_exit kc_parse_options_only(struct kc_command_line *line, int argc,
				   char **argv);

/*
 * Helpers for kc_option.set(), defined in values.c. Each parses @text, stores
 * the value and returns KC_EXIT_DONE, or logs why it cannot and returns
 * KC_EXIT_USAGE. Times, sizes and counts of 0 are refused. kc_take_stall()
 * parses how long a thread must be stuck to be reported, and kc_take_slow() how
 * long an operation must take.
 */
enum kc_exit kc_take_time(const char *text, u64 least_ns, u64 *ns);
enum kc_exit kc_take_stall(const char *text, u64 *ns);
enum kc_exit kc_take_slow(const char *text, u64 *ns);
enum kc_exit kc_take_function(const char *text, const char **name);
enum kc_exit kc_take_rate(const char *text, u64 *hz);
enum kc_exit kc_take_size(const char *text, u64 *bytes);
/* Accepts 1 to @most. @what names the value in an error, such as "rate". */
enum kc_exit kc_take_count(const char *text, const char *what, u64 most,
			   u64 *count);
/*
 * Accepts the number that @parse makes of @text, if it is from @least to @most.
 * Otherwise it logs an error that names the value as @what, and gives @remedy
 * as advice.
 */
enum kc_exit kc_take_number(const char *text, u64 *value,
			    bool (*parse)(const char *text, u64 *value),
			    u64 least, u64 most, const char *what,
			    const char *remedy);

/*
 * Defines set_@name(), a kc_option.set() for settings of type @type. It returns
 * the expression @result, in which "self" points to the settings and "value" is
 * the option's text.
 */
#define KC_SETTER(name, type, result)                                 \
	static enum kc_exit set_##name(void *data, const char *value) \
	{                                                             \
		typeof(type) *self = data;                            \
                                                                      \
		return result;                                        \
	}

static inline enum kc_exit kc_take_text(const char *text, const char **option)
{
	*option = text;
	return KC_EXIT_DONE;
}

static inline enum kc_exit kc_turn_on(bool *flag)
{
	*flag = true;
	return KC_EXIT_DONE;
}

/*
 * Options that several subcommands share. Each comment names the structure that
 * the options fill.
 */

/* struct kc_targets: --pid, --name, --cgroup and the like. */
extern const struct kc_option kc_target_options[];
/* Adds to @targets what the operands of @line name: pids, or one JVM. */
struct kc_targets;
enum kc_exit kc_take_targets(const struct kc_command_line *line,
			     struct kc_targets *targets);
/*
 * struct kc_filter. The first has --include and the like. The second is for
 * subcommands that read their samples from files: it has --event, which there
 * keeps only the samples of one event.
 */
extern const struct kc_option kc_filter_options[], kc_event_filter_options[];
/*
 * struct kc_symbolize_options. The first has --debug-dir and --debuginfod, and
 * the second has --offsets.
 */
extern const struct kc_option kc_debug_file_options[], kc_offset_options[];
/* struct kc_idle_hints: --idle-at and --busy-at. */
extern const struct kc_option kc_idle_hint_options[];
/* struct kc_client: --session. */
extern const struct kc_option kc_client_options[];

#endif
