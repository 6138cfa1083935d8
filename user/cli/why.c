// SPDX-License-Identifier: GPL-2.0-only
/*
 * kcollect why: record a target's wall-clock time, and print the view "why",
 * which says what holds the target back.
 */
#include "cli/commands.h"
#include "cli/outputs.h"
#include "cli/settings.h"
#include "cli/text.h"
#include "pipeline/run.h"

#define DEFAULT_DURATION_NS (10 * NSEC_PER_SEC)
#define MERGE_MS 2000

struct why {
	struct kc_settings settings;
	struct kc_table_style style;
	struct kc_outputs outputs;
	struct kc_run run;
};

static enum kc_exit parse(struct why *why, int argc, char **argv)
{
	struct kc_settings *settings = &why->settings;
	struct kc_command_line line = {
		.name = "why",
		.usage =
			"Usage: kcollect why --pid N [OPTION]...\n"
			"       kcollect why [OPTION]... -- COMMAND...\n\n"
			"Records for 10 s, and says what holds the target back: a disk, a peer, a lock,\n"
			"garbage collection, a quota or the CPU. With -o, it also saves the recording.",
		.groups = {
			{ kc_target_options, &settings->targets },
			{ kc_run_options, settings },
			{ kc_rate_options, settings },
			{ kc_idle_hint_options, &settings->hints },
			{ kc_table_style_options, &why->style },
			{ kc_output_options, &why->outputs },
			{ kc_frame_format_options, &why->outputs.options },
			{ kc_debug_file_options, &settings->symbolize },
		},
	};
	enum kc_exit status;

	*kc_vec_add(&settings->event_names) = "wall";
	status = kc_settings_parse(settings, &line, argc, argv);
	settings->duration_ns = settings->duration_ns ?: DEFAULT_DURATION_NS;
	settings->symbolize.debug.lines = why->outputs.options.lines;
	settings->uses_stdout = true;
	settings->polls_waits = true;
	why->outputs.pattern.pid = kc_settings_pid(settings);
	return status;
}

static enum kc_exit open_outputs(struct kc_outputs *outputs)
{
	enum kc_exit status;

	if (!outputs->paths.count && !outputs->format)
		return KC_EXIT_DONE;
	status = kc_outputs_open(outputs);
	outputs->is_default = false;
	if (!status && kc_outputs_use_stdout(outputs))
		return kc_misuse("give -o a file's name",
				 "standard output is for the findings");
	return status;
}

static enum kc_exit print_findings(const struct why *why)
{
	struct kc_query query = { .profile = why->run.profile,
				  .hints = &why->settings.hints,
				  .tree_flags = kc_tree_flags_for(
					  &why->outputs.options) };
	struct kc_error error;
	KC_BUFFER(text);

	if (kc_report(&text, kc_find_view("why"), &query, why->style, &error))
		return kc_complain(&error);
	return kc_print(&text);
}

static enum kc_exit find_out(struct why *why)
{
	struct kc_run *run = &why->run;
	struct kc_error error;
	enum kc_exit status;

	run->settings = &why->settings;
	run->profile = kc_profile_create(KC_TIMELINE_LIMIT);
	if (kc_run_start(run, &error))
		return kc_complain(&error);
	kc_log("recording %s for %g s (Ctrl-C stops)",
	       why->settings.request.target,
	       (double)why->settings.duration_ns / NSEC_PER_SEC);
	while (kc_run_goes_on(run, MERGE_MS))
		kc_collector_merge(run->collector);
	kc_run_finish(run);
	status = kc_outputs_finish(&why->outputs, run->profile);
	return print_findings(why) ?: status;
}

enum kc_exit kc_command_why(int argc, char **argv)
{
	struct why why = {};
	enum kc_exit status = parse(&why, argc, argv);

	status = status ?: open_outputs(&why.outputs);
	status = status ?: find_out(&why);
	kc_run_free(&why.run);
	kc_profile_destroy(why.run.profile);
	kc_outputs_free(&why.outputs);
	kc_settings_free(&why.settings);
	return status;
}
