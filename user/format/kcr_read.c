// SPDX-License-Identifier: GPL-2.0-only
/* Reads recordings, up to the first chunk that is not whole. */
#include <errno.h>
#include <zlib.h>

#include "format/kcr.h"
#include "format/varint.h"

/* Deflate cannot shrink anything further than this. */
#define BEST_RATIO 1032
/* Nor does it come near this on a whole recording of any length. */
#define LIKELY_RATIO 64

struct parser {
	struct kc_profile *profile;
	/* What the rows of the file's tables have become. */
	KC_VEC(u32) ids[KCR_SECTIONS];
	u64 origin_stack, time, overflow;
	size_t plain_left;
	int err;

	/* The section being read. */
	struct kc_reader columns[KCR_MAX_COLUMNS];
	size_t column_count;
};

/* A column that an older writer did not have reads as zeros. */
static u64 cell(struct parser *parser, size_t column)
{
	u64 value;

	if (column >= parser->column_count)
		return 0;
	value = kc_read_varint(&parser->columns[column]);
	if (parser->columns[column].failed)
		parser->err = -EBADMSG;
	return value;
}

static u32 look_up(struct parser *parser, enum kcr_section table, u64 row)
{
	if (row < parser->ids[table].count)
		return parser->ids[table].items[row];
	parser->err = -EBADMSG;
	return 0;
}

static u32 reference(struct parser *parser, size_t column,
		     enum kcr_section table)
{
	return look_up(parser, table, cell(parser, column));
}

static const char *text(struct parser *parser, size_t column)
{
	return kc_string(parser->profile,
			 reference(parser, column, KCR_STRINGS));
}

/* A choice that only a newer writer knows reads as the first. */
static unsigned int choice(struct parser *parser, size_t column,
			   unsigned int count)
{
	u64 value = cell(parser, column);

	return value < count ? value : 0;
}

static u32 read_string(struct parser *parser)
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

static u32 read_binary(struct parser *parser)
{
	return kc_intern_binary(parser->profile, text(parser, 0),
				text(parser, 1));
}

static u32 read_function(struct parser *parser)
{
	return kc_intern_function(parser->profile, text(parser, 0),
				  text(parser, 1));
}

static u32 read_frame(struct parser *parser)
{
	struct kc_frame frame = {
		.kind = choice(parser, 0, KC_FRAME_KINDS),
		.function = reference(parser, 1, KCR_FUNCTIONS),
		.line = cell(parser, 2),
		.binary = reference(parser, 3, KCR_BINARIES),
		.address = cell(parser, 4),
	};

	return kc_intern_frame(parser->profile, &frame);
}

static u32 read_thread(struct parser *parser)
{
	return kc_intern_thread(parser->profile, cell(parser, 0),
				cell(parser, 1), text(parser, 2),
				text(parser, 3));
}

static u32 read_stack(struct parser *parser)
{
	u64 parent = parser->ids[KCR_STACKS].count - cell(parser, 0);

	return kc_intern_stack(parser->profile,
			       look_up(parser, KCR_STACKS, parent),
			       reference(parser, 1, KCR_FRAMES));
}

static u32 read_attribute(struct parser *parser)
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

static u32 read_note(struct parser *parser)
{
	kc_profile_note(parser->profile, text(parser, 1), "%s",
			text(parser, 0));
	return 0;
}

static u32 read_event(struct parser *parser)
{
	return kc_intern_event(parser->profile, text(parser, 0),
			       choice(parser, 1, KC_WEIGHT_UNITS),
			       choice(parser, 2, KC_TALLIES), cell(parser, 3));
}

static u32 read_origin(struct parser *parser)
{
	struct kc_origin origin = {
		.event = reference(parser, 0, KCR_EVENTS),
		.thread = reference(parser, 1, KCR_THREADS),
		.attributes = reference(parser, 3, KCR_ATTRIBUTES),
	};

	parser->origin_stack += kc_unzigzag(cell(parser, 2));
	origin.stack = look_up(parser, KCR_STACKS, parser->origin_stack);
	return parser->err ? 0 :
			     kc_profile_add_total(parser->profile, &origin,
						  (struct kc_cost){});
}

