// SPDX-License-Identifier: GPL-2.0-only
/*
 * Validates records, and builds those that kcollect itself emits in user space.
 */
#include "record/record.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

struct shape {
	size_t fixed_size;
	unsigned int texts;
};

static struct shape shape_of(const struct kc_record *record)
{
	switch (record->type) {
	case KC_RECORD_SAMPLE:
		return (struct shape){ sizeof(struct kc_sample), 0 };
	case KC_RECORD_LOST:
		return (struct shape){ sizeof(struct kc_lost), 0 };
	case KC_RECORD_BLOCK:
		return (struct shape){ sizeof(struct kc_block), 0 };
	case KC_RECORD_PROBE_HIT:
		return (struct shape){ sizeof(struct kc_probe_hit), 0 };
	case KC_RECORD_LOST_BLOCKS:
		return (struct shape){ sizeof(struct kc_lost_blocks), 0 };
	case KC_RECORD_SETUP:
		return (struct shape){ sizeof(struct kc_setup_record), 2 };
	case KC_RECORD_NOTE:
		return (struct shape){ sizeof(struct kc_note_record), 2 };
	case KC_RECORD_MAP:
		return (struct shape){ sizeof(struct kc_map_record), 1 };
	case KC_RECORD_CGROUP:
		return (struct shape){ sizeof(struct kc_cgroup_record),
				       record->flags & KC_CGROUP_IN_POD ? 4 :
									  1 };
	case KC_RECORD_POLLED_WAIT:
		return (struct shape){ sizeof(struct kc_polled_wait),
				       KC_POLLED_TEXTS };
	case KC_RECORD_SYSCALL:
		return (struct shape){ sizeof(struct kc_syscall_record), 0 };
	case KC_RECORD_FORK ... KC_RECORD_PROCESS_END:
		return (struct shape){ sizeof(struct kc_task_record), 0 };
	default:
		return (struct shape){ sizeof(struct kc_record), 0 };
	}
}

bool kc_record_valid(const struct kc_record *record, size_t available)
{
	const char *text, *end;
	struct shape shape;

	if (available < sizeof(*record))
		return false;
	shape = shape_of(record);
	if (record->size < shape.fixed_size || record->size > available ||
	    record->size % 8)
		return false;
	text = (const char *)record + shape.fixed_size;
	end = (const char *)record + record->size;
	for (; shape.texts; shape.texts--, text++) {
		text = memchr(text, '\0', end - text);
		if (!text)
			return false;
	}
	return true;
}

u64 kc_setup_wait_period(const struct kc_setup_record *setup)
{
	u64 period = 0;

	for (u32 i = 0; i < setup->event_count; i++) {
		const struct kc_setup_event *event = &setup->events[i];

		if (kc_role_needs_waits(event->role) &&
		    (!period || event->period < period))
			period = event->period;
	}
	return period;
}

u32 kc_setup_wait_event(const struct kc_setup_record *setup)
{
	u32 id = 0;

	while (id < setup->event_count &&
	       setup->events[id].role != KC_ROLE_OFFCPU)
		id++;
	return id;
}

const char *kc_record_second_text(const char *first)
{
	return first + strlen(first) + 1;
}

const struct kc_record *kc_record_seal(struct kc_buffer *buffer)
{
	struct kc_record *record;

	kc_buffer_align(buffer, 8);
	record = (struct kc_record *)buffer->bytes;
	record->size = buffer->size;
	return record;
}

void kc_put_bare(struct kc_record_sink *sink, u16 type, u64 time)
{
	struct kc_record record = { .size = sizeof(record),
				    .type = type,
				    .time = time };

	sink->put(sink, &record);
}

void kc_put_lost(struct kc_record_sink *sink, u64 time, u32 event, u64 samples,
		 u64 weight)
{
	struct kc_lost lost = {
		.header = { sizeof(lost), KC_RECORD_LOST, 0, time },
		.event = event,
		.samples = samples,
		.weight = weight,
	};

	sink->put(sink, &lost.header);
}

void kc_put_lost_blocks(struct kc_record_sink *sink, u64 time, u64 frees,
			u64 results)
{
	struct kc_lost_blocks lost = {
		.header = { sizeof(lost), KC_RECORD_LOST_BLOCKS, 0, time },
		.frees = frees,
		.results = results,
	};

	if (frees || results)
		sink->put(sink, &lost.header);
}

void kc_put_note(struct kc_record_sink *sink, const char *remedy,
		 const char *format, ...)
{
	struct kc_record header = { .type = KC_RECORD_NOTE };
	KC_BUFFER(note);
	char text[512];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	kc_buffer_add(&note, &header, sizeof(header));
	kc_buffer_add(&note, text, strlen(text) + 1);
	kc_buffer_add(&note, remedy, strlen(remedy) + 1);
	sink->put(sink, kc_record_seal(&note));
}

void kc_put_cgroup(struct kc_record_sink *sink, u64 time, u64 key,
		   const char *path, const struct kc_pod_names *names)
{
	const char *const texts[] = { path, names->namespace, names->pod,
				      names->container };
	struct kc_cgroup_record cgroup = {
		.header = { .type = KC_RECORD_CGROUP,
			    .flags = *names->pod ? KC_CGROUP_IN_POD : 0,
			    .time = time },
		.key = key,
	};
	KC_BUFFER(record);

	kc_buffer_add(&record, &cgroup, sizeof(cgroup));
	for (size_t i = 0; i < shape_of(&cgroup.header).texts; i++)
		kc_buffer_add(&record, texts[i], strlen(texts[i]) + 1);
	sink->put(sink, kc_record_seal(&record));
}

void kc_put_map(struct kc_record_sink *sink, const struct kc_map_record *map,
		const char *path)
{
	KC_BUFFER(record);

	kc_buffer_add(&record, map, sizeof(*map));
	kc_buffer_add(&record, path, strlen(path) + 1);
	sink->put(sink, kc_record_seal(&record));
}

void kc_put_task(struct kc_record_sink *sink, struct kc_task_record *task,
		 const char *name)
{
	task->header.size = sizeof(*task);
	snprintf(task->name, sizeof(task->name), "%s", name);
	sink->put(sink, &task->header);
}
