// SPDX-License-Identifier: GPL-2.0-only
/* Registers, kernel unwinding and copies of user memory on arm64. */
#include <linux/irq.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/sched/task_stack.h>
#include <linux/stacktrace.h>
#include <linux/uaccess.h>
#include <asm/cpufeature.h>

#include "capture/arch.h"

/* The most instructions to scan, to learn if a function has a frame record. */
#define KC_LOOKAHEAD 128

enum kc_insn_kind {
	KC_INSN_OTHER,
	KC_INSN_BRANCH,
	KC_INSN_CALL,
	KC_INSN_RETURN,
	KC_INSN_SET_FP,
	KC_INSN_LOAD_LR,
	KC_INSN_LEAVE, /* control goes somewhere unknown */
};

static const struct {
	u32 mask;
	u32 value;
	enum kc_insn_kind kind;
} kc_insns[] = {
	{ 0xffffffff, 0xd4200080, KC_INSN_OTHER },   /* a kprobe's brk */
	{ 0xfc000000, 0x14000000, KC_INSN_BRANCH },  /* b */
	{ 0xfc000000, 0x94000000, KC_INSN_CALL },    /* bl */
	{ 0xfffffc1f, 0xd63f0000, KC_INSN_CALL },    /* blr */
	{ 0xffffffff, 0xd65f03c0, KC_INSN_RETURN },  /* ret */
	{ 0xfffffbff, 0xd65f0bff, KC_INSN_RETURN },  /* retaa, retab */
	{ 0xffc003ff, 0x910003fd, KC_INSN_SET_FP },  /* add x29, sp, #n */
	{ 0xfe407c00, 0xa8407800, KC_INSN_LOAD_LR }, /* ldp xn, x30, [] */
	{ 0xfe40001f, 0xa840001e, KC_INSN_LOAD_LR }, /* ldp x30, xn, [] */
	{ 0xfec0001f, 0xf840001e, KC_INSN_LOAD_LR }, /* ldr x30, [] */
	{ 0xfc000000, 0xd4000000, KC_INSN_LEAVE },   /* br, eret, brk, hvc... */
};

static enum kc_insn_kind kc_insn_read(unsigned long pc, u32 *insn)
{
	unsigned int i;
	__le32 bytes;

	if (copy_from_kernel_nofault(&bytes, (const void *)pc, sizeof(bytes)))
		return KC_INSN_LEAVE;

	*insn = le32_to_cpu(bytes);
	/* System instructions, such as nop and paciasp, do not branch. */
	if ((*insn & 0xffc00000) == 0xd5000000)
		return KC_INSN_OTHER;
	for (i = 0; i < ARRAY_SIZE(kc_insns); i++) {
		if ((*insn & kc_insns[i].mask) == kc_insns[i].value)
			return kc_insns[i].kind;
	}
	return KC_INSN_OTHER;
}

/*
 * Whether the function at @pc has no frame record just now, so that only the
 * link register knows its caller. This scans the code ahead. If a return or the
 * setup of a frame record comes first, the answer is true. If a call or a load
 * of the link register comes first, that register is stale or scratch. When in
 * doubt the answer is false: a missing frame is better than an invented one.
 * Conditional branches are not followed, since both arms give the same answer.
 */
static bool kc_caller_is_in_lr(unsigned long pc)
{
	unsigned int steps;
	u32 insn;

	for (steps = 0; steps < KC_LOOKAHEAD; steps++) {
		switch (kc_insn_read(pc, &insn)) {
		case KC_INSN_OTHER:
			pc += sizeof(insn);
			break;
		case KC_INSN_BRANCH:
			pc += sign_extend64(insn, 25) * sizeof(insn);
			break;
		case KC_INSN_RETURN:
		case KC_INSN_SET_FP:
			return true;
		default:
			return false;
		}
	}
	return false;
}

static unsigned long kc_strip_signature(unsigned long kernel_address)
{
	return kernel_address | GENMASK_ULL(63, vabits_actual);
}

/*
 * The caller that is missing from the chain of frame records, or 0. @next is
 * the caller that the chain gives.
 */
static unsigned long kc_skipped_caller(struct pt_regs *regs, unsigned long next)
{
	unsigned long lr = kc_strip_signature(regs->regs[30]);
	u32 insn;

	if (!(regs->regs[30] & BIT_ULL(55)) || lr == next ||
	    !kc_caller_is_in_lr(regs->pc))
		return 0;
	return kc_insn_read(lr - sizeof(insn), &insn) == KC_INSN_CALL ? lr : 0;
}

/*
 * A pc that does not follow a call instruction is not a return address, but an
 * instruction that an exception interrupted. Add one to such a pc, since
 * readers subtract one from every pc but the first.
 */
void kc_arch_mark_interrupted(struct kc_stack_trace *frames)
{
	unsigned int i;
	u32 insn;

	for (i = 1; i < frames->count; i++) {
		if (kc_insn_read(frames->pc[i] - sizeof(insn), &insn) !=
		    KC_INSN_CALL)
			frames->pc[i]++;
	}
}

/*
 * No exported unwinder starts from registers. So unwind from here, and drop the
 * frames before regs->pc, which are the exception handler's. The exception's
 * entry code has put regs->pc into the chain of frame records.
 */
void kc_arch_unwind(struct pt_regs *regs, bool at_entry,
		    struct kc_stack_trace *frames)
{
	unsigned int total, first, rest;
	unsigned long *pc = frames->pc;
	unsigned long caller;

