// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds CodeBlobs in the JVM's code heaps, decodes their headers, and caches
 * them.
 */
#include "runtime/hotspot/code.h"

#include <errno.h>

#define FREE_SEGMENT 0xff
/*
 * The most reads of a segment map in one search for the start of a blob. This
 * is enough for a blob of 8 MB.
 */
#define MAX_MAP_READS 512
#define MAX_BLOB_BYTES BIT(26)
#define MAX_FRAME_WORDS BIT(20)

static bool add_heap(struct kc_jvm_code *code, const struct kc_jvm *vm, u64 at)
{
	u64 memory = at + kc_jvm_at(vm, JVM_HEAP_MEMORY);
	u64 map = at + kc_jvm_at(vm, JVM_HEAP_SEGMENT_MAP);
	struct kc_code_heap heap = {
		.span = { kc_jvm_get(vm, memory, JVM_SPACE_LOW),
			  kc_jvm_get(vm, memory, JVM_SPACE_HIGH) },
		.segment_map = kc_jvm_get(vm, map, JVM_SPACE_LOW),
		.segment_shift = kc_jvm_get(vm, at, JVM_HEAP_SEGMENT_SHIFT),
	};

	if (!heap.span.begin || heap.span.end <= heap.span.begin ||
	    heap.segment_shift > 16)
		return false;
	code->heaps[code->heap_count++] = heap;
	code->span.begin = min(code->span.begin, heap.span.begin);
	code->span.end = max(code->span.end, heap.span.end);
	return true;
}

bool kc_jvm_code_open(struct kc_jvm_code *code, const struct kc_jvm *vm)
{
	u64 heaps = kc_jvm_static(vm, JVM_HEAPS), count, list;

	code->heap_count = 0;
	code->span = (struct kc_jvm_span){ .begin = UINT64_MAX };
	if (kc_jvm_has(vm, JVM_ONLY_HEAP))
		return add_heap(code, vm, heaps);
	count = kc_jvm_get(vm, heaps, JVM_LIST_LENGTH);
	list = kc_jvm_get(vm, heaps, JVM_LIST_DATA);
	if (!count || count > KC_JVM_MAX_HEAPS)
		return false;
	for (size_t i = 0; i < count; i++)
		if (!add_heap(code, vm,
			      kc_jvm_pointer(vm, list + i * sizeof(u64))))
			return false;
	return true;
}

/*
 * Each byte of a segment map says how many segments to step back towards the
 * start of the block.
 */
static u64 block_in(const struct kc_jvm *vm, const struct kc_code_heap *heap,
		    u64 pc)
{
	u64 segment = (pc - heap->span.begin) >> heap->segment_shift;
	struct kc_jvm_copy map;

	for (size_t reads = 0; reads < MAX_MAP_READS; reads++) {
		u64 first = segment - min(segment, sizeof(map.bytes) - 1);

		if (kc_jvm_fetch(vm, heap->segment_map + first,
				 segment - first + 1, &map))
			return 0;
		while (segment >= first) {
			u8 back = map.bytes[segment - first];

			if (!back)
				return heap->span.begin +
				       (segment << heap->segment_shift);
			if (back == FREE_SEGMENT || back > segment)
				return 0;
			segment -= back;
		}
	}
	return 0;
}

static u64 block_at(const struct kc_jvm_code *code, const struct kc_jvm *vm,
		    u64 pc)
{
	for (size_t i = 0; i < code->heap_count; i++)
		if (kc_span_has(code->heaps[i].span, pc))
			return block_in(vm, &code->heaps[i], pc);
	return 0;
}

/*
 * The address in a field, which is a pointer in some releases and an offset
 * from @base in others.
 */
static u64 field_address(const struct kc_jvm *vm,
			 const struct kc_jvm_copy *blob,
			 enum kc_jvm_field field, u64 base)
{
	if (vm->layout.fields[field].width == sizeof(u64))
		base = 0;
	return base + kc_jvm_field(vm, blob, field);
}

static struct kc_jvm_span metadata_of(const struct kc_jvm *vm,
				      const struct kc_jvm_copy *blob, u64 start,
				      const struct kc_blob_header *header)
{
	u64 offset = kc_jvm_field(vm, blob, JVM_NMETHOD_METADATA);
	u64 mutable = kc_jvm_field(vm, blob, JVM_BLOB_MUTABLE);

	if (kc_jvm_has(vm, JVM_BLOB_MUTABLE))
		return (struct kc_jvm_span){
			mutable + offset,
			field_address(vm, blob, JVM_BLOB_MUTABLE_LENGTH,
				      mutable)
		};
	if (kc_jvm_has(vm, JVM_NMETHOD_IMMUTABLE))
		return (struct kc_jvm_span){
			header->code.end + offset,
			field_address(vm, blob, JVM_BLOB_LENGTH, start)
		};
	return (struct kc_jvm_span){ start + offset, header->scopes.begin };
}

