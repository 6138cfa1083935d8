/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reads a running JVM's structures, using the offsets of the fields that
 * layout.h lists. The JVM may change its memory at any time, so callers must
 * validate every value. A number that cannot be read is returned as 0.
 */
#ifndef KC_RUNTIME_HOTSPOT_VM_H
#define KC_RUNTIME_HOTSPOT_VM_H

#include "runtime/hotspot/layout.h"
#include "unwind/prologue/isa.h"

struct kc_jvm {
	struct kc_process *process;
	const struct kc_isa *isa;
	const struct kc_jvm_abi *abi;
	struct kc_jvm_layout layout;
	struct kc_jvm_quirks quirks;
};

/* The first bytes of a structure, copied by one read. */
struct kc_jvm_copy {
	size_t size;
	u8 bytes[512];
};

static inline bool kc_jvm_has(const struct kc_jvm *vm, enum kc_jvm_field field)
{
	return vm->layout.fields[field].width;
}

/*
 * The number that the layout has for @field: a field's offset, a static field's
 * address, a type's size or a constant's value.
 */
static inline u64 kc_jvm_at(const struct kc_jvm *vm, enum kc_jvm_field field)
{
	return vm->layout.fields[field].value;
}

/* Reads the unsigned integer of @size bytes, 8 at most, at @address. */
u64 kc_jvm_number(const struct kc_jvm *vm, u64 address, size_t size);
u64 kc_jvm_get(const struct kc_jvm *vm, u64 object, enum kc_jvm_field field);

static inline u64 kc_jvm_pointer(const struct kc_jvm *vm, u64 address)
{
	return kc_jvm_number(vm, address, sizeof(u64));
}

static inline u64 kc_jvm_static(const struct kc_jvm *vm,
				enum kc_jvm_field field)
{
	return kc_jvm_number(vm, kc_jvm_at(vm, field),
			     vm->layout.fields[field].width);
}

static inline unsigned int kc_jvm_release(const struct kc_jvm *vm)
{
	/*
	 * In JDK 8, the version field holds HotSpot's own version, 25, which
	 * would be mistaken for JDK 25. So JDK 8 is recognized by having a
	 * single code heap.
	 */
	return kc_jvm_has(vm, JVM_ONLY_HEAP) ? 8 :
					       kc_jvm_static(vm, JVM_VERSION);
}

/*
 * Reads @size bytes, or as many as fit in @copy. Fails as kc_process_read()
 * does.
 */
int kc_jvm_fetch(const struct kc_jvm *vm, u64 address, u64 size,
		 struct kc_jvm_copy *copy);
u64 kc_jvm_field(const struct kc_jvm *vm, const struct kc_jvm_copy *copy,
		 enum kc_jvm_field field);
s64 kc_jvm_signed_field(const struct kc_jvm *vm, const struct kc_jvm_copy *copy,
			enum kc_jvm_field field);

/*
 * These append to @out what they read from the JVM: @size raw bytes, a C
 * string, or the text of a Symbol. They return false on failure, and
 * kc_jvm_bytes() also fails if @size exceeds @limit.
 */
bool kc_jvm_bytes(const struct kc_jvm *vm, u64 address, u64 size, size_t limit,
		  struct kc_buffer *out);
bool kc_jvm_c_string(const struct kc_jvm *vm, u64 address,
		     struct kc_buffer *out);
bool kc_jvm_symbol(const struct kc_jvm *vm, u64 symbol, struct kc_buffer *out);
/* Appends to @out the text of the Symbol at @index in the constant @pool. */
bool kc_jvm_pool_symbol(const struct kc_jvm *vm, u64 pool, u64 index,
			struct kc_buffer *out);

/*
 * Looks up @name among the JVM's performance counters, which jstat shows.
 * Returns the address of the counter's value, or 0.
 */
u64 kc_jvm_perf_counter(const struct kc_jvm *vm, const char *name);

/*
 * Decodes the next number of one of HotSpot's compressed streams (UNSIGNED5).
 */
u32 kc_jvm_unpack(const struct kc_jvm *vm, struct kc_reader *stream);

#endif
