/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The workqueue for the module's background work, such as reading the memory of
 * profiled processes. Those reads need a kernel thread: only a kernel thread
 * can borrow an address space, and so read it without taking its mmap_lock.
 */
#ifndef KC_REMOTE_H
#define KC_REMOTE_H

#include <linux/mm_types.h>
#include <linux/workqueue.h>

extern struct workqueue_struct *kc_remote_queue;

/*
 * Like mmput(), but tries to have a kernel worker drop the reference if it is
 * the last one. The last mmput() tears down the address space. If the process
 * was stuck on I/O, that could block the caller on the same I/O. May sleep.
 */
void kc_remote_put_mm(struct mm_struct *mm);

int kc_remote_init(void);
void kc_remote_exit(void);

#endif
