// SPDX-License-Identifier: GPL-2.0-only
/* What a sample holds of its thread's user half. */
#include <sys/auxv.h>
#include <sys/prctl.h>

#include "lib/selftest.h"

#define AREA (256 * KIB)

/* Starts a session on a target, lets it go on, and samples its spinner. */
static void sample_spinner(struct session *session, struct target target,
			   struct sample *sample)
{
	session_watch(session, target.pid, KC_TARGET_CHILDREN);
	target_resume(target);
	session_wait_at(session, sample, target_tid(target), spin_loop);
}

static uint64_t start_stack_of(pid_t pid)
{
	char text[1024] = "";
	const char *field = text;
	int fd;

	snprintf(text, sizeof(text), "/proc/%d/stat", pid);
	fd = open(text, O_RDONLY);
	CHECK(read(fd, text, sizeof(text) - 1) > 0 && !close(fd));
	for (int i = 1; i < 28; i++)
		field = strchr(field, ' ') + 1;
	return strtoull(field, NULL, 10);
}

/* Whether the sample has all from sp to @top, but for absent pages. */
static bool reaches(const struct sample *sample, uint64_t top)
{
	return !sample->flags && sample->nr_stack_runs &&
	       sample->runs[0]->address >= sample_sp(sample) - RED_ZONE &&
	       sample->runs[0]->address <= sample_sp(sample) &&
	       run_end(sample->runs[sample->nr_stack_runs - 1]) == top;
}

static bool run_is(const struct kc_user_memory *run, const unsigned char *from,
		   const unsigned char *to)
{
	return run && run->address == (uintptr_t)from &&
	       run_end(run) == (uintptr_t)to && run_has_pattern(run);
}

TEST(registers_and_identity)
{
	unsigned char *sp = pattern_map(AREA) + AREA / 2;
	uint64_t before = now();
	struct session session;
	struct target target;
	struct sample sample;

	prctl(PR_SET_NAME, "a-longer-name");
	prctl(PR_SET_NAME, "short");
	target = target_start(body_spin, sp);
	session_watch(&session, target.pid, 0);
	do
		session_wait_at(&session, &sample, target.pid, spin_loop);
	while (sample.fixed->context != KC_CONTEXT_USER);

	EXPECT_EQ(target.pid, sample.fixed->pid);
	EXPECT_STREQ("short", sample.fixed->comm);
	EXPECT_LT(before, sample.fixed->header.time);
	EXPECT_GT(now(), sample.fixed->header.time);
	EXPECT_EQ(0, sample.kernel_frames);
	ASSERT_EQ(NATIVE_ABI, sample.regs->abi);
	for (uintptr_t i = 0; i < NR_REGS; i++)
		EXPECT_EQ(i == SP_REG ? (uintptr_t)sp : 0x100 + i,
			  sample.regs->reg[i]);
}

TEST(pointer_auth_mask_covers_signatures)
{
	struct session session;

	session_open(&session);
#ifdef __aarch64__
	if (getauxval(AT_HWCAP) & HWCAP_PACA) {
		uint64_t seen = 0;

		for (uint64_t address = 4096; address < 4096 + 256; address++) {
			register uint64_t lr __asm__("x30") = address;

			__asm__("paciaz" : "+r"(lr));
			seen |= lr ^ address;
		}
		EXPECT_EQ(seen, session.info.pointer_auth_mask);
		return;
	}
#endif
	EXPECT_EQ(0, session.info.pointer_auth_mask);
}

TEST(main_stack_runs_to_its_start)
{
	struct target target = target_start(body_spin, NULL);
	struct session session;
	struct sample sample;

	sample_spinner(&session, target, &sample);
	EXPECT_TRUE(reaches(&sample, start_stack_of(target.pid) + STACK_SLACK));
}

TEST(unknown_stack_is_foreign)
{
	unsigned char *from = pattern_map(AREA) + 8 * KIB - RED_ZONE;
	struct session session;
	struct sample sample;

	sample_spinner(&session, target_start(body_spin, from + RED_ZONE),
		       &sample);
	EXPECT_EQ(KC_SAMPLE_FOREIGN_STACK, sample.flags);
	ASSERT_EQ(1, sample.nr_runs);
	EXPECT_TRUE(
		run_is(sample.runs[0], from, from + KC_FOREIGN_STACK_BYTES));
}

