// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads a goroutine's pprof labels. To capture them in each sample, this file
 * adds steps to a pointer chain: a list of loads and copies that the kernel
 * module runs when it takes a sample. Go up to 1.23 keeps the labels in a map,
 * and later versions in a slice of key-value pairs.
 */
#include "runtime/go/labels.h"

#include "base/virtual_threads.h"

/* The most labels that are read: as many as one bucket of a Go map holds. */
#define MAX_LABELS 8
#define MAX_TEXT_BYTES 256
#define STRING_BYTES 16 /* a string's header: a pointer and a length */
/* log2 of the size of two string headers, a key's and a value's. */
#define PAIR_SHIFT 5
#define ALL_BYTES (MAX_LABELS << PAIR_SHIFT)
/*
 * The offsets of the pointer to the buckets in a map, and of the keys in a
 * bucket. A bucket has a byte of each key's hash, then the keys, and then the
 * values. An unused key is zeroed.
 */
#define MAP_BUCKETS 16
#define BUCKET_KEYS 8

void kc_go_chain_labels(const struct kc_go_layout *layout,
			struct kc_chain_spec *chain, u8 set)
{
	const u8 next = set + 1, end = set + 2, text = set + 3, text_end = set;
	u32 loop;

	if (layout->release->labels_are_map) {
		kc_chain_load(chain, next, set, 0, sizeof(u64));
		kc_chain_load(chain, next, next, MAP_BUCKETS, sizeof(u64));
		kc_chain_copy(chain, next, BUCKET_KEYS, ALL_BYTES,
			      KC_SLOT_ZERO);
		kc_chain_add(chain, next, next, 0, KC_SLOT_ZERO, BUCKET_KEYS);
		kc_chain_add(chain, end, next, 0, KC_SLOT_ZERO, ALL_BYTES);
	} else {
		kc_chain_load(chain, next, set, 0, sizeof(u64));
		kc_chain_load(chain, end, set, sizeof(u64), sizeof(u64));
		kc_chain_add(chain, end, end, PAIR_SHIFT, next, 0);
		kc_chain_copy(chain, next, 0, ALL_BYTES, end);
	}
	/*
	 * Loop over the string headers between the addresses @next and @end,
	 * and copy the text of each string.
	 */
	loop = kc_chain_jump(chain, KC_CHAIN_JUMP_EQ, next, end, 0);
	kc_chain_load(chain, text, next, 0, sizeof(u64));
	kc_chain_add(chain, next, next, 0, KC_SLOT_ZERO, STRING_BYTES);
	kc_chain_jump(chain, KC_CHAIN_JUMP_EQ, text, KC_SLOT_ZERO, loop);
	kc_chain_load(chain, text_end, next, -(s64)sizeof(u64), sizeof(u64));
	kc_chain_add(chain, text_end, text_end, 0, text, 0);
	kc_chain_copy(chain, text, 0, MAX_TEXT_BYTES, text_end);
	kc_chain_jump(chain, KC_CHAIN_JUMP_EQ, KC_SLOT_ZERO, KC_SLOT_ZERO,
		      loop);
	kc_chain_resolve_jump(chain, loop);
}

/*
 * Reads the string headers of the keys and values of the labels at @set into
 * @strings. Returns the number of keys, counting a map's unused keys, or 0 on
 * failure.
 */
static size_t read_headers(const struct kc_go_layout *layout,
			   struct kc_go_memory *memory, u64 set,
			   u64 strings[2 * MAX_LABELS][2])
{
	u64 first = kc_go_word(memory, set), count = MAX_LABELS;

	if (layout->release->labels_are_map)
		first = kc_go_word(memory, first + MAP_BUCKETS) + BUCKET_KEYS;
	else
		count = min(count, kc_go_word(memory, set + sizeof(u64)));
	return memory->read(memory, first, strings, count << PAIR_SHIFT) ?
		       count :
		       0;
}

/*
 * Moves the last label in @out, which is at offset @start, to its place by key
 * among the sorted labels that begin at offset @first.
 */
static void sort_last(struct kc_buffer *out, size_t first, size_t start)
{
	char pair[2 * (MAX_TEXT_BYTES + 1)], *all = (char *)out->bytes;
	size_t size = out->size - start, at = first;

	memcpy(pair, all + start, size);
	while (at < start && strcmp(all + at, pair) < 0) {
		at += strlen(all + at) + 1;
		at += strlen(all + at) + 1;
	}
	memmove(all + at + size, all + at, start - at);
	memcpy(all + at, pair, size);
}

/*
 * Appends a label's key to @out. Returns false if the key is empty or cannot be
 * read. The key "pinned" gets a prefix, because kcollect itself uses that key
 * to mark the waits of a pinned Java virtual thread, and reports would mistake
 * the goroutine for such a thread.
 */
static bool add_key(struct kc_go_memory *memory, const u64 header[2],
		    struct kc_buffer *out)
{
	static const char renamed[] = "label." KC_PINNED;
	size_t start = out->size;

	if (!kc_go_add_string(memory, header, MAX_TEXT_BYTES, out))
		return false;
	if (!strcmp((char *)out->bytes + start, KC_PINNED)) {
		out->size = start;
		kc_buffer_add(out, renamed, sizeof(renamed));
	}
	return out->bytes[start];
}

void kc_go_read_labels(const struct kc_go_layout *layout,
		       struct kc_go_memory *memory, u64 set,
		       struct kc_buffer *out)
{
	bool is_map = layout->release->labels_are_map;
	u64 strings[2 * MAX_LABELS][2];
	size_t count = set ? read_headers(layout, memory, set, strings) : 0;
	size_t first = out->size;

	for (size_t i = 0; i < count; i++) {
		const u64 *key = strings[is_map ? i : 2 * i];
		const u64 *value = strings[is_map ? MAX_LABELS + i : 2 * i + 1];
		size_t start = out->size;

		if (add_key(memory, key, out) &&
		    kc_go_add_string(memory, value, MAX_TEXT_BYTES, out))
			sort_last(out, first, start);
		else
			out->size = start;
	}
}
