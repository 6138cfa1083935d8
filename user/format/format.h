/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The interface of the file formats. To add one, define a struct kc_format and
 * list it in KC_FORMATS.
 */
#ifndef KC_FORMAT_FORMAT_H
#define KC_FORMAT_FORMAT_H

#include "base/error.h"
#include "format/sink.h"
#include "profile/diff.h"

/*
 * X(name) stands for a struct kc_format called kc_format_name. To detect a
 * file's format, the sniff() callbacks of the formats are tried in this order.
 */
#define KC_FORMATS(X) \
	X(kcr) X(pprof) X(collapsed) X(jfr) X(html) X(svg) X(firefox)

enum kc_format_flags {
	/* The format needs single samples with their times, not just sums. */
	KC_NEEDS_TIMELINE = 1,
	/* The format stores only one event, the one from kc_main_event(). */
	KC_ONE_EVENT = 2,
	/* The format is not text, and must not be written to a terminal. */
	KC_BINARY = 4,
	/*
	 * Like KC_NEEDS_TIMELINE, but only if the profile has samples of waits,
	 * such as off-CPU time.
	 */
	KC_NEEDS_DURATIONS = 8,
	/*
	 * The option --frames, which adds artificial frames such as the pod or
	 * the process to each stack, does not apply to this format.
	 */
	KC_PLAIN_STACKS = 16,
};

/* Kinds of information in a profile that a format may be unable to store. */
enum kc_detail {
	KC_TIMES = 1,
	KC_CPUS = 2,
	KC_THREADS = 4,
	KC_PROCESSES = 8,
	KC_ATTRIBUTES = 16,
	KC_LINES = 32,
	KC_SOURCE_FILES = 64,
	KC_BUILD_IDS = 128,
	KC_LOSSES = 256,
	KC_HOST = 512,
	KC_COUNTS = 1024,
	KC_ALL_DETAILS = 2047,
};

struct kc_write_options {
	bool threads, lines;
	/*
	 * For pprof: the sample counts get the type name "EVENT_samples"
	 * instead of "samples", even if there is only one event.
	 */
	bool named_counts;
	const char *title; /* the user's title for the output, or NULL */
};

static inline unsigned int
kc_tree_flags_for(const struct kc_write_options *options)
{
	return (options->threads ? KC_TREE_THREADS : 0) |
	       (options->lines ? KC_TREE_LINES : 0);
}

/* A whole file, uncompressed and untrusted. */
struct kc_input {
	const char *name; /* the file's name, for errors and warnings */
	const u8 *bytes;
	size_t size;
};

/*
 * The most bytes that an input file may hold once uncompressed, and the most
 * rows that it may add to one of a profile's tables. For a .kcr recording, the
 * byte limit applies to each separately compressed part, and not to the file.
 */
#define KC_MAX_INPUT (1UL << 30)
#define KC_MAX_ROWS (1U << 25)

/* Records how much of a growing profile has been written to a file. */
struct kc_bookmark;

struct kc_format {
	const char *name;
	/* File name suffixes, the usual one first. The list ends with NULL. */
	const char *suffixes[3];
	unsigned int flags;
	/*
	 * The enum kc_detail bits that the format cannot store. Threads and
	 * lines are written anyway if the write options ask for them.
	 */
	unsigned int omits;
	void (*write)(struct kc_sink *out, const struct kc_profile *profile,
		      const struct kc_write_options *options);

	/* The remaining callbacks are optional. */
	void (*write_diff)(struct kc_sink *out, const struct kc_diff *diff,
			   const struct kc_write_options *options);
	/*
	 * Writes what is new in @profile since *@bookmark, and updates the
	 * bookmark, which starts as NULL. If @is_last is set, also finishes the
	 * file.
	 */
	void (*append)(struct kc_sink *out, const struct kc_profile *profile,
		       struct kc_bookmark **bookmark, bool is_last);
	void (*free_bookmark)(struct kc_bookmark *bookmark);
	bool (*sniff)(const struct kc_input *input);
	/*
	 * Fills an empty @profile. Any input that is skipped is reported as a
	 * warning in the profile's notes.
	 */
	int (*read)(struct kc_profile *profile, const struct kc_input *input,
		    struct kc_error *error);
};

#define KC_DECLARE_FORMAT(name) extern const struct kc_format kc_format_##name;
KC_FORMATS(KC_DECLARE_FORMAT)

/* The formats in KC_FORMATS, in that order, followed by NULL. */
extern const struct kc_format *const kc_formats[];

/*
 * Whether @name is the name of @format, or one of its suffixes without the dot.
 */
bool kc_format_has_name(const struct kc_format *format, const char *name);
/*
 * Whether @path ends in a suffix of @format. For a text format, ".gz" may
 * follow.
 */
bool kc_format_suits_path(const struct kc_format *format, const char *path);
/* Whether @format is text, and the name @path asks to compress it with gzip. */
bool kc_format_needs_gzip(const struct kc_format *format, const char *path);

#endif
