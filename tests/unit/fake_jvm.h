/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A small JVM that exists only as memory, for the HotSpot runtime to read. Its
 * first thread is in the compiled App.outer(), which has a lambda inlined and
 * was called by the interpreted App.main(). It is after a lock that the second
 * holds. Change any of it between samples.
 */
#ifndef KC_UNIT_FAKE_JVM_H
#define KC_UNIT_FAKE_JVM_H

#include "runtime/runtime.h"

#define FAKE_BASE 0x100000
#define FAKE_ADDRESS(member) (FAKE_BASE + offsetof(struct fake_memory, member))

/* How a JVM differs from a plain JDK 21. */
enum fake_trait {
	FAKE_JDK_8 = BIT(0),
	FAKE_JDK_25 = BIT(1),
	FAKE_NARROW_OOPS = BIT(2),
	FAKE_NARROW_CLASSES = BIT(3),
	FAKE_COMPACT_HEADERS = BIT(4),
	FAKE_ZGC = BIT(5),
	FAKE_PARKED = BIT(6),	/* rather than at a monitor */
	FAKE_IN_STUB = BIT(7),	/* App.outer() is a listed stub instead */
	FAKE_COUNTERS = BIT(8), /* those of jstat */
	FAKE_LOADERS = BIT(9),	/* App is of the application's loader */
	FAKE_VIRTUAL = BIT(10), /* App.outer() runs in a virtual thread */
};

/* What a sample has besides its stack. */
enum fake_extra {
	FAKE_WAIT = BIT(0),
	FAKE_ONGOING = BIT(1),
	FAKE_SIDE_READS = BIT(2),
};

enum fake_class_id {
	FAKE_APP,
	FAKE_LAMBDA,
	FAKE_THREAD,
	FAKE_STRING,
	FAKE_OWNABLE,
	FAKE_BYTES, /* from here on they have no pool */
	FAKE_OBJECT,
	FAKE_LOADER,
	FAKE_CLASSES
};

struct fake_row {
	u64 owner, name, type, is_static, value;
};

struct fake_symbol {
	u16 length;
	char body[62];
};

struct fake_class {
	u64 name, super, pool, fields, loader_data, next, mirror;
	u32 shape, field_count;
};

struct fake_pool {
	u64 holder, length;
	u64 slots[4];
};

struct fake_method {
	u64 constant;
	struct fake_constant {
		u64 pool;
		u32 words, flags;
		u16 code_length, name, padding[2];
	} header;
	u8 bytecodes[8], lines[8];
};

struct fake_block {
	u64 length;
	u8 used, padding[7];
	struct fake_blob {
		u64 name, method, side_data;
		u32 size, code, data, frame_words, frame_complete, id, stubs;
		u32 original_pc, deopt, pcs, pcs_end, scopes, metadata;
		u8 tier;
	} blob;
	u8 code[96];
	u64 metadata[2];
	u8 scopes[16];
	struct fake_pc {
		u32 offset, scope;
	} pcs[4];
};

struct fake_thread {
	u64 os, object, anchor[3], stack_top, stack_length;
	u64 next, handle, monitor, owner_id, current, waiting;
	u32 id, state;
	struct fake_lock_stack {
		u32 top;
		u64 base[2];
	} locks;
};

struct fake_object {
	u64 mark, class, first, second, third;
};

#define FAKE_JDK_CLASSES 10
#define FAKE_FIELDS 7

struct fake_instance {
	u64 mark, class, fields[FAKE_FIELDS];
};

struct fake_virtual {
	struct fake_chunk {
		u64 mark, class, parent, sp, bottom, stack[24];
	} chunks[2];
	struct fake_instance carrier, mounted, parked, continuation;
	struct fake_instance mirror, set, map, nodes[2];
	struct {
		u64 mark, class, length, slots[4];
	} table;
	u64 current_handle, mirror_handle, boot_classes;
	struct fake_jdk_class {
		struct fake_class class;
		u64 holder, length, slots[FAKE_FIELDS + 1]; /* a fake_pool */
		u32 stream_length;			    /* fake_fields */
		u8 stream[2 + 5 * FAKE_FIELDS];
	} classes[FAKE_JDK_CLASSES];
	struct fake_method run, enter, yield;
};

