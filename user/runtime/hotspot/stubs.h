/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The names of the routines inside a CodeBlob of stubs, such as
 * jbyte_arraycopy. The JVM keeps a list of them, but VMStructs does not
 * describe that list. It must be found by its ELF symbol, so with a stripped
 * libjvm there are no names.
 */
#ifndef KC_RUNTIME_HOTSPOT_STUBS_H
#define KC_RUNTIME_HOTSPOT_STUBS_H

#include "runtime/hotspot/code.h"

struct kc_jvm_stub {
	struct kc_jvm_span span;
	u64 name;
};

struct kc_jvm_stubs {
	u64 list; /* the address of StubCodeDesc::_list, or 0 */
	u64 newest;
	KC_VEC(struct kc_jvm_stub) known;
};

#define KC_JVM_STUB_LIST_SYMBOL "_ZN12StubCodeDesc5_listE"

/* Appends the name of the routine at @pc, if there is one. */
bool kc_jvm_stub_name(struct kc_jvm_stubs *stubs, const struct kc_jvm *vm,
		      u64 pc, struct kc_buffer *name);

#endif
