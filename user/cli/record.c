// SPDX-License-Identifier: GPL-2.0-only
/* kcollect record: profile, and write files. */
#include <stdio.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/outputs.h"
#include "cli/settings.h"
#include "pipeline/run.h"
#include "profile/loss.h"

#define TICK_MS 250
#define MERGE_INTERVAL_NS (5 * NSEC_PER_SEC)
#define ERASE_LINE "\r\033[K"

struct recording {
	struct kc_settings settings;
	struct kc_outputs outputs;
	struct kc_run run;

	const char *raw_path;
	struct kc_output raw_file;
	struct kc_raw_writer raw;
};

KC_SETTER(raw_path, struct recording, kc_take_text(value, &self->raw_path))

static const struct kc_option record_options[] = {
	{ "save-raw", 0, "FILE",
	  "keep all for --replay, the target's memory included", set_raw_path },
	{},
};

static enum kc_exit parse(struct recording *recording, int argc, char **argv)
{
	struct kc_command_line line = {
		.name = "record",
		.usage =
			"Usage: kcollect [record] [--pid] N [OPTION]...\n"
			"       kcollect [record] [OPTION]... -- COMMAND...\n\n"
			"Samples full stacks, from Java or native code down to the kernel, until -d,\n"
			"Ctrl-C or the target's exit. With no -o, it writes a flame graph.",
		.groups = {
			{ kc_target_options, &recording->settings.targets },
			{ kc_run_options, &recording->settings },
			{ kc_sampling_options, &recording->settings },
			{ record_options, recording },
			{ kc_output_options, &recording->outputs },
			{ kc_frame_format_options, &recording->outputs.options },
			{ kc_offset_options, &recording->settings.symbolize },
			{ kc_debug_file_options, &recording->settings.symbolize },
			{ kc_framing_options, &recording->outputs.framing },
			{ kc_filter_options, &recording->settings.filter },
			{ kc_idle_hint_options, &recording->settings.hints },
		},
		.more_help = kc_print_commands,
	};

	return kc_settings_parse(&recording->settings, &line, argc, argv);
}

static enum kc_exit open_raw(struct recording *recording)
{
	char *path __autofree = NULL;
	struct kc_error error;
	int fd;

	if (!recording->raw_path)
		return KC_EXIT_DONE;
	if (recording->settings.replay)
		return kc_misuse("copy the file instead",
				 "a replay cannot be saved again");
	path = kc_pattern_expand(recording->outputs.pattern,
				 recording->raw_path,
				 kc_clock_ns(CLOCK_REALTIME), &error);
	fd = path ? kc_output_open_private(&recording->raw_file, path, &error) :
		    -1;
	if (fd < 0)
		return kc_complain(&error);
	kc_raw_writer_init(&recording->raw, fd);
	recording->run.raw = &recording->raw;
	return KC_EXIT_DONE;
}

static enum kc_exit finish_raw(struct recording *recording)
{
	struct kc_error error;

	if (!recording->run.raw)
		return KC_EXIT_DONE;
	if (kc_output_finish_private(&recording->raw_file,
				     kc_raw_writer_finish(&recording->raw),
				     &error))
		return kc_complain(&error);
	return KC_EXIT_DONE;
}

static void show_progress(const struct kc_run *run)
{
	struct kc_progress progress = kc_collector_progress(run->collector);
	KC_BUFFER(loss);

	kc_sprint_loss(&loss, progress.loss.samples,
		       kc_loss_share(&progress.loss), KC_WEIGHT_COUNT);
	fprintf(stderr,
		"\rkcollect: %llu samples in %llu s, %s (Ctrl-C stops)\033[K",
		progress.samples, (kc_now() - run->started_at) / NSEC_PER_SEC,
		kc_buffer_text(&loss));
}

static void follow(struct recording *recording)
{
	struct kc_run *run = &recording->run;
	u64 merged_at = run->started_at;
	bool terminal = isatty(STDERR_FILENO);

	do {
		if (kc_now() - merged_at >= MERGE_INTERVAL_NS) {
			kc_collector_merge(run->collector);
			kc_outputs_update(&recording->outputs, run->profile);
			merged_at = kc_now();
		}
		if (terminal)
			show_progress(run);
	} while (kc_run_goes_on(run, terminal ? TICK_MS : 4 * TICK_MS));
	if (terminal)
		fputs(ERASE_LINE, stderr);
}

static enum kc_exit record(struct recording *recording)
{
	bool timeline = kc_outputs_need_timeline(&recording->outputs);
	struct kc_run *run = &recording->run;
	struct kc_error error;
	enum kc_exit status;

	recording->settings.symbolize.debug.lines =
		recording->outputs.options.lines;
	recording->settings.uses_stdout =
		recording->raw_file.is_stdout ||
		kc_outputs_use_stdout(&recording->outputs);
	run->settings = &recording->settings;
	run->profile = kc_profile_create(timeline ? KC_TIMELINE_LIMIT : 0);
	if (kc_run_start(run, &error))
		return kc_complain(&error);
	follow(recording);
	kc_run_finish(run);
	status = finish_raw(recording);
	return kc_outputs_finish(&recording->outputs, run->profile) ?: status;
}

enum kc_exit kc_command_record(int argc, char **argv)
{
	struct recording recording = {};
	enum kc_exit status = parse(&recording, argc, argv);

	recording.outputs.pattern.pid = kc_settings_pid(&recording.settings);
	status = status ?: kc_outputs_open(&recording.outputs);
	status = status ?: open_raw(&recording);
	status = status ?: record(&recording);
	kc_run_free(&recording.run);
	if (recording.raw_file.path)
		kc_output_close(&recording.raw_file);
	kc_buffer_free(&recording.raw.pending);
	kc_profile_destroy(recording.run.profile);
	kc_outputs_free(&recording.outputs);
	kc_settings_free(&recording.settings);
	return status;
}
