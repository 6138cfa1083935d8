// SPDX-License-Identifier: GPL-2.0-only
/* The "alloc" and "nativemem" sources, on an allocator of our own. */
#include <setjmp.h>
#include <sys/uio.h>
#include <sys/utsname.h>
#include <ucontext.h>

#include "lib/selftest.h"

#define REAL __attribute__((noinline, noipa))
#define BLOCK 0x1000
#define TAG 77

static void (*volatile meanwhile)(void);
static volatile uintptr_t take_returns_to;
static volatile int opaque_count = 5; /* so that no loop is unrolled */

/* A block's address tells its size. */
static REAL uintptr_t take(size_t size)
{
	take_returns_to = (uintptr_t)__builtin_return_address(0);
	if (meanwhile)
		meanwhile();
	return size > MIB ? 0 : BLOCK + size;
}

static REAL uintptr_t take_by_jump(size_t size)
{
	return take(size);
}

static REAL uintptr_t take_by_call(size_t size)
{
	return take(size) + 8;
}

static REAL uintptr_t retake(uintptr_t block, size_t size)
{
	return size > MIB ? 0 : block + size;
}

static REAL int take_into(uintptr_t *block, size_t count, size_t size)
{
	*block = BLOCK + count * size;
	return 0;
}

static REAL void give(uintptr_t block)
{
	CHECK(block);
}

/* Stands for a throw. */
static REAL void leave(int signal)
{
	CHECK(signal);
}

static void probe(struct session *session, uintptr_t function,
		  struct kc_probe_spec spec)
{
	spec.kind = spec.kind ?: KC_PROBE_ALLOCATE;
	spec.tag = TAG;
	CHECK(!session_add_probe(session, function, spec));
}

#define PROBE(session, function, ...)         \
	probe(session, (uintptr_t)(function), \
	      (struct kc_probe_spec){ __VA_ARGS__ })

static void body_calls(struct mailbox *box)
{
	pin_to_cpu(0);
	target_pause(box);
	((void (*)(void))box->address)();
	target_pause(box);
}

static void attach(struct session *session, struct target target,
		   struct kc_event_spec event, struct kc_config config)
{
	target_settle(target);
	session_prepare(session, config);
	CHECK(!session_add_event(session, event));
	CHECK(!session_add_target(session, target.pid, 0));
	CHECK(!session_request(session, KC_IOC_START, NULL));
	PROBE(session, swapcontext, .kind = KC_PROBE_LEAVE);
	PROBE(session, leave, .kind = KC_PROBE_LEAVE);
	PROBE(session, give, .kind = KC_PROBE_FREE, .block_arg = 1);
	PROBE(session, take, .size_arg = 1);
	PROBE(session, take_by_jump, .size_arg = 1);
	PROBE(session, take_by_call, .size_arg = 1);
	PROBE(session, retake, .block_arg = 1, .size_arg = 2);
	PROBE(session, take_into, .result_arg = 1, .count_arg = 2,
	      .size_arg = 3);
}

static struct target prepare(struct session *session, void (*calls)(void),
			     struct kc_event_spec event, size_t ring_bytes)
{
	struct target target = target_start(body_calls, calls);
	struct kc_config config = DEFAULT_CONFIG;

	config.stack_bytes = 256;
	config.ring_bytes = ring_bytes;
	attach(session, target, event, config);
	return target;
}

static void run(struct session *session, void (*calls)(void), uint64_t period,
		uint32_t flags)
{
	struct target target = prepare(session, calls,
				       nativemem_event(period, flags), 4 * MIB);

	target_resume(target);
	target_settle(target);
}

static struct kc_traps traps_of(struct session *session)
{
	struct kc_traps traps;

	CHECK(!session_request(session, KC_IOC_TRAPS, &traps));
	return traps;
}

static void each_kind(void)
{
	uintptr_t block;

	give(take(10));
	CHECK(!retake(BLOCK, 2 * MIB));
	CHECK(!take_into(&block, 3, 7));
	CHECK(take_by_jump(40) == BLOCK + 40);
}

