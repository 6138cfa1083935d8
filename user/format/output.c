// SPDX-License-Identifier: GPL-2.0-only
/* Writes output files safely, through a temporary file and a rename. */
#include "format/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "format/gzip.h"

#define WRITE_FLAGS (O_WRONLY | O_CLOEXEC | O_NOCTTY)

static const char *remedy_for(int err)
{
	switch (err) {
	case -ENOSPC:
	case -EDQUOT:
		return "free some space, or write to another disk";
	case -EFBIG:
		return "raise the limit on file size (ulimit -f)";
	case -EOVERFLOW:
		return "this format cannot hold so many samples: filter them, or choose another";
	case -EPIPE:
		return "keep its reader running, or write to a file";
	case -ENOENT:
		return "choose another path, in a folder that exists and takes new files";
	case -EISDIR:
		return "name a file inside it";
	default:
		return "choose a path in a folder that you can write to";
	}
}

static int explain(const struct kc_output *output, int err,
		   struct kc_error *error)
{
	if (!err)
		return 0;
	return kc_fail(error, err, remedy_for(err), "cannot write %s: %s",
		       strcmp(output->path, "-") ? output->path :
						   "standard output",
		       strerror(-err));
}

/*
 * Creates a temporary file in the folder of @path. Returns its descriptor, and
 * in @name its path, which the caller frees.
 */
