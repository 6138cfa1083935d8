// SPDX-License-Identifier: GPL-2.0-only
/*
 * Lock-free lookups in the table of profiled threads (see table.h), for the
 * code that takes samples.
 */
#include <linux/string.h>

#include "target/table.h"

struct hlist_nulls_head kc_table[1 << KC_TABLE_BITS];

void kc_table_init(void)
{
	unsigned long i;

	for (i = 0; i < ARRAY_SIZE(kc_table); i++)
		INIT_HLIST_NULLS_HEAD(&kc_table[i], i);
	kc_accounts_init();
}

/*
 * Whether current is an idle task, and @threads covers the whole host. Tests
 * for pid 0, since is_idle_task() is also true of idle-injection threads.
 */
static bool kc_threads_have_idle(const struct kc_threads *threads)
{
	return !current->pid && READ_ONCE(threads->has_everyone);
}

bool kc_threads_have_current(const struct kc_threads *threads)
{
	struct kc_thread *thread = kc_thread_find(threads, current);

	return thread ? kc_thread_is_sampled(thread) :
			kc_threads_have_idle(threads);
}

bool kc_threads_current_info(const struct kc_threads *threads,
			     struct kc_thread_info *info)
{
	struct kc_thread *thread = kc_thread_find(threads, current);
	u32 version;

	if (!thread && kc_threads_have_idle(threads)) {
		memset(info, 0, sizeof(*info));
		return true;
	}
	if (!thread || !kc_thread_is_sampled(thread))
		return false;

	/* Pairs with the release in kc_thread_set_memory(). */
	version = smp_load_acquire(&thread->version);
	/* A torn copy is noticed below. */
	*info = data_race(thread->info);
	/* Pairs with the write barrier before each change of the info. */
	smp_rmb();

	/*
	 * @info->memory says which user memory a sample copies: the stack's
	 * bounds and any extra ranges. Clear it if it was being changed.
	 * Retrying could deadlock, since an NMI may have interrupted the
	 * writer.
	 */
	if ((version & 1) || READ_ONCE(thread->version) != version)
		memset(&info->memory, 0, sizeof(info->memory));
	info->view = kc_thread_waits(thread, current) ? &thread->view : NULL;
	info->calls = kc_thread_calls(thread);
	return READ_ONCE(thread->task) == current;
}
