/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Runs a thread's pointer chains while a sample is taken. A chain is a short
 * list of loads and copies of user memory, which user space has supplied
 * (struct kc_chain_spec in uapi/kcollect.h).
 */
#ifndef KC_CAPTURE_CHAIN_H
#define KC_CAPTURE_CHAIN_H

#include "ring/ring.h"
#include "target/chain.h"

/*
 * Runs the chains of the sampled thread, which must be 64-bit, in current's
 * address space. Appends each range of memory that they read to the sample in
 * @writer. @chains has KC_MAX_CHAINS entries. @regs is the sample's copy of the
 * user registers.
 *
 * Returns the flag KC_SAMPLE_CHAIN_CUT if a chain ended early, or else 0. A
 * chain ends early if a read fails, the ring buffer is full, or the sample
 * reaches a limit such as KC_MAX_CHAIN_BYTES. Needs interrupts off, and is safe
 * in any context, NMI included.
 */
u16 kc_capture_chains(struct kc_writer *writer,
		      const struct kc_thread_chain *chains,
		      const struct kc_user_regs *regs, u64 thread_pointer);

#endif
