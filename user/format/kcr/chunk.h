/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Builds one chunk of a .kcr recording. A chunk has its own tables, and is
 * written in parts, each with a section for every table that has new rows; see
 * kcr.h. A row of the profile enters the chunk's tables when something first
 * refers to it.
 */
#ifndef KC_FORMAT_KCR_CHUNK_H
#define KC_FORMAT_KCR_CHUNK_H

#include "format/kcr/kcr.h"

struct kcr_table {
	/*
	 * Maps an id in the profile to the chunk's row, counted from 1, or to 0
	 * if the chunk has no row for it yet.
	 */
	KC_VEC(u32) row_of;
	u32 rows;
	/* The rows that have not been written to a part yet. */
	struct kc_buffer columns[KCR_MAX_COLUMNS];
	u32 new_rows;
	/*
	 * Some tables store one column as differences between rows. This is
	 * that column's value in the latest row.
	 */
	u64 previous;
};

/*
 * The chunk being built. Zero the struct and set @profile. The profile may grow
 * between calls.
 */
struct kcr_chunk {
	const struct kc_profile *profile;
	struct kcr_table tables[KCR_SECTIONS];
	KC_VEC(u32) stack_path, attribute_path;
};

/*
 * Adds the profile's metadata, and any new events and notes (warnings). Call it
 * first in each part. @timeline_overflow is how many samples since the previous
 * part have lost their timestamps, because kc_profile.timeline was full.
 */
void kc_kcr_add_state(struct kcr_chunk *chunk, u64 timeline_overflow);
void kc_kcr_add_loss(struct kcr_chunk *chunk, u32 event, struct kc_cost lost);
void kc_kcr_add_count(struct kcr_chunk *chunk, const struct kc_count *count,
		      u64 more);
void kc_kcr_add_sample(struct kcr_chunk *chunk,
		       const struct kc_timeline_sample *timed);
/*
 * Adds samples that have no timestamps. @total is their row in
 * kc_profile.totals, the table that sums samples by event, thread, stack and
 * attributes.
 */
void kc_kcr_add_total(struct kcr_chunk *chunk, u32 total, struct kc_cost cost);
/* Moves the rows added since the last call to @sections. */
void kc_kcr_take_sections(struct kcr_chunk *chunk, struct kc_buffer *sections);
/* Frees the tables, and leaves @chunk zeroed for reuse. */
void kc_kcr_chunk_free(struct kcr_chunk *chunk);

#endif
