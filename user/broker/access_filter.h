/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A filter on the kernel module's stream of records (a struct kc_source). Here
 * "the caller" is the user who asked the root service ("kcollect serve") for a
 * profile. Only the samples of processes that the caller may trace are passed
 * on. The filter is used after kc_caller_become() has given this process the
 * caller's ids.
 *
 * The kernel reports an exec, but no other change of credentials. So each
 * sample is held until its process has passed a ptrace access check *after* the
 * sample was taken, and the module's ring buffers have been read once more to
 * show that no exec came between sample and check. The sample then comes from
 * an address space that the caller could read at the time of the check. Samples
 * for which that cannot be proven are withheld, and a note in the profile says
 * so.
 */
#ifndef KC_BROKER_ACCESS_FILTER_H
#define KC_BROKER_ACCESS_FILTER_H

#include "source/source.h"

/* Returns the filter, which takes ownership of the unstarted @module. */
struct kc_source *kc_access_filter_open(struct kc_source *module);

#endif