TEST(collector_sets_the_stack)
{
	unsigned char *sp = pattern_map(AREA) + 8 * KIB;
	struct target target = target_start(body_spin, sp);
	struct session session;
	struct sample sample;

	session_watch(&session, target.pid, 0);
	ASSERT_EQ(0, session_set_stack(&session, target.pid, sp, sp + 70001));
	session_wait_at(&session, &sample, target.pid, spin_loop);
	EXPECT_EQ(0, sample.flags);
	EXPECT_TRUE(run_is(sample.runs[0], sp - RED_ZONE, sp + 70001));

	ASSERT_EQ(0, session_set_stack(&session, target.pid, NULL, sp + 8));
	session_wait_at(&session, &sample, target.pid, spin_loop);
	EXPECT_TRUE(run_is(sample.runs[0], sp - RED_ZONE, sp + 8));

	ASSERT_EQ(0, session_set_stack(&session, target.pid, sp + 1, sp + 99));
	session_wait_at(&session, &sample, target.pid, spin_loop);
	EXPECT_EQ(KC_SAMPLE_FOREIGN_STACK, sample.flags);

	/* A top within the known stack keeps its bottom. */
	ASSERT_EQ(0, session_set_stack(&session, target.pid, NULL, sp + 50));
	session_wait_at(&session, &sample, target.pid, spin_loop);
	EXPECT_EQ(KC_SAMPLE_FOREIGN_STACK, sample.flags);

	ASSERT_EQ(0, session_set_stack(&session, target.pid, NULL, sp - 1));
	session_wait_at(&session, &sample, target.pid, spin_loop);
	EXPECT_EQ(KC_SAMPLE_FOREIGN_STACK, sample.flags);

	/* The assumed bottom is not arbitrarily far down. */
	ASSERT_EQ(0, session_set_stack(&session, target.pid, NULL,
				       sp + 1025 * MIB));
	session_wait_at(&session, &sample, target.pid, spin_loop);
	EXPECT_EQ(KC_SAMPLE_FOREIGN_STACK, sample.flags);
}

TEST(long_stack_is_truncated)
{
	unsigned char *from = pattern_map(AREA) + 8 * KIB - RED_ZONE;
	struct target target = target_start(body_spin, from + RED_ZONE);
	size_t limit = DEFAULT_CONFIG.stack_bytes;
	struct session session;
	struct sample sample;

	session_watch(&session, target.pid, 0);
	for (size_t excess = 0; excess < 2; excess++) {
		ASSERT_EQ(0, session_set_stack(&session, target.pid, NULL,
					       from + limit + excess));
		session_wait_at(&session, &sample, target.pid, spin_loop);
		EXPECT_EQ(excess ? KC_SAMPLE_STACK_CUT : 0, sample.flags);
		EXPECT_TRUE(run_is(sample.runs[0], from, from + limit));
	}
}

TEST(absent_pages_are_gaps)
{
	size_t page = page_size();
	unsigned char *area = pattern_map(8 * page);
	struct kc_config config = DEFAULT_CONFIG;
	struct session session;
	struct target target;
	struct sample sample;

	ASSERT_EQ(0, madvise(area, page, MADV_DONTNEED));
	ASSERT_EQ(0, madvise(area + 2 * page, 2 * page, MADV_DONTNEED));
	ASSERT_EQ(0, madvise(area + 6 * page, page, MADV_DONTFORK));
	target = target_start(body_spin, area + page + 16);

	config.stack_bytes = 8 * page;
	session_run(&session, config, timer_event(MSEC), target.pid, 0);
	ASSERT_EQ(0, session_set_stack(&session, target.pid, area,
				       area + 7 * page + 5));
	session_wait_at(&session, &sample, target.pid, spin_loop);
	EXPECT_EQ(0, sample.flags);
	ASSERT_EQ(3, sample.nr_runs);
	EXPECT_TRUE(run_is(sample.runs[0], area + page + (RED_ZONE ? 0 : 16),
			   area + 2 * page));
	EXPECT_TRUE(run_is(sample.runs[1], area + 4 * page, area + 6 * page));
	EXPECT_TRUE(
		run_is(sample.runs[2], area + 7 * page, area + 7 * page + 5));
}

/*
 * mprotect() gives resident pages the same entries as NUMA balancing does. The
 * stack begins in a huge page, where the kernel grants one, and goes on through
 * small pages, of which one is left accessible.
 */
