/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Without DebugNonSafepoints the compilers describe only calls and safepoints,
 * so the innermost inlined frames of a sample are coarse. --jvm-precise sets
 * that flag from outside: the only write that a target ever gets.
 */
#ifndef KC_RUNTIME_HOTSPOT_PRECISION_H
#define KC_RUNTIME_HOTSPOT_PRECISION_H

#include "runtime/hotspot/flags.h"
#include "runtime/runtime.h"

struct kc_jvm_precision {
	u64 changed; /* the address of the flag, if it is ours to restore */
	const char *caveat, *remedy; /* for a profile that has compiled code */
};

void kc_jvm_precision_begin(struct kc_jvm_precision *precision,
			    const struct kc_runtime_env *env,
			    struct kc_mapping *libjvm,
			    const struct kc_jvm_flag *flag);
void kc_jvm_precision_end(const struct kc_jvm_precision *precision,
			  const struct kc_runtime_env *env);

#endif