static int create_beside(const char *path, char **name)
{
	int fd;

	*name = kc_asprintf("%.*s.kcollect-XXXXXX",
			    (int)(kc_base_name(path) - path), path);
	fd = mkostemp(*name, O_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

static int probe_folder(const char *path)
{
	char *name __autofree = NULL;
	int fd __autoclose = create_beside(path, &name);

	if (fd < 0)
		return fd;
	unlink(name);
	return 0;
}

static int use_descriptor(struct kc_output *output, int fd)
{
	output->is_stdout = fd == STDOUT_FILENO;
	output->sink.fd = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	return output->sink.fd < 0 ? -errno : 0;
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/*
 * Whether @file is the file that standard output is open on. That happens if
 * the path is /dev/stdout and the shell has redirected it, for example.
 */
static bool is_standard_output(const struct stat *file)
{
	struct stat out;

	return !fstat(STDOUT_FILENO, &out) && is_same_file(&out, file);
}

/*
 * Checks that the path can be written, and resolves it. The path is opened
 * first so that the kernel follows any symlinks, and applies its restrictions
 * on them, such as fs.protected_symlinks.
 */
static int examine(struct kc_output *output)
{
	int fd __autoclose = open(output->path, WRITE_FLAGS);
	bool is_new = fd < 0 && errno == ENOENT;
	struct stat file, found;

	if (is_new)
		fd = open(output->path, WRITE_FLAGS | O_CREAT, 0666);
	if (fd < 0 || fstat(fd, &file))
		return -errno;
	if (!S_ISCHR(file.st_mode) && is_standard_output(&file))
		return use_descriptor(output, STDOUT_FILENO);
	if (!S_ISREG(file.st_mode))
		return use_descriptor(output, fd);
	output->mode = file.st_mode & ACCESSPERMS;
	output->real_path = realpath(output->path, NULL);
	if (!output->real_path || lstat(output->real_path, &found))
		return -errno;
	/*
	 * Fail if a symlink was put at the path after the open(). realpath()
	 * would have followed the symlink without the kernel's checks.
	 */
	if (!is_same_file(&found, &file))
		return -ESTALE;
	if (is_new)
		unlink(output->real_path);
	return probe_folder(output->real_path);
}

static void init(struct kc_output *output, const char *path,
		 const struct kc_format *format,
		 const struct kc_write_options *options)
{
	*output = (struct kc_output){
		.path = kc_strdup(path),
		.format = format,
		.options = options,
		.sink.fd = -1,
	};
}

int kc_output_open(struct kc_output *output, const char *path,
		   const struct kc_format *format,
		   const struct kc_write_options *options,
		   struct kc_error *error)
{
	init(output, path, format, options);
	output->sink.error = strcmp(path, "-") ?
				     examine(output) :
				     use_descriptor(output, STDOUT_FILENO);
	return explain(output, output->sink.error, error);
}

int kc_output_open_new(struct kc_output *output, const char *path,
		       const struct kc_format *format,
		       const struct kc_write_options *options,
		       struct kc_error *error)
{
	mode_t mask = umask(077);

	umask(mask);
	init(output, path, format, options);
	output->real_path = kc_strdup(path);
	output->mode = DEFFILEMODE & ~mask;
	output->sink.error = probe_folder(path);
	return explain(output, output->sink.error, error);
}

void kc_output_open_again(struct kc_output *output,
			  const struct kc_output *first)
{
	init(output, first->path, first->format, first->options);
	output->real_path = kc_strdup(first->real_path);
	output->mode = first->mode;
}

/*
 * Makes @output->sink ready for writing, and returns false on an error. If a
 * temporary file is created for this, its path is stored in @temporary.
 */
static bool begin(struct kc_output *output, char **temporary)
{
	struct kc_sink *sink = &output->sink;

	if (sink->fd < 0 && !sink->error) {
		sink->fd = create_beside(output->real_path, temporary);
		if (sink->fd < 0)
			sink->error = sink->fd;
		else
			fchmod(sink->fd, output->mode);
	}
	return !sink->error;
}

/*
 * Some file systems report a full disk only when a descriptor is closed. Close
 * a duplicate to get that error, so that @fd stays open.
 */
static int check_written(int fd)
{
	return close(fcntl(fd, F_DUPFD_CLOEXEC, 0)) && errno != EINTR &&
			       errno != EBADF ?
		       -errno :
		       0;
}

static int rename_unless_taken(const char *from, const char *to)
{
	if (!renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE))
		return 0;
	/* NFS does not support RENAME_NOREPLACE, so fall back to link(). */
	if (errno != EINVAL || link(from, to))
		return -errno;
	unlink(from);
	return 0;
}

static int give_name(struct kc_output *output, const char *temporary)
{
	unsigned int attempt = 0;
	int err;

	if (!output->other_name)
		return rename(temporary, output->real_path) ? -errno : 0;
	while ((err = rename_unless_taken(temporary, output->real_path)) ==
	       -EEXIST) {
		free(output->real_path);
		output->real_path = output->other_name(output, ++attempt);
	}
	free(output->path);
	output->path = kc_strdup(output->real_path);
	return err;
}

static int commit(struct kc_output *output, const char *temporary,
		  struct kc_error *error)
{
	struct kc_sink *sink = &output->sink;

	kc_sink_flush(sink);
	if (!sink->error)
		sink->error = check_written(sink->fd);
	if (temporary && !sink->error)
		sink->error = give_name(output, temporary);
	if (temporary && sink->error && sink->fd >= 0)
		unlink(temporary);
	return explain(output, sink->error, error);
}

static int append(struct kc_output *output, const struct kc_profile *profile,
		  bool is_last, struct kc_error *error)
{
	char *temporary __autofree = NULL;

	if (begin(output, &temporary))
		output->format->append(&output->sink, profile,
				       &output->bookmark, is_last);
	return commit(output, temporary, error);
}

int kc_output_update(struct kc_output *output, const struct kc_profile *profile,
		     struct kc_error *error)
{
	return output->format->append ? append(output, profile, false, error) :
					0;
}

/*
 * Sets an error if the output file has been deleted. A file that is appended to
 * may stay open for hours, and writes to it still succeed after a deletion.
 */
static void check_still_there(struct kc_output *output)
{
	struct stat file;

	if (output->real_path && !output->sink.error &&
	    !fstat(output->sink.fd, &file) && !file.st_nlink)
		output->sink.error = -ENOENT;
}

/* A sink whose bytes go through gzip to another sink. */
struct compressor {
	struct kc_sink plain;
	struct kc_gzip gzip;
};

static void compress_buffer(struct kc_sink *plain)
{
	struct kc_gzip *gzip =
		&container_of(plain, struct compressor, plain)->gzip;

	kc_buffer_add(&gzip->plain, plain->buffer.bytes, plain->buffer.size);
	kc_gzip_drain(gzip);
	plain->buffer.size = 0;
	plain->error = plain->error ?: gzip->out->error;
}

/* Writes @profile, or @diff if @profile is NULL. */
static void write_plain(struct kc_sink *sink, const struct kc_output *output,
			const struct kc_profile *profile,
			const struct kc_diff *diff)
{
	if (profile)
		output->format->write(sink, profile, output->options);
	else
		output->format->write_diff(sink, diff, output->options);
}

static void write_compressed(struct kc_output *output,
			     const struct kc_profile *profile,
			     const struct kc_diff *diff)
{
	struct compressor compressor = {
		.plain = { .fd = -1, .consume = compress_buffer },
	};

	kc_gzip_begin(&compressor.gzip, &output->sink);
	write_plain(&compressor.plain, output, profile, diff);
	kc_sink_flush(&compressor.plain);
	kc_gzip_end(&compressor.gzip);
	kc_buffer_free(&compressor.plain.buffer);
	output->sink.error = output->sink.error ?: compressor.plain.error;
}

static int write_whole(struct kc_output *output,
		       const struct kc_profile *profile,
		       const struct kc_diff *diff, struct kc_error *error)
{
	char *temporary __autofree = NULL;

	if (!begin(output, &temporary))
		return commit(output, temporary, error);
	if (kc_format_needs_gzip(output->format, output->path))
		write_compressed(output, profile, diff);
	else
		write_plain(&output->sink, output, profile, diff);
	return commit(output, temporary, error);
}

int kc_output_finish(struct kc_output *output, const struct kc_profile *profile,
		     struct kc_error *error)
{
	if (!output->bookmark)
		return write_whole(output, profile, NULL, error);
	check_still_there(output);
	return append(output, profile, true, error);
}

int kc_output_finish_diff(struct kc_output *output, const struct kc_diff *diff,
			  struct kc_error *error)
{
	return write_whole(output, NULL, diff, error);
}

int kc_output_open_private(struct kc_output *output, const char *path,
			   struct kc_error *error)
{
	int err = kc_output_open(output, path, NULL, NULL, error);

	if (err)
		return err;
	output->mode = 0600;
	begin(output, &output->temporary);
	return explain(output, output->sink.error, error) ?: output->sink.fd;
}

int kc_output_finish_private(struct kc_output *output, int err,
			     struct kc_error *error)
{
	char *temporary __autofree = output->temporary;

	output->temporary = NULL;
	output->sink.error = err;
	return commit(output, temporary, error);
}

static char *salvage_in(const char *folder, const struct kc_output *output,
			const struct kc_profile *profile)
{
	const char *suffix = output->format->suffixes[0];
	char *path = kc_asprintf("%s/kcollect-saved-XXXXXX%s", folder, suffix);
	struct kc_sink sink = { .fd = mkostemps(path, strlen(suffix),
						O_CLOEXEC) };

	if (sink.fd >= 0) {
		output->format->write(&sink, profile, output->options);
		kc_sink_flush(&sink);
		kc_buffer_free(&sink.buffer);
		if (!close(sink.fd) && !sink.error)
			return path;
		unlink(path);
	}
	free(path);
	return NULL;
}

char *kc_output_salvage(const struct kc_output *output,
			const struct kc_profile *profile)
{
	const char *const folders[] = {
		getenv("TMPDIR"), "/var/tmp", "/tmp",
		getenv("HOME"),	  ".",	      "/dev/shm"
	};
	char *path = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(folders) && !path; i++)
		if (folders[i] && folders[i][0])
			path = salvage_in(folders[i], output, profile);
	return path;
}

void kc_output_close(struct kc_output *output)
{
	if (output->bookmark)
		output->format->free_bookmark(output->bookmark);
	if (output->temporary && output->sink.fd >= 0)
		unlink(output->temporary);
	free(output->temporary);
	kc_close(&output->sink.fd);
	kc_buffer_free(&output->sink.buffer);
	free(output->real_path);
	free(output->path);
}
