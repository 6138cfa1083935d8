// SPDX-License-Identifier: GPL-2.0-only
/*
 * Decides when a background session ("kcollect start") dumps its recent samples
 * to a file by itself: after a thread has been stuck for too long, or the
 * profiled processes' use of CPU has risen.
 */
#include "daemon/trigger.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/text.h"

/*
 * Schedules a dump and returns true, after which the caller writes the reason
 * for the dump to @trigger->cause. Returns false if a dump is already pending,
 * or if the last dump was too recent.
 */
static bool fire(struct kc_trigger *trigger)
{
	u64 now = kc_now();

	if (trigger->due || now < trigger->quiet_until) {
		trigger->ignored++;
		return false;
	}
	trigger->due = now + trigger->options.after_ns;
	return true;
}

static void take_stall(struct kc_watcher *watcher,
		       const struct kc_profile *profile,
		       const struct kc_stall *stall)
{
	struct kc_trigger *trigger =
		container_of(watcher, struct kc_trigger, watcher);
	const struct kc_profile_thread *thread =
		&profile->threads.items[stall->thread];
	const char *name = kc_string(profile, thread->name);

	if (!fire(trigger))
		return;
	if (stall->kind == KC_STALL_PAUSED)
		snprintf(trigger->cause, sizeof(trigger->cause),
			 "the JVM in process %u paused, %s, for %llu ms%s",
			 thread->pid, stall->state,
			 stall->length / NSEC_PER_MSEC,
			 stall->ongoing ? " or more" : "");
	else
		snprintf(trigger->cause, sizeof(trigger->cause),
			 "thread %u (%.*s) stalled, %s, for %llu ms%s",
			 thread->tid, kc_text_fit(name, 100), name,
			 stall->state, stall->length / NSEC_PER_MSEC,
			 stall->ongoing ? " or more" : "");
}

void kc_trigger_init(struct kc_trigger *trigger,
		     const struct kc_trigger_options *options)
{
	trigger->options = *options;
	trigger->watcher = (struct kc_watcher){
		.threshold = trigger->options.stall_ns,
		.beside_profile = true,
		.report = take_stall,
	};
}

static bool is_busy(const struct kc_trigger *trigger, u64 second)
{
	const struct kc_cpu_second *slot =
		&trigger->seconds[second % KC_TRIGGER_SECONDS];

	return slot->second == second &&
	       slot->used_ns >=
		       trigger->options.cpu_percent * (NSEC_PER_SEC / 100);
}

/*
 * Adds a sample's CPU time to the second in which the sample was taken. Going
 * by the time at which the sample arrives here would show a false spike
 * whenever an unwinding thread catches up on a backlog.
 */
static void count(struct kc_trigger *trigger,
		  const struct kc_timeline_sample *timed)
{
	u64 second = timed->time / NSEC_PER_SEC;
	struct kc_cpu_second *slot =
		&trigger->seconds[second % KC_TRIGGER_SECONDS];
	bool was_busy = is_busy(trigger, second) ||
			is_busy(trigger, second - 1);

	if (second < slot->second)
		return;
	if (second > slot->second)
		*slot = (struct kc_cpu_second){ .second = second };
	slot->used_ns += timed->weight;
	if (!was_busy && is_busy(trigger, second) && fire(trigger))
		snprintf(trigger->cause, sizeof(trigger->cause),
			 "the target's use of CPU rose to %llu%%",
			 trigger->options.cpu_percent);
}

void kc_trigger_scan(struct kc_trigger *trigger, const struct kc_profile *live,
		     size_t first)
{
	for (size_t i = first;
	     trigger->options.cpu_percent && i < live->timeline.count; i++) {
		const struct kc_timeline_sample *timed =
			&live->timeline.items[i];
		u32 event = live->totals.items[timed->total].key.event;

		if (!strcmp(kc_event_name(live, event), "cpu"))
			count(trigger, timed);
	}
}

void kc_trigger_annotate(struct kc_trigger *trigger, struct kc_profile *dump)
{
	kc_profile_note(dump, "look at its last seconds",
			"this was dumped because %s", trigger->cause);
	if (trigger->ignored)
		kc_profile_note(
			dump, "lower --dump-gap for more dumps",
			"%llu more reports since the last dump got none of their own",
			trigger->ignored);
	trigger->ignored = 0;
	trigger->due = 0;
	trigger->quiet_until = kc_now() + trigger->options.gap_ns;
}
