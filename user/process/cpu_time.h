/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The CPU time that the kernel has accounted to the targets, the tasks being
 * profiled. Reading it needs no privilege and does not slow the targets.
 * Rounding aside, the result can only be too low: if a process exits and its
 * reaper is not a target, the CPU time that it used since the last reading is
 * missed.
 */
#ifndef KC_PROCESS_CPU_TIME_H
#define KC_PROCESS_CPU_TIME_H

#include "base/map.h"
#include "source/source.h"

/*
 * A running measurement of the targets' CPU time. Before use, zero the struct,
 * and set @request and @user_only. @request lists the targets (see
 * source/source.h). Times count from the first reading, a call of
 * kc_cpu_time_read().
 */
struct kc_cpu_time {
	const struct kc_request *request;
	bool user_only; /* leave out the time in the kernel */

	/* The result: the targets' CPU time, in nanoseconds. */
	u64 used;
	/*
	 * The variance of @used that comes from /proc's rounding to clock
	 * ticks, in ticks squared.
	 */
	u64 variance;
	/* The busy time and the steal time of all the machine's CPUs. */
	u64 host_busy, host_stolen;

	struct kc_map tasks; /* the tasks being measured, by pid or tid */
	/* The time of the first reading, on CLOCK_BOOTTIME; 0 until then. */
	u64 began;
	/*
	 * The CPU time, without their children's, of all tasks that were ever
	 * in @tasks.
	 */
	u64 own;
	/* As @own, plus the time of the children that those tasks reaped. */
	s64 with_reaped;
	u64 first_total, first_busy, first_stolen;
};

/* Updates @time. @pids are the processes that are targets just now. */
void kc_cpu_time_read(struct kc_cpu_time *time, const struct kc_ids *pids);
void kc_cpu_time_free(struct kc_cpu_time *time);

#endif