static void decode_method(const struct kc_jvm *vm,
			  const struct kc_jvm_copy *blob, u64 start,
			  struct kc_blob_header *header)
{
	u64 data = kc_jvm_has(vm, JVM_NMETHOD_IMMUTABLE) ?
			   kc_jvm_field(vm, blob, JVM_NMETHOD_IMMUTABLE) :
			   start;

	header->method = kc_jvm_field(vm, blob, JVM_NMETHOD_METHOD);
	header->compile_id = kc_jvm_field(vm, blob, JVM_NMETHOD_ID);
	header->tier = kc_jvm_field(vm, blob, JVM_NMETHOD_TIER);
	header->stubs = field_address(vm, blob, JVM_NMETHOD_STUBS, start);
	header->deopt_handlers[0] =
		field_address(vm, blob, JVM_NMETHOD_DEOPT, start);
	header->deopt_handlers[1] =
		field_address(vm, blob, JVM_NMETHOD_DEOPT_HANDLE, start);
	header->original_pc_offset =
		kc_jvm_signed_field(vm, blob, JVM_NMETHOD_ORIGINAL_PC);
	header->pcs.begin = field_address(vm, blob, JVM_NMETHOD_PCS, data);
	header->pcs.end = field_address(vm, blob, JVM_NMETHOD_PCS_END, data);
	header->scopes.begin =
		field_address(vm, blob, JVM_NMETHOD_SCOPES, data);
	header->scopes.end =
		field_address(vm, blob, JVM_NMETHOD_SCOPES_END, data);
	header->metadata = metadata_of(vm, blob, start, header);
}

static void decode_header(const struct kc_jvm *vm,
			  const struct kc_jvm_copy *blob, u64 start,
			  enum kc_blob_kind kind, struct kc_blob_header *header)
{
	s64 complete = kc_jvm_signed_field(vm, blob, JVM_BLOB_FRAME_COMPLETE);
	u64 words = kc_jvm_field(vm, blob, JVM_BLOB_FRAME_WORDS);

	*header = (struct kc_blob_header){
		.name = kc_jvm_field(vm, blob, JVM_BLOB_NAME),
		.code = { field_address(vm, blob, JVM_BLOB_CODE, start),
			  field_address(vm, blob, JVM_BLOB_DATA, start) },
	};
	if (complete >= 0)
		header->frame_complete = header->code.begin + complete;
	if (words >= 2 && words <= MAX_FRAME_WORDS)
		header->frame_bytes = words * sizeof(u64);
	if (kind == KC_BLOB_COMPILED || kind == KC_BLOB_WRAPPER)
		decode_method(vm, blob, start, header);
}

/*
 * Copies the start of the blob in the HeapBlock at @block, normally with one
 * read. Returns -ENOENT if the block is free.
 */
static int fetch_blob(const struct kc_jvm *vm, u64 block,
		      struct kc_jvm_copy *blob)
{
	u64 skip = kc_jvm_at(vm, JVM_BLOCK_SIZE);
	int err = kc_jvm_fetch(vm, block,
			       skip + kc_jvm_at(vm, JVM_NMETHOD_SIZE), blob);

	/*
	 * The header of a stub is smaller than that of an nmethod, so the first
	 * read may have run past the end of the heap.
	 */
	if (err == -EFAULT)
		err = kc_jvm_fetch(vm, block,
				   skip + kc_jvm_at(vm, JVM_BLOB_SIZE), blob);
	if (err)
		return err;
	if (skip > blob->size || !kc_jvm_field(vm, blob, JVM_BLOCK_USED))
		return -ENOENT;
	blob->size -= skip;
	memmove(blob->bytes, blob->bytes + skip, blob->size);
	return 0;
}

static bool is_unchanged(const struct kc_jvm *vm,
			 const struct kc_blob_range *known)
{
	u64 start = known->span.begin + kc_jvm_at(vm, JVM_BLOCK_SIZE);
	struct kc_blob_header header;
	struct kc_jvm_copy copy;
	int err = fetch_blob(vm, known->span.begin, &copy);

	/*
	 * A free block means that the blob is gone. Any other error is taken to
	 * mean that the JVM has exited. The cached blob is then kept, so that
	 * the JVM's last samples can still be unwound.
	 */
	if (err)
		return err != -ENOENT;
	decode_header(vm, &copy, start, known->blob->kind, &header);
	return !memcmp(&header, &known->blob->header, sizeof(header));
}

