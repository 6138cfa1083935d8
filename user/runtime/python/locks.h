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
	u32 stack; /* the same for all samples with the same frames */
};

/*
 * Fills in @lock and returns true if @wait is for a lock. @sites caches what is
 * known of each stack; free it with kc_map_free(sites, free).
 */
bool kc_py_lock_of(struct kc_map *sites, struct kc_py_codes *codes,
		   const struct kc_py_wait *wait, struct kc_runtime_lock *lock);

#endif
