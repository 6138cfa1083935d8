/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Names JavaScript functions. V8 describes each function of a source text by a
 * SharedFunctionInfo, here called "shared", and each source text by a Script. A
 * position is an offset in that text.
 */
#ifndef KC_RUNTIME_V8_FUNCTION_H
#define KC_RUNTIME_V8_FUNCTION_H

#include "runtime/v8/heap.h"

struct kc_v8_script {
	char *name;
	u32 id;
	s32 line_offset;
	bool has_lines;
	u8 tries;		 /* to read the source text */
	KC_VEC(u64) line_starts; /* the positions of all lines but the first */
	/* Where the Script was alive in the epoch @epoch of @heap. */
	const struct kc_v8_heap *heap;
	u64 address;
	u32 epoch;
};

struct kc_v8_function {
	char *name;
	const struct kc_v8_script *script;
	u32 line; /* where it begins, or 0 */
};

/* The scripts that were met in a process. Zero it to begin. */
struct kc_v8_scripts {
	struct kc_map by_identity;
	size_t bytes;
	/* The result of the last search: each shared, by its bytecode. */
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

/* The caller must free @function->name. */
bool kc_v8_function_read(const struct kc_v8_reader *reader, u64 shared,
			 struct kc_v8_function *function);

/* The line of @position, or 0 if the source text could not be read. */
u32 kc_v8_line_at(const struct kc_v8_script *script, u32 position);

/* The BytecodeArray of a baseline Code and of a function, or 0. */
u64 kc_v8_bytecode_in(struct kc_v8_memory *memory, u64 data);
u64 kc_v8_bytecode_of(struct kc_v8_memory *memory, u64 shared);

/*
 * The shared whose bytecode is the BytecodeArray @bytecode, or 0. The array has
 * no pointer back, so candidates are tried: first that of @closure, the
 * JSFunction in the sampled frame. The closure proves nothing by itself, since
 * it is often short-lived and another one may have taken its address.
 */
u64 kc_v8_owner_of(const struct kc_v8_reader *reader, u64 bytecode,
		   u64 closure);

void kc_v8_scripts_free(struct kc_v8_scripts *scripts);

#endif
