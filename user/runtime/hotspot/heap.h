/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reads the objects of a virtual thread, either from what a sample's pointer
 * chain has copied, or from the live JVM. What cannot be read is 0 or empty.
 */
#ifndef KC_RUNTIME_HOTSPOT_HEAP_H
#define KC_RUNTIME_HOTSPOT_HEAP_H

#include "runtime/hotspot/virtual_layout.h"

#define KC_JVM_MAX_NAME_BYTES 256 /* longer names of threads are cut */

struct kc_jvm_heap {
	const struct kc_jvm_virtual_layout *layout;
	const struct kc_sample_view *sample; /* NULL for the live JVM */
	bool has_failed;		     /* set by a read that fails */
	struct kc_buffer *scratch; /* for kc_jvm_heap_bytes() in the live JVM */
	/* The cost so far. A long read counts as several, for its frames. */
	u32 reads;
};

static inline size_t
kc_jvm_reference_bytes(const struct kc_jvm_virtual_layout *layout)
{
	return layout->objects->narrow_oops ? sizeof(u32) : sizeof(u64);
}

/* The address that the reference @word stands for. */
static inline u64 kc_jvm_widen(const struct kc_jvm_virtual_layout *layout,
			       u64 word)
{
	return word && layout->objects->narrow_oops ?
		       layout->base + (word << layout->shift) :
		       word;
}

u64 kc_jvm_heap_number(struct kc_jvm_heap *heap, u64 address, size_t size);
/* These two fail if @object is 0. */
u64 kc_jvm_heap_field(struct kc_jvm_heap *heap, u64 object,
		      enum kc_java_field field, size_t size);
u64 kc_jvm_heap_reference(struct kc_jvm_heap *heap, u64 object,
			  enum kc_java_field field);
u64 kc_jvm_heap_length(struct kc_jvm_heap *heap, u64 array);
/*
 * Returns the @size bytes at @address, or the first of them if a sample has no
 * more. They are valid until the next call.
 */
struct kc_reader kc_jvm_heap_bytes(struct kc_jvm_heap *heap, u64 address,
				   size_t size);
/* Appends the name of the java.lang.Thread at @thread, as UTF-8. */
void kc_jvm_heap_thread_name(struct kc_jvm_heap *heap, u64 thread,
			     struct kc_buffer *out);

#endif
