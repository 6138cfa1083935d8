// SPDX-License-Identifier: GPL-2.0-only
/* Reads the fields, types, byte arrays and strings of V8's heap. */
#include "runtime/v8/object.h"

#include "base/text.h"

#define MAP_INSTANCE_TYPE 12
#define NO_TYPE UINT32_MAX
#define MAX_ARRAY_BYTES BIT(22)
#define MAX_NAME_CHARACTERS 1024
#define MAX_STRING_PARTS 256

/* A string's instance type is made of these bits. */
enum {
	SEQUENTIAL,
	CONS,
	EXTERNAL,
	SLICED,
	THIN = 5,
	REPRESENTATION = 7,
	ONE_BYTE = 8,
	/* An external string whose data only its C++ resource can locate. */
	UNCACHED = 16,
	STRING_TYPES = 128,
};

/*
 * Offsets in a string. The meaning of the two fields after the length depends
 * on the string's representation.
 */
#define STRING_LENGTH 12
#define STRING_FIRST 16
#define STRING_SECOND 24

/* A range of characters in a string. */
struct part {
	u64 string;
	u32 start, length;
};

void kc_v8_refresh(struct kc_v8_memory *memory)
{
	memset(memory->addresses, 0, sizeof(memory->addresses));
}

/*
 * Returns the @size-byte integer at @offset in @object, or 0. The integer is
 * read through a cache of blocks, and must be aligned to @size, so that it lies
 * in one block.
 */
static u64 number_at(struct kc_v8_memory *memory, u64 object, u64 offset,
		     size_t size)
{
	const size_t block_size = sizeof(*memory->blocks);
	u64 address = object - KC_V8_TAG + offset, value = 0;
	u64 start = address - address % block_size;
	size_t slot = kc_hash_u64(start) % KC_V8_BLOCKS;

	if (!kc_v8_is_pointer(object) || !start || address % size)
		return 0;
	if (memory->addresses[slot] != start) {
		memory->addresses[slot] = start;
		if (kc_process_read(memory->process, start,
				    memory->blocks[slot], block_size))
			memset(memory->blocks[slot], 0, block_size);
	}
	memcpy(&value, memory->blocks[slot] + (address - start), size);
	return value;
}

u64 kc_v8_field(struct kc_v8_memory *memory, u64 object, u64 offset)
{
	return number_at(memory, object, offset, sizeof(u64));
}

u32 kc_v8_u32(struct kc_v8_memory *memory, u64 object, u64 offset)
{
	return number_at(memory, object, offset, sizeof(u32));
}

/*
 * Returns the instance type of @object, or NO_TYPE if it is no valid object. An
 * object begins with a pointer to its Map. The Map's own Map, the meta map,
 * must point to itself, which random data is unlikely to do.
 */
static u32 type_of(struct kc_v8_memory *memory, u64 object)
{
	u64 map = kc_v8_field(memory, object, 0);
	u64 meta_map = kc_v8_field(memory, map, 0);

	if (!meta_map || kc_v8_field(memory, meta_map, 0) != meta_map)
		return NO_TYPE;
	return number_at(memory, map, MAP_INSTANCE_TYPE, sizeof(u16));
}

bool kc_v8_is(struct kc_v8_memory *memory, u64 object, enum kc_v8_type type)
{
	return type_of(memory, object) == memory->layout.types[type];
}

bool kc_v8_is_string(struct kc_v8_memory *memory, u64 object)
{
	return type_of(memory, object) < STRING_TYPES;
}

void kc_v8_bytes(struct kc_v8_memory *memory, u64 array, u64 offset,
		 struct kc_buffer *out)
{
	u64 word = kc_v8_field(memory, array, KC_V8_ARRAY_LENGTH);
	size_t length = word >> 32;

	out->size = 0;
	/*
	 * V8 stores "undefined" for a missing array. That object has a NaN in
	 * the place of the length, and so fails this test.
	 */
	if ((u32)word || !length || length > MAX_ARRAY_BYTES)
		return;
	if (kc_process_read(memory->process, array - KC_V8_TAG + offset,
			    kc_buffer_extend(out, length), length))
		out->size = 0;
}

static bool add_flat(struct kc_v8_memory *memory, const struct part *part,
		     u32 type, struct kc_v8_characters *out)
{
	size_t width = type & ONE_BYTE ? 1 : 2;
	u64 data = part->string - KC_V8_TAG + STRING_FIRST;
	u16 *added;

	if ((type & REPRESENTATION) == EXTERNAL)
		data = kc_v8_field(memory, part->string, STRING_SECOND);
	kc_vec_reserve(out, out->count + part->length);
	added = out->items + out->count;
	if (type & UNCACHED ||
	    kc_process_read(memory->process, data + part->start * width, added,
			    part->length * width))
		return false;
	for (size_t i = part->length; width == 1 && i--;)
		added[i] = ((u8 *)added)[i];
	out->count += part->length;
	return true;
}

/*
 * @part is in a ConsString, the concatenation of two strings. Narrows @part to
 * its characters in the first string, and returns the part that is in the
 * second.
 */
static struct part split(struct kc_v8_memory *memory, struct part *part)
{
	u64 first = kc_v8_field(memory, part->string, STRING_FIRST);
	u32 length = kc_v8_u32(memory, first, STRING_LENGTH);
	u32 skipped = min(part->start, length);
	u32 taken = min(part->length, length - skipped);
	struct part rest = { kc_v8_field(memory, part->string, STRING_SECOND),
			     part->start - skipped, part->length - taken };

	*part = (struct part){ first, skipped, taken };
	return rest;
}

bool kc_v8_characters(struct kc_v8_memory *memory, u64 string, u32 limit,
		      struct kc_v8_characters *out)
{
	struct part parts[MAX_STRING_PARTS + 1];
	size_t count = 1;

	parts[0] = (struct part){
		string, 0, min(limit, kc_v8_u32(memory, string, STRING_LENGTH))
	};
	out->count = 0;
	for (int i = 0; count && i < MAX_STRING_PARTS; i++) {
		struct part part = parts[--count];
		u32 type = type_of(memory, part.string);
		u32 representation = type & REPRESENTATION;

		if (type >= STRING_TYPES)
			return false;
		if (representation == CONS) {
			parts[count++] = split(memory, &part);
		} else if (representation == SLICED || representation == THIN) {
			if (representation == SLICED)
				part.start += kc_v8_smi(memory, part.string,
							STRING_SECOND);
			part.string =
				kc_v8_field(memory, part.string, STRING_FIRST);
		} else if (add_flat(memory, &part, type, out)) {
			continue;
		} else {
			return false;
		}
		parts[count++] = part;
	}
	return !count;
}

bool kc_v8_text(struct kc_v8_memory *memory, u64 string, struct kc_buffer *out)
{
	struct kc_v8_characters units = {};
	bool ok = kc_v8_characters(memory, string, MAX_NAME_CHARACTERS, &units);

	for (size_t i = 0; ok && i < units.count; i++) {
		u32 code = units.items[i];

		/* Join a pair of surrogates. */
		if ((code & 0xfc00) == 0xd800 && i + 1 < units.count &&
		    (units.items[i + 1] & 0xfc00) == 0xdc00)
			code = BIT(16) + ((code & 0x3ff) << 10) +
			       (units.items[++i] & 0x3ff);
		kc_text_encode(out, code ?: ' ');
	}
	kc_vec_free(&units);
	return ok;
}
