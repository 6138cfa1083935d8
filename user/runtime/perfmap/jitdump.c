// SPDX-License-Identifier: GPL-2.0-only
/* Applies the records of a jitdump to a table of JIT symbols. */
#include "runtime/perfmap/jitdump.h"

#define MAGIC 0x4a695444
#define HEADER_BYTES 40
#define HAS_ARCH_TIMES BIT(0)
#define RECORD_HEAD_BYTES 16
#define LOAD_FIELDS_BYTES 40
#define MOVE_FIELDS_BYTES 48
#define SMALLEST_LINE_BYTES 17
/*
 * The largest ratio of a line table's size in memory to its size in the file.
 */
#define LINES_GROWTH 3
#define SAME_FILE "\xff"

/*
 * V8 puts this value in the header's padding, and adds the size of an ELF
 * header to the address of each line.
 */
#define V8_PADDING 0xdeadbeef
#define V8_LINE_BIAS 64

enum record_id {
	CODE_LOAD,
	CODE_MOVE,
	CODE_DEBUG_INFO
};

void kc_jitdump_feed(struct kc_jitdump *dump, const u8 *bytes, size_t size)
{
	struct kc_buffer *input = &dump->input;
	size_t skipped = min(dump->skip, (u64)size);

	dump->skip -= skipped;
	if (dump->unreadable || skipped == size)
		return;
	if (dump->used) {
		input->size -= dump->used;
		memmove(input->bytes, input->bytes + dump->used, input->size);
		dump->used = 0;
	}
	kc_buffer_add(input, bytes + skipped, size - skipped);
}

static struct kc_reader unused_input(const struct kc_jitdump *dump)
{
	struct kc_reader in =
		kc_reader_over(dump->input.bytes, dump->input.size);

	kc_read_bytes(&in, dump->used);
	return in;
}

static void consume(struct kc_jitdump *dump, u64 size)
{
	size_t here = min(size, (u64)(dump->input.size - dump->used));

	dump->used += here;
	dump->skip = size - here;
}

static bool take_header(struct kc_jitdump *dump)
{
	struct kc_reader in = unused_input(dump);
	u32 magic, size;

	if (in.left < HEADER_BYTES)
		return false;
	magic = kc_read_u32(&in);
	kc_read_u32(&in); /* the version */
	size = kc_read_u32(&in);
	kc_read_u32(&in); /* the machine */
	dump->by_v8 = kc_read_u32(&in) == V8_PADDING;
	/*
	 * The pid, and a timestamp, which is ignored since JITs differ in the
	 * clock that they use for it.
	 */
	kc_read_bytes(&in, sizeof(u32) + sizeof(u64));
	dump->other_clock = kc_read_u64(&in) & HAS_ARCH_TIMES;
	dump->unreadable = magic != MAGIC || size < HEADER_BYTES;
	dump->has_header = true;
	consume(dump, size);
	return true;
}

static const char *read_name(struct kc_reader *in)
{
	return kc_read_string(in, KC_MAX_JIT_LINE_BYTES);
}

static int compare_lines(const void *left, const void *right)
{
	const struct kc_jit_line *a = left, *b = right;

	return kc_compare(a->offset, b->offset) ?: kc_compare(a->line, b->line);
}

/*
 * Gives @symbol the source lines of the debug-info record that preceded its
 * load record. False if they are malformed.
 */
static bool attach_lines(struct kc_jitdump *dump, struct kc_jit_symbol *symbol)
{
	struct kc_reader in =
		kc_reader_over(dump->lines.bytes, dump->lines.size);
	u64 code = kc_read_u64(&in), count = kc_read_u64(&in);
	struct kc_jit_line *lines;

	dump->lines.size = 0;
	if (code != symbol->start || !count)
		return true;
	if (count > in.left / SMALLEST_LINE_BYTES)
		return false;
	lines = kc_calloc(1, count * sizeof(*lines) + in.left);
	in.next = memcpy(lines + count, in.next, in.left);
	for (size_t i = 0; i < count; i++) {
		lines[i].offset = kc_read_u64(&in) - code -
				  (dump->by_v8 ? V8_LINE_BIAS : 0);
		lines[i].line = kc_read_u32(&in);
		kc_read_u32(&in); /* a discriminator, or a column */
		lines[i].file = read_name(&in);
		if (i && lines[i].file && !strcmp(lines[i].file, SAME_FILE))
			lines[i].file = lines[i - 1].file;
	}
	qsort(lines, count, sizeof(*lines), compare_lines);
	symbol->lines = lines;
	symbol->line_count = in.failed ? 0 : count;
	return !in.failed;
}

