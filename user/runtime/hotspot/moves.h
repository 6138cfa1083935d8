/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Recognizes a lock that a GC has moved. An object has no identity that
 * survives a GC, so the evidence is the call stack with which threads wait for
 * the lock. Suppose that a thread waits for a lock at another address than the
 * last waiter with the same call stack did. If the class is the same, and the
 * earlier lock is gone from its address, the two are taken to be one lock that
 * has moved. If not, the call stack must be used with several locks, and no
 * move is ever inferred from it again.
 */
#ifndef KC_RUNTIME_HOTSPOT_MOVES_H
#define KC_RUNTIME_HOTSPOT_MOVES_H

#include "runtime/hotspot/object.h"

struct kc_jvm_lock_id {
	/*
	 * The address that the profile shows: the object's, or its monitor's.
	 */
	u64 address;
	u64 object, class;
};

/*
 * Records that a thread with the call stack numbered @stack waits for the lock
 * @id. Returns the lock's former address if it has moved, or else 0. The map
 * @moves keeps the state between calls. It starts empty, and the caller must
 * free() its values in the end.
 */
u64 kc_jvm_moves_note(struct kc_map *moves,
		      const struct kc_jvm_objects *objects, u32 stack,
		      struct kc_jvm_lock_id id);

#endif
