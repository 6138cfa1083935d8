/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the mapped file on which a thread sleeps in a page fault. */
#ifndef KC_FAULT_H
#define KC_FAULT_H

#include <linux/mm_types.h>

/* Fields copied from a struct vm_fault. @vma may have been freed since. */
struct kc_fault {
	const struct vm_area_struct *vma; /* NULL if there is no fault */
	unsigned long address;
	pgoff_t pgoff;
};

/*
 * The page fault that @task has taken in user mode. If the task is not in a
 * page fault, the result can be an earlier fault. Safe in any context, provided
 * that the task's kernel stack cannot be freed meanwhile.
 */
struct kc_fault kc_find_fault(struct task_struct *task);

/*
 * The file that is mapped at @fault, without a reference; or NULL if @mm no
 * longer has that mapping. Safe in any context.
 */
struct file *kc_fault_file(const struct kc_fault *fault,
			   const struct mm_struct *mm);

#endif
