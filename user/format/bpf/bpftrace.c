// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads the maps that bpftrace prints. An entry is "@MAP[KEY, KEY...]: VALUE",
 * where a key that is a stack has its frames on lines of their own. Each map
 * with stacks becomes an event.
 */
#include <ctype.h>
#include <errno.h>
#include <stdio.h>

#include "format/bpf/bpf.h"
#include "format/bpf/frames.h"
#include "format/dialect.h"
#include "profile/sources.h"

#define MAX_MAPS 256
#define MAX_MAP_NAME 255
#define MAX_KEYS 64
#define EXAMPLE "count by stack, as in '@[kstack, ustack, comm] = count()'"

/* A key is a stack, or other text such as a comm. It may be empty. */
struct key {
	struct kc_slice text;
	size_t first_frame, frame_count;
};

struct entry {
	char event[MAX_MAP_NAME + 1];
	u64 line;
	struct key keys[MAX_KEYS];
	size_t key_count;
	struct bpf_lines frames;
	struct kc_slice value;
	bool is_whole;
};

struct parser {
	struct kc_profile *profile;
	struct kc_line_reader *lines;
	struct entry entry;
	/* The start of the next entry, if it has interrupted the last one. */
	struct kc_slice pending;
	/* For each event, a bit for each key that is a kernel stack. */
	u64 kernel_keys[MAX_MAPS + 1];
	struct kc_skips skips;
};

/* If @line starts with "@MAP[", returns the address of the '[', else NULL. */
static const char *find_keys(struct kc_slice line)
{
	const char *at = line.start + 1;

	if (!kc_slice_begins(line, "@"))
		return NULL;
	while (at < line.end && (isalnum((u8)*at) || *at == '_'))
		at++;
	return at < line.end && *at == '[' && at - line.start <= MAX_MAP_NAME ?
		       at :
		       NULL;
}

/* Takes a line that has commas, keys that are no stacks, or the value. */
static void take_keys(struct entry *entry, struct kc_slice line)
{
	const char *close = memrchr(line.start, ']', kc_slice_length(line));

	if (close && close + 1 < line.end && close[1] == ':') {
		entry->value =
			kc_slice_trim((struct kc_slice){ close + 2, line.end });
		entry->is_whole = true;
		line.end = close;
	}
	for (;;) {
		struct kc_slice text = { line.start, kc_slice_find(line, ',') };

		entry->keys[entry->key_count - 1].text = kc_slice_trim(text);
		if (text.end == line.end || entry->key_count == MAX_KEYS)
			return;
		line.start = text.end + 1;
		entry->keys[entry->key_count++] =
			(struct key){ .first_frame = entry->frames.count };
	}
}

static void begin_entry(struct entry *entry, struct kc_slice line, u64 number)
{
	const char *keys = find_keys(line);
	int length = keys - line.start - 1;

	snprintf(entry->event, sizeof(entry->event), "%.*s", length,
		 line.start + 1);
	if (!length)
		strcpy(entry->event, "samples");
	entry->line = number;
	entry->keys[0] = (struct key){};
	entry->key_count = 1;
	entry->frames.count = 0;
	entry->is_whole = false;
	take_keys(entry, (struct kc_slice){ keys + 1, line.end });
}

/* Fills @parser->entry. Lines between entries are the script's own output. */
static bool next_entry(struct parser *parser)
{
	struct kc_slice line = parser->pending;
	struct entry *entry = &parser->entry;

	parser->pending = (struct kc_slice){};
	while (!line.start || !find_keys(line))
		if (!kc_next_line(parser->lines, &line))
			return false;
	begin_entry(entry, line, parser->lines->number);
	while (!entry->is_whole && entry->frames.count <= KC_MAX_ROWS &&
	       kc_next_line(parser->lines, &line)) {
		if (find_keys(line)) {
			parser->pending = line;
			break;
		}
		if (kc_slice_begins(line, ",") || kc_slice_begins(line, "]")) {
			take_keys(entry, line);
		} else if (kc_slice_length(line)) {
			*kc_vec_add(&entry->frames) = line;
			entry->keys[entry->key_count - 1].frame_count++;
		}
	}
	return true;
}

/*
 * A stack that is truncated does not show whether it is the kernel's. But in
 * all entries of a map, the same keys are.
 */
