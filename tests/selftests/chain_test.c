// SPDX-License-Identifier: GPL-2.0-only
/* Pointer chains, and the thread pointer. */
#include "lib/selftest.h"

enum {
	NODE = KC_SLOT_FIRST_FREE,
	END,
	VALUE
};

struct node {
	const struct node *next;
	uint32_t index;
	uint32_t number;
};

static struct node nodes[5];
static __thread const struct node *own_list;

static uint64_t own_thread_pointer(void)
{
	uint64_t pointer;

#ifdef __x86_64__
	__asm__("mov %%fs:0, %0" : "=r"(pointer));
#else
	__asm__("mrs %0, tpidr_el0" : "=r"(pointer));
#endif
	return pointer;
}

/* Links the nodes, and returns a chain that finds them through own_list. */
static struct kc_chain_spec list_chain(void)
{
	for (size_t i = 0; i < LENGTH(nodes); i++)
		nodes[i] = (struct node){ &nodes[i + 1], i, 100 + i };
	nodes[LENGTH(nodes) - 1].next = NULL;
	own_list = nodes;
	return CHAIN(LOAD(NODE, KC_SLOT_THREAD_POINTER,
			  (uintptr_t)&own_list - own_thread_pointer(), 8),
		     COPY(NODE, 0, sizeof(struct node)), LOAD(NODE, NODE, 0, 8),
		     JUMP(1));
}

static bool read_is(const struct kc_user_memory *read, const void *from,
		    size_t size)
{
	return read->address == (uintptr_t)from && read->length == size &&
	       !memcmp(read->bytes, from, size);
}

static bool has_nodes(const struct sample *sample, size_t first)
{
	for (size_t i = first; i < LENGTH(nodes); i++) {
		if (!read_is(sample_chain_read(sample, 1 + i - first),
			     &nodes[i], sizeof(*nodes)))
			return false;
	}
	return sample->nr_chain_reads == 1 + LENGTH(nodes) - first &&
	       !(sample->flags & KC_SAMPLE_CHAIN_CUT);
}

/* Samples a new spinning process that has the chain of @spec. */
static pid_t sample_with(struct session *session, struct sample *sample,
			 struct kc_chain_spec spec)
{
	pid_t pid = target_start(body_spin, NULL).pid;

	session_watch(session, pid, 0);
	CHECK(!session_set_chain(session, pid, 0, spec));
	session_wait_at(session, sample, pid, spin_loop);
	return pid;
}

TEST(chain_follows_a_list_from_the_thread_pointer)
{
	struct session session;
	struct sample sample;
	pid_t pid = sample_with(&session, &sample, list_chain());

	EXPECT_EQ(own_thread_pointer(), sample.thread_pointer->address);
	EXPECT_TRUE(read_is(sample_chain_read(&sample, 0), &own_list, 8));
	EXPECT_TRUE(has_nodes(&sample, 0));

	ASSERT_EQ(0, session_set_chain(&session, pid, 0,
				       (struct kc_chain_spec){ 0 }));
	session_wait_at(&session, &sample, pid, spin_loop);
	EXPECT_EQ(0, sample.nr_chain_reads);
}

TEST(steps_compute_addresses_and_ends)
{
	unsigned char *area = pattern_map(page_size());
	struct session session;
	struct sample sample;

	list_chain();
	/* The spinner has 0x100 + N in register N. */
	sample_with(
		&session, &sample,
		CHAIN(SET(NODE, (uintptr_t)&nodes[3]),
		      LOAD(VALUE, NODE, offsetof(struct node, index), 4),
		      SET(NODE, (uintptr_t)area), ADD(VALUE, VALUE, 3, NODE, 1),
		      REGISTER(END, 3), ADD(END, END, 0, NODE, 0),
		      COPY_TO(VALUE, 2, 4096, END),
		      COPY_TO(END, 0, 4096, VALUE), COPY_TO(NODE, 0, 5, END),
		      JUMP_NE(NODE, END, 11), COPY(NODE, 0, 1),
		      JUMP_EQ(NODE, END, 13), COPY(NODE, 1, 2)));
	ASSERT_EQ(4, sample.nr_chain_reads);
	EXPECT_TRUE(read_is(sample_chain_read(&sample, 0), &nodes[3].index, 4));
	EXPECT_TRUE(
		read_is(sample_chain_read(&sample, 1), area + 27, 0x103 - 27));
	EXPECT_TRUE(read_is(sample_chain_read(&sample, 2), area, 5));
	EXPECT_TRUE(read_is(sample_chain_read(&sample, 3), area + 1, 2));
	EXPECT_FALSE(sample.flags & KC_SAMPLE_CHAIN_CUT);
}

