/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Checks and stores pointer chains: the short lists of loads and copies that a
 * sample follows through user memory (struct kc_chain_spec in uapi/kcollect.h).
 * capture/chain.c follows them.
 */
#ifndef KC_TARGET_CHAIN_H
#define KC_TARGET_CHAIN_H

#include <linux/rcupdate.h>
#include <linux/refcount.h>
#include <uapi/kcollect.h>

/*
 * A chain whose steps have been checked. The steps never change, and each
 * thread that has the chain holds a reference. A chain is freed by RCU, so code
 * that runs with interrupts off may read one without a reference.
 */
struct kc_chain {
	struct rcu_head rcu;
	refcount_t references;
	u32 nr_steps;
	struct kc_chain_step steps[KC_MAX_CHAIN_STEPS];
};

/* One of a thread's KC_MAX_CHAINS chains. */
struct kc_thread_chain {
	struct kc_chain __rcu *chain; /* NULL if none is set */
	/*
	 * This thread's own input to the chain: the initial value of the
	 * chain's variable KC_SLOT_THREAD_WORD.
	 */
	u64 word;
};

/* Whether any of a thread's @chains is set. Safe in any context. */
static inline bool kc_has_chains(const struct kc_thread_chain *chains)
{
	unsigned int i;

	for (i = 0; i < KC_MAX_CHAINS; i++) {
		if (rcu_access_pointer(chains[i].chain))
			return true;
	}
	return false;
}

/*
 * Checks @spec, and copies its steps into a new chain. Returns the chain with
 * one reference, NULL if @spec has no steps, or an ERR_PTR(). May sleep.
 */
struct kc_chain *kc_chain_create(const struct kc_chain_spec *spec);

/*
 * Drops a reference to @chain, which may be NULL. After the last reference, RCU
 * frees the chain. Safe in any context but an NMI.
 */
void kc_chain_put(struct kc_chain *chain);
/*
 * Makes @owner hold a reference to @chain, which may be NULL, and drops its
 * reference to its previous chain. The caller holds kc_table_lock (thread.c),
 * which keeps other writers away from @owner. Safe in any context but an NMI.
 */
void kc_chain_assign(struct kc_thread_chain *owner, struct kc_chain *chain);

/* Waits until every chain that has lost its last reference is freed. */
void kc_chains_exit(void);

#endif