TEST(protnone_pages_are_read_on_numa)
{
	size_t page = page_size(), huge = huge_page_size();
	unsigned char *area = pattern_map_huge(huge + 3 * page);
	unsigned char *from = area + huge - 2 * page + 40;
	unsigned char *top = area + huge + 3 * page - 3;
	struct session session;
	struct target target;
	struct sample sample;

	ASSERT_EQ(0, mprotect(area, huge + page, PROT_NONE));
	ASSERT_EQ(0, mprotect(area + huge + 2 * page, page, PROT_NONE));
	target = target_start(body_spin, from + RED_ZONE);
	session_watch(&session, target.pid, 0);
	ASSERT_EQ(0, session_set_stack(&session, target.pid, area, top));
	session_wait_at(&session, &sample, target.pid, spin_loop);

	ASSERT_EQ(1, sample.nr_runs);
	if (!can_balance_numa()) {
		from = area + huge + page;
		top = from + page;
	}
	EXPECT_TRUE(run_is(sample.runs[0], from, top));
}

TEST(side_reads_follow_the_stack)
{
	unsigned char *area = pattern_map(2 * page_size());
	unsigned char *edge = area + page_size();
	struct kc_thread_spec spec = {
		.flags = KC_THREAD_SIDE_READS,
		.side = { { (uintptr_t)area + 3, 13 },
			  { (uintptr_t)area, 0 },
			  { 1ULL << 63, 8 },
			  { (uintptr_t)edge - 100, KC_MAX_SIDE_BYTES } },
	};
	const struct kc_user_memory **side;
	struct session session;
	struct sample sample;

	ASSERT_EQ(0, madvise(edge, page_size(), MADV_DONTNEED));
	spec.tid = target_start(body_spin, NULL).pid;
	session_watch(&session, spec.tid, 0);
	ASSERT_EQ(0, session_request(&session, KC_IOC_SET_THREAD, &spec));
	/* Setting the one leaves the other alone. */
	ASSERT_EQ(0, session_set_stack(&session, spec.tid, NULL, NULL));
	session_wait_at(&session, &sample, spec.tid, spin_loop);

	EXPECT_TRUE(reaches(&sample, start_stack_of(spec.tid) + STACK_SLACK));
	ASSERT_EQ(sample.nr_stack_runs + 2, sample.nr_runs);
	side = sample.runs + sample.nr_stack_runs;
	EXPECT_TRUE(run_is(side[0], area + 3, area + 16));
	EXPECT_TRUE(run_is(side[1], edge - 100, edge));
}

static int spin_in_place(void *box)
{
	((struct mailbox *)box)->tid = own_tid();
	spin_at(__builtin_frame_address(0));
}

static void clone_on_address(struct mailbox *box, int (*body)(void *))
{
	CHECK(clone(body, box->address, CLONE_VM | CLONE_THREAD | CLONE_SIGHAND,
		    box) > 0);
	body_sleep(box);
}

static void body_clone_now(struct mailbox *box)
{
	clone_on_address(box, spin_in_place);
}

static void body_clone_later(struct mailbox *box)
{
	target_pause(box);
	body_clone_now(box);
}

/* The top that follows from glibc's clone() with this stack. */
static uint64_t clone_top(const unsigned char *stack)
{
	return (uintptr_t)stack + STACK_SLACK - (RED_ZONE ? 16 : 0);
}

TEST(new_thread_starts_at_its_sp)
{
	unsigned char *stack = pattern_map(AREA) + AREA / 2;
	struct session session;
	struct sample sample;

	sample_spinner(&session, target_start(body_clone_later, stack),
		       &sample);
	EXPECT_TRUE(reaches(&sample, clone_top(stack)));
}

TEST(old_bare_thread_is_foreign)
{
	struct target target =
		target_start(body_clone_now, pattern_map(AREA) + AREA / 2);
	struct session session;
	struct sample sample;

	target_tid(target);
	sample_spinner(&session, target, &sample);
	EXPECT_EQ(KC_SAMPLE_FOREIGN_STACK, sample.flags);
}

static void *thread_report_pointer(void *data)
{
	struct mailbox *box = data;

#ifdef __x86_64__
	/* Before gcc 11, the builtin does not exist for x86. */
	__asm__("mov %%fs:0, %0" : "=r"(box->address));
#else
	box->address = __builtin_thread_pointer();
#endif
	/* The saved sp is from the last entry into the kernel: this one. */
	spin_in_place(box);
	return NULL;
}

static void body_pthread(struct mailbox *box)
{
	start_thread(thread_report_pointer, box);
	body_sleep(box);
}

TEST(old_pthread_runs_to_its_thread_pointer)
{
	struct target target = target_start(body_pthread, NULL);
	struct session session;
	struct sample sample;

	target_tid(target);
	sample_spinner(&session, target, &sample);
	EXPECT_TRUE(reaches(&sample, (uintptr_t)target.box->address));
}

static int fork_and_spin(void *box)
{
	if (!fork_child())
		spin_in_place(box);
	body_sleep(box);
}

static void body_fork_from_thread(struct mailbox *box)
{
	target_pause(box);
	clone_on_address(box, fork_and_spin);
}

