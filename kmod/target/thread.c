// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeps the thread table up to date as threads start, exec and exit. table.h
 * describes the table. A session, which is one open file of /dev/kcollect, has
 * an entry for each thread that it follows. An attach adds the threads that
 * exist already (target.c). A sampler is code that reads an entry without the
 * lock, to take a sample.
 */
#include <linux/bitops.h>
#include <linux/mm.h>
#include <linux/nospec.h>
#include <linux/ptrace.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>

#include "compat/compat.h"
#include "target/thread.h"

/*
 * A thread still runs after its exit tracepoint, and may then spend a long time
 * freeing its memory. So that this time is sampled, the thread's entry is not
 * reused until the table is full, or holds more than this many entries of
 * threads that are gone.
 */
#define KC_EXITED_KEPT 256

static DEFINE_RAW_SPINLOCK(kc_table_lock);
static LIST_HEAD(kc_catchalls);

/* The functions from here to kc_thread_on_exec() need kc_table_lock. */

static bool kc_thread_is_live(const struct kc_thread *thread)
{
	lockdep_assert_held(&kc_table_lock);
	return thread && list_empty(&thread->free_node);
}

static void kc_thread_set_memory(struct kc_thread *thread,
				 const struct kc_thread_memory *memory)
{
	WRITE_ONCE(thread->version, thread->version + 1);
	/*
	 * ->version is a sequence count, which is odd during a change. A
	 * sampler that sees any of the change also sees the odd version.
	 */
	smp_wmb();
	thread->info.memory = *memory;
	/* A sampler that sees the even version also sees all of the change. */
	smp_store_release(&thread->version, thread->version + 1);
}

/*
 * Gives @thread the pointer chains of @parent, or none if @parent is NULL. A
 * chain is a list of loads and copies of user memory that each sample runs
 * (chain.h). Each chain's per-thread input, ->word, is reset to 0.
 */
static void kc_thread_reset_chains(struct kc_thread *thread,
				   const struct kc_thread *parent)
{
	struct kc_chain *chain = NULL;
	unsigned int i;

	for (i = 0; i < KC_MAX_CHAINS; i++) {
		if (parent)
			chain = rcu_dereference_raw(parent->chains[i].chain);
		kc_chain_assign(&thread->chains[i], chain);
		WRITE_ONCE(thread->chains[i].word, 0);
	}
}

static void kc_thread_set_ids(struct kc_thread *thread,
			      struct task_struct *task)
{
	thread->info.pid = task_tgid_nr_ns(task, thread->owner->ns);
	thread->info.tid = task_pid_nr_ns(task, thread->owner->ns);
	WRITE_ONCE(thread->mm, READ_ONCE(task->mm));
}

static void kc_thread_start_view(struct kc_thread *thread)
{
	struct kc_account *account = kc_account_get(thread->task);

	if (!account)
		return;
	kc_view_start(&thread->view, account);
	/*
	 * Setting ->waits, the session's off-CPU event, turns on the scheduler
	 * probes for this thread. A probe that sees it set also sees the new
	 * values of ->view and ->task.
	 */
	smp_store_release(&thread->waits, thread->owner->waits);
	kc_account_force_report(account);
	kc_thread_mark_dirty(thread);
}

static void kc_thread_stop_view(struct kc_thread *thread)
{
	struct kc_threads *threads = thread->owner;

	WRITE_ONCE(thread->waits, NULL);
	clear_bit(thread->index, threads->dirty);
	kc_account_put(thread->view.account, &threads->stopped_accounts);
}

/*
 * Starts or stops the thread's off-CPU accounting, as its state calls for. The
 * times are kept in an account (account.h), which each session reads through a
 * view of its own (account_view.h).
 */
static void kc_thread_sync_view(struct kc_thread *thread)
{
	bool wanted = thread->owner->waits && kc_thread_is_live(thread) &&
		      !(thread->flags & KC_TARGET_FROM_EXEC);

	if (wanted && !thread->waits)
		kc_thread_start_view(thread);
	else if (!wanted && thread->waits)
		kc_thread_stop_view(thread);
}

