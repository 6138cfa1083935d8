// SPDX-License-Identifier: GPL-2.0-only
/* Requests that are nearly right, in any order, from two threads at once. */
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../lib/netlink.h"
#include "torture.h"

#define STEPS 150

union argument {
	struct kc_config config;
	struct kc_event_spec event;
	struct kc_counter_spec counter;
	struct kc_target_spec target;
	struct kc_thread_spec thread;
	struct kc_chain_spec chain;
	struct kc_read_spec read;
	struct kc_syscalls_spec syscalls;
	struct kc_probe_spec probe;
	struct kc_stats stats;
	uint32_t words[sizeof(struct kc_stats) / sizeof(uint32_t)];
};

/* A stop comes only by a flipped bit, since it ends all else. */
static const unsigned long requests[] = {
	KC_IOC_INFO,	  KC_IOC_CONFIGURE,   KC_IOC_ADD_EVENT,
	KC_IOC_ADD_EVENT, KC_IOC_ADD_TARGET,  KC_IOC_SET_THREAD,
	KC_IOC_STATS,	  KC_IOC_START,	      KC_IOC_READ,
	KC_IOC_SYMBOL,	  KC_IOC_SYSCALLS,    KC_IOC_ADD_PROBE,
	KC_IOC_TRAPS,	  KC_IOC_ADD_COUNTER, KC_IOC_SET_CHAIN,
};

static char scratch[KC_MAX_READ_BYTES];

struct fuzzer {
	struct round round; /* a copy, for a generator of its own */
	struct session *session;
};

static uint32_t odd_word(struct round *round)
{
	uint32_t power = 1U << round_random(round, 32);

	switch (round_random(round, 5)) {
	case 0:
		return round_random(round, 10);
	case 1:
		return power;
	case 2:
		return power - 1;
	case 3:
		return -power;
	default:
		return round->random >> 32;
	}
}

static void fill_in(struct round *round, unsigned long request,
		    union argument *argument)
{
	pid_t pid = round->crowd[round_random(round, round->crowd_size)].pid;

	memset(argument, 0, sizeof(*argument));
	if (request == KC_IOC_CONFIGURE) {
		argument->config = DEFAULT_CONFIG;
		argument->config.ring_bytes = page_size()
					      << round_random(round, 8);
		argument->config.flags = round_random(round, 4);
		argument->config.max_threads = 1 + round_random(round, 20);
	} else if (request == KC_IOC_ADD_EVENT) {
		argument->event =
			round->events[round_random(round, round->nr_events)];
		if (!round_random(round, 4)) {
			argument->event = pmu_event(PERF_TYPE_SOFTWARE,
						    PERF_COUNT_SW_CPU_CLOCK,
						    10 * MSEC);
			argument->event.flags = round_random(round, 8)
						<< KC_EVENT_PRECISE_SHIFT;
		}
	} else if (request == KC_IOC_ADD_COUNTER) {
		argument->counter.event = round_random(round, 4);
		argument->counter.type = round_random(round, 3);
		argument->counter.config[0] = round_random(round, 3);
	} else if (request == KC_IOC_ADD_TARGET) {
		argument->target.kind =
			KC_TARGET_PROCESS + round_random(round, 3);
		if (argument->target.kind == KC_TARGET_ALL)
			return;
		argument->target.flags = round_random(round, 4);
		argument->target.id = pid;
	} else if (request == KC_IOC_ADD_PROBE) {
		argument->probe.event = round_random(round, 4);
		argument->probe.kind = KC_PROBE_ENTER + round_random(round, 6);
		if (round_random(round, 2))
			return;
		argument->probe.kind = KC_PROBE_ALLOCATE;
		argument->probe.size_arg = round_random(round, 8);
		argument->probe.result_arg = round_random(round, 8);
		if (round_random(round, 2))
			argument->probe.string_arg = round_random(round, 8);
		argument->probe.flags = round_random(round, 2);
	} else if (request == KC_IOC_READ) {
		argument->read.tid = pid;
		argument->read.length = round_random(round, 2 * AREA_BYTES);
		argument->read.address = (uintptr_t)round->area;
	} else if (request == KC_IOC_SET_CHAIN) {
		argument->chain = random_chain(round);
		argument->chain.pid = pid;
		argument->chain.index = round_random(round, KC_MAX_CHAINS);
	} else if (request == KC_IOC_SET_THREAD) {
		argument->thread.tid = pid;
		argument->thread.flags = round_random(round, 32);
		argument->thread.stack_top =
			(uintptr_t)round->area + AREA_BYTES;
		for (size_t i = 0; i < KC_MAX_SIDE_READS; i++)
			argument->thread.side[i] = (struct kc_user_range){
				(uintptr_t)round->area, round_random(round, 300)
			};
	}
}

