// SPDX-License-Identifier: GPL-2.0-only
/*
 * The hash table of off-CPU accounts, and the pool that they are allocated
 * from. An account holds one thread's running and blocked time, and the state
 * of its current wait (see account.h).
 *
 * A session is one open file of /dev/kcollect. Sessions that sample the same
 * thread share its account, which can thus outlive the session that started it.
 * So there is one pool for all sessions. Each session reserves accounts in
 * advance, because tracepoint probes take them and cannot allocate memory. The
 * pool grows to the most accounts that were ever reserved at once, and is freed
 * when nothing is reserved.
 */
#include <linux/mm.h>
#include <linux/mutex.h>
#include <linux/timekeeping.h>

#include "ring/quota.h"
#include "target/account.h"

struct kc_account_block {
	struct kc_account_block *next;
	size_t bytes;
	struct kc_account accounts[];
};

struct hlist_nulls_head kc_accounts[1 << KC_ACCOUNT_BITS];
/*
 * Free accounts are reused oldest first. A recently freed account may still be
 * written to, by a task that was waking the account's former thread.
 */
static LIST_HEAD(kc_free_accounts);
/* Protects kc_accounts and kc_free_accounts. */
static DEFINE_RAW_SPINLOCK(kc_accounts_lock);

static struct kc_account_block *kc_blocks;
static u32 kc_accounts_made, kc_accounts_reserved;
static DEFINE_MUTEX(kc_blocks_lock); /* for the three variables above */

void kc_accounts_init(void)
{
	unsigned long i;

	for (i = 0; i < ARRAY_SIZE(kc_accounts); i++)
		INIT_HLIST_NULLS_HEAD(&kc_accounts[i], i);
}

void kc_accounts_recycle(struct list_head *stopped)
{
	raw_spin_lock_irq(&kc_accounts_lock);
	list_splice_tail_init(stopped, &kc_free_accounts);
	raw_spin_unlock_irq(&kc_accounts_lock);
}

static int kc_accounts_make(u32 count)
{
	size_t bytes = struct_size(kc_blocks, accounts, count);
	struct kc_account_block *block = kc_quota_alloc(bytes);
	LIST_HEAD(made);
	u32 i;

	if (IS_ERR(block))
		return PTR_ERR(block);

	for (i = 0; i < count; i++) {
		list_add_tail(&block->accounts[i].free_node, &made);
		cond_resched();
	}
	kc_accounts_recycle(&made);
	block->bytes = bytes;
	block->next = kc_blocks;
	kc_blocks = block;
	kc_accounts_made += count;
	return 0;
}

static void kc_accounts_free_all(void)
{
	struct kc_account_block *block;

	raw_spin_lock_irq(&kc_accounts_lock);
	INIT_LIST_HEAD(&kc_free_accounts);
	raw_spin_unlock_irq(&kc_accounts_lock);

	while (kc_blocks) {
		block = kc_blocks;
		kc_blocks = block->next;
		kc_quota_free(block, block->bytes);
	}
	kc_accounts_made = 0;
}

int kc_accounts_reserve(u32 count)
{
	int err = 0;

	mutex_lock(&kc_blocks_lock);
	if (kc_accounts_reserved + count > kc_accounts_made)
		err = kc_accounts_make(kc_accounts_reserved + count -
				       kc_accounts_made);
	if (!err)
		kc_accounts_reserved += count;
	mutex_unlock(&kc_blocks_lock);
	return err;
}

void kc_accounts_release(u32 count)
{
	mutex_lock(&kc_blocks_lock);
	kc_accounts_reserved -= count;
	if (!kc_accounts_reserved)
		kc_accounts_free_all();
	mutex_unlock(&kc_blocks_lock);
}

/*
 * Gives @task a free account. The account's total times are not reset, since
 * its readers (struct kc_account_view) only take differences.
 */
static struct kc_account *kc_account_start(struct task_struct *task)
{
	struct kc_account *account = list_first_entry_or_null(
		&kc_free_accounts, struct kc_account, free_node);

	if (WARN_ON_ONCE(!account))
		return NULL;

	list_del(&account->free_node);
	account->state = KC_SCHED_UNKNOWN;
	account->retrying = false;
	account->since = ktime_get_mono_fast_ns();
	account->futex = 0;
	account->kernel_lock = NULL;
	account->call_start = 0;
	account->file_id = 0;
	account->woken = 0;
	/*
	 * kc_account_find() may still be looking at this account, from the
	 * account's previous use. Pairs with the acquire there.
	 */
	smp_store_release(&account->task, task);
	hlist_nulls_add_head_rcu(&account->node,
				 &kc_accounts[kc_account_bucket(task)]);
	return account;
}

struct kc_account *kc_account_get(struct task_struct *task)
{
	struct kc_account *account;

	raw_spin_lock(&kc_accounts_lock);
	account = kc_account_find(task) ?: kc_account_start(task);
	if (account)
		account->views++;
	raw_spin_unlock(&kc_accounts_lock);
	return account;
}

void kc_account_put(struct kc_account *account, struct list_head *stopped)
{
	raw_spin_lock(&kc_accounts_lock);
	if (!--account->views) {
		hlist_nulls_del_rcu(&account->node);
		list_add_tail(&account->free_node, account->task == current ?
							   &kc_free_accounts :
							   stopped);
		WRITE_ONCE(account->task, NULL);
	}
	raw_spin_unlock(&kc_accounts_lock);
}