static void kc_thread_retire(struct kc_thread *thread)
{
	struct kc_threads *threads = thread->owner;

	if (!kc_thread_is_live(thread))
		return;
	list_add_tail(&thread->free_node, &threads->free_list);
	kc_thread_sync_view(thread);
	kc_thread_reset_chains(thread, NULL);
	WRITE_ONCE(threads->live, threads->live - 1);
}

static void kc_thread_drop(struct kc_thread *thread)
{
	if (!thread->task)
		return;
	kc_thread_retire(thread);
	list_move(&thread->free_node, &thread->owner->free_list);
	hlist_nulls_del_rcu(&thread->node);
	WRITE_ONCE(thread->task, NULL);
	/*
	 * A sampler that sees the info of the entry's next thread must also see
	 * that the task has changed.
	 */
	smp_wmb();
}

static struct kc_thread *kc_thread_alloc(struct kc_threads *threads)
{
	bool full = threads->high_water == kc_pool_capacity(&threads->pool);
	struct kc_thread *thread;

	thread = list_first_entry_or_null(&threads->free_list, struct kc_thread,
					  free_node);
	if (thread && (full || !thread->task ||
		       threads->high_water - threads->live > KC_EXITED_KEPT)) {
		kc_thread_drop(thread);
		list_del_init(&thread->free_node);
		return thread;
	}
	if (full)
		return NULL;

	thread = kc_thread_at(threads, threads->high_water);
	thread->owner = threads;
	thread->index = threads->high_water;
	thread->info.chains = thread->chains;
	INIT_LIST_HEAD(&thread->free_node);
	/*
	 * Pairs with kc_threads_high_water(). A reader that sees the new
	 * ->high_water also sees the pool's memory that holds this entry.
	 */
	smp_store_release(&threads->high_water, threads->high_water + 1);
	return thread;
}

static void kc_thread_publish(struct kc_thread *thread,
			      struct task_struct *task, u32 flags)
{
	struct kc_threads *threads = thread->owner;

	WRITE_ONCE(thread->flags, flags);
	memset(&thread->info.memory, 0, sizeof(thread->info.memory));
	thread->call.start = 0;
	kc_calls_forget(kc_thread_calls(thread));
	kc_thread_set_ids(thread, task);
	/*
	 * A reader may still be on this entry, from its previous use. The
	 * release ensures that a reader that sees @task also sees the fields
	 * set above.
	 */
	smp_store_release(&thread->task, task);
	hlist_nulls_add_head_rcu(&thread->node, &kc_table[kc_bucket(task)]);
	WRITE_ONCE(threads->live, threads->live + 1);
	kc_thread_sync_view(thread);
}

/*
 * Merges the KC_TARGET_* flags of a thread that is added twice, so as to sample
 * whatever either set of flags asks for.
 */
static u32 kc_flags_merge(u32 first, u32 second)
{
	return ((first | second) & KC_TARGET_CHILDREN) |
	       (first & second & KC_TARGET_FROM_EXEC);
}

/*
 * Returns the entry of @task, and adds one if need be. @task must not be
 * exiting. If the table has no room, this counts the thread as missed, and
 * returns NULL.
 */
static struct kc_thread *kc_thread_add(struct kc_threads *threads,
				       struct task_struct *task, u32 flags)
{
	struct kc_thread *thread = kc_thread_find(threads, task);

	if (kc_thread_is_live(thread)) {
		WRITE_ONCE(thread->flags, kc_flags_merge(thread->flags, flags));
		kc_thread_sync_view(thread);
		return thread;
	}
	if (thread)
		kc_thread_drop(thread);

	thread = kc_thread_alloc(threads);
	if (thread)
		kc_thread_publish(thread, task, flags);
	else
		WRITE_ONCE(threads->missed, threads->missed + 1);
	kc_pool_note_use(&threads->pool, threads->live);
	return thread;
}

static void kc_thread_inherit(struct kc_thread *parent,
			      struct task_struct *task)
{
	unsigned long sp = user_stack_pointer(task_pt_regs(task));
	struct kc_thread_memory memory = {};
	struct kc_thread *child;

	if (!same_thread_group(current, task) &&
	    !(parent->flags & KC_TARGET_CHILDREN))
		return;

