// SPDX-License-Identifier: GPL-2.0-only
#include "service/archive.h"

#include <errno.h>
#include <glob.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"

#define TWO_DIGITS "[0-9][0-9]"
#define SIX_DIGITS TWO_DIGITS TWO_DIGITS TWO_DIGITS
#define ANY_TIME TWO_DIGITS SIX_DIGITS "T" SIX_DIGITS "." TWO_DIGITS "[0-9]Z"

struct old_file {
	u64 changed, bytes;
	char *path;
};

struct old_files {
	struct old_file *items;
	size_t count, capacity;
};

static void add_time(struct kc_buffer *out, u64 epoch)
{
	time_t seconds = epoch / NSEC_PER_SEC;
	char text[32] = "";
	struct tm parts;

	if (gmtime_r(&seconds, &parts))
		strftime(text, sizeof(text), "%Y%m%dT%H%M%S", &parts);
	kc_buffer_printf(out, "%s.%03lluZ", text,
			 epoch % NSEC_PER_SEC / NSEC_PER_MSEC);
}

static void add_literal(struct kc_buffer *out, const char *text, bool for_glob)
{
	for (; *text; text++) {
		if (for_glob && strchr("*?[\\", *text))
			kc_buffer_add_byte(out, '\\');
		kc_buffer_add_byte(out, *text);
	}
}

/* The path for the time @epoch; or with 0, a glob for those of all times. */
static char *expand(const struct kc_archive *archive, const char *pattern,
		    u64 epoch)
{
	struct utsname system = {};
	KC_BUFFER(out);

	uname(&system);
	for (const char *at = pattern; *at; at++) {
		bool is_code = *at == '%';

		at += is_code;
		if (is_code && *at == 't' && epoch)
			add_time(&out, epoch);
		else if (is_code && *at == 't')
			kc_buffer_add_text(&out, ANY_TIME);
		else if (is_code && *at != '%')
			add_literal(&out,
				    *at == 'n' ? archive->session :
						 system.nodename,
				    !epoch);
		else
			add_literal(&out, (char[]){ *at, '\0' }, !epoch);
	}
	return kc_strdup(kc_buffer_text(&out));
}

static bool is_pattern(const char *pattern)
{
	bool has_time = false;

	for (const char *at = strchr(pattern, '%'); at;
	     at = strchr(at + 2, '%')) {
		if (!at[1] || !strchr("tnh%", at[1]) ||
		    (at[1] == 't' && strchr(at, '/')))
			return false;
		has_time |= at[1] == 't';
	}
	return has_time;
}

int kc_archive_add_series(struct kc_archive *archive, struct kc_series series,
			  struct kc_error *error)
{
	struct kc_output output __cleanup(kc_output_close) = { .sink.fd = -1 };
	char *path __autofree = NULL;

	if (!is_pattern(series.pattern)) {
		kc_error_set(error, "'%s' is no pattern for the names of files",
			     series.pattern);
		kc_error_remedy(
			error,
			"put %%t for the time in its last part; there are also %%n, %%h and %%%%");
		error->usage = true;
		return -EINVAL;
	}
	*kc_vec_add(&archive->series) = series;
	path = expand(archive, series.pattern, kc_clock_ns(CLOCK_REALTIME));
	return kc_output_open_new(&output, path, series.format,
				  archive->options, error);
}

static void find_files(const struct kc_archive *archive, const char *pattern,
		       struct old_files *files)
{
	char *wildcard __autofree = expand(archive, pattern, 0);
	glob_t found __cleanup(globfree) = {};
	struct stat status;

	glob(wildcard, 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++)
		if (!lstat(found.gl_pathv[i], &status) &&
		    S_ISREG(status.st_mode) && status.st_uid == geteuid())
			*kc_vec_add(files) = (struct old_file){
				status.st_mtim.tv_sec * NSEC_PER_SEC +
					status.st_mtim.tv_nsec,
				status.st_size,
				kc_strdup(found.gl_pathv[i]),
			};
}

static int newest_first(const void *a, const void *b)
{
	const struct old_file *left = a, *right = b;

	return kc_compare(right->changed, left->changed) ?:
		       strcmp(right->path, left->path);
}