static void survey_entry(struct parser *parser)
{
	const struct entry *entry = &parser->entry;
	u64 *kernel_keys;

	if (!entry->frames.count)
		return;
	kernel_keys = &parser->kernel_keys[kc_intern_event(
		parser->profile, entry->event, KC_WEIGHT_COUNT,
		KC_TALLY_PERIODS, 1)];
	for (size_t id = 0; id < entry->key_count; id++) {
		const struct kc_slice *frames =
			&entry->frames.items[entry->keys[id].first_frame];

		for (size_t i = entry->keys[id].frame_count;
		     i-- && !(*kernel_keys & BIT(id));)
			if (kc_bpf_is_kernel(frames[i]))
				*kernel_keys |= BIT(id);
	}
}

/* Of two stacks of one kind, the first is taken to be the inner one. */
static u32 push_stacks(struct parser *parser, u32 stack, u64 keys,
		       bool is_kernel)
{
	struct kc_profile *profile = parser->profile;
	const struct entry *entry = &parser->entry;

	for (size_t id = entry->key_count; id--;) {
		const struct key *key = &entry->keys[id];

		for (size_t i = key->frame_count; keys & BIT(id) && i--;) {
			struct kc_slice line =
				entry->frames.items[key->first_frame + i];

			stack = kc_intern_stack(profile, stack,
						kc_bpf_frame(profile, line,
							     is_kernel));
		}
	}
	return stack;
}

static u32 stack_of(struct parser *parser, u32 event)
{
	const struct entry *entry = &parser->entry;
	u64 kernel_keys = parser->kernel_keys[event];
	u32 stack = 0;

	for (size_t id = 0; id < entry->key_count; id++) {
		char *text __autofree = NULL;

		if (!kc_slice_length(entry->keys[id].text))
			continue;
		text = kc_slice_copy(entry->keys[id].text);
		stack = kc_push_marker(parser->profile, stack, text);
	}
	stack = push_stacks(parser, stack, ~kernel_keys, false);
	return push_stacks(parser, stack, kernel_keys, true);
}

static void take_entry(struct parser *parser)
{
	const struct entry *entry = &parser->entry;
	struct kc_profile *profile = parser->profile;
	struct kc_sample_key key = { .event = kc_event_named(profile,
							     entry->event) };
	u64 count;

	if (key.event == profile->events.count)
		return;
	if (!entry->is_whole) {
		kc_skip_line(&parser->skips, entry->line,
			     "begins a stack that is cut short");
	} else if (!kc_slice_number(entry->value, &count)) {
		kc_skip_line(
			&parser->skips, entry->line,
			"begins a stack whose value is not a count or a sum");
	} else {
		key.stack = stack_of(parser, key.event);
		kc_profile_add_total(profile, &key,
				     (struct kc_cost){ count, count });
	}
}

static int parse(struct parser *parser, const char *name,
		 struct kc_error *error)
{
	struct kc_profile *profile = parser->profile;

	while (profile->events.count <= MAX_MAPS && next_entry(parser))
		survey_entry(parser);
	if (profile->events.count > MAX_MAPS)
		return kc_fail(error, -EFBIG, "split it",
			       "%s has more than the limit of %u maps", name,
			       MAX_MAPS);
	kc_line_reader_rewind(parser->lines);
	while (!kc_is_too_large(profile) && next_entry(parser))
		take_entry(parser);
	if (kc_is_too_large(profile))
		return kc_fail_too_large(error, name);
	if (!profile->totals.count)
		return kc_fail(
			error, -ENODATA, EXAMPLE,
			"%s is output of bpftrace, but has no stack with a count",
			name);
	kc_skips_finish(&parser->skips);
	kc_notice_weights(profile);
	return 0;
}

static int read_bpftrace(struct kc_profile *profile,
			 const struct kc_input *input, struct kc_error *error)
{
	KC_LINES_OF(lines, input, SIZE_MAX);
	struct parser parser = { .profile = profile,
				 .lines = &lines,
				 .skips = { profile, input->name } };
	int err = parse(&parser, input->name, error);

	profile->meta.source = kc_intern_string(profile, KC_SOURCE_BPFTRACE);
	kc_vec_free(&parser.entry.frames);
	return err;
}

static bool sniff_bpftrace(const struct kc_input *input)
{
	KC_LINES_OF(lines, input, BPF_SNIFFED_BYTES);
	struct kc_slice line;

	while (kc_next_line(&lines, &line))
		if (find_keys(line) && !kc_slice_has(line, ";") &&
		    (line.end[-1] == '[' || line.end[-1] == ',' ||
		     kc_slice_has(line, "]:")))
			return true;
	return false;
}

const struct kc_format kc_format_bpftrace = {
	.name = "bpftrace",
	.sniff = sniff_bpftrace,
	.read = read_bpftrace,
};
