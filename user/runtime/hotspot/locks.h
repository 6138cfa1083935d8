/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The monitor or the java.util.concurrent lock that a thread waits for.
 *
 * A short wait is over before its sample is read. So from a thread's first wait
 * on, the module copies the two fields that name its lock, as side reads.
 */
#ifndef KC_RUNTIME_HOTSPOT_LOCKS_H
#define KC_RUNTIME_HOTSPOT_LOCKS_H

#include "runtime/hotspot/threads.h"

/* Zero it, and set @threads. */
struct kc_jvm_locks {
	struct kc_jvm_threads *threads;
	struct kc_map blockers; /* by class: what parking on one means */
	struct kc_buffer class_name;
	u32 blocker_offset; /* in a java.lang.Thread */
};

/* As kc_runtime_ops.lock(). */
bool kc_jvm_lock_of(struct kc_jvm_locks *locks,
		    const struct kc_sample_view *sample,
		    struct kc_runtime_lock *lock);
void kc_jvm_locks_free(struct kc_jvm_locks *locks);

#endif
