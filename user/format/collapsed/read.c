// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads collapsed (folded) text, in which each line is "root;caller;leaf
 * COUNT". Such files come from many tools and are edited by hand, so the reader
 * tolerates comments and some bad lines. In a differential file each line has
 * two counts, which become the events KC_BEFORE and KC_AFTER.
 */
#include <errno.h>
#include <math.h>

#include "base/quantity.h"
#include "base/text.h"
#include "format/collapsed/collapsed.h"
#include "format/dialect.h"
#include "format/lines.h"
#include "format/utf16.h"
#include "profile/loss.h"

#define SNIFFED_BYTES 4096
#define LINE_FORM "a line is frames joined by ';', a space and a count"

struct known_frame {
	struct kc_slice text;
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
	struct kc_skips skips;
	u64 line, good;
	bool has_two_counts;
};

/* The ids of a differential file's events. A report shows the first. */
enum {
	AFTER,
	BEFORE
};

/*
 * Parses the last word of @line as a count, and removes it. Returns false if
 * the word is not a count, or is the only word.
 */
static bool strip_count(struct kc_slice *line, long double *count)
{
	struct kc_slice rest = *line;
	char *word __autofree = kc_slice_copy(kc_take_last_word(&rest));
	char *end;

	if (!kc_slice_length(rest) || word[strspn(word, "0123456789.eE+-")])
		return false;
	*count = strtold(word, &end);
	if (*end || end == word || *count < 0)
		return false;
	*line = rest;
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

static u32 parse_frame(struct kc_profile *profile, struct kc_slice text)
{
	char *name __autofree = kc_slice_copy(text);
	struct kc_frame frame = {};

	frame.kind = kc_strip_suffix(name);
	frame.line = strip_line_number(name);
	kc_parse_frame_name(profile, &frame, name, NULL);
	return kc_intern_frame(profile, &frame);
}

static u32 find_frame(struct parser *parser, struct kc_slice text)
{
	u32 hash = kc_hash_bytes(text.start, kc_slice_length(text));
	u32 frame;

	kc_index_for_each(match, &parser->frames.index, hash)
		if (kc_slices_equal(parser->frames.items[match.id].text, text))
			return parser->frames.items[match.id].frame;
	frame = parse_frame(parser->profile, text);
	kc_index_add(&parser->frames.index, hash, parser->frames.count);
	*kc_vec_add(&parser->frames) = (struct known_frame){ text, frame };
	return frame;
}

static u32 parse_thread(struct kc_profile *profile, struct kc_slice text)
{
	char *name __autofree =
		kc_slice_begins(text, "[") ? kc_slice_copy(text) : NULL;

	return name ? kc_parse_thread(profile, name) : 0;
}

static struct kc_sample_key parse_stack(struct parser *parser,
					struct kc_slice line)
{
	struct kc_sample_key key = {};

	for (const char *at = line.start;
	     at < line.end && !kc_is_too_large(parser->profile); at++) {
		const char *end =
			kc_slice_find((struct kc_slice){ at, line.end }, ';');
		struct kc_slice text =
			kc_slice_trim((struct kc_slice){ at, end });

		if (at == line.start && end < line.end)
			key.thread = parse_thread(parser->profile, text);
		if (kc_slice_length(text) && !(at == line.start && key.thread))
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
	u32 total;

	/* A stack that came or went has the count 0 on one side. */
	if (parser->has_two_counts && !count)
		return;
	total = kc_profile_add_total(parser->profile, key,
				     (struct kc_cost){ whole, whole });
	if (count <= whole || whole == UINT64_MAX)
		return;
	kc_vec_pad(&parser->fractions, total + 1);
	parser->fractions.items[total] += count - whole;
}

static void skip_line(struct parser *parser, const char *reason)
{
	kc_skip_line(&parser->skips, parser->line, reason);
}

static bool is_comment(struct kc_slice line)
{
	if (kc_slice_begins(line, "# ") || kc_slice_begins(line, "// "))
		return true;
	/*
	 * A stack can start like a comment: JavaScript's private methods start
	 * with '#', and Bazel's labels with "//". So such a line counts as a
	 * stack if it has a ';'.
	 */
	return (kc_slice_begins(line, "#") || kc_slice_begins(line, "//")) &&
	       !memchr(line.start, ';', kc_slice_length(line));
}

/* Whether @comment could also be a stack of one frame, like "#name 5". */
static bool is_doubtful(struct kc_slice comment)
{
	long double count;

	return !kc_slice_begins(comment, "# ") &&
	       !kc_slice_begins(comment, "// ") &&
	       strip_count(&comment, &count);
}

static void parse_line(struct parser *parser, struct kc_slice line)
{
	struct kc_sample_key key;
	long double count, before = 0;

	if (!kc_slice_length(line) || is_comment(line)) {
		if (is_doubtful(line))
			skip_line(parser, "looks like a comment");
		return;
	}
	if (memchr(line.start, '\0', kc_slice_length(line))) {
		skip_line(parser, "is not text");
		return;
	}
	if (!strip_count(&line, &count)) {
		skip_line(parser, "does not end in a count");
		return;
	}
	if (parser->has_two_counts && !strip_count(&line, &before)) {
		skip_line(parser, "has one count where the others have two");
		return;
	}
	key = parse_stack(parser, line);
	add_count(parser, &key, count);
	if (parser->has_two_counts) {
		key.event = BEFORE;
		add_count(parser, &key, before);
	}
	parser->good++;
}

/*
 * Whether the text is differential. A frame's name can end in a number too, so
 * nearly all lines must have two. The exceptions allow for a title, or a last
 * line that is cut short.
 */
static bool has_two_counts(struct kc_line_reader *lines)
{
	u64 with_one = 0, with_two = 0;
	long double count;
	struct kc_slice line;

	while (with_one <= with_two + KC_SKIPS_NAMED &&
	       kc_next_line(lines, &line)) {
		if (is_comment(line) || !strip_count(&line, &count))
			continue;
		if (strip_count(&line, &count))
			with_two++;
		else
			with_one++;
	}
	kc_line_reader_rewind(lines);
	return with_two && with_one <= with_two / 10 + (with_two >= 4);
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
 * Whether the first counts were scaled to the sum of the second, as "kcollect
 * diff" and "difffolded.pl -n" do. Rounding may cost each stack a count.
 */
static bool is_scaled(const struct kc_profile *profile)
{
	u64 before = kc_sum_event(profile, BEFORE).whole.weight;
	u64 after = kc_sum_event(profile, AFTER).whole.weight;

	return before <= after && after - before <= profile->totals.count;
}

static int conclude(struct parser *parser, struct kc_error *error)
{
	struct kc_profile *profile = parser->profile;

	if (kc_is_too_large(profile))
		return kc_fail_too_large(error, parser->name);
	if (!parser->good ||
	    parser->skips.count > max(parser->good, (u64)KC_SKIPS_NAMED))
		return kc_fail(
			error, -EBADMSG, "in collapsed text " LINE_FORM,
			"%s is not a profile: %llu of its %llu lines are stacks",
			parser->name, parser->good, parser->line);
	kc_skips_finish(&parser->skips);
	round_fractions(parser);
	kc_vec_for_each(event, &profile->events)
		event->uncounted = parser->fractions.count;
	kc_notice_weights(profile);
	if (!parser->has_two_counts)
		return 0;
	profile->events.items[BEFORE].uncounted |= is_scaled(profile);
	kc_profile_note(
		profile, "'kcollect diff FILE' compares them",
		"%s has two counts on each line, which are the events '" KC_BEFORE
		"' and '" KC_AFTER "'",
		parser->name);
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
	KC_LINES_OF(lines, input, SIZE_MAX);
	struct parser parser = {
		.profile = profile,
		.name = input->name,
		.skips = { profile, input->name, LINE_FORM },
		.has_two_counts = has_two_counts(&lines),
	};
	struct kc_slice line;
	int err;

	kc_vec_reserve(&parser.frames, 1);
	kc_intern_event(profile, parser.has_two_counts ? KC_AFTER : "samples",
			KC_WEIGHT_COUNT, KC_TALLY_PERIODS, 1);
	if (parser.has_two_counts)
		kc_intern_event(profile, KC_BEFORE, KC_WEIGHT_COUNT,
				KC_TALLY_PERIODS, 1);
	while (!kc_is_too_large(profile) && kc_next_line(&lines, &line)) {
		parser.line = lines.number;
		parse_line(&parser, line);
	}
	err = conclude(&parser, error);
	kc_rows_free(&parser.frames);
	kc_vec_free(&parser.fractions);
	return err;
}
