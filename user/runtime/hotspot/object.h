/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reads objects in the Java heap. The garbage collector may move them at any
 * time, so check an object's class before trusting its fields. The functions
 * return 0 or false on failure.
 */
#ifndef KC_RUNTIME_HOTSPOT_OBJECT_H
#define KC_RUNTIME_HOTSPOT_OBJECT_H

#include "record/sample.h"
#include "runtime/hotspot/flags.h"

struct kc_jvm_objects {
	const struct kc_jvm *vm;
	bool narrow_oops, narrow_classes, compact_headers;
	/*
	 * True if a pointer's address is shifted left, to make room for the
	 * colour bits of generational ZGC.
	 */
	bool shifted_pointers;
	/*
	 * True if the JVM finds monitors through a table, so that a mark word
	 * does not point to its object's monitor.
	 */
	bool has_monitor_table;
	bool moves_concurrently; /* the GC moves objects outside its pauses */
	/* The address of a u32 that is incremented when a GC starts, or 0. */
	u64 gc_counter;

	u64 string_class;
	u32 string_value, string_coder;
};

void kc_jvm_objects_init(struct kc_jvm_objects *objects,
			 const struct kc_jvm *vm, struct kc_mapping *libjvm,
			 const struct kc_jvm_flag flags[KC_FLAG_COUNT]);

static inline u32 kc_jvm_gc_count(const struct kc_jvm_objects *objects)
{
	return kc_jvm_number(objects->vm, objects->gc_counter, sizeof(u32));
}

/*
 * Whether it is certain that no GC has started since @sample: the sample has a
 * copy of the GC counter, and the counter still has that value.
 */
bool kc_jvm_no_gc_since(const struct kc_jvm_objects *objects,
			const struct kc_sample_view *sample);
/*
 * Whether the JVM is in a GC pause now. During a pause, a reference may already
 * hold its object's new address before the object has been moved there.
 */
bool kc_jvm_in_gc_pause(const struct kc_jvm_objects *objects);

/*
 * Whether the mark word shows that @object is an old copy that a GC has left
 * behind.
 */
bool kc_jvm_is_forwarded(const struct kc_jvm_objects *objects, u64 object);
/* Whether the header of @object agrees that @monitor is its monitor. */
bool kc_jvm_has_monitor(const struct kc_jvm_objects *objects, u64 object,
			u64 monitor);

/* The object that a field at @address refers to. */
u64 kc_jvm_reference(const struct kc_jvm_objects *objects, u64 address);
/*
 * The object that a GC root at @address refers to. Such a slot is outside the
 * heap, and is never compressed.
 */
u64 kc_jvm_root(const struct kc_jvm_objects *objects, u64 address);

/*
 * As kc_jvm_reference() and kc_jvm_root(), for a @word that has already been
 * read from the field or slot.
 */
u64 kc_jvm_decode_reference(const struct kc_jvm_objects *objects, u64 word);
u64 kc_jvm_decode_root(const struct kc_jvm_objects *objects, u64 word);

u64 kc_jvm_class_of(const struct kc_jvm_objects *objects, u64 object);
/*
 * Returns the class called @name, such as "java/lang/Thread", among @class and
 * its superclasses.
 */
u64 kc_jvm_ancestor(const struct kc_jvm *vm, u64 class, const char *name);
/* The offset of the Java field @name, which @class itself must declare. */
u32 kc_jvm_field_offset(const struct kc_jvm *vm, u64 class, const char *name);

/* The offset of the length field in a Java array. */
u32 kc_jvm_length_offset(const struct kc_jvm_objects *objects);

/* If @object is a java.lang.String, appends its text to @out as UTF-8. */
bool kc_jvm_string(struct kc_jvm_objects *objects, u64 object,
		   struct kc_buffer *out);

#endif
