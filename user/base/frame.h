/* SPDX-License-Identifier: GPL-2.0-only */
/* What kind of code a stack frame is in, and in which language. */
#ifndef KC_BASE_FRAME_H
#define KC_BASE_FRAME_H

#include <stdbool.h>

/* Saved profiles hold the values of both enums: add at the end only. */
enum kc_frame_kind {
	KC_FRAME_NATIVE,
	KC_FRAME_KERNEL,
	KC_FRAME_JIT, /* compiled by an optimising JIT */
	KC_FRAME_C1,  /* compiled by HotSpot's C1 */
	KC_FRAME_INTERPRETED,
	KC_FRAME_INLINED, /* inlined by a JIT */
	KC_FRAME_INLINED_NATIVE,
	KC_FRAME_STUB,	 /* generated code that is not a method */
	KC_FRAME_MARKER, /* not code, but a label such as "[truncated]" */
	KC_FRAME_INLINED_KERNEL,
	KC_FRAME_KINDS
};

static inline bool kc_kind_is_kernel(enum kc_frame_kind kind)
{
	return kind == KC_FRAME_KERNEL || kind == KC_FRAME_INLINED_KERNEL;
}

enum kc_language {
	KC_LANGUAGE_OTHER, /* none of those below, or unknown */
	KC_LANGUAGE_JAVA,  /* any JVM language, and the JVM's stubs */
	KC_LANGUAGE_PYTHON,
	KC_LANGUAGE_JAVASCRIPT,
	KC_LANGUAGE_GO,
	KC_LANGUAGES
};

#endif
