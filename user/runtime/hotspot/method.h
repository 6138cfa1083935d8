/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Caches the names and line tables of Java methods, by their Method's address.
 */
#ifndef KC_RUNTIME_HOTSPOT_METHOD_H
#define KC_RUNTIME_HOTSPOT_METHOD_H

#include "runtime/hotspot/epoch.h"
#include "runtime/hotspot/loader.h"
#include "unwind/frames.h"

#define KC_JVM_ENTRY_BCI (-1)

struct kc_jvm_frame {
	u32 line, id;
	enum kc_frame_kind kind;
};

/* The bytecodes from @bci on belong to @line. Class files give both 16 bits. */
struct kc_jvm_line {
	u16 bci, line;
};

struct kc_jvm_method {
	u64 code; /* the address of its bytecodes */
	u64 pool;
	/*
	 * The JVM can free a Method and reuse its address, so an older sample
	 * may have seen another method there. This entry is known to be right
	 * for samples taken at or after this time. UINT64_MAX if it is not
	 * known to be right for any sample.
	 */
	u64 since;
	u32 unloads; /* kc_jvm_methods.unloads.count when @since was set */
	bool is_permanent; /* its class cannot be unloaded */
	u32 name_index;
	/* The @tick of the kc_jvm_method_at() that last read or checked it. */
	u32 tick;
	/* The size of the bytecodes, in bytes. 0 for a native method. */
	u32 code_length;
	KC_VEC(struct kc_jvm_line) lines;
	/* The ids that pc_cache.c has interned for this method's frames. */
	KC_VEC(struct kc_jvm_frame) frames;
	const char *file; /* the source file's name; empty if unknown */
	char name[];	  /* pkg.Class.method */
};

/*
 * The cache. @unloads tracks the JVM's unloading of classes (epoch.h). When
 * kc_jvm_epoch_turns() is true for @unloads, the owner of this cache must call
 * kc_jvm_methods_forget_classes(), and from then on pass a new @tick to
 * kc_jvm_method_at().
 */
struct kc_jvm_methods {
	struct kc_jvm_epoch unloads;
	struct kc_jvm_loaders loaders;
	struct kc_map methods;
	struct kc_map classes; /* class names, by constant pool address */
	size_t bytes;
};

/*
 * Returns the method at @address, or NULL if there is none. The method's name
 * is valid only for samples taken at or after its @since, and the pointer only
 * until the next call. The caller changes the counter @tick to have cached
 * methods compared with the JVM's memory again. That is needed even if no class
 * is unloaded, since redefining a class can free methods too. A method is not
 * compared if that was done at most @max_age ticks ago.
 */
struct kc_jvm_method *kc_jvm_method_at(struct kc_jvm_methods *cache,
				       const struct kc_jvm *vm, u64 address,
				       u32 tick, u32 max_age);
void kc_jvm_methods_forget_classes(struct kc_jvm_methods *cache);
void kc_jvm_methods_clear(struct kc_jvm_methods *cache);

/* The source line of a bytecode index, or 0. */
u32 kc_jvm_method_line(const struct kc_jvm_method *method, s32 bci);

#endif
