// SPDX-License-Identifier: GPL-2.0-only
/*
 * Opens, updates and finishes the files that a subcommand writes a profile to.
 */
#include "cli/outputs.h"

#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/page.h"
#include "cli/text.h"
#include "format/omissions.h"
#include "habits/habits.h"
#include "profile/notes.h"
#include "profile/quality.h"

#define HOTTEST_ROWS 15
#define SUFFIX_REMEDY \
	"end it in .html, .svg, .collapsed, .pprof, .jfr, .json, .txt or .kcr, or give --format"

static const struct kc_format *
find_format(bool (*fits)(const struct kc_format *format, const char *text),
	    const char *text)
{
	for (const struct kc_format *const *format = kc_formats; *format;
	     format++)
		if (fits(*format, text))
			return *format;
	return fits(&kc_format_text, text) ? &kc_format_text : NULL;
}

static enum kc_exit add_path(void *settings, const char *value)
{
	struct kc_outputs *outputs = settings;

	for (size_t i = 0; i < outputs->paths.count; i++)
		if (!strcmp(outputs->paths.items[i], value))
			return kc_misuse("name each file once",
					 "-o %s is given twice", value);
	*kc_vec_add(&outputs->paths) = value;
	return KC_EXIT_DONE;
}

static enum kc_exit set_format(void *settings, const char *value)
{
	struct kc_outputs *outputs = settings;

	outputs->format = find_format(kc_format_has_name, value);
	if (!outputs->format)
		return kc_misuse(
			"choose html, svg, collapsed, pprof, jfr, firefox, txt or kcr",
			"there is no format '%s'", value);
	return KC_EXIT_DONE;
}

KC_SETTER(threads, struct kc_write_options, kc_turn_on(&self->threads))
KC_SETTER(lines, struct kc_write_options, kc_turn_on(&self->lines))
KC_SETTER(title, struct kc_outputs, kc_take_text(value, &self->options.title))

const struct kc_option kc_output_options[] = {
	{ "output", 'o', "FILE",
	  "write .html .svg .collapsed .pprof .jfr .json .txt .kcr", add_path },
	{ "format", 0, "NAME",
	  "the format of '-', or of a file with another suffix", set_format },
	{ "title", 0, "TEXT", "the profile's heading", set_title },
	{ "file", 'f', "FILE", NULL, add_path }, /* as in async-profiler */
	{},
};

const struct kc_option kc_frame_format_options[] = {
	{ "threads", 0, NULL, "give each thread a root frame", set_threads },
	{ "lines", 0, NULL, "add source lines to frames", set_lines },
	{ "threads", 't', NULL, NULL, set_threads }, /* as in async-profiler */
	{},
};

static enum kc_exit set_frames(void *framing, const char *value)
{
	struct kc_error error;

	return kc_framing_add(framing, value, &error) ? kc_complain(&error) :
							KC_EXIT_DONE;
}

const struct kc_option kc_framing_options[] = {
	{ "frames", 0, "KEY,...",
	  "end stacks with their state, waker, lock or holder", set_frames },
	{},
};

static void do_nothing(int number)
{
}

/*
 * Catches SIGPIPE and SIGXFSZ, so that a failed write returns an error and does
 * not kill the process. It uses an empty handler, because SIG_IGN would be
 * inherited by a program that kcollect launches.
 */
void kc_survive_failed_writes(void)
{
	struct sigaction action = { .sa_handler = do_nothing,
				    .sa_flags = SA_RESTART };

	sigaction(SIGPIPE, &action, NULL);
	sigaction(SIGXFSZ, &action, NULL);
}

/*
 * The format that the suffix of @path names, or NULL. Files of many formats end
 * in .json or .gz, so with --format those endings name none.
 */
static const struct kc_format *named_by(const struct kc_outputs *outputs,
					const char *path)
{
	const struct kc_format *format =
		find_format(kc_format_suits_path, path);

	if (format && outputs->format &&
	    (format == &kc_format_firefox ||
	     kc_format_needs_gzip(format, path)))
		return NULL;
	return format;
}

/*
 * Chooses the format of @path, or returns NULL. If any -o has a suffix that
 * names no format, --format applies only to such files. Otherwise --format
 * overrides the suffixes of all files.
 */
static const struct kc_format *format_of(const struct kc_outputs *outputs,
					 const char *path)
{
	const struct kc_format *by_suffix = named_by(outputs, path);

	if (!by_suffix && !outputs->format && !strcmp(path, "/dev/null"))
		return &kc_format_collapsed;
	kc_vec_for_each(other, &outputs->paths)
		if (!named_by(outputs, *other))
			return by_suffix ?: outputs->format;
	return outputs->format ?: by_suffix;
}

