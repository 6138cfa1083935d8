/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Builds pointer chains. A chain is a short list of loads and copies that the
 * kernel module runs while it takes each sample of a process, to capture data
 * that would have changed before kcollect could read it. Each load, copy,
 * addition or jump is a step, and the chain's 64-bit variables are its slots;
 * uapi/kcollect.h defines both. The memory that a chain has read is stored in
 * the sample, where kc_sample_read() finds it.
 */
#ifndef KC_RUNTIME_CHAIN_H
#define KC_RUNTIME_CHAIN_H

#include "runtime/runtime.h"

/*
 * A process can have KC_MAX_CHAINS chains. Each user of chains has a fixed
 * index, so that none replaces another's chain.
 */
enum kc_chain_index {
	KC_CHAIN_PYTHON,
	KC_CHAIN_GO,
	KC_CHAIN_HOTSPOT,
	KC_CHAIN_OTHER_STACK, /* for any runtime: see other_stack.h */
};

/*
 * The next seven functions each append a step to @chain, and return the step's
 * index. All parameters of type u8 are slots.
 *
 * kc_chain_load(): dst = the unsigned @size-byte integer at src + @offset.
 */
u32 kc_chain_load(struct kc_chain_spec *chain, u8 dst, u8 src, s64 offset,
		  u32 size);
/*
 * Copies @size bytes at src + @offset into the sample. Unless @end is
 * KC_SLOT_ZERO, the copy stops early if it reaches the address in that slot.
 */
u32 kc_chain_copy(struct kc_chain_spec *chain, u8 src, s64 offset, u32 size,
		  u8 end);
/* Copies what it can of @size bytes at src. The chain goes on in any case. */
u32 kc_chain_try_copy(struct kc_chain_spec *chain, u8 src, u32 size);
/* dst = (src << @shift) + other + @offset */
u32 kc_chain_add(struct kc_chain_spec *chain, u8 dst, u8 src, u32 shift,
		 u8 other, s64 offset);
u32 kc_chain_constant(struct kc_chain_spec *chain, u8 dst, u64 value);
/* dst = the sampled thread's user register @dwarf_number */
u32 kc_chain_register(struct kc_chain_spec *chain, u8 dst, u32 dwarf_number);
/*
 * Jumps to the step with index @to if src equals other (@op is
 * KC_CHAIN_JUMP_EQ), or if they differ (KC_CHAIN_JUMP_NE). For a forward jump,
 * pass 0 and call kc_chain_resolve_jump() later.
 */
u32 kc_chain_jump(struct kc_chain_spec *chain, enum kc_chain_op op, u8 src,
		  u8 other, u32 to);
/* Makes the jump at index @jump lead to the step that is appended next. */
void kc_chain_resolve_jump(struct kc_chain_spec *chain, u32 jump);

/*
 * Gives @chain to the module, for @env's process and its future children.
 * Returns false if the module refuses, or if the samples come from perf, which
 * cannot run chains. Also returns false while samples are replayed from a
 * --save-raw file, though those samples hold what the original run's chains
 * read.
 */
bool kc_chain_install(const struct kc_runtime_env *env,
		      struct kc_chain_spec *chain);
/*
 * Sets the initial value of the slot KC_SLOT_THREAD_WORD to @word, for the runs
 * of chain @index in thread @tid. Returns false on failure.
 */
bool kc_chain_set_word(const struct kc_runtime_env *env,
		       enum kc_chain_index index, u32 tid, u64 word);

#endif
