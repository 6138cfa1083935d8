/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The layout of a .kcr recording, kcollect's own format, which
 * format/README.md describes. The values of the enums here are stored in
 * files, and must never be reused.
 *
 * A recording is a series of chunks, and each has all the tables of strings,
 * stacks and so on that its samples need. Restating the tables every few
 * seconds would take most of the file, so a chunk lasts a minute or more, and
 * is appended in checksummed parts.
 */
#ifndef KC_FORMAT_KCR_KCR_H
#define KC_FORMAT_KCR_KCR_H

#include "base/reader.h"
#include "format/format.h"

#define KCR_MAGIC "\x89KCR\r\n\x1a\n"
#define KCR_MAJOR 1
#define KCR_MINOR 2
/* The first minor version that says which threads were renamed. */
#define KCR_MINOR_RENAMES 2
#define KCR_MAX_COLUMNS 12

/* The header of a part. It is little-endian, and the body follows it. */
struct kcr_part {
	char magic[8];
	u16 major, minor;
	u32 type;
	u32 flags;
	u32 number;	    /* of this part in the recording, from 0 */
	u64 samples_before; /* in all earlier parts */
	u32 size;	    /* of the body, a zlib stream */
	u32 plain_size;
	u32 body_checksum;
	u32 checksum; /* of all the above */
};

enum kcr_part_type {
	KCR_PART_DATA = 1,
};

enum kcr_part_flags {
	KCR_STARTS_CHUNK = 1,
	KCR_ENDS_RECORDING = 2,
};

/*
 * The body of a part is a series of sections. Each section has some rows of one
 * of these tables, stored by column.
 */
enum kcr_section {
	KCR_STRINGS = 1,
	KCR_BINARIES,
	KCR_FUNCTIONS,
	KCR_FRAMES,
	KCR_THREADS,
	KCR_STACKS,
	KCR_ATTRIBUTES,
	KCR_NOTES,
	KCR_EVENTS,
	KCR_SAMPLE_KEYS,
	KCR_META,
	KCR_LOSSES,
	KCR_SAMPLES,
	KCR_TOTALS,
	KCR_COUNTS,
	KCR_RENAMES,
	KCR_SECTIONS
};

/*
 * Appends a part with @sections as its body. The caller sets the type, flags,
 * number and samples_before of @part.
 */
void kc_kcr_add_part(struct kc_buffer *out, struct kcr_part part,
		     const struct kc_buffer *sections);
/*
 * Moves @file past the next intact header, and returns where that header began.
 * Returns NULL, with @file exhausted, if there is none.
 */
const u8 *kc_kcr_find_header(struct kc_reader *file, struct kcr_part *part);
/* Whether @file starts with the complete and intact body of @part. */
bool kc_kcr_has_body(const struct kc_reader *file, const struct kcr_part *part);

bool kc_kcr_sniff(const struct kc_input *input);
int kc_kcr_read(struct kc_profile *profile, const struct kc_input *input,
		struct kc_error *error);

#endif
