/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Builds pointer chains. A chain is a short list of loads and copies that the
 * kernel module follows in each sample of a process, to capture data that would
 * have changed before kcollect could read it. struct kc_chain_spec in
 * uapi/kcollect.h defines the steps, and their variables, the slots. Whatever a
 * chain has read is found with kc_sample_read().
 */
#ifndef KC_RUNTIME_CHAIN_H
#define KC_RUNTIME_CHAIN_H

#include "runtime/runtime.h"

/* Each runtime has one of a process's KC_MAX_CHAINS to itself. */
enum kc_chain_index {
	KC_CHAIN_PYTHON,
	KC_CHAIN_GO,
	KC_CHAIN_HOTSPOT,
	KC_CHAIN_OTHER_STACK, /* for any runtime: see other_stack.h */
};

/*
 * Each of these appends a step to @chain, and returns the step's index. All
 * parameters of type u8 are slots.
 */
u32 kc_chain_load(struct kc_chain_spec *chain, u8 dst, u8 src, s64 offset,
		  u32 size);
/* The copy ends at the address in slot @end, unless that is KC_SLOT_ZERO. */
u32 kc_chain_copy(struct kc_chain_spec *chain, u8 src, s64 offset, u32 size,
		  u8 end);
/* dst = (src << @shift) + other + @offset */
u32 kc_chain_add(struct kc_chain_spec *chain, u8 dst, u8 src, u32 shift,
		 u8 other, s64 offset);
u32 kc_chain_constant(struct kc_chain_spec *chain, u8 dst, u64 value);
u32 kc_chain_register(struct kc_chain_spec *chain, u8 dst, u32 dwarf_number);
/* @op is KC_CHAIN_JUMP_EQ or KC_CHAIN_JUMP_NE; @to is a step's index. */
u32 kc_chain_jump(struct kc_chain_spec *chain, enum kc_chain_op op, u8 src,
		  u8 other, u32 to);
/* Makes the jump at index @jump lead to the step that is appended next. */
void kc_chain_resolve_jump(struct kc_chain_spec *chain, u32 jump);

/*
 * Gives @chain to the module, for @env's process and its future children.
 * Returns false if the samples' source has no chains, like perf. A replay also
 * gives false, though its samples hold what the original run's chains read.
 */
bool kc_chain_install(const struct kc_runtime_env *env,
		      struct kc_chain_spec *chain);
/* Sets what KC_SLOT_THREAD_WORD starts as in that chain, for thread @tid. */
bool kc_chain_set_word(const struct kc_runtime_env *env,
		       enum kc_chain_index index, u32 tid, u64 word);

#endif