static void send_roughly(struct round *round, struct session *session,
			 unsigned long request, union argument *argument)
{
	if (!round_random(round, 20))
		request ^= 1U << round_random(round, 32);
	session_request(session, request,
			round_random(round, 20) ? argument : NULL);
}

static void fuzz_request(struct round *round, struct session *session)
{
	unsigned long request = requests[round_random(round, LENGTH(requests))];
	size_t words = _IOC_SIZE(request) / sizeof(uint32_t);
	union argument argument, sound;

	fill_in(round, request, &argument);
	sound = argument;
	while (words && round_random(round, 2))
		argument.words[round_random(round, words)] = odd_word(round);
	/* What is read must not land on our own memory. */
	if (request == KC_IOC_READ)
		argument.read.buffer =
			round_random(round, 2) ? (uintptr_t)scratch : 0;
	if (request == KC_IOC_SYSCALLS)
		argument.syscalls.buffer =
			round_random(round, 2) ? (uintptr_t)scratch : 0;
	/* Nor may a uprobe land inside one of our instructions. */
	if (request == KC_IOC_ADD_EVENT &&
	    !strcmp(sound.event.source, "uprobe"))
		memcpy(argument.event.config, sound.event.config,
		       2 * sizeof(uint64_t));
	if (request == KC_IOC_ADD_PROBE)
		session_add_probe(session, (uintptr_t)mmap, argument.probe);
	else
		send_roughly(round, session, request, &argument);
}

static void fuzz_mapping(struct round *round, struct session *session)
{
	size_t size = page_size() * (1 | 1U << round_random(round, 9));
	uint32_t page = round_random(round, 2) ? odd_word(round) :
						 round_random(round, 4);
	void *memory = mmap(NULL, size, (int)round_random(round, 8),
			    (int)round_random(round, 4), session->fd,
			    (off_t)(page * page_size()));

	if (memory != MAP_FAILED)
		CHECK(!munmap(memory, size));
}

static void *thread_fuzz(void *data)
{
	struct fuzzer *fuzzer = data;

	for (int step = 0; step < STEPS; step++) {
		fuzz_request(&fuzzer->round, fuzzer->session);
		if (!round_random(&fuzzer->round, 4))
			fuzz_mapping(&fuzzer->round, fuzzer->session);
		if (!round_random(&fuzzer->round, 10))
			session_poll(fuzzer->session, -1, 1);
	}
	return NULL;
}

static void fuzz_session(struct round *round)
{
	struct session session;
	struct fuzzer first = { *round, &session }, second = first;
	const struct kc_event_stats *stats;
	pthread_t thread;

	first.round.random = round_random(round, UINT64_MAX);
	second.round.random = round_random(round, UINT64_MAX);
	session_open(&session);
	thread = start_thread(thread_fuzz, &first);
	thread_fuzz(&second);
	CHECK(!pthread_join(thread, NULL));

	session_request(&session, KC_IOC_STOP, NULL);
	stats = session_stats(&session)->events;
	for (size_t i = 0; i < KC_MAX_EVENTS; i++)
		CHECK(stats[i].taken == stats[i].delivered + stats[i].lost);
	session_close(&session);
}

void fuzzed_requests(struct round *round)
{
	round_spawn(round, body_pattern);
	round_spawn(round, body_thread_storm);
	round_spawn(round, body_exec_storm);
	for (int i = 0; i < 4; i++)
		fuzz_session(round);
}

static void fuzz_message(struct round *round, struct netlink *netlink,
			 uint32_t id)
{
	uint32_t words[16] = { KC_ATTR_SESSION_ID << 16 | 12, id };
	size_t size = round_random(round, 2) ?
			      12 :
			      round_random(round, sizeof(words));

	while (round_random(round, 3))
		words[round_random(round, 4)] = odd_word(round);
	netlink_request(netlink, (int)round_random(round, 7),
			round_random(round, 2) ? NLM_F_DUMP : 0, words, size);
}

void fuzzed_netlink(struct round *round)
{
	static struct netlink netlink;
	struct session session;

	round_spawn(round, body_pattern);
	round_start(round, &session, DEFAULT_CONFIG);
	netlink_open(&netlink);
	for (int step = 0; step < 4 * STEPS; step++)
		fuzz_message(round, &netlink,
			     session.info.session_id + round_random(round, 8));
	CHECK(!netlink_dump(&netlink, KC_CMD_GET_SESSIONS));
	CHECK(netlink.nr_messages == 1 && !close(netlink.fd));
	round_end(&session);
}
