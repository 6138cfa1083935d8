// SPDX-License-Identifier: GPL-2.0-only
/* Parses a command line with getopt_long(), and prints its --help. */
#include "cli/options.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "base/buffer.h"
#include "base/vec.h"
#include "habits/habits.h"

#define FIRST_LONG_CODE 256

struct binding {
	const struct kc_option *option;
	void *settings;
};

/*
 * A subcommand's options in the form that getopt_long() wants. Entry N of
 * @bindings says how to apply entry N of @longs.
 */
struct parser {
	KC_VEC(struct binding) bindings;
	KC_VEC(struct option) longs;
	struct kc_buffer letters;
};

static const struct kc_option help_option = { "help", 'h', NULL,
					      "show this help", NULL };

static void add_option(struct parser *parser, const struct kc_option *option,
		       void *settings)
{
	int code = option->letter ?: FIRST_LONG_CODE + (int)parser->longs.count;

	*kc_vec_add(&parser->bindings) = (struct binding){ option, settings };
	*kc_vec_add(&parser->longs) = (struct option){
		.name = option->name,
		.has_arg = option->argument ? required_argument : no_argument,
		.val = code,
	};
	if (option->letter)
		kc_buffer_printf(&parser->letters, "%c%s", option->letter,
				 option->argument ? ":" : "");
}

static void parser_init(struct parser *parser,
			const struct kc_command_line *line)
{
	kc_buffer_add_text(&parser->letters, ":");
	for (size_t i = 0; i < ARRAY_SIZE(line->groups); i++)
		for (const struct kc_option *o = line->groups[i].options;
		     o && o->name; o++)
			add_option(parser, o, line->groups[i].settings);
	add_option(parser, &help_option, NULL);
	*kc_vec_add(&parser->longs) = (struct option){};
}

static void parser_free(struct parser *parser)
{
	kc_vec_free(&parser->bindings);
	kc_vec_free(&parser->longs);
	kc_buffer_free(&parser->letters);
}

static void print_help(const struct kc_command_line *line,
		       const struct parser *parser)
{
	printf("%s\n\nOptions:\n", line->usage);
	kc_vec_for_each(binding, &parser->bindings) {
		const struct kc_option *option = binding->option;
		char *left __autofree = kc_asprintf("--%s %s", option->name,
						    option->argument ?: "");

		if (!option->help)
			continue;
		if (option->letter)
			printf("  -%c, %-20s %s\n", option->letter, left,
			       option->help);
		else
			printf("      %-20s %s\n", left, option->help);
	}
	if (line->more_help)
		line->more_help();
}

static const struct binding *find_binding(const struct parser *parser, int code)
{
	for (size_t i = 0; i < parser->bindings.count; i++)
		if (parser->longs.items[i].val == code)
			return &parser->bindings.items[i];
	return NULL;
}

static enum kc_exit refuse(const struct kc_command_line *line, int code,
			   const char *word)
{
	char *remedy __autofree =
		kc_asprintf("see 'kcollect %s --help'", line->name);
	const char letter[] = { '-', (char)optopt, '\0' };
	const char *ours;

	if (code == ':')
		return kc_misuse(remedy, "%s needs a value", word);
	if (code == '?' && optopt > ' ' && optopt <= '~' &&
	    strncmp(word, "--", 2) != 0)
		word = letter;
	ours = kc_asprof_argument(line->name, word) ?:
		       kc_perf_option(line->name, word);
	return kc_misuse(ours ?: remedy, "there is no option %s", word);
}

/* Truncates @argv at the first "--", if any, and returns the new argc. */
static int split_at_dashes(struct kc_command_line *line, int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		if (!strcmp(argv[i], "--")) {
			argv[i] = NULL;
			line->after_dashes = &argv[i + 1];
			return i;
		}
	}
	return argc;
}

enum kc_exit kc_parse_command_line(struct kc_command_line *line, int argc,
				   char **argv)
{
	struct parser parser __cleanup(parser_free) = {};
	int code;

	parser_init(&parser, line);
	argc = split_at_dashes(line, argc, argv);
	while ((code = getopt_long(argc, argv, kc_buffer_text(&parser.letters),
				   parser.longs.items, NULL)) != -1) {
		const struct binding *binding = find_binding(&parser, code);
		enum kc_exit status;

		if (!binding)
			return refuse(line, code, argv[optind - 1]);
		if (binding->option == &help_option) {
			print_help(line, &parser);
			exit(KC_EXIT_DONE);
		}
		if (!binding->option->set)
			continue;
		status = binding->option->set(binding->settings, optarg);
		if (status)
			return status;
	}
	line->operands = &argv[optind];
	line->operand_count = argc - optind;
	return KC_EXIT_DONE;
}

enum kc_exit kc_parse_options_only(struct kc_command_line *line, int argc,
				   char **argv)
{
	enum kc_exit status = kc_parse_command_line(line, argc, argv);

	if (!status && line->operand_count)
		return refuse(line, 0, line->operands[0]);
	if (!status && line->after_dashes && *line->after_dashes)
		return refuse(line, 0, *line->after_dashes);
	return status;
}
