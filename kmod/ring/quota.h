/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A limit on the memory that all users of /dev/kcollect hold together, in ring
 * buffers, thread tables and per-thread records of off-CPU time.
 */
#ifndef KC_QUOTA_H
#define KC_QUOTA_H

#include <linux/types.h>

u64 kc_quota_limit(void);

/*
 * Counts @bytes against the limit. Returns -ERANGE, and counts nothing, if they
 * would exceed the limit.
 */
int kc_quota_charge(u64 bytes);
void kc_quota_uncharge(u64 bytes);

/* Allocates and charges zeroed memory, or returns an ERR_PTR(). May sleep. */
void *kc_quota_alloc(size_t bytes);
/* Frees and uncharges @memory, which may be NULL. May sleep. */
void kc_quota_free(void *memory, size_t bytes);

#endif