	if (sp == user_stack_pointer(task_pt_regs(current))) {
		memory.stack_bottom = parent->info.memory.stack_bottom;
		memory.stack_top = parent->info.memory.stack_top;
	} else {
		memory.stack_top = sp + KC_STACK_SLACK;
	}
	child = kc_thread_add(parent->owner, task, parent->flags);
	if (!child)
		return;
	kc_thread_set_memory(child, &memory);
	kc_thread_reset_chains(child, parent);
}

static void kc_thread_on_exec(struct kc_thread *thread)
{
	static const struct kc_thread_memory unknown;

	kc_thread_set_memory(thread, &unknown);
	kc_thread_reset_chains(thread, NULL);
	kc_calls_forget(kc_thread_calls(thread));
	/* A thread that execs takes over its leader's id. */
	kc_thread_set_ids(thread, current);
	WRITE_ONCE(thread->flags, thread->flags & ~KC_TARGET_FROM_EXEC);
	kc_thread_sync_view(thread);
}

/*
 * The probes of fork, exec and exit follow. They run in process context,
 * preemptible or not, and must not sleep. They are not safe in an NMI.
 */

static void kc_threads_on_new_task(void *data, KC_NEWTASK_PROTO)
{
	struct kc_threads *threads;
	struct kc_thread *thread;
	unsigned long irq;

	raw_spin_lock_irqsave(&kc_table_lock, irq);
	/*
	 * Drop the entries of any dead task whose task_struct had the same
	 * address as @task. An entry whose thread has not exited is kept, since
	 * it belongs to @task itself: an attach has found @task before this
	 * probe ran.
	 */
	kc_for_each_entry(thread, task) {
		if (!kc_thread_is_live(thread))
			kc_thread_drop(thread);
	}
	kc_for_each_entry(thread, current) {
		if (kc_thread_is_live(thread) && !thread->owner->closed)
			kc_thread_inherit(thread, task);
	}
	/*
	 * The loop above adds @task only to sessions that follow its parent. A
	 * session that follows every new task (kc_catchalls) needs @task even
	 * if it does not follow the parent, which may be outside the session's
	 * pid namespace, for example.
	 */
	list_for_each_entry(threads, &kc_catchalls, catchall) {
		if (!kc_thread_find(threads, current) &&
		    task_pid_nr_ns(task, threads->ns))
			kc_thread_add(threads, task, KC_TARGET_CHILDREN);
	}
	raw_spin_unlock_irqrestore(&kc_table_lock, irq);
}

static void kc_threads_visit_current(void (*visit)(struct kc_thread *))
{
	struct kc_thread *thread;
	unsigned long irq;

	raw_spin_lock_irqsave(&kc_table_lock, irq);
	kc_for_each_entry(thread, current)
		visit(thread);
	raw_spin_unlock_irqrestore(&kc_table_lock, irq);
}

static void kc_threads_on_exec(void *data, struct task_struct *task,
			       pid_t old_pid, struct linux_binprm *binprm)
{
	kc_threads_visit_current(kc_thread_on_exec);
}

static void kc_threads_on_exit(void *data, KC_EXIT_PROTO)
{
	kc_threads_visit_current(kc_thread_retire);
}

static struct kc_hook kc_lifecycle_list[] = {
	KC_HOOK(sched_process_exit, kc_threads_on_exit),
	KC_HOOK(sched_process_exec, kc_threads_on_exec),
	/* Unlike sched_process_fork, this one also sees io_uring's workers. */
	KC_HOOK(task_newtask, kc_threads_on_new_task),
};

struct kc_hooks kc_lifecycle_hooks = KC_HOOKS(kc_lifecycle_list);

/*
 * Guesses the stack of a thread that existed before the attach. C libraries put
 * a thread's own data at the top of its stack's mapping, so the thread pointer
 * marks the top. If the thread pointer is not in the mapping that holds sp, the
 * thread may be running a coroutine whose stack is on the heap, so the stack's
 * bounds are left unknown.
 */
static void kc_thread_find_stack(struct kc_thread *thread,
				 struct task_struct *task, struct mm_struct *mm)
{
	unsigned long sp = user_stack_pointer(task_pt_regs(task));
	struct kc_thread_memory memory = thread->info.memory;
	unsigned long top = kc_thread_pointer(task);
	struct vm_area_struct *vma = find_vma(mm, sp);

