// SPDX-License-Identifier: GPL-2.0-only
/* Decodes the three formats of CPython's line tables. */
#include "runtime/python/lines.h"

#define NO_LINE_3_10 (-128)
#define STARTS_ENTRY 0x80
#define VARINT_CONTINUES 0x40

/*
 * The kinds of entry in a location table, the format of 3.11 and later. Kinds 0
 * to SAME_LINE leave the line unchanged.
 */
enum location_kind {
	SAME_LINE = 10, /* the next two kinds add 1 and 2 to the line */
	NO_COLUMNS = 13,
	LONG_FORM,
	NO_LOCATION,
};

static void add_run(struct kc_py_runs *runs, u64 start, u32 line)
{
	if (runs->count && runs->items[runs->count - 1].start == start)
		runs->count--;
	if (!runs->count || runs->items[runs->count - 1].line != line)
		*kc_vec_add(runs) = (struct kc_py_run){ start, line, 0 };
}

/*
 * Decodes 3.9's co_lnotab. Each pair of bytes has the increments of the offset
 * and of the line from one run of bytecode to the next.
 */
static void decode_lnotab(struct kc_py_runs *runs, struct kc_reader *in,
			  u32 line)
{
	u64 offset = 0;

	add_run(runs, offset, line);
	while (in->left >= 2) {
		offset += kc_read_u8(in);
		line += (s8)kc_read_u8(in);
		add_run(runs, offset, line);
	}
}

/*
 * Decodes 3.10's co_linetable. Each pair of bytes has the length of a run of
 * bytecode, and the increment that gives the run's line.
 */
static void decode_ranges(struct kc_py_runs *runs, struct kc_reader *in,
			  u32 line)
{
	u64 offset = 0;

	while (in->left >= 2) {
		u8 length = kc_read_u8(in);
		s8 step = kc_read_u8(in);

		line += step == NO_LINE_3_10 ? 0 : step;
		add_run(runs, offset, step == NO_LINE_3_10 ? 0 : line);
		offset += length;
	}
	add_run(runs, offset, 0);
}

/*
 * Reads a line increment, which is a signed varint: groups of six bits, the
 * lowest first. Bit 0 of the joined groups is the sign.
 */
static u32 read_step(struct kc_reader *in)
{
	u8 byte = VARINT_CONTINUES;
	u32 value = 0;

	for (int shift = 0; byte & VARINT_CONTINUES && shift < 32; shift += 6) {
		byte = kc_read_u8(in);
		value |= (u32)(byte % VARINT_CONTINUES) << shift;
	}
	return value & 1 ? -(value >> 1) : value >> 1;
}

/*
 * Decodes the location table of 3.11 and later. An entry's first byte has its
 * kind, and how many two-byte code units it covers: one to eight.
 */
static void decode_locations(struct kc_py_runs *runs, struct kc_reader *in,
			     u32 line)
{
	u64 offset = 0;

	while (in->left) {
		u8 first = kc_read_u8(in), kind = first >> 3 & 0xf;

		/*
		 * Skip the rest of the previous entry: its columns and end line
		 * are not needed.
		 */
		if (!(first & STARTS_ENTRY))
			continue;
		if (kind == NO_COLUMNS || kind == LONG_FORM)
			line += read_step(in);
		else if (kind > SAME_LINE && kind < NO_COLUMNS)
			line += kind - SAME_LINE;
		add_run(runs, offset, kind == NO_LOCATION ? 0 : line);
		offset += 2ULL * (first % 8 + 1);
	}
	add_run(runs, offset, 0);
}

void kc_py_decode_lines(struct kc_py_runs *runs, struct kc_reader table,
			u8 minor, u32 first_line)
{
	if (minor == 9)
		decode_lnotab(runs, &table, first_line);
	else if (minor == 10)
		decode_ranges(runs, &table, first_line);
	else
		decode_locations(runs, &table, first_line);
}
