// SPDX-License-Identifier: GPL-2.0-only
/* Splits text into lines and words. */
#include "format/lines.h"

#include <ctype.h>

#include "format/utf16.h"

#define UTF8_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

struct kc_line_reader kc_line_reader_open(const struct kc_input *input,
					  size_t most)
{
	struct kc_input head = { input->name, input->bytes,
				 min(input->size, most) };
	const char *text = (const char *)head.bytes;
	struct kc_line_reader lines = {};

	if (kc_is_utf16(&head)) {
		kc_utf16_to_utf8(&head, &lines.utf8);
		text = kc_buffer_text(&lines.utf8);
		head.size = lines.utf8.size;
	}
	lines.all = (struct kc_slice){ text, text + head.size };
	kc_line_reader_rewind(&lines);
	return lines;
}

/*
 * A line ends with an LF, which any number of CRs may precede, or with a lone
 * CR.
 */
static void find_feed(struct kc_line_reader *lines)
{
	lines->feed = kc_slice_find(lines->rest, '\n');
	lines->stop = lines->feed;
	while (lines->stop > lines->rest.start && lines->stop[-1] == '\r')
		lines->stop--;
}

void kc_line_reader_rewind(struct kc_line_reader *lines)
{
	lines->rest = lines->all;
	find_feed(lines);
	lines->number = 0;
}

void kc_line_reader_close(struct kc_line_reader *lines)
{
	kc_buffer_free(&lines->utf8);
}

static struct kc_slice take_line(struct kc_line_reader *lines)
{
	struct kc_slice line = { lines->rest.start, lines->stop };

	line.end = kc_slice_find(line, '\r');
	if (line.end < lines->stop) {
		lines->rest.start = line.end + 1;
	} else {
		lines->rest.start =
			lines->feed + (lines->feed < lines->rest.end);
		find_feed(lines);
	}
	return line;
}

bool kc_next_line(struct kc_line_reader *lines, struct kc_slice *line)
{
	struct kc_slice whole;

	if (!kc_slice_length(lines->rest))
		return false;
	whole = take_line(lines);
	/* Concatenated files have a byte order mark in the middle. */
	if (kc_slice_begins(whole, UTF8_MARK))
		whole.start += strlen(UTF8_MARK);
	*line = kc_slice_trim(whole);
	lines->is_indented = line->start > whole.start;
	lines->number++;
	return true;
}

void kc_skip_line(struct kc_skips *skips, u64 number, const char *reason)
{
	if (++skips->count <= KC_SKIPS_NAMED)
		kc_profile_note(skips->profile, skips->remedy,
				"skipped line %llu of %s, which %s", number,
				skips->file, reason);
}

void kc_skips_finish(const struct kc_skips *skips)
{
	if (skips->count > KC_SKIPS_NAMED)
		kc_profile_note(skips->profile, NULL,
				"skipped %llu more lines of %s",
				skips->count - KC_SKIPS_NAMED, skips->file);
}

/* The size of the blank character that @text starts with, or 0. */
static size_t leading_blank(struct kc_slice text)
{
	if (text.start < text.end && isblank((u8)*text.start))
		return 1;
	return kc_slice_begins(text, NO_BREAK_SPACE) ? 2 : 0;
}

/* The size of the blank character that @text ends with, or 0. */
static size_t trailing_blank(struct kc_slice text)
{
	if (text.start < text.end && isblank((u8)text.end[-1]))
		return 1;
	return kc_slice_length(text) >= 2 &&
			       !memcmp(text.end - 2, NO_BREAK_SPACE, 2) ?
		       2 :
		       0;
}

struct kc_slice kc_slice_trim(struct kc_slice text)
{
	while (trailing_blank(text))
		text.end -= trailing_blank(text);
	while (leading_blank(text))
		text.start += leading_blank(text);
	return text;
}

struct kc_slice kc_take_last_word(struct kc_slice *text)
{
	struct kc_slice word = *text;

	while (text->end > text->start && !trailing_blank(*text))
		text->end--;
	word.start = text->end;
	*text = kc_slice_trim(*text);
	return word;
}

bool kc_slice_number(struct kc_slice text, u64 *number)
{
	*number = 0;
	for (const char *at = text.start; at < text.end; at++)
		if (!isdigit((u8)*at) ||
		    __builtin_mul_overflow(*number, 10, number) ||
		    __builtin_add_overflow(*number, *at - '0', number))
			return false;
	return text.start < text.end;
}
