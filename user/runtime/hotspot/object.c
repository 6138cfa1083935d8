// SPDX-License-Identifier: GPL-2.0-only
/* Decodes references, object headers, field tables and strings. */
#include "runtime/hotspot/object.h"

#include "base/java_names.h"

#define MAX_SUPERS 64
#define MAX_FIELDS 256
#define MAX_FIELD_BYTES BIT(16)
#define MAX_STRING_BYTES 65536
#define MARK_BYTES 8

/* The low bits of a mark word. */
enum {
	MARK_MONITOR = 2,
	MARK_FORWARDED = 3,
	MARK_TAG = 3,
};

/* Before JDK 21, InstanceKlass::_fields has six 16-bit words for each field. */
enum {
	OLD_NAME = 1,
	OLD_OFFSET_LOW = 4,
	OLD_OFFSET_HIGH,
	OLD_WORDS
};
#define OLD_OFFSET_SHIFT 2
/*
 * In InstanceKlass::_fieldinfo_stream, each of these field flags means that one
 * more number follows in the field's entry.
 */
#define FIELD_EXTRAS (BIT(0) | BIT(2) | BIT(4))

static u64 find_gc_counter(const struct kc_jvm *vm, struct kc_mapping *libjvm,
			   bool is_shenandoah)
{
	if (is_shenandoah)
		return kc_process_symbol(vm->process, libjvm,
					 KC_JVM_GC_ID_SYMBOL);
	return kc_jvm_static(vm, JVM_JAVA_HEAP) +
	       kc_jvm_at(vm, JVM_COLLECTIONS);
}

void kc_jvm_objects_init(struct kc_jvm_objects *objects,
			 const struct kc_jvm *vm, struct kc_mapping *libjvm,
			 const struct kc_jvm_flag flags[KC_FLAG_COUNT])
{
	const struct kc_jvm_flag *generational =
		&flags[KC_FLAG_GENERATIONAL_ZGC];
	const struct kc_jvm_flag *narrow = &flags[KC_FLAG_COMPRESSED_CLASSES];

	/*
	 * HotSpot removes a flag once its feature is always on, so a missing
	 * flag may mean true.
	 */
	*objects = (struct kc_jvm_objects){
		.vm = vm,
		.narrow_oops = flags[KC_FLAG_COMPRESSED_OOPS].value,
		.narrow_classes = narrow->value || !narrow->address,
		.compact_headers = flags[KC_FLAG_COMPACT_HEADERS].value,
		.shifted_pointers =
			flags[KC_FLAG_ZGC].value &&
			kc_jvm_has(vm, JVM_Z_SHIFTED_POINTERS) &&
			(generational->value || !generational->address),
		.has_monitor_table = flags[KC_FLAG_MONITOR_TABLE].value,
		.moves_concurrently = flags[KC_FLAG_ZGC].value ||
				      flags[KC_FLAG_SHENANDOAH].value,
		.gc_counter = find_gc_counter(vm, libjvm,
					      flags[KC_FLAG_SHENANDOAH].value),
	};
}

bool kc_jvm_no_gc_since(const struct kc_jvm_objects *objects,
			const struct kc_sample_view *sample)
{
	u32 then, now;

	return objects->gc_counter &&
	       kc_sample_read(sample, objects->gc_counter, &then,
			      sizeof(then)) &&
	       !kc_process_read(objects->vm->process, objects->gc_counter, &now,
				sizeof(now)) &&
	       then == now;
}

bool kc_jvm_in_gc_pause(const struct kc_jvm_objects *objects)
{
	const struct kc_jvm *vm = objects->vm;

	return kc_jvm_get(vm, kc_jvm_static(vm, JVM_JAVA_HEAP), JVM_IN_PAUSE);
}

bool kc_jvm_is_forwarded(const struct kc_jvm_objects *objects, u64 object)
{
	return (kc_jvm_pointer(objects->vm, object) & MARK_TAG) ==
	       MARK_FORWARDED;
}

