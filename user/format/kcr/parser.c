// SPDX-License-Identifier: GPL-2.0-only
/*
 * Decodes the sections of a .kcr recording into a profile. A section is some
 * rows of one table, stored by column; see kcr.h.
 */
#include "format/kcr/parser.h"

#include <errno.h>

#include "base/text.h"
#include "format/varint.h"

/* The kernel truncates a thread's name to this length. */
#define COMM_LENGTH 15

/*
 * Reads the next value of @column. A column that the file lacks, because an
 * older kcollect wrote it, reads as zeros.
 */
static u64 cell(struct kcr_parser *parser, size_t column)
{
	u64 value;

	if (column >= parser->column_count)
		return 0;
	value = kc_read_varint(&parser->columns[column]);
	if (parser->columns[column].failed)
		parser->err = -EBADMSG;
	return value;
}

static u64 running_sum(struct kcr_parser *parser, size_t column)
{
	parser->previous += kc_unzigzag(cell(parser, column));
	return parser->previous;
}

static u32 look_up(struct kcr_parser *parser, enum kcr_section table, u64 row)
{
	if (row < parser->ids[table].count)
		return parser->ids[table].items[row];
	parser->err = -EBADMSG;
	return 0;
}

static u32 reference(struct kcr_parser *parser, size_t column,
		     enum kcr_section table)
{
	return look_up(parser, table, cell(parser, column));
}

static const char *text(struct kcr_parser *parser, size_t column)
{
	return kc_string(parser->profile,
			 reference(parser, column, KCR_STRINGS));
}

/*
 * Reads an enum that has @count values. A higher value, which a newer kcollect
 * may write, reads as 0.
 */
static unsigned int choice(struct kcr_parser *parser, size_t column,
			   unsigned int count)
{
	u64 value = cell(parser, column);

	return value < count ? value : 0;
}

static u32 read_string(struct kcr_parser *parser)
{
	u64 size = cell(parser, 0);
	const u8 *bytes = kc_read_bytes(&parser->columns[1], size);

	if (bytes)
		return kc_strings_intern(&parser->profile->strings,
					 (const char *)bytes, size);
	if (size)
		parser->err = -EBADMSG;
	return 0;
}

static u32 read_binary(struct kcr_parser *parser)
{
	u64 shift = kc_unzigzag(cell(parser, 3));

	return kc_intern_shifted(parser->profile, text(parser, 0),
				 text(parser, 1),
				 cell(parser, 2) ? &shift : NULL);
}

static u32 read_function(struct kcr_parser *parser)
{
	u32 name = look_up(parser, KCR_STRINGS, running_sum(parser, 0));

	return kc_intern_function(parser->profile,
				  kc_string(parser->profile, name),
				  text(parser, 1));
}

static u32 read_frame(struct kcr_parser *parser)
{
	struct kc_frame frame = {
		.kind = choice(parser, 0, KC_FRAME_KINDS),
		.function =
			look_up(parser, KCR_FUNCTIONS, running_sum(parser, 1)),
		.line = cell(parser, 2),
		.binary = reference(parser, 3, KCR_BINARIES),
		.address = cell(parser, 4),
		.language = choice(parser, 5, KC_LANGUAGES),
	};

	return kc_intern_frame(parser->profile, &frame);
}

static u32 read_thread(struct kcr_parser *parser)
{
	return kc_intern_thread(parser->profile, cell(parser, 0),
				cell(parser, 1), text(parser, 2),
				text(parser, 3));
}

static u32 read_stack(struct kcr_parser *parser)
{
	u64 parent = parser->ids[KCR_STACKS].count - cell(parser, 0);

	return kc_intern_stack(
		parser->profile, look_up(parser, KCR_STACKS, parent),
		look_up(parser, KCR_FRAMES, running_sum(parser, 1)));
}

static u32 read_attribute(struct kcr_parser *parser)
{
	static const enum kcr_section tables[KC_VALUE_TYPES] = {
		[KC_VALUE_STRING] = KCR_STRINGS,
		[KC_VALUE_THREAD] = KCR_THREADS,
		[KC_VALUE_STACK] = KCR_STACKS,
	};
	enum kc_value_type type = choice(parser, 2, KC_VALUE_TYPES);
	u64 value = tables[type] ? reference(parser, 3, tables[type]) :
				   cell(parser, 3);

	return kc_intern_attribute(parser->profile,
				   reference(parser, 0, KCR_ATTRIBUTES),
				   text(parser, 1), type, value);
}

