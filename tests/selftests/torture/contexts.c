// SPDX-License-Identifier: GPL-2.0-only
/* Samples in awkward contexts. */
#include <errno.h>
#include <fcntl.h>
#include <linux/hw_breakpoint.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "torture.h"

static const struct timespec short_nap = { .tv_nsec = 200 * USEC };

/* The reader sleeps in poll, and each sample must wake it. */
void wakeups_from_the_scheduler(struct round *round)
{
	round_spawn(round, body_ping_pong);
	pin_to_cpu(round_random(round, 2));
	round_profile(round, SEC);
}

static const uint64_t wild_addresses[] = {
	0,
	1,
	0x7fffffffeff8, /* the ends of user space */
	0x7ffffffffff8,
	0xfffffffffff8,
	0x800000000100, /* not canonical */
	0x4141414141414141,
	0x8000000000000000,
	0xffff800000001000, /* the kernel's */
	0xffffffff81000100,
	0xffffffffff600100,
	0xfffffffffffffff8,
};

/* Also the pattern with a tag, and the address of a kernel variable. */
static uint64_t wild_address(struct round *round, size_t index)
{
	if (index < LENGTH(wild_addresses))
		return wild_addresses[index];
	if (index == LENGTH(wild_addresses))
		return (uintptr_t)round->area + 4096 + (0x5aULL << 56);
	return kernel_address("_stext") + 4096;
}

#define NR_WILD (LENGTH(wild_addresses) + 2)

uint64_t random_wild_address(struct round *round)
{
	return wild_address(round, round_random(round, NR_WILD));
}

/* Half of the time that stack is also said to be its signal stack. */
static void body_wild(struct mailbox *box)
{
	target_pause(box);
	if (box->tid & 1) {
		stack_t stack = { .ss_sp = (char *)box->address - 64,
				  .ss_size = box->tid & 4 ? SIZE_MAX / 2 :
							    64 * KIB };

		sigaltstack(&stack, NULL);
	}
	if (box->tid & 2)
		nap_at(box->address, &short_nap);
	spin_at(box->address);
}

static void describe_wildly(struct round *round, struct session *session,
			    pid_t tid)
{
	struct kc_thread_spec spec = {
		.tid = tid,
		.flags = KC_THREAD_STACK | KC_THREAD_SIDE_READS,
		.stack_bottom = round_random(round, 2),
		.stack_top = random_wild_address(round) | 1,
	};

	for (size_t i = 0; i < KC_MAX_SIDE_READS; i++) {
		spec.side[i].address = random_wild_address(round);
		spec.side[i].length =
			round_random(round, KC_MAX_SIDE_BYTES + 1);
	}
	CHECK(!session_request(session, KC_IOC_SET_THREAD, &spec));
}

void wild_stack_pointers(struct round *round)
{
	struct session session;

	for (size_t i = 0; i < NR_WILD; i++) {
		struct target target = round_spawn(round, body_wild);

		target.box->address = (void *)wild_address(round, i);
		target.box->tid = round_random(round, 8);
		target_resume(target);
	}
	round_start(round, &session, DEFAULT_CONFIG);
	round_read(round, &session, SEC);
	for (size_t i = 0; i < NR_WILD; i++)
		describe_wildly(round, &session, round->crowd[i].pid);
	round_read(round, &session, SEC);
	round_end(&session);
}

#ifdef __aarch64__
/* The module reads without a tag, so each of its reads here is a mismatch. */
static void body_tagged(struct mailbox *box)
{
	char *area = box->address, *tagged = area + (5ULL << 56);
	unsigned long mode;

	target_pause(box);
	mode = box->tid & 1 ? PR_MTE_TCF_SYNC : PR_MTE_TCF_ASYNC;
	CHECK(!mprotect(area, AREA_BYTES, PROT_READ | PROT_WRITE | PROT_MTE));
	for (size_t at = 0; at < AREA_BYTES; at += 16)
		set_tag(tagged + at);
	CHECK(!prctl(PR_SET_TAGGED_ADDR_CTRL, PR_TAGGED_ADDR_ENABLE | mode, 0,
		     0, 0));
	if (box->tid & 2)
		nap_at(tagged + AREA_BYTES / 2, &short_nap);
	spin_at(tagged + AREA_BYTES / 2);
}

/* A tag fault that was charged to a target would end it with SIGSEGV. */
void tagged_stacks(struct round *round)
{
	if (!(getauxval(AT_HWCAP2) & HWCAP2_MTE))
		round_skip();
	for (int kind = 0; kind < 4; kind++) {
		struct target target = round_spawn(round, body_tagged);

		target.box->tid = kind;
		target_resume(target);
	}
	round_profile(round, 2 * SEC);
}
#else
void tagged_stacks(struct round *round)
{
	round_skip();
}
#endif

static void body_own_mark(struct mailbox *box)
{
	memset(box->address, getpid(), AREA_BYTES);
	pin_to_cpu(0);
	nap_at((char *)box->address + AREA_BYTES / 2, &short_nap);
}

void same_address_two_processes(struct round *round)
{
	uint64_t sp = (uintptr_t)round->area + AREA_BYTES / 2;
	uint64_t end = now() + SEC;
	struct session session;
	struct sample sample;

	round_spawn(round, body_own_mark);
	round_spawn(round, body_own_mark);
	round_start(round, &session, DEFAULT_CONFIG);
	while (now() < end) {
		if (!session_next(&session, &sample) || !sample.nr_runs ||
		    sample_sp(&sample) != sp)
			continue;
		for (size_t i = 0; i < sample.runs[0]->length; i += 61)
			CHECK(sample.runs[0]->bytes[i] ==
			      (uint8_t)sample.fixed->pid);
	}
	round_end(&session);
}

