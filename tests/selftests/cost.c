// SPDX-License-Identifier: GPL-2.0-only
/*
 * What the module alone costs, for a guest whose clock counts instructions.
 *
 *   cost sample DEPTH GAPS user|kernel   per sample, with DEPTH bytes of stack
 *                                        that lack GAPS pages; then the bytes
 *   cost chain READS BYTES               the same, with a pointer chain that
 *                                        makes so many reads of so many bytes
 *   cost misses                          the same, with a chain that keeps
 *                                        trying an absent page
 *   cost work SESSIONS                   of fixed work: computing, and then one
 *                                        thread's life, under idle sessions
 *   cost switch SESSIONS FOLLOWING       of one switch and wake-up, under
 *                                        sessions with waits, of which so many
 *                                        follow the two threads
 *   cost syscall SESSIONS FOLLOWING      of one system call, in the same way
 *   cost malloc none|calls|blocks|exits  of one malloc and free, with probes on
 *                                        nothing, on malloc, for --leaks, or
 *                                        for --leaks without a return probe
 *   cost call                            the same, with malloc timed by --op
 *   cost sleepers THREADS                of a second's computing, while a
 *                                        session follows so many sleepers
 *   cost probe PROCESSES THREADS         of a uprobe on so many threads, whose
 *                                        file so many other processes map
 *   cost lateness THREADS                a real-time thread's latest wake-up:
 *                                        alone, then in a session on sleepers
 *
 * With PROT_NONE set in the environment, "sample" and "chain" first protect
 * what they have added, as NUMA balancing does.
 */
#include <alloca.h>
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/session.h"
#include "lib/target.h"

static void compute(void)
{
	for (int turn = 0; turn < 100000; turn++)
		__asm__ __volatile__("");
}

static void read_zeros(void)
{
	static char buffer[MIB];
	static int zero;

	zero = zero ?: open("/dev/zero", O_RDONLY);
	CHECK(read(zero, buffer, sizeof(buffer)) > 0);
}

static void *thread_nothing(void *unused)
{
	return NULL;
}

static void live_and_die(void)
{
	CHECK(!pthread_join(start_thread(thread_nothing, NULL), NULL));
}

static uint64_t time_of(void (*work)(void), uint64_t rounds)
{
	uint64_t start = now();

	while (rounds--)
		work();
	return now() - start;
}

/*
 * Nobody reads the ring meanwhile, so all that is added is the interrupt's. The
 * larger @depth is, the fewer samples are taken, and the more rarely.
 */
static void print_sample_cost(void (*work)(void), size_t depth,
			      struct kc_chain_spec chain)
{
	uint64_t samples = depth > 64 * KIB ? 100 : 500;
	uint64_t period = depth > 200 * KIB ? 20 * MSEC : MSEC;
	uint64_t rounds = samples * period * 10 / time_of(work, 10);
	struct kc_config config = DEFAULT_CONFIG;
	uint64_t alone, sampled;
	struct session session;
	struct sample sample;

	config.ring_bytes = depth > 200 * KIB ? 256 * MIB : 64 * MIB;
	config.wakeup_bytes = config.ring_bytes;
	config.stack_bytes = MIB;
	alone = time_of(work, rounds);
	session_run(&session, config, timer_event(period), getpid(), 0);
	CHECK(!session_set_chain(&session, getpid(), 0, chain));
	sampled = time_of(work, rounds);
	samples = session_stats(&session)->events[0].taken;
	CHECK(!session.stats.events[0].lost &&
	      !session.stats.events[0].throttled);

	session_wait(&session, &sample);
	session_wait(&session, &sample);
	printf("%" PRIu64 " %zu\n", (sampled - alone) / samples,
	       sample.stack_bytes + sample.chain_bytes);
}

static void protect_if_asked(char *from, size_t size)
{
	char *first = from + -(uintptr_t)from % page_size();

	if (getenv("PROT_NONE") && size > 2 * page_size())
		CHECK(!mprotect(first, (from + size - first) & -page_size(),
				PROT_NONE));
}

static void measure_sample(size_t depth, size_t gaps, bool in_kernel)
{
	void (*work)(void) = in_kernel ? read_zeros : compute;
	char *filling = memset(alloca(depth), 1, depth);
	char *page = filling + page_size() - (uintptr_t)filling % page_size();

	for (size_t i = 0; i < gaps; i++)
		CHECK(!madvise(page + 2 * i * page_size(), page_size(),
			       MADV_DONTNEED));
	protect_if_asked(filling, depth);
	work();
	print_sample_cost(work, depth, (struct kc_chain_spec){ 0 });
	__asm__ __volatile__("" : : "r"(filling) : "memory");
}

/* Each read takes four steps, so the most reads also take the most steps. */
static void measure_chain(size_t reads, size_t bytes)
{
	uintptr_t area = (uintptr_t)pattern_map(reads * bytes);
	enum {
		AT = KC_SLOT_FIRST_FREE,
		END,
		WORD
	};

	protect_if_asked((char *)area, reads * bytes);
	print_sample_cost(compute, 4 * reads * bytes,
			  CHAIN(SET(AT, area), SET(END, area + reads * bytes),
				COPY(AT, 0, bytes), LOAD(WORD, AT, 0, 8),
				ADD(AT, AT, 0, 0, bytes), JUMP_NE(AT, END, 2)));
}

