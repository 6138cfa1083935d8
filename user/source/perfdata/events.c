// SPDX-License-Identifier: GPL-2.0-only
/* Keeps the events of a perf.data file, and names them. */
#include "source/perfdata/events.h"

#include <stdio.h>

#include "base/perf_events.h"
#include "source/event.h"
#include "source/perf/sample.h"

#define MAX_EVENTS 4096
#define MAX_IDS BIT(22)

/* A guess at perf's name for an event, for a file that has lost the names. */
static char *name_of(const struct perf_event_attr *attr)
{
	const char *modifier = "";

	if (attr->exclude_kernel != attr->exclude_user)
		modifier = attr->exclude_kernel ? ":u" : ":k";
	if (attr->type == PERF_TYPE_SOFTWARE &&
	    attr->config <= PERF_COUNT_SW_TASK_CLOCK)
		return kc_asprintf("%s-clock%s", attr->config ? "task" : "cpu",
				   modifier);
	for (const struct kc_event_kind *kind = kc_event_kinds; kind->name;
	     kind++)
		if (kind->mechanism == KC_BY_COUNTER &&
		    kind->type == attr->type && kind->config == attr->config)
			return kc_asprintf("%s%s", kind->name, modifier);
	if (attr->type == PERF_TYPE_TRACEPOINT)
		return kc_asprintf("tracepoint-%llu", attr->config);
	return kc_asprintf("type-%u-config-%#llx%s", attr->type, attr->config,
			   modifier);
}

void kc_perf_add_event(struct kc_perf_data *data, struct kc_reader attr,
		       struct kc_reader ids)
{
	struct kc_perf_data_event *event;

	data->id_count += ids.left / sizeof(u64);
	if (data->events.count == MAX_EVENTS || data->id_count > MAX_IDS)
		data->exceeded = "4,096 events, or 2^22 copies of them";
	if (data->exceeded || attr.left < PERF_ATTR_SIZE_VER0)
		return;
	event = kc_new(struct kc_perf_data_event);
	memcpy(&event->attr, attr.next, min(attr.left, sizeof(event->attr)));
	event->name = name_of(&event->attr);
	*kc_vec_add(&data->events) = event;
	while (ids.left >= sizeof(u64))
		kc_map_put(&data->events_by_id, kc_read_u64(&ids), event);
}

void kc_perf_name_event(struct kc_perf_data_event *event, const char *name)
{
	if (!name || !*name)
		return;
	free(event->name);
	event->name = kc_strndup(name, KC_EVENT_NAME_LEN - 1);
}

struct kc_perf_data_event *
kc_perf_event_of(const struct kc_perf_data *data,
		 const struct perf_event_header *record)
{
	struct kc_perf_data_event *first;
	u64 id;

	if (!data->events.count)
		return NULL;
	first = data->events.items[0];
	/* The records that perf makes up from /proc have the id 0. */
	id = data->events.count > 1 ? kc_perf_record_id(record, &first->attr) :
				      0;
	return id ? kc_map_get(&data->events_by_id, id) : first;
}

static void split_group(struct kc_perf_data *data,
			struct kc_perf_fields *sample,
			const struct perf_event_attr *attr,
			struct kc_perf_sample_sink *sink)
{
	u64 id, value;

	while (kc_perf_next_counter(&sample->counters, attr, &id, &value)) {
		struct kc_perf_data_event *event =
			kc_map_get(&data->events_by_id, id);
		/* The threads that inherit a counter share its id. */
		u64 key = kc_hash_mix(kc_hash_u64(id),
				      attr->inherit ? sample->tid : 0);
		u64 *last;

		if (sink->counters.count == MAX_IDS)
			data->exceeded = "2^22 counters";
		if (!event || data->exceeded)
			continue;
		last = kc_map_get_or_add(&sink->counters, key, sizeof(*last));
		sample->period = value - (value < *last ? 0 : *last);
		*last = value;
		if (sample->period)
			sink->put(sink, event, sample, attr);
	}
}

void kc_perf_split_sample(struct kc_perf_data *data,
			  const struct perf_event_header *record,
			  struct kc_perf_sample_sink *sink)
{
	struct kc_perf_data_event *event = kc_perf_event_of(data, record);
	struct kc_perf_fields sample;

	if (!event || !kc_perf_parse_sample(&sample, record, &event->attr))
		sink->malformed++;
	else if (sample.counters.left &&
		 event->attr.read_format & PERF_FORMAT_ID)
		split_group(data, &sample, &event->attr, sink);
	else
		sink->put(sink, event, &sample, &event->attr);
}

/* Events such as "cycles" and "cycles:pp" need their full names to differ. */
static char *distinct_name(const struct kc_perf_data *data,
			   const struct kc_perf_data_event *event)
{
	char *name __autofree = kc_perf_short_name(event->name);

	kc_vec_for_each(other, &data->sampled) {
		char *others __autofree = kc_perf_short_name((*other)->name);

		if (!strcmp(name, others) &&
		    strcmp((*other)->name, event->name) != 0)
			return kc_strdup(event->name);
	}
	return kc_strdup(name);
}

static void describe_event(const struct kc_perf_data *data,
			   const struct kc_perf_data_event *event,
			   struct kc_setup_event *out)
{
	char *name __autofree = distinct_name(data, event);

	snprintf(out->name, sizeof(out->name), "%s", name);
	out->period = kc_perf_nominal_period(event->samples, event->weight);
	out->timed = kc_perf_is_timed(event->name) ||
		     (event->attr.type == PERF_TYPE_SOFTWARE &&
		      event->attr.config <= PERF_COUNT_SW_TASK_CLOCK);
}

void kc_perf_data_describe(const struct kc_perf_data *data, u32 first,
			   struct kc_buffer *out)
{
	struct kc_setup_record setup = {
		.header = { .type = KC_RECORD_SETUP, .time = data->first_time },
		.pointer_auth_mask = kc_perf_pointer_auth_mask(data->machine),
		.event_count =
			min(data->sampled.count - first, (size_t)KC_MAX_EVENTS),
		.source = "perf",
	};

	for (u32 i = 0; i < setup.event_count; i++)
		describe_event(data, data->sampled.items[first + i],
			       &setup.events[i]);
	kc_buffer_add(out, &setup, sizeof(setup));
	kc_buffer_add(out, "\0", 2); /* neither a target nor a command line */
	kc_record_seal(out);
}