TEST(blocks_are_told_in_order)
{
	static const uint64_t told[][2] = {
		{ KC_BLOCK_RETURNED, BLOCK + 10 },
		{ KC_BLOCK_FREED, BLOCK + 10 },
		{ KC_BLOCK_RESIZING, BLOCK },
		{ KC_BLOCK_KEPT, BLOCK },
		{ KC_BLOCK_RETURNED, BLOCK + 21 },
		{ KC_BLOCK_RETURNED, BLOCK + 40 },
	};
	struct session session;
	struct sample sample;

	run(&session, each_kind, 1, KC_EVENT_BLOCKS);
	ASSERT_TRUE(session_next(&session, &sample));
	EXPECT_EQ((uintptr_t)take, sample.regs->pc);
	EXPECT_EQ(TAG, sample.fixed->detail);
	session_finish(&session);

	EXPECT_EQ(10 + 2 * MIB + 21 + 40, session.seen[0].weight);
	ASSERT_EQ(LENGTH(told), session.nr_blocks);
	for (size_t i = 0; i < LENGTH(told); i++) {
		EXPECT_EQ(told[i][0], session.blocks[i].header.flags);
		EXPECT_EQ(told[i][1], session.blocks[i].address);
	}
	EXPECT_EQ(session.blocks[2].call, session.blocks[3].call);
}

TEST(no_return_is_probed_without_blocks)
{
	struct session session;

	run(&session, each_kind, 1, 0);
	session_finish(&session);
	EXPECT_EQ(10 + 2 * MIB + 21 + 40, session.seen[0].weight);
	EXPECT_EQ(0, session.nr_blocks);
	EXPECT_EQ(6, traps_of(&session).traps);
}

static REAL uintptr_t take_again(uintptr_t block, size_t size)
{
	return block ? retake(block, size) : take(size);
}

/* Each returns to the same place, as the halves of a tail call do. */
static void from_one_site(void)
{
	static const volatile uintptr_t blocks[] = { BLOCK, 0, 0, BLOCK, 0 };

	for (const volatile uintptr_t *block = blocks;
	     block < blocks + opaque_count; block++)
		CHECK(take_again(*block, 100));
}

TEST(calls_from_one_site_are_no_tail_calls)
{
	struct session session;

	run(&session, from_one_site, 1, 0);
	session_finish(&session);
	EXPECT_EQ(500, session.seen[0].weight);
}

static void nested(void)
{
	CHECK(take_by_call(5) == BLOCK + 13);
}

TEST(nested_call_names_the_outer_one)
{
	struct session session;
	struct sample sample;

	run(&session, nested, 1, KC_EVENT_BLOCKS);
	ASSERT_TRUE(session_next(&session, &sample));
	ASSERT_TRUE(session_next(&session, &sample));
	ASSERT_LE(2, sample.nr_callers);
	sample.callers += sample.nr_callers - 2;
	EXPECT_EQ((uintptr_t)take_by_call, sample.callers[0].function);
	EXPECT_EQ(KC_CALLER_PROBED, sample.callers[0].flags);
	EXPECT_GT(64, sample.callers[0].return_address - (uintptr_t)nested);
	EXPECT_EQ(sample_sp(&sample), sample.callers[1].sp);
}

#define PAIRS 2000

/* A counter of bytes would bill all of it to one of the two. */
static void in_step_with_the_period(void)
{
	uintptr_t block;

	for (int i = 0; i < PAIRS; i++) {
		take(KIB);
		take_into(&block, 3, KIB);
	}
}

TEST(weights_are_unbiased)
{
	struct session session;
	struct sample sample;
	uint64_t small = 0;

	run(&session, in_step_with_the_period, 4 * KIB, 0);
	while (session_next(&session, &sample))
		small += sample.allocation->size == KIB ? sample.fixed->weight :
							  0;
	session_finish(&session);
	EXPECT_GT(3 * PAIRS / 2, session.seen[0].samples);
	EXPECT_LT(PAIRS * KIB / 2, small);
	EXPECT_GT(PAIRS * KIB * 3 / 2, small);
	EXPECT_LT(4 * PAIRS * KIB * 3 / 4, session.seen[0].weight);
	EXPECT_GT(4 * PAIRS * KIB * 5 / 4, session.seen[0].weight);
}