/*
 * Makes an HTML page also show the findings of "kcollect why" (what holds the
 * profiled process back), unless --frames is given. The findings depend on the
 * depth and the innermost frames of each stack, which --frames changes.
 */
static const struct kc_format *with_findings(const struct kc_outputs *outputs,
					     const struct kc_format *format)
{
	if (format == &kc_format_html && !outputs->framing.count)
		return kc_html_with_findings();
	return format;
}

const struct kc_format *kc_outputs_format(const struct kc_outputs *outputs,
					  const char *path)
{
	const struct kc_format *format = format_of(outputs, path);
	const char *ours = kc_asprof_format(path) ?: kc_perf_output(path);

	if (!format)
		kc_misuse(ours ?: SUFFIX_REMEDY,
			  "cannot tell the format of '%s'", path);
	return with_findings(outputs, format);
}

static enum kc_exit open_one(struct kc_outputs *outputs, const char *name,
			     u64 now)
{
	const struct kc_format *format = kc_outputs_format(outputs, name);
	char *path __autofree = NULL;
	struct kc_output *output;
	struct kc_error error;

	if (!format)
		return KC_EXIT_USAGE;
	path = kc_pattern_expand(outputs->pattern, name, now, &error);
	if (!path)
		return kc_complain(&error);
	output = kc_vec_add(&outputs->files);
	if (kc_output_open(output, path, format, &outputs->options, &error))
		return kc_complain(&error);
	if ((format->flags & KC_BINARY) && isatty(output->sink.fd))
		return kc_misuse("send it to a file or a pipe",
				 "%s is not for a terminal", format->name);
	return KC_EXIT_DONE;
}

static char *numbered_name(struct kc_output *output, unsigned int attempt)
{
	const char *suffix = output->format->suffixes[0];

	return kc_asprintf("%.*s-%u%s",
			   (int)(strlen(output->path) - strlen(suffix)),
			   output->path, attempt + 1, suffix);
}

static enum kc_exit open_default(struct kc_outputs *outputs)
{
	const struct kc_format *format =
		with_findings(outputs, outputs->format ?: &kc_format_html);
	struct kc_output *output = kc_vec_add(&outputs->files);
	char *path __autofree = NULL;
	time_t now = time(NULL);
	struct kc_error error;
	struct tm local;
	char stamp[32];

	strftime(stamp, sizeof(stamp), "%Y%m%d-%H%M%S",
		 localtime_r(&now, &local));
	path = kc_asprintf("kcollect-%s%s", stamp, format->suffixes[0]);
	outputs->is_default = true;
	if (kc_output_open_new(output, path, format, &outputs->options, &error))
		return kc_complain(&error);
	output->other_name = numbered_name;
	return KC_EXIT_DONE;
}

enum kc_exit kc_outputs_open(struct kc_outputs *outputs)
{
	u64 now = kc_clock_ns(CLOCK_REALTIME);

	kc_survive_failed_writes();
	kc_vec_for_each(path, &outputs->paths) {
		enum kc_exit status = open_one(outputs, *path, now);

		if (status)
			return status;
	}
	return outputs->paths.count ? KC_EXIT_DONE : open_default(outputs);
}

bool kc_outputs_use_stdout(const struct kc_outputs *outputs)
{
	kc_vec_for_each(output, &outputs->files)
		if (output->is_stdout)
			return true;
	return false;
}

bool kc_outputs_need_timeline(const struct kc_outputs *outputs)
{
	kc_vec_for_each(output, &outputs->files)
		if (output->format->flags &
		    (KC_NEEDS_TIMELINE | KC_NEEDS_DURATIONS))
			return true;
	return false;
}

void kc_outputs_update(struct kc_outputs *outputs, struct kc_profile *profile)
{
	unsigned int wanted = KC_NEEDS_TIMELINE |
			      (kc_has_waits(profile) ? KC_NEEDS_DURATIONS : 0);
	bool needed = false;

	kc_vec_for_each(output, &outputs->files) {
		struct kc_error error;

		if (!output->sink.error &&
		    kc_output_update(output, profile, &error))
			kc_log("%s; recording goes on, and will be saved elsewhere",
			       error.cause);
		if ((!output->bookmark || output->sink.error) &&
		    (output->format->flags & wanted))
			needed = true;
	}
	/*
	 * The timeline, the list of individual samples with their times, takes
	 * memory, so drop it if no output still needs it. A short timeline is
	 * kept anyway, in case a write fails and the profile must be saved to a
	 * fallback file.
	 */
	if (!needed && profile->timeline.count > profile->timeline_limit / 4) {
		profile->timeline_forgotten += profile->timeline.count;
		profile->timeline.count = 0;
	}
}

