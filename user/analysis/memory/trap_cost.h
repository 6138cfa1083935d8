/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Warns when the uprobes on allocators take much of the CPU time of the
 * profiled processes. Each hit of a uprobe is a trap into the kernel.
 */
#ifndef KC_ANALYSIS_MEMORY_TRAP_COST_H
#define KC_ANALYSIS_MEMORY_TRAP_COST_H

#include "profile/profile.h"
#include "source/source.h"

/*
 * The state of the check for one recording. If it is zeroed,
 * kc_trap_cost_check() does nothing.
 */
struct kc_trap_cost {
	struct kc_source *source;
	const struct kc_ids *pids;
	u64 trap_ns;
	u64 checked_at, traps, cpu_ns; /* as of the last check */
};

void kc_trap_cost_begin(struct kc_trap_cost *cost, struct kc_source *source,
			const struct kc_ids *pids);
/*
 * Estimates the CPU time of the traps since the last check, and warns if it is
 * large. The warning comes at most once, in the log and in @profile. Call this
 * often while @cost->source, which counts the traps, is open.
 */
void kc_trap_cost_check(struct kc_trap_cost *cost, struct kc_profile *profile);

#endif
