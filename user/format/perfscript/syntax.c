// SPDX-License-Identifier: GPL-2.0-only
/*
 * Parses the lines of perf script's text. A thread's name may have spaces and
 * digits, so a heading is parsed outwards from its time or its event, which end
 * in a colon. Bare numbers are told apart by the widths that perf pads them to.
 */
#include "format/perfscript/syntax.h"

#include <ctype.h>

#include "base/clock.h"
#include "base/text.h"

/* These widths include the space before the field. */
#define TID_WIDTH 6
#define PERIOD_WIDTH 10
#define ADDRESS_WIDTH 17
#define MAX_WORDS 48
/* Unless this much text has two spaces in a row, widths mean nothing. */
#define PADDING_BYTES 65536
#define HEADER_RULE "# ========"
#define RECORD "PERF_RECORD_"

struct words {
	struct kc_slice items[MAX_WORDS];
	const char *start; /* of the line, with its indentation */
	int count;
	bool is_padded;
};

struct kc_slice kc_script_take_word(struct kc_slice *text)
{
	struct kc_slice word = { text->start, text->start };

	while (word.end < text->end && !isblank((u8)*word.end) &&
	       !kc_slice_begins((struct kc_slice){ word.end, text->end },
				"\xc2\xa0"))
		word.end++;
	*text = kc_slice_trim((struct kc_slice){ word.end, text->end });
	return word;
}

bool kc_script_hex(struct kc_slice text, u64 *number)
{
	*number = 0;
	for (const char *at = text.start; at < text.end; at++) {
		if (!isxdigit((u8)*at))
			return false;
		*number = *number << 4 | ((*at & 15) + (*at > '9' ? 9 : 0));
	}
	return kc_slice_length(text) && kc_slice_length(text) <= 16;
}

static bool is_hex(struct kc_slice word)
{
	return kc_script_hex(word, &(u64){ 0 });
}

static bool is_number(struct kc_slice word)
{
	return kc_slice_number(word, &(u64){ 0 });
}

static bool consists_of(struct kc_slice word, const char *letters)
{
	while (word.start < word.end && *word.start &&
	       strchr(letters, *word.start))
		word.start++;
	return word.start == word.end;
}

static bool ends_in_colon(struct kc_slice word)
{
	return kc_slice_length(word) > 1 && word.end[-1] == ':';
}

static size_t width_of(const struct words *words, int i)
{
	return words->items[i].end -
	       (i ? words->items[i - 1].end : words->start);
}

static bool is_address(const struct words *words, int i)
{
	return width_of(words, i) >= ADDRESS_WIDTH && is_hex(words->items[i]);
}

/* Parses "SECONDS.FRACTION:". */
static bool parse_time(struct kc_slice word, u64 *time)
{
	const char *dot = kc_slice_find(word, '.');
	u64 seconds, fraction, unit = NSEC_PER_SEC;

	if (!ends_in_colon(word) || dot == word.end ||
	    !kc_slice_number((struct kc_slice){ word.start, dot }, &seconds) ||
	    !kc_slice_number((struct kc_slice){ dot + 1, word.end - 1 },
			     &fraction))
		return false;
	for (const char *at = dot + 1; at < word.end - 1 && unit; at++)
		unit /= 10;
	*time = seconds * NSEC_PER_SEC + fraction * unit;
	return true;
}

static bool parse_id(struct kc_slice word, u32 *id)
{
	bool is_negative = kc_slice_begins(word, "-");
	u64 number;

	word.start += is_negative;
	if (!kc_slice_number(word, &number) || number > UINT32_MAX)
		return false;
	*id = is_negative ? -number : number;
	return true;
}

static bool parse_cpu(struct kc_slice word, u32 *cpu)
{
	return kc_slice_begins(word, "[") && word.end[-1] == ']' &&
	       parse_id((struct kc_slice){ word.start + 1, word.end - 1 }, cpu);
}

/* Parses "PID/TID" or "TID". */
static bool parse_thread(struct kc_slice word, u32 *pid, u32 *tid)
{
	const char *slash = kc_slice_find(word, '/');

	if (slash == word.end)
		return parse_id(word, tid);
	return parse_id((struct kc_slice){ slash + 1, word.end }, tid) &&
	       parse_id((struct kc_slice){ word.start, slash }, pid);
}

static bool is_thread_or_cpu(struct kc_slice word)
{
	u32 id;

	return parse_thread(word, &id, &id) || parse_cpu(word, &id);
}

