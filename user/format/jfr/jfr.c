// SPDX-License-Identifier: GPL-2.0-only
/*
 * Writes a Java Flight Recorder file, as a single chunk: header, metadata,
 * events and constant pools.
 */
#include <endian.h>
#include <errno.h>

#include "base/clock.h"
#include "format/dialect.h"
#include "format/format.h"
#include "format/jfr/pools.h"
#include "profile/attributes.h"
#include "profile/loss.h"
#include "profile/memory.h"
#include "profile/quality.h"
#include "profile/sprint.h"

#define MAX_EXECUTION_SAMPLES 50000000
/*
 * The most JFR samples to synthesize for an imported event whose file gave only
 * weights, such as nanoseconds, and no numbers of samples.
 */
#define MAX_MADE_UP_SAMPLES 100000
#define COMPRESSED_NUMBERS 1
#define NO_TIME BIT(63) /* Long.MIN_VALUE, which JFR reads as "none" */

struct counted {
	/*
	 * The event's id in the profile; out of range if the profile has no
	 * suitable event.
	 */
	u32 event;
	struct kc_rounder rounder;
};

struct writer {
	const struct kc_profile *profile;
	struct kc_buffer *out, fields;
	struct jfr_pools pools;
	/*
	 * The profile's events that are written as JFR's execution samples and
	 * wall-clock samples. JFR has no weight field in either, so the weights
	 * are converted to numbers of samples.
	 */
	struct counted execution, wall;
	/*
	 * For each of the profile's totals: whether it stands for lost samples.
	 * A total is the sum of the samples with the same event, thread, stack
	 * and attributes.
	 */
	const bool *lost;
	u64 last_tick;
};

#define add_event(to, type, ...)                                         \
	do {                                                             \
		struct writer *_writer = (to);                           \
                                                                         \
		kc_jfr_add_fields(&_writer->fields, __VA_ARGS__);        \
		kc_jfr_add_record(_writer->out, type, &_writer->fields); \
	} while (0)

static u32 event_name(struct writer *writer, u32 event)
{
	return kc_jfr_symbol(&writer->pools,
			     kc_event_name(writer->profile, event));
}

/*
 * If the sample @key is a wait on a Java lock, writes the JDK's own event for
 * the wait: JavaMonitorEnter or ThreadPark. Those events have no field for the
 * sample's weight, so only the wait's @duration is written.
 */
static void add_java_lock(struct writer *writer,
			  const struct kc_sample_key *key, u64 tick,
			  u64 duration)
{
	const struct kc_profile *profile = writer->profile;
	u32 set = key->attributes;
	const char *kind = kc_attribute_text(profile, set, KC_LOCK_KIND);
	bool is_monitor = !strcmp(kind, KC_LOCK_KIND_MONITOR);
	u64 address, owner, class;

	if (!is_monitor && strcmp(kind, KC_LOCK_KIND_PARK) != 0)
		return;
	address = kc_attribute_value(profile, set, KC_LOCK, KC_VALUE_NUMBER);
	owner = kc_attribute_value(profile, set, KC_HOLDER, KC_VALUE_THREAD);
	owner = owner ? kc_jfr_thread(&writer->pools, owner) : 0;
	class = kc_jfr_class(&writer->pools,
			     kc_attribute_text(profile, set, KC_LOCK_CLASS));
	kc_jfr_add_fields(&writer->fields, tick, duration,
			  kc_jfr_thread(&writer->pools, key->thread),
			  kc_jfr_stack_trace(&writer->pools, key->stack),
			  class);
	if (is_monitor)
		add_event(writer, JFR_MONITOR_ENTER, owner, address);
	else
		add_event(writer, JFR_THREAD_PARK, NO_TIME, NO_TIME, address);
}

/*
 * Writes an allocation. kcollect's stack for a Java allocation ends in a frame
 * for the allocated class. That frame is dropped, since the JDK's event has a
 * field for the class.
 */
static void add_allocation(struct writer *writer, const struct kc_total *total,
			   u64 tick)
{
	const struct kc_profile *profile = writer->profile;
	const struct kc_sample_key *key = &total->key;
	const char *class =
		kc_attribute_text(profile, key->attributes, KC_CLASS);
	u32 stack = *class ? profile->stacks.items[key->stack].parent :
			     key->stack;

	kc_jfr_add_fields(&writer->fields, tick,
			  kc_jfr_thread(&writer->pools, key->thread),
			  kc_jfr_stack_trace(&writer->pools, stack));
	if (*class)
		add_event(writer, JFR_ALLOCATION_SAMPLE,
			  kc_jfr_class(&writer->pools, class),
			  total->cost.weight);
	else
		add_event(writer, JFR_MALLOC, 0, total->cost.weight);
}