static void many_frees(void)
{
	for (int i = 0; i < PAIRS; i++)
		give(take(1));
}

TEST(lost_frees_are_counted)
{
	struct session session;
	struct target target = prepare(&session, many_frees,
				       nativemem_event(1, KC_EVENT_BLOCKS),
				       16 * KIB);
	struct kc_traps traps;

	target_resume(target);
	target_settle(target);
	session_finish(&session);
	traps = traps_of(&session);
	EXPECT_LT(0, traps.lost_frees);
	EXPECT_EQ(2 * PAIRS,
		  session.nr_blocks + traps.lost_frees + traps.lost_results);
	EXPECT_EQ(PAIRS, session.stats.events[0].taken);
}

static ucontext_t home, away;
static jmp_buf escape;

static void yield(void)
{
	meanwhile = NULL;
	CHECK(!swapcontext(&away, &home));
}

static void jump(void)
{
	meanwhile = NULL;
	longjmp(escape, 1);
}

static void coroutine(void)
{
	meanwhile = yield;
	CHECK(take_by_call(1) == BLOCK + 9);
}

static void run_until_it_yields(void (*body)(void))
{
	static char stack[64 * KIB];

	CHECK(!getcontext(&away));
	away.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	away.uc_link = &home;
	makecontext(&away, body, 0);
	CHECK(!swapcontext(&home, &away));
}

/* The call on the higher stack makes the kernel forget the pending returns. */
static void leave_in_the_middle(void)
{
	run_until_it_yields(coroutine);
	CHECK(take(2) == BLOCK + 2);
	CHECK(!swapcontext(&home, &away));

	meanwhile = jump;
	if (!setjmp(escape))
		take_by_call(3);
	CHECK(take(4) == BLOCK + 4);
}

TEST(target_may_leave_in_the_middle_of_a_call)
{
	struct session session;

	run(&session, leave_in_the_middle, 1, KC_EVENT_BLOCKS);
	session_finish(&session);
	ASSERT_EQ(2, session.nr_blocks);
	EXPECT_EQ(BLOCK + 2, session.blocks[0].address);
	EXPECT_EQ(BLOCK + 4, session.blocks[1].address);
}

static void take_in_handler(int signal)
{
	CHECK(take(2) == BLOCK + 2);
}

static void get_signal(void)
{
	meanwhile = NULL;
	CHECK(!raise(SIGUSR1));
}

static void handle_on(stack_t stack, void (*handler)(int))
{
	struct sigaction action = { .sa_handler = handler,
				    .sa_flags = SA_ONSTACK };

	CHECK(!sigaltstack(&stack, NULL));
	CHECK(!sigaction(SIGUSR1, &action, NULL));
}

/* The handler's stack lies in this frame, and so above the interrupted call. */
static void take_with_higher_handler(void (*interruption)(void))
{
	char stack[64 * KIB];

	handle_on((stack_t){ stack, 0, sizeof(stack) }, take_in_handler);
	meanwhile = interruption;
	CHECK(take(1) == BLOCK + 1);
}

static void signal_in_the_middle(void)
{
	take_with_higher_handler(get_signal);
}

TEST(handler_on_a_higher_stack_may_allocate)
{
	struct session session;

	run(&session, signal_in_the_middle, 1, KC_EVENT_BLOCKS);
	session_finish(&session);
	ASSERT_EQ(1, session.nr_blocks);
	EXPECT_EQ(BLOCK + 2, session.blocks[0].address);
}

/* That far below a call, a trampoline's address may be another thread's. */
static void get_signal_above_a_decoy(void)
{
	volatile uintptr_t below[KIB];

	below[0] = take_returns_to;
	get_signal();
	/* The trampoline starts a page, and the true address does not. */
	CHECK(below[0] % page_size() == 0);
}

static void signal_above_a_decoy(void)
{
	static char lower[64 * KIB];

	handle_on((stack_t){ lower, 0, sizeof(lower) }, leave);
	meanwhile = get_signal_above_a_decoy;
	CHECK(take(1) == BLOCK + 1);

	take_with_higher_handler(get_signal_above_a_decoy);
}

