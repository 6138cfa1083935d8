// SPDX-License-Identifier: GPL-2.0-only
/*
 * Allocates the chunks of a table of profiled threads (see pool.h), and grows
 * the table.
 */
#include <linux/slab.h>

#include "ring/quota.h"
#include "target/account.h"
#include "target/calls.h"
#include "target/pool.h"
#include "target/remote.h"

#define KC_CALLS_BYTES (KC_CHUNK_THREADS * sizeof(struct kc_calls))

static u32 kc_chunks_for(u32 entries)
{
	return DIV_ROUND_UP(entries, KC_CHUNK_THREADS);
}

/*
 * Allocates *@part, one of a chunk's arrays. Does nothing if an earlier, failed
 * attempt to grow has left *@part behind.
 */
static int kc_chunk_alloc(void **part, size_t bytes)
{
	void *memory = *part ?: kc_quota_alloc(bytes);

	if (!IS_ERR(memory))
		*part = memory;
	return PTR_ERR_OR_ZERO(memory);
}

/* Adds one chunk. If that fails, the chunk keeps the arrays that it got. */
static int kc_pool_extend(struct kc_pool *pool)
{
	struct kc_chunk *chunk =
		&pool->chunks[pool->capacity / KC_CHUNK_THREADS];
	u32 count = min_t(u32, pool->limit - pool->capacity, KC_CHUNK_THREADS);
	int err = kc_chunk_alloc(&chunk->threads, pool->chunk_bytes);

	if (!err && pool->has_calls)
		err = kc_chunk_alloc(&chunk->calls, KC_CALLS_BYTES);
	if (!err && pool->has_accounts)
		err = kc_accounts_reserve(count);
	if (err)
		return err;

	/*
	 * Pairs with kc_pool_capacity(): a reader that sees the new capacity
	 * also sees the new chunk.
	 */
	smp_store_release(&pool->capacity, pool->capacity + count);
	return 0;
}

static int kc_pool_grow(struct kc_pool *pool, u32 wanted)
{
	int err = 0;

	mutex_lock(&pool->lock);
	while (!err && pool->capacity < wanted) {
		err = kc_pool_extend(pool);
		cond_resched();
	}
	mutex_unlock(&pool->lock);
	return err;
}

/* If memory or quota runs out, the next new thread queues this work again. */
static void kc_pool_work(struct work_struct *work)
{
	struct kc_pool *pool = container_of(work, struct kc_pool, grow);

	kc_pool_grow(pool, READ_ONCE(pool->wanted));
}

static u32 kc_pool_capacity_for(const struct kc_pool *pool, u32 live)
{
	return min(live + pool->headroom, pool->limit);
}

void kc_pool_make_room(struct kc_pool *pool, u32 live)
{
	kc_pool_grow(pool, kc_pool_capacity_for(pool, live));
}

void kc_pool_note_use(struct kc_pool *pool, u32 live)
{
	u32 wanted = kc_pool_capacity_for(pool, live);

	if (likely(wanted <= kc_pool_capacity(pool)))
		return;
	WRITE_ONCE(pool->wanted, wanted);
	queue_work(kc_remote_queue, &pool->grow);
}

int kc_pool_init(struct kc_pool *pool, size_t entry_bytes, u32 capacity,
		 u32 limit)
{
	int err;

	*pool = (struct kc_pool){
		.chunk_bytes = KC_CHUNK_THREADS * entry_bytes,
		.limit = limit,
		.headroom = round_up(capacity, KC_CHUNK_THREADS) / 2,
	};
	pool->chunks = kcalloc(kc_chunks_for(limit), sizeof(*pool->chunks),
			       GFP_KERNEL);
	if (!pool->chunks)
		return -ENOMEM;

	INIT_WORK(&pool->grow, kc_pool_work);
	mutex_init(&pool->lock);
	err = kc_pool_grow(pool, capacity);
	if (err)
		kc_pool_destroy(pool);
	return err;
}

void kc_pool_destroy(struct kc_pool *pool)
{
	u32 i;

	cancel_work_sync(&pool->grow);
	for (i = 0; i < kc_chunks_for(pool->limit); i++) {
		kc_quota_free(pool->chunks[i].threads, pool->chunk_bytes);
		kc_quota_free(pool->chunks[i].calls, KC_CALLS_BYTES);
		cond_resched();
	}
	kfree(pool->chunks);
	mutex_destroy(&pool->lock);
}

int kc_pool_add_calls(struct kc_pool *pool)
{
	int err;
	u32 i;

	mutex_lock(&pool->lock);
	err = pool->has_calls ? -EEXIST : 0;
	for (i = 0; !err && i < kc_chunks_for(pool->capacity); i++)
		err = kc_chunk_alloc(&pool->chunks[i].calls, KC_CALLS_BYTES);
	if (!err) {
		/* Pairs with the acquire in kc_thread_calls(). */
		smp_store_release(&pool->has_calls, true);
	}
	mutex_unlock(&pool->lock);
	return err;
}

int kc_pool_reserve_accounts(struct kc_pool *pool)
{
	int err;

	mutex_lock(&pool->lock);
	err = pool->has_accounts ? -EEXIST :
				   kc_accounts_reserve(pool->capacity);
	pool->has_accounts |= !err;
	mutex_unlock(&pool->lock);
	return err;
}

void kc_pool_release_accounts(struct kc_pool *pool)
{
	mutex_lock(&pool->lock);
	kc_accounts_release(pool->capacity);
	pool->has_accounts = false;
	mutex_unlock(&pool->lock);
}