static u32 read_note(struct kcr_parser *parser)
{
	kc_profile_note(parser->profile, text(parser, 1), "%s",
			text(parser, 0));
	return 0;
}

static u32 read_event(struct kcr_parser *parser)
{
	u32 id = kc_intern_event(parser->profile, text(parser, 0),
				 choice(parser, 1, KC_WEIGHT_UNITS),
				 choice(parser, 2, KC_TALLIES),
				 cell(parser, 3));

	parser->profile->events.items[id].uncounted |= choice(parser, 4, 2);
	return id;
}

static u32 read_sample_key(struct kcr_parser *parser)
{
	struct kc_sample_key key = {
		.event = reference(parser, 0, KCR_EVENTS),
		.thread = reference(parser, 1, KCR_THREADS),
		.stack = look_up(parser, KCR_STACKS, running_sum(parser, 2)),
		.attributes = reference(parser, 3, KCR_ATTRIBUTES),
	};

	return parser->err ? 0 :
			     kc_profile_add_total(parser->profile, &key,
						  (struct kc_cost){});
}

static u32 read_meta(struct kcr_parser *parser)
{
	parser->profile->meta = (struct kc_meta){
		.host = reference(parser, 0, KCR_STRINGS),
		.kernel = reference(parser, 1, KCR_STRINGS),
		.command = reference(parser, 2, KCR_STRINGS),
		.target = reference(parser, 3, KCR_STRINGS),
		.source = reference(parser, 4, KCR_STRINGS),
		.start_epoch = cell(parser, 5),
		.start_clock = cell(parser, 6),
		.duration = cell(parser, 7),
	};
	parser->profile->timeline_overflow += cell(parser, 8);
	return 0;
}

static u32 read_loss(struct kcr_parser *parser)
{
	u32 id = reference(parser, 0, KCR_EVENTS);
	struct kc_cost lost = { cell(parser, 1), cell(parser, 2) };

	if (!parser->err)
		kc_profile_count_lost(parser->profile, id, lost);
	return 0;
}

/*
 * Whether the name in @row is just the kernel's name (comm) for a Java thread
 * whose name in the JVM is the string @former. Old recordings have the comm in
 * samples for which the JVM's name was not available, so such a change of name
 * is no rename. The comm is a truncated copy of @former, or on JDK 8 the name
 * of the process.
 */
static bool has_kernel_name(const struct kc_profile *profile,
			    const struct kc_profile_thread *row, u32 former)
{
	const char *name = kc_string(profile, row->name);

	return (row->name == row->process && row->tid != row->pid) ||
	       (strlen(name) == COMM_LENGTH &&
		kc_starts_with(kc_string(profile, former), name));
}

/*
 * For old recordings, which do not record the renames of threads: infers a
 * rename when the tid of thread row @id was last seen under another name. If
 * the process name has changed too, there was an exec, and the thread counts as
 * a new one.
 */
static void infer_rename(struct kcr_parser *parser, u32 id)
{
	struct kc_profile *profile = parser->profile;
	const struct kc_profile_thread *rows = profile->threads.items;
	u64 key = (u64)rows[id].pid << 32 | rows[id].tid;
	u32 *last;

	if (!parser->infers_renames || !rows[id].pid || !rows[id].tid)
		return;
	last = kc_map_get(&parser->last_rows, key);
	if (!last) {
		last = kc_new(u32);
		kc_map_put(&parser->last_rows, key, last);
	} else if (*last != id && rows[*last].process == rows[id].process) {
		if (has_kernel_name(profile, &rows[id], rows[*last].name)) {
			kc_join_threads(profile, id, *last, false);
			return;
		}
		kc_rename_thread(profile, *last, id);
	}
	*last = id;
}

static u32 read_sample(struct kcr_parser *parser)
{
	struct kc_profile *profile = parser->profile;
	struct kc_timeline_sample timed = {
		.total = reference(parser, 0, KCR_SAMPLE_KEYS),
		.time = running_sum(parser, 1),
		.duration = cell(parser, 2),
		.weight = kc_unzigzag(cell(parser, 3)),
		.cpu = cell(parser, 4) - 1,
	};
	struct kc_total *total;

	if (parser->err)
		return 0;
	total = &profile->totals.items[timed.total];
	timed.weight += profile->events.items[total->key.event].period;
	kc_cost_add(&total->cost, (struct kc_cost){ 1, timed.weight });
	profile->samples++;
	infer_rename(parser, total->key.thread);
	kc_profile_add_to_timeline(profile, &timed);
	return 0;
}