static void measure_misses(void)
{
	const uint8_t at = KC_SLOT_FIRST_FREE;
	void *absent = pattern_map(page_size());

	CHECK(!madvise(absent, page_size(), MADV_DONTNEED));
	print_sample_cost(compute, 0,
			  CHAIN(SET(at, (uintptr_t)absent), TRY_COPY(at, 0, 8),
				JUMP(1)));
}

/* The least is the one that no tick has interrupted. */
static uint64_t least_time_of(void (*work)(void))
{
	uint64_t least = UINT64_MAX;

	for (int i = 0; i < 500; i++) {
		uint64_t time = time_of(work, 1);

		least = time < least ? time : least;
	}
	return least;
}

static void measure_work(unsigned long sessions)
{
	struct sched_param priority = { .sched_priority = 1 };
	struct session session;

	CHECK(!sched_setscheduler(0, SCHED_FIFO, &priority));
	while (sessions--) {
		session_prepare(&session, DEFAULT_CONFIG);
		CHECK(!session_add_target(&session, getpid(), 0));
	}
	printf("%" PRIu64 " ", time_of(compute, 1000));
	printf("%" PRIu64 "\n", least_time_of(live_and_die));
}

static int there[2], back[2];

static void *thread_echo(void *unused)
{
	char byte;

	while (read(there[0], &byte, 1) == 1)
		CHECK(write(back[1], &byte, 1) == 1);
	return NULL;
}

static void round_trips(void)
{
	char byte = 0;

	for (int i = 0; i < 10; i++)
		CHECK(write(there[1], &byte, 1) == 1 &&
		      read(back[0], &byte, 1) == 1);
}

static void start_sessions(struct kc_event_spec event, unsigned long sessions,
			   unsigned long following)
{
	pid_t other = target_start(body_sleep, NULL).pid;
	struct kc_config config = DEFAULT_CONFIG;
	struct session session;

	config.ring_bytes = 64 * KIB;
	for (unsigned long i = 0; i < sessions; i++)
		session_run(&session, config, event,
			    i < following ? getpid() : other, 0);
}

static void ten_calls(void)
{
	for (int i = 0; i < 10; i++)
		CHECK(getppid());
}

static void measure_syscall(unsigned long sessions, unsigned long following)
{
	start_sessions(syscall_event(SEC), sessions, following);
	printf("%" PRIu64 "\n", least_time_of(ten_calls) / 10);
}

static void ten_blocks(void)
{
	for (int i = 0; i < 10; i++) {
		void *volatile block = malloc(64);

		free(block);
	}
}

/* Only a return instruction, for the cost of a uprobe on one. */
static __attribute__((noipa)) void just_return(void)
{
}

static void ten_blocks_and_returns(void)
{
	ten_blocks();
	for (int i = 0; i < 10; i++)
		just_return();
}

static void measure_call(void)
{
	struct kc_probe_spec enters = { .kind = KC_PROBE_ENTER };
	struct kc_probe_spec returns = { .kind = KC_PROBE_RETURN };
	struct session session;

	session_run(&session, DEFAULT_CONFIG, function_event(0), getpid(), 0);
	CHECK(!session_add_probe(&session, (uintptr_t)malloc, enters));
	CHECK(!session_add_probe(&session, (uintptr_t)just_return, returns));
	printf("%" PRIu64 "\n", least_time_of(ten_blocks_and_returns) / 10);
}

static void measure_malloc(const char *mode)
{
	struct kc_probe_spec takes = { .kind = KC_PROBE_ALLOCATE,
				       .size_arg = 1 };
	struct kc_probe_spec frees = { .kind = KC_PROBE_FREE, .block_arg = 1 };
	bool blocks = !strcmp(mode, "blocks"), exits = !strcmp(mode, "exits");
	struct session session;

	session_run(&session, DEFAULT_CONFIG,
		    nativemem_event(1ULL << 40, blocks ? KC_EVENT_BLOCKS : 0),
		    getpid(), 0);
	CHECK(!strcmp(mode, "none") ||
	      !session_add_probe(&session, (uintptr_t)malloc, takes));
	CHECK(!(blocks || exits) ||
	      !session_add_probe(&session, (uintptr_t)free, frees));
	CHECK(!exits ||
	      !session_add_probe(&session, (uintptr_t)just_return, frees));
	printf("%" PRIu64 "\n",
	       least_time_of(exits ? ten_blocks_and_returns : ten_blocks) / 10);
}

