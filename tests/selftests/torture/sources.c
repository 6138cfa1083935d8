// SPDX-License-Identifier: GPL-2.0-only
/* The events of all scenarios. A new source joins them by a row here. */
#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../lib/netlink.h"
#include "torture.h"

#define PMU(kind, event, every)                            \
	{                                                  \
		.source = "pmu", .type = PERF_TYPE_##kind, \
		.config = { event }, .period = (every)     \
	}

/* Each must fire under round_spawn_load(), unless this machine refuses it. */
static const struct row {
	struct kc_event_spec spec;
	const char *variable; /* of the kernel, for a breakpoint */
	const char *tracepoint;
	void (*function)(const void *sp, void *address); /* for a uprobe */
} rows[] = {
	{ .spec = { .source = "cpu",
		    .period = 100 * USEC,
		    .flags = KC_EVENT_YIELD } },
	{ .spec = { .source = "wait",
		    .period = 500 * USEC,
		    .flags = KC_EVENT_YIELD,
		    .config = { 2 * MSEC } } },
	{ .spec = PMU(SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, 500 * USEC) },
	{ .spec = PMU(SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 3) },
	{ .spec = PMU(SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, 1) },
	{ .spec = PMU(HARDWARE, PERF_COUNT_HW_CPU_CYCLES, 10000) },
	{ .spec = PMU(BREAKPOINT, 0, 1), .variable = "jiffies" },
	{ .spec = { .source = "syscall", .period = 10 * MSEC } },
	{ .spec.period = 5, .tracepoint = "sched/sched_waking" },
	{ .spec = { .source = "kprobe",
		    .period = 2,
		    .name = "wake_up_new_task" } },
	{ .spec.period = 20, .function = store_at },
	{ .spec = { .source = "alloc", .period = 2 * MIB } },
	{ .spec = { .source = "nativemem",
		    .period = 2 * MIB,
		    .flags = KC_EVENT_BLOCKS | KC_EVENT_SKIP_SECCOMP } },
	{ .spec = { .source = "function", .period = 1, .config = { 100 } } },
};

static struct kc_event_spec usable[LENGTH(rows)];
static size_t nr_usable;

void find_usable_sources(void)
{
	struct session session;

	session_prepare(&session, DEFAULT_CONFIG);
	for (const struct row *row = rows; row < rows + LENGTH(rows); row++) {
		struct kc_event_spec spec = row->spec;
		int err;

		if (row->variable)
			spec = breakpoint_event(kernel_address(row->variable));
		if (row->tracepoint)
			spec = tracepoint_event(row->tracepoint, spec.period);
		if (row->function)
			spec = uprobe_event((uintptr_t)row->function,
					    spec.period);
		err = session_add_event(&session, spec);
		CHECK(!err || err == EOPNOTSUPP);
		if (!err)
			usable[nr_usable++] = spec;
	}
	session_close(&session);
}

int add_probes(struct session *session, const struct kc_event_spec *event,
	       uint32_t id)
{
	const struct {
		const char *source;
		uintptr_t function;
		struct kc_probe_spec spec;
	} probes[] = {
		{ "alloc",
		  (uintptr_t)munmap,
		  { .kind = KC_PROBE_ALLOCATE, .size_arg = 2 } },
		/* The address of a store may be absent, wild or a string. */
		{ "alloc",
		  (uintptr_t)store_at,
		  { .kind = KC_PROBE_ALLOCATE, .string_arg = 2 } },
		{ "nativemem", (uintptr_t)fork, { .kind = KC_PROBE_LEAVE } },
		{ "nativemem", (uintptr_t)munmap, { .kind = KC_PROBE_MUNMAP } },
		{ "nativemem", (uintptr_t)mmap, { .kind = KC_PROBE_MMAP } },
		{ "nativemem",
		  (uintptr_t)calloc,
		  { .kind = KC_PROBE_ALLOCATE,
		    .size_arg = 1,
		    .count_arg = 2,
		    .flags = KC_PROBE_FORWARDS } },
		/* Its many stores get this site disabled. */
		{ "function",
		  (uintptr_t)store_at,
		  { .kind = KC_PROBE_RETURN_SITE } },
		{ "function", (uintptr_t)munmap, { .kind = KC_PROBE_RETURN } },
		{ "function", (uintptr_t)munmap, { .kind = KC_PROBE_ENTER } },
	};
	int err = 0;

	for (size_t i = 0; i < LENGTH(probes) && !err; i++) {
		struct kc_probe_spec spec = probes[i].spec;

		spec.event = id;
		if (!strcmp(event->source, probes[i].source))
			err = session_add_probe(session, probes[i].function,
						spec);
	}
	return err;
}

void round_choose_events(struct round *round, unsigned int number)
{
	if (number % 2) {
		round->events[0] = usable[number / 2 % nr_usable];
		round->nr_events = 1;
	} else {
		memcpy(round->events, usable, sizeof(usable));
		round->nr_events = nr_usable;
	}
}

struct kc_event_spec nesting_event(const struct round *round)
{
	struct kc_event_spec spec =
		breakpoint_event((uintptr_t)round->area + AREA_BYTES / 2 + 64);

	spec.breakpoint_type = HW_BREAKPOINT_RW;
	return spec;
}

static bool has_row(const char *source)
{
	for (size_t i = 0; i < nr_usable; i++) {
		if (!strcmp(usable[i].source, source))
			return true;
	}
	return false;
}

/* Or else the other scenarios would prove nothing about it. */
void every_source_fires(struct round *round)
{
	static struct netlink netlink;
	uint64_t deadline = now() + HANG_TIMEOUT;
	struct session session;

	netlink_open(&netlink);
	CHECK(!netlink_dump(&netlink, KC_CMD_GET_SOURCES));
	for (size_t i = 0; i < netlink.nr_messages; i++)
		CHECK(has_row(attribute_data(message_attribute(
			netlink.messages[i], KC_ATTR_SOURCE, 0))));
	close(netlink.fd);

	round_spawn_load(round);
	round_start(round, &session, DEFAULT_CONFIG);
	for (size_t i = 0; i < round->nr_events; i++) {
		while (session.seen[i].samples + session.seen[i].hits < 10) {
			CHECK(now() < deadline);
			round_read(round, &session, 50 * MSEC);
		}
	}
	round_end(&session);
}