static int vfork_and_spin(void *box)
{
	/* NOLINTBEGIN: this child never returns, and disturbs nothing. */
	if (!vfork()) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		spin_in_place(box);
	}
	/* NOLINTEND */
	return 0;
}

static void body_vfork_from_thread(struct mailbox *box)
{
	target_pause(box);
	clone_on_address(box, vfork_and_spin);
}

TEST(child_inherits_the_forking_threads_stack)
{
	target_body *bodies[] = { body_fork_from_thread,
				  body_vfork_from_thread };
	unsigned char *stack = pattern_map(AREA) + AREA / 2;
	struct session session;
	struct sample sample;

	for (size_t i = 0; i < LENGTH(bodies); i++) {
		struct target target = target_start(bodies[i], stack);

		sample_spinner(&session, target, &sample);
		EXPECT_EQ(sample.fixed->tid, sample.fixed->pid);
		EXPECT_TRUE(reaches(&sample, clone_top(stack)));
		session_close(&session);
		target_kill(target);
	}
}

static void body_exec(struct mailbox *box)
{
	target_pause(box);
	exec_spinner();
}

TEST(exec_forgets_the_description)
{
	struct target target = target_start(body_exec, NULL);
	struct kc_thread_spec spec = {
		.tid = target.pid,
		.flags = KC_THREAD_STACK | KC_THREAD_SIDE_READS,
		.stack_top = 1 * MIB,
		.side = { { (uintptr_t)spin_loop, 1 } },
	};
	struct session session;
	struct sample sample;

	session_watch(&session, target.pid, 0);
	ASSERT_EQ(0, session_request(&session, KC_IOC_SET_THREAD, &spec));
	target_resume(target);
	session_wait_at(&session, &sample, target.pid, spin_loop);
	EXPECT_TRUE(reaches(&sample, start_stack_of(target.pid) + STACK_SLACK));
	EXPECT_EQ(sample.nr_stack_runs, sample.nr_runs);
}

static void body_compat(struct mailbox *box)
{
	exec_compat_spinner();
}

TEST(compat_task_has_its_own_registers)
{
	struct target target = target_start(body_compat, NULL);
	struct session session;
	struct sample sample;

	session_watch(&session, target.pid, 0);
	session_wait_at(&session, &sample, target.pid, (void *)COMPAT_PC);
	EXPECT_EQ(RED_ZONE ? KC_REGS_I386 : KC_REGS_ARM32, sample.regs->abi);
	EXPECT_EQ(COMPAT_MARK, sample.regs->reg[0]);
	EXPECT_EQ(start_stack_of(target.pid), sample_sp(&sample));
	EXPECT_TRUE(reaches(&sample, sample_sp(&sample) + STACK_SLACK));
}

static struct mailbox *signal_box;

/* A second signal, so that there are two frames to choose from. */
static void on_signal(int number, siginfo_t *info, void *data)
{
	const mcontext_t *context = &((ucontext_t *)data)->uc_mcontext;

	if (number == SIGUSR2)
		spin_in_place(signal_box);
#ifdef __x86_64__
	signal_box->address = (void *)context->gregs[REG_RSP];
#else
	signal_box->address = (void *)context->sp;
#endif
	raise(SIGUSR2);
}

static void body_signal(struct mailbox *box)
{
	stack_t stack = { .ss_sp = box->address, .ss_size = 64 * KIB };
	struct sigaction action = {
		.sa_sigaction = on_signal,
		.sa_flags = SA_SIGINFO | SA_ONSTACK,
	};

	signal_box = box;
	CHECK(!sigaltstack(&stack, NULL));
	CHECK(!sigaction(SIGUSR1, &action, NULL));
	CHECK(!sigaction(SIGUSR2, &action, NULL));
	raise(SIGUSR1);
}

TEST(interrupted_stack_follows_the_signal_stack)
{
	unsigned char *area = pattern_map(AREA);
	struct target target = target_start(body_signal, area);
	struct session session;
	struct sample sample;
	uint64_t sp;

	sample_spinner(&session, target, &sample);
	sp = (uintptr_t)target.box->address;
	EXPECT_TRUE(reaches(&sample, start_stack_of(target.pid) + STACK_SLACK));
	ASSERT_LE(2, sample.nr_stack_runs);
	EXPECT_EQ((uintptr_t)area + 64 * KIB, run_end(sample.runs[0]));
	EXPECT_LE(sp - RED_ZONE, sample.runs[1]->address);
	EXPECT_GE(sp, sample.runs[1]->address);
}

TEST_HARNESS_MAIN
