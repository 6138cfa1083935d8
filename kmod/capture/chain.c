// SPDX-License-Identifier: GPL-2.0-only
/*
 * Runs pointer chains, and records each of their reads in the sample. A chain
 * is a short list of steps, such as loads and copies of user memory, and its
 * variables are called slots (struct kc_chain_spec in uapi/kcollect.h).
 *
 * Every function here needs interrupts off, and is safe in any context, NMI
 * included. target/chain.c has checked the steps, but the values in the slots
 * come from the profiled process, and are not trusted.
 */
#include "capture/chain.h"
#include "capture/run.h"

/* The state of one sample's chains. */
struct kc_follower {
	struct kc_writer *writer;
	const struct kc_user_regs *regs;
	/* The memory that the running chain recorded last, or NULL. */
	const struct kc_user_memory *last;
	/*
	 * What is left of KC_MAX_STEPS_TAKEN, KC_MAX_CHAIN_READS,
	 * KC_MAX_CHAIN_BYTES and KC_MAX_CHAIN_MISSES, which all the sample's
	 * chains share.
	 */
	u32 steps_left;
	u32 reads_left;
	u32 bytes_left;
	u32 misses_left;
	u16 sample_flags;
	u64 slot[KC_CHAIN_SLOTS];
};

/*
 * Marks the sample as having a chain that ended early. Returns false, which
 * callers pass on to end the running chain.
 */
static bool kc_chain_cut(struct kc_follower *follower)
{
	follower->sample_flags = KC_SAMPLE_CHAIN_CUT;
	return false;
}

/*
 * Returns how many bytes the next read may record. When the ring buffer has no
 * more room, the chain ends early, so that the sample and its stacks are not
 * lost.
 */
static u32 kc_chain_room(const struct kc_follower *follower)
{
	size_t room = follower->writer->end - follower->writer->next;

	if (!follower->reads_left || room < sizeof(struct kc_user_memory))
		return 0;
	room = ALIGN_DOWN(room - sizeof(struct kc_user_memory), 8);
	return min_t(size_t, room, follower->bytes_left);
}

/*
 * Copies @size bytes from the user address @from into the sample. Returns
 * false, and marks the sample, if fewer bytes were copied.
 */
static bool kc_chain_read(struct kc_follower *follower, u64 from, u32 size)
{
	u32 room = kc_chain_room(follower);
	const struct kc_user_memory *run;

	if (!room || from > KC_USER_LIMIT - size)
		return kc_chain_cut(follower);

	follower->reads_left--;
	run = kc_write_run(follower->writer, from, min(size, room),
			   KC_MEMORY_SIDE_READ | KC_MEMORY_CHAIN);
	if (!run)
		return kc_chain_cut(follower);
	follower->last = run;
	follower->bytes_left -= run->length;
	return run->length == size || kc_chain_cut(follower);
}

static bool kc_run_holds(const struct kc_user_memory *run, u64 from, u32 size)
{
	return run && size <= run->length &&
	       from - run->address <= run->length - size;
}

/*
 * Executes a KC_CHAIN_LOAD from the address @from. Returns false if the chain
 * ends here. The value comes from the sample's own copy, and not from a second
 * read of user memory. So the sample's reader finds the same pointer that the
 * chain followed, even if another thread was changing that pointer.
 */
static bool kc_chain_load(struct kc_follower *follower,
			  const struct kc_chain_step *step, u64 from)
{
	const struct kc_user_memory *run;
	const u8 *bytes;
	u64 value = 0;

	if (!kc_run_holds(follower->last, from, step->size) &&
	    !kc_chain_read(follower, from, step->size))
		return false;

	run = follower->last;
	bytes = run->bytes +
		array_index_nospec(from - run->address, run->length);
	/* x86-64 and arm64 are little-endian, so this zero-extends. */
	memcpy(&value, bytes, min_t(size_t, step->size, sizeof(value)));
	follower->slot[step->dst] = value;
	return true;
}

