/* SPDX-License-Identifier: GPL-2.0-only */
/* The names that Python's module "threading" gives to its threads. */
#ifndef KC_RUNTIME_PYTHON_THREADS_H
#define KC_RUNTIME_PYTHON_THREADS_H

#include "runtime/python/code.h"

/*
 * Returns the name of the thread whose frames are in @capture. NULL if
 * "threading" did not start that thread, or if the name could not be read.
 * @names is a cache; the result is valid until the next call.
 */
const char *kc_py_thread_name(struct kc_map *names, struct kc_py_codes *codes,
			      const struct kc_py_capture *capture);
void kc_py_thread_names_free(struct kc_map *names);

#endif
