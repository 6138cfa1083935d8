// SPDX-License-Identifier: GPL-2.0-only
/* Reads CPython's strings, bytes and attributes from a running process. */
#include "runtime/python/object.h"

#include "base/reader.h"

/* Offsets from the end of an object's PyObject header. */
#define TYPE_NAME 8
#define TYPE_BASIC_SIZE 16
#define TYPE_DICT_OFFSET 272
#define BYTES_DATA 16
#define DICT_KEYS 16
#define DICT_VALUES 24

/*
 * The bit fields "kind" (bytes per character), "compact" and "ascii" of
 * PyASCIIObject.state, once that is shifted so that "kind" starts at bit 0.
 */
#define STRING_KIND_MASK 7
#define STRING_COMPACT BIT(3)
#define STRING_ASCII BIT(4)

#define MAX_CHARACTERS 1024
#define MAX_ATTRIBUTES 256

/*
 * A dict's array of @count entries. The last two words of an entry are its key
 * and its value.
 */
struct keys {
	u64 entries, count;
	u32 entry_size;
};

u64 kc_py_word(const struct kc_py_vm *vm, u64 address)
{
	u64 word;

	return kc_process_read(vm->process, address, &word, sizeof(word)) ?
		       0 :
		       word;
}

static u64 type_of(const struct kc_py_vm *vm, u64 object)
{
	return kc_py_word(vm, object + vm->header - sizeof(u64));
}

const char *kc_py_type_name(const struct kc_py_vm *vm, u64 object,
			    char name[KC_PY_TYPE_NAME_BYTES])
{
	u64 type = type_of(vm, object);

	if (!type ||
	    kc_process_read(vm->process,
			    kc_py_word(vm, type + vm->header + TYPE_NAME), name,
			    KC_PY_TYPE_NAME_BYTES))
		name[0] = '\0';
	name[KC_PY_TYPE_NAME_BYTES - 1] = '\0';
	return name;
}

static void add_utf8(struct kc_buffer *out, u32 code)
{
	int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

	kc_buffer_add_byte(out,
			   more ? 0xff80 >> more | code >> 6 * more : code);
	while (more--)
		kc_buffer_add_byte(out, 0x80 | (code >> 6 * more & 0x3f));
}

bool kc_py_string(const struct kc_py_vm *vm, u64 object, struct kc_buffer *out)
{
	const struct kc_py_layout *layout = &vm->layout;
	u8 data[MAX_CHARACTERS * sizeof(u32)];
	struct {
		u64 length, hash;
		u32 state;
	} head;
	struct kc_reader in;
	u32 state, width;

	object += vm->header;
	if (kc_process_read(vm->process, object, &head, sizeof(head)))
		return false;
	state = head.state >> layout->string_kind;
	width = state & STRING_KIND_MASK;
	if (!(state & STRING_COMPACT) ||
	    (width != 1 && width != 2 && width != 4))
		return false;
	in = kc_reader_over(data,
			    min(head.length, (u64)MAX_CHARACTERS) * width);
	object += state & STRING_ASCII ? layout->ascii_data : layout->wide_data;
	if (in.left && kc_process_read(vm->process, object, data, in.left))
		return false;
	while (in.left)
		add_utf8(out, kc_read_uint(&in, width));
	return true;
}

bool kc_py_bytes(const struct kc_py_vm *vm, u64 object, size_t limit,
		 struct kc_buffer *out)
{
	u64 size = kc_py_word(vm, object + vm->header);

	return size <= limit &&
	       (!size ||
		!kc_process_read(vm->process, object + vm->header + BYTES_DATA,
				 kc_buffer_extend(out, size), size));
}

/*
 * Locates the entries of the PyDictKeysObject at @address, which follow its
 * hash table of indexes. The count is 0 if the object cannot be read.
 */
static struct keys read_keys(const struct kc_py_vm *vm, u64 address)
{
	u64 words[5];
	u8 log2_index_bytes, kind;

	if (kc_process_read(vm->process, address, words, sizeof(words)))
		return (struct keys){};
	if (vm->layout.attributes == KC_PY_AT_DICT_OFFSET)
		return (struct keys){
			address + 40 + words[1] * (words[1] > 0xff ? 2 : 1),
			words[4], 24
		};
	log2_index_bytes = words[1] >> 8;
	kind = words[1] >> 16;
	/* Only DICT_KEYS_GENERAL, kind 0, stores a hash in each entry. */
	return (struct keys){ address + 32 + BIT(log2_index_bytes % 64),
			      words[3], kind ? 16 : 24 };
}

static bool string_is(const struct kc_py_vm *vm, u64 object, const char *text)
{
	KC_BUFFER(actual);

	return kc_py_word(vm, object + vm->header) == strlen(text) &&
	       kc_py_string(vm, object, &actual) &&
	       !strcmp(kc_buffer_text(&actual), text);
}

/*
 * Returns the value for the key @name in the PyDictKeysObject at @address, or
 * 0. @values is the array of values of a split dict, or 0 if the entries hold
 * the values.
 */
static u64 look_up(const struct kc_py_vm *vm, u64 address, u64 values,
		   const char *name)
{
	struct keys keys = read_keys(vm, address);

	/* From 3.13 on, the array of values has a header. */
	if (values && vm->layout.attributes == KC_PY_VALUES_INLINE)
		values += sizeof(u64);
	for (u64 i = 0; i < min(keys.count, (u64)MAX_ATTRIBUTES); i++) {
		u64 value =
			keys.entries + (i + 1) * keys.entry_size - sizeof(u64);

		if (string_is(vm, kc_py_word(vm, value - sizeof(u64)), name))
			return kc_py_word(
				vm, values ? values + i * sizeof(u64) : value);
	}
	return 0;
}

u64 kc_py_attribute(const struct kc_py_vm *vm, u64 object, const char *name)
{
	const struct kc_py_layout *layout = &vm->layout;
	u64 type = type_of(vm, object) + vm->header;
	u64 slot = object - (layout->free_threaded ? 8 : 24);
	u64 dict, values = 0;

	if (layout->attributes == KC_PY_AT_DICT_OFFSET)
		slot = object + kc_py_word(vm, type + TYPE_DICT_OFFSET);
	dict = kc_py_word(vm, slot);
	if (layout->attributes == KC_PY_VALUES_BESIDE && !dict)
		values = kc_py_word(vm, slot - sizeof(u64));
	else if (layout->attributes == KC_PY_VALUES_TAGGED && dict & 1)
		values = dict + 1;
	else if (layout->attributes == KC_PY_VALUES_INLINE && !dict)
		values = object + kc_py_word(vm, type + TYPE_BASIC_SIZE);
	if (values)
		return look_up(vm, kc_py_word(vm, type + layout->shared_keys),
			       values, name);
	return look_up(vm, kc_py_word(vm, dict + vm->header + DICT_KEYS),
		       kc_py_word(vm, dict + vm->header + DICT_VALUES), name);
}
