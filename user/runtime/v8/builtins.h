/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Locates V8's builtins: its interpreter, and much of JavaScript's library.
 * They are generated when V8 is built, and lie in one block of its binary. V8
 * may also map or copy that block next to the code that it compiles.
 */
#ifndef KC_RUNTIME_V8_BUILTINS_H
#define KC_RUNTIME_V8_BUILTINS_H

#include "base/map.h"
#include "process/process.h"

struct kc_v8_builtins {
	struct kc_process *process;
	u64 text;  /* an address in a mapping of V8's binary */
	u64 inode; /* of that binary */
	/* The block's offsets in the file. They are equal if none was found. */
	u64 start, end;
	/* For large anonymous mappings: the offset that each copies, or 0. */
	struct kc_map copies;
};

/* @mapping must be one of V8's binary, which must have been loaded. */
void kc_v8_builtins_find(struct kc_v8_builtins *builtins,
			 struct kc_process *process,
			 const struct kc_mapping *mapping);

/*
 * If @address, which is in @mapping, is in a builtin: its offset in V8's
 * binary. Otherwise 0.
 */
u64 kc_v8_builtin_offset(struct kc_v8_builtins *builtins,
			 const struct kc_mapping *mapping, u64 address);

void kc_v8_builtins_free(struct kc_v8_builtins *builtins);

#endif
