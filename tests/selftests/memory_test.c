// SPDX-License-Identifier: GPL-2.0-only
/* The "alloc" and "nativemem" sources, on an allocator of our own. */
#include <sys/uio.h>
#include <ucontext.h>

#include "allocator.h"
#include "lib/selftest.h"

static volatile int opaque_count = 5; /* so that no loop is unrolled */

static void each_kind(void)
{
	uintptr_t block;

	give(take(10));
	CHECK(!retake(BLOCK, 2 * MIB));
	CHECK(!take_into(&block, 3, 7));
	CHECK(take_by_jump(40) == BLOCK + 40);
}

TEST(blocks_are_reported_in_order)
{
	static const uint64_t expected[][2] = {
		{ KC_BLOCK_RETURNED, BLOCK + 10 },
		{ KC_BLOCK_FREED, BLOCK + 10 },
		{ KC_BLOCK_RESIZING, BLOCK },
		{ KC_BLOCK_KEPT, BLOCK },
		{ KC_BLOCK_RETURNED, BLOCK + 21 },
		{ KC_BLOCK_RETURNED, BLOCK + 40 },
	};
	struct session session;
	struct sample sample;

	allocator_run(&session, each_kind, 1, KC_EVENT_BLOCKS);
	ASSERT_TRUE(session_next(&session, &sample));
	EXPECT_EQ((uintptr_t)take, sample.regs->pc);
	EXPECT_EQ(TAG, sample.fixed->detail);
	session_finish(&session);

	EXPECT_EQ(10 + 2 * MIB + 21 + 40, session.seen[0].weight);
	ASSERT_EQ(LENGTH(expected), session.nr_blocks);
	for (size_t i = 0; i < LENGTH(expected); i++) {
		EXPECT_EQ(expected[i][0], session.blocks[i].header.flags);
		EXPECT_EQ(expected[i][1], session.blocks[i].address);
	}
	EXPECT_EQ(session.blocks[2].call, session.blocks[3].call);
}

TEST(no_return_is_probed_without_blocks)
{
	struct session session;

	allocator_run(&session, each_kind, 1, 0);
	session_finish(&session);
	EXPECT_EQ(10 + 2 * MIB + 21 + 40, session.seen[0].weight);
	EXPECT_EQ(0, session.nr_blocks);
	EXPECT_EQ(6, traps_of(&session).traps);
}

static REAL uintptr_t take_again(uintptr_t block, size_t size)
{
	return block ? retake(block, size) : take(size);
}

/* Each returns to the same address, as the halves of a tail call do. */
static void from_one_call_site(void)
{
	static const volatile uintptr_t blocks[] = { BLOCK, 0, 0, BLOCK, 0 };

	for (const volatile uintptr_t *block = blocks;
	     block < blocks + opaque_count; block++)
		CHECK(take_again(*block, 100));
}

TEST(calls_from_one_call_site_are_no_tail_calls)
{
	struct session session;

	allocator_run(&session, from_one_call_site, 1, 0);
	session_finish(&session);
	EXPECT_EQ(500, session.seen[0].weight);
}

static void forwarded(void)
{
	CHECK(take_pages(3, 7));
}

TEST(forwarded_call_counts_once)
{
	struct session session;

	allocator_run(&session, forwarded, 1, 0);
	session_finish(&session);
	EXPECT_EQ(21, session.seen[0].weight);
}

static void strings(void)
{
	char string[] = "nine more"; /* on the stack, whose page is present */

	CHECK(take_copy(string, SIZE_MAX));
	CHECK(take_copy(string, 2));
	CHECK(take_copy(string, 0));
	CHECK(take_copy(NULL, 100));
}

TEST(copy_of_a_string_weighs_its_length)
{
	struct session session;

	allocator_run(&session, strings, 1, 0);
	session_finish(&session);
	EXPECT_EQ(10 + 3 + 1, session.seen[0].weight);
}

