// SPDX-License-Identifier: GPL-2.0-only
/* Takes the kernel stack and registers of a thread that is off its CPU. */
#include <linux/sched/task_stack.h>
#include <uapi/linux/audit.h>
#include <asm/syscall.h>

#include "compat/compat.h"
#include "compat/sched.h"
#include "capture/snapshot.h"
#include "capture/user.h"

static unsigned long kc_switches(const struct task_struct *task)
{
	return READ_ONCE(task->nvcsw) + READ_ONCE(task->nivcsw);
}

/*
 * Whether 64-bit code is in a 32-bit system call. x86 allows that, through int
 * 0x80, and the call's number then means something else.
 */
static bool kc_is_compat_call(struct task_struct *task)
{
	return !(syscall_get_arch(task) & __AUDIT_ARCH_64BIT) &&
	       !kc_arch_is_compat(task_pt_regs(task));
}

void kc_read_syscall(struct task_struct *task, struct kc_syscall *syscall)
{
	struct pt_regs *regs = task_pt_regs(task);
	unsigned long args[6];

	*syscall = (struct kc_syscall){ .number = -1 };
	if (!kc_task_has_user(task) || syscall_get_nr(task, regs) < 0 ||
	    kc_is_compat_call(task))
		return;

	kc_syscall_arguments(task, regs, args);
	*syscall = (struct kc_syscall){
		.number = syscall_get_nr(task, regs),
		.args = { args[0], args[1], args[2] },
	};
}

bool kc_snapshot_is_valid(const struct kc_snapshot *snapshot)
{
	/* Order the checks below after everything that was read of the task. */
	smp_rmb();
	if (kc_task_on_cpu(snapshot->task))
		return false;
	/*
	 * The scheduler increments a task's count of context switches before it
	 * clears on_cpu, so read the two in the opposite order.
	 */
	smp_rmb();
	return kc_switches(snapshot->task) == snapshot->switches;
}

/*
 * Holding pi_lock keeps the task's kernel stack allocated: the stack is freed
 * only after the task has set TASK_DEAD, which takes the lock. A wake-up takes
 * the lock too, so a sleeping task stays asleep while it is read. But a
 * preempted task can resume without the lock, so check afterwards that the task
 * has not run.
 */
bool kc_snapshot_take(struct kc_snapshot *snapshot, struct task_struct *task)
{
	bool taken = false;

	raw_spin_lock_irq(&task->pi_lock);
	snapshot->task = task;
	snapshot->switches = kc_switches(task);
	snapshot->state = kc_task_state(task);
	if (!(snapshot->state & TASK_DEAD) && kc_snapshot_is_valid(snapshot)) {
		snapshot->regs = *task_pt_regs(task);
		snapshot->has_user = kc_task_has_user(task) &&
				     user_mode(&snapshot->regs);
		kc_read_syscall(task, &snapshot->syscall);
		snapshot->fault = snapshot->syscall.number < 0 ?
					  kc_find_fault(task) :
					  (struct kc_fault){};
		kc_arch_unwind_task(task, &snapshot->frames);
		taken = kc_snapshot_is_valid(snapshot);
	}
	raw_spin_unlock_irq(&task->pi_lock);
	if (taken)
		kc_arch_mark_interrupted(&snapshot->frames);
	return taken;
}
