// SPDX-License-Identifier: GPL-2.0-only
/* kcollect diff: compare two profiles. */
#include "cli/commands.h"
#include "cli/inputs.h"
#include "cli/outputs.h"
#include "cli/text.h"
#include "format/collapsed/collapsed.h"
#include "profile/align.h"

static enum kc_exit load_side(struct kc_diff_side *side,
			      struct kc_inputs *inputs, char *const *path,
			      struct kc_profile **profile)
{
	enum kc_exit status = kc_inputs_load(inputs, path, 1, profile);

	if (status)
		return status;
	kc_log_notes(*profile);
	if (!(*profile)->samples) {
		kc_log("%s has no samples to compare; check the file and the filters",
		       *path);
		return KC_EXIT_FAILED;
	}
	*side = (struct kc_diff_side){ .profile = *profile,
				       .name = *path,
				       .event = kc_main_event(*profile) };
	return KC_EXIT_DONE;
}

static bool has_samples(const struct kc_profile *profile, u32 event)
{
	kc_vec_for_each(total, &profile->totals)
		if (total->key.event == event)
			return true;
	return false;
}

static bool pair_by_name(struct kc_diff *diff, u32 before)
{
	const char *name = kc_event_name(diff->before.profile, before);
	const struct kc_profile *after = diff->after.profile;

	for (u32 event = 0; event < after->events.count; event++) {
		if (strcmp(name, kc_event_name(after, event)) != 0 ||
		    !has_samples(after, event))
			continue;
		diff->before.event = before;
		diff->after.event = event;
		return true;
	}
	return false;
}

/*
 * Chooses the event to compare: the first one that has samples under the same
 * name in both profiles. Side events, which are recorded without the user
 * asking (a JVM's pauses), are skipped. If no event matches, each profile keeps
 * the event that load_side() chose.
 */
static void pair_events(struct kc_diff *diff)
{
	const struct kc_profile *before = diff->before.profile;

	for (u32 event = 0; event < before->events.count; event++) {
		if (kc_is_side_event(before, event) ||
		    !has_samples(before, event) || !pair_by_name(diff, event))
			continue;
		if (kc_has_several_events(before) ||
		    kc_has_several_events(diff->after.profile))
			kc_log("comparing only the event '%s'; -e chooses another, as a page can",
			       kc_event_name(before, event));
		return;
	}
	kc_log("comparing the event '%s' with '%s'",
	       kc_event_name(before, diff->before.event),
	       kc_event_name(diff->after.profile, diff->after.event));
}

/* Loads the second profile, and chooses what to compare. */
static enum kc_exit load_after(struct kc_diff *diff, struct kc_inputs *inputs,
			       char *const *path, struct kc_profile *before,
			       struct kc_profile **after)
{
	enum kc_exit status = load_side(&diff->after, inputs, path, after);

	if (status)
		return status;
	pair_events(diff);
	if (kc_align(before, diff->before.event, *after, diff->after.event))
		kc_log("comparing only the kinds of frames that both profilers record");
	return KC_EXIT_DONE;
}

/* Differential collapsed text has both sides, as two events. */
static enum kc_exit split_sides(struct kc_diff *diff)
{
	const struct kc_profile *profile = diff->before.profile;

	diff->after = diff->before;
	diff->before.event = kc_event_named(profile, KC_BEFORE);
	diff->after.event = kc_event_named(profile, KC_AFTER);
	if (has_samples(profile, diff->before.event) &&
	    has_samples(profile, diff->after.event))
		return KC_EXIT_DONE;
	return kc_misuse(
		"run 'kcollect diff BEFORE AFTER'",
		"diff needs two files, or one with two counts on each line");
}

static enum kc_exit open_outputs(struct kc_outputs *outputs)
{
	enum kc_exit status = outputs->paths.count ? kc_outputs_open(outputs) :
						     KC_EXIT_DONE;

	kc_vec_for_each(output, &outputs->files)
		if (!status && !output->format->write_diff)
			status = kc_misuse(
				"write .html, .svg, .collapsed or .txt, or print JSON with --json",
				"%s cannot hold a difference",
				output->format->name);
	return status;
}

static enum kc_exit show(const struct kc_diff *diff, struct kc_outputs *outputs,
			 struct kc_table_style style)
{
	enum kc_exit status = KC_EXIT_DONE;
	KC_BUFFER(text);

	kc_vec_for_each(output, &outputs->files) {
		struct kc_error error;

		if (kc_output_finish_diff(output, diff, &error))
			status = kc_complain(&error);
		else if (output->real_path)
			kc_log("wrote %s", output->path);
	}
	if (!outputs->files.count || style.json)
		kc_report_diff(&text, diff, style);
	return kc_print(&text) ?: status;
}

enum kc_exit kc_command_diff(int argc, char **argv)
{
	struct kc_outputs outputs __cleanup(kc_outputs_free) = {};
	struct kc_inputs inputs __cleanup(kc_inputs_free) = {};
	struct kc_profile *before __autoprofile = NULL;
	struct kc_profile *after __autoprofile = NULL;
	struct kc_diff diff __cleanup(kc_diff_free) = {};
	struct kc_table_style style = {};
	struct kc_command_line line = {
		.name = "diff",
		.usage =
			"Usage: kcollect diff BEFORE AFTER [-o FILE] [OPTION]...\n\n"
			"Compares two profiles by share. It prints the functions that changed most,\n"
			"or writes .html, .svg, .collapsed or .txt.",
		.groups = {
			{ kc_output_options, &outputs },
			{ kc_frame_format_options, &outputs.options },
			{ kc_table_style_options, &style },
			{ kc_input_options, &inputs },
			{ kc_debug_file_options, &inputs.symbolize },
			{ kc_event_filter_options, &inputs.filter },
			{ kc_filter_options, &inputs.filter },
		},
	};
	enum kc_exit status = kc_parse_file_command(&line, argc, argv);

	if (status)
		return status;
	if (!line.operand_count || line.operand_count > 2)
		return kc_misuse("run 'kcollect diff BEFORE AFTER'",
				 "diff needs two files, and got %d",
				 line.operand_count);
	inputs.symbolize.debug.lines = outputs.options.lines;
	status = open_outputs(&outputs);
	status = status ?:
			  load_side(&diff.before, &inputs, &line.operands[0],
				    &before);
	if (!status)
		status = line.operand_count == 1 ?
				 split_sides(&diff) :
				 load_after(&diff, &inputs, &line.operands[1],
					    before, &after);
	if (status)
		return status;
	diff.tree.flags = kc_tree_flags_for(&outputs.options);
	kc_diff_build(&diff);
	return show(&diff, &outputs, style);
}
