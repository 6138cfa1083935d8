/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The constant pools of a JFR file. An entry is added when its key is first
 * asked for. The key 0 is null.
 */
#ifndef KC_FORMAT_JFR_POOLS_H
#define KC_FORMAT_JFR_POOLS_H

#include "base/map.h"
#include "format/jfr/jfr.h"
#include "profile/profile.h"

/*
 * Thread states as async-profiler uses them. Its converter, jfrconv, relies on
 * them to distinguish CPU time from wall time.
 */
enum jfr_state {
	JFR_STATE_DEFAULT = 1, /* marks a sample of CPU time */
	JFR_STATE_RUNNABLE,
	JFR_STATE_SLEEPING,
};

struct jfr_pool {
	struct kc_buffer entries;
	size_t count;
};

struct jfr_pools {
	const struct kc_profile *profile;
	struct jfr_pool of[JFR_TYPES];
	struct kc_strings symbols, classes, methods;
	bool *stack_written, *set_written;
	u32 *frame_methods;
	u32 *thread_keys;
	struct kc_map used_tids;
};

void kc_jfr_pools_begin(struct jfr_pools *pools,
			const struct kc_profile *profile);
/*
 * Appends one JFR record that holds all the pools to @out, and frees the pools.
 */
void kc_jfr_pools_end(struct jfr_pools *pools, struct kc_buffer *out);

/*
 * Each function below returns the key of a pool entry. @stack, @set (of
 * attributes) and @thread are ids in the profile.
 */
u32 kc_jfr_symbol(struct jfr_pools *pools, const char *text);
/* @name is "pkg.Class". Returns the null key for an empty name. */
u32 kc_jfr_class(struct jfr_pools *pools, const char *name);
u64 kc_jfr_stack_trace(struct jfr_pools *pools, u32 stack);
u32 kc_jfr_attributes(struct jfr_pools *pools, u32 set);
u32 kc_jfr_thread(struct jfr_pools *pools, u32 thread);

#endif