static bool classify(struct kc_jvm_code *code, const struct kc_jvm *vm,
		     u64 name, struct kc_blob *blob)
{
	KC_BUFFER(buffer);
	const char *text;

	blob->kind = KC_BLOB_COMPILED;
	if (name && name == code->compiled_name)
		return true;
	if (!kc_jvm_c_string(vm, name, &buffer))
		return false;
	text = kc_buffer_text(&buffer);
	if (!strcmp(text, "nmethod")) {
		code->compiled_name = name;
	} else if (!strcmp(text, "native nmethod")) {
		blob->kind = KC_BLOB_WRAPPER;
	} else if (!strcmp(text, "Interpreter")) {
		blob->kind = KC_BLOB_INTERPRETER;
	} else {
		blob->kind = KC_BLOB_STUB;
		blob->name = kc_strdup(text);
	}
	return true;
}

static void free_blob(struct kc_blob *blob)
{
	free(blob->name);
	free(blob->scopes);
	free(blob->in_frame);
	free(blob);
}

/*
 * Evicts the cached blobs that overlap @span, and returns the index in
 * @code->known at which a blob for @span belongs.
 */
static size_t evict(struct kc_jvm_code *code, struct kc_jvm_span span)
{
	struct kc_blob_range *all = code->known.items;
	size_t count = code->known.count;
	size_t last = kc_count_up_to(all, count, sizeof(*all), span.end - 1);
	size_t first = last;

	while (first && all[first - 1].span.end > span.begin)
		free_blob(all[--first].blob);
	if (first < last) {
		memmove(all + first, all + last, (count - last) * sizeof(*all));
		code->known.count -= last - first;
		code->replaced += last - first;
	}
	return first;
}

static void remember(struct kc_jvm_code *code, u64 block, struct kc_blob *blob)
{
	struct kc_jvm_span span = { block, blob->header.code.end };
	size_t at = evict(code, span);
	struct kc_blob_range *last = kc_vec_add(&code->known);
	struct kc_blob_range *slot = &code->known.items[at];

	memmove(slot + 1, slot, (last - slot) * sizeof(*slot));
	*slot = (struct kc_blob_range){ span, blob };
	blob->serial = ++code->last_serial;
	blob->tick = code->tick;
	blob->first_tick = code->tick;
	code->bytes += sizeof(*blob) + sizeof(*slot);
}

static struct kc_blob *learn(struct kc_jvm_code *code, const struct kc_jvm *vm,
			     u64 pc)
{
	u64 block = block_at(code, vm, pc);
	u64 start = block + kc_jvm_at(vm, JVM_BLOCK_SIZE);
	struct kc_jvm_copy copy;
	struct kc_jvm_span span;
	struct kc_blob *blob;

	if (!block || fetch_blob(vm, block, &copy))
		return NULL;
	blob = kc_new(struct kc_blob);
	if (classify(code, vm, kc_jvm_field(vm, &copy, JVM_BLOB_NAME), blob))
		decode_header(vm, &copy, start, blob->kind, &blob->header);
	span = blob->header.code;
	if (span.begin < start || pc < span.begin || pc >= span.end ||
	    span.end - block > MAX_BLOB_BYTES) {
		free_blob(blob);
		return NULL;
	}
	remember(code, block, blob);
	return blob;
}

struct kc_blob *kc_jvm_blob_at(struct kc_jvm_code *code,
			       const struct kc_jvm *vm, u64 pc)
{
	struct kc_blob_range *all = code->known.items;
	size_t begun = kc_count_up_to(all, code->known.count, sizeof(*all), pc);
	struct kc_blob *blob;

	if (!begun || pc >= all[begun - 1].span.end)
		return learn(code, vm, pc);
	blob = all[begun - 1].blob;
	if (blob->tick != code->tick && !is_unchanged(vm, &all[begun - 1])) {
		evict(code, all[begun - 1].span);
		return learn(code, vm, pc);
	}
	blob->tick = code->tick;
	return pc >= blob->header.code.begin ? blob : NULL;
}

void kc_jvm_code_clear(struct kc_jvm_code *code)
{
	kc_vec_for_each(known, &code->known)
		free_blob(known->blob);
	kc_vec_free(&code->known);
	code->bytes = 0;
}
