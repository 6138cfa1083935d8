// SPDX-License-Identifier: GPL-2.0-only
/*
 * Copies a thread's user registers and memory into a sample. Every function
 * here is safe in any context, and distrusts every address.
 */
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>
#include <linux/uprobes.h>
#include <asm/sigcontext.h>
#include <asm/ucontext.h>

#include "compat/compat.h"
#include "capture/arch.h"
#include "capture/chain.h"
#include "capture/run.h"
#include "capture/user.h"

/*
 * How many absent pages a sample may skip while it copies the user stacks. It
 * may skip as many again while it copies the extra ranges of memory, such as a
 * runtime's per-thread data. Each absent page costs a fault with interrupts
 * off.
 */
#define KC_MAX_GAPS 64

/* How far below a signal stack's top the first handler's frame may lie. */
#define KC_MAX_SIGNAL_FRAME SZ_32K
#define KC_SIGNAL_FRAME_ALIGN 16

struct kc_copier {
	struct kc_writer *writer;
	const struct task_struct *task;
	struct kc_user_memory *last; /* the section written last, or NULL */
	u32 stack_left;
	u32 gaps_left;
	u16 sample_flags;
};

/*
 * Writes a section for each range of present pages. Returns false if there were
 * too many absent pages to get to the end.
 */
static bool kc_write_range(struct kc_copier *copier, unsigned long from,
			   size_t size, u16 flags)
{
	struct kc_user_memory *run;
	unsigned long end;

	/*
	 * Skip addresses outside user space. On x86, reading a non-canonical
	 * address logs a warning, even though the copy recovers from the fault.
	 */
	if (from >= KC_USER_LIMIT)
		return true;
	end = from + min_t(size_t, size, KC_USER_LIMIT - from);

	while (from < end && !copier->writer->overflow) {
		if (!copier->gaps_left)
			return false;
		run = kc_write_run(copier->writer, from, end - from, flags);
		if (run) {
			copier->last = run;
			from += run->length;
		}
		if (from < end) {
			from = PAGE_ALIGN(from + 1);
			copier->gaps_left--;
		}
	}
	return true;
}

static unsigned long kc_below_red_zone(unsigned long sp)
{
	return sp - min_t(unsigned long, sp, KC_RED_ZONE);
}

static void kc_write_stack(struct kc_copier *copier, unsigned long from,
			   unsigned long top)
{
	size_t size = min_t(size_t, top - from, copier->stack_left);

	copier->stack_left -= size;
	if (!kc_write_range(copier, from, size, 0) || size < top - from)
		copier->sample_flags |= KC_SAMPLE_STACK_CUT;
}

/* The top of the thread's own stack, or 0 if @sp is outside that stack. */
static unsigned long kc_stack_top(const struct task_struct *task,
				  const struct kc_thread_memory *memory,
				  unsigned long sp)
{
	unsigned long top = kc_untagged(memory->stack_top);
	unsigned long bottom = kc_untagged(memory->stack_bottom);
	unsigned long size;

	if (!top)
		top = READ_ONCE(current->mm->start_stack) + KC_STACK_SLACK;
	if (sp > top)
		return 0;
	if (bottom)
		return sp >= bottom ? top : 0;

	/*
	 * With no known bottom, assume RLIMIT_STACK: it limits the main stack,
	 * and is also the usual size of a thread's.
	 */
	size = clamp_t(unsigned long, task_rlimit(task, RLIMIT_STACK), SZ_8M,
		       SZ_1G);
	return top - sp <= size ? top : 0;
}

static void kc_write_thread_stack(struct kc_copier *copier,
				  const struct kc_thread_memory *memory,
				  unsigned long sp)
{
	unsigned long top = kc_stack_top(copier->task, memory, sp);
	unsigned long from = kc_below_red_zone(sp);

	if (top) {
		kc_write_stack(copier, from, top);
		return;
	}
	copier->sample_flags |= KC_SAMPLE_FOREIGN_STACK;
	kc_write_stack(copier, from, from + KC_FOREIGN_STACK_BYTES);
}

static bool kc_on_signal_stack(const struct task_struct *task, unsigned long sp)
{
	return sp - kc_untagged(task->sas_ss_sp) < task->sas_ss_size;
}

/*
 * The sp that the outermost signal handler interrupted, or 0. @run is the copy
 * of the signal stack. Where the handler's ucontext lies in that copy depends
 * on the size of the vector registers. But a ucontext can be recognised, since
 * its uc_stack describes the signal stack itself.
 */
static unsigned long kc_interrupted_sp(const struct task_struct *task,
				       const struct kc_user_memory *run)
{
	size_t needed = offsetofend(struct ucontext, uc_mcontext.sp);
	const struct ucontext *context;
	long offset, lowest;

	offset = ALIGN_DOWN(run->address + run->length - needed,
			    KC_SIGNAL_FRAME_ALIGN) -
		 run->address;
	lowest = max(offset - KC_MAX_SIGNAL_FRAME, 0L);
	for (; offset >= lowest; offset -= KC_SIGNAL_FRAME_ALIGN) {
		context = (const struct ucontext *)(run->bytes + offset);
		if ((unsigned long)context->uc_stack.ss_sp == task->sas_ss_sp &&
		    context->uc_stack.ss_size == task->sas_ss_size &&
		    !kc_on_signal_stack(task,
					kc_untagged(context->uc_mcontext.sp)))
			return kc_untagged(context->uc_mcontext.sp);
	}
	return 0;
}

