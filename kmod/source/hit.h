/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the sources have in common that are called at each occurrence of their
 * event: tracepoints, kprobes and uprobes. They count only the targets' hits.
 */
#ifndef KC_HIT_H
#define KC_HIT_H

#include <asm/local64.h>

#include "source/source.h"

/* Such a source's state on one CPU starts with this. */
struct kc_hits {
	struct kc_stream *stream; /* NULL while the CPU is not sampled */
	local64_t count;	  /* since the last sample */
	u64 period;		  /* the asked one, or longer while throttled */
	u64 last_time;
};

/* These serve as start() and stop(). */
int kc_hits_start(struct kc_event *event, struct kc_stream *stream);
void kc_hits_stop(struct kc_event *event, unsigned int cpu);

/*
 * Counts a hit of current at @regs, and says whether it has. @synchronous is as
 * in struct kc_trigger.
 * Safe in any context, NMI and the scheduler's included, preemptible or not.
 */
bool kc_hit(const struct kc_event *event, struct pt_regs *regs,
	    bool synchronous);

#endif
