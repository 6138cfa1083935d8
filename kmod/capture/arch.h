/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What each architecture provides for taking a sample. Unless its comment says
 * otherwise, a function here works on current, needs interrupts off, and is
 * safe in any context, NMI included.
 */
#ifndef KC_ARCH_H
#define KC_ARCH_H

#include <linux/ptrace.h>
#include <uapi/kcollect.h>

#include "ring/ring.h"

#define KC_MAX_KERNEL_FRAMES 256

#ifdef CONFIG_X86_64
#define KC_RED_ZONE 128
#define KC_USER_LIMIT TASK_SIZE_MAX
#define KC_KERNEL_STEPS_BREAKPOINTS true
#define KC_CALL_PUSHES 8
#define kc_untagged(address) (address)
#else
#define KC_RED_ZONE 0
#define KC_USER_LIMIT TASK_SIZE_64
#define KC_CALL_PUSHES 0
/*
 * arm64 steps over a hardware breakpoint only if its perf event has perf's
 * default overflow handler. With the module's handler, the thread would hit the
 * same breakpoint forever.
 */
#define KC_KERNEL_STEPS_BREAKPOINTS false
#define kc_untagged(address) untagged_addr(address)
#endif

/* A kernel stack, innermost frame first. */
struct kc_stack_trace {
	unsigned int count;
	bool complete; /* the stack reaches the outermost frame */
	unsigned long pc[KC_MAX_KERNEL_FRAMES];
};

/*
 * Unwinds from @regs, which are in kernel mode. @at_entry says that they are at
 * the entry of a function, which has not set up its frame yet.
 */
void kc_arch_unwind(struct pt_regs *regs, bool at_entry,
		    struct kc_stack_trace *frames);

/*
 * Unwinds from the function that called into this module, up to the entry of
 * the innermost interrupt.
 */
void kc_arch_unwind_interrupt(struct kc_stack_trace *frames);

/*
 * Unwinds a task that is off its CPU, and whose stack the caller keeps from
 * being freed. Should the task run meanwhile, the frames are wrong but do no
 * harm.
 */
void kc_arch_unwind_task(struct task_struct *task,
			 struct kc_stack_trace *frames);

/*
 * Adds one to each pc in @frames that is an interrupted instruction and not a
 * return address, so that a reader can subtract one from every pc but the first
 * (struct kc_kernel_stack in uapi/kcollect.h). This may read the code at each
 * pc, so the frames must be known to be valid: a stray word from a stack can
 * point at a device's memory.
 */
void kc_arch_mark_interrupted(struct kc_stack_trace *frames);

/*
 * In the hard interrupt of an irq_work, or the interrupt or NMI of a perf
 * counter: the registers of the interrupted code, or NULL if they cannot be
 * found.
 */
struct pt_regs *kc_arch_interrupted_regs(void);

/*
 * Whether task_pt_regs() and current->mm are valid while the kernel is at
 * @regs. They can be invalid during a kernel entry or a context switch.
 */
bool kc_arch_user_regs_saved(struct pt_regs *regs);

bool kc_arch_is_compat(struct pt_regs *user_regs);

/*
 * Appends to @writer a sample's section of user registers. @pc is recorded in
 * place of the pc in @user_regs, which may point into a uprobe's out-of-line
 * slot. @user_regs may be another task's. Returns NULL if the section does not
 * fit.
 */
const struct kc_user_regs *
kc_arch_write_regs(struct kc_writer *writer, struct pt_regs *user_regs, u64 pc);

/*
 * Copies user memory that lies below KC_USER_LIMIT, without handling faults.
 * Returns how much was copied, which may be less than was readable.
 */
size_t kc_arch_copy_user(void *to, unsigned long from, size_t size);

/*
 * Whether having interrupts off keeps the page tables of current->mm from being
 * freed. current->mm must not be NULL.
 */
bool kc_arch_page_tables_are_stable(void);

/* Keeps later loads from running before earlier branches are resolved. */
void kc_arch_stop_speculation(void);

/* The bits of a user return address that may hold a signature. */
u64 kc_arch_pointer_auth_mask(void);

/*
 * At the entry of a function in a 64-bit process: returns the function's
 * argument @number, from 1 to 6, or 0 if @number is 0.
 */
u64 kc_arch_argument(const struct pt_regs *user_regs, unsigned int number);
/*
 * At a function's entry: its return address. This may fault, so it needs
 * process context with interrupts on.
 */
u64 kc_arch_return_address(const struct pt_regs *user_regs);

/*
 * Appends to @writer a sample's section for @count registers, and sets
 * everything but the registers' values. Returns NULL if it does not fit.
 */
static inline struct kc_user_regs *kc_take_user_regs(struct kc_writer *writer,
						     enum kc_regs_abi abi,
						     u32 count, u64 pc)
{
	struct kc_user_regs *out;

	out = kc_writer_section(writer, KC_SECTION_USER_REGS,
				struct_size(out, reg, count));
	if (out) {
		out->abi = abi;
		out->count = count;
		out->pc = pc;
	}
	return out;
}

#endif