static bool take_load(struct kc_jitdump *dump, struct kc_reader *in)
{
	struct kc_jit_symbol *symbol;
	const char *name;
	u64 start, size;

	kc_read_bytes(in, 2 * sizeof(u64)); /* pid, tid and vma */
	start = kc_read_u64(in);
	size = kc_read_u64(in);
	kc_read_u64(in); /* skip code_index, the JIT's id for the code */
	name = read_name(in);
	if (in->failed || start + size < start)
		return false;
	if (!size)
		return true;
	symbol = kc_jit_table_add(&dump->table, start, start + size, name,
				  LINES_GROWTH * dump->lines.size);
	if (!symbol)
		return true;
	symbol->since = dump->time;
	return attach_lines(dump, symbol);
}

static bool take_move(struct kc_jitdump *dump, struct kc_reader *in)
{
	u64 from, to;

	kc_read_bytes(in, 2 * sizeof(u64)); /* pid, tid and vma */
	from = kc_read_u64(in);
	to = kc_read_u64(in);
	if (!in->failed)
		kc_jit_table_move(&dump->table, from, to, dump->time);
	return !in->failed;
}

static bool take_lines(struct kc_jitdump *dump, const struct kc_reader *in,
		       size_t size)
{
	dump->lines.size = 0;
	if (size > KC_MAX_JITDUMP_LINES_BYTES)
		return false;
	kc_buffer_add(&dump->lines, in->next, size);
	return true;
}

/*
 * A load record can be used as soon as its name is complete. The code that
 * follows is not needed, and may still be in the writer's buffer.
 */
static bool has_enough(u32 id, struct kc_reader body, size_t size)
{
	if (body.left == size)
		return true;
	if (id == CODE_MOVE)
		return body.left >= MOVE_FIELDS_BYTES;
	if (id != CODE_LOAD)
		return id != CODE_DEBUG_INFO ||
		       size > KC_MAX_JITDUMP_LINES_BYTES;
	kc_read_bytes(&body, LOAD_FIELDS_BYTES);
	return body.left >= KC_MAX_JIT_LINE_BYTES || read_name(&body);
}

static bool apply(struct kc_jitdump *dump, u32 id, struct kc_reader *body,
		  size_t size)
{
	switch (id) {
	case CODE_LOAD:
		return take_load(dump, body);
	case CODE_MOVE:
		return take_move(dump, body);
	case CODE_DEBUG_INFO:
		return take_lines(dump, body, size);
	default:
		return true;
	}
}

bool kc_jitdump_advance(struct kc_jitdump *dump, u64 time)
{
	if (!dump->has_header && !take_header(dump))
		return true;
	while (!dump->unreadable) {
		struct kc_reader in = unused_input(dump);
		u32 id = kc_read_u32(&in), size = kc_read_u32(&in);
		u64 stamp = kc_read_u64(&in);

		if (in.failed)
			return true;
		dump->unreadable = size < RECORD_HEAD_BYTES;
		if (dump->unreadable)
			break;
		size -= RECORD_HEAD_BYTES;
		in.left = min(in.left, (size_t)size);
		/*
		 * Use the timestamps of loads and moves only, since some JITs
		 * give other records no timestamp.
		 */
		if (id <= CODE_MOVE) {
			dump->other_clock |= stamp < dump->earliest ||
					     stamp > dump->latest;
			if (stamp > time && !dump->other_clock)
				break;
			dump->time = dump->other_clock ? 0 : stamp;
		}
		if (!has_enough(id, in, size))
			return true;
		dump->bad_records += !apply(dump, id, &in, size);
		consume(dump, (u64)RECORD_HEAD_BYTES + size);
	}
	return false;
}

bool kc_jitdump_is_truncated(const struct kc_jitdump *dump)
{
	return dump->used < dump->input.size;
}

void kc_jitdump_free(struct kc_jitdump *dump)
{
	kc_jit_table_free(&dump->table);
	kc_buffer_free(&dump->input);
	kc_buffer_free(&dump->lines);
	*dump = (struct kc_jitdump){};
}
