// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds the address spaces of the threads that a session (an open file of
 * /dev/kcollect) follows, that is, has in its thread table.
 */
#include <linux/bitmap.h>
#include <linux/sched/signal.h>

#include "target/mm_filter.h"
#include "target/thread.h"

/*
 * Whether the session follows any thread of current's process. When current
 * maps a file, the process must get that file's uprobes even if the session
 * follows only another of its threads.
 */
static bool kc_threads_have_process(const struct kc_threads *threads)
{
	struct task_struct *task;
	bool found = false;

	rcu_read_lock();
	for_each_thread(current, task) {
		preempt_disable();
		found = kc_thread_find(threads, task) &&
			kc_threads_in_cgroup(threads, task);
		preempt_enable();
		if (found)
			break;
	}
	rcu_read_unlock();
	return found;
}

/*
 * In a uprobe's handler or an mmap(), @mm is current's, so only current's
 * process is searched. The slow loop over all the session's threads is needed
 * only while a uprobe is being set or removed.
 */
bool kc_threads_use_mm(struct kc_threads *threads, const struct mm_struct *mm)
{
	u32 i;

	if (READ_ONCE(threads->has_everyone))
		return true;
	if (mm == current->mm)
		return kc_threads_have_process(threads);
	for (i = 0; i < kc_threads_high_water(threads); i++) {
		if (kc_thread_uses_mm(kc_thread_at(threads, i), mm))
			return true;
	}
	return false;
}

void kc_mm_filter_fill(struct kc_threads *threads, struct kc_mm_filter *filter)
{
	const struct mm_struct *mm;
	struct kc_thread *thread;
	u32 i;

	if (READ_ONCE(threads->has_everyone)) {
		bitmap_fill(filter->bits, 1 << KC_MM_FILTER_ORDER);
		return;
	}
	for (i = 0; i < kc_threads_high_water(threads); i++) {
		thread = kc_thread_at(threads, i);
		mm = READ_ONCE(thread->mm);
		if (!kc_mm_filter_test(filter, mm) &&
		    kc_thread_uses_mm(thread, mm))
			__set_bit(hash_ptr(mm, KC_MM_FILTER_ORDER),
				  filter->bits);
	}
}
