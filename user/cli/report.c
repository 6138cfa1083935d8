// SPDX-License-Identifier: GPL-2.0-only
/*
 * kcollect report: print a table (a view) that answers one question about a
 * saved profile, such as which functions are hottest.
 */
#include <stdio.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/inputs.h"
#include "cli/outputs.h"
#include "cli/text.h"
#include "report/slow/operations.h"

static enum kc_exit set_view(void *settings, const char *value)
{
	const struct kc_view **view = settings;

	*view = kc_find_view(value);
	if (!*view)
		return kc_misuse("see 'kcollect report --help'",
				 "there is no view '%s'", value);
	return KC_EXIT_DONE;
}

static const struct kc_option view_options[] = {
	{ "view", 0, "NAME", "the question; see below", set_view },
	/* perf's -i FILE. It is given no value, so that FILE is an operand. */
	{ "input", 'i', NULL, NULL, NULL },
	{},
};

KC_SETTER(slow, struct kc_query, kc_take_slow(value, &self->slow_ns))
KC_SETTER(op, struct kc_query, kc_take_function(value, &self->op))

static const struct kc_option query_options[] = {
	{ "slow", 0, "TIME", "for --view slow, in place of the recording's",
	  set_slow },
	{ "op", 0, "FUNCTION", "likewise", set_op },
	{},
};

static void print_views(void)
{
	puts("\nViews:");
	for (const struct kc_view *view = kc_views; view->name; view++)
		printf("  %-8s %-9s %s\n", view->name,
		       view->needs_function ? "FUNCTION" : "", view->summary);
}

static bool is_file(const char *word)
{
	return !strcmp(word, "-") || !access(word, F_OK);
}

/*
 * Removes the FUNCTION of "--view NAME FUNCTION" from the operands, and returns
 * it. FUNCTION is the last operand, unless the last is a file and the first is
 * not. Then FUNCTION is the first operand.
 */
static const char *take_function(struct kc_command_line *line)
{
	const char *last = line->operands[--line->operand_count];

	if (!is_file(last) || is_file(line->operands[0]))
		return last;
	return *line->operands++;
}

static enum kc_exit answer(const struct kc_view *view, struct kc_query *query,
			   struct kc_table_style style)
{
	struct kc_error error;
	KC_BUFFER(text);

	query->event = kc_main_event(query->profile);
	if (view->fill != kc_view_quality) {
		kc_log_notes(query->profile);
		if (!kc_view_chooses_event(view))
			kc_log_other_events(query->profile, "this report");
	}
	if (kc_report(&text, view, query, style, &error))
		return kc_complain(&error);
	return kc_print(&text);
}

enum kc_exit kc_command_report(int argc, char **argv)
{
	struct kc_inputs inputs __cleanup(kc_inputs_free) = {};
	struct kc_profile *profile __autoprofile = NULL;
	const struct kc_view *view = NULL;
	struct kc_write_options options = {};
	struct kc_framing framing = {};
	struct kc_table_style style = {};
	struct kc_error error;
	struct kc_idle_hints hints __cleanup(kc_idle_hints_free) = {};
	struct kc_query query = { .hints = &hints };
	struct kc_command_line line = {
		.name = "report",
		.usage =
			"Usage: kcollect report FILE... [--view NAME [FUNCTION]] [OPTION]...\n\n"
			"Answers a question about a .kcr recording, or the profile of another tool.",
		.groups = {
			{ view_options, &view },
			{ query_options, &query },
			{ kc_table_style_options, &style },
			{ kc_frame_format_options, &options },
			{ kc_framing_options, &framing },
			{ kc_input_options, &inputs },
			{ kc_debug_file_options, &inputs.symbolize },
			{ kc_event_filter_options, &inputs.filter },
			{ kc_filter_options, &inputs.filter },
			{ kc_idle_hint_options, &hints },
		},
		.more_help = print_views,
	};
	enum kc_exit status = kc_parse_file_command(&line, argc, argv);
	/*
	 * Without --view, the view depends on the event that is reported, which
	 * kc_main_event() chooses: "sites" (call sites) if its samples include
	 * waits, and otherwise "top" (functions). With --json the default is
	 * always "top", since scripts need a fixed layout. It is also "top"
	 * with --frames, since "sites" would not show the synthetic frames that
	 * --frames adds.
	 */
	bool follows_event = !view && !style.json && !framing.count;

	if (status)
		return status;
	view = view ?: kc_views;
	if (!line.operand_count)
		return kc_misuse(
			"give a perf.data, or record with -o FILE.kcr and give that",
			"report needs a file to read");
	if (view->needs_function && line.operand_count < 2)
		return kc_misuse("put its name after the view's",
				 "--view %s needs a function", view->name);
	if (view->needs_function)
		query.function = take_function(&line);
	if (view->fill == kc_view_slow &&
	    kc_slow_check_filter(&inputs.filter, &error))
		return kc_complain(&error);
	inputs.symbolize.debug.lines = options.lines;
	inputs.needs_timeline = kc_view_chooses_event(view);
	status = kc_inputs_load(&inputs, line.operands, line.operand_count,
				&profile);
	if (status)
		return status;
	if (follows_event)
		view = kc_default_view(profile, kc_main_event(profile));
	if (kc_view_shows_frames(view))
		kc_framing_apply(&framing, profile, options.threads);
	query.profile = profile;
	query.unfiltered = inputs.unfiltered.items;
	query.tree_flags = kc_tree_flags_for(&options);
	return answer(view, &query, style);
}
