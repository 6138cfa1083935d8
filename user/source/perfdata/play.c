// SPDX-License-Identifier: GPL-2.0-only
/*
 * Converts the records of a perf.data file to kcollect's own, as the perf
 * source does those of a live recording.
 */
#include "base/note_phrases.h"
#include "base/perf_events.h"
#include "base/text.h"
#include "source/perf/sample.h"
#include "source/perfdata/events.h"
#include "source/perfdata/files.h"
#include "source/perfdata/rounds.h"
#include "source/perfdata/threads.h"

/* Twice as many as there can be tids. */
#define MAX_THREADS BIT(23)
/* The count is of samples that a --filter has rejected. */
#define MISC_LOST_SAMPLES_BPF BIT(15)

struct player {
	struct kc_perf_data *data;
	struct kc_record_sink *sink;
	struct kc_perf_ordered ordered;
	struct kc_perf_sample_sink samples;
	u32 first; /* the position of the first event that is played */
	struct kc_map threads;
	struct kc_buffer sample;
	/* The losses that no PERF_RECORD_LOST_SAMPLES has repeated yet. */
	u64 unmatched_lost;
	bool has_losses, has_cut_callchains;
};

/* The index of @event in the setup record; KC_MAX_EVENTS or more if none. */
static u32 index_of(const struct player *player,
		    const struct kc_perf_data_event *event)
{
	return event->samples ? event->position - player->first : KC_MAX_EVENTS;
}

static u64 within_samples(const struct kc_perf_data *data, u64 time)
{
	return min(max(time, data->first_time), data->last_time);
}

static void put_sample(struct kc_perf_sample_sink *sink,
		       struct kc_perf_data_event *event,
		       const struct kc_perf_fields *sample,
		       const struct perf_event_attr *layout)
{
	struct player *player = container_of(sink, struct player, samples);
	const struct kc_perf_thread *thread =
		kc_perf_thread(&player->threads, sample->pid, sample->tid);
	struct kc_sample head = { .event = index_of(player, event),
				  .weight = sample->period };
	/*
	 * Unlike a live recording, this does not show the pc of a precise
	 * event apart. perf makes events precise by default, and its own stacks
	 * do not have that pc.
	 */
	struct kc_perf_context context = {
		.machine = player->data->machine,
		.regs_mask = layout->sample_regs_user,
		.max_depth = layout->sample_max_stack ?: PERF_MAX_STACK_DEPTH,
		.has_exited = thread->has_exited,
		.takes_callchain = true,
	};
	struct kc_perf_fields fields = *sample;

	if (index_of(player, event) >= KC_MAX_EVENTS)
		return;
	fields.time = within_samples(player->data, fields.time);
	memcpy(head.comm, thread->name, sizeof(head.comm));
	player->sink->put(player->sink,
			  kc_perf_sample_convert(&player->sample, &head,
						 &fields, context));
	player->has_cut_callchains |= !fields.stack_room &&
				      head.header.flags & KC_SAMPLE_STACK_CUT;
}

/* @event is only a hint, since all events of a CPU share its ring buffer. */
static void put_lost(struct player *player,
		     const struct kc_perf_data_event *event, u64 count,
		     u64 time)
{
	if (!event || !event->samples)
		event = player->data->sampled.items[0];
	if (!count || index_of(player, event) >= KC_MAX_EVENTS)
		return;
	player->has_losses = true;
	kc_put_lost(player->sink, within_samples(player->data, time ?: ~0ULL),
		    index_of(player, event), count,
		    count * (event->weight / event->samples));
}

/*
 * From version 6.1 on, perf ends the file with each event's total of lost
 * samples. Only what exceeds the losses that were reported on the way is new.
 */
static void take_lost_samples(struct player *player,
			      const struct perf_event_header *record, u64 time)
{
	struct kc_reader body = kc_perf_body(record);
	u64 count = kc_read_u64(&body);
	u64 known = time ? 0 : min(count, player->unmatched_lost);

	if (record->misc & MISC_LOST_SAMPLES_BPF)
		return;
	player->unmatched_lost -= known;
	put_lost(player, kc_perf_event_of(player->data, record), count - known,
		 time);
}