TEST(limits_and_bad_addresses_cut_a_chain)
{
	size_t size = 2 * KC_MAX_CHAIN_BYTES;
	uintptr_t area = (uintptr_t)pattern_map(size + page_size());
	const struct {
		struct kc_chain_spec spec;
		size_t reads, bytes;
	} cases[] = {
		{ CHAIN(JUMP(0)), 0, 0 },
		{ CHAIN(SET(NODE, area), COPY(NODE, 0, 8), JUMP(1)),
		  KC_MAX_CHAIN_READS, 8 * KC_MAX_CHAIN_READS },
		{ CHAIN(SET(NODE, area), COPY(NODE, 0, 40 * KIB), JUMP(1)), 3,
		  KC_MAX_CHAIN_BYTES },
		{ CHAIN(SET(NODE, area + size - 3), COPY(NODE, 0, 8),
			COPY(NODE, 0, 1)),
		  1, 3 },
		{ CHAIN(SET(NODE, area + size), LOAD(END, NODE, 0, 1)), 0, 0 },
		{ CHAIN(SET(NODE, area), TRY_COPY(NODE, 0, 40 * KIB), JUMP(1)),
		  3, KC_MAX_CHAIN_BYTES },
		{ CHAIN(SET(NODE, area + size - 3), TRY_COPY(NODE, 0, 8),
			JUMP(1)),
		  KC_MAX_CHAIN_MISSES + 1, 3 * (KC_MAX_CHAIN_MISSES + 1) },
		{ CHAIN(SET(NODE, area + size), TRY_COPY(NODE, -3, 8),
			LOAD(END, NODE, 0, 1)),
		  1, 3 },
		{ CHAIN(SET(NODE, -8), COPY(NODE, 0, 16)), 0, 0 },
		{ CHAIN(SET(NODE, kernel_address("_stext")), COPY(NODE, 0, 8)),
		  0, 0 },
	};
	struct session session;
	struct sample sample;
	pid_t pid;

	ASSERT_EQ(0,
		  madvise((void *)(area + size), page_size(), MADV_DONTNEED));
	pid = target_start(body_spin, NULL).pid;
	session_run(&session, DEFAULT_CONFIG, timer_event(10 * MSEC), pid, 0);
	for (size_t i = 0; i < LENGTH(cases); i++) {
		ASSERT_EQ(0,
			  session_set_chain(&session, pid, 0, cases[i].spec));
		session_wait_at(&session, &sample, pid, spin_loop);
		EXPECT_TRUE(sample.flags & KC_SAMPLE_CHAIN_CUT);
		EXPECT_EQ(cases[i].reads, sample.nr_chain_reads);
		EXPECT_EQ(cases[i].bytes, sample.chain_bytes);
	}
}

TEST(chain_goes_on_after_a_failed_try)
{
	unsigned char *area = pattern_map(2 * page_size());
	unsigned char *end = area + page_size();
	struct session session;
	struct sample sample;

	ASSERT_EQ(0, madvise(end, page_size(), MADV_DONTNEED));
	sample_with(&session, &sample,
		    CHAIN(TRY_COPY(NODE, (uintptr_t)area, 8),
			  SET(NODE, kernel_address("_stext")),
			  TRY_COPY(NODE, 0, 8), SET(NODE, (uintptr_t)end),
			  TRY_COPY(NODE, 0, 8), TRY_COPY(NODE, -3, 8),
			  TRY_COPY(NODE, -16, 8)));
	ASSERT_EQ(2, sample.nr_chain_reads);
	EXPECT_TRUE(read_is(sample_chain_read(&sample, 0), end - 3, 3));
	EXPECT_TRUE(read_is(sample_chain_read(&sample, 1), end - 16, 8));
	EXPECT_FALSE(sample.flags & KC_SAMPLE_CHAIN_CUT);
}

