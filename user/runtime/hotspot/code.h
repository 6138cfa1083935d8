/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds the CodeBlob at an address in the JVM's code cache, and keeps a copy of
 * its header.
 */
#ifndef KC_RUNTIME_HOTSPOT_CODE_H
#define KC_RUNTIME_HOTSPOT_CODE_H

#include "runtime/hotspot/vm.h"

#define KC_JVM_MAX_HEAPS 8

enum kc_blob_kind {
	KC_BLOB_STUB,
	KC_BLOB_INTERPRETER,
	KC_BLOB_COMPILED, /* a Java method */
	KC_BLOB_WRAPPER,  /* the wrapper that calls a native method */
};

/* A range of addresses in the JVM, from @begin up to but excluding @end. */
struct kc_jvm_span {
	u64 begin, end;
};

/*
 * The decoded fields of a CodeBlob. Addresses are in the JVM's memory. Headers
 * are compared with memcmp(), so this struct must have no padding.
 */
struct kc_blob_header {
	u64 name;
	struct kc_jvm_span code;
	u64 frame_complete; /* where the prologue ends, or 0 */
	/* The frame's size including the return address, or 0 if not fixed. */
	u64 frame_bytes;

	/* The remaining members are set only for an nmethod. */
	u64 method;
	u32 compile_id, tier;
	u64 stubs; /* where the method's body ends and its stubs begin */
	u64 deopt_handlers[2];
	s64 original_pc_offset;
	struct kc_jvm_span pcs, scopes, metadata;
};

struct kc_blob {
	struct kc_blob_header header;
	enum kc_blob_kind kind;
	/*
	 * The time of the oldest sample for which this blob is known to be
	 * valid. An older sample may have run other code at these addresses.
	 */
	u64 since;
	u32 serial; /* never given to another blob */
	u32 tick; /* kc_jvm_code.tick when the blob was last found unchanged */
	u32 first_tick; /* and when it was first read */
	char *name;	/* a stub's name; NULL for other kinds */
	/* The debug information: one allocation, made by scope.c on demand. */
	struct kc_jvm_scopes *scopes;
	u8 *in_frame; /* as in struct kc_region (prologue.h), or NULL */
};

struct kc_code_heap {
	struct kc_jvm_span span;
	u64 segment_map;
	unsigned int segment_shift;
};

struct kc_blob_range {
	struct kc_jvm_span span;
	struct kc_blob *blob;
};

struct kc_jvm_code {
	struct kc_jvm_span span; /* the range that covers all of @heaps */
	struct kc_code_heap heaps[KC_JVM_MAX_HEAPS];
	size_t heap_count;

	KC_VEC(struct kc_blob_range) known; /* sorted by address */
	size_t bytes;
	u32 last_serial;
	/*
	 * Increment this to have each cached blob compared with the JVM's
	 * memory before its next use.
	 */
	u32 tick;
	/* Counts the cached blobs that were found replaced or freed. */
	u64 replaced;
	u64 compiled_name; /* the address of the string "nmethod" */
};

static inline bool kc_span_has(struct kc_jvm_span span, u64 address)
{
	return address - span.begin < span.end - span.begin;
}

/* Finds the JVM's code heaps. False if the JVM has not created them yet. */
bool kc_jvm_code_open(struct kc_jvm_code *code, const struct kc_jvm *vm);
/* Forgets the blobs, but not the heaps. */
void kc_jvm_code_clear(struct kc_jvm_code *code);

/*
 * The blob that has instructions at @pc, or NULL. The result is valid until the
 * next call.
 */
struct kc_blob *kc_jvm_blob_at(struct kc_jvm_code *code,
			       const struct kc_jvm *vm, u64 pc);

#endif
