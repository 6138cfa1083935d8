// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads collapsed (folded) text, in which each line is "root;caller;leaf
 * COUNT". Such files come from many tools and are edited by hand, so the reader
 * tolerates comments, UTF-16, any line ending and some bad lines.
 */
#include <errno.h>
#include <math.h>

#include "base/quantity.h"
#include "base/text.h"
#include "format/collapsed/collapsed.h"
#include "format/dialect.h"
#include "format/utf16.h"

#define UTF8_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"
#define LINES_NAMED 20
#define SNIFFED_BYTES 4096
/*
 * If a file's counts add up to no more than this, they are always taken to be
 * numbers of samples; see has_weights().
 */
#define PLAUSIBLE_SAMPLES 1000000
#define STACKS_PER_RARE_STACK 10
#define LINE_FORM "a line is frames joined by ';', a space and a count"

struct span {
	const char *start, *end;
};

struct known_frame {
	struct span text;
	u32 frame;
};

struct parser {
	struct kc_profile *profile;
	const char *name;
	KC_TABLE(struct known_frame) frames;
	/*
	 * The fractional parts of the counts, summed for each row of the
	 * profile's totals, that is, for each distinct thread and stack.
	 */
	KC_VEC(double) fractions;
	u64 line, good, skipped, with_two_counts;
};

static size_t length_of(struct span span)
{
	return span.end - span.start;
}

static char *copy_of(struct span span)
{
	return kc_strndup(span.start, length_of(span));
}

/* Returns the first @wanted in @span, or else the end of @span. */
static const char *find(struct span span, char wanted)
{
	return memchr(span.start, wanted, length_of(span)) ?: span.end;
}

static bool is_same(struct span a, struct span b)
{
	return length_of(a) == length_of(b) &&
	       !memcmp(a.start, b.start, length_of(a));
}

static bool begins(struct span span, const char *prefix)
{
	return length_of(span) >= strlen(prefix) &&
	       !memcmp(span.start, prefix, strlen(prefix));
}

/* The size of the blank character that @span ends with, or 0. */
static size_t trailing_blank(struct span span)
{
	if (span.end > span.start &&
	    (span.end[-1] == ' ' || span.end[-1] == '\t'))
		return 1;
	return length_of(span) >= 2 &&
			       !memcmp(span.end - 2, NO_BREAK_SPACE, 2) ?
		       2 :
		       0;
}

static struct span trim(struct span span)
{
	while (trailing_blank(span))
		span.end -= trailing_blank(span);
	while (span.start < span.end &&
	       (*span.start == ' ' || *span.start == '\t'))
		span.start++;
	return span;
}

/*
 * Parses the last word of @line as a count, and removes it. Returns false if
 * the word is not a count, or is the only word.
 */
static bool strip_count(struct span *line, long double *count)
{
	struct span rest = *line;
	char *word __autofree = NULL;
	char *end;

	while (rest.end > rest.start && !trailing_blank(rest))
		rest.end--;
	if (!length_of(rest))
		return false;
	word = copy_of((struct span){ rest.end, line->end });
	if (word[strspn(word, "0123456789.eE+-")])
		return false;
	*count = strtold(word, &end);
	if (*end || end == word || *count < 0)
		return false;
	*line = trim(rest);
	return true;
}

/*
 * Removes ":LINE" from @name and returns the line, or 0. Two kinds of name are
 * left whole, since their last number is not a line. One is the name of a
 * kworker, such as "kworker/0:1". The other ends in a script's line and column,
 * as "f app.js:3:7" does. It is recognized by having a space but no '(',
 * because a space can also come from a parameter list, as in "f(int, int):3".
 */
static u32 strip_line_number(char *name)
{
	char *colon = strrchr(name, ':');
	u64 line;

	if (!colon || colon == name || colon[1] == '0' ||
	    !kc_parse_number(colon + 1, &line) || line > UINT32_MAX)
		return 0;
	if ((strchr(name, ' ') && !strchr(name, '(')) ||
	    kc_starts_with(name, "kworker/"))
		return 0;
	*colon = '\0';
	return line;
}

static u32 parse_frame(struct kc_profile *profile, struct span text)
{
	char *name __autofree = copy_of(text);
	struct kc_frame frame = {};

	frame.kind = kc_strip_suffix(name);
	frame.line = strip_line_number(name);
	kc_parse_frame_name(profile, &frame, name, NULL);
	return kc_intern_frame(profile, &frame);
}