/* A round trip has two switches, each with a wake-up. */
static void measure_switch(unsigned long sessions, unsigned long following)
{
	struct sched_param priority = { .sched_priority = 1 };

	start_sessions(wait_event(SEC, SEC), sessions, following);
	CHECK(!pipe(there) && !pipe(back));
	CHECK(!sched_setscheduler(0, SCHED_FIFO, &priority));
	start_thread(thread_echo, NULL);
	printf("%" PRIu64 "\n", least_time_of(round_trips) / 20);
}

static size_t nr_sleepers;

static void body_sleepers(struct mailbox *box)
{
	for (size_t i = 1; i < nr_sleepers; i++)
		start_thread(thread_sleep, NULL);
	box->tid = getpid();
	body_sleep(box);
}

static pid_t start_sleepers(size_t count)
{
	nr_sleepers = count;
	return target_tid(target_start(body_sleepers, NULL));
}

/* Returns once the watchdog has taken a snapshot of each of them. */
static void follow_sleepers(struct session *session, pid_t pid)
{
	struct kc_config config = DEFAULT_CONFIG;

	config.max_threads = nr_sleepers;
	session_run(session, config, wait_event(10 * MSEC, 100 * MSEC), pid, 0);
	AWAIT((session_drain(session),
	       session->seen[0].samples >= nr_sleepers));
}

static void measure_sleepers(size_t count)
{
	pid_t pid = start_sleepers(count);
	struct session session;
	uint64_t rounds, alone;

	rounds = SEC * 10 / time_of(compute, 10);
	alone = time_of(compute, rounds);

	follow_sleepers(&session, pid);
	printf("%" PRId64 " ", (int64_t)(time_of(compute, rounds) - alone));
	printf("%" PRIu64 "\n",
	       (uint64_t)session_stats(&session)->events[0].taken);
}

static void measure_probe(unsigned long processes, size_t threads)
{
	struct kc_probe_spec spec = { .kind = KC_PROBE_MUNMAP };
	struct kc_config config = DEFAULT_CONFIG;
	pid_t pid = start_sleepers(threads);
	struct session session;
	uint64_t start;

	while (processes--)
		target_start(body_sleep, NULL);
	config.max_threads = threads;
	session_run(&session, config, nativemem_event(MIB, 0), pid, 0);
	start = now();
	CHECK(!session_add_probe(&session, (uintptr_t)munmap, spec));
	printf("%" PRIu64 "\n", now() - start);
}

static _Atomic uint64_t latest;

/* As cyclictest does. */
static void *thread_keep_time(void *unused)
{
	struct sched_param priority = { .sched_priority = 90 };
	const uint64_t nap = 20 * USEC;

	CHECK(!sched_setscheduler(0, SCHED_FIFO, &priority));
	for (;;) {
		uint64_t due = now() + nap, late;

		pause_for(nap);
		late = now() - due;
		if (late > latest)
			latest = late;
	}
}

static void measure_lateness(size_t count)
{
	pid_t pid = start_sleepers(count);
	struct session session;

	CHECK(!mlockall(MCL_CURRENT));
	start_thread(thread_keep_time, NULL);
	pause_for(100 * MSEC);
	latest = 0;
	spin_for(200 * MSEC);
	printf("%" PRIu64 " ", (uint64_t)latest);

	latest = 0;
	follow_sleepers(&session, pid);
	session_finish(&session);
	session_close(&session);
	printf("%" PRIu64 "\n", (uint64_t)latest);
}

int main(int argc, char **argv)
{
	if (argc == 5 && !strcmp(argv[1], "sample"))
		measure_sample(strtoul(argv[2], NULL, 10),
			       strtoul(argv[3], NULL, 10),
			       !strcmp(argv[4], "kernel"));
	else if (argc == 2 && !strcmp(argv[1], "misses"))
		measure_misses();
	else if (argc == 4 && !strcmp(argv[1], "chain"))
		measure_chain(strtoul(argv[2], NULL, 10),
			      strtoul(argv[3], NULL, 10));
	else if (argc == 3 && !strcmp(argv[1], "work"))
		measure_work(strtoul(argv[2], NULL, 10));
	else if (argc == 4 && !strcmp(argv[1], "switch"))
		measure_switch(strtoul(argv[2], NULL, 10),
			       strtoul(argv[3], NULL, 10));
	else if (argc == 4 && !strcmp(argv[1], "syscall"))
		measure_syscall(strtoul(argv[2], NULL, 10),
				strtoul(argv[3], NULL, 10));
	else if (argc == 2 && !strcmp(argv[1], "call"))
		measure_call();
	else if (argc == 3 && !strcmp(argv[1], "malloc"))
		measure_malloc(argv[2]);
	else if (argc == 3 && !strcmp(argv[1], "sleepers"))
		measure_sleepers(strtoul(argv[2], NULL, 10));
	else if (argc == 4 && !strcmp(argv[1], "probe"))
		measure_probe(strtoul(argv[2], NULL, 10),
			      strtoul(argv[3], NULL, 10));
	else if (argc == 3 && !strcmp(argv[1], "lateness"))
		measure_lateness(strtoul(argv[2], NULL, 10));
	else
		errx(2, "usage: see the top of cost.c");
	return 0;
}
