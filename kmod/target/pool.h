/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The memory for the entries of one session's thread table (see table.h). A
 * session is one open file of /dev/kcollect. An entry also needs an account
 * (struct kc_account, a record of the thread's waits) if the session samples
 * off-CPU time, and a struct kc_calls if the session tracks a memory allocator.
 *
 * A new thread gets its entry in the probe of the task_newtask tracepoint,
 * which cannot allocate. So entries are allocated ahead, in chunks that never
 * move, and a kernel worker adds chunks before the free entries run out.
 */
#ifndef KC_POOL_H
#define KC_POOL_H

#include <linux/mutex.h>
#include <linux/workqueue.h>

#define KC_MAX_THREADS 262144
#define KC_CHUNK_THREADS 1024

struct kc_chunk {
	void *threads;
	void *calls; /* a struct kc_calls for each entry, or NULL */
};

struct kc_pool {
	size_t chunk_bytes; /* the size of one chunk's thread entries */
	u32 limit;	    /* the most that @capacity may grow to */
	u32 headroom;	    /* how many entries the pool tries to keep free */
	u32 wanted;	    /* the capacity that the worker is to reach */
	struct work_struct grow;

	struct mutex lock; /* serialises all changes to what follows */
	u32 capacity;
	bool has_calls;
	bool has_accounts; /* @capacity accounts are reserved */
	struct kc_chunk *chunks;
};

/*
 * The functions from here to kc_pool_release_accounts() may sleep. -ERANGE
 * means that the module's memory quota (ring/quota.h) would be exceeded.
 *
 * kc_pool_init() allocates a pool of at least @capacity entries, which can grow
 * to @limit.
 */
int kc_pool_init(struct kc_pool *pool, size_t entry_bytes, u32 capacity,
		 u32 limit);
/* Frees the pool. The last kc_pool_note_use() must have returned. */
void kc_pool_destroy(struct kc_pool *pool);
/*
 * Grows the pool now, to hold @live entries plus the headroom. Stops early at
 * the pool's limit, or if memory or quota runs out.
 */
void kc_pool_make_room(struct kc_pool *pool, u32 live);
/*
 * kc_pool_add_calls() gives each entry a struct kc_calls.
 * kc_pool_reserve_accounts() reserves an off-CPU account for each entry. Both
 * also cover the entries that are added later. -EEXIST: the pool already has
 * its calls, or its accounts.
 */
int kc_pool_add_calls(struct kc_pool *pool);
int kc_pool_reserve_accounts(struct kc_pool *pool);
/*
 * Undoes kc_pool_reserve_accounts(). An RCU grace period must have passed since
 * the last kc_account_put().
 */
void kc_pool_release_accounts(struct kc_pool *pool);

/*
 * Asks the worker to grow the pool if @live entries leave too few free. This
 * may wake a task, so it is safe in the probe of task_newtask, but not in the
 * scheduler's probes or in an NMI.
 */
void kc_pool_note_use(struct kc_pool *pool, u32 live);

/* How many entries are allocated. Safe in any context. */
static inline u32 kc_pool_capacity(const struct kc_pool *pool)
{
	/* Pairs with the release in kc_pool_extend(). */
	return smp_load_acquire(&pool->capacity);
}

#endif