static u32 read_total(struct kcr_parser *parser)
{
	u32 total = reference(parser, 0, KCR_SAMPLE_KEYS);
	struct kc_cost cost = { cell(parser, 1), cell(parser, 2) };

	if (!parser->err)
		kc_profile_add_total(parser->profile,
				     &parser->profile->totals.items[total].key,
				     cost);
	return 0;
}

static u32 read_count(struct kcr_parser *parser)
{
	u32 event = reference(parser, 0, KCR_EVENTS);
	const char *subject = text(parser, 1), *measure = text(parser, 2);

	if (!parser->err)
		kc_profile_count(parser->profile, event, subject, measure,
				 cell(parser, 3));
	return parser->profile->counts.count;
}

static u32 read_rename(struct kcr_parser *parser)
{
	u32 old = reference(parser, 0, KCR_THREADS);
	u32 now = reference(parser, 1, KCR_THREADS);

	kc_join_threads(parser->profile, old, now, choice(parser, 2, 2));
	return 0;
}

/*
 * Each function reads one row. If other rows can refer to that row, the
 * function returns the row's id in the profile.
 */
static u32 (*const row_readers[KCR_SECTIONS])(struct kcr_parser *parser) = {
	[KCR_STRINGS] = read_string,
	[KCR_BINARIES] = read_binary,
	[KCR_FUNCTIONS] = read_function,
	[KCR_FRAMES] = read_frame,
	[KCR_THREADS] = read_thread,
	[KCR_STACKS] = read_stack,
	[KCR_ATTRIBUTES] = read_attribute,
	[KCR_NOTES] = read_note,
	[KCR_EVENTS] = read_event,
	[KCR_SAMPLE_KEYS] = read_sample_key,
	[KCR_META] = read_meta,
	[KCR_LOSSES] = read_loss,
	[KCR_SAMPLES] = read_sample,
	[KCR_TOTALS] = read_total,
	[KCR_COUNTS] = read_count,
	[KCR_RENAMES] = read_rename,
};

static void read_section(struct kcr_parser *parser, enum kcr_section section,
			 struct kc_reader body)
{
	u64 rows = kc_read_varint(&body);
	bool is_table = section <= KCR_SAMPLE_KEYS;

	memset(parser->columns, 0, sizeof(parser->columns));
	parser->column_count = 0;
	parser->previous = 0;
	while (body.left && parser->column_count < KCR_MAX_COLUMNS)
		parser->columns[parser->column_count++] = kc_read_block(&body);
	if (body.failed || rows > parser->columns[0].left)
		parser->err = -EBADMSG;
	else if (is_table && parser->ids[section].count + rows > KC_MAX_ROWS)
		parser->err = -EFBIG;
	while (rows-- && !parser->err) {
		u32 id = row_readers[section](parser);

		if (id >= KC_MAX_ROWS)
			parser->err = -EFBIG;
		if (is_table)
			*kc_vec_add(&parser->ids[section]) = id;
	}
}

void kc_kcr_start_chunk(struct kcr_parser *parser)
{
	for (int table = 0; table < KCR_SECTIONS; table++)
		parser->ids[table].count = 0;
	for (int table = KCR_STRINGS; table <= KCR_NOTES; table++)
		*kc_vec_add(&parser->ids[table]) = 0;
}

int kc_kcr_parse(struct kcr_parser *parser, struct kc_reader sections)
{
	while (sections.left && !parser->err) {
		u64 section = kc_read_varint(&sections);
		struct kc_reader rows = kc_read_block(&sections);

		if (sections.failed)
			parser->err = -EBADMSG;
		else if (section && section < KCR_SECTIONS)
			read_section(parser, section, rows);
	}
	return parser->err;
}

void kc_kcr_parser_free(struct kcr_parser *parser)
{
	for (int table = 0; table < KCR_SECTIONS; table++)
		kc_vec_free(&parser->ids[table]);
	kc_map_free(&parser->last_rows, free);
}
