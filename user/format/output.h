/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An output file. Its path is checked when it is opened. The content goes to a
 * temporary file that is then renamed, so an existing file is replaced only
 * after a successful write. Devices, pipes and "-" are written directly. The
 * caller must keep SIGPIPE and SIGXFSZ from killing the process.
 */
#ifndef KC_FORMAT_OUTPUT_H
#define KC_FORMAT_OUTPUT_H

#include <sys/types.h>

#include "format/format.h"

struct kc_output {
	char *path; /* as the user gave it */
	const struct kc_format *format;
	const struct kc_write_options *options; /* borrowed */

	/*
	 * The path that the temporary file is renamed to. NULL for a device, a
	 * pipe or standard output, which are written directly.
	 */
	char *real_path;
	bool is_stdout;
	mode_t mode;
	struct kc_sink sink;
	struct kc_bookmark *bookmark;
	/*
	 * If this callback is set, an existing file is never replaced. Instead
	 * the callback is asked for another path to try, with @attempt counting
	 * from 1. It returns an allocated string.
	 */
	char *(*other_name)(struct kc_output *output, unsigned int attempt);
	/*
	 * The path of the temporary file that kc_output_open_private() created.
	 * kc_output_finish_private() resets this to NULL.
	 */
	char *temporary;
};

/*
 * Opens @path, or standard output for "-". If @path is a FIFO, this blocks
 * until it has a reader. Close @output even if this fails.
 */
int kc_output_open(struct kc_output *output, const char *path,
		   const struct kc_format *format,
		   const struct kc_write_options *options,
		   struct kc_error *error);
/*
 * Like kc_output_open(), for a path that other users can predict and may have
 * created first. A symlink or FIFO there is replaced, and never followed or
 * opened.
 */
int kc_output_open_new(struct kc_output *output, const char *path,
		       const struct kc_format *format,
		       const struct kc_write_options *options,
		       struct kc_error *error);
/* Opens an output that will replace the regular file written through @first. */
void kc_output_open_again(struct kc_output *output,
			  const struct kc_output *first);
/*
 * Appends what is new in @profile, if the format supports appending. The file
 * has its final name from the first call on. After one failure, every later
 * call returns the same error.
 */
int kc_output_update(struct kc_output *output, const struct kc_profile *profile,
		     struct kc_error *error);
int kc_output_finish(struct kc_output *output, const struct kc_profile *profile,
		     struct kc_error *error);
/*
 * Writes @diff, a comparison of two profiles, and completes the file. The
 * format must have a write_diff().
 */
int kc_output_finish_diff(struct kc_output *output, const struct kc_diff *diff,
			  struct kc_error *error);
/*
 * For when @output could not be written: saves the profile in a fallback folder
 * such as $TMPDIR. Returns the path, which the caller frees, or NULL.
 */
char *kc_output_salvage(const struct kc_output *output,
			const struct kc_profile *profile);
/*
 * These write a file that is not a profile, with mode 0600.
 * kc_output_open_private() returns the descriptor to write to, or a negative
 * errno. kc_output_finish_private() completes the file; its @err is the result
 * of the writing, 0 or a negative errno.
 */
int kc_output_open_private(struct kc_output *output, const char *path,
			   struct kc_error *error);
int kc_output_finish_private(struct kc_output *output, int err,
			     struct kc_error *error);

void kc_output_close(struct kc_output *output);

#endif
