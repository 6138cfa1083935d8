// SPDX-License-Identifier: GPL-2.0-only
#include "kernel/source.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>

#define SMALLEST_DEFAULT_RING BIT(20)
#define LARGEST_DEFAULT_RING BIT(24)
/* What is assumed of a counter: that it counts the cycles of a fast CPU. */
#define COUNTS_PER_SECOND 4000000000ULL

/* Each wait that lasts longer is sampled twice. */
#define DEFAULT_LOOK_NS (200 * NSEC_PER_MSEC)

bool kc_source_would_hang(struct kc_source *source, u32 pid)
{
	return source && source->ops->read &&
	       source->ops->read(source, pid, 0, NULL, 0) == -EBUSY;
}

const struct kc_event *kc_request_waits(const struct kc_request *request)
{
	for (u32 i = 0; i < request->event_count; i++) {
		if (request->events[i].role != KC_ROLE_PLAIN)
			return &request->events[i];
	}
	return NULL;
}

void kc_source_close(struct kc_source *source)
{
	if (!source)
		return;
	kc_buffer_free(&source->setup);
	source->ops->close(source);
}

static void describe_event(struct kc_setup_event *out,
			   const struct kc_event *event)
{
	memcpy(out->name, event->name, sizeof(out->name));
	out->period = event->period;
	out->timed = event->timed;
	out->role = event->role;
}

void kc_source_describe(struct kc_source *source,
			const struct kc_request *request, const char *name,
			u64 pointer_auth_mask)
{
	struct kc_setup_record setup = {
		.header = { .type = KC_RECORD_SETUP, .time = kc_now() },
		.epoch_ns = kc_clock_ns(CLOCK_REALTIME),
		.pointer_auth_mask = pointer_auth_mask,
		.look_ns = request->stall_ns ?: DEFAULT_LOOK_NS,
		.event_count = request->event_count,
	};
	struct utsname system = {};

	uname(&system);
	snprintf(setup.source, sizeof(setup.source), "%s", name);
	snprintf(setup.host, sizeof(setup.host), "%s", system.nodename);
	snprintf(setup.kernel, sizeof(setup.kernel), "%s", system.release);
	for (u32 i = 0; i < request->event_count; i++)
		describe_event(&setup.events[i], &request->events[i]);
	source->setup.size = 0;
	kc_buffer_add(&source->setup, &setup, sizeof(setup));
	kc_buffer_add(&source->setup, request->target,
		      strlen(request->target) + 1);
	kc_buffer_add(&source->setup, request->command_line,
		      strlen(request->command_line) + 1);
	kc_record_seal(&source->setup);
}

u64 kc_request_ring_bytes(const struct kc_request *request, u64 sample_bytes)
{
	u64 bytes = SMALLEST_DEFAULT_RING, rate = 0;

	if (request->ring_bytes)
		return request->ring_bytes;
	for (u32 i = 0; i < request->event_count; i++) {
		const struct kc_event *event = &request->events[i];

		rate += (event->timed ? NSEC_PER_SEC : COUNTS_PER_SECOND) /
			event->period;
	}
	/* Every thread that waits is sampled, and not just one for each CPU. */
	if (kc_request_waits(request))
		rate *= 8;
	while (bytes < rate * sample_bytes / 4 && bytes < LARGEST_DEFAULT_RING)
		bytes *= 2;
	while (bytes < 4 * request->stack_bytes)
		bytes *= 2;
	return bytes;
}
