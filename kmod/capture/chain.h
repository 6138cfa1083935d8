/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Follows a thread's pointer chains (struct kc_chain_spec in uapi/kcollect.h)
 * while a sample is taken.
 */
#ifndef KC_CAPTURE_CHAIN_H
#define KC_CAPTURE_CHAIN_H

#include "ring/ring.h"
#include "target/chain.h"

/*
 * Follows each of a 64-bit thread's KC_MAX_CHAINS @chains through current's
 * address space, and writes a section for each read. @regs is the section of
 * registers that the sample already has. Returns KC_SAMPLE_CHAIN_CUT or 0.
 * Needs interrupts off, and is safe in any context, NMI included.
 */
u16 kc_capture_chains(struct kc_writer *writer,
		      const struct kc_thread_chain *chains,
		      const struct kc_user_regs *regs, u64 thread_pointer);

#endif
