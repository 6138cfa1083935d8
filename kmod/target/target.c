// SPDX-License-Identifier: GPL-2.0-only
/*
 * Serves KC_IOC_ADD_TARGET, KC_IOC_SET_THREAD and KC_IOC_SET_CHAIN for a
 * session, which is one open file of /dev/kcollect. A target is a process,
 * thread or cgroup to be profiled, or the whole host. To attach to a target is
 * to follow each of its threads: to add the thread to the session's thread
 * table (see table.h).
 */
#include <linux/delay.h>
#include <linux/mm.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/string.h>

#include "target/remote.h"
#include "target/target.h"

#define KC_TARGET_FLAGS (KC_TARGET_CHILDREN | KC_TARGET_FROM_EXEC)
#define KC_THREAD_FLAGS                                            \
	(KC_THREAD_STACK | KC_THREAD_SIDE_READS | KC_THREAD_LOOK | \
	 KC_THREAD_EVERY_WAIT | KC_THREAD_CHAIN_WORD)

#define KC_MMAP_LOCK_WAIT (HZ / 4)

/*
 * An attach holds the process's mmap_lock in order to find each thread's stack.
 * After this many threads, it gives up the lock if that is contended. Finding
 * the remaining threads' stacks is not worth holding up the process.
 */
#define KC_THREADS_PER_MMAP_LOCK 1024

/*
 * Follows every thread of @process. No thread is missed, even one that is
 * created during this walk. A new thread joins the end of the process's thread
 * list before its task_newtask tracepoint fires. If the creator is followed by
 * then, the tracepoint's probe follows the new thread. If not, the walk has not
 * yet passed the creator, and so will reach the new thread.
 *
 * *@mm is read-locked or NULL, and becomes NULL if the walk unlocks it.
 */
static int kc_process_follow(struct kc_threads *threads, struct pid *process,
			     u32 flags, struct mm_struct **mm)
{
	u32 room = kc_pool_capacity(&threads->pool) - READ_ONCE(threads->live);
	struct task_struct *leader = pid_task(process, PIDTYPE_TGID);
	struct task_struct *task;
	unsigned int count = 0;
	int result = -ESRCH;
	int err;

	if (!leader)
		return -ESRCH;
	if (get_nr_threads(leader) > room && !kc_threads_has(threads, leader))
		return -ENOSPC;

	for_each_thread(leader, task) {
		err = kc_threads_follow(threads, task, flags, *mm);
		if (result && err != -ESRCH)
			result = err;
		if (*mm && ++count > KC_THREADS_PER_MMAP_LOCK &&
		    rwsem_is_contended(&(*mm)->mmap_lock)) {
			mmap_read_unlock(*mm);
			*mm = NULL;
		}
	}
	return result;
}

/*
 * Takes the mm from any thread that has one, since the leader may have exited
 * before the others.
 */
static struct mm_struct *kc_process_get_mm(struct kc_threads *threads,
					   struct pid *pid)
{
	struct task_struct *first, *task;
	struct mm_struct *mm = NULL;

	rcu_read_lock();
	first = pid_task(pid, PIDTYPE_PID);
	/* Do not take the mmap_lock of a process outside the target cgroup. */
	if (first && kc_threads_in_cgroup(threads, first)) {
		for_each_thread(first, task) {
			mm = get_task_mm(task);
			if (mm)
				break;
		}
	}
	rcu_read_unlock();
	return mm;
}

/*
 * Tries for the read lock for a short while. The process may be stuck with the
 * lock held, and that may be the very reason why the process is being profiled.
 */
static bool kc_mmap_lock_timeout(struct mm_struct *mm)
{
	unsigned long deadline = jiffies + KC_MMAP_LOCK_WAIT;

	while (!mmap_read_trylock(mm)) {
		if (time_after(jiffies, deadline))
			return false;
		usleep_range(100, 200);
	}
	return true;
}

/*
 * An attach adds entries to the thread table faster than the background work in
 * pool.c could allocate them, and cannot sleep while it walks the threads. So
 * grow the table's pool beforehand.
 */
static void kc_make_room(struct kc_threads *threads, struct pid *process)
{
	struct task_struct *leader;
	u32 count;

	rcu_read_lock();
	leader = pid_task(process, PIDTYPE_TGID);
	count = leader ? get_nr_threads(leader) : 1;
	rcu_read_unlock();
	kc_pool_make_room(&threads->pool, READ_ONCE(threads->live) + count);
}

static int kc_attach(struct kc_threads *threads, struct pid *pid,
		     enum kc_target_kind kind, u32 flags)
{
	struct mm_struct *mm, *locked;
	int err;

	kc_make_room(threads, kind == KC_TARGET_THREAD ? NULL : pid);
	mm = kc_process_get_mm(threads, pid);
	locked = mm && kc_mmap_lock_timeout(mm) ? mm : NULL;

	rcu_read_lock();
	if (kind == KC_TARGET_THREAD)
		err = kc_threads_follow(threads, pid_task(pid, PIDTYPE_PID),
					flags, locked);
	else
		err = kc_process_follow(threads, pid, flags, &locked);
	rcu_read_unlock();
	if (locked)
		mmap_read_unlock(mm);
	if (mm)
		kc_remote_put_mm(mm);
	return err;
}

/* Needs the RCU read lock. NULL if the session's namespace has no such id. */
static struct pid *kc_pid_find(struct kc_threads *threads, u64 id)
{
	return id <= INT_MAX ? find_pid_ns(id, threads->ns) : NULL;
}

