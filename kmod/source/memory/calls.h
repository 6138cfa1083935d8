/* SPDX-License-Identifier: GPL-2.0-only */
/* The handlers of the uprobes on an allocator's functions. */
#ifndef KC_MEMORY_CALLS_H
#define KC_MEMORY_CALLS_H

#include "source/probes.h"

/* The data of an "alloc" or "nativemem" event. */
struct kc_allocators {
	struct kc_probes probes;
	/*
	 * Set for "nativemem", which keeps a list of the allocator calls that
	 * each thread is inside (target/calls.h), since one probed function may
	 * call another.
	 */
	bool nest;
};

/* Safe in any context. */
static inline bool kc_calls_nest(const struct kc_event *event)
{
	const struct kc_allocators *allocators = event->data;

	return allocators->nest;
}

/*
 * The handlers for a probed function's entry and for its return. Both run in
 * the probed thread's process context, and may sleep.
 */
int kc_memory_enter(struct uprobe_consumer *consumer,
		    KC_UPROBE_HANDLER_PROTO());
int kc_memory_return(struct uprobe_consumer *consumer, unsigned long function,
		     KC_UPROBE_HANDLER_PROTO());

#endif
