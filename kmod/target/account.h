/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A thread's off-CPU account: how long it has run and been blocked, and the
 * state of its current wait. A thread has one account however many sessions
 * (open files of /dev/kcollect) sample its waits, so that a context switch
 * costs the same with one session as with many. Each session reads the account
 * through a view, struct kc_account_view. A report is a call of
 * kc_report_wait(), which lets each session decide whether to sample a wait.
 *
 * Each group of fields has one writer at a time, and the scheduler's own locks
 * order the thread's writes and those of whoever wakes it. The watchdog, which
 * scans for threads in long waits (source/wait/watchdog.c), reads the fields as
 * they change, and then checks that the thread has not run meanwhile.
 *
 * When a thread exits, its account can be reused without an RCU grace period. A
 * stale pointer may thus lead to another thread's account, but not to freed
 * memory: accounts are freed only when no session has any reserved.
 */
#ifndef KC_ACCOUNT_H
#define KC_ACCOUNT_H

#include <linux/hash.h>
#include <linux/rculist.h>
#include <linux/rculist_nulls.h>
#include <linux/sched.h>
#include <uapi/kcollect.h>

#define KC_ACCOUNT_BITS 14

enum kc_sched_state {
	KC_SCHED_UNKNOWN, /* no switch since the account was started */
	KC_SCHED_ON_CPU,
	KC_SCHED_ASLEEP, /* went to sleep, and may have been woken since */
	KC_SCHED_PREEMPTED,
	KC_SCHED_THROTTLED,
};

struct kc_account {
	/* The next four fields change under kc_accounts_lock (account.c). */
	struct hlist_nulls_node node;
	/*
	 * The account's thread, or NULL while the account is not in
	 * kc_accounts.
	 */
	struct task_struct *task;
	struct list_head free_node;
	unsigned int views; /* how many sessions read this account */

	/* Anyone may set this, to force a report of the next wait. */
	unsigned int force_report;

	/* Written as the thread is switched in or out. */
	enum kc_sched_state state;
	bool retrying; /* waiting again on a futex that timed out */
	u64 since;     /* when the thread was last switched in or out */
	u64 running;   /* total time on a CPU, up to @since */
	u64 blocked;
	/*
	 * How much longer the thread may wait, in total, before some session
	 * could want a sample. Waits within the budget are only subtracted from
	 * it, and not reported to the sessions.
	 */
	u64 budget;
	u64 full_budget; /* the budget right after the last report */
	u64 generation;	 /* counts the reports */
	/* The futex that the thread waits on, or has just timed out on. */
	u64 futex;
	u64 first_try; /* when the thread first waited on @futex */
	u64 running_at_timeout;
	/* The last sleeping lock that the thread contended for, or NULL. */
	const void *kernel_lock;
	/*
	 * When the thread first slept in its present system call or page fault,
	 * or 0. @call_key and @file_id are as of that sleep.
	 */
	u64 call_start;
	/*
	 * Tells one system call from the next: see kc_call_key() in
	 * source/wait/sched.c.
	 */
	u32 call_key;
	/* Identifies the file, if the call's first argument is a descriptor. */
	u32 file_id;

	/*
	 * Written by whoever wakes the thread. These fields are stale if @woken
	 * is before @since.
	 */
	u64 woken;
	u32 waker_pid; /* in the initial namespace */
	u32 waker_tid;
	char waker_comm[KC_NAME_LEN];
	enum kc_context waker_context;
	unsigned int woken_from; /* the task's state before the wake-up */
} ____cacheline_aligned;

/*
 * The accounts in use, hashed by task. Each bucket's list ends in the bucket's
 * number. An account can be reused, and move to another list, while a reader is
 * on it. The reader then finds the wrong number at the end, and starts again.
 */
extern struct hlist_nulls_head kc_accounts[1 << KC_ACCOUNT_BITS];

static inline unsigned int kc_account_bucket(const struct task_struct *task)
{
	return hash_ptr(task, KC_ACCOUNT_BITS);
}

/*
 * Whether @task may have an account: a quick test with false positives only.
 * Safe in any context.
 */
static inline bool kc_may_have_account(const struct task_struct *task)
{
	return !is_a_nulls(
		READ_ONCE(kc_accounts[kc_account_bucket(task)].first));
}

/*
 * The account of @task, or NULL. Safe in any context. Preemption must be off.
 */
static __always_inline struct kc_account *
kc_account_find(const struct task_struct *task)
{
	unsigned int bucket = kc_account_bucket(task);
	struct hlist_nulls_node *pos;
	struct kc_account *account;

	do {
		for (pos = READ_ONCE(kc_accounts[bucket].first);
		     !is_a_nulls(pos); pos = READ_ONCE(pos->next)) {
			account =
				hlist_nulls_entry(pos, struct kc_account, node);
			/* Pairs with the release in kc_account_start(). */
			if (smp_load_acquire(&account->task) == task)
				return account;
		}
	} while (unlikely(get_nulls_value(pos) != bucket));
	return NULL;
}

/*
 * Forces a report of the thread's next wait, however short that wait is. Safe
 * in any context.
 */
static inline void kc_account_force_report(struct kc_account *account)
{
	/*
	 * Pairs with kc_report_wait(), which must see the change that the
	 * caller has made to a view.
	 */
	smp_store_release(&account->force_report, true);
}

void kc_accounts_init(void);

/*
 * Reserves @count accounts, so that kc_account_get() need not allocate. May
 * sleep. -ERANGE: the accounts would exceed kc_quota_limit().
 */
int kc_accounts_reserve(u32 count);
/*
 * Cancels the reservation of @count accounts. An RCU grace period must have
 * passed since the last kc_account_put() of those accounts. May sleep.
 */
void kc_accounts_release(u32 count);

/*
 * The next two take a spinlock, and the caller must have interrupts off. They
 * are safe in the probes of fork, exec and exit, but not in the scheduler's
 * probes or in an NMI.
 */

/*
 * Takes a reference to the account of @task, for one view. If @task has none,
 * starts one of the accounts that the caller has reserved.
 */
struct kc_account *kc_account_get(struct task_struct *task);
/*
 * Drops one view's reference. After the last reference, the account of current
 * can be reused at once. The account of another task goes on the list @stopped,
 * since a probe may still be writing to it.
 */
void kc_account_put(struct kc_account *account, struct list_head *stopped);
/*
 * Frees the accounts on @stopped for reuse. Process context, an RCU grace
 * period after the last account was put on that list.
 */
void kc_accounts_recycle(struct list_head *stopped);

/*
 * @to - @from, but never negative: ktime_get_mono_fast_ns() can step back a
 * little while the clock is being adjusted.
 */
static inline u64 kc_elapsed(u64 from, u64 to)
{
	return max_t(s64, to - from, 0);
}

#endif
