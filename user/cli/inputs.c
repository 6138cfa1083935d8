// SPDX-License-Identifier: GPL-2.0-only
/* Loads, merges and filters the profiles that a subcommand reads from files. */
#include "cli/inputs.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "format/gzip.h"
#include "pipeline/import/import.h"
#include "profile/arguments.h"
#include "profile/loss.h"
#include "profile/rebuild.h"
#include "profile/quality.h"

KC_SETTER(keep_args, struct kc_inputs, kc_turn_on(&self->keep_args))

const struct kc_option kc_input_options[] = {
	{ "keep-args", 0, NULL, "keep the arguments that a recording holds",
	  set_keep_args },
	{},
};

enum kc_exit kc_parse_file_command(struct kc_command_line *line, int argc,
				   char **argv)
{
	enum kc_exit status = kc_parse_command_line(line, argc, argv);

	for (char **word = line->after_dashes; !status && word && *word; word++)
		line->operands[line->operand_count++] = *word;
	return status;
}

static void notice_frame_format(struct kc_inputs *inputs,
				const struct kc_profile *profile)
{
	inputs->shows_threads |= profile->threads.count > 1;
	kc_vec_for_each(frame, &profile->frames)
		inputs->shows_lines |= frame->line > 0;
}

static int add_file(struct kc_inputs *inputs, const char *path,
		    struct kc_profile **sum, struct kc_error *error)
{
	bool by_time = kc_filter_needs_time(&inputs->filter);
	struct kc_profile *profile __autoprofile = NULL;
	struct kc_loaded loaded = {};
	int err = kc_load_or_import(
		&loaded, path,
		by_time || inputs->needs_timeline ? KC_MAX_ROWS : 0,
		&inputs->symbolize, error);

	profile = loaded.profile;
	if (err)
		return err;
	if (by_time && profile->samples && !profile->timeline.count)
		return kc_fail(error, -ENODATA,
			       "--from and --to need a .kcr or JFR recording",
			       "the samples of %s have no times", path);
	if (loaded.format == &kc_format_collapsed)
		notice_frame_format(inputs, profile);
	if (!inputs->keep_args)
		kc_redact_profile(profile);
	kc_symbolize_recording(profile, &inputs->symbolize);
	if (*sum) {
		kc_profile_absorb(*sum, profile);
		return kc_check_sums(*sum, "the files", error);
	}
	*sum = profile;
	profile = NULL;
	return 0;
}

static int check_event(const struct kc_profile *profile, const char *name,
		       struct kc_error *error)
{
	KC_BUFFER(remedy);

	kc_vec_for_each(event, &profile->events) {
		if (!strcasecmp(kc_string(profile, event->name), name))
			return 0;
		kc_buffer_printf(&remedy, "%s %s",
				 remedy.size ? "," : "choose from",
				 kc_string(profile, event->name));
	}
	return kc_fail(error, -ENOENT, kc_buffer_text(&remedy),
		       "the profile has no event '%s'", name);
}

/* Identifies a file, whatever path leads to it. A zeroed id matches no file. */
struct file_id {
	u64 device, inode;
	bool is_regular, is_empty;
};

/* The path "-" stands for the descriptor @standard. */
static struct file_id identify(const char *path, int standard)
{
	struct stat file;

	if (strcmp(path, "-") ? stat(path, &file) : fstat(standard, &file))
		return (struct file_id){};
	return (struct file_id){ file.st_dev, file.st_ino,
				 S_ISREG(file.st_mode), !file.st_size };
}

static bool is_same_file(struct file_id a, struct file_id b)
{
	return a.inode && a.inode == b.inode && a.device == b.device;
}

enum kc_exit kc_check_not_input(char *const *paths, size_t count,
				const char *output)
{
	struct file_id written = identify(output, STDOUT_FILENO);
	bool has_others = false;
	const char *same = NULL;

	for (size_t i = 0; i < count; i++) {
		if (is_same_file(written, identify(paths[i], STDIN_FILENO)))
			same = paths[i];
		else
			has_others = true;
	}
	if (!same || !has_others || !written.is_regular)
		return KC_EXIT_DONE;
	return kc_misuse(
		"leave it out of the inputs, or write another file",
		"%s is both an input and the output, so it may hold the other inputs already",
		same);
}

static int add_files(struct kc_inputs *inputs, char *const *paths, size_t count,
		     struct kc_profile **sum, struct kc_error *error)
{
	struct file_id *ids __autofree = kc_calloc(count + 1, sizeof(*ids));
	int err = 0;

	for (size_t i = 0; i < count && !err; i++) {
		size_t first = 0;

		ids[i] = identify(paths[i], STDIN_FILENO);
		while (first < i && !is_same_file(ids[first], ids[i]))
			first++;
		if (first < i)
			kc_log("%s is the same file as %s, and counts once",
			       paths[i], paths[first]);
		/*
		 * Skip an empty file, unless there is nothing else to load.
		 * "kcollect start --rotate" writes an empty .collapsed file for
		 * a period without samples.
		 */
		else if (ids[i].is_regular && (*sum || i + 1 < count) &&
			 (ids[i].is_empty || kc_is_empty_gzip(paths[i])))
			kc_log("%s is empty, and adds nothing", paths[i]);
		else
			err = add_file(inputs, paths[i], sum, error);
	}
	/* If every file was skipped, loading the first gives the error. */
	return err || *sum ? err : add_file(inputs, paths[0], sum, error);
}

static void weigh_unfiltered(struct kc_inputs *inputs,
			     const struct kc_profile *profile)
{
	struct kc_event_sum *sums __autofree = kc_sum_events(profile);
	struct kc_matcher matcher = { .filter = &inputs->filter,
				      .profile = profile };

	inputs->unfiltered.count = 0;
	for (u32 id = 0; id < profile->events.count; id++)
		if (kc_matcher_keeps_event(&matcher, id))
			*kc_vec_add(&inputs->unfiltered) =
				sums[id].whole.weight;
}

static void apply_filter(struct kc_profile *profile,
			 const struct kc_filter *filter)
{
	struct kc_quality all __cleanup(kc_quality_free) = {};
	struct kc_quality part __cleanup(kc_quality_free) = {};

	kc_quality_measure(&all, profile);
	kc_profile_narrow(profile, filter);
	kc_quality_measure(&part, profile);
	if (all.uncounted)
		kc_profile_note(profile, NULL, "filters were applied");
	else
		kc_profile_note(profile, NULL, "filters kept %llu of %llu",
				part.samples, all.samples);
}

enum kc_exit kc_inputs_load(struct kc_inputs *inputs, char *const *paths,
			    size_t count, struct kc_profile **profile)
{
	const struct kc_filter *filter = &inputs->filter;
	struct kc_error error;

	if (add_files(inputs, paths, count, profile, &error) ||
	    kc_filter_anchor(&inputs->filter, &(*profile)->meta, &error))
		return kc_complain(&error);
	kc_vec_for_each(rule, &filter->rules)
		if (rule->kind == KC_RULE_EVENT &&
		    check_event(*profile, rule->text, &error))
			return kc_complain(&error);
	if (kc_filter_splits_events(filter))
		weigh_unfiltered(inputs, *profile);
	if (filter->rules.count || kc_filter_needs_time(filter))
		apply_filter(*profile, filter);
	return KC_EXIT_DONE;
}

void kc_inputs_free(struct kc_inputs *inputs)
{
	kc_filter_free(&inputs->filter);
	kc_vec_free(&inputs->unfiltered);
}
