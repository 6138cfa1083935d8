// SPDX-License-Identifier: GPL-2.0-only
/* Reads a compiled method's PcDescs, and decodes its inlined scopes. */
#include "runtime/hotspot/scope.h"

#define MAX_PART_BYTES BIT(22)

static bool read_part(const struct kc_jvm *vm, struct kc_jvm_span span,
		      struct kc_buffer *out)
{
	return kc_jvm_bytes(vm, span.begin, span.end - span.begin,
			    MAX_PART_BYTES, out);
}

static u32 int_at(const u8 *record, u64 offset)
{
	u32 value;

	memcpy(&value, record + offset, sizeof(value));
	return value;
}

/*
 * Copies the @count PcDescs at @record, except those that have no scope, such
 * as the sentinels at both ends.
 */
static void add_pcs(const struct kc_jvm *vm, struct kc_jvm_scopes *scopes,
		    const u8 *record, size_t count)
{
	scopes->pc_offsets = scopes->storage;
	scopes->positions = scopes->storage + count;
	for (; count--; record += kc_jvm_at(vm, JVM_PC_SIZE)) {
		u32 position = int_at(record, kc_jvm_at(vm, JVM_PC_SCOPE));

		scopes->pc_offsets[scopes->count] =
			int_at(record, kc_jvm_at(vm, JVM_PC_OFFSET));
		scopes->positions[scopes->count] = position;
		scopes->count += position != 0;
	}
}

static struct kc_reader keep(u8 *room, const struct kc_buffer *part)
{
	if (part->size)
		memcpy(room, part->bytes, part->size);
	return kc_reader_over(room, part->size);
}

static bool pcs_are_sane(const struct kc_jvm *vm)
{
	u64 size = kc_jvm_at(vm, JVM_PC_SIZE);

	return size >= 2 * sizeof(u32) &&
	       kc_jvm_at(vm, JVM_PC_OFFSET) <= size - sizeof(u32) &&
	       kc_jvm_at(vm, JVM_PC_SCOPE) <= size - sizeof(u32);
}

const struct kc_jvm_scopes *kc_jvm_scopes_of(struct kc_jvm_code *code,
					     const struct kc_jvm *vm,
					     struct kc_blob *blob)
{
	const struct kc_blob_header *header = &blob->header;
	struct kc_jvm_scopes *scopes = blob->scopes;
	KC_BUFFER(metadata);
	KC_BUFFER(stream);
	KC_BUFFER(pcs);
	size_t count, size;
	u8 *room;

	if (scopes || !pcs_are_sane(vm))
		return scopes;
	if (!read_part(vm, header->pcs, &pcs) ||
	    !read_part(vm, header->scopes, &stream) ||
	    !read_part(vm, header->metadata, &metadata)) {
		/*
		 * Count the bytes of a failed attempt in @code->bytes too.
		 * pc_cache.c stops its lookups once that count is too high, so
		 * the attempt cannot be repeated for ever.
		 */
		code->bytes += pcs.size + stream.size;
		return NULL;
	}
	count = pcs.size / kc_jvm_at(vm, JVM_PC_SIZE);
	size = sizeof(*scopes) + 2 * count * sizeof(u32) + stream.size +
	       metadata.size;
	scopes = kc_calloc(1, size);
	add_pcs(vm, scopes, pcs.bytes, count);
	room = (u8 *)(scopes->positions + count);
	scopes->stream = keep(room, &stream);
	scopes->metadata = keep(room + stream.size, &metadata);

	code->bytes += size;
	blob->scopes = scopes;
	return scopes;
}

bool kc_jvm_scope_at(const struct kc_jvm *vm,
		     const struct kc_jvm_scopes *scopes, u32 position,
		     struct kc_jvm_scope *scope)
{
	struct kc_reader stream = scopes->stream, metadata = scopes->metadata;
	u32 index;

	kc_read_bytes(&stream, position);
	scope->caller = kc_jvm_unpack(vm, &stream);
	index = kc_jvm_unpack(vm, &stream) - 1;
	scope->bci = kc_jvm_unpack(vm, &stream) - 1;
	kc_read_bytes(&metadata, index * sizeof(u64));
	scope->method = kc_read_u64(&metadata);
	/*
	 * A caller is written before its callee, so following the callers
	 * cannot loop.
	 */
	return !stream.failed && !metadata.failed && scope->caller < position;
}
