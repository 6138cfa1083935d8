/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Writes those files of a background session ("kcollect start") that have a
 * time in their names: the files of --rotate, and the dumps of recent samples
 * that --dump-on-stall and --dump-on-cpu cause. Their total size is kept within
 * --max-disk. Samples arrive through the interface in exporter.h.
 */
#ifndef KC_DAEMON_ARCHIVE_H
#define KC_DAEMON_ARCHIVE_H

#include "daemon/disk_cap.h"
#include "daemon/exporter.h"
#include "daemon/interval.h"
#include "format/output.h"

/* A series: files whose names differ only in the time that they contain. */
struct kc_series {
	struct kc_pattern pattern;
	const struct kc_format *format;
	bool rotates; /* true for the files of --rotate, false for dumps */

	/* The samples that are not yet in a finished file; or NULL. */
	struct kc_profile *pending;
	/* The unfinished file that @pending is being appended to; or NULL. */
	struct kc_series_file *growing;
	bool is_on_disk; /* @growing has appeared under its final name */
};

/*
 * All of a session's series of files. Zero it, and set the fields above
 * @series. @options, @framing and @disk are borrowed.
 */
struct kc_archive {
	struct kc_exporter exporter; /* set its ops to &kc_archive_ops */
	const struct kc_write_options *options;
	const struct kc_framing *framing;
	struct kc_problem *disk;
	struct kc_disk_cap cap;
	/*
	 * If a file of --rotate cannot be written, its samples stay in memory
	 * for the next file, unless their profile has more than this many rows
	 * (stacks, names, samples and so on).
	 */
	u64 max_pending_rows;

	KC_VEC(struct kc_series) series;
	u64 files; /* how many files have been finished so far */
};

extern const struct kc_exporter_ops kc_archive_ops;

/* Adds @series, after checking its pattern and that such a file can be made. */
int kc_archive_add_series(struct kc_archive *archive, struct kc_series series,
			  struct kc_error *error);
/*
 * Writes @profile as a new file of the series of dumps, which must have been
 * added. @cause says why, for the log.
 */
void kc_archive_dump(struct kc_archive *archive, struct kc_profile *profile,
		     const char *cause);

#endif
