// SPDX-License-Identifier: GPL-2.0-only
/*
 * Turns the samples of a profile into spans: the stretches of time in which a
 * thread was blocked, on a CPU, or ready to run (history.h).
 */
#include "report/why/timeline.h"

#include <errno.h>

#include "profile/attributes.h"
#include "profile/loss.h"

#define REMEDY "record with 'kcollect why -o FILE.kcr', or with -e wall"

struct reader {
	const struct kc_profile *profile;
	struct kc_timeline *timeline;
	/* Event ids. An absent event has the id @profile->events.count. */
	u32 running, waiting, pause;
	struct kc_spans spans;
	struct kc_map cpus; /* the set of CPUs on which threads ran */
};

u32 kc_thread_waited_for(const struct kc_profile *profile, u32 set)
{
	return kc_attribute_value(profile, set, KC_WAKER, KC_VALUE_THREAD) ?:
		       kc_attribute_value(profile, set, KC_HOLDER,
					  KC_VALUE_THREAD);
}

static enum kc_wake_source wake_source(const struct kc_profile *profile,
				       u32 set)
{
	const char *context = kc_attribute_text(profile, set, KC_WAKER_CONTEXT);
	u32 stack = kc_attribute_value(profile, set, KC_WAKER_STACK,
				       KC_VALUE_STACK);

	if (*context)
		return kc_interrupt_source(profile, stack, context);
	return kc_find_attribute(profile, set, KC_WAKER, KC_VALUE_THREAD) ?
		       KC_WOKEN_BY_THREAD :
		       KC_NOT_WOKEN;
}

static u64 gap_count(const struct kc_profile *profile, u32 set, const char *key)
{
	return min(kc_attribute_value(profile, set, key, KC_VALUE_NUMBER),
		   (u64)KC_GAP_MOST_CALLS);
}

/* Returns a span with the fields that all samples with @key have in common. */
static struct kc_span span_for(const struct kc_profile *profile,
			       const struct kc_sample_key *key)
{
	u32 set = key->attributes;
	const char *state = kc_attribute_text(profile, set, KC_STATE);
	struct kc_span span = {
		.thread = key->thread,
		.stack = key->stack,
		.attributes = set,
		.woken_by = wake_source(profile, set),
		.is_lock = *kc_attribute_text(profile, set, KC_ON_LOCK),
		.same_call = kc_attribute_value(profile, set, KC_SAME_CALL,
						KC_VALUE_NUMBER),
		.gap = { !!gap_count(profile, set, KC_GAP_SLEPT),
			 gap_count(profile, set, KC_GAP_READS),
			 gap_count(profile, set, KC_GAP_WRITES) },
		.waited_for = profile->threads
				      .items[kc_thread_waited_for(profile, set)]
				      .tid,
	};

	for (int i = 0; i < KC_SPAN_STATES; i++)
		if (!strcmp(state, kc_span_states[i]))
			span.state = i;
	return span;
}

static void take_span(struct reader *reader, struct kc_span span,
		      const struct kc_timeline_sample *sample)
{
	/*
	 * When waits are found by polling /proc, the only interruptible sleeps
	 * that are recorded are those for a file lock. So any such sleep is a
	 * wait for a lock.
	 */
	span.is_lock |= reader->timeline->is_polled &&
			span.state == KC_SPAN_SLEEPING;
	span.weight = sample->weight;
	span.from = sample->time;
	span.to = kc_add_capped(sample->time, sample->duration);
	if (span.state == KC_SPAN_RUNNING) {
		span.from -= min(span.from, sample->weight);
		if (sample->cpu != KC_NO_CPU)
			kc_set_add(&reader->cpus, sample->cpu);
	}
	*kc_vec_add(&reader->spans) = span;
}

static void take_pause(struct reader *reader, const struct kc_sample_key *key,
		       const struct kc_timeline_sample *sample)
{
	const struct kc_profile *profile = reader->profile;
	struct kc_timed_pauses *pauses = kc_map_get_or_add(
		&reader->timeline->pauses,
		profile->threads.items[key->thread].pid, sizeof(*pauses));

	*kc_vec_add(pauses) = (struct kc_timed_pause){
		.from = sample->time,
		.to = kc_add_capped(sample->time, sample->duration),
		.object = kc_attribute_value(profile, key->attributes,
					     KC_OBJECT, KC_VALUE_STRING),
		.is_gc = !strcmp(kc_attribute_text(profile, key->attributes,
						   KC_PAUSE_KIND),
				 KC_PAUSE_GC),
	};
}

