/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Where V8 keeps the fields that kcollect reads. Offsets are in bytes from the
 * start of an object, and the names of classes are V8's own.
 */
#ifndef KC_RUNTIME_V8_LAYOUT_H
#define KC_RUNTIME_V8_LAYOUT_H

#include "process/process.h"

#define KC_V8_RELEASES "18, 20, 22 and 24"
/* Every V8 that has metadata for debuggers exports this symbol. */
#define KC_V8_SYMBOL "v8dbg_TaggedSize"
/* A bytecode's operands have their normal size, twice that, or four times. */
#define KC_V8_OPERAND_SCALES 3

/* All that differs between the releases of V8. */
struct kc_v8_release {
	u8 node, major, minor;

	/*
	 * The Heap, in the header of a page. If @page_metadata is not 0, the
	 * header has a pointer there, and @page_heap is an offset from that.
	 */
	u8 page_metadata, page_heap;
	/*
	 * GCTracer::previous_mark_compact_end_time_, which is a double of
	 * milliseconds or else an integer of microseconds.
	 */
	u16 tracer_time;
	bool time_is_double;

	u8 shared;	       /* in a JSFunction */
	u8 scope_info, script; /* in a SharedFunctionInfo */
	u8 scope_flags;	       /* 32 bits in a ScopeInfo */
	u8 scope_start;	       /* 0 if it follows the function's names */
	u8 scope_locals;       /* the names of a ScopeInfo's variables */
	u8 bytecode_positions; /* in a BytecodeArray */
	u8 bytecodes;	       /* likewise */
	u8 bytecode_kinds;     /* how many different bytecodes there are */
	bool has_instruction_stream; /* else the instructions are in the Code */
	u8 code_data, code_positions, code_flags, code_size;
	u8 baseline_kind; /* followed by those of Maglev and TurboFan */
	u8 deopt_literals, deopt_shared; /* in DeoptimizationData */
	bool wraps_shared;		 /* @deopt_shared leads to a wrapper */

	/*
	 * For Maglev (maglev.h): a digit for each TranslationOpcode, or NULL if
	 * Node never uses that compiler; and which 32-bit word in the header of
	 * its safepoints is their number.
	 */
	const char *operand_counts;
	u8 safepoint_count;
};

enum kc_v8_type {
	KC_V8_BYTECODE_ARRAY,
	KC_V8_CODE,
	KC_V8_INSTRUCTION_STREAM,
	KC_V8_INTERPRETER_DATA,
	KC_V8_SCOPE_INFO,
	KC_V8_SCRIPT,
	KC_V8_SHARED_FUNCTION_INFO,
	KC_V8_TYPES
};

struct kc_v8_layout {
	u32 major, minor;
	const struct kc_v8_release *release;
	/* These depend on how V8 was built, so they come from its symbols. */
	u32 types[KC_V8_TYPES];
	u32 instructions; /* in a Code, unless @has_instruction_stream */
	/* For each scale, the size of each bytecode; zeros if not known. */
	u8 bytecode_sizes[KC_V8_OPERAND_SCALES * 256];
};

/* The row for that version of V8, or NULL. */
const struct kc_v8_release *kc_v8_release_of(u32 major, u32 minor);

/*
 * Fills in @layout for the V8 in @mapping. Returns an error of
 * kc_process_read(), -ENOTSUP for a release that has no row, or -ENOEXEC for a
 * build that compresses pointers or lacks metadata.
 */
int kc_v8_layout_read(struct kc_v8_layout *layout, struct kc_process *process,
		      struct kc_mapping *mapping);

#endif
