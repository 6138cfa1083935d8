/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Common to the event sources (see source.h) that are called at each occurrence
 * of their event: tracepoints, kprobes and uprobes. An occurrence is a hit.
 * These sources count only the hits of the threads that are being profiled.
 */
#ifndef KC_HIT_H
#define KC_HIT_H

#include <asm/local64.h>

#include "source/source.h"

/* The first member of the per-CPU state of each of these sources. */
struct kc_hits {
	struct kc_event_cpu base;
	local64_t count; /* hits on this CPU since the last sample */
};

/*
 * Counts a hit of current, and takes a sample once the count reaches the
 * event's period. Returns false if the hit does not count. The caller sets
 * trigger->regs and the flags that describe those registers. This function sets
 * the time, and the weight: the number of hits that the sample stands for. Safe
 * in any context, preemptible or not, including an NMI and the scheduler.
 */
bool kc_hit(const struct kc_event *event, struct kc_trigger *trigger);

#endif