static u32 find_frame(struct parser *parser, struct span text)
{
	u32 hash = kc_hash_bytes(text.start, length_of(text));
	u32 frame;

	kc_index_for_each(match, &parser->frames.index, hash)
		if (is_same(parser->frames.items[match.id].text, text))
			return parser->frames.items[match.id].frame;
	frame = parse_frame(parser->profile, text);
	kc_index_add(&parser->frames.index, hash, parser->frames.count);
	*kc_vec_add(&parser->frames) = (struct known_frame){ text, frame };
	return frame;
}

/*
 * Returns the id of the thread that the frame "[NAME tid=N]" stands for, or 0
 * if @text has another form.
 */
static u32 parse_thread(struct kc_profile *profile, struct span text)
{
	char *name __autofree = NULL;
	char *space;
	u64 tid;

	if (!begins(text, "[") || text.end[-1] != ']')
		return 0;
	name = copy_of((struct span){ text.start + 1, text.end - 1 });
	space = strrchr(name, ' ');
	if (!space || !kc_starts_with(space, " tid=") ||
	    !kc_parse_number(space + strlen(" tid="), &tid) || tid > UINT32_MAX)
		return 0;
	*space = '\0';
	return kc_intern_thread(profile, 0, tid, name, NULL);
}

static bool is_too_large(const struct kc_profile *profile)
{
	return max(profile->stacks.count, profile->totals.count) > KC_MAX_ROWS;
}

static struct kc_sample_key parse_stack(struct parser *parser, struct span line)
{
	struct kc_sample_key key = {};

	for (const char *at = line.start;
	     at < line.end && !is_too_large(parser->profile); at++) {
		const char *end = find((struct span){ at, line.end }, ';');
		struct span text = trim((struct span){ at, end });

		if (at == line.start && end < line.end)
			key.thread = parse_thread(parser->profile, text);
		if (length_of(text) && !(at == line.start && key.thread))
			key.stack = kc_intern_stack(parser->profile, key.stack,
						    find_frame(parser, text));
		at = end;
	}
	return key;
}

static void add_count(struct parser *parser, const struct kc_sample_key *key,
		      long double count)
{
	u64 whole = count < 0x1p63L ? (u64)count : UINT64_MAX;
	u32 total = kc_profile_add_total(parser->profile, key,
					 (struct kc_cost){ whole, whole });

	if (count <= whole || whole == UINT64_MAX)
		return;
	kc_vec_pad(&parser->fractions, total + 1);
	parser->fractions.items[total] += count - whole;
}

static void skip_line(struct parser *parser, const char *reason)
{
	if (++parser->skipped <= LINES_NAMED)
		kc_profile_note(parser->profile, LINE_FORM,
				"skipped line %llu of %s, which %s",
				parser->line, parser->name, reason);
}

static bool is_comment(struct span line)
{
	if (begins(line, "# ") || begins(line, "// "))
		return true;
	/*
	 * A stack can start like a comment: JavaScript's private methods start
	 * with '#', and Bazel's labels with "//". So such a line counts as a
	 * stack if it has a ';'.
	 */
	return (begins(line, "#") || begins(line, "//")) &&
	       !memchr(line.start, ';', length_of(line));
}

/* Whether @comment could also be a stack of one frame, like "#name 5". */
static bool is_doubtful(struct span comment)
{
	long double count;

	return !begins(comment, "# ") && !begins(comment, "// ") &&
	       strip_count(&comment, &count);
}

static void parse_line(struct parser *parser, struct span line)
{
	struct kc_sample_key key;
	long double count, other;

	/* Concatenated files have a byte order mark in the middle. */
	if (begins(line, UTF8_MARK))
		line.start += strlen(UTF8_MARK);
	line = trim(line);
	if (!length_of(line) || is_comment(line)) {
		if (is_doubtful(line))
			skip_line(parser, "looks like a comment");
		return;
	}
	if (memchr(line.start, '\0', length_of(line))) {
		skip_line(parser, "is not text");
		return;
	}
	if (!strip_count(&line, &count)) {
		skip_line(parser, "does not end in a count");
		return;
	}
	key = parse_stack(parser, line);
	add_count(parser, &key, count);
	parser->good++;
	parser->with_two_counts += strip_count(&line, &other);
}

/*
 * A line ends with an LF, which any number of CRs may precede, or with a lone
 * CR.
 */