static void string_into_an_absent_page(void)
{
	char *pages = mmap(NULL, 3 * page_size(), PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	unsigned char present;

	CHECK(pages != MAP_FAILED);
	madvise(pages, 3 * page_size(), MADV_NOHUGEPAGE);
	memset(pages, 'x', 2 * page_size());
	CHECK(take_copy(pages + page_size() - 5, SIZE_MAX));
	CHECK(!mincore(pages + 2 * page_size(), page_size(), &present));
	CHECK(!(present & 1));
}

/* A fault could wait for ever, and hold up the removal of the uprobe. */
TEST(string_is_measured_without_a_fault)
{
	struct session session;

	allocator_run(&session, string_into_an_absent_page, 1, 0);
	session_finish(&session);
	EXPECT_EQ(5 + page_size() + 1, session.seen[0].weight);
}

static void nested(void)
{
	CHECK(take_by_call(5) == BLOCK + 13);
}

TEST(nested_call_names_the_outer_one)
{
	struct session session;
	struct sample sample;

	allocator_run(&session, nested, 1, KC_EVENT_BLOCKS);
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

/* A counter of bytes would attribute all of it to one of the two. */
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

	allocator_run(&session, in_step_with_the_period, 4 * KIB, 0);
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
	struct target target = allocator_prepare(
		&session, many_frees, nativemem_event(1, KC_EVENT_BLOCKS),
		16 * KIB);
	struct kc_traps traps;

	target_resume(target);
	target_await_pause(target);
	session_finish(&session);
	traps = traps_of(&session);
	EXPECT_LT(0, traps.lost_frees);
	EXPECT_EQ(2 * PAIRS,
		  session.nr_blocks + traps.lost_frees + traps.lost_results);
	EXPECT_EQ(PAIRS, session.stats.events[0].taken);
}

static uint8_t first_byte_of(pid_t pid, void *function)
{
	uint8_t byte;
	struct iovec ours = { &byte, 1 }, theirs = { function, 1 };

	CHECK(process_vm_readv(pid, &ours, 1, &theirs, 1, 0) == 1);
	return byte;
}

TEST(no_uprobe_outlives_a_stop_that_is_killed)
{
	uint8_t original = first_byte_of(getpid(), take);
	struct session session;
	struct target target = allocator_prepare(
		&session, each_kind, nativemem_event(1, KC_EVENT_BLOCKS), MIB);
	pid_t stopper;

	ASSERT_NE(original, first_byte_of(target.pid, take));
	stopper = fork();
	if (!stopper)
		_exit(session_request(&session, KC_IOC_STOP, NULL));
	/* The unwind hook on swapcontext() is still there by then. */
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
		{ .kind = KC_PROBE_ENTER },
		{ .kind = KC_PROBE_ALLOCATE },
		{ .kind = KC_PROBE_ALLOCATE, .size_arg = 7 },
		{ .kind = KC_PROBE_ALLOCATE, .size_arg = 1, .block_arg = 255 },
		{ .kind = KC_PROBE_FREE },
		{ .kind = KC_PROBE_MMAP, .size_arg = 1 },
		{ .kind = KC_PROBE_MMAP, .string_arg = 1 },
		{ .kind = KC_PROBE_MMAP, .flags = KC_PROBE_FORWARDS },
		{ .kind = KC_PROBE_ALLOCATE, .string_arg = 7 },
		{ .kind = KC_PROBE_ALLOCATE, .size_arg = 1, .flags = 2 },
		{ .kind = KC_PROBE_MMAP, .reserved[3] = 1 },
		{ .kind = KC_PROBE_MMAP, .event = 1 },
		{ .kind = KC_PROBE_MMAP, .event = 2 },
		{ .kind = KC_PROBE_MMAP, .event = 3 },
	};
	struct kc_event_spec alloc = { .source = "alloc", .period = 1 };
	struct kc_probe_spec right = { .kind = KC_PROBE_MMAP };
	uintptr_t address = (uintptr_t)take;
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
	ASSERT_EQ(0, session_add_probe(&session, address, right));
	EXPECT_EQ(EEXIST, session_add_probe(&session, address, right));
	/* Without a target, no code gets these breakpoints. */
	for (int i = 1; i < KC_MAX_PROBES; i++)
		ASSERT_EQ(0, session_add_probe(&session, address += 4, right));
	EXPECT_EQ(ERANGE, session_add_probe(&session, address + 4, right));
}

TEST_HARNESS_MAIN
