/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Decodes a .kcr recording into a profile. A recording is a series of chunks,
 * each with its own tables, whose rows come in sections; see kcr.h.
 */
#ifndef KC_FORMAT_KCR_PARSER_H
#define KC_FORMAT_KCR_PARSER_H

#include "base/map.h"
#include "format/kcr/kcr.h"

/*
 * The state for decoding one recording. Zero the struct, set @profile, and call
 * kc_kcr_start_chunk().
 */
struct kcr_parser {
	struct kc_profile *profile;
	/* For each table: the profile's id for each of the chunk's rows. */
	KC_VEC(u32) ids[KCR_SECTIONS];
	int err;
	bool infers_renames; /* the file is too old to record thread renames */
	/*
	 * Used if @infers_renames, to notice that a thread's name has changed.
	 * Maps a pid and tid to a u32: the row, in the profile's table of
	 * threads, that the thread's latest sample referred to.
	 */
	struct kc_map last_rows;

	/* The section being read. */
	struct kc_reader columns[KCR_MAX_COLUMNS];
	size_t column_count;
	/*
	 * Some tables store one column as differences between rows. This is
	 * that column's value in the row read last.
	 */
	u64 previous;
};

/* Forgets the tables of the chunk before. */
void kc_kcr_start_chunk(struct kcr_parser *parser);
/*
 * Adds @sections to the profile. Returns 0, -EBADMSG if they are malformed, or
 * -EFBIG if a table exceeds KC_MAX_ROWS. After one failure, every later call
 * fails too.
 */
int kc_kcr_parse(struct kcr_parser *parser, struct kc_reader sections);
void kc_kcr_parser_free(struct kcr_parser *parser);

#endif
