/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The files that a command writes: their options, opening and finishing them,
 * and the messages about them.
 */
#ifndef KC_CLI_OUTPUTS_H
#define KC_CLI_OUTPUTS_H

#include "cli/options.h"
#include "daemon/pattern.h"
#include "format/output.h"
#include "profile/attributes.h"

/*
 * A command's output options, and the files opened for them. Zero it before
 * parsing, and call kc_outputs_free() even after a failure.
 */
struct kc_outputs {
	KC_VEC(const char *) paths;
	const struct kc_format *format; /* from --format */
	struct kc_write_options options;
	struct kc_framing framing;
	struct kc_pattern pattern; /* what %p and %n in @paths stand for */
	/*
	 * Set if the profile can be obtained again, as from an input file.
	 * After a failed write, the profile is then not saved to a fallback
	 * folder.
	 */
	bool is_repeatable;
	/* Set to log what a format leaves out, even if no figure changes. */
	bool names_omissions;

	KC_VEC(struct kc_output) files;
	/* There was no -o, so @files holds one file with a default name. */
	bool is_default;
};

/* -o, --format and --title, for a struct kc_outputs. */
extern const struct kc_option kc_output_options[];
/* --threads and --lines, for a struct kc_write_options. */
extern const struct kc_option kc_frame_format_options[];
/*
 * --frames, for a struct kc_framing. The option appends attributes of a sample,
 * such as the thread's state, to the sample's stack as synthetic frames.
 */
extern const struct kc_option kc_framing_options[];

/*
 * Keeps SIGPIPE and SIGXFSZ from killing the process. kc_outputs_open() calls
 * this, so only commands that write files in another way need to.
 */
void kc_survive_failed_writes(void);
/*
 * Returns the format for @path, chosen by its suffix and by --format. If
 * neither names a format, it logs an error and returns NULL.
 */
const struct kc_format *kc_outputs_format(const struct kc_outputs *outputs,
					  const char *path);

/*
 * Opens the files of -o. With no -o, it opens kcollect-DATE-TIME.html, or that
 * name with the suffix of --format. Call it before recording, so that a bad
 * path fails early.
 */
enum kc_exit kc_outputs_open(struct kc_outputs *outputs);
bool kc_outputs_use_stdout(const struct kc_outputs *outputs);
/* Whether the format of an open output needs single samples, not just sums. */
bool kc_outputs_need_timeline(const struct kc_outputs *outputs);
/*
 * Appends new samples to the files whose format allows that. Call it every few
 * seconds, with @profile->meta up to date. It logs a failed write. It may empty
 * @profile->timeline, the list of individual samples, if no output needs that
 * list any more.
 */
void kc_outputs_update(struct kc_outputs *outputs, struct kc_profile *profile);
/*
 * Writes every file. If a write fails, it tries a fallback folder, unless
 * @outputs->is_repeatable. Then it calls kc_log_summary() and, with no -o,
 * prints the hottest functions. The frames of --frames are added to @profile
 * itself, and stay there.
 */
enum kc_exit kc_outputs_finish(struct kc_outputs *outputs,
			       struct kc_profile *profile);
void kc_outputs_free(struct kc_outputs *outputs);

/* Logs the quality summary: how many samples were taken, lost and so on. */
void kc_log_summary(const struct kc_profile *profile);
/* Logs the warnings stored in @profile, e.g. that input lines were skipped. */
void kc_log_notes(const struct kc_profile *profile);

/*
 * If @profile has samples of several events that the user asked to record, logs
 * that only the first of those events is shown. @what names the output for that
 * message, such as "this report".
 */
void kc_log_other_events(const struct kc_profile *profile, const char *what);

#endif
