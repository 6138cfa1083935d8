// SPDX-License-Identifier: GPL-2.0-only
/* The rings: their mappings, poll, and losses. */
#include "lib/selftest.h"

#define READ_WRITE (PROT_READ | PROT_WRITE)

static int try_map(struct session *session, size_t size, int protection,
		   int flags, unsigned long page)
{
	void *memory = mmap(NULL, size, protection, flags, session->fd,
			    page * page_size());

	if (memory == MAP_FAILED)
		return errno;
	return munmap(memory, size);
}

TEST(mappings_must_be_exact)
{
	size_t page = page_size();
	size_t size = page + 2 * DEFAULT_CONFIG.ring_bytes;
	unsigned long ring = KC_MAP_RING(0), tail = KC_MAP_TAIL(0);
	struct session s;

	session_prepare(&s, DEFAULT_CONFIG);
	EXPECT_EQ(0, try_map(&s, size, PROT_READ, MAP_SHARED, ring));
	EXPECT_EQ(EINVAL,
		  try_map(&s, size - page, PROT_READ, MAP_SHARED, ring));
	EXPECT_EQ(EINVAL,
		  try_map(&s, size + page, PROT_READ, MAP_SHARED, ring));
	EXPECT_EQ(EINVAL, try_map(&s, size, PROT_READ, MAP_PRIVATE, ring));
	EXPECT_EQ(EACCES, try_map(&s, size, READ_WRITE, MAP_SHARED, ring));
	EXPECT_EQ(EINVAL, try_map(&s, 2 * page, READ_WRITE, MAP_SHARED, tail));
	EXPECT_EQ(EINVAL, try_map(&s, page, READ_WRITE, MAP_PRIVATE, tail));
	EXPECT_EQ(ENODEV, session_map(&s, s.info.nr_cpus));
	EXPECT_EQ(ENODEV, try_map(&s, size, PROT_READ, MAP_SHARED, 1UL << 33));
	EXPECT_EQ(-1, mprotect((void *)s.rings[0].head, size, READ_WRITE));
	EXPECT_EQ(EACCES, errno);
}

TEST(new_ring_is_zero_and_not_inherited)
{
	struct session session;
	const unsigned char *bytes;
	unsigned char resident;
	int status;

	session_prepare(&session, DEFAULT_CONFIG);
	bytes = (const unsigned char *)session.rings[0].head;
	for (size_t i = 0; i < page_size() + session.config.ring_bytes; i++)
		ASSERT_EQ(0, bytes[i]);
	bytes = (const unsigned char *)session.rings[0].tail;
	for (size_t i = 0; i < page_size(); i++)
		ASSERT_EQ(0, bytes[i]);

	if (!fork_child())
		_exit(mincore((void *)bytes, 1, &resident) ? errno : 0);
	ASSERT_LT(0, wait(&status));
	EXPECT_EQ(ENOMEM, WEXITSTATUS(status));
}

/*
 * A target that takes one page fault on CPU 0 at each request, with the sp that
 * it is given. With a sample at each fault, the test decides on every record.
 */
struct puppet {
	struct session session;
	struct target target;
	unsigned char *top;
};

static int requests[2], replies[2];

static void body_puppet(struct mailbox *box)
{
	unsigned char *page = pattern_map(page_size());
	void *sp;

	pin_to_cpu(0);
	while (read(requests[0], &sp, sizeof(sp)) == sizeof(sp)) {
		CHECK(!madvise(page, page_size(), MADV_DONTNEED));
		store_at(sp, page);
		CHECK(write(replies[1], "", 1) == 1);
	}
}

/* Causes a sample with @depth bytes above sp. */
static void puppet_fault(struct puppet *puppet, size_t depth)
{
	void *sp = puppet->top - depth;
	char reply;

	CHECK(write(requests[1], &sp, sizeof(sp)) == sizeof(sp));
	CHECK(read(replies[0], &reply, 1) == 1);
}

static size_t record_size(size_t depth)
{
	return sizeof(struct kc_sample) + sizeof(struct kc_user_regs) +
	       NR_REGS * sizeof(__u64) + sizeof(struct kc_user_memory) +
	       (RED_ZONE + depth + 7) / 8 * 8 +
	       sizeof(struct kc_thread_pointer);
}

static void puppet_start_with(struct puppet *puppet, size_t ring_bytes,
			      size_t wakeup_bytes, uint32_t flags)
{
	struct kc_config config = DEFAULT_CONFIG;

	pin_to_cpu(0);
	CHECK(!pipe(requests) && !pipe(replies));
	puppet->top = pattern_map(MIB) + MIB;
	puppet->target = target_start(body_puppet, NULL);
	puppet_fault(puppet, 16); /* Its other faults are behind it now. */
	puppet_fault(puppet, 16);

	config.flags = flags;
	config.ring_bytes = ring_bytes;
	config.wakeup_bytes = wakeup_bytes;
	session_run(&puppet->session, config, fault_event(), puppet->target.pid,
		    0);
	CHECK(!session_set_stack(&puppet->session, puppet->target.pid, NULL,
				 puppet->top));
}