static u32 read_meta(struct parser *parser)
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
	parser->overflow = cell(parser, 8);
	return 0;
}

static u32 read_loss(struct parser *parser)
{
	u32 event = reference(parser, 0, KCR_EVENTS);

	if (!parser->err) {
		parser->profile->events.items[event].lost = cell(parser, 1);
		parser->profile->events.items[event].lost_weight =
			cell(parser, 2);
	}
	return 0;
}

static u32 read_sample(struct parser *parser)
{
	struct kc_profile *profile = parser->profile;
	struct kc_moment moment = {
		.total = reference(parser, 0, KCR_ORIGINS),
		.time = parser->time + kc_unzigzag(cell(parser, 1)),
		.duration = cell(parser, 2),
		.weight = kc_unzigzag(cell(parser, 3)),
		.cpu = cell(parser, 4) - 1,
	};
	struct kc_total *total;

	if (parser->err)
		return 0;
	total = &profile->totals.items[moment.total];
	moment.weight += profile->events.items[total->origin.event].period;
	kc_cost_add(&total->cost, (struct kc_cost){ 1, moment.weight });
	profile->samples++;
	kc_profile_add_moment(profile, &moment);
	parser->time = moment.time;
	return 0;
}

static u32 read_total(struct parser *parser)
{
	u32 total = reference(parser, 0, KCR_ORIGINS);
	struct kc_cost cost = { cell(parser, 1), cell(parser, 2) };

	if (!parser->err)
		kc_profile_add_total(
			parser->profile,
			&parser->profile->totals.items[total].origin, cost);
	return 0;
}

/* Each gives the id of its row, if the section is a table. */
static u32 (*const row_readers[KCR_SECTIONS])(struct parser *parser) = {
	[KCR_STRINGS] = read_string,
	[KCR_BINARIES] = read_binary,
	[KCR_FUNCTIONS] = read_function,
	[KCR_FRAMES] = read_frame,
	[KCR_THREADS] = read_thread,
	[KCR_STACKS] = read_stack,
	[KCR_ATTRIBUTES] = read_attribute,
	[KCR_NOTES] = read_note,
	[KCR_EVENTS] = read_event,
	[KCR_ORIGINS] = read_origin,
	[KCR_META] = read_meta,
	[KCR_LOSSES] = read_loss,
	[KCR_SAMPLES] = read_sample,
	[KCR_TOTALS] = read_total,
};

static void read_section(struct parser *parser, enum kcr_section section,
			 struct kc_reader body)
{
	u64 rows = kc_read_varint(&body);
	bool is_table = section <= KCR_ORIGINS;

	memset(parser->columns, 0, sizeof(parser->columns));
	parser->column_count = 0;
	parser->time = 0;
	while (body.left && parser->column_count < KCR_MAX_COLUMNS)
		parser->columns[parser->column_count++] = kc_read_block(&body);
	if (body.failed || rows > parser->columns[0].left)
		parser->err = -EBADMSG;
	else if (is_table && parser->ids[section].count + rows > KC_MAX_ROWS)
		parser->err = -EFBIG;
	while (rows-- && !parser->err) {
		u32 id = row_readers[section](parser);

		if (is_table)
			*kc_vec_add(&parser->ids[section]) = id;
	}
}

static void read_chunk(struct parser *parser, const struct kcr_chunk *chunk,
		       const u8 *body)
{
	uLongf size = chunk->plain_size;
	struct kc_reader sections;
	KC_BUFFER(plain);

	if (size / BEST_RATIO > chunk->size)
		parser->err = -EBADMSG;
	else if (size > min(parser->plain_left, KC_MAX_INPUT))
		parser->err = -EFBIG;
	if (parser->err)
		return;
	parser->plain_left -= size;
	if (uncompress(kc_buffer_extend(&plain, size), &size, body,
		       chunk->size) != Z_OK ||
	    size != plain.size)
		parser->err = -EBADMSG;
	sections = kc_reader_over(plain.bytes, plain.size);
	while (sections.left && !parser->err) {
		u64 section = kc_read_varint(&sections);
		struct kc_reader rows = kc_read_block(&sections);

		if (sections.failed)
			parser->err = -EBADMSG;
		else if (section && section < KCR_SECTIONS)
			read_section(parser, section, rows);
	}
}

