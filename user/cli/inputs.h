/* SPDX-License-Identifier: GPL-2.0-only */
/* Loads, merges and filters the profiles that a subcommand reads from files. */
#ifndef KC_CLI_INPUTS_H
#define KC_CLI_INPUTS_H

#include "cli/options.h"
#include "format/format.h"
#include "profile/filter.h"
#include "symbolize/symbolizer.h"

struct kc_inputs {
	struct kc_filter filter;
	struct kc_symbolize_options symbolize;
	bool needs_timeline, keep_args;
	/*
	 * Set on loading a file of collapsed stacks whose frames name threads,
	 * or source lines, so that the output can show those too.
	 */
	bool shows_threads, shows_lines;
	/*
	 * The weight that each event of the loaded profile had before it was
	 * filtered. Empty if the filter keeps or drops whole events only.
	 */
	KC_VEC(u64) unfiltered;
};

/*
 * The option --keep-args, which sets kc_inputs.keep_args. Without it, the
 * command lines stored in a loaded profile are redacted (profile/arguments.h).
 */
extern const struct kc_option kc_input_options[];

/* Like kc_parse_command_line(), but the words after "--" are operands too. */
enum kc_exit kc_parse_file_command(struct kc_command_line *line, int argc,
				   char **argv);

/*
 * Fails if @output is a regular file that is also among the input @paths,
 * because repeating such a command would count the samples of the other inputs
 * twice. If @output is the only input, nothing can be counted twice, so it is
 * accepted.
 */
enum kc_exit kc_check_not_input(char *const *paths, size_t count,
				const char *output);
/*
 * Merges the files at @paths into *@profile, and applies @inputs->filter. A
 * file that several paths lead to counts once. The caller destroys *@profile,
 * also on failure.
 */
enum kc_exit kc_inputs_load(struct kc_inputs *inputs, char *const *paths,
			    size_t count, struct kc_profile **profile);
void kc_inputs_free(struct kc_inputs *inputs);

#endif
