/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Serves the ioctls that choose which threads to profile. A chosen thread is
 * said to be followed: it has an entry in struct kc_threads (table.h). These
 * functions may sleep. The caller serialises them, and has registered the
 * probes of fork, exec and exit (kc_lifecycle_hooks).
 */
#ifndef KC_TARGET_H
#define KC_TARGET_H

#include "target/thread.h"

int kc_target_add(struct kc_threads *threads,
		  const struct kc_target_spec *spec);
int kc_target_set_thread(struct kc_threads *threads,
			 const struct kc_thread_spec *spec);
int kc_target_set_chain(struct kc_threads *threads,
			const struct kc_chain_spec *spec);

/*
 * Takes a reference to the address space of @tid. -ESRCH: that thread is not
 * followed, or has no address space.
 */
struct mm_struct *kc_target_get_mm(struct kc_threads *threads, u32 tid);

#endif
