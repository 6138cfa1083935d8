// SPDX-License-Identifier: GPL-2.0-only
/*
 * Hands the events of a JFR chunk to their handlers, and in the end names and
 * orders the profile's events.
 */
#include "base/clock.h"
#include "format/jfr/handlers.h"
#include "profile/loss.h"
#include "profile/memory.h"
#include "profile/sources.h"

static u64 ticks_to_ns(const struct jfr_reader *reader, s64 ticks)
{
	return (__int128)ticks * NSEC_PER_SEC / reader->ticks_per_second;
}

u64 kc_jfr_span(const struct jfr_reader *reader, struct jfr_value value)
{
	return ticks_to_ns(reader, max((s64)value.number, (s64)0));
}

u32 kc_jfr_count_event(struct jfr_reader *reader, const char *name)
{
	return kc_intern_event(reader->profile, name, KC_WEIGHT_COUNT,
			       KC_TALLY_PERIODS, 1);
}

struct kc_profile_sample kc_jfr_sample(struct jfr_reader *reader,
				       const struct jfr_value *fields,
				       u32 event, u64 weight)
{
	struct jfr_value thread = fields[FIELD_SAMPLED_THREAD].class ?
					  fields[FIELD_SAMPLED_THREAD] :
					  fields[FIELD_EVENT_THREAD];
	u64 ticks = fields[FIELD_START_TIME].number - reader->start_ticks;
	struct kc_profile_sample sample = {
		.key.event = event,
		.time = reader->start_epoch + ticks_to_ns(reader, ticks),
		.weight = weight,
		.cpu = KC_NO_CPU,
	};

	sample.key.thread = kc_jfr_get_thread(reader, thread);
	sample.key.stack = kc_jfr_get_stack(reader, fields[FIELD_STACK_TRACE]);
	reader->last_time = max(reader->last_time, sample.time);
	return sample;
}

static const struct jfr_handler *handler_for(const struct jfr_reader *reader,
					     const struct jfr_class *class)
{
	const struct jfr_handler *handler =
		reader->producer == JFR_BY_KCOLLECT ? kc_jfr_own_handlers :
						      kc_jfr_other_handlers;

	for (; handler->type; handler++)
		if (handler->producers & reader->producer &&
		    !strcmp(handler->type, class->name))
			return handler;
	return NULL;
}

static void take_event(struct jfr_reader *reader,
		       const struct jfr_handler *handler,
		       const struct jfr_class *class, struct kc_reader in)
{
	struct jfr_chunk *chunk = &reader->chunk;
	struct jfr_object event = {};
	const struct jfr_value *trace = &event.fields[FIELD_STACK_TRACE];

	if (!kc_jfr_decode(chunk, class, &in, &event))
		chunk->is_damaged = true;
	else if (reader->is_cut_short && trace->number &&
		 !kc_jfr_constant(chunk, *trace))
		reader->stackless++;
	else
		handler->take(reader, event.fields);
}

static void take_some(struct jfr_reader *reader, bool context)
{
	const struct jfr_schema *schema = &reader->chunk.schema;
	struct kc_reader records = reader->chunk.records;
	struct kc_map by_type = {};
	struct jfr_record record;

	kc_vec_for_each(class, &schema->classes) {
		const struct jfr_handler *handler = handler_for(reader, class);

		if (handler && handler->is_context == context &&
		    class->id > JFR_POOLS)
			kc_map_put(&by_type, class->id, (void *)handler);
	}
	while (kc_jfr_next_record(&records, &record) &&
	       !kc_jfr_is_over_limit(reader)) {
		const struct jfr_handler *handler =
			kc_map_get(&by_type, record.type);

		if (handler)
			take_event(reader, handler,
				   kc_map_get(&schema->by_id, record.type),
				   record.fields);
	}
	kc_map_free(&by_type, NULL);
}