/* The newest @spared files stay, whatever their size. */
static int keep_to_cap(const struct kc_archive *archive, size_t spared,
		       struct kc_error *error)
{
	struct old_files files = {};
	u64 bytes = 0;
	int err = 0;

	if (!archive->max_disk_bytes)
		return 0;
	kc_vec_for_each(series, &archive->series)
		find_files(archive, series->pattern, &files);
	kc_vec_sort(&files, newest_first);
	for (size_t i = 0; i < files.count; i++) {
		char *path __autofree = files.items[i].path;

		bytes += files.items[i].bytes;
		if (bytes <= archive->max_disk_bytes)
			continue;
		if (i < spared)
			err = kc_fail(
				error, -EFBIG,
				"raise --max-disk, or lower --rotate or --keep",
				"the newest files alone are over the cap on disk");
		else if (unlink(path) && errno != ENOENT)
			err = kc_fail(error, -errno,
				      "check the folder's permissions",
				      "cannot remove %s to keep to the cap: %m",
				      path);
	}
	kc_vec_free(&files);
	return err;
}

static int write_file(struct kc_archive *archive, struct kc_output *output,
		      const struct kc_series *series, u64 epoch,
		      const struct kc_profile *profile, struct kc_error *error)
{
	char *path __autofree = expand(archive, series->pattern, epoch);
	int err = kc_output_open_new(output, path, series->format,
				     archive->options, error);

	err = err ?: kc_output_finish(output, profile, error);
	archive->files += !err;
	return err;
}

static const struct kc_framing *framing_of(const struct kc_archive *archive,
					   const struct kc_series *series)
{
	return series->format->flags & KC_PLAIN_STACKS ? NULL :
							 archive->framing;
}

void kc_archive_add_slice(struct kc_archive *archive,
			  const struct kc_buffer *slice)
{
	kc_vec_for_each(series, &archive->series) {
		bool timed = series->format->flags &
			     (KC_NEEDS_TIMELINE | KC_NEEDS_DURATIONS);
		struct kc_error error;

		if (!series->rotates)
			continue;
		if (!series->pending)
			series->pending = kc_profile_create(
				timed ? KC_TIMELINE_LIMIT : 0);
		if (kc_slice_add_to(series->pending, slice,
				    framing_of(archive, series),
				    archive->options->threads, &error))
			kc_profile_note(series->pending, error.remedy, "%s",
					error.cause);
	}
}

/* After a failure. It adds to @error what becomes of the samples. */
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
	struct kc_output output __cleanup(kc_output_close) = { .sink.fd = -1 };
	struct kc_profile *profile = series->pending;
	int err;

	kc_slices_finish(profile);
	err = write_file(archive, &output, series, profile->meta.start_epoch,
			 profile, error);
	if (!err || !may_wait(archive, &output, profile, is_last, error)) {
		kc_profile_destroy(profile);
		series->pending = NULL;
	}
	return err;
}

int kc_archive_rotate(struct kc_archive *archive, bool is_last,
		      struct kc_error *error)
{
	u64 before = archive->files;
	struct kc_error of_cap = {};
	int err = 0;

	kc_vec_for_each(series, &archive->series)
		if (series->pending &&
		    rotate_one(archive, series, is_last, error))
			err = -EIO;
	if (archive->files != before &&
	    keep_to_cap(archive, archive->files - before, &of_cap) && !err) {
		*error = of_cap;
		err = -EIO;
	}
	return err;
}

int kc_archive_dump(struct kc_archive *archive, struct kc_profile *profile,
		    char **path, struct kc_error *error)
{
	struct kc_output output __cleanup(kc_output_close) = { .sink.fd = -1 };
	const struct kc_series *series = archive->series.items;
	int err;

	while (series->rotates)
		series++;
	if (framing_of(archive, series))
		kc_framing_apply(archive->framing, profile,
				 archive->options->threads);
	err = write_file(archive, &output, series, kc_clock_ns(CLOCK_REALTIME),
			 profile, error);
	*path = kc_strdup(output.path);
	return err ?: keep_to_cap(archive, 1, error);
}

void kc_archive_free(struct kc_archive *archive)
{
	kc_vec_for_each(series, &archive->series)
		kc_profile_destroy(series->pending);
	kc_vec_free(&archive->series);
}
