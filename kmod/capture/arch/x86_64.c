// SPDX-License-Identifier: GPL-2.0-only
/* Registers, kernel unwinding and copies of user memory on x86-64. */
#include <linux/module.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>
#include <asm/cpu_entry_area.h>
#include <asm/debugreg.h>
#include <asm/unwind.h>

#include "compat/compat.h"
#include "capture/arch.h"

/*
 * Whether @entry was saved on an entry from user mode. If @entry lies on
 * another task's stack, that task may resume and reuse the memory. That is
 * harmless, since the unwound stack is then discarded. READ_ONCE_NOCHECK()
 * keeps KASAN from reporting the read. Safe in any context.
 */
static bool kc_is_user_entry(const struct pt_regs *entry)
{
	const unsigned long *cs = (const unsigned long *)&entry->cs;

	return READ_ONCE_NOCHECK(*cs) & SEGMENT_RPL_MASK;
}

/*
 * Adds frames up to the entry from user mode or, with @any_entry, up to the
 * next interrupt or exception. Returns whether it got that far.
 */
static bool kc_unwind_rest(struct unwind_state *state,
			   struct kc_stack_trace *frames, bool any_entry)
{
	struct pt_regs *entry;
	unsigned long pc;

	for (; !unwind_done(state); unwind_next_frame(state)) {
		entry = unwind_get_entry_regs(state, NULL);
		if (entry && (any_entry || kc_is_user_entry(entry)))
			return true;
		pc = unwind_get_return_address(state);
		if (!pc || frames->count == KC_MAX_KERNEL_FRAMES)
			return false;
		frames->pc[frames->count++] = pc + !!entry;
	}
	return !unwind_error(state);
}

void kc_arch_unwind(struct pt_regs *regs, bool at_entry,
		    struct kc_stack_trace *frames)
{
	struct unwind_state state;

	frames->pc[0] = regs->ip;
	frames->count = 1;

	/*
	 * At a function's entry, rbp still points to the caller's frame, so
	 * following it would skip the caller. So take the return address from
	 * the top of the stack.
	 */
	if (at_entry && IS_ENABLED(CONFIG_UNWINDER_FRAME_POINTER))
		frames->pc[frames->count++] = *(unsigned long *)regs->sp;

	if (regs->flags & X86_EFLAGS_FIXED) {
		unwind_start(&state, current, regs, NULL);
	} else {
		/*
		 * perf has synthesized these registers: only sp and ip are
		 * valid, and ip is a return address.
		 */
		unwind_start(&state, current, NULL, (unsigned long *)regs->sp);
		if (unwind_get_return_address(&state) == regs->ip)
			unwind_next_frame(&state);
	}
	frames->complete = kc_unwind_rest(&state, frames, false);
}

void kc_arch_unwind_interrupt(struct kc_stack_trace *frames)
{
	struct unwind_state state;

	unwind_start(&state, current, NULL, NULL);
	while (!unwind_done(&state) &&
	       within_module(unwind_get_return_address(&state), THIS_MODULE))
		unwind_next_frame(&state);
	frames->count = 0;
	frames->complete = kc_unwind_rest(&state, frames, true);
}

void kc_arch_unwind_task(struct task_struct *task,
			 struct kc_stack_trace *frames)
{
	struct unwind_state state;

	unwind_start(&state, task, NULL, NULL);
	frames->count = 0;
	frames->complete = kc_unwind_rest(&state, frames, false);
}

/*
 * An interrupted pc is stored plus one, so that it can be symbolized like a
 * return address. On x86-64, kc_unwind_rest() has already added the one.
 */
void kc_arch_mark_interrupted(struct kc_stack_trace *frames)
{
}

/*
 * On x86, only the interrupts of devices and timers set get_irq_regs(). An NMI
 * and an irq_work's interrupt do not. So unwind to the nearest saved registers.
 */
