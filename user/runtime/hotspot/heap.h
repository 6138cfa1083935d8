/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reads the Java objects that make up a virtual thread, either from the live
 * JVM or from a sample. A sample has only the objects that the kernel module
 * copied while it took the sample; mounted.h says which. A read that fails
 * returns 0 or no bytes.
 */
#ifndef KC_RUNTIME_HOTSPOT_HEAP_H
#define KC_RUNTIME_HOTSPOT_HEAP_H

#include "runtime/hotspot/virtual_layout.h"

#define KC_JVM_MAX_NAME_BYTES 256 /* longer thread names are truncated */

struct kc_jvm_heap {
	const struct kc_jvm_virtual_layout *layout;
	const struct kc_sample_view *sample; /* NULL for the live JVM */
	/* Set when a number, field or reference cannot be read. */
	bool has_failed;
	struct kc_buffer *scratch; /* for kc_jvm_heap_bytes() in the live JVM */
	/*
	 * The number of reads so far, as a measure of cost. A long read, as of
	 * a thread's stack, counts as several, since its frames must also be
	 * unwound.
	 */
	u32 reads;
};

static inline size_t
kc_jvm_reference_bytes(const struct kc_jvm_virtual_layout *layout)
{
	return layout->objects->narrow_oops ? sizeof(u32) : sizeof(u64);
}

/* Returns the address in the reference @word, which may be compressed. */
static inline u64 kc_jvm_widen(const struct kc_jvm_virtual_layout *layout,
			       u64 word)
{
	return word && layout->objects->narrow_oops ?
		       layout->base + (word << layout->shift) :
		       word;
}

/* Reads the unsigned number of @size bytes, at most 8, at @address. */
u64 kc_jvm_heap_number(struct kc_jvm_heap *heap, u64 address, size_t size);
/*
 * The next two read @field of @object: as a number of @size bytes, or as a
 * reference, which is returned as an address. Both fail if @object is 0.
 */
u64 kc_jvm_heap_field(struct kc_jvm_heap *heap, u64 object,
		      enum kc_java_field field, size_t size);
u64 kc_jvm_heap_reference(struct kc_jvm_heap *heap, u64 object,
			  enum kc_java_field field);
/* Returns the number of elements in @array, or 0 if @array is 0. */
u64 kc_jvm_heap_length(struct kc_jvm_heap *heap, u64 array);
/*
 * Returns the @size bytes at @address, or fewer if the sample's copy ends
 * sooner. The bytes are valid until the next call.
 */
struct kc_reader kc_jvm_heap_bytes(struct kc_jvm_heap *heap, u64 address,
				   size_t size);
/* Appends the name of the java.lang.Thread at @thread, as UTF-8. */
void kc_jvm_heap_thread_name(struct kc_jvm_heap *heap, u64 thread,
			     struct kc_buffer *out);

#endif