/* Parses the words before @end: the name, the ids, the CPU and some others. */
static void parse_task(struct kc_script_line *line, const struct words *words,
		       int end)
{
	const struct kc_slice *all = words->items;
	u32 pid = 0, tid = 0;

	/* -F +tod adds a date and a time, and -F +misc letters such as "U". */
	if (end > 1 && kc_slice_has(all[end - 2], "-") &&
	    consists_of(all[end - 2], "0123456789-") &&
	    kc_slice_has(all[end - 1], ":"))
		end -= 2;
	if (end > 1 && consists_of(all[end - 1], "KUHGg") &&
	    is_thread_or_cpu(all[end - 2]))
		end--;
	end -= end && parse_cpu(all[end - 1], &line->cpu);
	/* A narrow number with no CPU after it ends a name like "worker 12". */
	if (end && parse_thread(all[end - 1], &pid, &tid) &&
	    (pid || end == 1 || line->cpu != KC_NO_CPU || !words->is_padded ||
	     width_of(words, end - 1) >= TID_WIDTH)) {
		line->pid = pid;
		line->tid = tid;
		end--;
	}
	if (end)
		line->comm =
			(struct kc_slice){ all[0].start, all[end - 1].end };
}

/*
 * Finds the frame in the words from @first on. A tracepoint's text or a data
 * address may come before it.
 */
static void find_frame(struct kc_script_line *line, const struct words *words,
		       int first)
{
	bool has_file = line->text.end[-1] == ')';
	int found = -1;

	for (int i = first; i < words->count; i++)
		if (is_address(words, i) &&
		    (has_file || i == first || i == found + 1))
			found = i;
	if (found < 0 && has_file && first < words->count &&
	    is_hex(words->items[first]))
		found = first;
	if (found >= 0)
		line->frame = (struct kc_slice){ words->items[found].start,
						 line->text.end };
}

static void take_event(struct kc_script_line *line, const struct words *words,
		       int at)
{
	if (at < words->count && ends_in_colon(words->items[at])) {
		line->event = words->items[at++];
		line->event.end--;
	}
	find_frame(line, words, at);
}

static bool parse_timed(struct kc_script_line *line, const struct words *words)
{
	int at = 0;

	while (at < words->count && !parse_time(words->items[at], &line->time))
		at++;
	if (at == words->count)
		return false;
	parse_task(line, words, at++);
	line->has_period = at < words->count && is_number(words->items[at]) &&
			   (!is_address(words, at) ||
			    (at + 1 < words->count &&
			     ends_in_colon(words->items[at + 1])));
	if (line->has_period)
		kc_slice_number(words->items[at++], &line->period);
	take_event(line, words, at);
	return true;
}

/* Parses a heading without a time. @end is where its event is, or would be. */
static void parse_untimed(struct kc_script_line *line,
			  const struct words *words, int end)
{
	line->has_period =
		end && width_of(words, end - 1) >= PERIOD_WIDTH &&
		(end > 1 || width_of(words, 0) < ADDRESS_WIDTH - 1) &&
		kc_slice_number(words->items[end - 1], &line->period);
	parse_task(line, words, end - line->has_period);
	take_event(line, words, end);
}

/*
 * The index of the event, or -1. A name such as "tmux: server" has a colon too,
 * but neither follows a number nor ends the heading.
 */
static int find_event(const struct words *words)
{
	for (int i = 0; i < words->count; i++)
		if (ends_in_colon(words->items[i]) &&
		    ((i && is_thread_or_cpu(words->items[i - 1])) ||
		     i + 1 == words->count || is_address(words, i + 1)))
			return i;
	return -1;
}

static int find_address(const struct words *words)
{
	int at = 0;

	while (at < words->count && !is_address(words, at))
		at++;
	return at;
}

static void split(struct words *words, struct kc_slice text, const char *start)
{
	words->start = start;
	for (words->count = 0;
	     words->count < MAX_WORDS && kc_slice_length(text);)
		words->items[words->count++] = kc_script_take_word(&text);
}

static const char *indentation(const struct kc_line_reader *lines,
			       struct kc_slice text)
{
	while (text.start > lines->all.start && isblank((u8)text.start[-1]))
		text.start--;
	return text.start;
}

/* Whether @text has an address, and then no number as a heading would. */
static bool may_be_frame(struct kc_slice text)
{
	struct kc_slice address = kc_script_take_word(&text);
	struct kc_slice symbol = kc_script_take_word(&text);

	return is_hex(address) &&
	       (!kc_slice_length(symbol) || (!is_thread_or_cpu(symbol) &&
					     !parse_time(symbol, &(u64){ 0 })));
}

/* perf prints a tab before each frame, and an editor may have expanded it. */
static bool is_indented_frame(const struct kc_line_reader *lines,
			      struct kc_slice text)
{
	const char *start = indentation(lines, text);
	struct kc_slice rest = text;

	return (*start == '\t' ||
		kc_script_take_word(&rest).end - start > ADDRESS_WIDTH) &&
	       may_be_frame(text);
}

static bool frame_follows(const struct kc_script_scanner *scanner)
{
	struct kc_line_reader ahead = scanner->lines;
	struct kc_slice text;

	return kc_next_line(&ahead, &text) && is_indented_frame(&ahead, text);
}

