// SPDX-License-Identifier: GPL-2.0-only
/*
 * Judges each wait of a profile, and marks the samples of the idle waits: those
 * that held up no work.
 */
#include "report/why/idle_samples.h"

#include "report/why/chain.h"
#include "report/why/nesting.h"
#include "report/why/timeline.h"

/* Adds the address of each idle wait to the set @idle. */
static void find_idle_waits(struct kc_histories *histories, struct kc_map *idle)
{
	struct kc_history *history;

	/*
	 * kc_nesting_of() judges whether a wait is in the middle of a thread's
	 * work. What it learns from one thread's waits affects its verdicts on
	 * other threads, so first let it see every wait.
	 */
	kc_map_for_each(history, &histories->threads)
		kc_vec_for_each(wait, &history->waits)
			kc_nesting_of(histories, history, wait, NULL);
	kc_map_for_each(history, &histories->threads)
		kc_vec_for_each(wait, &history->waits)
			if (!kc_wait_is_stall(histories, history, wait))
				kc_set_add(idle, (uintptr_t)wait);
}

/*
 * Returns the wait that @sample is part of, or NULL. The wait is found by its
 * time, because @histories may have been built from another event's samples of
 * the same wait. For example, @histories may come from "-e wall", and @sample
 * from "-e offcpu".
 */
static const struct kc_span *wait_of(const struct kc_histories *histories,
				     const struct kc_profile *profile,
				     const struct kc_timeline_sample *sample)
{
	u32 thread = profile->totals.items[sample->total].key.thread;
	const struct kc_history *history =
		kc_history_of(histories, profile->threads.items[thread].tid);
	u64 middle = kc_add_capped(sample->time, sample->duration / 2);
	const struct kc_spans *waits;
	size_t at;

	if (!history || !sample->duration)
		return NULL;
	waits = &history->waits;
	at = kc_vec_count_up_to(waits, middle);
	if (at == waits->count || waits->items[at].from > middle)
		return NULL;
	return &waits->items[at];
}

bool *kc_idle_samples(const struct kc_profile *profile,
		      const struct kc_idle_hints *hints)
{
	struct kc_timeline timeline __cleanup(kc_timeline_free) = {};
	struct kc_map idle = {};
	struct kc_error error;
	bool *is_idle;

	if (kc_timeline_read(&timeline, profile, hints, &error))
		return NULL;
	find_idle_waits(&timeline.histories, &idle);
	is_idle = kc_calloc(profile->timeline.count + 1, sizeof(*is_idle));
	for (size_t i = 0; i < profile->timeline.count; i++) {
		const struct kc_span *wait =
			wait_of(&timeline.histories, profile,
				&profile->timeline.items[i]);

		is_idle[i] = wait && kc_map_get(&idle, (uintptr_t)wait);
	}
	kc_map_free(&idle, NULL);
	return is_idle;
}