bool kc_jvm_has_monitor(const struct kc_jvm_objects *objects, u64 object,
			u64 monitor)
{
	u64 mark = kc_jvm_pointer(objects->vm, object);

	if (objects->has_monitor_table)
		return (mark & MARK_TAG) == MARK_MONITOR;
	return mark == (monitor | MARK_MONITOR);
}

static u64 widen(const struct kc_jvm *vm, u64 narrow, enum kc_jvm_field base,
		 enum kc_jvm_field shift)
{
	if (!narrow)
		return 0;
	return kc_jvm_static(vm, base) +
	       (narrow << (kc_jvm_static(vm, shift) & 31));
}

u64 kc_jvm_decode_root(const struct kc_jvm_objects *objects, u64 word)
{
	if (!objects->shifted_pointers)
		return word;
	if (objects->vm->isa == &kc_isa_arm64)
		return word >> 16;
	/*
	 * In a ZGC pointer on x86-64, one of the colour bits 12 to 15 is set,
	 * and the address begins just above that bit.
	 */
	return word >> (12 + __builtin_ffs(word >> 12 & 0xf));
}

u64 kc_jvm_decode_reference(const struct kc_jvm_objects *objects, u64 word)
{
	if (!objects->narrow_oops)
		return kc_jvm_decode_root(objects, word);
	return widen(objects->vm, (u32)word, JVM_OOP_BASE, JVM_OOP_SHIFT);
}

u64 kc_jvm_root(const struct kc_jvm_objects *objects, u64 address)
{
	return kc_jvm_decode_root(objects,
				  kc_jvm_pointer(objects->vm, address));
}

u64 kc_jvm_reference(const struct kc_jvm_objects *objects, u64 address)
{
	size_t size = objects->narrow_oops ? sizeof(u32) : sizeof(u64);

	return kc_jvm_decode_reference(objects, kc_jvm_number(objects->vm,
							      address, size));
}

u64 kc_jvm_class_of(const struct kc_jvm_objects *objects, u64 object)
{
	const struct kc_jvm *vm = objects->vm;
	u64 narrow;

	if (objects->compact_headers)
		narrow = kc_jvm_pointer(vm, object) >>
			 (kc_jvm_at(vm, JVM_MARK_CLASS_SHIFT) & 63);
	else if (objects->narrow_classes)
		narrow = kc_jvm_number(vm, object + MARK_BYTES, sizeof(u32));
	else
		return kc_jvm_pointer(vm, object + MARK_BYTES);
	return widen(vm, narrow, JVM_CLASS_BASE, JVM_CLASS_SHIFT);
}

u64 kc_jvm_ancestor(const struct kc_jvm *vm, u64 class, const char *name)
{
	KC_BUFFER(text);

	for (size_t i = 0; class && i < MAX_SUPERS; i++) {
		text.size = 0;
		if (!kc_jvm_symbol(vm, kc_jvm_get(vm, class, JVM_CLASS_NAME),
				   &text))
			break;
		if (!strcmp(kc_buffer_text(&text), name))
			return class;
		class = kc_jvm_get(vm, class, JVM_CLASS_SUPER);
	}
	return 0;
}

struct field {
	u32 name, offset;
};

static struct field next_old_field(struct kc_reader *table)
{
	u32 words[OLD_WORDS];

	for (size_t i = 0; i < OLD_WORDS; i++)
		words[i] = kc_read_u16(table);
	return (struct field){ words[OLD_NAME], (words[OLD_OFFSET_HIGH] << 16 |
						 words[OLD_OFFSET_LOW]) >>
							OLD_OFFSET_SHIFT };
}

static struct field next_streamed_field(const struct kc_jvm *vm,
					struct kc_reader *table)
{
	struct field field;

	field.name = kc_jvm_unpack(vm, table);
	kc_jvm_unpack(vm, table); /* skip the signature */
	field.offset = kc_jvm_unpack(vm, table);
	kc_jvm_unpack(vm, table); /* skip the access flags */
	for (u32 extras = kc_jvm_unpack(vm, table) & FIELD_EXTRAS; extras;
	     extras &= extras - 1)
		kc_jvm_unpack(vm, table);
	return field;
}