/* The first process whose id is *@id or above. */
static struct pid *kc_next_process(struct pid_namespace *ns, int *id)
{
	struct pid *pid;
	bool leads;

	for (;; ++*id) {
		rcu_read_lock();
		pid = get_pid(idr_get_next(&ns->idr, id));
		leads = pid_task(pid, PIDTYPE_TGID);
		rcu_read_unlock();
		if (!pid || leads)
			return pid;
		put_pid(pid);
		cond_resched();
	}
}

/*
 * Follows every thread of the session's pid namespace. No task is missed: one
 * that the walk does not see is created after the call of
 * kc_threads_catch_all(), which makes the task_newtask tracepoint's probe
 * follow every new task.
 */
static int kc_attach_all(struct kc_threads *threads, struct cgroup *cgroup)
{
	struct pid *process;
	int id, err;

	kc_threads_catch_all(threads, cgroup);
	for (id = 1; (process = kc_next_process(threads->ns, &id)); id++) {
		err = kc_attach(threads, process, KC_TARGET_PROCESS,
				KC_TARGET_CHILDREN);
		put_pid(process);
		if (err && err != -ESRCH)
			return err;
		if (fatal_signal_pending(current))
			return -EINTR;
		cond_resched();
	}
	return 0;
}

static int kc_target_add_many(struct kc_threads *threads,
			      const struct kc_target_spec *spec)
{
	struct cgroup *cgroup = NULL;
	int err;

	if (spec->flags || (spec->kind == KC_TARGET_ALL && spec->id))
		return -EINVAL;
	if (threads->high_water)
		return -EEXIST;
	if (spec->kind == KC_TARGET_CGROUP) {
		cgroup = kc_cgroup_get(spec->id <= INT_MAX ? spec->id : -1);
		if (IS_ERR(cgroup))
			return -EBADF;
	}
	err = kc_attach_all(threads, cgroup);
	if (err)
		kc_threads_close(threads);
	return err;
}

int kc_target_add(struct kc_threads *threads, const struct kc_target_spec *spec)
{
	struct pid *pid;
	int err;

	if (spec->kind < KC_TARGET_PROCESS || spec->kind > KC_TARGET_CGROUP ||
	    (spec->flags & ~KC_TARGET_FLAGS) ||
	    memchr_inv(spec->reserved, 0, sizeof(spec->reserved)))
		return -EINVAL;
	if (threads->catches_all)
		return -EEXIST;
	if (spec->kind >= KC_TARGET_ALL)
		return kc_target_add_many(threads, spec);

	rcu_read_lock();
	pid = get_pid(kc_pid_find(threads, spec->id));
	rcu_read_unlock();
	err = kc_attach(threads, pid, spec->kind, spec->flags);
	put_pid(pid);
	return err;
}

static int kc_thread_spec_check(const struct kc_thread_spec *spec)
{
	unsigned int i;

	if ((spec->flags & ~KC_THREAD_FLAGS) ||
	    memchr_inv(spec->reserved, 0, sizeof(spec->reserved)))
		return -EINVAL;
	if ((spec->flags & KC_THREAD_STACK) &&
	    spec->stack_bottom > spec->stack_top)
		return -EINVAL;
	if (!(spec->flags & KC_THREAD_CHAIN_WORD) &&
	    (spec->chain || spec->word))
		return -EINVAL;
	if (spec->chain >= KC_MAX_CHAINS)
		return -ERANGE;
	if (!(spec->flags & KC_THREAD_SIDE_READS))
		return 0;

	for (i = 0; i < KC_MAX_SIDE_READS; i++) {
		if (spec->side[i].length > KC_MAX_SIDE_BYTES)
			return -ERANGE;
	}
	return 0;
}

int kc_target_set_thread(struct kc_threads *threads,
			 const struct kc_thread_spec *spec)
{
	int err = kc_thread_spec_check(spec);
	struct task_struct *task;

	if (err)
		return err;

	rcu_read_lock();
	task = pid_task(kc_pid_find(threads, spec->tid), PIDTYPE_PID);
	err = task ? kc_threads_describe(threads, task, spec) : -ESRCH;
	rcu_read_unlock();
	return err;
}

/*
 * Gives each followed thread of a process a pointer chain (chain.h): a list of
 * steps, run at each sample, that load pointers from user memory and copy what
 * they point to. A thread that is created during this call gets the chain too:
 * it either inherits the chain, or is reached later by the walk over the
 * threads, as explained at kc_process_follow().
 */
int kc_target_set_chain(struct kc_threads *threads,
			const struct kc_chain_spec *spec)
{
	struct kc_chain *chain = kc_chain_create(spec);
	struct task_struct *leader, *task;
	int err = -ESRCH;

	if (IS_ERR(chain))
		return PTR_ERR(chain);

	rcu_read_lock();
	leader = pid_task(kc_pid_find(threads, spec->pid), PIDTYPE_TGID);
	if (leader) {
		for_each_thread(leader, task) {
			if (kc_threads_set_chain(threads, task, spec->index,
						 chain))
				err = 0;
		}
	}
	rcu_read_unlock();
	kc_chain_put(chain);
	return err;
}

struct mm_struct *kc_target_get_mm(struct kc_threads *threads, u32 tid)
{
	struct mm_struct *mm = NULL;
	struct task_struct *task;

	rcu_read_lock();
	task = pid_task(kc_pid_find(threads, tid), PIDTYPE_PID);
	if (task && kc_threads_has(threads, task))
		mm = get_task_mm(task);
	rcu_read_unlock();
	return mm ?: ERR_PTR(-ESRCH);
}