	total = stack_trace_save(pc, KC_MAX_KERNEL_FRAMES, 0);
	for (first = 1; first < total && pc[first] != regs->pc; first++)
		;
	pc[0] = regs->pc;
	frames->count = 1;
	frames->complete = first < total && total < KC_MAX_KERNEL_FRAMES;
	if (first >= total)
		return;

	rest = total - first - 1;
	caller = kc_skipped_caller(regs, rest ? pc[first + 1] : 0);
	if (caller)
		pc[frames->count++] = caller;
	memmove(&pc[frames->count], &pc[first + 1], rest * sizeof(*pc));
	frames->count += rest;
	kc_arch_mark_interrupted(frames);
}

void kc_arch_unwind_interrupt(struct kc_stack_trace *frames)
{
	struct pt_regs *regs = get_irq_regs();
	unsigned long *pc = frames->pc;
	unsigned int total, first, end;

	total = stack_trace_save(pc, KC_MAX_KERNEL_FRAMES, 0);
	for (first = 0; first < total; first++) {
		if (!within_module(pc[first], THIS_MODULE))
			break;
	}
	for (end = first; end < total && !(regs && pc[end] == regs->pc); end++)
		;
	frames->count = end - first;
	frames->complete = end < KC_MAX_KERNEL_FRAMES;
	memmove(pc, &pc[first], frames->count * sizeof(*pc));
}

/*
 * Follows the frame records up the task's stack, as far as the saved user
 * registers at its top. Since Linux 6.13, an exception leaves a zeroed frame
 * record inside its struct pt_regs. The walk then goes on from the pc and the
 * frame pointer that are saved in that struct.
 */
void kc_arch_unwind_task(struct task_struct *task,
			 struct kc_stack_trace *frames)
{
	const size_t regs_below = offsetof(struct pt_regs, stackframe);
	unsigned long root = (unsigned long)task_pt_regs(task) + regs_below;
	unsigned long low = (unsigned long)task_stack_page(task);
	unsigned long fp = thread_saved_fp(task);
	unsigned long pc = thread_saved_pc(task);
	const unsigned long *record;
	const struct pt_regs *regs;

	for (frames->count = 0; pc && frames->count < KC_MAX_KERNEL_FRAMES;) {
		frames->pc[frames->count++] = kc_strip_signature(pc);
		if (fp < low || fp >= root || !IS_ALIGNED(fp, sizeof(*record)))
			break;
		record = (const unsigned long *)fp;
		regs = (const struct pt_regs *)(fp - regs_below);
		pc = READ_ONCE_NOCHECK(record[1]);
		if (!pc && fp - low >= regs_below) {
			pc = READ_ONCE_NOCHECK(regs->pc);
			fp = READ_ONCE_NOCHECK(regs->regs[29]);
		} else {
			fp = READ_ONCE_NOCHECK(record[0]);
		}
		low = (unsigned long)&record[2];
	}
	frames->complete = pc && (fp == root || !fp);
}

struct pt_regs *kc_arch_interrupted_regs(void)
{
	return get_irq_regs();
}

/*
 * The entry code masks even pseudo-NMIs until it has saved the user registers,
 * so task_pt_regs() is always valid. But a pseudo-NMI or a probe can come
 * during a context switch, when the next task's page tables are loaded already,
 * and user addresses would read that task's memory. So check that the loaded
 * page tables are those of current.
 */
bool kc_arch_user_regs_saved(struct pt_regs *regs)
{
	if (system_uses_ttbr0_pan())
		return true;
	return !((read_sysreg(ttbr0_el1) ^ virt_to_phys(current->mm->pgd)) &
		 GENMASK_ULL(47, 6));
}

bool kc_arch_is_compat(struct pt_regs *user_regs)
{
	return compat_user_mode(user_regs);
}

const struct kc_user_regs *kc_arch_write_regs(struct kc_writer *writer,
					      struct pt_regs *regs, u64 pc)
{
	struct kc_user_regs *out;

	if (kc_arch_is_compat(regs)) {
		out = kc_take_user_regs(writer, KC_REGS_ARM32, 15, pc);
		if (out)
			memcpy(out->reg, regs->regs, 15 * sizeof(u64));
		return out;
	}
	out = kc_take_user_regs(writer, KC_REGS_ARM64, 32, pc);
	if (out) {
		memcpy(out->reg, regs->regs, 31 * sizeof(u64));
		out->reg[31] = regs->sp;
	}
	return out;
}

/*
 * This avoids copy_from_user_nofault(): that function does not say how far it
 * got, and on some kernels its check of a vmapped destination takes a lock that
 * we may have interrupted.
 */
size_t kc_arch_copy_user(void *to, unsigned long from, size_t size)
{
	size_t left;

	pagefault_disable();
	left = raw_copy_from_user(to, (const void __user *)from, size);
	pagefault_enable();
	return size - left;
}

/*
 * arm64 frees page tables only after an RCU grace period, which cannot end
 * while any CPU has interrupts off.
 */
bool kc_arch_page_tables_are_stable(void)
{
	return true;
}

void kc_arch_stop_speculation(void)
{
	dsb(nsh);
	isb();
}

u64 kc_arch_argument(const struct pt_regs *regs, unsigned int number)
{
	return number ? regs->regs[number - 1] : 0;
}

u64 kc_arch_return_address(const struct pt_regs *regs)
{
	return regs->regs[30];
}

u64 kc_arch_pointer_auth_mask(void)
{
	return system_supports_address_auth() ? GENMASK_ULL(54, vabits_actual) :
						0;
}
