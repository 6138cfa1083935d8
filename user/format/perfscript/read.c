// SPDX-License-Identifier: GPL-2.0-only
/* Gathers the lines of perf script's text (syntax.h) into samples. */
#include <errno.h>

#include "base/perf_events.h"
#include "format/perfscript/frames.h"
#include "format/perfscript/syntax.h"
#include "profile/sources.h"

/* The header that --header -I prints has several lines for each CPU. */
#define SNIFFED_BYTES BIT(20)
#define SNIFFED_LINES 200
#define MAX_EVENTS 4096
#define USE_DEFAULTS "give the output of perf script as it is"

struct event {
	struct kc_slice name; /* as perf spells it */
	bool has_period;
	u32 id;
};

struct parser {
	struct kc_profile *profile;
	struct kc_script_scanner scanner;
	struct kc_script_stack stack;
	struct kc_skips skips;
	KC_VEC(struct event) events;
	/* The heading of the sample whose frames are being read. */
	struct kc_script_line heading;
	bool has_sample;
	u64 first_time, last_time;
	u64 lost, headings_with_frames;
};

static void close_scanner(struct kc_script_scanner *scanner)
{
	kc_line_reader_close(&scanner->lines);
}

/* Collapsed text and bpftrace's maps can have any text in their frames. */
static bool is_other_format(struct kc_slice text)
{
	struct kc_slice rest = text;

	return kc_slice_begins(text, "@") || kc_slice_begins(text, "]:") ||
	       (kc_slice_has(text, ";") &&
		kc_slice_number(kc_take_last_word(&rest), &(u64){ 0 }));
}

bool kc_perf_script_sniff(const struct kc_input *input)
{
	struct kc_script_scanner scanner __cleanup(close_scanner) = {
		.lines = kc_line_reader_open(input, SNIFFED_BYTES),
	};
	size_t good = 0, bad = 0;
	bool is_distinctive = false;
	struct kc_script_line line;

	while (good + bad < SNIFFED_LINES && kc_script_next(&scanner, &line)) {
		if (line.kind >= KC_SCRIPT_SOURCE &&
		    line.kind != KC_SCRIPT_UNKNOWN)
			continue;
		if (!scanner.has_colons && is_other_format(line.text))
			return false;
		/* bcc prints addresses too, and a log may have times. */
		is_distinctive |= line.kind == KC_SCRIPT_FRAME ?
					  line.has_tab || scanner.has_colons :
					  line.frame.start ||
						  (line.time && line.tid);
		if (line.kind == KC_SCRIPT_UNKNOWN ||
		    is_other_format(line.text))
			bad++;
		else
			good++;
	}
	return good > bad && is_distinctive;
}

static u32 intern_event(struct kc_profile *profile, struct event event)
{
	char *full __autofree = kc_slice_length(event.name) ?
					kc_slice_copy(event.name) :
					kc_strdup("samples");
	char *name __autofree = kc_perf_short_name(full);
	bool is_taken = kc_event_named(profile, name) < profile->events.count;

	return kc_intern_event(profile, is_taken ? full : name,
			       event.has_period && kc_perf_is_timed(full) ?
				       KC_WEIGHT_NANOSECONDS :
				       KC_WEIGHT_COUNT,
			       KC_TALLY_PERIODS, 1);
}

static u32 find_event(struct parser *parser, const struct kc_script_line *line)
{
	struct event event = { line->event, line->has_period, 0 };

	if (!event.name.start)
		event.name =
			(struct kc_slice){ line->text.start, line->text.start };
	kc_vec_for_each(known, &parser->events)
		if (kc_slices_equal(known->name, event.name) &&
		    known->has_period == event.has_period)
			return known->id;
	event.id = intern_event(parser->profile, event);
	*kc_vec_add(&parser->events) = event;
	return event.id;
}

/*
 * The names of one id are not joined as those of a renamed thread. With
 * "-F comm,pid", all threads of a process have the same id.
 */
static u32 find_thread(struct kc_profile *profile,
		       const struct kc_script_line *line)
{
	char *name __autofree = line->comm.start ? kc_slice_copy(line->comm) :
						   NULL;

	if (!name && !line->tid)
		return 0;
	return kc_intern_thread(profile, line->pid, line->tid, name, NULL);
}

static void end_sample(struct parser *parser)
{
	const struct kc_script_line *heading = &parser->heading;
	struct kc_script_stack *stack = &parser->stack;
	struct kc_profile_sample sample = {
		.time = heading->time,
		.weight = heading->has_period ? heading->period : 1,
		.cpu = heading->cpu,
	};

	if (!parser->has_sample)
		return;
	parser->has_sample = false;
	parser->headings_with_frames += stack->frames.count > 0;
	sample.key.event = find_event(parser, heading);
	sample.key.thread = find_thread(parser->profile, heading);
	sample.key.stack = kc_script_take_stack(stack);
	if (!sample.time) {
		kc_profile_add_total(parser->profile, &sample.key,
				     (struct kc_cost){ 1, sample.weight });
		return;
	}
	kc_profile_add(parser->profile, &sample);
	parser->first_time =
		min(parser->first_time ?: sample.time, sample.time);
	parser->last_time = max(parser->last_time, sample.time);
}

