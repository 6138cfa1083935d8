/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The table of the threads that sessions follow, and how to read it without a
 * lock. A session is one open file of /dev/kcollect. To follow a thread is to
 * keep an entry for it, so that it can be sampled. Only thread.c adds, changes
 * and removes entries.
 *
 * One hash table, keyed by the task's address, serves all sessions, so taking a
 * sample reads one bucket however many sessions there are. An entry holds no
 * reference to its task, so only a live entry's task may be dereferenced. Every
 * reuse of a task's address passes through kc_threads_on_new_task(), which
 * drops the old entries.
 *
 * The lookups are inline because every context switch and system call on the
 * host may make one. Unless they say otherwise, these functions are safe in any
 * context, and need preemption off.
 */
#ifndef KC_TABLE_H
#define KC_TABLE_H

#include <linux/hash.h>
#include <linux/pid_namespace.h>
#include <linux/rculist.h>
#include <linux/rculist_nulls.h>

#include "target/account_view.h"
#include "target/calls.h"
#include "target/cgroup.h"
#include "target/chain.h"
#include "target/pool.h"

#define KC_TABLE_BITS 14

/*
 * A stack's top is taken to be this many bytes above the sp that the thread
 * started with. The x86 C libraries pass a new thread's arguments in those
 * bytes, and the thread's outermost frame then reuses them.
 */
#define KC_STACK_SLACK 32

/* Which user memory to copy for a thread. The addresses are untrusted. */
struct kc_thread_memory {
	unsigned long stack_bottom; /* 0 if unknown */
	/* 0 if unknown: the top of the process's main stack is then assumed. */
	unsigned long stack_top;
	struct kc_user_range extra[KC_MAX_SIDE_READS];
};

/* What a sample needs to know about its thread. */
struct kc_thread_info {
	u32 pid;
	u32 tid;
	struct kc_thread_memory memory;
	/* The thread's off-CPU times. NULL unless the session samples waits. */
	const struct kc_account_view *view;
	/* The allocator calls that the thread may be in; NULL if untracked. */
	const struct kc_calls *calls;
	/*
	 * The thread's pointer chains: the lists of loads and copies of user
	 * memory that each sample runs (chain.h). NULL if the thread has no
	 * entry in the table; its samples then have no user registers or
	 * memory.
	 */
	const struct kc_thread_chain *chains;
};

struct kc_event;
struct kc_waits;

/*
 * One session's threads. @live counts the entries of threads that have not
 * exited, and @missed the threads that got no entry because the pool was full.
 * Both may be read without a lock.
 */
struct kc_threads {
	struct pid_namespace *ns;
	struct kc_pool pool;
	u32 high_water; /* the index of the first entry never used */
	u32 live;
	u64 missed;
	/* Free entries first, then the entries of threads that have exited. */
	struct list_head free_list;
	bool closed;
	/* The "wait" event while it is sampling off-CPU time, or NULL. */
	struct kc_waits *waits;
	/*
	 * Records of threads' off-CPU times (struct kc_account) that are to be
	 * freed after an RCU grace period.
	 */
	struct list_head stopped_accounts;
	/*
	 * A bit for each entry that the watchdog, which scans for threads in
	 * long waits (source/wait/watchdog.c), must check.
	 */
	unsigned long *dirty;
	/* The session's "syscall" event, or NULL. */
	const struct kc_event *syscalls;
	bool catches_all;
	/*
	 * With @catches_all, the session follows every new task, and this is
	 * its node in the list kc_catchalls in thread.c.
	 */
	struct list_head catchall;
	struct cgroup *cgroup; /* if set, only its threads are sampled */
	bool has_everyone;     /* the whole host is sampled, idle tasks too */
};

/*
 * Whether @task is in the session's cgroup, if the session has one. Safe in any
 * context, under RCU or with preemption off.
 */
static inline bool kc_threads_in_cgroup(const struct kc_threads *threads,
					const struct task_struct *task)
{
	struct cgroup *cgroup = READ_ONCE(threads->cgroup);

	return likely(!cgroup) || kc_cgroup_holds(cgroup, task);
}

/* The system call that a thread is in. Only the thread itself touches it. */
struct kc_open_call {
	u64 start; /* when the call began, or 0 if the thread is in none */
	u32 sleeps;
	u32 row;
	/* Identifies the file, if the call's first argument is a descriptor. */
	u32 file_id;
};

/*
 * One session's entry for one thread. It is in one of four states:
 *
 *	unused	at or beyond its owner's high_water
 *	live	in the table, and not in its owner's free_list
 *	exited	in the table, and towards the end of that list
 *	free	not in the table, and at the front of that list
 */
struct kc_thread {
	struct hlist_nulls_node node;
	/* The entry's thread, or NULL while the entry is not in kc_table. */
	struct task_struct *task;
	/*
	 * The session's "wait" event, which samples off-CPU time and reads
	 * @view. NULL if the session has none, if the thread has exited, or if
	 * sampling of the thread begins only at its next exec.
	 */
	struct kc_waits *waits;
	struct kc_threads *owner;
	u32 index;   /* the entry's index in owner->pool */
	u32 flags;   /* KC_TARGET_* */
	u32 version; /* a sequence count for info.memory */
	/* In owner->free_list, or empty while the thread lives. */
	struct list_head free_node;
	/*
	 * The thread's address space. Only for comparing: no reference is held.
	 */
	const struct mm_struct *mm;
	struct kc_open_call call;
	struct kc_account_view view;
	struct kc_thread_info info;
	struct kc_thread_chain chains[KC_MAX_CHAINS];
};

