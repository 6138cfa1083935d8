/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Adds, changes and removes the entries of the thread table, which table.h
 * describes.
 *
 * One global raw spinlock guards all changes, and is held for one task at a
 * time. Every fork, exec and exit on the host takes that spinlock while there
 * is a session (an open file of /dev/kcollect). A thread's off-CPU times are
 * kept in its account (account.h). The accounts have a lock of their own, which
 * nests inside the global spinlock. Samplers, the handlers that take samples,
 * take no lock.
 */
#ifndef KC_THREAD_H
#define KC_THREAD_H

#include "target/hooks.h"
#include "target/table.h"

/*
 * The probes of fork, exec and exit. Each active session keeps them registered.
 */
extern struct kc_hooks kc_lifecycle_hooks;

/*
 * The functions from here to kc_threads_destroy() may sleep.
 *
 * kc_threads_init() sets up @threads, with no entries, for a session in the pid
 * namespace @ns. The caller keeps @ns alive.
 */
int kc_threads_init(struct kc_threads *threads, struct pid_namespace *ns,
		    const struct kc_config *config);
/*
 * Starts the off-CPU accounting of all threads, present and future, for the
 * "wait" event @waits. The caller has preallocated their accounts with
 * kc_accounts_reserve(). If @waits is NULL, this stops the accounting, and
 * returns once no probe or sampler is using an account for this session.
 */
void kc_threads_set_waits(struct kc_threads *threads, struct kc_waits *waits);
/*
 * Adds an entry for each new task in the session's pid namespace from now on.
 * If there is a @cgroup, only its threads are sampled. Takes over the reference
 * to @cgroup, which may be NULL.
 */
void kc_threads_catch_all(struct kc_threads *threads, struct cgroup *cgroup);
/* Drops all entries, and adds none from now on. */
void kc_threads_close(struct kc_threads *threads);
/*
 * Frees the memory of the entries. An RCU grace period must have passed since
 * kc_threads_close().
 */
void kc_threads_destroy(struct kc_threads *threads);

/*
 * The caller of the next four holds the RCU read lock, under which it found
 * @task.
 *
 * kc_threads_follow() gives @task an entry. It returns -ESRCH if @task is NULL
 * or exiting, and -ENOSPC if the table is full. @flags are KC_TARGET_*. @mm, if
 * not NULL, is read-locked, and is searched for the task's stack.
 *
 * kc_threads_has() says whether @task has a live entry: one whose thread has
 * not exited.
 *
 * kc_threads_describe() applies @spec, the argument of KC_IOC_SET_THREAD, to
 * the task's entry. It returns -ESRCH if the task has no live entry.
 *
 * kc_threads_set_chain() gives @task a pointer chain: a list of loads and
 * copies of user memory that each of the task's samples runs (chain.h). A task
 * can have several, and @chain replaces the one numbered @index. A NULL @chain
 * only removes the old one. Returns false if the task has no live entry.
 */
int kc_threads_follow(struct kc_threads *threads, struct task_struct *task,
		      u32 flags, struct mm_struct *mm);
int kc_threads_describe(struct kc_threads *threads, struct task_struct *task,
			const struct kc_thread_spec *spec);
bool kc_threads_set_chain(struct kc_threads *threads, struct task_struct *task,
			  u32 index, struct kc_chain *chain);
bool kc_threads_has(struct kc_threads *threads, struct task_struct *task);

/*
 * Takes a reference to the entry's task, and fills in @info. Returns NULL if
 * the session no longer samples that thread's waits. Process context.
 */
struct task_struct *kc_thread_get_task(struct kc_thread *thread,
				       struct kc_thread_info *info);
/*
 * Whether the thread is live, runs in @mm, and is in the session's cgroup.
 * Process context.
 */
bool kc_thread_uses_mm(struct kc_thread *thread, const struct mm_struct *mm);

#endif