static enum jfr_state state_of(const struct kc_profile *profile, u32 attributes)
{
	const char *state = kc_attribute_text(profile, attributes, KC_STATE);

	return !strcmp(state, KC_STATE_SLEEPING) ||
			       !strcmp(state, KC_STATE_PARKED) ||
			       !strcmp(state, KC_STATE_UNINTERRUPTIBLE) ?
		       JFR_STATE_SLEEPING :
		       JFR_STATE_RUNNABLE;
}

/*
 * If the sample is a lock wait or an allocation, writes it as the event that
 * JFR tools know for that. This event is in addition to the sample events that
 * add_sample() writes for the same sample.
 */
static void add_details(struct writer *writer, const struct kc_total *total,
			u64 tick, u64 duration)
{
	const struct kc_sample_key *key = &total->key;

	if (duration)
		add_java_lock(writer, key, tick, duration);
	if (writer->profile->events.items[key->event].unit == KC_WEIGHT_BYTES &&
	    kc_attribute_value(writer->profile, key->attributes, KC_SIZE,
			       KC_VALUE_NUMBER))
		add_allocation(writer, total, tick);
}

static void add_sample(struct writer *writer, const struct kc_total *total,
		       u64 tick, u64 duration, bool is_lost)
{
	const struct kc_sample_key *key = &total->key;
	const struct kc_profile_event *event =
		&writer->profile->events.items[key->event];
	u64 thread, stack, count;
	u32 attributes;

	if (kc_is_side_event(writer->profile, key->event))
		return;
	thread = kc_jfr_thread(&writer->pools, key->thread);
	stack = kc_jfr_stack_trace(&writer->pools, key->stack);
	attributes = kc_jfr_attributes(&writer->pools, key->attributes);
	writer->last_tick = max(writer->last_tick, tick + duration);
	if (!is_lost)
		add_details(writer, total, tick, duration);
	if (key->event != writer->execution.event || event->uncounted)
		add_event(writer, JFR_WEIGHTED_SAMPLE, tick, duration, thread,
			  stack, event_name(writer, key->event),
			  is_lost || event->uncounted ? 0 : total->cost.samples,
			  total->cost.weight,
			  kc_jfr_symbol(&writer->pools,
					kc_unit_name(event->unit)),
			  attributes);
	if (key->event == writer->wall.event) {
		count = kc_round(&writer->wall.rounder, total->cost.weight);
		if (count)
			add_event(writer, JFR_WALL_CLOCK_SAMPLE, tick, thread,
				  stack,
				  state_of(writer->profile, key->attributes),
				  count);
	}
	if (key->event != writer->execution.event)
		return;
	count = kc_round(&writer->execution.rounder, total->cost.weight);
	if (count && attributes)
		add_event(writer, JFR_SAMPLE_ATTRIBUTES, tick, thread, stack,
			  count, attributes);
	for (; count; count--)
		add_event(writer, JFR_EXECUTION_SAMPLE, tick, thread, stack,
			  JFR_STATE_DEFAULT);
}

/*
 * Writes the samples. add_sample() skips those of side events: events that are
 * recorded without the user asking for them, such as a JVM's pauses. Samples
 * without a timestamp are put at the start of the recording.
 */
static void add_samples(struct writer *writer)
{
	const struct kc_profile *profile = writer->profile;
	struct kc_total *rest __autofree = kc_untimed_totals(profile);
	u64 start = profile->meta.start_clock;

	kc_vec_for_each(timed, &profile->timeline) {
		struct kc_total one = { rest[timed->total].key,
					{ 1, timed->weight } };

		add_sample(writer, &one, max(timed->time, start) - start,
			   timed->duration, writer->lost[timed->total]);
	}
	for (size_t id = 0; id < profile->totals.count; id++)
		if (rest[id].cost.samples || rest[id].cost.weight)
			add_sample(writer, &rest[id], 0, 0, writer->lost[id]);
}

static void add_losses(struct writer *writer)
{
	const struct kc_profile *profile = writer->profile;
	u64 total = 0;

	for (u32 id = 0; id < profile->events.count; id++) {
		const struct kc_profile_event *event =
			&profile->events.items[id];

		total += event->lost;
		if (event->lost || event->lost_weight)
			add_event(writer, JFR_DATA_LOSS, 0, event->lost, total,
				  event_name(writer, id), event->lost_weight);
	}
}

/* Says what JFR's own types cannot, such as what an execution sample weighs. */
static void describe_events(struct writer *writer)
{
	const struct kc_profile *profile = writer->profile;
	struct jfr_pools *pools = &writer->pools;

	for (u32 id = 0; id < profile->events.count; id++) {
		const struct kc_profile_event *event =
			&profile->events.items[id];

		if (kc_is_side_event(profile, id))
			continue;
		add_event(writer, JFR_EVENT, 0, event_name(writer, id),
			  kc_jfr_symbol(pools, kc_unit_name(event->unit)),
			  kc_jfr_symbol(pools, kc_jfr_tally_name(event->tally)),
			  event->period, event->uncounted,
			  id == writer->execution.event);
	}
}

