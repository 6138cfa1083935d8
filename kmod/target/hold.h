/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Keeps the address spaces of processes alive for a moment after their exit, so
 * that a collector can still name the last samples.
 */
#ifndef KC_HOLD_H
#define KC_HOLD_H

#include <linux/mutex.h>
#include <linux/pid.h>
#include <linux/workqueue.h>

struct kc_holds {
	struct mutex lock; /* protects list */
	struct list_head list;
	struct delayed_work poll;
	struct work_struct after_exec;
};

/* The address space of @process with a reference, or NULL. */
struct mm_struct *kc_process_get_mm(struct pid *process);

void kc_holds_init(struct kc_holds *holds);

/* May sleep. Holding a process twice is the same as holding it once. */
int kc_holds_add(struct kc_holds *holds, struct pid *process);

/* A held process has a new address space. Safe with interrupts off. */
void kc_holds_note_exec(struct kc_holds *holds);

/* May sleep. No call of kc_holds_note_exec() may follow. */
void kc_holds_destroy(struct kc_holds *holds);

#endif
