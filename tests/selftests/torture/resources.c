// SPDX-License-Identifier: GPL-2.0-only
/* Collectors that misuse their mappings, or ask for too much. */
#include <alloca.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "torture.h"

#define PERF_RATE "/proc/sys/kernel/perf_event_max_sample_rate"
#define THREAD_BYTES 392 /* as kmod/README.md says */
#define FAIL_NTH "/proc/thread-self/fail-nth"
#define SCRIBBLED_BYTES (16 * page_size())

/* A module that believed a wild tail would write this past both mappings. */
static void body_deeper_than_ring(struct mailbox *box)
{
	size_t depth = 3 * SCRIBBLED_BYTES;
	void *bottom = memset(alloca(depth), 1, depth);

	box->tid = getpid();
	spin_at(bottom);
}

/* Scribbling at random meets that stack only by chance. */
static void sample_under_wild_tails(pid_t deep, struct kc_config config)
{
	struct session session;

	session_prepare(&session, config);
	for (int cpu = 0; cpu < MAX_CPUS; cpu++)
		if (session.rings[cpu].tail)
			session.rings[cpu].tail->tail = -2 * SCRIBBLED_BYTES;
	CHECK(!session_add_event(&session, timer_event(MSEC)));
	CHECK(!session_add_target(&session, deep, 0));
	CHECK(!session_request(&session, KC_IOC_START, NULL));
	AWAIT(session_stats(&session)->events[0].taken >= 10);
	CHECK(!session.stats.events[0].delivered);
	session_close(&session);
}

static void scribble(struct round *round, const struct ring *ring, size_t size)
{
	uint64_t near = ring->head->head - size + round_random(round, 2 * size);
	unsigned char *page = (unsigned char *)ring->tail;

	page[round_random(round, page_size())] = round_random(round, 256);
	ring->tail->tail = round_random(round, 4) ? near : round->random;
}