	if (memory.stack_top || !vma || sp < vma->vm_start || top <= sp ||
	    top > vma->vm_end)
		return;
	memory.stack_bottom = vma->vm_start;
	memory.stack_top = top;
	kc_thread_set_memory(thread, &memory);
}

int kc_threads_follow(struct kc_threads *threads, struct task_struct *task,
		      u32 flags, struct mm_struct *mm)
{
	struct kc_thread *thread;
	int err = -ESRCH;

	raw_spin_lock_irq(&kc_table_lock);
	/*
	 * A task without PF_EXITING has yet to call kc_threads_on_exit(). That
	 * probe waits for our lock, so the task's kernel stack cannot be freed
	 * while kc_thread_find_stack() reads the user registers from it.
	 */
	if (task && !(READ_ONCE(task->flags) & PF_EXITING)) {
		thread = kc_thread_add(threads, task, flags);
		if (thread && mm && READ_ONCE(task->mm) == mm)
			kc_thread_find_stack(thread, task, mm);
		err = thread ? 0 : -ENOSPC;
	}
	raw_spin_unlock_irq(&kc_table_lock);
	return err;
}

bool kc_threads_has(struct kc_threads *threads, struct task_struct *task)
{
	bool live;

	raw_spin_lock_irq(&kc_table_lock);
	live = kc_thread_is_live(kc_thread_find(threads, task));
	raw_spin_unlock_irq(&kc_table_lock);
	return live;
}

/*
 * The thread's chain number @index. The index has been checked, but comes from
 * user space, so guard against speculation.
 */
static struct kc_thread_chain *kc_thread_chain(struct kc_thread *thread,
					       u32 index)
{
	return &thread->chains[array_index_nospec(index, KC_MAX_CHAINS)];
}

bool kc_threads_set_chain(struct kc_threads *threads, struct task_struct *task,
			  u32 index, struct kc_chain *chain)
{
	struct kc_thread *thread;
	bool live;

	raw_spin_lock_irq(&kc_table_lock);
	thread = kc_thread_find(threads, task);
	live = kc_thread_is_live(thread);
	if (live)
		kc_chain_assign(kc_thread_chain(thread, index), chain);
	raw_spin_unlock_irq(&kc_table_lock);
	return live;
}

static void kc_thread_describe(struct kc_thread *thread,
			       const struct kc_thread_spec *spec)
{
	struct kc_thread_memory memory = thread->info.memory;

	if (spec->flags & KC_THREAD_STACK) {
		bool trims = spec->stack_top > memory.stack_bottom &&
			     spec->stack_top <= memory.stack_top;

		if (spec->stack_bottom || !trims)
			memory.stack_bottom = spec->stack_bottom;
		memory.stack_top = spec->stack_top;
	}
	if (spec->flags & KC_THREAD_SIDE_READS)
		memcpy(memory.extra, spec->side, sizeof(memory.extra));
	kc_thread_set_memory(thread, &memory);
	if (spec->flags & KC_THREAD_CHAIN_WORD)
		WRITE_ONCE(kc_thread_chain(thread, spec->chain)->word,
			   spec->word);
	if (spec->flags & KC_THREAD_LOOK) {
		WRITE_ONCE(thread->view.snapshot_wanted, true);
		kc_thread_mark_dirty(thread);
	}
	if ((spec->flags & KC_THREAD_EVERY_WAIT) && thread->waits) {
		WRITE_ONCE(thread->view.wants_every_wait, true);
		kc_account_force_report(kc_view_account(&thread->view));
	}
}

int kc_threads_describe(struct kc_threads *threads, struct task_struct *task,
			const struct kc_thread_spec *spec)
{
	struct kc_thread *thread;
	int err = -ESRCH;

	raw_spin_lock_irq(&kc_table_lock);
	thread = kc_thread_find(threads, task);
	if (kc_thread_is_live(thread)) {
		kc_thread_describe(thread, spec);
		err = 0;
	}
	raw_spin_unlock_irq(&kc_table_lock);
	return err;
}

