/* SPDX-License-Identifier: GPL-2.0-only */
/* The threads and CPUs of this machine. Failures are a negative errno. */
#ifndef KC_BASE_TASKS_H
#define KC_BASE_TASKS_H

#include "base/types.h"

/* Works with the macros of base/vec.h. */
struct kc_ids {
	u32 *items;
	size_t count, capacity;
};

void kc_ids_free(struct kc_ids *ids);

/* All four append. */
int kc_process_list(struct kc_ids *pids);
int kc_task_list(u32 pid, struct kc_ids *threads);
int kc_online_cpus(struct kc_ids *cpus);
int kc_descriptor_list(struct kc_ids *fds);

/* The kernel's name for a thread; empty if it is gone. */
void kc_task_name(u32 tid, char *name, size_t size);

#endif
