/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Names JavaScript functions. V8 describes each function by a
 * SharedFunctionInfo, whose address is called @shared here, and each source
 * text by a Script. A position is an offset in a source text.
 */
#ifndef KC_RUNTIME_V8_FUNCTION_H
#define KC_RUNTIME_V8_FUNCTION_H

#include "runtime/v8/heap.h"

struct kc_v8_script {
	char *name;
	u32 id;
	s32 line_offset;
	bool has_lines;
	u8 tries;		 /* attempts to read the source text */
	KC_VEC(u64) line_starts; /* the positions of all lines but the first */
	/*
	 * The Script's address, which is valid while @heap->epoch is @epoch:
	 * that is, until the next full garbage collection.
	 */
	const struct kc_v8_heap *heap;
	u64 address;
	u32 epoch;
};

struct kc_v8_function {
	char *name;
	const struct kc_v8_script *script;
	u32 line; /* the function's first line, or 0 */
};

/* A cache of the scripts that were met in a process. Zero it before use. */
struct kc_v8_scripts {
	struct kc_map by_identity;
	size_t bytes;
	/*
	 * Maps the address of a BytecodeArray to that of its
	 * SharedFunctionInfo. kc_v8_owner_of() fills this by searching the
	 * scripts. It is valid only for @searched_heap, while that heap's epoch
	 * is @searched_epoch.
	 */
	struct kc_map owners;
	const struct kc_v8_heap *searched_heap;
	u32 searched_epoch;
	u64 next_search;
};

/* What is needed to read a function from one heap. */
struct kc_v8_reader {
	struct kc_v8_memory *memory;
	struct kc_v8_scripts *scripts;
	struct kc_v8_heap *heap;
};

/*
 * Fills in @function from the SharedFunctionInfo @shared. Returns false if that
 * cannot be read. Otherwise the caller must free @function->name.
 */
bool kc_v8_function_read(const struct kc_v8_reader *reader, u64 shared,
			 struct kc_v8_function *function);

/* The line of @position, or 0 if the source text could not be read. */
u32 kc_v8_line_at(const struct kc_v8_script *script, u32 position);

/*
 * These return a BytecodeArray, or 0. kc_v8_bytecode_in() gets it from @data,
 * which may be the array itself, or a baseline Code or an InterpreterData that
 * refers to the array. kc_v8_bytecode_of() gets it from the function @shared.
 */
u64 kc_v8_bytecode_in(struct kc_v8_memory *memory, u64 data);
u64 kc_v8_bytecode_of(struct kc_v8_memory *memory, u64 shared);

/*
 * Returns the SharedFunctionInfo whose BytecodeArray is @bytecode, or 0. The
 * array has no pointer back, so candidates are checked: first the function of
 * @closure, the JSFunction in the sampled frame, and then the functions of the
 * known scripts. @closure alone proves nothing, since closures are often
 * short-lived, and another one may have taken its address since the sample.
 */
u64 kc_v8_owner_of(const struct kc_v8_reader *reader, u64 bytecode,
		   u64 closure);

void kc_v8_scripts_free(struct kc_v8_scripts *scripts);

#endif