TEST(undo_from_another_stack_stays_near_its_call)
{
	struct session session;

	run(&session, signal_above_a_decoy, 1, KC_EVENT_BLOCKS);
	session_finish(&session);
	EXPECT_EQ(1, session.nr_blocks);
}

static void *thread_takes_all_risks(void *unused)
{
	leave_in_the_middle();
	signal_in_the_middle();
	return NULL;
}

static void in_another_thread(void)
{
	CHECK(!pthread_join(start_thread(thread_takes_all_risks, NULL), NULL));
}

static void run_with_room_for_one_thread(struct session *session,
					 void (*calls)(void))
{
	struct kc_event_spec event = nativemem_event(1, KC_EVENT_BLOCKS);
	struct target target = target_start(body_calls, calls);
	struct kc_config config = DEFAULT_CONFIG;

	config.max_threads = 1;
	attach(session, target, event, config);
	target_resume(target);
	target_settle(target);
	session_finish(session);
}

/* A breakpoint is the whole process's, and so may its return probe be. */
TEST(thread_that_is_not_sampled_may_do_the_same)
{
	struct session session;

	run_with_room_for_one_thread(&session, in_another_thread);
	EXPECT_EQ(0, session.nr_blocks);
	EXPECT_LT(0, traps_of(&session).traps);
}

static _Atomic int turn;

static void let_first_thread_take(void)
{
	meanwhile = NULL;
	turn = 1;
	AWAIT(turn == 2);
}

/* Both calls keep their return addresses in the same place. */
static void take_at_two_sites(void)
{
	meanwhile = yield;
	CHECK(take(1) == BLOCK + 1);
	meanwhile = let_first_thread_take;
	CHECK(take(2) == BLOCK + 2);
}

static void *thread_resumes(void *unused)
{
	CHECK(!swapcontext(&home, &away));
	return NULL;
}

static void *thread_hands_over(void *unused)
{
	pthread_t heir;

	run_until_it_yields(take_at_two_sites);
	heir = start_thread(thread_resumes, NULL);
	AWAIT(turn == 1);
	CHECK(take(3) == BLOCK + 3);
	turn = 2;
	CHECK(!pthread_join(heir, NULL));
	return NULL;
}

static void move_a_coroutine(void)
{
	CHECK(!pthread_join(start_thread(thread_hands_over, NULL), NULL));
}

TEST(return_is_not_undone_again_after_its_stack_has_moved)
{
	struct session session;

	run_with_room_for_one_thread(&session, move_a_coroutine);
	EXPECT_LT(0, traps_of(&session).traps);
}

static void take_deeper(void)
{
	static int depth;

	meanwhile = ++depth <= KC_MAX_CALLERS ? take_deeper : yield;
	CHECK(take(1) == BLOCK + 1);
}

static void leave_from_the_depths(void)
{
	run_until_it_yields(take_deeper);
	CHECK(take(2) == BLOCK + 2);
	CHECK(!swapcontext(&home, &away));
}

TEST(calls_may_nest_deeper_than_they_are_followed)
{
	struct session session;

	run(&session, leave_from_the_depths, 1, KC_EVENT_BLOCKS);
	session_finish(&session);
	ASSERT_EQ(1, session.nr_blocks);
	EXPECT_EQ(BLOCK + 2, session.blocks[0].address);
}

static bool kernel_forces_return_probes(void)
{
	struct utsname system;

	CHECK(!uname(&system));
	return strverscmp(system.release, "6.13") < 0;
}

