/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Splits an input into lines, for the readers of text. It takes text as people
 * save it: in UTF-8 or UTF-16, with byte order marks, and with any line ending.
 */
#ifndef KC_FORMAT_LINES_H
#define KC_FORMAT_LINES_H

#include "format/format.h"

/* A piece of text, which has no NUL at its end. */
struct kc_slice {
	const char *start, *end;
};

struct kc_line_reader {
	struct kc_slice all, rest;
	const char *feed; /* the next LF, or the end of the text */
	const char *stop; /* the first of the CRs before @feed, or @feed */
	struct kc_buffer utf8;
	/* These describe the line that kc_next_line() gave last. */
	u64 number;
	bool is_indented;
};

/* Declares the lines in the first @most bytes of @input. */
#define KC_LINES_OF(name, input, most)                               \
	struct kc_line_reader name __cleanup(kc_line_reader_close) = \
		kc_line_reader_open(input, most)

struct kc_line_reader kc_line_reader_open(const struct kc_input *input,
					  size_t most);
void kc_line_reader_rewind(struct kc_line_reader *lines);
void kc_line_reader_close(struct kc_line_reader *lines);
/* Gives the next line, without blanks around it. Returns false at the end. */
bool kc_next_line(struct kc_line_reader *lines, struct kc_slice *line);

/* Counts the lines that a reader skips, and names the first few in notes. */
struct kc_skips {
	struct kc_profile *profile;
	const char *file, *remedy;
	u64 count;
};

#define KC_SKIPS_NAMED 20

/* @reason continues "skipped line N of FILE, which". */
void kc_skip_line(struct kc_skips *skips, u64 number, const char *reason);
/* Adds a note for the lines that have not been named. */
void kc_skips_finish(const struct kc_skips *skips);

static inline size_t kc_slice_length(struct kc_slice text)
{
	return text.end - text.start;
}

/* The caller frees the copy. */
static inline char *kc_slice_copy(struct kc_slice text)
{
	return kc_strndup(text.start, kc_slice_length(text));
}

/* Returns the first @wanted in @text, or else the end of @text. */
static inline const char *kc_slice_find(struct kc_slice text, char wanted)
{
	return memchr(text.start, wanted, kc_slice_length(text)) ?: text.end;
}

static inline bool kc_slice_has(struct kc_slice text, const char *part)
{
	return memmem(text.start, kc_slice_length(text), part, strlen(part));
}

static inline bool kc_slice_begins(struct kc_slice text, const char *prefix)
{
	return kc_slice_length(text) >= strlen(prefix) &&
	       !memcmp(text.start, prefix, strlen(prefix));
}

static inline bool kc_slices_equal(struct kc_slice a, struct kc_slice b)
{
	return kc_slice_length(a) == kc_slice_length(b) &&
	       !memcmp(a.start, b.start, kc_slice_length(a));
}

struct kc_slice kc_slice_trim(struct kc_slice text);
/* Removes the last word of @text and the blanks before it, and returns it. */
struct kc_slice kc_take_last_word(struct kc_slice *text);
/* Whether all of @text is a decimal integer without a sign. */
bool kc_slice_number(struct kc_slice text, u64 *number);

#endif
