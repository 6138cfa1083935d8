/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The layout of a recording, which kcollect-formats(5) describes. Numbers are
 * never reused.
 */
#ifndef KC_FORMAT_KCR_H
#define KC_FORMAT_KCR_H

#include "format/format.h"

#define KCR_MAGIC "\x89KCR\r\n\x1a\n"
#define KCR_MAJOR 1
#define KCR_MINOR 0
#define KCR_MAX_COLUMNS 12

/* Both headers are little-endian. */
struct kcr_header {
	char magic[8];
	u16 major, minor;
};

struct kcr_chunk {
	u32 checksum; /* CRC-32 of all the rest, with the body */
	u32 type;
	u32 size; /* of the body, a zlib stream */
	u32 plain_size;
};

enum kcr_chunk_type {
	KCR_CHUNK_DATA = 1,
	KCR_CHUNK_LAST, /* data too; the recording ended in good order */
};

/* A chunk is a series of sections, and each is some rows, stored by column. */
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
	KCR_ORIGINS,
	KCR_META,
	KCR_LOSSES,
	KCR_SAMPLES,
	KCR_TOTALS,
	KCR_SECTIONS
};

void kc_kcr_add_header(struct kc_buffer *out);
void kc_kcr_add_chunk(struct kc_buffer *out, u32 type,
		      const struct kc_buffer *sections);
/* @chunk is the header, and the body follows it. */
u32 kc_kcr_checksum(const u8 *chunk, size_t body_size);

bool kc_kcr_sniff(const struct kc_input *input);
int kc_kcr_read(struct kc_profile *profile, const struct kc_input *input,
		struct kc_error *error);

#endif
