/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reads the stacks of the virtual threads that are not mounted. They are on no
 * kernel thread, so the kernel never sees their waits, and kcollect polls the
 * JVM's heap for them instead. The JDK keeps virtual threads in sets for thread
 * dumps: one set for each executor, and one for the remaining threads. A poll,
 * which is one call of kc_jvm_poll_unmounted(), reads only a random part of a
 * large set, so that its cost does not grow with the number of threads.
 */
#ifndef KC_RUNTIME_HOTSPOT_UNMOUNTED_H
#define KC_RUNTIME_HOTSPOT_UNMOUNTED_H

#include "runtime/hotspot/freshness.h"
#include "runtime/hotspot/labels.h"
#include "runtime/runtime.h"

/* The state for one JVM. The caller sets the pointers, and zeroes @draws. */
struct kc_jvm_unmounted {
	struct kc_jvm_virtual_layout *layout;
	struct kc_jvm_labels *labels;
	struct kc_jvm_cache *cache;
	struct kc_jvm_freshness *freshness;
	/*
	 * The number of random choices made so far. Each choice is a hash of
	 * this counter, so that the replay of a recording makes the same
	 * choices.
	 */
	u64 draws;
};

/*
 * Unwinds the unmounted virtual threads, or a random subset of them, and gives
 * each to @sink. Returns the cost of the call, in units of the work of reading
 * one typical thread. See poll_parked() in runtime/runtime.h.
 */
u32 kc_jvm_poll_unmounted(struct kc_jvm_unmounted *unmounted,
			  struct kc_parked_sink *sink);

#endif
