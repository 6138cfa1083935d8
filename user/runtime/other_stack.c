// SPDX-License-Identifier: GPL-2.0-only
/*
 * When a thread has switched to its system stack (the one that it was created
 * with), finds its pointer to the stack that it came from, "the other stack".
 * Then builds a pointer chain, a short list of loads and copies that the kernel
 * module runs in each sample, to copy the other stack too. See other_stack.h.
 *
 * A walk is the unwinding of one sample. Here it has ended early: its last
 * frame is the one that switched stacks, and that frame's CFA, which is kept in
 * walk->at.other_stack, is outside the sample's copy of the stack.
 */
#include "runtime/other_stack.h"

#include "base/clock.h"
#include "runtime/chain.h"

/* How much of the other stack a sample copies, upwards from the pointer. */
#define COPY_BYTES 16384
/*
 * How far below the CFA the pointer to the other stack may point. Also how far
 * above the last frame's sp find_pointer() searches.
 */
#define NEAR_BYTES 256
/* How far below the last frame's sp find_pointer() searches. */
#define SEARCHED_BYTES 4096
/* A CFA at most this far above sp is taken to be on the same stack as sp. */
#define LARGEST_FRAME_BYTES 8192
#define REQUESTS_PER_SECOND 200

/*
 * Whether @pointer is at or just below the CFA that unwinding could not read.
 */
static bool is_near(const struct kc_walk *walk, u64 pointer)
{
	return walk->at.other_stack - pointer <= NEAR_BYTES;
}

/*
 * Looks for the pointer to the other stack, first in the stack words around the
 * sp of the frame at which @walk ended, and then in the sample's registers. The
 * words nearest to that sp are tried first, since their offsets vary the least
 * between samples. For a stack word, @found->place is the offset from that sp.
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

/*
 * Moves or adds @pointer to the front of @stacks->pointers. Adding to a full
 * list drops the last entry.
 */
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

/*
 * Appends steps that copy the memory at each of @stacks->pointers. The chain's
 * per-thread input, KC_SLOT_THREAD_WORD, is the thread's anchor: the address in
 * its system stack that the pointers' offsets count from. The anchor is 0 for a
 * thread that has not been seen to switch, and then nothing is copied.
 */
static void build_chain(const struct kc_other_stacks *stacks,
			struct kc_chain_spec *chain)
{
	const u8 slot = KC_SLOT_FIRST_FREE;
	u32 never_switched = kc_chain_jump(
		chain, KC_CHAIN_JUMP_EQ, KC_SLOT_THREAD_WORD, KC_SLOT_ZERO, 0);

	for (u32 i = 0; i < stacks->count; i++) {
		const struct kc_stack_pointer *pointer = &stacks->pointers[i];

		if (pointer->in_register)
			kc_chain_register(chain, slot, pointer->place);
		else
			kc_chain_load(chain, slot, KC_SLOT_THREAD_WORD,
				      pointer->place, sizeof(u64));
		kc_chain_try_copy(chain, slot, COPY_BYTES);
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
 * Whether the CFA that unwinding could not read is too far from the frame's sp
 * to be on the same stack. A deep stack whose copy was truncated also has a CFA
 * outside the copy, but that CFA is usually close above sp.
 */
static bool is_elsewhere(const struct kc_walk *walk)
{
	return walk->arch->word == sizeof(u64) && !walk->at.off_the_copy &&
	       walk->at.other_stack > COPY_BYTES &&
	       walk->at.other_stack - walk->at.sp > LARGEST_FRAME_BYTES;
}

/*
 * Whether @walk may have ended at a huge frame, and not at a switch of stacks.
 * The two look alike if the sample's copy of the stack was truncated and the
 * CFA is less than 1 MiB above sp, since another stack can be that close too.
 */
static bool may_be_huge_frame(const struct kc_walk *walk)
{
	return walk->sample->head->header.flags & KC_SAMPLE_STACK_CUT &&
	       walk->at.other_stack - walk->at.sp < BIT(20);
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
		return !may_be_huge_frame(walk);
	/*
	 * The offsets in @stacks->pointers count from the anchor, so moving it
	 * makes those found earlier wrong for this thread. Move it only if it
	 * is more than SEARCHED_BYTES from sp.
	 */
	if (*anchor - walk->at.sp + SEARCHED_BYTES > 2ULL * SEARCHED_BYTES)
		*anchor = walk->at.sp;
	if (!pointer.in_register)
		pointer.place += (s32)(walk->at.sp - *anchor);
	remember(stacks, pointer);
	build_chain(stacks, &chain);
	if (kc_chain_install(env, &chain))
		kc_chain_set_word(env, KC_CHAIN_OTHER_STACK, head->tid,
				  *anchor);
	return !may_be_huge_frame(walk);
}
