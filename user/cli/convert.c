// SPDX-License-Identifier: GPL-2.0-only
/* kcollect convert: merge profiles, and write them in another format. */
#include "cli/commands.h"
#include "cli/inputs.h"
#include "cli/outputs.h"

enum kc_exit kc_command_convert(int argc, char **argv)
{
	struct kc_outputs outputs __cleanup(
		kc_outputs_free) = { .is_repeatable = true };
	struct kc_inputs inputs __cleanup(kc_inputs_free) = {};
	struct kc_profile *profile __autoprofile = NULL;
	struct kc_command_line line = {
		.name = "convert",
		.usage =
			"Usage: kcollect convert FILE... -o FILE [OPTION]...\n\n"
			"Merges profiles, ours or those of other tools, and writes any format.",
		.groups = {
			{ kc_output_options, &outputs },
			{ kc_frame_format_options, &outputs.options },
			{ kc_framing_options, &outputs.framing },
			{ kc_input_options, &inputs },
			{ kc_debug_file_options, &inputs.symbolize },
			{ kc_event_filter_options, &inputs.filter },
			{ kc_filter_options, &inputs.filter },
		},
	};
	enum kc_exit status = kc_parse_file_command(&line, argc, argv);

	if (status)
		return status;
	if (!line.operand_count || !outputs.paths.count)
		return kc_misuse("run 'kcollect convert FILE... -o FILE'",
				 "convert needs a file to %s",
				 line.operand_count ? "write" : "read");
	for (size_t i = 0; i < outputs.paths.count && !status; i++)
		status = kc_check_not_input(line.operands, line.operand_count,
					    outputs.paths.items[i]);
	status = status ?: kc_outputs_open(&outputs);
	if (status)
		return status;
	inputs.symbolize.debug.lines = outputs.options.lines;
	inputs.needs_timeline = kc_outputs_need_timeline(&outputs);
	status = kc_inputs_load(&inputs, line.operands, line.operand_count,
				&profile);
	if (status)
		return status;
	outputs.names_omissions = true;
	outputs.options.threads |= inputs.shows_threads;
	outputs.options.lines |= inputs.shows_lines;
	return kc_outputs_finish(&outputs, profile);
}
