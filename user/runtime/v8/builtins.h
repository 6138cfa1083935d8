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
	u64 inode; /* of V8's binary */
	/* The block's range of file offsets; empty if no block was found. */
	u64 start, end;
	/*
	 * For each large anonymous mapping that was met: the file offset of the
	 * builtins of which it is a copy, or 0 if it is no copy.
	 */
	struct kc_map copies;
};

/*
 * Initializes @builtins, and searches V8's binary for the block. @mapping is a
 * mapping of that binary, and @mapping->binary must have been loaded.
 */
void kc_v8_builtins_find(struct kc_v8_builtins *builtins,
			 struct kc_process *process,
			 const struct kc_mapping *mapping);

/*
 * Returns the offset in V8's binary of the builtin code at @address, or 0 if
 * @address is not in a builtin. @mapping is the mapping that contains @address.
 */
u64 kc_v8_builtin_offset(struct kc_v8_builtins *builtins,
			 const struct kc_mapping *mapping, u64 address);

void kc_v8_builtins_free(struct kc_v8_builtins *builtins);

#endif
