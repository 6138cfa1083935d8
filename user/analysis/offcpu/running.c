// SPDX-License-Identifier: GPL-2.0-only
/*
 * Gives each timer sample of a thread a weight: the CPU time that the thread
 * has used since its previous sample, as the scheduler measured it. But until
 * the thread has run for ESTIMATED_PERIODS periods of the timer, its samples
 * keep the timer's weight, which only estimates that time. The timer misses
 * many short-lived threads entirely, and the ones that it hits must stand for
 * those.
 */
#include "analysis/offcpu/running.h"

#define ESTIMATED_PERIODS 2
/*
 * The weights of a thread's first samples are estimates, so their sum differs
 * from the CPU time that the thread really used. Once the thread has run for
 * this many periods, later weights make up the difference. By then it is small
 * compared with the thread's CPU time.
 */
#define CORRECTED_AFTER_PERIODS 16

static u64 weigh_exactly(struct kc_running *running, u64 period)
{
	s64 due;

	if (running->total >= CORRECTED_AFTER_PERIODS * period)
		running->error = 0;
	due = running->total - running->error - running->attributed;
	return max(due, (s64)0);
}

u64 kc_running_weigh(struct kc_running *running, u64 timer_weight, u64 period,
		     bool after_loss)
{
	u64 estimated = max(ESTIMATED_PERIODS * period, running->seen);
	u64 weight = timer_weight;

	if (!running->is_exact && running->total > estimated) {
		running->is_exact = true;
		running->error = estimated - running->attributed;
	}
	if (running->is_exact && after_loss)
		running->attributed = running->total - running->error - weight;
	else if (running->is_exact)
		weight = weigh_exactly(running, period);
	running->attributed += weight;
	running->seen = running->total;
	return weight;
}