u32 kc_jvm_field_offset(const struct kc_jvm *vm, u64 class, const char *name)
{
	bool streamed = kc_jvm_has(vm, JVM_CLASS_FIELD_STREAM);
	u64 array = kc_jvm_get(vm, class, JVM_CLASS_FIELDS);
	u64 pool = kc_jvm_get(vm, class, JVM_CLASS_POOL);
	u64 length = kc_jvm_get(vm, array, JVM_ARRAY_LENGTH);
	u64 count = kc_jvm_get(vm, class, JVM_CLASS_FIELD_COUNT);
	struct kc_reader table;
	KC_BUFFER(bytes);
	KC_BUFFER(text);

	kc_jvm_bytes(vm, array + kc_jvm_at(vm, JVM_ARRAY_DATA),
		     streamed ? length : length * sizeof(u16), MAX_FIELD_BYTES,
		     &bytes);
	table = kc_reader_over(bytes.bytes, bytes.size);
	if (streamed) {
		count = kc_jvm_unpack(vm, &table);
		kc_jvm_unpack(vm, &table); /* the number of injected fields */
	}
	for (size_t i = 0; i < count && i < MAX_FIELDS && table.left; i++) {
		struct field field = streamed ?
					     next_streamed_field(vm, &table) :
					     next_old_field(&table);

		text.size = 0;
		if (kc_jvm_pool_symbol(vm, pool, field.name, &text) &&
		    !strcmp(kc_buffer_text(&text), name))
			return field.offset;
	}
	return 0;
}

static bool is_string(struct kc_jvm_objects *objects, u64 object)
{
	const struct kc_jvm *vm = objects->vm;
	u64 class = kc_jvm_class_of(objects, object);

	if (!objects->string_class &&
	    kc_jvm_ancestor(vm, class, "java/lang/String")) {
		objects->string_class = class;
		objects->string_value = kc_jvm_field_offset(vm, class, "value");
		objects->string_coder = kc_jvm_field_offset(vm, class, "coder");
	}
	return class && class == objects->string_class;
}

u32 kc_jvm_length_offset(const struct kc_jvm_objects *objects)
{
	if (objects->compact_headers)
		return MARK_BYTES;
	return MARK_BYTES +
	       (objects->narrow_classes ? sizeof(u32) : sizeof(u64));
}

/*
 * Appends the elements of @array, which must be a char[] if @wide is true, and
 * a byte[] otherwise.
 */
static bool read_array(const struct kc_jvm_objects *objects, u64 array,
		       bool wide, struct kc_buffer *out)
{
	const struct kc_jvm *vm = objects->vm;
	/*
	 * The layout helper's bytes, from the top: a tag, the header's size,
	 * the element type, and log2 of the element's size.
	 */
	u32 shape = kc_jvm_get(vm, kc_jvm_class_of(objects, array),
			       JVM_CLASS_SHAPE);
	u64 length = kc_jvm_number(vm, array + kc_jvm_length_offset(objects),
				   sizeof(u32));

	return shape >> 30 == 3 && (shape & 0xff) == wide &&
	       kc_jvm_bytes(vm, array + (shape >> 16 & 0xff), length << wide,
			    MAX_STRING_BYTES, out);
}

bool kc_jvm_string(struct kc_jvm_objects *objects, u64 object,
		   struct kc_buffer *out)
{
	KC_BUFFER(units);
	bool has_chars;
	u64 array;

	if (!is_string(objects, object))
		return false;
	array = kc_jvm_reference(objects, object + objects->string_value);
	has_chars = !objects->string_coder;
	if (!read_array(objects, array, has_chars, &units))
		return false;
	kc_jvm_add_units(
		out, units.bytes, units.size,
		has_chars || kc_jvm_number(objects->vm,
					   object + objects->string_coder, 1) ?
			sizeof(u16) :
			sizeof(u8));
	return true;
}