struct fake_memory {
	/* What a running JVM changes comes first. */
	struct fake_block call_stub, interpreter, compiled, barrier;
	u8 segment_map[16];
	struct fake_method main, outer, lambda;
	struct fake_symbol symbols[19];
	struct fake_class classes[FAKE_CLASSES];
	struct fake_pool pools[FAKE_BYTES];
	struct fake_fields {
		u32 length;
		u8 stream[36];
	} fields;
	struct fake_thread thread, holder;
	struct fake_object thread_object, holder_object;
	struct fake_object string, characters, lock, other_lock, loader;
	struct fake_monitor {
		u64 object, owner, handle;
	} monitor;
	struct fake_stub {
		u64 next, group, name, span[3];
	} stub;
	u64 stub_list, loader_data;
	struct fake_counters {
		u32 used, first;
		struct fake_counter {
			u32 length, name, data;
			char text[28];
			u64 value;
		} entries[2];
	} counters;
	u64 stack[64];

	struct fake_heap {
		u64 low, high, map_low, map_high;
		u32 shift;
	} heap;
	struct fake_list {
		u64 data, items[2];
		u32 length;
	} heaps, threads;
	struct fake_flag {
		u64 name, value;
		u32 origin;
	} flags[6];
	u8 flag_values[6];
	u32 collections, markings, deflations;
	u8 in_pause;
	struct fake_statics {
		u64 version, call_stub_return, heaps, threads, java_heap;
		u64 flags, flag_count, zero, counters, object_class;
	} statics;

	u64 exports[12];
	struct fake_row types[16], rows[104];
	char strings[6144];
	struct fake_virtual virtual;
};

/* An instruction of App.outer(), and the state of its frame before that. */
struct fake_state {
	u32 offset;
	u32 used;	/* bytes below the caller's sp */
	bool saved;	/* the caller's fp, and lr, are on the stack */
	bool clobbered; /* and no longer in their registers */
};

struct fake_jvm {
	struct fake_memory memory;
	size_t strings_used;
	enum kc_regs_abi abi;
	u32 traits;
	u32 extras; /* of the next samples */
	const struct fake_state *states;
	size_t state_count;
	u64 lag; /* from a sample to its reading; 0 for a few milliseconds */
	bool has_exited;
	u64 wait_start, first_try; /* of the next samples' wait */
	/* What side reads copy, if the memory has changed since the sample. */
	const struct fake_memory *at_sample;
	u32 requests; /* for another sample of a waiting thread */

	struct kc_replay_log replay_log;
	struct kc_host host;
	struct kc_mapping libjvm;
	struct kc_process process;
	struct kc_frame_sink sink;
	struct kc_runtime_host runtime_host;
	struct kc_rule_cache rules;
	struct kc_runtimes runtimes;

	struct kc_buffer names, stack, notes;
	struct kc_buffer labels; /* of the last sample or task, with spaces */
	struct kc_parked_sink parked_sink;
	char *thread_name;
	struct kc_runtime_lock lock; /* that the last sample waited for */
};

/* The state at which App.outer() calls from inside the lambda. */
#define FAKE_AT_CALL 3

struct fake_jvm *fake_jvm_create(enum kc_regs_abi abi);
struct fake_jvm *fake_jvm_create_with(enum kc_regs_abi abi, u32 traits);
void fake_jvm_destroy(struct fake_jvm *jvm);

/* Gives "[end] outer ... inner", each frame as name:line. */
const char *fake_jvm_sample(struct fake_jvm *jvm, size_t state, u64 time);
/* Gives "[count reason] outer ... inner" for each parked virtual thread. */
const char *fake_jvm_poll(struct fake_jvm *jvm);
/* Detaches, and gives the notes, one a line. */
const char *fake_jvm_notes(struct fake_jvm *jvm);
/* Sets the text of a symbol, and gives its address. */
u64 fake_jvm_symbol(struct fake_jvm *jvm, size_t index, const char *text);

/* Gives App, but not its lambda, to the boot loader. */
void fake_jvm_make_permanent(struct fake_jvm *jvm);

/* Fills a new JVM's memory; the rest is fake_jvm.c's. */
void fake_jvm_build(struct fake_jvm *jvm);
void fake_virtual_build(struct fake_jvm *jvm);
void fake_libjvm_build_tables(struct fake_jvm *jvm);
struct kc_binary *fake_libjvm(void);
/* Copies @text into the JVM's memory, and gives its address. */
u64 fake_jvm_string(struct fake_jvm *jvm, const char *text);

static inline u64 fake_address_of(const struct fake_jvm *jvm,
				  const void *member)
{
	return FAKE_BASE + ((const char *)member - (const char *)&jvm->memory);
}

static inline bool fake_is_old(const struct fake_jvm *jvm)
{
	return jvm->traits & FAKE_JDK_8;
}

#define FAKE_CLASS_SHIFT 42
#define FAKE_LIBJVM 0x10000
#define FAKE_ENTRY 0x100
/* Positions in the stack. */
enum {
	FAKE_CALLER_SP = 12,
	FAKE_MAIN_FP = 24,
	FAKE_ENTRY_FP = 44
};

#endif