void kc_log_other_events(const struct kc_profile *profile, const char *what)
{
	u32 shown = kc_main_event(profile);

	kc_vec_for_each(total, &profile->totals) {
		if (total->key.event == shown ||
		    kc_is_side_event(profile, total->key.event))
			continue;
		kc_log("%s has only the event '%s'; -e chooses another, such as '%s'",
		       what, kc_event_name(profile, shown),
		       kc_event_name(profile, total->key.event));
		return;
	}
}

static void log_lines(struct kc_buffer *text)
{
	char *rest;

	for (char *line = strtok_r(kc_buffer_text(text), "\n", &rest); line;
	     line = strtok_r(NULL, "\n", &rest))
		kc_log("%s", line);
}

void kc_log_notes(const struct kc_profile *profile)
{
	KC_BUFFER(notes);

	kc_sprint_notes(&notes, profile, KC_NOTE_EMPTY, KC_NOTE_DETAIL, true);
	log_lines(&notes);
}

void kc_log_summary(const struct kc_profile *profile)
{
	KC_BUFFER(summary);

	kc_quality_brief(&summary, profile);
	log_lines(&summary);
}

static void log_omissions(const struct kc_output *output,
			  const struct kc_profile *profile, bool all)
{
	KC_BUFFER(omitted);

	if (output->format->flags & KC_ONE_EVENT)
		kc_log_other_events(profile, output->format == &kc_format_svg ?
						     "the picture" :
						     "collapsed text");
	if (all || kc_omissions_mislead(profile, output->format))
		kc_sprint_omissions(&omitted, profile, output->format,
				    output->options);
	if (omitted.size)
		kc_log("the %s format leaves out %s; a .kcr file holds everything",
		       output->format->name, kc_buffer_text(&omitted));
}

static enum kc_exit finish_one(const struct kc_outputs *outputs,
			       struct kc_output *output,
			       const struct kc_profile *profile)
{
	char *saved __autofree = NULL;
	struct kc_error error;

	if (!kc_output_finish(output, profile, &error)) {
		if (output->real_path)
			kc_log("wrote %s", output->path);
		log_omissions(output, profile, outputs->names_omissions);
		return KC_EXIT_DONE;
	}
	if (!outputs->is_repeatable)
		saved = kc_output_salvage(output, profile);
	if (saved)
		kc_error_remedy(&error, "the profile was saved as %s", saved);
	return kc_complain(&error);
}

/*
 * --frames adds synthetic frames, such as a thread's state, to the stacks of
 * some formats. This finishes the files that get such frames if @framed is set,
 * and the other files if not.
 */
static enum kc_exit finish_some(struct kc_outputs *outputs,
				const struct kc_profile *profile, bool framed)
{
	enum kc_exit status = KC_EXIT_DONE;

	kc_vec_for_each(output, &outputs->files) {
		bool gets_frames = outputs->framing.count &&
				   !(output->format->flags & KC_PLAIN_STACKS);

		if (gets_frames == framed &&
		    finish_one(outputs, output, profile))
			status = KC_EXIT_FAILED;
	}
	return status;
}

enum kc_exit kc_outputs_finish(struct kc_outputs *outputs,
			       struct kc_profile *profile)
{
	enum kc_exit status = finish_some(outputs, profile, false);

	kc_framing_apply(&outputs->framing, profile, outputs->options.threads);
	status = finish_some(outputs, profile, true) ?: status;
	if (outputs->is_default && profile->samples) {
		struct kc_table_style style = { .width = kc_terminal_width() };
		struct kc_query query = { .profile = profile };
		struct kc_error error;
		KC_BUFFER(text);

		/* The view "slow" fails unless --slow was given. */
		if (kc_report(&text, kc_find_view("slow"), &query, style,
			      &error))
			kc_report_hottest(&text, profile, HOTTEST_ROWS,
					  style.width);
		kc_buffer_add_byte(&text, '\n');
		status = kc_print(&text) ?: status;
	}
	if (!status || !outputs->is_repeatable)
		kc_log_summary(profile);
	return status;
}

void kc_outputs_free(struct kc_outputs *outputs)
{
	kc_vec_for_each(output, &outputs->files)
		kc_output_close(output);
	kc_vec_free(&outputs->files);
	kc_vec_free(&outputs->paths);
}