static void puppet_start(struct puppet *puppet, size_t ring_bytes,
			 size_t wakeup_bytes)
{
	puppet_start_with(puppet, ring_bytes, wakeup_bytes, 0);
}

static void puppet_end(struct puppet *puppet)
{
	session_close(&puppet->session);
	target_kill(puppet->target);
	for (int i = 0; i < 2; i++)
		CHECK(!close(requests[i]) && !close(replies[i]));
}

TEST(poll_follows_the_watermark)
{
	struct puppet puppet;
	struct session *session = &puppet.session;
	struct sample sample;

	puppet_start(&puppet, 64 * KIB, 2 * record_size(64));
	puppet_fault(&puppet, 64);
	EXPECT_EQ(0, session_poll(session, POLLIN, 0));

	/* This time the reader is asleep. */
	if (!fork_child()) {
		pause_for(200 * MSEC);
		puppet_fault(&puppet, 64);
		_exit(0);
	}
	EXPECT_EQ(POLLIN, session_poll(session, POLLIN, -1));
	EXPECT_EQ(POLLIN, session_poll(session, POLLIN, 0));
	ASSERT_TRUE(session_next(session, &sample));
	ASSERT_TRUE(session_next(session, &sample));
	EXPECT_EQ(0, session_poll(session, POLLIN, 0));

	session_finish(session);
	EXPECT_EQ(POLLHUP, session_poll(session, POLLIN, 0));
}

TEST(poll_reports_records_that_keep_another_out)
{
	struct puppet puppet;
	struct session *session = &puppet.session;

	puppet_start(&puppet, 64 * KIB, 48 * KIB);
	puppet_fault(&puppet, 40 * KIB);
	EXPECT_EQ(0, session_poll(session, POLLIN, 0));
	puppet_fault(&puppet, 40 * KIB);
	EXPECT_EQ(POLLIN, session_poll(session, POLLIN, 0));
	session_drain(session);
	puppet_fault(&puppet, 40 * KIB);
	EXPECT_EQ(0, session_poll(session, POLLIN, 0));
}

TEST(small_stacks_pass_a_tiny_ring)
{
	struct puppet puppet;
	struct session *session = &puppet.session;
	struct sample sample;

	puppet_start(&puppet, page_size(), 1);
	puppet_fault(&puppet, page_size());
	puppet_fault(&puppet, page_size());
	EXPECT_FALSE(session_next(session, &sample));
	puppet_fault(&puppet, 256);
	ASSERT_TRUE(session_next(session, &sample));
	EXPECT_EQ(RED_ZONE + 256, sample.stack_bytes);
	EXPECT_EQ(2, session->seen[0].lost);
	EXPECT_EQ(2, session->seen[0].lost_weight);

	/* No sample follows this loss, so the stop reports it. */
	puppet_fault(&puppet, page_size());
	session_finish(session);
	EXPECT_EQ(3, session->seen[0].lost);
	EXPECT_EQ(4, session->stats.events[0].taken);
}

TEST(sample_without_room_keeps_its_thread_and_weight)
{
	/* The stacks of eight take 56 KiB, and the ninth would still fit. */
	size_t depth = 7 * KIB - record_size(0);
	size_t stackless = 8 * KIB / sizeof(struct kc_sample);
	struct puppet puppet;
	struct session *session = &puppet.session;
	struct sample sample;

	puppet_start_with(&puppet, 64 * KIB, 1, KC_CONFIG_STACKLESS);
	for (size_t i = 0; i < 8 + stackless + 3; i++)
		puppet_fault(&puppet, depth);
	for (size_t i = 0; i < 8 + stackless; i++) {
		ASSERT_TRUE(session_next(session, &sample));
		ASSERT_EQ(i < 8 ? 0 : KC_SAMPLE_STACKLESS, sample.flags);
		ASSERT_EQ(puppet.target.pid, sample.fixed->tid);
		ASSERT_EQ(1, sample.fixed->weight);
	}
	session_finish(session);
	EXPECT_EQ(8 + stackless, session->seen[0].samples);
	EXPECT_EQ(3, session->seen[0].lost);
}

