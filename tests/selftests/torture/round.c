// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "torture.h"

uint64_t round_random(struct round *round, uint64_t bound)
{
	return random_below(&round->random, bound);
}

void body_pattern(struct mailbox *box)
{
	spin_at((char *)box->address + AREA_BYTES / 2);
}

void *thread_nap_in_pattern(void *area)
{
	static const struct timespec nap = { .tv_nsec = 5 * MSEC };

	nap_at((char *)area + AREA_BYTES / 2, &nap);
}

void area_touch(volatile unsigned char *area)
{
	for (size_t at = 0; at < AREA_BYTES; at += page_size())
		area[at] |= 0;
}

void body_ping_pong(struct mailbox *box)
{
	int there[2], back[2];
	char byte = 0;
	bool child;

	pin_to_cpu(0);
	CHECK(!pipe(there) && !pipe(back) && write(there[1], "", 1) == 1);
	child = !fork_child();
	while (read(child ? there[0] : back[0], &byte, 1) == 1)
		CHECK(write(child ? back[1] : there[1], &byte, 1) == 1);
}

static void *thread_rename(void *number)
{
	char name[32];

	snprintf(name, sizeof(name), "%0*d", (int)((uintptr_t)number % 20), 7);
	prctl(PR_SET_NAME, name);
	return NULL;
}

void body_thread_storm(struct mailbox *box)
{
	pthread_t threads[4];

	for (uintptr_t number = 0;;) {
		for (size_t i = 0; i < LENGTH(threads); i++)
			threads[i] =
				start_thread(thread_rename, (void *)number++);
		for (size_t i = 0; i < LENGTH(threads); i++)
			CHECK(!pthread_join(threads[i], NULL));
	}
}

/*
 * Runs on a stack whose pages come and go, and keeps mmap_lock busy. Most
 * blocks stay untouched: under all probes at once, a debug kernel takes seconds
 * to fill one, and the sources that sample by bytes would hardly fire.
 */
void body_memory_storm(struct mailbox *box)
{
	for (size_t turn = 0;; turn++) {
		size_t used = turn % 8 ? 0 : MIB;
		char *memory = mmap(NULL, MIB, PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		CHECK(memory != MAP_FAILED);
		for (size_t at = 0; at < used; at += 3 * page_size())
			store_at(memory + at, memory + at);
		CHECK(!munmap(memory, MIB));
	}
}

struct target round_spawn_with(struct round *round, target_body *body,
			       void *address)
{
	CHECK(round->crowd_size < MAX_CROWD);
	round->crowd[round->crowd_size] = target_start(body, address);
	return round->crowd[round->crowd_size++];
}

struct target round_spawn(struct round *round, target_body *body)
{
	return round_spawn_with(round, body, round->area);
}

void round_spawn_load(struct round *round)
{
	round_spawn(round, body_pattern);
	round_spawn(round, body_ping_pong);
	round_spawn(round, body_thread_storm);
	round_spawn(round, body_memory_storm);
	round_spawn(round, body_exec_storm);
}

void round_disperse(struct round *round)
{
	while (round->crowd_size)
		target_kill(round->crowd[--round->crowd_size]);
}

void round_prepare(struct round *round, struct session *session,
		   struct kc_config config)
{
	if (round_random(round, 2))
		config.flags |= KC_CONFIG_STACKLESS;
	session_prepare(session, config);
	for (size_t i = 0; i < round->nr_events; i++)
		CHECK(!session_add_event(session, round->events[i]));
}

/* The chain copies some of the round's area, and the thread's own storage. */
static void set_small_chain(struct round *round, struct session *session,
			    pid_t pid)
{
	int err = session_set_chain(
		session, pid, round_random(round, KC_MAX_CHAINS),
		CHAIN(SET(KC_SLOT_FIRST_FREE, (uintptr_t)round->area),
		      COPY(KC_SLOT_FIRST_FREE, AREA_BYTES / 2, 40),
		      COPY(KC_SLOT_THREAD_POINTER, 0, 16)));

	CHECK(!err || err == ESRCH);
}

void round_start(struct round *round, struct session *session,
		 struct kc_config config)
{
	round_prepare(round, session, config);
	for (size_t i = 0; i < round->crowd_size; i++) {
		CHECK(!session_add_target(session, round->crowd[i].pid,
					  KC_TARGET_CHILDREN));
		if (round_random(round, 2))
			set_small_chain(round, session, round->crowd[i].pid);
	}
	for (size_t i = 0; i < round->nr_events; i++)
		CHECK(!add_probes(session, &round->events[i], i));
	CHECK(!session_request(session, KC_IOC_START, NULL));
}

static void check_run(const struct round *round,
		      const struct kc_user_memory *run)
{
	if (run->address >= (uintptr_t)round->area &&
	    run_end(run) <= (uintptr_t)round->area + AREA_BYTES)
		CHECK(run_has_pattern(run));
}

static void check_pattern(const struct round *round,
			  const struct sample *sample)
{
	for (size_t i = 0; i < sample->nr_runs; i++)
		check_run(round, sample->runs[i]);
	for (size_t i = 0; i < sample->nr_chain_reads && i < 8; i++)
		check_run(round, sample_chain_read(sample, i));
}

void round_read(struct round *round, struct session *session, uint64_t ns)
{
	uint64_t end = now() + ns;
	struct sample sample;

	do {
		if (session_poll(session, POLLIN | POLLPRI, 10) & POLLPRI) {
			session_stats(session);
			session_map_all(session);
		}
		for (int i = 0; i < 64 && session_next(session, &sample); i++)
			check_pattern(round, &sample);
	} while (now() < end);
}

void round_end(struct session *session)
{
	session_finish(session);
	session_close(session);
}

void round_profile(struct round *round, uint64_t ns)
{
	struct session session;

	round_start(round, &session, DEFAULT_CONFIG);
	round_read(round, &session, ns);
	round_end(&session);
}
