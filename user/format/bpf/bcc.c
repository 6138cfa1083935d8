// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads what bcc's profile, offcputime, stackcount, wakeuptime and offwaketime
 * print without -f. After a banner, each stack is indented lines: the kernel's
 * frames, the user's frames, the task, and a count.
 */
#include <errno.h>

#include "base/clock.h"
#include "base/text.h"
#include "format/bpf/bpf.h"
#include "format/bpf/frames.h"
#include "format/dialect.h"
#include "profile/sources.h"

#define WAKER "waker:"
#define TARGET "target:"

struct parser {
	struct kc_profile *profile;
	/* What the latest banner says. A count of 1 weighs @scale. */
	u32 event;
	u64 scale;
	bool is_all_kernel, has_tids;

	struct bpf_lines stack;
	u64 first_line; /* of @stack */
	struct kc_skips skips;
};

static bool is_text(struct kc_slice line, const char *text)
{
	return kc_slice_length(line) == strlen(text) &&
	       kc_slice_begins(line, text);
}

/* With -d, this line parts the kernel's frames from the user's. */
static bool is_delimiter(struct kc_slice line)
{
	return is_text(line, "--") || is_text(line, "-");
}

static bool is_banner(struct kc_slice line)
{
	return kc_slice_begins(line, "Sampling ") ||
	       kc_slice_begins(line, "Tracing ");
}

static void count_plainly(struct parser *parser)
{
	parser->scale = 1;
	parser->event = kc_intern_event(parser->profile, "samples",
					KC_WEIGHT_COUNT, KC_TALLY_PERIODS, 1);
}

/* The rate in "Sampling at N Hertz", or 0. */
static u64 hertz_of(struct kc_slice line)
{
	static const char prefix[] = "Sampling at ";
	u64 hertz;

	if (!kc_slice_begins(line, prefix) || !kc_slice_has(line, " Hertz"))
		return 0;
	line.start += strlen(prefix);
	line.end = kc_slice_find(line, ' ');
	return kc_slice_number(line, &hertz) && hertz <= NSEC_PER_SEC ? hertz :
									0;
}

static void take_banner(struct parser *parser, struct kc_slice line)
{
	struct kc_profile *profile = parser->profile;
	u64 hertz = hertz_of(line);

	parser->is_all_kernel = kc_slice_has(line, " by kernel stack");
	parser->has_tids = kc_slice_has(line, " time (us)");
	if (hertz) {
		parser->scale = NSEC_PER_SEC / hertz;
		parser->event =
			kc_intern_event(profile, "cpu", KC_WEIGHT_NANOSECONDS,
					KC_TALLY_PERIODS, parser->scale);
	} else if (parser->has_tids) {
		parser->scale = NSEC_PER_USEC;
		parser->event = kc_intern_event(profile, "offcpu",
						KC_WEIGHT_NANOSECONDS,
						KC_TALLY_MICROSECONDS, 1);
		profile->events.items[parser->event].uncounted = true;
	} else {
		count_plainly(parser);
	}
}

/*
 * Parses "- COMM (ID)", or stackcount's "COMM [PID]". Returns the thread, or 0
 * if @line has another form.
 */
static u32 parse_task(const struct parser *parser, struct kc_slice line)
{
	bool has_dash = kc_slice_begins(line, "- ") ||
			kc_slice_begins(line, "-\t");
	struct kc_slice word = kc_take_last_word(&line);
	char *name __autofree = NULL;
	u64 id;

	if (kc_slice_length(word) < 2 || !kc_slice_length(line) ||
	    *word.start != (has_dash ? '(' : '[') ||
	    !kc_slice_number((struct kc_slice){ word.start + 1, word.end - 1 },
			     &id))
		return 0;
	line.start += has_dash;
	name = kc_slice_copy(kc_slice_trim(line));
	return parser->has_tids ?
		       kc_intern_thread(parser->profile, 0, id, name, NULL) :
		       kc_intern_thread(parser->profile, id, 0, name, NULL);
}

/*
 * Returns the frame "[waker: COMM]" or "[target: COMM]", the "--" between their
 * stacks, or 0.
 */
static u32 parse_label(struct kc_profile *profile, struct kc_slice line)
{
	struct kc_slice comm = { kc_slice_find(line, ':'), line.end };
	char *name __autofree = NULL;

	if (kc_slice_begins(line, "-") && line.end[-1] == '-')
		return kc_intern_marker(profile, "--");
	if (!kc_slice_begins(line, WAKER " ") &&
	    !kc_slice_begins(line, TARGET " "))
		return 0;
	comm.start++;
	comm = kc_slice_trim(comm);
	name = kc_asprintf("[%s %.*s]", *line.start == 'w' ? WAKER : TARGET,
			   (int)kc_slice_length(comm), comm.start);
	return kc_intern_marker(profile, name);
}

struct range {
	size_t from, to;
};

