/* SPDX-License-Identifier: GPL-2.0-only */
/* Recognizes waits for the GIL and for the locks of the module "threading". */
#ifndef KC_RUNTIME_PYTHON_LOCKS_H
#define KC_RUNTIME_PYTHON_LOCKS_H

#include "runtime/python/interleave.h"

/* One sample of a blocked thread, after it has been unwound. */
struct kc_py_wait {
	const struct kc_sample_view *sample;
	const struct kc_py_capture *capture;
	const struct kc_py_interleaver *interleaver;
	u64 sp;
	/* A number that is the same for all samples with the same frames. */
	u32 stack;
};

/*
 * Fills in @lock and returns true if the thread of @wait is blocked on the GIL
 * or on a lock. For each call stack, @sites caches the class of the lock that
 * is waited for there, such as "threading.RLock". Free @sites with
 * kc_map_free(sites, free).
 */
bool kc_py_lock_of(struct kc_map *sites, struct kc_py_codes *codes,
		   const struct kc_py_wait *wait, struct kc_runtime_lock *lock);

#endif
