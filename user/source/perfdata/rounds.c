// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sorts the records of a perf.data file. Whatever happened before the latest
 * record of one round is in the file by the end of the next round.
 */
#include "source/perfdata/rounds.h"

#include "base/sort.h"
#include "source/perfdata/events.h"
#include "source/perfdata/header.h"
#include "source/perfdata/stream.h"

/* Beyond this, records are passed on although earlier ones may still come. */
#define MAX_HELD_BYTES BIT(29)

struct held {
	u64 time;
	const struct perf_event_header *record;
	void *copy; /* the memory of @record, unless that is in the file */
};

struct rounds {
	struct kc_perf_visitor visitor;
	struct kc_perf_data *data;
	struct kc_perf_ordered *receiver;
	KC_VEC(struct held) held;
	size_t bytes;
	u64 latest, latest_of_last_round;
};

static size_t bytes_of(const struct held *held)
{
	return sizeof(*held) + (held->copy ? held->record->size : 0);
}

static void release_until(struct rounds *rounds, u64 time)
{
	struct held *all = rounds->held.items;
	size_t count;

	if (!rounds->held.count)
		return;
	kc_vec_sort_by_key(&rounds->held, NULL);
	count = kc_vec_count_up_to(&rounds->held, time);
	for (struct held *held = all; held < all + count; held++) {
		if (!rounds->data->exceeded)
			rounds->receiver->take(rounds->receiver, held->record,
					       held->time);
		rounds->bytes -= bytes_of(held);
		free(held->copy);
	}
	rounds->held.count -= count;
	memmove(all, all + count, rounds->held.count * sizeof(*all));
}

static void hold(struct rounds *rounds, const struct perf_event_header *record,
		 bool in_file, u64 time)
{
	void *copy = in_file ? NULL : kc_memdup(record, record->size);
	struct held held = { time, copy ?: record, copy };

	*kc_vec_add(&rounds->held) = held;
	rounds->bytes += bytes_of(&held);
	rounds->latest = max(rounds->latest, time);
	if (rounds->bytes > MAX_HELD_BYTES)
		release_until(rounds, UINT64_MAX);
}

static void visit(struct kc_perf_visitor *visitor,
		  const struct perf_event_header *record, bool in_file)
{
	struct rounds *rounds = container_of(visitor, struct rounds, visitor);
	const struct kc_perf_data_event *event;
	u64 time;

	if (record->type == KC_PERF_FINISHED_ROUND) {
		release_until(rounds, rounds->latest_of_last_round);
		rounds->latest_of_last_round = rounds->latest;
	}
	if (record->type >= KC_PERF_FIRST_TOOL_TYPE)
		return;
	event = kc_perf_event_of(rounds->data, record);
	time = event ? kc_perf_record_time(record, &event->attr) : 0;
	if (time && time != UINT64_MAX)
		hold(rounds, record, in_file, time);
	else
		rounds->receiver->take(rounds->receiver, record, 0);
}

size_t kc_perf_visit_in_order(struct kc_perf_data *data,
			      struct kc_perf_ordered *receiver)
{
	struct rounds rounds = { { visit },
				 .data = data,
				 .receiver = receiver };
	size_t damage = kc_perf_visit_records(data, &rounds.visitor);

	release_until(&rounds, UINT64_MAX);
	kc_vec_free(&rounds.held);
	return damage;
}
