/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The off-CPU analysis's table of threads, with what samples have shown of
 * each: the evidence from which a wait's waker and a lock's holder are found. A
 * snapshot is a sample that is taken while the thread is still waiting. A stall
 * is a delay long enough for "kcollect watch" to report.
 */
#ifndef KC_ANALYSIS_OFFCPU_TASK_H
#define KC_ANALYSIS_OFFCPU_TASK_H

#include "analysis/offcpu/account.h"
#include "analysis/offcpu/spin.h"
#include "report/why/history.h"

/*
 * One wait as the program sees it. The kernel may see many waits instead, if
 * the thread retries on the same futex after each timeout. Only coalesce.c
 * changes this struct. After the wait has ended, it is kept until the thread's
 * next wait.
 */
struct kc_coalesced_wait {
	bool open;
	/*
	 * The wait has been reported as a stall (stall.h) while it was still
	 * going on.
	 */
	bool reported;
	/*
	 * The wait is to be reported once the lock's holder or a deadlock is
	 * confirmed.
	 */
	bool to_report;
	u64 start;
	u64 weight;
	u64 alive_at; /* when the wait was last known to be going on */
	/* When snapshots were requested to confirm a holder or a deadlock. */
	u64 asked_at;
	struct kc_wait_reason reason;
	u32 holder_tid; /* read from the lock, in the process's pid namespace */
	u64 holder_read_at;
	struct kc_sched_sample last;

	/* Set when the wait ends. */
	u64 end;
	struct kc_holder holder;
};

struct kc_task_state {
	u32 pid, tid, inner_tid;
	u32 thread, cgroup_labels; /* as in the thread's latest sample */
	/* The ABI of the thread's last sample that had a stack. */
	enum kc_regs_abi abi;
	u64 seen_at;
	bool has_exited;
	bool waiting; /* the thread was last seen in @snapshot's wait */
	struct kc_sched_sample snapshot;
	bool has_seen_end; /* a sample has shown the end of @snapshot's wait */
	/*
	 * The last wait in which this thread blocked has ended, but no other
	 * thread ended it. It is taken to have timed out, so this thread may
	 * wait for the same lock again.
	 */
	bool timed_out;

	/*
	 * The fields below hold the thread's state for coalesce.c, blocked.c,
	 * account.c and spin.c.
	 */
	struct kc_coalesced_wait coalesced;
	/*
	 * The end of the thread's latest wait for anything other than a lock
	 * in user space.
	 */
	u64 other_wait_end;
	u64 starved_since; /* when the last reported wait for a CPU began */
	/*
	 * blocked.c has decided which waits up to @judged_until are stalls. It
	 * must check the later waits again at @judge_at, unless that is 0.
	 */
	u64 judged_until;
	u64 judge_at;
	struct kc_thread_account account;
	struct kc_spin spin;
};

/* The table of threads. Zero it, and set the members above @by_tid. */
struct kc_tasks {
	struct kc_profile *profile;
	/*
	 * The timer event whose samples show what a lock's holder is doing, or
	 * KC_NO_EVENT.
	 */
	u32 timer;
	u64 stall_ns; /* the threshold of stalls; 0 if none are wanted */
	const struct kc_pauses *pauses;
	struct kc_wait_classifier classifier;
	/* What each thread has done lately. Empty if @timer is KC_NO_EVENT. */
	struct kc_histories histories;

	struct kc_map by_tid;
	/*
	 * The stacks of threads that woke another, keyed by the id that the
	 * waker's sample shares with the woken thread's (@wakeup in struct
	 * kc_wait). New entries go into [0], which periodically replaces [1],
	 * so that old entries expire.
	 */
	struct kc_map wakeups[2];
	u64 wakeups_rotated_at;
};

/*
 * Updates the table from @sched. Call it in order of time. If @sched has no
 * stack, it may get the stack of an earlier snapshot of the same wait.
 */
void kc_tasks_observe(struct kc_tasks *tasks, struct kc_sched_sample *sched);
struct kc_waker kc_tasks_waker(struct kc_tasks *tasks,
			       const struct kc_wait *wait);
void kc_tasks_remove(struct kc_tasks *tasks, u32 tid);
/*
 * Updates the ids that @tasks holds, after kc_profile_renew() has changed the
 * profile's ids. @carry maps the old ids to the new ones.
 */
void kc_tasks_translate(struct kc_tasks *tasks, struct kc_merge *carry);
void kc_tasks_free(struct kc_tasks *tasks);

/*
 * When @task began to try for the lock that @wait is on. @wait->first_try is
 * when the thread began retrying on the same futex. That can be too early,
 * since a JVM's thread parks on one futex whatever it waits for. So tries
 * before @task->other_wait_end do not count.
 */
static inline u64 kc_first_try(const struct kc_task_state *task,
			       const struct kc_wait *wait)
{
	return max(wait->first_try, min(task->other_wait_end, wait->start));
}

#endif