TEST(chains_share_the_limits_in_order)
{
	uintptr_t area = (uintptr_t)pattern_map(KC_MAX_CHAIN_BYTES);
	struct session session;
	struct sample sample;
	/* Nothing is mapped at 4096, and what is not read costs nothing. */
	pid_t pid = sample_with(&session, &sample,
				CHAIN(SET(NODE, 4096),
				      COPY(NODE, 0, KC_MAX_CHAIN_BYTES)));

	ASSERT_EQ(0,
		  session_set_chain(&session, pid, 3,
				    CHAIN(SET(NODE, area),
					  COPY(NODE, 0, KC_MAX_CHAIN_BYTES))));
	/* The load straddles the end of the copy, so it is a read of its own.
	 */
	ASSERT_EQ(0, session_set_chain(&session, pid, 1,
				       CHAIN(SET(NODE, area), COPY(NODE, 0, 12),
					     LOAD(END, NODE, 8, 8))));
	session_wait_at(&session, &sample, pid, spin_loop);
	ASSERT_EQ(3, sample.nr_chain_reads);
	EXPECT_EQ(12, sample_chain_read(&sample, 0)->length);
	EXPECT_TRUE(
		read_is(sample_chain_read(&sample, 1), (void *)(area + 8), 8));
	EXPECT_EQ(KC_MAX_CHAIN_BYTES - 20,
		  sample_chain_read(&sample, 2)->length);
}

TEST(chain_that_outgrows_the_ring_leaves_the_stack)
{
	uintptr_t area = (uintptr_t)pattern_map(KC_MAX_CHAIN_BYTES);
	pid_t pid = target_start(body_spin, NULL).pid;
	struct kc_config config = DEFAULT_CONFIG;
	struct session session;
	struct sample sample;

	config.ring_bytes = 64 * KIB;
	session_run(&session, config, timer_event(10 * MSEC), pid, 0);
	ASSERT_EQ(0,
		  session_set_chain(&session, pid, 0,
				    CHAIN(SET(NODE, area),
					  COPY(NODE, 0, KC_MAX_CHAIN_BYTES))));
	session_wait_at(&session, &sample, pid, spin_loop);
	EXPECT_TRUE(sample.stack_bytes && (sample.flags & KC_SAMPLE_CHAIN_CUT));
	EXPECT_LT(sample.chain_bytes, config.ring_bytes);
}

TEST(each_chain_has_its_own_thread_word)
{
	struct kc_chain_spec spec = CHAIN(COPY(KC_SLOT_THREAD_WORD, 0, 4));
	struct kc_thread_spec word = { .flags = KC_THREAD_CHAIN_WORD,
				       .chain = KC_MAX_CHAINS - 1,
				       .word = (uintptr_t)&nodes[2].number };
	struct session session;
	struct sample sample;

	list_chain();
	word.tid = sample_with(&session, &sample, spec);
	EXPECT_EQ(0, sample.nr_chain_reads);
	ASSERT_EQ(0, session_request(&session, KC_IOC_SET_THREAD, &word));
	ASSERT_EQ(0, session_set_chain(&session, word.tid, word.chain, spec));
	session_wait_at(&session, &sample, word.tid, spin_loop);
	ASSERT_EQ(1, sample.nr_chain_reads);
	EXPECT_TRUE(
		read_is(sample_chain_read(&sample, 0), &nodes[2].number, 4));
}

static void *thread_with_list(void *box)
{
	own_list = &nodes[2];
	return thread_spin(box);
}

/* Forks a child that starts a thread, and then execs. */
static void body_descendants(struct mailbox *box)
{
	target_pause(box);
	if (fork_child())
		body_sleep(box);
	start_thread(thread_with_list, box);
	target_pause(box);
	box->tid = getpid();
	exec_spinner();
}

TEST(threads_and_children_inherit_chains_until_exec)
{
	struct kc_chain_spec spec = list_chain();
	struct target target = target_start(body_descendants, NULL);
	struct kc_thread_spec word = { .tid = target.pid,
				       .flags = KC_THREAD_CHAIN_WORD,
				       .word = (uintptr_t)nodes };
	struct session session;
	struct sample sample;
	pid_t tid;

	session_watch(&session, target.pid, KC_TARGET_CHILDREN);
	ASSERT_EQ(0, session_set_chain(&session, target.pid, 1, spec));
	/* Words are not inherited, so this chain reads nothing in the child. */
	ASSERT_EQ(0, session_set_chain(&session, target.pid, 0,
				       CHAIN(COPY(KC_SLOT_THREAD_WORD, 0, 4))));
	ASSERT_EQ(0, session_request(&session, KC_IOC_SET_THREAD, &word));
	target_resume(target);
	tid = target_tid(target);
	session_wait_at(&session, &sample, tid, spin_loop);
	EXPECT_NE(own_thread_pointer(), sample.thread_pointer->address);
	EXPECT_TRUE(has_nodes(&sample, 2));

	target_resume(target);
	AWAIT(target.box->tid != tid);
	session_wait_at(&session, &sample, target.box->tid, spin_loop);
	EXPECT_EQ(0, sample.nr_chain_reads);
}

