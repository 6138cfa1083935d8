/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Without the flag DebugNonSafepoints, HotSpot's JIT compilers record the
 * method and line of an instruction only at calls and safepoints, so the
 * innermost inlined frames of a sample are imprecise. --jvm-precise sets that
 * flag by writing to the JVM's memory. If several runs of kcollect overlap, the
 * last one to end restores the flag.
 */
#ifndef KC_RUNTIME_HOTSPOT_PRECISION_H
#define KC_RUNTIME_HOTSPOT_PRECISION_H

#include "process/share.h"
#include "runtime/hotspot/flags.h"
#include "runtime/runtime.h"

struct kc_jvm_precision {
	/*
	 * The flag's address if this run or an overlapping run has set the
	 * flag, or else 0.
	 */
	u64 changed;
	/*
	 * The locks through which overlapping runs detect each other. Open
	 * while @changed is nonzero.
	 */
	struct kc_share_lock share;
	/*
	 * A warning that inlined frames may be imprecise, and advice on how to
	 * avoid that. They are shown if compiled code was sampled.
	 */
	const char *caveat, *remedy;
};

void kc_jvm_precision_begin(struct kc_jvm_precision *precision,
			    const struct kc_runtime_env *env,
			    struct kc_mapping *libjvm,
			    const struct kc_jvm_flag *flag);
void kc_jvm_precision_end(struct kc_jvm_precision *precision,
			  const struct kc_runtime_env *env);

#endif
