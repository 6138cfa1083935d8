/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's interfaces that differ between the supported releases. */
#ifndef KC_COMPAT_H
#define KC_COMPAT_H

#include <linux/fs.h>
#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <linux/prctl.h>
#include <linux/sched.h>
#include <linux/security.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>
#include <asm/syscall.h>
#ifdef CONFIG_X86_64
#include <asm/prctl.h>
#endif

#include "compat/answers.h"

/* The flags of tasks that never run user code, even if they have an mm. */
#ifdef PF_USER_WORKER /* since 6.4 */
#define KC_PF_WORKER (PF_KTHREAD | PF_IO_WORKER | PF_USER_WORKER)
#else
#define KC_PF_WORKER (PF_KTHREAD | PF_IO_WORKER)
#endif

/* The parameters of a probe of sched_process_exit, after its data pointer. */
#ifdef KC_HAVE_EXIT_GROUP_DEAD /* since 6.16 */
#define KC_EXIT_PROTO struct task_struct *task, bool group_dead
#else
#define KC_EXIT_PROTO struct task_struct *task
#endif

/* The parameters of a probe of task_newtask, after its data pointer. */
#ifdef KC_HAVE_NEWTASK_U64_FLAGS /* since 6.18 */
#define KC_NEWTASK_PROTO struct task_struct *task, u64 clone_flags
#else
#define KC_NEWTASK_PROTO struct task_struct *task, unsigned long clone_flags
#endif

/*
 * Whether lockdown forbids what an enum lockdown_reason names. RHEL 8 has one
 * level of lockdown and takes no reason, so on RHEL 8 this is true under any
 * lockdown.
 */
#ifdef kernel_is_locked_down
#define kc_locked_down(reason) kernel_is_locked_down(KBUILD_MODNAME)
#else
#define kc_locked_down(reason) (security_locked_down(reason) != 0)
#endif

/*
 * RHEL 8 on x86 mistakes any debug exception during a kprobe's handler for that
 * kprobe's single step, and crashes. So no hardware breakpoint may fire in such
 * a handler. Such a kernel is recognized by its field thread.debugreg6, which
 * Linux 5.10 renamed when it reworked debug exceptions.
 */
#ifdef KC_HAVE_DEBUGREG6
#define KC_BREAKPOINTS_CRASH_KPROBES true
#else
#define KC_BREAKPOINTS_CRASH_KPROBES false
#endif

#ifndef get_kernel_nofault /* RHEL 8 */
#define get_kernel_nofault(value, from) probe_kernel_address(from, value)
#endif

static inline void *kc_vmalloc(unsigned long size, gfp_t flags)
{
#ifdef KC_HAVE_VMALLOC_PROT /* RHEL 8 */
	return __vmalloc(size, flags, PAGE_KERNEL);
#else
	return __vmalloc(size, flags);
#endif
}

/* Reads the six arguments of @task's system call. Safe in any context. */
static inline void kc_syscall_arguments(struct task_struct *task,
					struct pt_regs *regs,
					unsigned long args[static 6])
{
#ifdef KC_HAVE_SYSCALL_ARGUMENT_RANGE /* RHEL 8 */
	syscall_get_arguments(task, regs, 0, 6, args);
#else
	syscall_get_arguments(task, regs, args);
#endif
}

/*
 * Whether current is between KVM's vcpu_load() and vcpu_put(). KVM is the only
 * user of preempt notifiers. Safe in any context.
 */
static inline bool kc_has_loaded_vcpu(void)
{
#ifdef CONFIG_PREEMPT_NOTIFIERS
	return !hlist_empty(&current->preempt_notifiers);
#else
	return false;
#endif
}

/*
 * The base of the thread-local storage of @task. For a task other than current,
 * that is the value at its last context switch. Safe in any context.
 */
static inline unsigned long kc_thread_pointer(const struct task_struct *task)
{
#ifdef CONFIG_X86_64
	return READ_ONCE(task->thread.fsbase);
#else
	/*
	 * User code writes tpidr_el0 directly, and only a context switch saves
	 * it in tp_value. So for current, read the register, except while the
	 * thread runs a KVM guest: the register then has the guest's value.
	 */
	if (task == current && !kc_has_loaded_vcpu())
		return read_sysreg(tpidr_el0);
	return READ_ONCE(task->thread.uw.tp_value);
#endif
}

/*
 * Whether current has a shadow stack, against which the CPU checks its return
 * addresses. Safe in any context.
 */
static inline bool kc_has_shadow_stack(void)
{
#if defined(CONFIG_X86_USER_SHADOW_STACK) /* since 6.6 */
	return current->thread.features & ARCH_SHSTK_SHSTK;
#elif defined(CONFIG_ARM64_GCS) /* since 6.13 */
	return current->thread.gcs_el0_mode & PR_SHADOW_STACK_ENABLE;
#else
	return false;
#endif
}

/*
 * Where @file, whose f_mode is @mode, keeps the path that it was opened by.
 * That is not f_path for a mapped file on overlayfs, since the mapping holds
 * the underlying file. This does not read @file, and is safe in any context.
 */
static inline const struct path *kc_user_path(struct file *file, fmode_t mode)
{
#ifdef KC_HAVE_USER_PATH /* since 6.7 */
	if (mode & FMODE_BACKING)
		return backing_file_user_path(file);
#endif
	return &file->f_path;
}

static inline void
kc_hrtimer_setup(struct hrtimer *timer,
		 enum hrtimer_restart (*function)(struct hrtimer *),
		 enum hrtimer_mode mode)
{
#ifdef KC_HAVE_HRTIMER_SETUP /* since 6.13 */
	hrtimer_setup(timer, function, CLOCK_MONOTONIC, mode);
#else
	hrtimer_init(timer, CLOCK_MONOTONIC, mode);
	timer->function = function;
#endif
}

static inline void kc_vm_flags_change(struct vm_area_struct *vma,
				      unsigned long set, unsigned long clear)
{
#ifdef KC_HAVE_VM_FLAGS_SET /* since 6.3 */
	vm_flags_set(vma, set);
	vm_flags_clear(vma, clear);
#else
	vma->vm_flags = (vma->vm_flags | set) & ~clear;
#endif
}

#endif
