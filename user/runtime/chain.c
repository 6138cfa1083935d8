// SPDX-License-Identifier: GPL-2.0-only
/*
 * Builds pointer chains, and gives them to the kernel module. A chain is a
 * short list of loads and copies that the module runs in each sample; see
 * chain.h.
 */
#include "runtime/chain.h"

#include <assert.h>

static u32 append(struct kc_chain_spec *chain, struct kc_chain_step step)
{
	assert(chain->nr_steps < KC_MAX_CHAIN_STEPS);
	chain->steps[chain->nr_steps] = step;
	return chain->nr_steps++;
}

u32 kc_chain_load(struct kc_chain_spec *chain, u8 dst, u8 src, s64 offset,
		  u32 size)
{
	return append(chain, (struct kc_chain_step){ KC_CHAIN_LOAD, dst, src, 0,
						     size, offset });
}

u32 kc_chain_copy(struct kc_chain_spec *chain, u8 src, s64 offset, u32 size,
		  u8 end)
{
	return append(chain, (struct kc_chain_step){ KC_CHAIN_COPY, 0, src, end,
						     size, offset });
}

u32 kc_chain_try_copy(struct kc_chain_spec *chain, u8 src, u32 size)
{
	return append(chain, (struct kc_chain_step){ KC_CHAIN_TRY_COPY, 0, src,
						     0, size, 0 });
}

u32 kc_chain_add(struct kc_chain_spec *chain, u8 dst, u8 src, u32 shift,
		 u8 other, s64 offset)
{
	return append(chain, (struct kc_chain_step){ KC_CHAIN_ADD, dst, src,
						     other, shift, offset });
}

u32 kc_chain_constant(struct kc_chain_spec *chain, u8 dst, u64 value)
{
	return kc_chain_add(chain, dst, KC_SLOT_ZERO, 0, KC_SLOT_ZERO, value);
}

u32 kc_chain_register(struct kc_chain_spec *chain, u8 dst, u32 dwarf_number)
{
	return append(chain, (struct kc_chain_step){ KC_CHAIN_REGISTER, dst,
						     .offset = dwarf_number });
}

u32 kc_chain_jump(struct kc_chain_spec *chain, enum kc_chain_op op, u8 src,
		  u8 other, u32 to)
{
	return append(chain,
		      (struct kc_chain_step){ op, 0, src, other, 0, to });
}

void kc_chain_resolve_jump(struct kc_chain_spec *chain, u32 jump)
{
	chain->steps[jump].offset = chain->nr_steps;
}

bool kc_chain_install(const struct kc_runtime_env *env,
		      struct kc_chain_spec *chain)
{
	chain->pid = env->process->pid;
	return env->host->set_chain && env->host->set_chain(env->host, chain);
}

bool kc_chain_set_word(const struct kc_runtime_env *env,
		       enum kc_chain_index index, u32 tid, u64 word)
{
	struct kc_thread_spec spec = { .tid = tid,
				       .flags = KC_THREAD_CHAIN_WORD,
				       .chain = index,
				       .word = word };

	return env->host->set_thread(env->host, &spec);
}