static void kc_write_user_stacks(struct kc_copier *copier, struct pt_regs *regs,
				 const struct kc_thread_memory *memory)
{
	unsigned long sp = kc_untagged(user_stack_pointer(regs));
	const struct task_struct *task = copier->task;

	if (unlikely(kc_on_signal_stack(task, sp))) {
		kc_write_stack(copier, kc_below_red_zone(sp),
			       kc_untagged(task->sas_ss_sp) +
				       task->sas_ss_size);
		if (!copier->last || copier->sample_flags ||
		    kc_arch_is_compat(regs))
			return;
		sp = kc_interrupted_sp(task, copier->last);
		if (!sp)
			return;
	}
	kc_write_thread_stack(copier, memory, sp);
}

static void kc_write_extra_range(struct kc_copier *copier,
				 const struct kc_user_range *range)
{
	if (range->length)
		kc_write_range(copier, kc_untagged(range->address),
			       range->length, KC_MEMORY_SIDE_READ);
}

/*
 * The instruction under a uprobe runs from a copy in an out-of-line slot, which
 * is in no binary. So a @pc in that slot is translated back to the address of
 * the probed instruction.
 *
 * If @task is not current, it may resume and free its utask during these reads.
 * That is harmless: the reads cannot crash, and a sample is discarded if its
 * task ran while the sample was being taken.
 */
static u64 kc_unprobed_pc(const struct task_struct *task, u64 pc)
{
#ifdef CONFIG_UPROBES
	const struct uprobe_task *utask = READ_ONCE(task->utask);
	unsigned long copy, original;
	struct uprobe *active;

	if (likely(!utask) ||
	    get_kernel_nofault(active, &utask->active_uprobe) || !active ||
	    get_kernel_nofault(copy, &utask->xol_vaddr) ||
	    get_kernel_nofault(original, &utask->vaddr))
		return pc;
	if (pc - copy < UPROBE_XOL_SLOT_BYTES)
		return pc - copy + original;
#endif
	return pc;
}

/*
 * A task in exec counts as having no user state: its saved registers may still
 * be the old program's, when its address space is already the new one's.
 */
bool kc_task_has_user(const struct task_struct *task)
{
	return task->mm && !task->in_execve &&
	       !(task->flags & (KC_PF_WORKER | PF_EXITING));
}

struct pt_regs *kc_current_user_regs(struct pt_regs *regs)
{
	if (!kc_task_has_user(current))
		return NULL;
	if (user_mode(regs))
		return regs;
	if (!kc_arch_user_regs_saved(regs))
		return NULL;

	regs = task_pt_regs(current);
	return user_mode(regs) ? regs : NULL;
}

/*
 * Writes the thread pointer, and runs the thread's pointer chains: the lists of
 * loads and copies that user space has supplied (capture/chain.h). @regs is the
 * sample's section of registers. Returns KC_SAMPLE_* flags.
 */
static u16 kc_write_thread_data(struct kc_writer *writer,
				const struct task_struct *task,
				const struct kc_user_regs *regs,
				const struct kc_thread_chain *chains)
{
	struct kc_thread_pointer *pointer;

	pointer = kc_writer_section(writer, KC_SECTION_THREAD_POINTER,
				    sizeof(*pointer));
	if (!pointer)
		return 0;
	pointer->address = kc_thread_pointer(task);
	if (likely(!kc_has_chains(chains)))
		return 0;
	return kc_capture_chains(writer, chains, regs, pointer->address);
}

u16 kc_capture_user(struct kc_writer *writer, const struct task_struct *task,
		    struct pt_regs *regs, const struct kc_thread_info *thread,
		    u32 stack_bytes, const struct kc_user_range *extra)
{
	const struct kc_thread_memory *memory = &thread->memory;
	const struct kc_user_regs *written;
	struct kc_copier copier = {
		.writer = writer,
		.task = task,
		.stack_left = stack_bytes,
		.gaps_left = KC_MAX_GAPS,
	};
	unsigned int i;

	written = kc_arch_write_regs(
		writer, regs, kc_unprobed_pc(task, instruction_pointer(regs)));
	if (!written)
		return 0;
	kc_write_user_stacks(&copier, regs, memory);

	copier.gaps_left = KC_MAX_GAPS;
	for (i = 0; i < KC_MAX_SIDE_READS; i++)
		kc_write_extra_range(&copier, &memory->extra[i]);
	kc_write_extra_range(&copier, extra);
	if (written->abi == KC_REGS_I386 || written->abi == KC_REGS_ARM32)
		return copier.sample_flags;
	return copier.sample_flags |
	       kc_write_thread_data(writer, task, written, thread->chains);
}
