/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Polls the virtual threads that are not mounted. They are on no thread, so the
 * kernel never sees their waits. The JDK keeps them in sets for thread dumps:
 * one for each executor, and one for all others. A poll reads a random part of
 * a large set, so its cost does not depend on the number of threads.
 */
#ifndef KC_RUNTIME_HOTSPOT_UNMOUNTED_H
#define KC_RUNTIME_HOTSPOT_UNMOUNTED_H

#include "runtime/hotspot/freshness.h"
#include "runtime/hotspot/labels.h"
#include "runtime/runtime.h"

/* Zero it, and set the pointers. */
struct kc_jvm_unmounted {
	struct kc_jvm_virtual_layout *layout;
	struct kc_jvm_labels *labels;
	struct kc_jvm_cache *cache;
	struct kc_jvm_freshness *freshness;
	u64 draws; /* seeds each choice, so that a replay makes the same ones */
};

/* Implements poll_parked() of struct kc_runtime_ops. */
u32 kc_jvm_poll_unmounted(struct kc_jvm_unmounted *unmounted,
			  struct kc_parked_sink *sink);

#endif