/* The body of the next chunk; NULL, without moving, unless that is whole. */
static const u8 *next_chunk(struct kc_reader *file, struct kcr_chunk *chunk)
{
	if (file->left < sizeof(*chunk))
		return NULL;
	memcpy(chunk, file->next, sizeof(*chunk));
	if (chunk->size > file->left - sizeof(*chunk) ||
	    chunk->checksum != kc_kcr_checksum(file->next, chunk->size))
		return NULL;
	kc_read_bytes(file, sizeof(*chunk));
	return kc_read_bytes(file, chunk->size);
}

static int read_chunks(struct parser *parser, const struct kc_input *input,
		       struct kc_reader file)
{
	bool any = false, ended = false;
	struct kcr_chunk chunk;

	while (!ended && !parser->err) {
		const u8 *body = next_chunk(&file, &chunk);

		if (!body)
			break;
		ended = chunk.type == KCR_CHUNK_LAST;
		if (ended || chunk.type == KCR_CHUNK_DATA) {
			read_chunk(parser, &chunk, body);
			any = true;
		}
	}
	if (ended && file.left)
		kc_profile_note(
			parser->profile,
			"to join recordings, use 'kcollect convert'",
			"the last %zu bytes of %s follow its end, and were ignored",
			file.left, input->name);
	else if (file.left)
		kc_profile_note(parser->profile, "all before that was read",
				"%s is cut short or damaged at byte %zu of %zu",
				input->name, input->size - file.left,
				input->size);
	else if (!ended)
		kc_profile_note(
			parser->profile, "all that it holds was read",
			"%s is unfinished: its recorder was killed, or is still running",
			input->name);
	return any ? parser->err : -EBADMSG;
}

bool kc_kcr_sniff(const struct kc_input *input)
{
	/*
	 * The rest of the magic shows whether a transfer as text has spoilt it.
	 */
	return input->size >= 4 && !memcmp(input->bytes, KCR_MAGIC, 4);
}

int kc_kcr_read(struct kc_profile *profile, const struct kc_input *input,
		struct kc_error *error)
{
	struct kc_reader file = kc_reader_over(input->bytes, input->size);
	const u8 *magic = kc_read_bytes(&file, strlen(KCR_MAGIC));
	u16 major = kc_read_u16(&file), minor = kc_read_u16(&file);
	bool intact = magic && !file.failed &&
		      !memcmp(magic, KCR_MAGIC, strlen(KCR_MAGIC));
	struct parser parser = { .profile = profile,
				 .plain_left = max(LIKELY_RATIO * input->size,
						   KC_MAX_INPUT) };
	int err;

	if (intact && major != KCR_MAJOR)
		return kc_fail(
			error, -EPROTO, "read it with a newer kcollect",
			"%s is a recording of version %u.%u, and this kcollect reads version %d",
			input->name, major, minor, KCR_MAJOR);
	for (int table = KCR_STRINGS; table <= KCR_NOTES; table++)
		*kc_vec_add(&parser.ids[table]) = 0;
	err = intact ? read_chunks(&parser, input, file) : -EBADMSG;
	profile->timeline_overflow += parser.overflow;
	for (int table = 0; table < KCR_SECTIONS; table++)
		kc_vec_free(&parser.ids[table]);
	if (err == -EFBIG)
		return kc_fail(
			error, err, "record for less time",
			"%s is over the limit of 1 GiB in a chunk, or of %u rows in a table",
			input->name, KC_MAX_ROWS);
	if (err)
		return kc_fail(error, err, "copy it again from its source",
			       "%s is a damaged recording", input->name);
	return 0;
}
