/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The options of "kcollect start", which configure a session: a process that
 * samples in the background.
 */
#ifndef KC_DAEMON_OPTIONS_H
#define KC_DAEMON_OPTIONS_H

#include "daemon/archive.h"
#include "daemon/endpoint.h"
#include "daemon/trigger.h"
#include "pipeline/settings.h"

/*
 * About how much memory one row (a frame, a stack, a sample) of a profile's
 * tables takes. It turns --memory into a limit on rows.
 */
#define KC_BYTES_PER_ROW 64

/*
 * A session's options. A value of 0 turns off the flight recorder of recent
 * samples (@keep_ns), the rotation of files (@rotate_ns), the limit on disk use
 * (@max_disk_bytes), or pushing to a server (@push_ns).
 */
struct kc_session_options {
	struct kc_settings settings;
	const char *name;
	/*
	 * The file of --log. If NULL, messages go to syslog or, with
	 * --foreground, to stderr.
	 */
	const char *log_path;
	bool foreground, follow;

	u64 keep_ns, memory_bytes;
	struct kc_trigger_options trigger;
	const char *dump_pattern;
	u64 rotate_ns, max_disk_bytes;
	/*
	 * The name patterns and formats of rotated files, and of the dumps of
	 * recent samples that --dump-on-stall and --dump-on-cpu cause.
	 */
	KC_VEC(struct kc_series) series;
	struct kc_endpoint endpoint;
	u64 push_ns, spool_bytes;
	const struct kc_write_options *write_options;
	const struct kc_framing *framing;

	/*
	 * The open files that -o names. With --rotate there are none: the
	 * arguments of -o are then patterns, and are in @series.
	 */
	const struct kc_output *files;
	size_t file_count;
	/*
	 * Writes the final profile to @files or, if there are none, to a file
	 * with a default name. It logs what it does, and returns false on a
	 * failure.
	 */
	bool (*write_profile)(struct kc_session_options *options,
			      struct kc_profile *profile);
};

/*
 * Whether the session writes or pushes its samples by itself, without waiting
 * for "kcollect dump" or "kcollect stop" to fetch them.
 */
static inline bool kc_has_outputs(const struct kc_session_options *options)
{
	return options->file_count || options->rotate_ns || options->push_ns;
}

#endif
