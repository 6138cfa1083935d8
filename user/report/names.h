/* SPDX-License-Identifier: GPL-2.0-only */
/* Helpers for classifying functions by name. */
#ifndef KC_REPORT_NAMES_H
#define KC_REPORT_NAMES_H

#include "base/text.h"
#include "profile/profile.h"

/*
 * Whether one of @words, a list that ends with NULL, is a word of a function's
 * @name, in any letter case. "LWLockAcquire" has the words LW, Lock and
 * Acquire. Only the last @components parts of a qualified name count: 1 for the
 * method alone, and 2 for its class too. Template arguments and parameters
 * never count.
 */
bool kc_name_has_word(const char *name, unsigned int components,
		      const char *const *words);

/* Whether a thread's or a function's @name is that of a garbage collector. */
bool kc_is_gc_thread(const char *name);
bool kc_is_gc_function(const char *name);
/* Whether @name is that of a thread of HotSpot's JIT compiler. */
bool kc_is_jit_thread(const char *name);

#endif