static void take_samples(struct reader *reader)
{
	const struct kc_profile *profile = reader->profile;
	bool *lost __autofree = kc_lost_totals(profile);
	struct kc_span *by_total __autofree =
		kc_calloc(profile->totals.count + 1, sizeof(*by_total));
	bool *is_parked __autofree =
		kc_calloc(profile->totals.count + 1, sizeof(*is_parked));

	for (size_t i = 0; i < profile->totals.count; i++) {
		const struct kc_sample_key *key = &profile->totals.items[i].key;

		by_total[i] = span_for(profile, key);
		is_parked[i] = kc_is_parked(profile, key->attributes);
	}
	kc_vec_for_each(sample, &profile->timeline) {
		const struct kc_sample_key *key =
			&profile->totals.items[sample->total].key;
		struct kc_span span = by_total[sample->total];

		if (key->event == reader->pause)
			take_pause(reader, key, sample);
		if (key->event != reader->running &&
		    key->event != reader->waiting)
			continue;
		if (lost[sample->total])
			reader->timeline->lost += sample->weight;
		/*
		 * A lost sample is in the profile as a placeholder without a
		 * real stack (profile/loss.h). If its thread is known, it still
		 * shows that thread's state, so it is used. Parked goroutines
		 * and virtual threads are left out, since an idle one cannot be
		 * told from a stuck one.
		 */
		if (key->thread && !is_parked[sample->total])
			take_span(reader, span, sample);
	}
}

static void fill_histories(struct reader *reader)
{
	struct kc_timeline *timeline = reader->timeline;
	const struct kc_profile *profile = reader->profile;
	struct kc_timed_pauses *pauses;
	u64 first = UINT64_MAX, last = 0;

	kc_vec_sort(&reader->spans, kc_compare_keys);
	kc_vec_for_each(span, &reader->spans) {
		kc_history_add(&timeline->histories, *span);
		first = min(first, span->from);
		last = span->to;
	}
	kc_map_for_each(pauses, &timeline->pauses)
		kc_vec_sort(pauses, kc_compare_keys);
	timeline->cpus = reader->cpus.count;
	/*
	 * The spans of the event "wall" have no gaps, so they give the duration
	 * even if --from or --to has cut the profile. Other events leave gaps,
	 * so for those the duration is at least that of the recording.
	 */
	first = max(first, profile->meta.start_clock);
	timeline->duration = last - min(first, last);
	if (reader->running != reader->waiting)
		timeline->duration =
			max(timeline->duration, profile->meta.duration);
}

int kc_timeline_read(struct kc_timeline *timeline,
		     const struct kc_profile *profile,
		     const struct kc_idle_hints *hints, struct kc_error *error)
{
	u32 none = profile->events.count,
	    wall = kc_event_named(profile, "wall");
	struct reader reader = {
		.profile = profile,
		.timeline = timeline,
		.running = wall < none ? wall : kc_event_named(profile, "cpu"),
		.waiting = wall < none ? wall :
					 kc_event_named(profile, "offcpu"),
		.pause = kc_event_named(profile, KC_PAUSE_EVENT),
	};
	u32 event = min(reader.running, reader.waiting);

	if (event == none)
		return kc_fail(
			error, -ENODATA, REMEDY,
			"--view why needs the event wall, offcpu or cpu, which this profile lacks");
	if (profile->events.items[event].unit != KC_WEIGHT_NANOSECONDS)
		return kc_fail(
			error, -ENODATA, REMEDY,
			"--view why needs the time that samples stand for, which this profile lacks");
	if (profile->samples && !profile->timeline.count)
		return kc_fail(
			error, -ENODATA, REMEDY,
			"--view why needs the times of samples, which this profile lacks");
	timeline->has_waits = reader.waiting < none;
	timeline->is_polled =
		!strcmp(kc_string(profile, profile->meta.source), "perf");
	timeline->histories.classes.profile = profile;
	timeline->histories.classes.hints = hints;
	timeline->histories.period =
		min(profile->events.items[event].period, (u64)UINT32_MAX);
	take_samples(&reader);
	fill_histories(&reader);
	kc_vec_free(&reader.spans);
	kc_map_free(&reader.cpus, NULL);
	return 0;
}

static void free_pauses(void *pauses)
{
	kc_vec_free((struct kc_timed_pauses *)pauses);
	free(pauses);
}

void kc_timeline_free(struct kc_timeline *timeline)
{
	kc_histories_free(&timeline->histories);
	kc_map_free(&timeline->pauses, free_pauses);
}
