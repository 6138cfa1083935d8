/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reads untrusted little-endian bytes. A read past the end gives zeros and
 * sets @failed for good, so a parser may check once, after several reads.
 */
#ifndef KC_BASE_READER_H
#define KC_BASE_READER_H

#include <string.h>

#include "base/types.h"

struct kc_reader {
	const u8 *next;
	size_t left;
	bool failed;
};

static inline struct kc_reader kc_reader_over(const void *bytes, size_t size)
{
	return (struct kc_reader){ .next = bytes, .left = size };
}

/* Consumes and returns the next @size bytes, or NULL if fewer are left. */
static inline const u8 *kc_read_bytes(struct kc_reader *reader, size_t size)
{
	const u8 *start = reader->next;

	if (unlikely(size > reader->left || !start)) {
		reader->failed |= size > 0;
		reader->left = 0;
		return NULL;
	}
	reader->next += size;
	reader->left -= size;
	return start;
}

/* An unsigned number of 1 to 8 bytes. */
static inline u64 kc_read_uint(struct kc_reader *reader, size_t size)
{
	const u8 *bytes = kc_read_bytes(reader, size);
	u64 value = 0;

	if (bytes)
		memcpy(&value, bytes, size);
	return value;
}

static inline u8 kc_read_u8(struct kc_reader *reader)
{
	return kc_read_uint(reader, sizeof(u8));
}

static inline u16 kc_read_u16(struct kc_reader *reader)
{
	return kc_read_uint(reader, sizeof(u16));
}

static inline u32 kc_read_u32(struct kc_reader *reader)
{
	return kc_read_uint(reader, sizeof(u32));
}

static inline u64 kc_read_u64(struct kc_reader *reader)
{
	return kc_read_uint(reader, sizeof(u64));
}

/* The u32 at @offset in @reader, or 0 if that is past its end. */
static inline u32 kc_u32_at(struct kc_reader reader, u64 offset)
{
	kc_read_bytes(&reader, offset);
	return kc_read_u32(&reader);
}

/* An unsigned LEB128 number, as in DWARF and protobuf. */
u64 kc_read_varint(struct kc_reader *reader);
/* A signed LEB128 number, as in DWARF. */
s64 kc_read_signed_varint(struct kc_reader *reader);
/*
 * Consumes and returns a NUL-terminated string. Returns NULL if there is no NUL
 * in the next @room bytes.
 */
const char *kc_read_string(struct kc_reader *reader, size_t room);
/*
 * Reads a varint length, and returns a reader over that many following bytes.
 */
struct kc_reader kc_read_block(struct kc_reader *reader);

#endif
