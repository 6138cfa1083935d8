/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The uprobes that KC_IOC_ADD_PROBE gives to one event. These functions run in
 * process context under the session's lock, and may sleep.
 */
#ifndef KC_PROBES_H
#define KC_PROBES_H

#include "source/uprobe.h"

struct kc_probe {
	struct kc_uprobe uprobe;
	struct kc_probe_spec spec;
	struct list_head node; /* among the event's probes */
};

/* The first member of the event's data. */
struct kc_probes {
	struct list_head list;
	unsigned int count;
};

/* The first member of the event's state on each CPU. */
struct kc_probes_cpu {
	struct kc_event_cpu base; /* changed only with interrupts off */
	struct kc_traps traps;
};

/* Adds one to a field of struct kc_traps. Safe in any context. */
#define kc_count(event, field)                                         \
	this_cpu_inc(((struct kc_probes_cpu __percpu *)(event)->state) \
			     ->traps.field)

static inline struct kc_probe *kc_probe_of(struct uprobe_consumer *consumer)
{
	return container_of(kc_uprobe_of(consumer), struct kc_probe, uprobe);
}

void kc_probes_init(struct kc_event *event);
/* Sets a uprobe that has the two handlers of @handlers. */
int kc_probes_add(struct kc_event *event, const struct kc_probe_spec *spec,
		  const struct uprobe_consumer *handlers);
/*
 * Removes the uprobes, but for those of the kind @spared, and waits for their
 * handlers. Returns how many it has removed.
 */
unsigned int kc_probes_clear(struct kc_event *event, u32 spared);
/* Removes and frees all probes. */
void kc_probes_detach(struct kc_event *event);
void kc_probes_count_traps(const struct kc_event *event, struct kc_traps *sums);

#endif
