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
	 * @page_heap is the offset of the pointer to the Heap. If
	 * @page_metadata is 0, that pointer is in a heap page's header.
	 * Otherwise it is in the page's metadata, and @page_metadata is the
	 * offset in the header of the pointer to the metadata.
	 */
	u8 page_metadata, page_heap;
	/*
	 * The offset of GCTracer::previous_mark_compact_end_time_. That field
	 * is a double of milliseconds if @time_is_double, and otherwise an
	 * integer of microseconds.
	 */
	u16 tracer_time;
	bool time_is_double;

	u8 shared;	       /* a JSFunction's SharedFunctionInfo */
	u8 scope_info, script; /* in a SharedFunctionInfo */
	u8 scope_flags;	       /* a ScopeInfo's 32-bit word of flags */
	/*
	 * The offset in a ScopeInfo of the function's start position in its
	 * script. 0 if that field follows the function's names, and so has no
	 * fixed offset.
	 */
	u8 scope_start;
	u8 scope_locals;       /* the names of a ScopeInfo's variables */
	u8 bytecode_positions; /* a BytecodeArray's source position table */
	u8 bytecodes;	       /* a BytecodeArray's first bytecode */
	u8 bytecode_kinds;     /* how many different bytecodes there are */
	/*
	 * Whether machine code is in a separate InstructionStream object. If
	 * not, it is in the Code object itself.
	 */
	bool has_instruction_stream;
	u8 code_data, code_positions, code_flags, code_size;
	/* The CodeKind of baseline code. Maglev's and TurboFan's come next. */
	u8 baseline_kind;
	u8 deopt_literals, deopt_shared; /* in DeoptimizationData */
	/* The field at @deopt_shared is a SharedFunctionInfoWrapper. */
	bool wraps_shared;

	/*
	 * For Maglev (maglev.h). @operand_counts has a digit for each
	 * TranslationOpcode, its number of operands; it is NULL if this release
	 * of Node.js never uses Maglev. @safepoint_count is the index of the
	 * 32-bit word in a safepoint table's header that holds the number of
	 * rows.
	 */
	u8 safepoint_count;
	const char *operand_counts;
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
	/*
	 * The instance type of each enum kc_v8_type. These and @instructions
	 * depend on how V8 was built, so they come from its symbols.
	 */
	u32 types[KC_V8_TYPES];
	/* Where instructions begin in a Code that has no InstructionStream. */
	u32 instructions;
	/* For each operand scale, the size of each bytecode; 0 if not known. */
	u8 bytecode_sizes[KC_V8_OPERAND_SCALES * 256];
};

/* Returns the description of V8 @major.@minor, or NULL if it is not known. */
const struct kc_v8_release *kc_v8_release_of(u32 major, u32 minor);

/*
 * Fills in @layout for the V8 in @mapping. Returns 0, an error of
 * kc_process_read(), -ENOTSUP for a release that is not known, or -ENOEXEC for
 * a build that compresses pointers or lacks the symbols for debuggers.
 */
int kc_v8_layout_read(struct kc_v8_layout *layout, struct kc_process *process,
		      struct kc_mapping *mapping);

#endif