/* A forked child's pages are present without being touched. */
TEST(snapshots_of_sleepers_follow_chains)
{
	struct kc_chain_spec spec = list_chain();
	pid_t pid = target_start(body_sleep, NULL).pid;
	struct session session;
	struct sample sample;

	session_prepare(&session, DEFAULT_CONFIG);
	ASSERT_EQ(0, session_add_event(&session, wait_event(MSEC, 10 * MSEC)));
	ASSERT_EQ(0, session_add_target(&session, pid, 0));
	ASSERT_EQ(0, session_set_chain(&session, pid, 0, spec));
	ASSERT_EQ(0, session_request(&session, KC_IOC_START, NULL));
	do
		session_wait(&session, &sample);
	while (!sample.wait || !(sample.wait->header.flags & KC_WAIT_ONGOING));
	EXPECT_EQ(own_thread_pointer(), sample.thread_pointer->address);
	EXPECT_TRUE(has_nodes(&sample, 0));
}

TEST(chains_are_checked)
{
	const struct kc_chain_step malformed[] = {
		{ 0 },
		{ .op = KC_CHAIN_TRY_COPY + 1 },
		{ .op = KC_CHAIN_TRY_COPY, .dst = NODE, .size = 8 },
		{ .op = KC_CHAIN_TRY_COPY, .size = KC_MAX_CHAIN_BYTES + 1 },
		LOAD(KC_SLOT_ZERO, NODE, 0, 8),
		LOAD(KC_CHAIN_SLOTS, NODE, 0, 8),
		LOAD(NODE, KC_CHAIN_SLOTS, 0, 8),
		LOAD(NODE, NODE, 0, 3),
		LOAD(NODE, NODE, 0, 16),
		COPY(NODE, 0, 0),
		COPY(NODE, 0, KC_MAX_CHAIN_BYTES + 1),
		COPY_TO(NODE, 0, 8, KC_CHAIN_SLOTS),
		{ .op = KC_CHAIN_COPY, .dst = NODE, .size = 8 },
		ADD(NODE, NODE, 64, NODE, 0),
		SET(KC_SLOT_ZERO, 1),
		REGISTER(NODE, -1),
		REGISTER(NODE, KC_CHAIN_REGISTERS),
		JUMP(-1),
		JUMP(2),
	};
	struct kc_chain_spec spec = CHAIN(JUMP(1));
	struct kc_thread_spec word = { .tid = getpid(), .word = 1 };
	struct session session;

	session_open(&session);
	EXPECT_EQ(EBADFD, session_set_chain(&session, getpid(), 0, spec));
	session_prepare(&session, DEFAULT_CONFIG);
	EXPECT_EQ(ESRCH, session_set_chain(&session, getpid(), 0, spec));
	ASSERT_EQ(0, session_add_target(&session, getpid(), 0));
	EXPECT_EQ(0, session_set_chain(&session, getpid(), 0, spec));
	EXPECT_EQ(ERANGE,
		  session_set_chain(&session, getpid(), KC_MAX_CHAINS, spec));
	for (size_t i = 0; i < LENGTH(malformed); i++)
		EXPECT_EQ(EINVAL, session_set_chain(&session, getpid(), 0,
						    CHAIN(malformed[i])));
	spec.nr_steps = KC_MAX_CHAIN_STEPS + 1;
	EXPECT_EQ(ERANGE, session_set_chain(&session, getpid(), 0, spec));
	spec.reserved[4] = 1;
	EXPECT_EQ(EINVAL, session_set_chain(&session, getpid(), 0, spec));

	EXPECT_EQ(EINVAL, session_request(&session, KC_IOC_SET_THREAD, &word));
	word.flags = KC_THREAD_CHAIN_WORD;
	word.chain = KC_MAX_CHAINS;
	EXPECT_EQ(ERANGE, session_request(&session, KC_IOC_SET_THREAD, &word));
}

TEST_HARNESS_MAIN