static void take(struct kc_perf_ordered *ordered,
		 const struct perf_event_header *record, u64 time)
{
	struct player *player = container_of(ordered, struct player, ordered);
	struct kc_reader body = kc_perf_body(record);
	struct kc_perf_data *data = player->data;
	const struct kc_perf_data_event *event;

	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		kc_perf_split_sample(data, record, &player->samples);
		break;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		kc_perf_put_mapping(data, record, time, player->sink);
		break;
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		kc_perf_follow_thread(&player->threads, record, time,
				      player->sink);
		break;
	case PERF_RECORD_LOST:
		event = kc_map_get(&data->events_by_id, kc_read_u64(&body));
		put_lost(player, event, kc_read_u64(&body), time);
		break;
	case PERF_RECORD_LOST_SAMPLES:
		take_lost_samples(player, record, time);
		break;
	}
	if (player->threads.count > MAX_THREADS)
		data->exceeded = "2^23 threads";
}

static void note_stacks(const struct kc_perf_data *data,
			const struct kc_perf_data_event *event,
			struct kc_record_sink *sink)
{
	u64 type = event->attr.sample_type;

	/* The counters of a group have the stacks of its leader. */
	if (type & PERF_SAMPLE_READ && !event->attr.sample_period)
		return;
	if (data->has_deferred_callchains ||
	    (type & PERF_SAMPLE_BRANCH_STACK &&
	     event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK))
		kc_put_note(sink, KC_USE_PERF_SCRIPT,
			    "the %s stacks in %s are not read",
			    data->has_deferred_callchains ? "deferred user" :
							    "LBR",
			    data->name);
	else if (type & PERF_SAMPLE_RAW &&
		 kc_starts_with(event->name, "offcpu-time"))
		kc_put_note(
			sink, KC_USE_PERF_SCRIPT,
			"the times and stacks of offcpu-time in %s are not read",
			data->name);
	else if (!(type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER)))
		kc_put_note(sink, "give perf record --call-graph dwarf",
			    "%s has samples " KC_PHRASE_NO_CALLERS, data->name);
	else if (!(type & PERF_SAMPLE_STACK_USER))
		kc_put_note(
			sink,
			"for such code, give perf record --call-graph dwarf",
			"the stacks in %s " KC_PHRASE_FRAME_POINTERS
			", so they lack the callers of code that has none",
			data->name);
}

static void note_damage(const struct player *player, size_t damage)
{
	const struct kc_perf_data *data = player->data;

	if (data->is_unfinished)
		kc_put_note(
			player->sink,
			"end perf with Ctrl-C or SIGTERM, or copy the file again",
			"%s is cut short, so it may lack its last samples, its build ids and the names of its events",
			data->name);
	if (damage &&
	    (!data->is_unfinished || data->file.left - damage > UINT16_MAX))
		kc_put_note(
			player->sink, "copy the file again",
			"%s is damaged or cut short, and was read up to byte %zu of %zu",
			data->name, damage, data->file.left);
	if (player->samples.malformed)
		kc_put_note(player->sink, "copy the file again",
			    "malformed samples in %s were skipped: %llu",
			    data->name, player->samples.malformed);
}

static void note_sampling(const struct player *player)
{
	const struct kc_perf_data *data = player->data;
	struct kc_record_sink *sink = player->sink;

	if (player->has_losses)
		kc_put_note(sink, "give perf record a larger -m, or a lower -F",
			    "perf lost samples while it wrote %s", data->name);
	if (data->was_throttled)
		kc_put_note(
			sink, "give perf record a lower -F",
			"the kernel throttled perf, so the busiest threads in %s count for too little",
			data->name);
	if (player->has_cut_callchains)
		kc_put_note(sink, "raise kernel.perf_event_max_stack",
			    "some stacks in %s were deeper than perf follows",
			    data->name);
	if (data->has_trace)
		kc_put_note(
			sink,
			"convert it with 'perf script --itrace=i100usg -i FILE > out.txt', and give that",
			"the hardware trace in %s is not read", data->name);
	kc_vec_for_each(event, &data->sampled)
		note_stacks(data, *event, sink);
}

void kc_perf_data_play(struct kc_perf_data *data, u32 first,
		       struct kc_record_sink *sink)
{
	struct player player = {
		.data = data,
		.sink = sink,
		.ordered.take = take,
		.samples.put = put_sample,
		.first = first,
		.unmatched_lost = data->lost,
	};

	note_damage(&player, kc_perf_visit_in_order(data, &player.ordered));
	note_sampling(&player);
	kc_map_free(&player.samples.counters, free);
	kc_map_free(&player.threads, free);
	kc_buffer_free(&player.sample);
}
