// SPDX-License-Identifier: GPL-2.0-only
/*
 * Writes the timestamped files of a background session ("kcollect start"): the
 * files of --rotate, and automatic dumps of recent samples. A series is the set
 * of files whose names come from one pattern. A rotation finishes the current
 * file of a series, and later samples go to a new file.
 */
#include "daemon/archive.h"

#include <errno.h>
#include <unistd.h>

/* A file that is being written. */
struct kc_series_file {
	struct kc_output output;
	struct kc_archive *archive;
	const struct kc_series *series;
	u64 epoch; /* the time in its name, in ns since 1970 */
};

static char *protected_path(const struct kc_series_file *file, u64 epoch)
{
	kc_disk_cap_protect(&file->archive->cap,
			    file->series - file->archive->series.items, epoch);
	return kc_pattern_path(&file->series->pattern, epoch);
}

/*
 * Called when another file already has this file's name. Returns the name for a
 * time @attempt milliseconds later, which still matches the pattern.
 */
static char *other_name(struct kc_output *output, unsigned int attempt)
{
	const struct kc_series_file *file =
		container_of(output, struct kc_series_file, output);

	return protected_path(file, file->epoch + attempt * NSEC_PER_MSEC);
}

/*
 * Opens the file of @series for the time @epoch. Never returns NULL. If the
 * file cannot be opened, the error is reported by each later write to it.
 */
static struct kc_series_file *
open_file(struct kc_archive *archive, const struct kc_series *series, u64 epoch)
{
	struct kc_series_file *file = kc_new(struct kc_series_file);
	char *path __autofree = NULL;
	struct kc_error error;

	*file = (struct kc_series_file){ .archive = archive,
					 .series = series,
					 .epoch = epoch };
	path = protected_path(file, epoch);
	kc_output_open_new(&file->output, path, series->format,
			   archive->options, &error);
	file->output.other_name = other_name;
	return file;
}

static void close_file(struct kc_series_file **file)
{
	if (*file)
		kc_output_close(&(*file)->output);
	free(*file);
	*file = NULL;
}

static int finish_file(struct kc_series_file *file,
		       const struct kc_profile *profile, struct kc_error *error)
{
	int err = kc_output_finish(&file->output, profile, error);

	if (!err) {
		file->archive->files++;
		kc_disk_cap_add_file(&file->archive->cap, file->output.path,
				     false);
	}
	return err;
}

int kc_archive_add_series(struct kc_archive *archive, struct kc_series series,
			  struct kc_error *error)
{
	struct kc_output output __cleanup(kc_output_close) = { .sink.fd = -1 };
	u64 now = kc_clock_ns(CLOCK_REALTIME);
	char *path __autofree = NULL;
	int err = kc_pattern_check_series(&series.pattern, error);

	if (err)
		return err;
	kc_disk_cap_add_pattern(&archive->cap, &series.pattern);
	kc_disk_cap_protect(&archive->cap, archive->series.count, now);
	*kc_vec_add(&archive->series) = series;
	path = kc_pattern_path(&series.pattern, now);
	return kc_output_open_new(&output, path, series.format,
				  archive->options, error);
}

static const struct kc_framing *framing_of(const struct kc_archive *archive,
					   const struct kc_series *series)
{
	return series->format->flags & KC_PLAIN_STACKS ? NULL :
							 archive->framing;
}

static struct kc_archive *archive_of(struct kc_exporter *exporter)
{
	return container_of(exporter, struct kc_archive, exporter);
}

/*
 * Appends the samples since the last rotation to the series' current file, so
 * that they survive if kcollect is killed. A failure is not reported, since the
 * next rotation then writes the file anew.
 */
static void grow_file(struct kc_archive *archive, struct kc_series *series)
{
	struct kc_profile *profile = series->pending;
	struct kc_error error;

	if (!series->growing)
		series->growing =
			open_file(archive, series, profile->meta.start_epoch);
	kc_intervals_finish(profile);
	if (kc_output_update(&series->growing->output, profile, &error))
		return;
	series->is_on_disk = true;
	kc_disk_cap_add_file(&archive->cap, series->growing->output.path, true);
}

static void add(struct kc_exporter *exporter, const struct kc_profile *interval)
{
	struct kc_archive *archive = archive_of(exporter);

	kc_vec_for_each(series, &archive->series) {
		bool timed = series->format->flags &
			     (KC_NEEDS_TIMELINE | KC_NEEDS_DURATIONS);

		if (!series->rotates)
			continue;
		if (!series->pending)
			series->pending = kc_profile_create(
				timed ? KC_TIMELINE_LIMIT : 0);
		kc_interval_add_framed(series->pending, interval,
				       framing_of(archive, series),
				       archive->options->threads);
		if (series->format->append && !exporter->is_due)
			grow_file(archive, series);
	}
}

