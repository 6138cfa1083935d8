// SPDX-License-Identifier: GPL-2.0-only
/* Learns where the pointer to a thread's other stack is; see other_stack.h. */
#include "runtime/other_stack.h"

#include "base/clock.h"
#include "runtime/chain.h"

#define COPY_BYTES 16384
/* How far the pointer may be from the CFA that is computed from it. */
#define NEAR_BYTES 256
/* How far from the frame's sp the pointer is looked for. */
#define SEARCHED_BYTES 4096
/* A CFA that is less far above sp is taken to be on the same stack. */
#define LARGEST_FRAME_BYTES 8192
#define REQUESTS_PER_SECOND 200

static bool is_near(const struct kc_walk *walk, u64 pointer)
{
	return walk->at.other_stack - pointer <= NEAR_BYTES;
}

/*
 * The words nearest to the frame's sp are tried first, since their places vary
 * the least. An offset that this finds is from that sp.
 */
static bool find_pointer(struct kc_walk *walk, struct kc_stack_pointer *found)
{
	const struct kc_user_regs *regs = walk->sample->regs;
	u64 word;

	for (s32 i = 0; i < SEARCHED_BYTES; i += sizeof(word) / 2) {
		s32 offset = i % sizeof(word) ? -i - (s32)sizeof(word) / 2 : i;

		*found = (struct kc_stack_pointer){ false, offset };
		if (offset <= NEAR_BYTES &&
		    walk->at.sp + offset >= walk->first_sp &&
		    kc_walk_read(walk, walk->at.sp + offset, &word) &&
		    is_near(walk, word))
			return true;
	}
	for (s32 reg = walk->arch->reg_count; reg--;) {
		*found = (struct kc_stack_pointer){ true, reg };
		if (is_near(walk, regs->reg[reg]))
			return true;
	}
	return false;
}

/* Puts @pointer first. If the list is full, the last one is dropped. */
static void remember(struct kc_other_stacks *stacks,
		     struct kc_stack_pointer pointer)
{
	struct kc_stack_pointer *all = stacks->pointers;
	u32 at = 0;

	while (at < stacks->count &&
	       (all[at].place != pointer.place ||
		all[at].in_register != pointer.in_register))
		at++;
	at = min(at, KC_MAX_STACK_POINTERS - 1U);
	memmove(all + 1, all, at * sizeof(*all));
	all[0] = pointer;
	stacks->count = max(stacks->count, at + 1);
}

/* The thread's word is its anchor. */
static void build_chain(const struct kc_other_stacks *stacks,
			struct kc_chain_spec *chain)
{
	const u8 slot = KC_SLOT_FIRST_FREE;
	u32 never_switched = kc_chain_jump(
		chain, KC_CHAIN_JUMP_EQ, KC_SLOT_THREAD_WORD, KC_SLOT_ZERO, 0);

	for (u32 i = 0; i < stacks->count; i++) {
		const struct kc_stack_pointer *pointer = &stacks->pointers[i];
		u32 is_null;

		if (pointer->in_register)
			kc_chain_register(chain, slot, pointer->place);
		else
			kc_chain_load(chain, slot, KC_SLOT_THREAD_WORD,
				      pointer->place, sizeof(u64));
		is_null = kc_chain_jump(chain, KC_CHAIN_JUMP_EQ, slot,
					KC_SLOT_ZERO, 0);
		kc_chain_copy(chain, slot, 0, COPY_BYTES, KC_SLOT_ZERO);
		kc_chain_resolve_jump(chain, is_null);
	}
	kc_chain_resolve_jump(chain, never_switched);
}

static bool may_request(struct kc_other_stacks *stacks, u64 now)
{
	if (now >= stacks->period_end) {
		stacks->period_end = now + NSEC_PER_SEC;
		stacks->requests = 0;
	}
	return stacks->requests++ < REQUESTS_PER_SECOND;
}

/*
 * Whether the CFA is too far from the frame to be on its stack. A deep stack
 * whose copy was cut also has a CFA outside the copy, but close above sp.
 */
static bool is_elsewhere(const struct kc_walk *walk)
{
	return walk->arch->word == sizeof(u64) && !walk->at.off_the_copy &&
	       walk->at.other_stack > COPY_BYTES &&
	       walk->at.other_stack - walk->at.sp > LARGEST_FRAME_BYTES &&
	       !(walk->sample->head->header.flags & KC_SAMPLE_STACK_CUT &&
		 walk->at.other_stack - walk->at.sp < BIT(20));
}

bool kc_ask_for_other_stack(struct kc_other_stacks *stacks, u64 *anchor,
			    const struct kc_runtime_env *env,
			    struct kc_walk *walk)
{
	struct kc_chain_spec chain = { .index = KC_CHAIN_OTHER_STACK };
	const struct kc_sample *head = walk->sample->head;
	struct kc_stack_pointer pointer;

	if (!env->host->from_module || !is_elsewhere(walk) ||
	    !find_pointer(walk, &pointer))
		return false;
	if (!may_request(stacks, head->header.time))
		return true;
	if (*anchor - walk->at.sp + SEARCHED_BYTES > 2ULL * SEARCHED_BYTES)
		*anchor = walk->at.sp;
	if (!pointer.in_register)
		pointer.place += (s32)(walk->at.sp - *anchor);
	remember(stacks, pointer);
	build_chain(stacks, &chain);
	if (kc_chain_install(env, &chain))
		kc_chain_set_word(env, KC_CHAIN_OTHER_STACK, head->tid,
				  *anchor);
	return true;
}