struct pt_regs *kc_arch_interrupted_regs(void)
{
	struct unwind_state state;
	struct pt_regs *entry;
	bool partial;

	for (unwind_start(&state, current, NULL, NULL); !unwind_done(&state);
	     unwind_next_frame(&state)) {
		entry = unwind_get_entry_regs(&state, &partial);
		if (entry)
			return partial ? NULL : entry;
	}
	return NULL;
}

/*
 * An NMI can arrive while the entry code is still on the user's stack or on the
 * entry trampoline's, or is halfway through pushing the user's registers. In
 * those three cases, task_pt_regs() is not filled in yet.
 */
bool kc_arch_user_regs_saved(struct pt_regs *regs)
{
	unsigned long frame = (unsigned long)task_pt_regs(current);
	unsigned long entry_area;

	if (!in_nmi())
		return true;

	entry_area = (unsigned long)get_cpu_entry_area(smp_processor_id());
	return regs->sp >= KC_USER_LIMIT &&
	       regs->sp - entry_area > sizeof(struct cpu_entry_area) &&
	       (regs->sp <= frame || regs->sp > frame + sizeof(*regs));
}

bool kc_arch_is_compat(struct pt_regs *user_regs)
{
	return !user_64bit_mode(user_regs);
}

const struct kc_user_regs *kc_arch_write_regs(struct kc_writer *writer,
					      struct pt_regs *regs, u64 pc)
{
	bool compat = kc_arch_is_compat(regs);
	struct kc_user_regs *out;

	out = kc_take_user_regs(writer, compat ? KC_REGS_I386 : KC_REGS_X86_64,
				16, pc);
	if (!out)
		return NULL;

	out->reg[0] = regs->ax;
	out->reg[1] = regs->dx;
	out->reg[2] = regs->cx;
	out->reg[3] = regs->bx;
	out->reg[4] = regs->si;
	out->reg[5] = regs->di;
	out->reg[6] = regs->bp;
	out->reg[7] = regs->sp;
	out->reg[8] = regs->r8;
	out->reg[9] = regs->r9;
	out->reg[10] = regs->r10;
	out->reg[11] = regs->r11;
	out->reg[12] = regs->r12;
	out->reg[13] = regs->r13;
	out->reg[14] = regs->r14;
	out->reg[15] = regs->r15;
	return out;
}

/*
 * Of the kernel's ways to copy without faulting, only copy_from_user_nmi()
 * checks, in every kernel version, that current's page tables are loaded.
 */
size_t kc_arch_copy_user(void *to, unsigned long from, size_t size)
{
	/*
	 * A debugger or perf may have a watchpoint on the range. Disable it on
	 * kernels that crash if one fires in a kprobe's handler.
	 */
	unsigned long dr7 = KC_BREAKPOINTS_CRASH_KPROBES ? local_db_save() : 0;
	size_t left = copy_from_user_nmi(to, (const void __user *)from, size);

	local_db_restore(dr7);
	return size - left;
}

/*
 * x86 frees a page table only after each CPU in mm_cpumask() has taken an IPI.
 * So having interrupts off protects the page tables only while this CPU is in
 * that mask. An NMI can arrive during a context switch, after this CPU has left
 * the mask.
 */
bool kc_arch_page_tables_are_stable(void)
{
	return cpumask_test_cpu(smp_processor_id(), mm_cpumask(current->mm));
}

void kc_arch_stop_speculation(void)
{
	barrier_nospec();
}

u64 kc_arch_argument(const struct pt_regs *regs, unsigned int number)
{
	const u64 arguments[] = { 0,	    regs->di, regs->si, regs->dx,
				  regs->cx, regs->r8, regs->r9 };

	return arguments[number];
}

u64 kc_arch_return_address(const struct pt_regs *regs)
{
	u64 address;

	return get_user(address, (u64 __user *)regs->sp) ? 0 : address;
}

u64 kc_arch_pointer_auth_mask(void)
{
	return 0;
}
