/* SPDX-License-Identifier: GPL-2.0-only */
/* The user half of a sample: registers, stack and side reads. */
#ifndef KC_USER_H
#define KC_USER_H

#include <linux/ptrace.h>

#include "ring/ring.h"
#include "target/thread.h"

#define KC_MAX_STACK_BYTES SZ_1M

/*
 * Writes the sections for current, which was interrupted at @regs, and returns
 * KC_SAMPLE_* flags. Needs interrupts off; safe in any context, NMI included.
 */
u16 kc_capture_user(struct kc_writer *writer, struct pt_regs *regs,
		    const struct kc_thread_memory *memory, u32 stack_bytes);

#endif