/*
 * Finds the kernel's lines, which end at the last that shows it, or at the
 * delimiter of -d. offwaketime begins with the waker's stack, root first.
 */
static struct range kernel_lines(const struct parser *parser)
{
	const struct bpf_lines *stack = &parser->stack;
	bool has_waker = stack->count &&
			 kc_slice_begins(stack->items[0], WAKER);
	struct range range = { has_waker ? SIZE_MAX : 0, 0 };

	if (parser->is_all_kernel)
		return (struct range){ 0, stack->count };
	for (size_t i = 0; i < stack->count; i++) {
		if (is_delimiter(stack->items[i]) ||
		    is_text(stack->items[i], "[Missed Kernel Stack]") ||
		    kc_bpf_is_kernel(stack->items[i])) {
			range.from = min(range.from, i);
			range.to = i + 1;
		}
	}
	return range;
}

static void take_stack(struct parser *parser, u64 count)
{
	struct kc_profile *profile = parser->profile;
	struct bpf_lines *stack = &parser->stack;
	struct kc_sample_key key = {};
	struct kc_cost cost = { .samples = count };
	struct range kernel;

	if (!parser->scale)
		count_plainly(parser);
	key.event = parser->event;
	if (stack->count)
		key.thread = parse_task(parser, stack->items[stack->count - 1]);
	stack->count -= !!key.thread;
	kernel = kernel_lines(parser);
	while (stack->count) {
		size_t i = --stack->count;
		struct kc_slice line = stack->items[i];
		bool is_kernel = i >= kernel.from && i < kernel.to;

		if (!is_delimiter(line))
			key.stack = kc_intern_stack(
				profile, key.stack,
				parse_label(profile, line) ?:
					kc_bpf_frame(profile, line, is_kernel));
	}
	if (__builtin_mul_overflow(count, parser->scale, &cost.weight))
		cost.weight = UINT64_MAX;
	kc_profile_add_total(profile, &key, cost);
}

static void drop_stack(struct parser *parser)
{
	if (parser->stack.count)
		kc_skip_line(&parser->skips, parser->first_line,
			     "begins a stack that has no count");
	parser->stack.count = 0;
}

static void take_line(struct parser *parser, const struct kc_line_reader *lines,
		      struct kc_slice line)
{
	u64 count;

	if (is_banner(line)) {
		drop_stack(parser);
		take_banner(parser, line);
	} else if (!lines->is_indented || is_text(line, "^C")) {
		drop_stack(parser);
	} else if (kc_slice_number(line, &count)) {
		take_stack(parser, count);
	} else {
		if (!parser->stack.count)
			parser->first_line = lines->number;
		*kc_vec_add(&parser->stack) = line;
	}
}

static int read_bcc(struct kc_profile *profile, const struct kc_input *input,
		    struct kc_error *error)
{
	KC_LINES_OF(lines, input, SIZE_MAX);
	struct parser parser = { .profile = profile,
				 .skips = { profile, input->name } };
	bool is_too_large = false;
	struct kc_slice line;

	while (!is_too_large && kc_next_line(&lines, &line)) {
		if (kc_slice_length(line))
			take_line(&parser, &lines, line);
		is_too_large = kc_is_too_large(profile) ||
			       parser.stack.count > KC_MAX_ROWS;
	}
	drop_stack(&parser);
	kc_vec_free(&parser.stack);
	if (is_too_large)
		return kc_fail_too_large(error, input->name);
	if (!profile->totals.count)
		return kc_fail(
			error, -ENODATA,
			"save all that the tool prints, with its indentation",
			"%s is output of bcc, but has no stack with a count",
			input->name);
	profile->meta.source = kc_intern_string(profile, KC_SOURCE_BCC);
	kc_skips_finish(&parser.skips);
	if (kc_event_named(profile, "cpu") == profile->events.count)
		kc_notice_weights(profile);
	return 0;
}

/*
 * A count on a line of its own tells this from collapsed text, which the tools
 * print with -f.
 */
static bool sniff_bcc(const struct kc_input *input)
{
	KC_LINES_OF(lines, input, BPF_SNIFFED_BYTES);
	u64 counts = 0, collapsed = 0, number;
	bool is_in_stack = false, has_banner = false;
	struct kc_slice line;

	while (kc_next_line(&lines, &line)) {
		bool is_count = kc_slice_number(line, &number);

		if (!kc_slice_length(line))
			continue;
		has_banner |= is_banner(line) && kc_slice_has(line, " stack");
		counts += is_count && is_in_stack;
		is_in_stack = !is_count && (lines.is_indented || has_banner);
		collapsed += kc_slice_has(line, ";") &&
			     kc_slice_number(kc_take_last_word(&line), &number);
	}
	return counts > collapsed;
}

const struct kc_format kc_format_bcc = {
	.name = "bcc",
	.sniff = sniff_bcc,
	.read = read_bcc,
};
