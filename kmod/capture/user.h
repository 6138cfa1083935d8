/* SPDX-License-Identifier: GPL-2.0-only */
/* The user half of a sample: registers, stack and extra memory ranges. */
#ifndef KC_USER_H
#define KC_USER_H

#include <linux/ptrace.h>

#include "ring/ring.h"
#include "target/table.h"

#define KC_MAX_STACK_BYTES SZ_1M

/* All of these are safe in any context, NMI included. */

/*
 * Whether @task runs user code and has a user address space. False for kernel
 * workers, and during an exec or an exit.
 */
bool kc_task_has_user(const struct task_struct *task);

/*
 * The user registers of current, which was interrupted at @regs. Returns NULL
 * if it has none that are valid just now.
 */
struct pt_regs *kc_current_user_regs(struct pt_regs *regs);

/*
 * Writes a sample's sections of user registers and memory for @task, whose
 * address space must be current's, and returns KC_SAMPLE_* flags. The memory
 * includes up to @stack_bytes of stack, the ranges that @thread lists, and the
 * range @extra. Needs interrupts off.
 */
u16 kc_capture_user(struct kc_writer *writer, const struct task_struct *task,
		    struct pt_regs *regs, const struct kc_thread_info *thread,
		    u32 stack_bytes, const struct kc_user_range *extra);

#endif
