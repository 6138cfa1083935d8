/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The ring buffer into which kcollect's kernel module writes one CPU's samples,
 * read as a stream of records (record/order.h).
 */
#ifndef KC_SOURCE_MODULE_RING_H
#define KC_SOURCE_MODULE_RING_H

#include "record/order.h"

/*
 * The lost samples that the KC_RECORD_LOST records in the rings of all CPUs
 * have reported so far, by event. When sampling ends, these totals are compared
 * with the module's own counters, to find any losses that went unreported.
 */
struct kc_ring_totals {
	u64 lost[KC_MAX_EVENTS];
	u64 lost_weight[KC_MAX_EVENTS];
	u64 damaged_bytes;
};

struct kc_module_ring {
	struct kc_stream stream;
	struct kc_ring_totals *totals;
	struct kc_ring_head *head;
	struct kc_ring_tail *shared_tail;
	const u8 *data;
	u64 size;
	u64 tail;
};

/*
 * Initializes @ring without mapping it. The caller must then set @ring->head,
 * @ring->shared_tail and @ring->data.
 */
void kc_module_ring_init(struct kc_module_ring *ring, u64 size,
			 struct kc_ring_totals *totals);
/*
 * Maps the ring of @cpu from @device, a descriptor of /dev/kcollect. Returns
 * NULL, with errno set, on failure.
 */
struct kc_module_ring *kc_module_ring_map(int device, u32 cpu, u64 size,
					  struct kc_ring_totals *totals);
void kc_module_ring_unmap(struct kc_module_ring *ring);

#endif
