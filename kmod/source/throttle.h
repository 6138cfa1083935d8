/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Keeps the time that all of the module's sampling takes on each CPU under the
 * module parameter max_cpu_percent.
 *
 * Each CPU has a minimum interval that any one event must leave between its
 * samples. The interval rises while the limit is exceeded, and then sinks back
 * to zero. So it slows the fastest events, and leaves slower events alone.
 */
#ifndef KC_THROTTLE_H
#define KC_THROTTLE_H

#include <linux/types.h>

unsigned int kc_throttle_percent(void);

/*
 * The functions below use the current CPU's state, so preemption must be off.
 * They are safe in NMI context.
 */

/* The CPU's minimum interval between an event's samples, in nanoseconds. */
u64 kc_throttle_interval(void);

/*
 * Counts the time of a sampling handler that ran from @start to @end against
 * this CPU's limit. @overdue means that the handler ran well after it was due.
 * Sampling may then be all that this CPU does, so the time since the previous
 * handler is charged as well.
 */
void kc_throttle_charge(u64 start, u64 end, bool overdue);

#endif
