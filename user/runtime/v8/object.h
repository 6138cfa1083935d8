/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reads objects in V8's heap as they are now, some time after the sample. A
 * pointer to an object is tagged: its lowest bit is set. A small integer (Smi)
 * is the upper half of a word. A field that cannot be read is given as 0, which
 * is not a pointer to any object.
 */
#ifndef KC_RUNTIME_V8_OBJECT_H
#define KC_RUNTIME_V8_OBJECT_H

#include <string.h>

#include "runtime/v8/layout.h"
#include "unwind/prologue/isa.h"

#define KC_V8_TAG 1
#define KC_V8_WEAK_TAG 2
#define KC_V8_ARRAY_LENGTH 8
#define KC_V8_ARRAY_DATA 16
#define KC_V8_BLOCKS 32

struct kc_v8_memory {
	struct kc_process *process;
	struct kc_v8_layout layout;
	const struct kc_isa *isa; /* of the process */
	/* A cache of recently read blocks, since each read is a system call. */
	u64 addresses[KC_V8_BLOCKS];
	u8 blocks[KC_V8_BLOCKS][512];
};

KC_NAMED_VEC(kc_v8_characters, u16);

/* Empties the cache in @memory, so that later reads see current values. */
void kc_v8_refresh(struct kc_v8_memory *memory);

static inline bool kc_v8_is_pointer(u64 word)
{
	return word % sizeof(u64) == KC_V8_TAG;
}

/* These return the 64 or 32 bits at @offset in @object, a tagged pointer. */
u64 kc_v8_field(struct kc_v8_memory *memory, u64 object, u64 offset);
u32 kc_v8_u32(struct kc_v8_memory *memory, u64 object, u64 offset);

static inline s32 kc_v8_smi(struct kc_v8_memory *memory, u64 object, u64 offset)
{
	return (s32)kc_v8_u32(memory, object, offset + sizeof(u32));
}

bool kc_v8_is(struct kc_v8_memory *memory, u64 object, enum kc_v8_type type);
bool kc_v8_is_string(struct kc_v8_memory *memory, u64 object);

/*
 * Replaces the contents of @out by those of the byte array @array, whose data
 * begin at @offset in the object. Leaves @out empty if @array has no valid
 * length, is very large, or cannot be read.
 */
void kc_v8_bytes(struct kc_v8_memory *memory, u64 array, u64 offset,
		 struct kc_buffer *out);

/*
 * Replaces the contents of @out by up to @limit UTF-16 code units from the
 * start of @string. Returns false if @string cannot be read.
 */
bool kc_v8_characters(struct kc_v8_memory *memory, u64 string, u32 limit,
		      struct kc_v8_characters *out);

/*
 * Appends @string to @out as UTF-8, cut to a length that suffices for a name.
 * Returns false if @string cannot be read.
 */
bool kc_v8_text(struct kc_v8_memory *memory, u64 string, struct kc_buffer *out);

#endif
