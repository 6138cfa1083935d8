// SPDX-License-Identifier: GPL-2.0-only
/*
 * For each call stack, remembers the last lock that a thread waited for there,
 * in order to recognize a lock that a GC has moved. moves.h explains how.
 */
#include "runtime/hotspot/moves.h"

#define MAX_STACKS 16384

struct last_lock {
	struct kc_jvm_lock_id id;
	bool is_one_of_many;
};

static bool is_other_lock(const struct kc_jvm_objects *objects,
			  const struct kc_jvm_lock_id *last,
			  const struct kc_jvm_lock_id *id)
{
	if (last->class != id->class)
		return true;
	return last->object != id->object &&
	       kc_jvm_class_of(objects, last->object) == last->class &&
	       !kc_jvm_is_forwarded(objects, last->object);
}

u64 kc_jvm_moves_note(struct kc_map *moves,
		      const struct kc_jvm_objects *objects, u32 stack,
		      struct kc_jvm_lock_id id)
{
	struct last_lock *last = kc_map_get(moves, stack);
	u64 former = 0;

	if (!last) {
		if (moves->count == MAX_STACKS)
			kc_map_free(moves, free);
		last = kc_new(struct last_lock);
		kc_map_put(moves, stack, last);
	} else if (!last->is_one_of_many && last->id.address != id.address) {
		last->is_one_of_many = is_other_lock(objects, &last->id, &id);
		former = last->is_one_of_many ? 0 : last->id.address;
	}
	last->id = id;
	return former;
}