/* Whether the line is one of -F +srcline: "FILE:LINE" or "FILE[ADDRESS]". */
static bool is_source(struct kc_slice text)
{
	struct kc_slice word = kc_take_last_word(&text);

	if (kc_slice_begins(word, "(inlined)"))
		word = kc_take_last_word(&text);
	if (!kc_slice_length(word))
		return false;
	return word.end[-1] == ']' ||
	       (kc_slice_has(word, ":") &&
		(isdigit((u8)word.end[-1]) || word.end[-1] == '?'));
}

static bool is_other_field(struct kc_slice text)
{
	static const char *const starts[] = { "ABI:", "ilen:", "insn:", "|" };

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		if (kc_slice_begins(text, starts[i]))
			return true;
	return false;
}

static enum kc_script_kind parse_record(struct kc_script_line *line)
{
	struct kc_slice rest = line->text;

	if (kc_slice_has(rest, RECORD "LOST lost "))
		kc_slice_number(kc_take_last_word(&rest), &line->lost);
	return KC_SCRIPT_OTHER_FIELD;
}

/* For a line that has neither a time nor the indentation of a frame. */
static enum kc_script_kind classify_untimed(struct kc_script_scanner *scanner,
					    struct kc_script_line *line,
					    const struct words *words)
{
	int event = find_event(words), address = find_address(words);
	bool follows_frame = scanner->in_sample &&
			     scanner->last <= KC_SCRIPT_FRAME;

	if (event >= 0 && event < address &&
	    (!scanner->in_sample || !may_be_frame(line->text) ||
	     address < words->count)) {
		parse_untimed(line, words, event);
		scanner->has_colons = true;
		return KC_SCRIPT_HEADING;
	}
	if (scanner->has_colons && scanner->in_sample &&
	    may_be_frame(line->text))
		return KC_SCRIPT_FRAME;
	if (follows_frame && address == words->count &&
	    words->start < line->text.start && is_source(line->text))
		return KC_SCRIPT_SOURCE;
	if (scanner->has_colons)
		return KC_SCRIPT_UNKNOWN;
	/* A sample whose stack is empty is a heading alone. */
	if (address == words->count && !frame_follows(scanner) &&
	    (!scanner->has_heading || scanner->in_sample))
		return KC_SCRIPT_UNKNOWN;
	parse_untimed(line, words, address);
	return KC_SCRIPT_HEADING;
}

static bool is_comment(struct kc_script_scanner *scanner, struct kc_slice text)
{
	/* The command line in the header may have several lines. */
	if (kc_slice_begins(text, "# cmdline :"))
		scanner->in_header = true;
	else if (kc_slice_begins(text, HEADER_RULE) ||
		 kc_slice_begins(text, "# event :"))
		scanner->in_header = false;
	return kc_slice_begins(text, "# ") ||
	       (*text.start == '#' && kc_slice_length(text) == 1);
}

static enum kc_script_kind classify(struct kc_script_scanner *scanner,
				    struct kc_script_line *line)
{
	struct kc_slice text = line->text;
	struct words words;

	if (memchr(text.start, '\0', kc_slice_length(text)))
		return KC_SCRIPT_UNKNOWN;
	if (is_comment(scanner, text))
		return KC_SCRIPT_COMMENT;
	if (!scanner->in_header && is_indented_frame(&scanner->lines, text))
		return KC_SCRIPT_FRAME;
	if (kc_slice_has(text, RECORD))
		return parse_record(line);
	if (is_other_field(text))
		return KC_SCRIPT_OTHER_FIELD;
	split(&words, text, indentation(&scanner->lines, text));
	words.is_padded = scanner->is_padded;
	if (!words.count || !parse_timed(line, &words))
		return scanner->in_header ?
			       KC_SCRIPT_OTHER_FIELD :
			       classify_untimed(scanner, line, &words);
	scanner->has_colons = true;
	scanner->in_header = false;
	return KC_SCRIPT_HEADING;
}

bool kc_script_next(struct kc_script_scanner *scanner,
		    struct kc_script_line *line)
{
	struct kc_slice start = scanner->lines.all;

	if (!scanner->lines.number) {
		start.end = start.start +
			    min(kc_slice_length(start), (size_t)PADDING_BYTES);
		scanner->is_padded = kc_slice_has(start, "  ");
	}
	*line = (struct kc_script_line){ .cpu = KC_NO_CPU };
	do {
		if (!kc_next_line(&scanner->lines, &line->text))
			return false;
		scanner->in_sample &= kc_slice_length(line->text) > 0;
	} while (!kc_slice_length(line->text));
	line->kind = classify(scanner, line);
	if (line->kind == KC_SCRIPT_FRAME) {
		line->frame = line->text;
		line->has_tab = *indentation(&scanner->lines, line->text) ==
				'\t';
		line->begins_sample = !scanner->in_sample &&
				      !scanner->has_heading;
	}
	scanner->has_heading |= line->kind == KC_SCRIPT_HEADING;
	scanner->in_sample |= line->kind <= KC_SCRIPT_FRAME;
	scanner->last = line->kind;
	return true;
}