static bool kc_chain_copy(struct kc_follower *follower,
			  const struct kc_chain_step *step, u64 from)
{
	u64 end = follower->slot[step->other];

	if (!step->other)
		return kc_chain_read(follower, from, step->size);
	end = kc_untagged(end);
	return end <= from || kc_chain_read(follower, from,
					    min_t(u64, step->size, end - from));
}

/*
 * Executes a KC_CHAIN_TRY_COPY. Returns false if the chain ends here. A copy
 * that meets unreadable memory is a miss, and the chain goes on after it. The
 * number of misses is limited, since each may take a page fault with interrupts
 * off.
 */
static bool kc_chain_try_copy(struct kc_follower *follower,
			      const struct kc_chain_step *step, u64 from)
{
	u16 flags = follower->sample_flags;

	if (kc_chain_copy(follower, step, from))
		return true;
	if (!kc_chain_room(follower) || !follower->misses_left)
		return false;
	follower->misses_left--;
	follower->sample_flags = flags;
	return true;
}

static u64 kc_register(const struct kc_user_regs *regs, u64 number)
{
	if (number >= regs->count)
		return 0;
	return regs->reg[array_index_nospec(number, regs->count)];
}

/*
 * Executes @step. A jump sets *@next to the index of the step that follows.
 * Returns false if the chain ends here.
 */
static bool kc_chain_step(struct kc_follower *follower,
			  const struct kc_chain_step *step, u32 *next)
{
	u64 *slot = follower->slot;
	u64 src = slot[step->src];
	u64 from = kc_untagged(src + step->offset);

	switch (step->op) {
	case KC_CHAIN_LOAD:
		return src && kc_chain_load(follower, step, from);
	case KC_CHAIN_COPY:
		return src && kc_chain_copy(follower, step, from);
	case KC_CHAIN_TRY_COPY:
		return !src || kc_chain_try_copy(follower, step, from);
	case KC_CHAIN_ADD:
		slot[step->dst] =
			(src << step->size) + slot[step->other] + step->offset;
		break;
	case KC_CHAIN_REGISTER:
		slot[step->dst] = kc_register(follower->regs, step->offset);
		break;
	case KC_CHAIN_JUMP_EQ:
		if (src == slot[step->other])
			*next = step->offset;
		break;
	case KC_CHAIN_JUMP_NE:
		if (src != slot[step->other])
			*next = step->offset;
		break;
	}
	return true;
}

static void kc_chain_follow(struct kc_follower *follower,
			    const struct kc_chain *chain, u64 thread_pointer,
			    u64 word)
{
	const struct kc_chain_step *step;
	u32 next = 0;

	memset(follower->slot, 0, sizeof(follower->slot));
	follower->slot[KC_SLOT_THREAD_POINTER] = thread_pointer;
	follower->slot[KC_SLOT_THREAD_WORD] = word;
	follower->last = NULL;

	while (next < chain->nr_steps) {
		if (!follower->steps_left) {
			kc_chain_cut(follower);
			return;
		}
		follower->steps_left--;
		step = &chain->steps[array_index_nospec(next, chain->nr_steps)];
		next++;
		if (!kc_chain_step(follower, step, &next))
			return;
	}
}

u16 kc_capture_chains(struct kc_writer *writer,
		      const struct kc_thread_chain *chains,
		      const struct kc_user_regs *regs, u64 thread_pointer)
{
	struct kc_follower follower = {
		.writer = writer,
		.regs = regs,
		.steps_left = KC_MAX_STEPS_TAKEN,
		.reads_left = KC_MAX_CHAIN_READS,
		.bytes_left = KC_MAX_CHAIN_BYTES,
		.misses_left = KC_MAX_CHAIN_MISSES,
	};
	const struct kc_chain *chain;
	unsigned int i;

	for (i = 0; i < KC_MAX_CHAINS; i++) {
		/* Interrupts are off, which holds off RCU's grace periods. */
		chain = rcu_dereference_raw(chains[i].chain);
		if (chain)
			kc_chain_follow(&follower, chain, thread_pointer,
					READ_ONCE(chains[i].word));
	}
	return follower.sample_flags;
}