TEST(nothing_is_written_after_the_stop)
{
	struct puppet puppet;
	struct session *session = &puppet.session;

	puppet_start(&puppet, 64 * KIB, 1);
	puppet_fault(&puppet, 64);
	session_finish(session);
	puppet_fault(&puppet, 64);
	EXPECT_EQ(record_size(64), session->rings[0].head->head);
	EXPECT_EQ(1, session_stats(session)->events[0].taken);
}

TEST(wild_tail_makes_the_ring_full)
{
	struct puppet puppet;
	struct session *session = &puppet.session;

	puppet_start(&puppet, 64 * KIB, 1);
	session->rings[0].tail->tail = 8;
	puppet_fault(&puppet, 64);
	session->rings[0].tail->tail = 1ULL << 63;
	puppet_fault(&puppet, 64);
	EXPECT_EQ(0, session->rings[0].head->head);
	session->rings[0].tail->tail = 0;
	puppet_fault(&puppet, 64);
	session_finish(session);
	EXPECT_EQ(2, session->seen[0].lost);
	EXPECT_EQ(1, session->seen[0].samples);
}

#define STEPS 400

/* What a ring must hold, worked out from the ABI alone. */
struct model {
	uint64_t head;
	uint64_t lost;
	bool loss_pending;
	size_t depths[STEPS];
	size_t written, read;
};

static void model_write(struct model *model, struct puppet *puppet,
			size_t depth)
{
	const struct ring *ring = puppet->session.rings;
	size_t size = record_size(depth) +
		      model->loss_pending * sizeof(struct kc_lost);

	model->loss_pending = model->head + size - ring->tail->tail >
			      puppet->session.config.ring_bytes;
	if (model->loss_pending) {
		model->lost++;
	} else {
		model->head += size;
		model->depths[model->written++] = depth;
	}
	puppet_fault(puppet, depth);
	CHECK(ring->head->head == model->head);
}

static void model_read(struct model *model, struct puppet *puppet)
{
	struct sample sample;

	if (!session_next(&puppet->session, &sample)) {
		CHECK(model->read == model->written);
		return;
	}
	CHECK(model->read < model->written && sample.nr_runs == 1);
	CHECK(sample.stack_bytes == RED_ZONE + model->depths[model->read++]);
	CHECK(run_has_pattern(sample.runs[0]) && sample.fixed->weight == 1);
}

TEST(ring_agrees_with_its_model)
{
	for (uint64_t seed = 1; seed <= 6; seed++) {
		size_t ring_bytes = page_size() << seed % 5;
		struct model model = { 0 };
		uint64_t random = seed;
		struct puppet puppet;

		TH_LOG("seed %d", (int)seed);
		puppet_start(&puppet, ring_bytes, 1);
		for (int step = 0; step < STEPS; step++) {
			size_t most = (ring_bytes > 64 * KIB ? 64 * KIB :
							       ring_bytes) >>
				      random_below(&random, 6);

			model_write(&model, &puppet,
				    1 + random_below(&random, most));
			while (random_below(&random, 100) < 45)
				model_read(&model, &puppet);
		}
		session_finish(&puppet.session);
		EXPECT_EQ(model.lost, puppet.session.stats.events[0].lost);
		EXPECT_LT(0, model.lost);
		EXPECT_LT(4 * ring_bytes, model.head);
		puppet_end(&puppet);
	}
}

static void body_spin_on_cpu_1(struct mailbox *box)
{
	pin_to_cpu(1);
	body_spin(box);
}

TEST(cpu_gets_its_ring_when_it_comes_online)
{
	struct session session;
	struct target target;
	struct sample sample;

	SKIP_ON_LIVE_HOST(return, "it takes a CPU offline");
	ASSERT_TRUE(set_cpu_online(1, false));
	session_watch(&session, getpid(), KC_TARGET_CHILDREN);
	EXPECT_EQ(ENODEV, session_map(&session, 1));
	EXPECT_EQ(0, session_poll(&session, POLLPRI, 0));

	for (int round = 0; round < 2; round++) {
		ASSERT_TRUE(set_cpu_online(1, true));
		ASSERT_EQ(POLLPRI, session_poll(&session, POLLPRI, -1));
		ASSERT_EQ(0, session_map(&session, 1));
		EXPECT_EQ(POLLPRI, session_poll(&session, POLLPRI, 0));
		EXPECT_EQ(0, session_stats(&session)->cpus_missed);
		EXPECT_EQ(0, session_poll(&session, POLLPRI, 0));

		target = target_start(body_spin_on_cpu_1, NULL);
		session_wait_at(&session, &sample, target.pid, spin_loop);
		EXPECT_EQ(1, sample.fixed->cpu);
		target_kill(target);
		ASSERT_TRUE(set_cpu_online(1, false));
	}
	session_finish(&session);
	ASSERT_TRUE(set_cpu_online(1, true));
}

TEST_HARNESS_MAIN
