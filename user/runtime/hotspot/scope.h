/* SPDX-License-Identifier: GPL-2.0-only */
/* A compiled method's debug information: what is inlined where. */
#ifndef KC_RUNTIME_HOTSPOT_SCOPE_H
#define KC_RUNTIME_HOTSPOT_SCOPE_H

#include "runtime/hotspot/code.h"

struct kc_jvm_scopes {
	/*
	 * HotSpot's PcDescs, which map code to scopes. A scope is a method,
	 * possibly inlined, and a bytecode index in it. Each of the @count
	 * @pc_offsets is the end of a range of instructions that belongs to one
	 * scope.
	 */
	u32 count;
	u32 *pc_offsets;
	u32 *positions; /* where each of those scopes starts in @stream */

	struct kc_reader stream;
	struct kc_reader metadata;
	u32 storage[];
};

struct kc_jvm_scope {
	u64 method;
	s32 bci;
	/*
	 * The position of the caller's scope in the stream, or 0 for the
	 * outermost method.
	 */
	u32 caller;
};

/*
 * Returns the scopes of @blob, or NULL if they are unreadable. They are read on
 * first use, and kept with the blob.
 */
const struct kc_jvm_scopes *kc_jvm_scopes_of(struct kc_jvm_code *code,
					     const struct kc_jvm *vm,
					     struct kc_blob *blob);

bool kc_jvm_scope_at(const struct kc_jvm *vm,
		     const struct kc_jvm_scopes *scopes, u32 position,
		     struct kc_jvm_scope *scope);

#endif
