/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds who holds a lock, what that thread was doing, and deadlocks. */
#ifndef KC_ANALYSIS_OFFCPU_HOLDER_H
#define KC_ANALYSIS_OFFCPU_HOLDER_H

#include "analysis/offcpu/task.h"
#include "base/tasks.h"

/*
 * Finds a thread by @inner_tid, its id in its own pid namespace. The id was
 * read from a lock in the profiled process, which is untrusted. So only a
 * thread of @waiter's own process is accepted.
 */
struct kc_task_state *kc_find_by_inner_tid(struct kc_tasks *tasks,
					   const struct kc_task_state *waiter,
					   u32 inner_tid);
/*
 * Returns the stack and state in which thread @tid spent the most time between
 * @from and @to.
 */
struct kc_activity kc_main_activity(const struct kc_tasks *tasks, u32 tid,
				    u64 from, u64 to);
/*
 * Finds the holder of the lock that @waiter is waiting for. The wait is
 * described by @waiter->coalesced, and was still going on at the time @until.
 */
struct kc_holder kc_find_holder(struct kc_tasks *tasks,
				const struct kc_task_state *waiter, u64 until);
/*
 * Fills in @stall->cycle if @waiter is in a deadlock. The threads were sampled
 * at different times, so a lock may have changed hands in between. If newer
 * samples are needed to decide, adds the tids of the threads to sample again to
 * @stale.
 */
void kc_find_deadlock(struct kc_tasks *tasks,
		      const struct kc_task_state *waiter,
		      struct kc_stall *stall, struct kc_ids *stale);

#endif
