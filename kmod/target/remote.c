// SPDX-License-Identifier: GPL-2.0-only
#include "target/remote.h"

struct workqueue_struct *kc_remote_queue;

/* Unbound and of high priority, so that it can report a CPU that is hogged. */
int kc_remote_init(void)
{
	kc_remote_queue =
		alloc_workqueue("kcollect", WQ_UNBOUND | WQ_HIGHPRI, 0);
	return kc_remote_queue ? 0 : -ENOMEM;
}

void kc_remote_exit(void)
{
	destroy_workqueue(kc_remote_queue);
}
