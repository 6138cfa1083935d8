/* SPDX-License-Identifier: GPL-2.0-only */
/* Copies from current's address space without handling a page fault. */
#ifndef KC_COPY_H
#define KC_COPY_H

#include <linux/nodemask.h>

#include "capture/arch.h"

size_t kc_copy_user_numa(void *to, unsigned long from, size_t size);

/*
 * Copies user memory. The caller must check that the range lies below
 * KC_USER_LIMIT, the end of user space. Returns the number of bytes copied; a
 * copy that faults may stop some way before the first unreadable byte. Needs
 * interrupts off, and is safe in any context, NMI included.
 */
static inline size_t kc_copy_user(void *to, unsigned long from, size_t size)
{
	if (IS_ENABLED(CONFIG_NUMA_BALANCING) && nr_online_nodes > 1)
		return kc_copy_user_numa(to, from, size);
	return kc_arch_copy_user(to, from, size);
}

#endif
