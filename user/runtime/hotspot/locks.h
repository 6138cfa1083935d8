/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Identifies the monitor or the java.util.concurrent lock that a thread waits
 * for.
 *
 * A sample is processed some time after it was taken, when its thread may be
 * waiting for something else. So only two kinds of evidence are used:
 *
 * - Memory that was copied with the sample. From a thread's first wait on, the
 *   kernel module copies its _current_pending_monitor and its parkBlocker. The
 *   lock's class is read later, and is used only if the lock's address cannot
 *   have been reused meanwhile. The JVM's count of monitor deflations shows
 *   that for a monitor, and its count of GCs for a parkBlocker.
 * - A read of the live JVM, which alone shows who holds the lock. The read is
 *   made when a sample shows a wait in progress. Its result is reported only
 *   once a later sample proves that the thread was still in the same wait
 *   during the read, so another sample of the thread is requested at once.
 */
#ifndef KC_RUNTIME_HOTSPOT_LOCKS_H
#define KC_RUNTIME_HOTSPOT_LOCKS_H

#include "runtime/hotspot/epoch.h"
#include "runtime/hotspot/moves.h"
#include "runtime/hotspot/threads.h"

struct kc_jvm_locks {
	struct kc_jvm_threads *threads;
	/*
	 * By the Klass of a parkBlocker: whether the class is a lock, and the
	 * offset of its owner field.
	 */
	struct kc_map blockers;
	/* Tracks monitor deflation, after which a monitor may be reused. */
	struct kc_jvm_epoch deflations;
	u64 next_poll;
	/*
	 * True if this JVM deflates idle monitors at each safepoint, as
	 * releases before JDK 15 do.
	 */
	bool recycles_monitors;
	struct kc_map moves;
	struct kc_buffer class_name;
};

void kc_jvm_locks_init(struct kc_jvm_locks *locks,
		       struct kc_jvm_threads *threads,
		       struct kc_mapping *libjvm);
/*
 * Fills in @lock with the lock that the thread of @sample waits for. Returns
 * false if nothing is known of any such lock, and no sample has been requested
 * to find out. @stack is a number that identifies the sample's call stack.
 * Implements lock() of struct kc_runtime_ops (runtime/runtime.h).
 */
bool kc_jvm_lock_of(struct kc_jvm_locks *locks,
		    const struct kc_sample_view *sample, u32 stack,
		    struct kc_runtime_lock *lock);
void kc_jvm_locks_free(struct kc_jvm_locks *locks);

#endif