/*
 * Finishes the file that grow_file() has been appending to. Returns false if
 * there is no such file, or on a failure. A failed file is removed, since its
 * samples will be written to another.
 */
static bool finish_growing(struct kc_series *series)
{
	struct kc_series_file *file = series->growing;
	struct kc_error error;
	bool done = file && !finish_file(file, series->pending, &error);

	if (file && !done && series->is_on_disk)
		unlink(file->output.path);
	series->is_on_disk = false;
	close_file(&series->growing);
	return done;
}

/*
 * After a failed write of @profile, returns whether its samples can stay in
 * memory until the next rotation. If @is_last, there is no next rotation, so
 * @profile is saved to a fallback folder if possible. The advice in @error is
 * updated to say what became of the samples.
 */
static bool may_wait(const struct kc_archive *archive,
		     const struct kc_output *output,
		     const struct kc_profile *profile, bool is_last,
		     struct kc_error *error)
{
	char *saved __autofree = is_last ? kc_output_salvage(output, profile) :
					   NULL;
	char *remedy __autofree = kc_strdup(error->remedy);
	bool has_room = kc_profile_rows(profile) + profile->timeline.count <=
			archive->max_pending_rows;

	if (saved)
		kc_error_remedy(error, "the profile was saved as %s", saved);
	else if (has_room && !is_last)
		kc_error_remedy(error, "%s; its samples wait for the next file",
				remedy);
	else
		kc_error_remedy(error, "%s; its %llu samples are lost", remedy,
				profile->samples);
	return has_room && !is_last;
}

static int rotate_one(struct kc_archive *archive, struct kc_series *series,
		      bool is_last, struct kc_error *error)
{
	struct kc_series_file *file __cleanup(close_file) = NULL;
	struct kc_profile *profile = series->pending;
	int err = 0;

	kc_intervals_finish(profile);
	if (!finish_growing(series)) {
		file = open_file(archive, series, profile->meta.start_epoch);
		err = finish_file(file, profile, error);
	}
	if (!err ||
	    !may_wait(archive, &file->output, profile, is_last, error)) {
		kc_profile_destroy(profile);
		series->pending = NULL;
	}
	return err;
}

/* If a rotation is due, finishes the file of each series that rotates. */
static int flush(struct kc_exporter *exporter, bool is_last)
{
	struct kc_archive *archive = archive_of(exporter);
	struct kc_error error = {}, of_cap = {};
	u64 before = archive->files;
	int err = 0;

	if (!exporter->is_due)
		return 0;
	kc_vec_for_each(series, &archive->series)
		if (series->pending &&
		    rotate_one(archive, series, is_last, &error))
			err = -EIO;
	if (archive->files != before &&
	    kc_disk_cap_enforce(&archive->cap, &of_cap) && !err) {
		error = of_cap;
		err = -EIO;
	}
	if (err && is_last)
		kc_log_error(&error);
	else if (err || archive->files != before)
		kc_problem_update(archive->disk, &error);
	return err;
}

void kc_archive_dump(struct kc_archive *archive, struct kc_profile *profile,
		     const char *cause)
{
	struct kc_series_file *file __cleanup(close_file) = NULL;
	const struct kc_series *series = archive->series.items;
	struct kc_error error = {};

	while (series->rotates)
		series++;
	if (framing_of(archive, series))
		kc_framing_apply(archive->framing, profile,
				 archive->options->threads);
	file = open_file(archive, series, kc_clock_ns(CLOCK_REALTIME));
	if (!finish_file(file, profile, &error) &&
	    !kc_disk_cap_enforce(&archive->cap, &error))
		kc_log("%s; wrote %s", cause, file->output.path);
	kc_problem_update(archive->disk, &error);
}

static void add_status(struct kc_exporter *exporter, struct kc_message *reply)
{
	const struct kc_archive *archive = archive_of(exporter);

	kc_message_add_number(reply, KC_TAG_FILES, archive->files);
	kc_message_add_problem(reply, KC_TAG_DISK_PROBLEM,
			       &archive->disk->error);
}

static void close_archive(struct kc_exporter *exporter)
{
	struct kc_archive *archive = archive_of(exporter);

	kc_vec_for_each(series, &archive->series) {
		close_file(&series->growing);
		kc_profile_destroy(series->pending);
	}
	kc_vec_free(&archive->series);
	kc_disk_cap_free(&archive->cap);
}

const struct kc_exporter_ops kc_archive_ops = {
	.add = add,
	.flush = flush,
	.status = add_status,
	.close = close_archive,
};
