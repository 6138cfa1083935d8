/* SPDX-License-Identifier: GPL-2.0-only */
/* The handlers of the uprobes on an allocator's functions. */
#ifndef KC_MEMORY_CALLS_H
#define KC_MEMORY_CALLS_H

#include "source/uprobe.h"

/* One probed function. The handlers never change this struct. */
struct kc_probe {
	struct kc_uprobe uprobe;
	struct kc_probe_spec spec;
	struct list_head node; /* among the event's probes */
	/*
	 * Set for a "nativemem" event, which keeps a list of the allocator
	 * calls that each thread is inside (target/calls.h), since one probed
	 * function may call another.
	 */
	bool nests;
};

/* The state of an "alloc" or "nativemem" event on one CPU. */
struct kc_memory_cpu {
	struct kc_event_cpu base; /* changed only with interrupts off */
	struct kc_traps traps;
};

/*
 * The handlers for a probed function's entry and for its return. Both run in
 * the probed thread's process context, and may sleep.
 */
int kc_memory_enter(struct uprobe_consumer *consumer,
		    KC_UPROBE_HANDLER_PROTO());
int kc_memory_return(struct uprobe_consumer *consumer, unsigned long function,
		     KC_UPROBE_HANDLER_PROTO());

#endif