static void add_if_possible(struct round *round, struct kc_event_spec spec)
{
	struct session session;

	session_prepare(&session, DEFAULT_CONFIG);
	if (session_add_event(&session, spec))
		round_skip();
	session_close(&session);
	round->events[round->nr_events++] = spec;
}

/* Only the module's own copy reads the watched byte: each hit is nested. */
void nested_writers(struct round *round)
{
	struct kc_config config = DEFAULT_CONFIG;
	uint64_t deadline = now() + HANG_TIMEOUT;
	struct kc_event_stats *nested;
	struct session session;

	round->events[round->nr_events++] = timer_event(MSEC);
	add_if_possible(round, nesting_event(round));
	nested = &session.stats.events[round->nr_events - 1];
	round_spawn(round, body_pattern);
	config.ring_bytes = 32 * KIB;
	round_start(round, &session, config);
	do {
		CHECK(now() < deadline);
		round_read(round, &session, 200 * MSEC);
		session_stats(&session);
	} while (nested->taken < 20);
	round_end(&session);
	CHECK(!nested->delivered && nested->lost == nested->taken);
}

/* Each lands an NMI in our own code, under whichever lock that holds. */
void breakpoints_in_the_module(struct round *round)
{
	static const char *const functions[] = {
		"kc_capture\t[kcollect]",
		"kc_ring_commit\t[kcollect]",
		"kc_waker_kick\t[kcollect]",
		"kc_throttle_charge\t[kcollect]",
		"kc_threads_on_new_task\t[kcollect]",
		"kc_arch_copy_user\t[kcollect]",
		"__task_pid_nr_ns",
		"irq_work_queue",
	};

	for (int i = 0; i < 2; i++) {
		struct kc_event_spec spec = breakpoint_event(kernel_address(
			functions[round_random(round, LENGTH(functions))]));

		CHECK(spec.config[1]);
		spec.breakpoint_type = HW_BREAKPOINT_X;
		spec.config[2] = sizeof(long);
		add_if_possible(round, spec);
	}
	round_spawn_load(round);
	round_profile(round, SEC);
}

/* What a sample itself calls, or what runs under the locks that it meets. */
void probes_on_our_own_paths(struct round *round)
{
	static const char *const functions[] = {
		"_raw_spin_lock_irqsave", "irq_work_queue",
		"ktime_get_mono_fast_ns", "copy_from_kernel_nofault",
		"copy_from_user_nmi",	  "unwind_next_frame",
		"stack_trace_save",	  "__task_pid_nr_ns",
		"hrtimer_interrupt",	  "prandom_u32_state",
	};
	static const char *const tracepoints[] = {
		"sched/sched_switch",
		"sched/sched_stat_runtime",
		"timer/hrtimer_expire_entry",
		"irq/softirq_entry",
		"kmem/kfree",
	};
	struct session session;

	session_prepare(&session, DEFAULT_CONFIG);
	for (int i = 0; i < 2 && round->nr_events < KC_MAX_EVENTS - 1; i++) {
		struct kc_event_spec spec = kprobe_event(
			functions[round_random(round, LENGTH(functions))], 50);
		int err = session_add_event(&session, spec);

		CHECK(!err || err == ESRCH || err == EOPNOTSUPP);
		if (!err)
			round->events[round->nr_events++] = spec;
	}
	session_close(&session);
	round->events[round->nr_events++] = tracepoint_event(
		tracepoints[round_random(round, LENGTH(tracepoints))], 2);
	round_spawn_load(round);
	round_profile(round, SEC);
}

/* Kernel threads, idle CPUs and the reader; a cgroup that is left and gone. */
void whole_machine(struct round *round)
{
	const char *path = CGROUPS "/torture";
	struct session sessions[2];
	int cgroup;

	CHECK(!mkdir(path, 0700));
	cgroup = open(path, O_RDONLY);
	round->events[round->nr_events++] = kprobe_event("complete", 1);
	round_spawn(round, body_thread_storm);
	round_spawn(round, body_memory_storm);
	for (int i = 0; i < 2; i++) {
		round_prepare(round, &sessions[i], DEFAULT_CONFIG);
		CHECK(!session_add_kind(&sessions[i],
					i ? KC_TARGET_CGROUP : KC_TARGET_ALL,
					i ? cgroup : 0));
		CHECK(!session_request(&sessions[i], KC_IOC_START, NULL));
	}
	round_spawn(round, body_exec_storm);
	for (int i = 0; i < 8; i++) {
		move_to_cgroup(i & 2 ? CGROUPS : path, round->crowd[i % 2].pid);
		round_read(round, &sessions[i % 2], 100 * MSEC);
	}
	/*
	 * The last steps of a CPU are sampled too, and the stop is without it.
	 */
	CHECK(set_cpu_online(1, false));
	round_disperse(round);
	CHECK(!close(cgroup));
	AWAIT(!rmdir(path));
	for (int i = 0; i < 2; i++) {
		round_read(round, &sessions[i], 100 * MSEC);
		round_end(&sessions[i]);
	}
	CHECK(set_cpu_online(1, true));
}

static void body_preemptor(struct mailbox *box)
{
	struct sched_param priority = { .sched_priority = 60 };

	CHECK(!sched_setscheduler(0, SCHED_FIFO, &priority));
	for (;;)
		pause_for(2 * MSEC);
}

void preempted_probes(struct round *round)
{
	/* Where the kernel has the choice. */
	write_file("/sys/kernel/debug/sched/preempt", "full");
	round_spawn_load(round);
	round_spawn(round, body_exec_storm);
	round_spawn(round, body_preemptor);
	round_spawn(round, body_preemptor);
	round_profile(round, 2 * SEC);
}
