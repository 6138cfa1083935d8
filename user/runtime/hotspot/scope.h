/* SPDX-License-Identifier: GPL-2.0-only */
/* A compiled method's debug information: what is inlined where. */
#ifndef KC_RUNTIME_HOTSPOT_SCOPE_H
#define KC_RUNTIME_HOTSPOT_SCOPE_H

#include "runtime/hotspot/code.h"

struct kc_jvm_scopes {
	/* Each of these offsets into the code ends the range of one scope. */
	u32 count;
	u32 *pc_offsets;
	u32 *positions; /* in the stream */

	struct kc_reader stream;
	struct kc_reader metadata;
	u32 storage[];
};

struct kc_jvm_scope {
	u64 method;
	s32 bci;
	u32 caller; /* its position; 0 for the compiled method itself */
};

/* Read on first use, and kept with the blob. NULL if they are unreadable. */
const struct kc_jvm_scopes *kc_jvm_scopes_of(struct kc_jvm_code *code,
					     const struct kc_jvm *vm,
					     struct kc_blob *blob);

bool kc_jvm_scope_at(const struct kc_jvm *vm,
		     const struct kc_jvm_scopes *scopes, u32 position,
		     struct kc_jvm_scope *scope);

#endif