static void begin_sample(struct parser *parser,
			 const struct kc_script_line *line)
{
	end_sample(parser);
	parser->heading = *line;
	parser->has_sample = true;
}

/* Whether the text ends within @line, whose symbol may then be cut short. */
static bool is_cut_short(const struct parser *parser,
			 const struct kc_script_line *line)
{
	const struct kc_script_stack *stack = &parser->stack;

	return line->text.end == parser->scanner.lines.all.end &&
	       line->text.end[-1] != ')' && stack->known.count &&
	       stack->known.items[0].has_file;
}

static void take_frame(struct parser *parser, const struct kc_script_line *line)
{
	if (!is_cut_short(parser, line)) {
		kc_script_push(&parser->stack, line->frame);
		return;
	}
	parser->stack.is_truncated = true;
	kc_profile_note(parser->profile, "copy it again",
			"%s ends in the middle of a sample",
			parser->skips.file);
}

static void take_meta(struct kc_profile *profile, struct kc_slice text,
		      const char *key, u32 *field)
{
	if (!kc_slice_begins(text, key))
		return;
	text.start += strlen(key);
	*field = kc_strings_intern(&profile->strings, text.start,
				   kc_slice_length(text));
}

static void take_line(struct parser *parser, const struct kc_script_line *line)
{
	struct kc_profile *profile = parser->profile;

	switch (line->kind) {
	case KC_SCRIPT_HEADING:
		begin_sample(parser, line);
		if (line->frame.start)
			take_frame(parser, line);
		break;
	case KC_SCRIPT_FRAME:
		if (line->begins_sample || !parser->has_sample)
			begin_sample(parser, line);
		/* What looked like a frame in the heading was a data address.
		 */
		else if (parser->heading.frame.start)
			parser->stack.frames.count = 0;
		parser->heading.frame.start = NULL;
		take_frame(parser, line);
		break;
	case KC_SCRIPT_SOURCE:
		kc_script_set_source(&parser->stack, line->text);
		break;
	case KC_SCRIPT_COMMENT:
		take_meta(profile, line->text,
			  "# hostname : ", &profile->meta.host);
		take_meta(profile, line->text,
			  "# os release : ", &profile->meta.kernel);
		break;
	case KC_SCRIPT_OTHER_FIELD:
		parser->lost = kc_add_capped(parser->lost, line->lost);
		break;
	default:
		kc_skip_line(&parser->skips, parser->scanner.lines.number,
			     "is neither a sample nor a frame");
	}
}

static bool is_over_limit(const struct parser *parser)
{
	const struct kc_profile *profile = parser->profile;

	return max(profile->stacks.count, profile->totals.count) >
		       KC_MAX_ROWS ||
	       profile->frames.count > KC_MAX_ROWS ||
	       parser->events.count > MAX_EVENTS;
}

/* The text does not say which event has lost samples, so the first gets them.
 */
static void set_periods(struct kc_profile *profile, u64 lost)
{
	struct kc_cost *sums __autofree =
		kc_calloc(profile->events.count, sizeof(*sums));
	struct kc_sample_key key = {};
	struct kc_cost cost = { .samples = lost };

	kc_vec_for_each(total, &profile->totals)
		kc_cost_add(&sums[total->key.event], total->cost);
	for (size_t i = 0; i < profile->events.count; i++)
		profile->events.items[i].period =
			kc_perf_nominal_period(sums[i].samples, sums[i].weight);
	if (!lost)
		return;
	cost.weight = lost * (sums->weight / sums->samples);
	key.stack = kc_push_marker(profile, 0, KC_LOST);
	kc_profile_count_lost(profile, 0, cost);
	kc_profile_add_total(profile, &key, cost);
}

static int conclude(struct parser *parser, struct kc_error *error)
{
	struct kc_profile *profile = parser->profile;
	const char *name = parser->skips.file;

	if (is_over_limit(parser))
		return kc_fail(
			error, -EFBIG, "split it",
			"%s has more than the limit of %u calls, or of %u events",
			name, KC_MAX_ROWS, MAX_EVENTS);
	if (!parser->headings_with_frames)
		return kc_fail(
			error, -ENODATA,
			"leave out -F, or give it the fields ip and sym too",
			"%s looks like the output of perf script, but has no frames",
			name);
	kc_skips_finish(&parser->skips);
	set_periods(profile, parser->lost);
	profile->meta.source = kc_intern_string(profile, KC_SOURCE_PERF_SCRIPT);
	profile->meta.start_clock = parser->first_time;
	profile->meta.duration = parser->last_time - parser->first_time;
	return 0;
}

int kc_perf_script_read(struct kc_profile *profile,
			const struct kc_input *input, kc_demangler *demangle,
			struct kc_error *error)
{
	struct parser parser = {
		.profile = profile,
		.scanner.lines = kc_line_reader_open(input, SIZE_MAX),
		.stack = { profile, demangle },
		.skips = { profile, input->name, USE_DEFAULTS },
	};
	struct kc_script_line line;
	int err;

	while (!is_over_limit(&parser) &&
	       kc_script_next(&parser.scanner, &line))
		take_line(&parser, &line);
	end_sample(&parser);
	err = conclude(&parser, error);
	close_scanner(&parser.scanner);
	kc_script_stack_free(&parser.stack);
	kc_vec_free(&parser.events);
	return err;
}