/*
 * Entries are reused without a grace period, so that a storm of short threads
 * cannot drain the pool. A reader may therefore be on an entry as it moves to
 * another bucket. Each list ends in a nulls marker that holds its bucket's
 * number. A reader that reaches the wrong number starts again.
 */
extern struct hlist_nulls_head kc_table[1 << KC_TABLE_BITS];

static inline unsigned int kc_bucket(const struct task_struct *task)
{
	return hash_ptr(task, KC_TABLE_BITS);
}

/* Whether @task may have an entry: a quick test with false positives only. */
static inline bool kc_may_be_followed(const struct task_struct *task)
{
	return !is_a_nulls(READ_ONCE(kc_table[kc_bucket(task)].first));
}

/*
 * The next entry for @task after @thread, or the first if @thread is NULL.
 * Returns NULL after the last.
 */
static __always_inline struct kc_thread *
kc_next_entry(struct kc_thread *thread, const struct task_struct *task)
{
	unsigned int bucket = kc_bucket(task);
	struct hlist_nulls_node *pos =
		thread ? READ_ONCE(thread->node.next) :
			 READ_ONCE(kc_table[bucket].first);

	for (;;) {
		for (; !is_a_nulls(pos); pos = READ_ONCE(pos->next)) {
			thread = hlist_nulls_entry(pos, struct kc_thread, node);
			/* Pairs with the release in kc_thread_publish(). */
			if (smp_load_acquire(&thread->task) == task)
				return thread;
		}
		if (likely(get_nulls_value(pos) == bucket))
			return NULL;
		pos = READ_ONCE(kc_table[bucket].first);
	}
}

/*
 * Loops over the entries for @task, one for each session that follows it. An
 * entry can come twice, if the lookup has had to start again.
 */
#define kc_for_each_entry(thread, task)                  \
	for (thread = kc_next_entry(NULL, task); thread; \
	     thread = kc_next_entry(thread, task))

/* The entry that one session has for @task, or NULL. */
static inline struct kc_thread *kc_thread_find(const struct kc_threads *threads,
					       const struct task_struct *task)
{
	struct kc_thread *thread;

	kc_for_each_entry(thread, task) {
		if (thread->owner == threads)
			return thread;
	}
	return NULL;
}

/*
 * The "wait" event of the entry's session, if it samples the waits of @task.
 * Otherwise NULL.
 */
static inline struct kc_waits *kc_thread_waits(const struct kc_thread *thread,
					       const struct task_struct *task)
{
	/* Pairs with the release in kc_thread_start_view(). */
	struct kc_waits *waits = smp_load_acquire(&thread->waits);

	/*
	 * If @task has exited, its entry can be reused for another task at any
	 * moment, so check that the entry is still that of @task.
	 */
	return READ_ONCE(thread->task) == task ? waits : NULL;
}

static inline struct kc_calls *kc_thread_calls(const struct kc_thread *thread)
{
	const struct kc_pool *pool = &thread->owner->pool;
	struct kc_calls *chunk;

	/* Pairs with the release in kc_pool_add_calls(). */
	if (likely(!smp_load_acquire(&pool->has_calls)))
		return NULL;
	chunk = pool->chunks[thread->index / KC_CHUNK_THREADS].calls;
	return &chunk[thread->index % KC_CHUNK_THREADS];
}

/* The entries below this index have been used. Preemption may be on. */
static inline u32 kc_threads_high_water(const struct kc_threads *threads)
{
	/* Pairs with the release in kc_thread_alloc(). */
	return smp_load_acquire(&threads->high_water);
}

/* The entry with that index, whatever its state. Preemption may be on. */
static inline struct kc_thread *kc_thread_at(const struct kc_threads *threads,
					     u32 index)
{
	struct kc_chunk *chunk =
		&threads->pool.chunks[index / KC_CHUNK_THREADS];

	return (struct kc_thread *)chunk->threads + index % KC_CHUNK_THREADS;
}

/* Whether current, whose entry is @thread, is to be sampled just now. */
static inline bool kc_thread_is_sampled(const struct kc_thread *thread)
{
	return !(READ_ONCE(thread->flags) & KC_TARGET_FROM_EXEC) &&
	       kc_threads_in_cgroup(thread->owner, current);
}

/* Asks the watchdog to check the thread in its next scans. */
static inline void kc_thread_mark_dirty(struct kc_thread *thread)
{
	set_bit(thread->index, thread->owner->dirty);
}

void kc_table_init(void);

/*
 * Whether current is to be sampled; if so, fills in @info. Safe in any context,
 * NMI included. Preemption must be off.
 */
bool kc_threads_current_info(const struct kc_threads *threads,
			     struct kc_thread_info *info);
bool kc_threads_have_current(const struct kc_threads *threads);

#endif
