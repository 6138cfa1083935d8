// SPDX-License-Identifier: GPL-2.0-only
/*
 * Checks the pointer chains that user space gives to KC_IOC_SET_CHAIN, and
 * counts the references to them. A chain is a short list of loads and copies of
 * user memory, which capture/chain.c runs in each sample.
 */
#include <linux/err.h>
#include <linux/log2.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "ring/quota.h"
#include "target/chain.h"

/* Whether each field that the step's operation does not use is 0. */
static bool kc_step_is_tidy(const struct kc_chain_step *step)
{
	switch (step->op) {
	case KC_CHAIN_LOAD:
		return !step->other;
	case KC_CHAIN_COPY:
	case KC_CHAIN_TRY_COPY:
		return !step->dst;
	case KC_CHAIN_REGISTER:
		return !step->src && !step->other && !step->size;
	case KC_CHAIN_JUMP_EQ:
	case KC_CHAIN_JUMP_NE:
		return !step->dst && !step->size;
	default:
		return true;
	}
}

static bool kc_step_is_valid(const struct kc_chain_step *step, u32 nr_steps)
{
	if (step->dst >= KC_CHAIN_SLOTS || step->src >= KC_CHAIN_SLOTS ||
	    step->other >= KC_CHAIN_SLOTS || !kc_step_is_tidy(step))
		return false;

	switch (step->op) {
	case KC_CHAIN_LOAD:
		return step->dst && is_power_of_2(step->size) &&
		       step->size <= sizeof(u64);
	case KC_CHAIN_COPY:
	case KC_CHAIN_TRY_COPY:
		return step->size && step->size <= KC_MAX_CHAIN_BYTES;
	case KC_CHAIN_ADD:
		return step->dst && step->size < BITS_PER_TYPE(u64);
	case KC_CHAIN_REGISTER:
		return step->dst && step->offset >= 0 &&
		       step->offset < KC_CHAIN_REGISTERS;
	case KC_CHAIN_JUMP_EQ:
	case KC_CHAIN_JUMP_NE:
		return step->offset >= 0 && step->offset <= nr_steps;
	default:
		return false;
	}
}

static int kc_chain_check(const struct kc_chain_spec *spec)
{
	u32 i;

	if (memchr_inv(spec->reserved, 0, sizeof(spec->reserved)))
		return -EINVAL;
	if (spec->index >= KC_MAX_CHAINS || spec->nr_steps > KC_MAX_CHAIN_STEPS)
		return -ERANGE;
	for (i = 0; i < spec->nr_steps; i++) {
		if (!kc_step_is_valid(&spec->steps[i], spec->nr_steps))
			return -EINVAL;
	}
	return 0;
}

struct kc_chain *kc_chain_create(const struct kc_chain_spec *spec)
{
	int err = kc_chain_check(spec);
	struct kc_chain *chain;

	if (err)
		return ERR_PTR(err);
	if (!spec->nr_steps)
		return NULL;

	err = kc_quota_charge(sizeof(*chain));
	if (err)
		return ERR_PTR(err);
	chain = kzalloc(sizeof(*chain), GFP_KERNEL | __GFP_NOWARN);
	if (!chain) {
		kc_quota_uncharge(sizeof(*chain));
		return ERR_PTR(-ENOMEM);
	}
	refcount_set(&chain->references, 1);
	chain->nr_steps = spec->nr_steps;
	memcpy(chain->steps, spec->steps,
	       spec->nr_steps * sizeof(*spec->steps));
	return chain;
}

static void kc_chain_free(struct rcu_head *rcu)
{
	kfree(container_of(rcu, struct kc_chain, rcu));
	kc_quota_uncharge(sizeof(struct kc_chain));
}

void kc_chain_put(struct kc_chain *chain)
{
	if (chain && refcount_dec_and_test(&chain->references))
		call_rcu(&chain->rcu, kc_chain_free);
}

void kc_chain_assign(struct kc_thread_chain *owner, struct kc_chain *chain)
{
	struct kc_chain *old = rcu_dereference_raw(owner->chain);

	if (chain == old)
		return;
	if (chain)
		refcount_inc(&chain->references);
	rcu_assign_pointer(owner->chain, chain);
	kc_chain_put(old);
}

void kc_chains_exit(void)
{
	rcu_barrier();
}
