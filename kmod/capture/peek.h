/* SPDX-License-Identifier: GPL-2.0-only */
/* KC_IOC_READ: a target's memory, without waiting for its mmap_lock. */
#ifndef KC_PEEK_H
#define KC_PEEK_H

#include <linux/mm_types.h>

/* May sleep. The caller holds @mm, and has bounded @size. */
int kc_peek(struct mm_struct *mm, u64 address, void __user *to, u32 size);

#endif