/* It has no guards, so either it is refused or its target gets no probe. */
TEST(no_return_probe_spreads_to_another_session)
{
	struct target target = target_start(body_calls, leave_in_the_middle);
	struct kc_probe_spec spec = { .kind = KC_PROBE_ALLOCATE,
				      .size_arg = 1 };
	struct session leaks, plain;
	int err;

	prepare(&leaks, each_kind, nativemem_event(1, KC_EVENT_BLOCKS), MIB);
	target_settle(target);
	session_run(&plain, DEFAULT_CONFIG, nativemem_event(1, 0), target.pid,
		    0);
	err = session_add_probe(&plain, (uintptr_t)take, spec);
	EXPECT_EQ(kernel_forces_return_probes() ? EADDRINUSE : 0, err);
	target_resume(target);
	target_settle(target);

	session_finish(&leaks);
	EXPECT_EQ(err ? 0 : EEXIST,
		  session_add_probe(&plain, (uintptr_t)take, spec));
}

static uint8_t first_byte_of(pid_t pid, void *function)
{
	uint8_t byte;
	struct iovec ours = { &byte, 1 }, theirs = { function, 1 };

	CHECK(process_vm_readv(pid, &ours, 1, &theirs, 1, 0) == 1);
	return byte;
}

TEST(no_breakpoint_outlives_a_stop_that_is_killed)
{
	uint8_t original = first_byte_of(getpid(), take);
	struct session session;
	struct target target = prepare(
		&session, each_kind, nativemem_event(1, KC_EVENT_BLOCKS), MIB);
	pid_t stopper;

	ASSERT_NE(original, first_byte_of(target.pid, take));
	stopper = fork();
	if (!stopper)
		_exit(session_request(&session, KC_IOC_STOP, NULL));
	/* The guard on swapcontext() is still there by then. */
	while (first_byte_of(target.pid, take) != original)
		sched_yield();
	kill(stopper, SIGKILL);
	ASSERT_EQ(stopper, waitpid(stopper, NULL, 0));

	session_finish(&session);
	EXPECT_EQ(first_byte_of(getpid(), swapcontext),
		  first_byte_of(target.pid, swapcontext));
}

TEST(memory_probes_are_checked)
{
	static const struct kc_probe_spec wrong[] = {
		{ .kind = 0 },
		{ .kind = KC_PROBE_LEAVE + 1 },
		{ .kind = KC_PROBE_ALLOCATE },
		{ .kind = KC_PROBE_ALLOCATE, .size_arg = 7 },
		{ .kind = KC_PROBE_ALLOCATE, .size_arg = 1, .block_arg = 255 },
		{ .kind = KC_PROBE_FREE },
		{ .kind = KC_PROBE_MMAP, .size_arg = 1 },
		{ .kind = KC_PROBE_MMAP, .reserved[3] = 1 },
		{ .kind = KC_PROBE_MMAP, .event = 1 },
		{ .kind = KC_PROBE_MMAP, .event = 2 },
		{ .kind = KC_PROBE_MMAP, .event = 3 },
	};
	struct kc_event_spec alloc = { .source = "alloc", .period = 1 };
	struct kc_probe_spec right = { .kind = KC_PROBE_MMAP };
	uintptr_t place = (uintptr_t)take;
	struct session session;

	session_prepare(&session, DEFAULT_CONFIG);
	ASSERT_EQ(0, session_add_event(&session, nativemem_event(1, 0)));
	ASSERT_EQ(0, session_add_event(&session, alloc));
	ASSERT_EQ(0, session_add_event(&session, timer_event(MSEC)));
	EXPECT_EQ(EEXIST, session_add_event(&session, nativemem_event(1, 0)));
	alloc.flags = KC_EVENT_BLOCKS;
	EXPECT_EQ(EINVAL, session_add_event(&session, alloc));

	for (size_t i = 0; i < LENGTH(wrong); i++)
		EXPECT_EQ(EINVAL, session_add_probe(&session, (uintptr_t)take,
						    wrong[i]));
	EXPECT_EQ(ERANGE, session_add_probe(&session, 1ULL << 40, right));
	ASSERT_EQ(0, session_add_probe(&session, place, right));
	EXPECT_EQ(EEXIST, session_add_probe(&session, place, right));
	/* Without a target, no code gets these breakpoints. */
	for (int i = 1; i < KC_MAX_PROBES; i++)
		ASSERT_EQ(0, session_add_probe(&session, place += 4, right));
	EXPECT_EQ(ERANGE, session_add_probe(&session, place + 4, right));
}

TEST_HARNESS_MAIN