/* Moves, splits and empties a ring's mapping, and leaves a part of it. */
static char *mangle(const struct ring *ring, size_t size)
{
	char *moved = mmap(NULL, 2 * size, PROT_NONE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	size_t page = page_size();

	CHECK(mremap((void *)ring->head, size, 2 * size, MREMAP_MAYMOVE) ==
	      MAP_FAILED);
	CHECK(mremap((void *)ring->head, size, size,
		     MREMAP_MAYMOVE | MREMAP_FIXED, moved) == moved);
	CHECK(mprotect(moved, page, PROT_READ | PROT_WRITE));
	CHECK(!mprotect(moved + page, page, PROT_NONE));
	CHECK(!munmap(moved + 2 * page, page));
	CHECK(!madvise(moved + 3 * page, page, MADV_DONTNEED));
	CHECK(!madvise(ring->tail, page, MADV_DONTNEED));
	/* Some kernels let a process have its children inherit it after all. */
	madvise(moved, page, MADV_DOFORK);
	return moved;
}

void scribbled_mappings(struct round *round)
{
	struct kc_config config = DEFAULT_CONFIG;
	const struct kc_event_stats *stats;
	struct session session;
	size_t size;
	char *moved;

	config.ring_bytes = SCRIBBLED_BYTES;
	config.stack_bytes = MIB;
	size = page_size() + 2 * (size_t)config.ring_bytes;
	sample_under_wild_tails(
		target_tid(round_spawn(round, body_deeper_than_ring)), config);
	round_spawn_load(round);
	round_start(round, &session, config);
	for (uint64_t end = now() + SEC; now() < end;) {
		scribble(round, &session.rings[0], config.ring_bytes);
		scribble(round, &session.rings[1], config.ring_bytes);
		session_poll(&session, POLLIN, 0);
	}
	moved = mangle(&session.rings[0], size);
	CHECK(!munmap(session.rings[0].tail, page_size()));
	session.rings[0].head = NULL;
	round_spawn(round, body_sleep);

	if (round_random(round, 2)) {
		CHECK(!session_request(&session, KC_IOC_STOP, NULL));
		stats = session_stats(&session)->events;
		for (size_t i = 0; i < round->nr_events; i++)
			CHECK(stats[i].taken ==
			      stats[i].delivered + stats[i].lost);
	}
	/* What is left of the mapping keeps the session alive. */
	session_close(&session);
	pause_for(100 * MSEC);
	CHECK(!(*(uint64_t *)moved % 8));
	CHECK(!munmap(moved, 2 * size));
}

struct mapper {
	struct session *session;
	volatile bool stop;
};

static void *thread_map(void *data)
{
	struct mapper *mapper = data;

	while (!mapper->stop) {
		void *tail = mmap(NULL, page_size(), PROT_READ, MAP_SHARED,
				  mapper->session->fd,
				  KC_MAP_TAIL(0) * page_size());

		CHECK(tail != MAP_FAILED && !munmap(tail, page_size()));
	}
	return NULL;
}

/* Requests take mmap_lock, by a fault or an attach, while mmap holds it. */
void faulting_requests(struct round *round)
{
	unsigned char *buffer = pattern_map(page_size());
	struct session session;
	struct mapper mapper = { .session = &session };
	pthread_t thread;

	round_start(round, &session, DEFAULT_CONFIG);
	thread = start_thread(thread_map, &mapper);
	for (int i = 0; i < 50; i++) {
		CHECK(!madvise(buffer, page_size(), MADV_DONTNEED));
		CHECK(!session_request(&session, KC_IOC_STATS, buffer));
		CHECK(!madvise(buffer, page_size(), MADV_DONTNEED));
		CHECK(session_request(&session, KC_IOC_SET_THREAD, buffer) ==
		      ESRCH);
		CHECK(!session_add_target(&session, getpid(), 0));
	}
	mapper.stop = true;
	CHECK(!pthread_join(thread, NULL) && !munmap(buffer, page_size()));
	round_end(&session);
}

/* All the events there can be, as fast and as deep as they go: we must live. */
void highest_rates(struct round *round)
{
	struct kc_config config = DEFAULT_CONFIG;
	long long perf_rate = read_number(PERF_RATE, "");
	static struct session sessions[32];
	uint64_t throttled = 0;

	round_spawn(round, body_pattern);
	round_spawn(round, body_thread_storm);
	config.stack_bytes = MIB;
	config.ring_bytes = 256 * KIB;
	for (round->nr_events = 0; round->nr_events < KC_MAX_EVENTS;)
		round->events[round->nr_events++] = timer_event(50 * USEC);
	round->events[KC_MAX_EVENTS - 1] =
		wait_event(50 * USEC, KC_MIN_LOOK_NS);
	for (size_t i = 0; i < LENGTH(sessions); i++)
		round_start(round, &sessions[i], config);
	for (size_t i = 0; i < LENGTH(sessions); i++)
		round_read(round, &sessions[i], 30 * MSEC);
	for (size_t i = 0; i < LENGTH(sessions); i++) {
		round_end(&sessions[i]);
		throttled += sessions[i].stats.events[0].throttled;
	}
	CHECK(throttled);
	CHECK(perf_rate == read_number(PERF_RATE, ""));
}

/* How many sessions of @config fit, at most. They are closed again. */
static size_t fill_memory(struct kc_config config)
{
	static struct session sessions[31];
	size_t opened = 0, fitted = 0;

	while (opened == fitted && opened < LENGTH(sessions)) {
		int err;

		session_open(&sessions[opened]);
		err = session_request(&sessions[opened++], KC_IOC_CONFIGURE,
				      &config);
		CHECK(!err || err == ERANGE);
		fitted += !err;
	}
	while (opened)
		session_close(&sessions[--opened]);
	return fitted;
}

/* Up to the limit for all sessions, and with nobody reading. */
void largest_rings(struct round *round)
{
	struct kc_config config = DEFAULT_CONFIG;
	struct session session;
	uint64_t total, fitted;

	session_open(&session);
	session_close(&session);
	total = session.info.max_total_bytes;
	if (total > 256 * MIB)
		round_skip();

	round_spawn_load(round);
	config.ring_bytes = page_size();
	round_start(round, &session, config);

	config.max_threads = session.info.max_threads / 8;
	fitted = fill_memory(config) * config.max_threads;
	CHECK(fitted && fitted * THREAD_BYTES <= total);

	config.max_threads = 1;
	config.ring_bytes = session.info.max_ring_bytes;
	while ((uint64_t)config.ring_bytes * session.info.nr_cpus >= total)
		config.ring_bytes /= 2;
	fitted = fill_memory(config);
	CHECK(fitted == total / config.ring_bytes / session.info.nr_cpus);
	round_end(&session);
}

/* Makes this thread's @nth allocation or user copy from now fail. */
static void fail_nth(int control, int nth)
{
	CHECK(dprintf(control, "%d", nth) > 0);
}

/* Whether it came to that. A failure that is left over can hit these calls. */
static bool stop_failing(int control)
{
	char text[16] = "";
	ssize_t got = pread(control, text, sizeof(text) - 1, 0);

	CHECK(write(control, "0", 1) == 1 || write(control, "0", 1) == 1);
	return got > 0 && !strtol(text, NULL, 10);
}

/* One whole session, which ends at the first request that fails. */
static int try_session(struct round *round, struct session *session)
{
	static struct kc_syscall_totals totals[KC_SYSCALL_ROWS];
	struct kc_config config = DEFAULT_CONFIG;
	struct kc_symbol_spec symbol = { 0 };
	pid_t pid = round->crowd[0].pid;
	void *tail;
	int err;

	config.ring_bytes = page_size();
	err = session_request(session, KC_IOC_CONFIGURE, &config);
	err = err ?: session_add_event(session, syscall_event(SEC));
	err = err ?: session_add_target(session, pid, 0);
	err = err ?: session_set_chain(session, pid, 0, CHAIN(JUMP(1)));
	err = err ?: session_request(session, KC_IOC_START, NULL);
	err = err ?: session_read(session, pid, round->area, &config, 8);
	err = err ?: session_syscalls(session, totals);
	if (err)
		return err;
	session_request(session, KC_IOC_SYMBOL, &symbol);
	tail = mmap(NULL, page_size(), PROT_READ, MAP_SHARED, session->fd,
		    KC_MAP_TAIL(0) * page_size());
	return tail == MAP_FAILED ? 0 : munmap(tail, page_size());
}

static bool fail_in_session(struct round *round, int control, int nth)
{
	struct session session;
	int err = 0;

	fail_nth(control, nth);
	session.fd = open(DEVICE, O_RDWR);
	if (session.fd >= 0) {
		err = try_session(round, &session);
		close(session.fd);
	}
	CHECK(!err || err == ENOMEM || err == EFAULT);
	return stop_failing(control);
}

/* The kernel cannot take a uprobe out of a process without memory. */
static bool fail_in_event(struct round *round, struct kc_event_spec spec,
			  int control, int nth)
{
	struct kc_config config = DEFAULT_CONFIG;
	struct session session;
	bool failed;
	int err;

	config.ring_bytes = page_size();
	session_prepare(&session, config);
	CHECK(!session_add_target(&session, round->crowd[0].pid, 0));
	fail_nth(control, nth);
	err = session_add_event(&session, spec);
	err = err ?: add_probes(&session, &spec, 0);
	err = err ?: session_request(&session, KC_IOC_START, NULL);
	failed = stop_failing(control);
	session_close(&session);
	CHECK(!err || (failed && (err == ENOMEM || err == EFAULT)));
	return failed;
}

void failing_allocations(struct round *round)
{
	static const char *const limits[] = {
		"failslab/ignore-gfp-wait",	   "failslab/verbose",
		"fail_page_alloc/ignore-gfp-wait", "fail_page_alloc/min-order",
		"fail_page_alloc/verbose",	   "fail_usercopy/verbose",
	};
	int control = open(FAIL_NTH, O_RDWR);
	char path[64];
	int nth = 1, failures = 0;

	if (control < 0)
		round_skip();
	for (size_t i = 0; i < LENGTH(limits); i++) {
		snprintf(path, sizeof(path), "/sys/kernel/debug/%s", limits[i]);
		CHECK(write_file(path, "0"));
	}
	/* A failure within 9p can leave the guest without its files. */
	CHECK(own_program() >= 0);
	/* Hundreds of sessions would take too long if each were busy. */
	round_spawn(round, body_sleep);
	for (size_t i = 0; i < round->nr_events; i++) {
		round->events[i].period = SEC;
		for (int n = 1;
		     fail_in_event(round, round->events[i], control, n); n++)
			failures++;
	}
	/* How many there are varies a little with the state of the caches. */
	for (int passed = 0; passed < 3; nth++)
		passed += !fail_in_session(round, control, nth);
	printf("# %d failures\n", failures + nth - 4);
	CHECK(nth > 20 && !close(control));

	/* Whatever an error path has left behind would be called now. */
	CHECK(set_cpu_online(1, false) && set_cpu_online(1, true));
	round_profile(round, 0);
}