void kc_jfr_take_events(struct jfr_reader *reader)
{
	struct kc_profile *profile = reader->profile;
	u64 earlier = profile->samples;

	reader->execution_event = 0;
	reader->attributed = 0;
	take_some(reader, true);
	take_some(reader, false);
	/* With --jfrsync, the JDK's chunks have none of the samples. */
	if (profile->samples == earlier)
		return;
	if (reader->producer == JFR_BY_AGENT)
		profile->meta.source =
			kc_intern_string(profile, KC_SOURCE_ASYNC_PROFILER);
	else if (reader->producer == JFR_BY_JDK && !profile->meta.source)
		profile->meta.source = kc_intern_string(profile, KC_SOURCE_JDK);
}

/*
 * The JDK varies the period of its CPU-time samples. With their mean as the
 * event's period, collapsed text adds up to their number.
 */
static void finish_cpu_time(struct jfr_reader *reader)
{
	struct kc_profile *profile = reader->profile;
	u32 event = kc_intern_event(profile, "cpu", KC_WEIGHT_NANOSECONDS,
				    KC_TALLY_PERIODS, 1);
	struct kc_cost sum = kc_sum_event(profile, event).whole;
	struct kc_cost lost = { .samples = reader->lost_cpu_samples };
	u64 period = sum.weight / (sum.samples ?: 1) ?: 1;

	profile->events.items[event].period = period;
	if (__builtin_mul_overflow(lost.samples, period, &lost.weight))
		lost.weight = UINT64_MAX;
	kc_profile_count_lost(profile, event, lost);
}

/* Leaves the index of the events stale, for sort_events() to make anew. */
static void rename_event(struct kc_profile *profile, const char *name,
			 const char *usual)
{
	u32 event = kc_event_named(profile, name);

	if (event < profile->events.count &&
	    kc_event_named(profile, usual) == profile->events.count)
		profile->events.items[event].name =
			kc_intern_string(profile, usual);
}

/* Reports show the first event. NULL stands for any other, such as "cycles". */
static const char *const order[] = {
	"cpu",	NULL,	       "wall",		 KC_ALLOC, "lock", KC_NATIVEMEM,
	"live", JFR_EXECUTION, JFR_ALLOC_SAMPLE, "native", "park",
};

static size_t rank_of(const char *name)
{
	size_t other = 0;

	for (size_t rank = 0; rank < ARRAY_SIZE(order); rank++)
		if (!order[rank])
			other = rank;
		else if (!strcmp(order[rank], name))
			return rank;
	return other;
}

/* The totals keep their rows, so the timeline needs no change. */
static void sort_events(struct kc_profile *profile)
{
	u32 *ids __autofree = kc_calloc(profile->events.count, sizeof(u32));
	typeof(profile->events) events = profile->events;
	typeof(profile->totals) totals = profile->totals;

	memset(&profile->events, 0, sizeof(profile->events));
	memset(&profile->totals, 0, sizeof(profile->totals));
	profile->samples = 0;
	for (size_t rank = 0; rank < ARRAY_SIZE(order); rank++) {
		for (u32 id = 0; id < events.count; id++) {
			const struct kc_profile_event *event =
				&events.items[id];
			const char *name = kc_string(profile, event->name);

			if (rank_of(name) != rank)
				continue;
			ids[id] = kc_intern_event(profile, name, event->unit,
						  event->tally, event->period);
			profile->events.items[ids[id]] = *event;
		}
	}
	kc_vec_for_each(total, &totals) {
		total->key.event = ids[total->key.event];
		kc_profile_add_total(profile, &total->key, total->cost);
	}
	kc_rows_free(&events);
	kc_rows_free(&totals);
}

void kc_jfr_finish_events(struct jfr_reader *reader)
{
	struct kc_profile *profile = reader->profile;

	if (reader->has_cpu_time_samples)
		finish_cpu_time(reader);
	if (!profile->events.count)
		kc_jfr_count_event(reader, "cpu");
	if (reader->has_described_events)
		return;
	rename_event(profile, JFR_EXECUTION, "cpu");
	rename_event(profile, JFR_ALLOC_SAMPLE, KC_ALLOC);
	sort_events(profile);
}
