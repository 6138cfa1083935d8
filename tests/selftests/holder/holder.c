// SPDX-License-Identifier: GPL-2.0-only
/*
 * For tests of a process whose mmap_lock is held. A thread that writes to the
 * parameter "lock" holds that of its own process, until it gets a signal.
 */
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/sched/signal.h>

static int holder_lock(const char *value, const struct kernel_param *param)
{
	mmap_write_lock(current->mm);
	while (!signal_pending(current))
		schedule_timeout_interruptible(MAX_SCHEDULE_TIMEOUT);
	mmap_write_unlock(current->mm);
	return 0;
}

static const struct kernel_param_ops holder_ops = { .set = holder_lock };
module_param_cb(lock, &holder_ops, NULL, 0200);

MODULE_DESCRIPTION("Holds the mmap_lock of a process, for kcollect's tests");
MODULE_LICENSE("GPL");