struct task_struct *kc_thread_get_task(struct kc_thread *thread,
				       struct kc_thread_info *info)
{
	struct task_struct *task = NULL;

	raw_spin_lock_irq(&kc_table_lock);
	/*
	 * While the entry is live, the task has yet to pass its exit
	 * tracepoint, so it is safe to take a reference.
	 */
	if (kc_thread_is_live(thread) && thread->waits) {
		task = get_task_struct(thread->task);
		*info = thread->info;
		info->view = &thread->view;
		info->calls = kc_thread_calls(thread);
	}
	raw_spin_unlock_irq(&kc_table_lock);
	return task;
}

bool kc_thread_uses_mm(struct kc_thread *thread, const struct mm_struct *mm)
{
	bool uses;

	if (READ_ONCE(thread->mm) != mm)
		return false;
	raw_spin_lock_irq(&kc_table_lock);
	uses = kc_thread_is_live(thread) && thread->task->mm == mm &&
	       kc_threads_in_cgroup(thread->owner, thread->task);
	raw_spin_unlock_irq(&kc_table_lock);
	return uses;
}

void kc_threads_catch_all(struct kc_threads *threads, struct cgroup *cgroup)
{
	raw_spin_lock_irq(&kc_table_lock);
	WRITE_ONCE(threads->cgroup, cgroup);
	WRITE_ONCE(threads->has_everyone,
		   !cgroup && threads->ns == &init_pid_ns);
	threads->catches_all = true;
	list_add(&threads->catchall, &kc_catchalls);
	raw_spin_unlock_irq(&kc_table_lock);
}

/*
 * Calls @visit for each entry that has ever been used. Takes the lock for one
 * entry at a time, to keep interrupts off only briefly.
 */
static void kc_threads_visit_all(struct kc_threads *threads,
				 void (*visit)(struct kc_thread *))
{
	u32 i;

	for (i = 0; i < kc_threads_high_water(threads); i++) {
		raw_spin_lock_irq(&kc_table_lock);
		visit(kc_thread_at(threads, i));
		raw_spin_unlock_irq(&kc_table_lock);
		cond_resched();
	}
}

void kc_threads_set_waits(struct kc_threads *threads, struct kc_waits *waits)
{
	raw_spin_lock_irq(&kc_table_lock);
	threads->waits = waits;
	raw_spin_unlock_irq(&kc_table_lock);

	kc_threads_visit_all(threads, kc_thread_sync_view);
	if (waits)
		return;
	/*
	 * Wait until no probe or sampler is using a stopped account. They run
	 * with preemption off, so an RCU grace period is enough.
	 */
	synchronize_rcu();
	kc_accounts_recycle(&threads->stopped_accounts);
}

int kc_threads_init(struct kc_threads *threads, struct pid_namespace *ns,
		    const struct kc_config *config)
{
	u32 limit = config->flags & KC_CONFIG_GROW ? KC_MAX_THREADS :
						     config->max_threads;
	int err;

	*threads = (struct kc_threads){ .ns = ns };
	INIT_LIST_HEAD(&threads->free_list);
	INIT_LIST_HEAD(&threads->catchall);
	INIT_LIST_HEAD(&threads->stopped_accounts);
	threads->dirty = kvcalloc(BITS_TO_LONGS(limit), sizeof(long),
				  GFP_KERNEL | __GFP_NOWARN);
	if (!threads->dirty)
		return -ENOMEM;

	err = kc_pool_init(&threads->pool, sizeof(struct kc_thread),
			   config->max_threads, limit);
	if (err)
		kvfree(threads->dirty);
	return err;
}

void kc_threads_close(struct kc_threads *threads)
{
	raw_spin_lock_irq(&kc_table_lock);
	threads->closed = true;
	list_del_init(&threads->catchall);
	WRITE_ONCE(threads->has_everyone, false);
	raw_spin_unlock_irq(&kc_table_lock);

	kc_threads_visit_all(threads, kc_thread_drop);
}

void kc_threads_destroy(struct kc_threads *threads)
{
	if (threads->cgroup)
		kc_cgroup_put(threads->cgroup);
	kc_pool_destroy(&threads->pool);
	kvfree(threads->dirty);
}
