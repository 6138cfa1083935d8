/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's tracepoints, by their names in perf: "sched:sched_wakeup". */
#ifndef KC_SOURCE_TRACEFS_H
#define KC_SOURCE_TRACEFS_H

#include "base/buffer.h"

/*
 * Stores in @id the number by which perf knows the tracepoint @name. -ENOENT:
 * there is no such tracepoint. -EACCES: tracefs is not accessible.
 */
int kc_tracepoint_id(const char *name, u64 *id);

/* Appends the names of all tracepoints to @out, one on each line. */
int kc_tracepoint_list(struct kc_buffer *out);

#endif