static void parse_lines(struct parser *parser, struct span text)
{
	while (text.start < text.end && !is_too_large(parser->profile)) {
		struct span rest = { text.start, find(text, '\n') };

		text.start = rest.end + (rest.end < text.end);
		while (length_of(rest) && rest.end[-1] == '\r')
			rest.end--;
		do {
			struct span line = { rest.start, find(rest, '\r') };

			parser->line++;
			parse_line(parser, line);
			rest.start = line.end + (line.end < rest.end);
		} while (length_of(rest) && !is_too_large(parser->profile));
	}
}

static void round_fractions(struct parser *parser)
{
	struct kc_profile *profile = parser->profile;
	bool inexact = false;
	double carry = 0;

	for (size_t i = 0; i < parser->fractions.count; i++) {
		struct kc_sample_key key = profile->totals.items[i].key;
		double fraction = parser->fractions.items[i];
		u64 whole = fraction ? fmax(floor(fraction + carry + 0.5), 0) :
				       0;

		inexact |= fabs(fraction - whole) > 1e-6;
		carry += fraction - whole;
		kc_profile_add_total(profile, &key,
				     (struct kc_cost){ whole, whole });
	}
	if (inexact)
		kc_profile_note(
			profile,
			"to keep them exact, write them in a smaller unit",
			"the counts of %s were rounded to whole numbers",
			parser->name);
}

/*
 * Guesses whether the counts are weights, such as microseconds or bytes, and
 * not samples; the text does not say. A profile of many samples has many stacks
 * with a count of 1, while a weight is seldom 1.
 */
static bool has_weights(const struct kc_profile *profile)
{
	size_t stacks = 0, rare = 0;
	u64 sum = 0;

	kc_vec_for_each(total, &profile->totals) {
		sum = kc_add_capped(sum, total->cost.weight);
		stacks += total->cost.weight > 0;
		rare += total->cost.weight == 1;
	}
	return sum > PLAUSIBLE_SAMPLES && rare * STACKS_PER_RARE_STACK < stacks;
}

static int conclude(struct parser *parser, struct kc_error *error)
{
	if (is_too_large(parser->profile))
		return kc_fail(error, -EFBIG, "split it",
			       "%s has more than the limit of %u calls",
			       parser->name, KC_MAX_ROWS);
	if (!parser->good ||
	    parser->skipped > max(parser->good, (u64)LINES_NAMED))
		return kc_fail(
			error, -EBADMSG, "in collapsed text " LINE_FORM,
			"%s is not a profile: %llu of its %llu lines are stacks",
			parser->name, parser->good, parser->line);
	if (parser->skipped > LINES_NAMED)
		kc_profile_note(parser->profile, NULL,
				"skipped %llu more lines of %s",
				parser->skipped - LINES_NAMED, parser->name);
	if (parser->with_two_counts == parser->good)
		kc_profile_note(
			parser->profile,
			"if it is a difference, give its two profiles to 'kcollect diff'",
			"every line of %s ends in two numbers, and only the last was counted",
			parser->name);
	round_fractions(parser);
	parser->profile->events.items[0].uncounted =
		parser->fractions.count || has_weights(parser->profile);
	return 0;
}

bool kc_collapsed_sniff(const struct kc_input *input)
{
	size_t size = min(input->size, (size_t)SNIFFED_BYTES), controls = 0;

	for (size_t i = 0; i < size; i++)
		controls += input->bytes[i] < '\t';
	return controls <= size / 64 || kc_is_utf16(input);
}

int kc_collapsed_read(struct kc_profile *profile, const struct kc_input *input,
		      struct kc_error *error)
{
	struct parser parser = { .profile = profile, .name = input->name };
	const char *text = (const char *)input->bytes;
	size_t size = input->size;
	KC_BUFFER(utf8);
	int err;

	if (kc_is_utf16(input)) {
		kc_utf16_to_utf8(input, &utf8);
		text = kc_buffer_text(&utf8);
		size = utf8.size;
	}
	kc_vec_reserve(&parser.frames, 1);
	kc_intern_event(profile, "samples", KC_WEIGHT_COUNT, KC_TALLY_PERIODS,
			1);
	parse_lines(&parser, (struct span){ text, text + size });
	err = conclude(&parser, error);
	kc_rows_free(&parser.frames);
	kc_vec_free(&parser.fractions);
	return err;
}