static void add_recording(struct writer *writer)
{
	const struct kc_profile *profile = writer->profile;
	const struct kc_meta *meta = &profile->meta;
	const u32 strings[] = { meta->host, meta->kernel, meta->command,
				meta->target, meta->source };
	KC_BUFFER(quality);

	kc_jfr_add_number(&writer->fields, 0);
	for (size_t i = 0; i < ARRAY_SIZE(strings); i++)
		kc_jfr_add_string(&writer->fields,
				  kc_string(profile, strings[i]));
	kc_quality_summary(&quality, profile);
	kc_jfr_add_string(&writer->fields, kc_buffer_text(&quality));
	kc_jfr_add_record(writer->out, JFR_RECORDING, &writer->fields);
}

static void add_chunk(struct writer *writer)
{
	const struct kc_meta *meta = &writer->profile->meta;
	struct kc_buffer *out = writer->out;
	size_t start = out->size;
	struct jfr_header header = {
		.magic = "FLR",
		.major = htobe16(2),
		.metadata = htobe64(sizeof(header)),
		.start_epoch = htobe64(meta->start_epoch),
		.ticks_per_second = htobe64(NSEC_PER_SEC),
		.flags = htobe32(COMPRESSED_NUMBERS),
	};

	kc_buffer_extend(out, sizeof(header));
	kc_jfr_add_metadata(out);
	kc_jfr_pools_begin(&writer->pools, writer->profile);
	add_recording(writer);
	describe_events(writer);
	add_samples(writer);
	add_losses(writer);
	header.pools = htobe64(out->size - start);
	kc_jfr_pools_end(&writer->pools, out);
	header.size = htobe64(out->size - start);
	header.duration = htobe64(max(meta->duration, writer->last_tick + 1));
	memcpy(out->bytes + start, &header, sizeof(header));
}

/*
 * Prepares to write @event as one JFR sample per period. The period is
 * multiplied by ten until there are at most @most samples. If the event's true
 * number of samples is unknown, MAX_MADE_UP_SAMPLES replaces @most.
 */
static struct counted count_in_periods(const struct kc_profile *profile,
				       u32 event, u64 most)
{
	u64 weight = kc_sum_event(profile, event).whole.weight, period = 1;

	if (event < profile->events.count)
		period = profile->events.items[event].period;
	if (kc_is_uncounted(profile, event))
		most = MAX_MADE_UP_SAMPLES;
	while (weight / period > most)
		period *= 10;
	return (struct counted){ event, { period, period / 2 } };
}

/*
 * Chooses the events to write as execution and wall-clock samples. Returns
 * false if there would be too many execution samples.
 */
static bool choose_events(struct writer *writer)
{
	const struct kc_profile *profile = writer->profile;
	u32 event = kc_event_named(profile, "cpu");

	/*
	 * JFR tools assume that execution samples measure CPU time, so "cpu" is
	 * preferred. Without it, use the first event that is normally reported
	 * as a count of samples (its weight divided by its period), rather than
	 * as a time or a size.
	 */
	for (u32 id = 0; id < profile->events.count; id++)
		if (event == profile->events.count &&
		    profile->events.items[id].tally == KC_TALLY_PERIODS)
			event = id;
	writer->execution = count_in_periods(profile, event, UINT64_MAX);
	writer->wall = count_in_periods(
		profile, kc_event_named(profile, "wall"), INT32_MAX);
	return kc_sum_event(profile, event).whole.weight /
		       writer->execution.rounder.divisor <=
	       MAX_EXECUTION_SAMPLES;
}

static void write_jfr(struct kc_sink *out, const struct kc_profile *profile,
		      const struct kc_write_options *options)
{
	bool *lost __autofree = kc_lost_totals(profile);
	struct writer writer = { .profile = profile,
				 .out = &out->buffer,
				 .lost = lost };

	if (choose_events(&writer))
		add_chunk(&writer);
	else
		out->error = -EOVERFLOW;
	kc_buffer_free(&writer.fields);
}

const struct kc_format kc_format_jfr = {
	.name = "jfr",
	.suffixes = { ".jfr" },
	.flags = KC_NEEDS_TIMELINE | KC_BINARY,
	.omits = KC_CPUS | KC_PROCESSES | KC_SOURCE_FILES | KC_BUILD_IDS |
		 KC_COUNTS,
	.write = write_jfr,
	.sniff = kc_jfr_sniff,
	.read = kc_jfr_read,
};
