// SPDX-License-Identifier: GPL-2.0-only
/* Reads Java fields, arrays and thread names from a sample or a live JVM. */
#include "runtime/hotspot/heap.h"

#include "base/java_names.h"

#define BYTES_PER_READ 1024

u64 kc_jvm_heap_number(struct kc_jvm_heap *heap, u64 address, size_t size)
{
	struct kc_process *process = heap->layout->objects->vm->process;
	u64 value = 0;

	heap->reads++;
	if (heap->sample ? kc_sample_read(heap->sample, address, &value, size) :
			   !kc_process_read(process, address, &value, size))
		return value;
	heap->has_failed = true;
	return 0;
}

u64 kc_jvm_heap_field(struct kc_jvm_heap *heap, u64 object,
		      enum kc_java_field field, size_t size)
{
	u32 offset = heap->layout->offsets[field];

	if (object && offset)
		return kc_jvm_heap_number(heap, object + offset, size);
	heap->has_failed = true;
	return 0;
}

u64 kc_jvm_heap_reference(struct kc_jvm_heap *heap, u64 object,
			  enum kc_java_field field)
{
	size_t size = kc_jvm_reference_bytes(heap->layout);

	return kc_jvm_widen(heap->layout,
			    kc_jvm_heap_field(heap, object, field, size));
}

u64 kc_jvm_heap_length(struct kc_jvm_heap *heap, u64 array)
{
	u64 field = array + kc_jvm_length_offset(heap->layout->objects);

	return array ? kc_jvm_heap_number(heap, field, sizeof(u32)) : 0;
}

struct kc_reader kc_jvm_heap_bytes(struct kc_jvm_heap *heap, u64 address,
				   size_t size)
{
	const struct kc_range *range;
	u64 skip;

	heap->reads += 1 + size / BYTES_PER_READ;
	if (!heap->sample) {
		heap->scratch->size = 0;
		kc_jvm_bytes(heap->layout->objects->vm, address, size, SIZE_MAX,
			     heap->scratch);
		return kc_reader_over(heap->scratch->bytes,
				      heap->scratch->size);
	}
	range = kc_sample_find(heap->sample, address, 1);
	if (!range)
		return kc_reader_over(NULL, 0);
	skip = address - range->address;
	return kc_reader_over(range->bytes + skip,
			      min((u64)size, range->length - skip));
}

void kc_jvm_heap_thread_name(struct kc_jvm_heap *heap, u64 thread,
			     struct kc_buffer *out)
{
	u64 string = kc_jvm_heap_reference(heap, thread, JAVA_THREAD_NAME);
	bool is_wide = kc_jvm_heap_field(heap, string, JAVA_STRING_CODER, 1);
	u64 array = kc_jvm_heap_reference(heap, string, JAVA_STRING_VALUE);
	size_t size = min(kc_jvm_heap_length(heap, array),
			  (u64)KC_JVM_MAX_NAME_BYTES);
	struct kc_reader text = kc_jvm_heap_bytes(
		heap, array + heap->layout->offsets[JAVA_BYTES], size);

	if (size && text.left == size)
		kc_jvm_add_units(out, kc_read_bytes(&text, size), size,
				 is_wide ? sizeof(u16) : sizeof(u8));
}
