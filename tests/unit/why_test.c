// SPDX-License-Identifier: GPL-2.0-only
/* Idle points, chains of wakers and findings, on made-up recordings. */
#include <math.h>

#include "profile/attributes.h"
#include "profile/syscalls.h"
#include "report/report.h"
#include "report/why/findings.h"
#include "test.h"
#include "wall.h"

static struct kc_findings findings;

static void end(void)
{
	kc_findings_free(&findings);
	findings = (struct kc_findings){};
	kc_profile_destroy(profile);
}

static const struct kc_finding *first_with(const struct kc_idle_hints *hints)
{
	static const struct kc_finding none = { .cause = KC_CAUSE_IDLE };

	kc_findings_free(&findings);
	findings = (struct kc_findings){};
	CHECK_EQ(kc_find_causes(&findings, profile, hints,
				&(struct kc_error){}),
		 0);
	return findings.ranked.count ? findings.ranked.items[0] : &none;
}

#define CHECK_FIRST(wanted, ms)                                    \
	do {                                                       \
		const struct kc_finding *first = first_with(NULL); \
		CHECK_TEXT(kc_cause_name(first->cause), wanted);   \
		CHECK_EQ(llround(first->weight / MS), ms);         \
	} while (0)

TEST(writers_that_take_turns_are_behind_the_disk)
{
	begin();
	WAIT(9, 4000, "n:main" COND, .goes_on = true);
	for (u32 round = 0; round < 40; round++)
		for (u32 tid = 1, leader = 1 + round % 4; tid <= 4; tid++)
			if (tid == leader)
				SYNC(tid, 100, WORKER "n:write n:log");
			else
				WAIT(tid, 100,
				     WORKER "n:write n:join_group" COND,
				     .waker = leader);
	CHECK_FIRST("disk", 16000);
	CHECK_TEXT(kc_string(profile, kc_finding_object(first_with(NULL))),
		   "/data/wal");
	CHECK_EQ(first_with(NULL)->count, 40);
	CHECK_EQ(findings.causes.idle.weight, 4000 * MS);
	end();
}

TEST(one_condition_is_idle_at_the_top_of_a_loop_and_not_beneath_it)
{
	begin();
	for (int round = 0; round < 10; round++) {
		WAIT(1, 300, WORKER "n:Cond::wait" COND, .waker = 50);
		WAIT(1, 100, WORKER "n:handle n:ask_backend n:Cond::wait" COND,
		     .waker = 2);
		WAIT(2, 300, "n:backend n:Cond::wait" COND, .waker = 1);
		RUN(2, 100, "n:backend n:compress");
	}
	WAIT(1, 300, WORKER "n:Cond::wait" COND, .goes_on = true);
	CHECK_FIRST("cpu", 2000);
	end();
}

#define AWAIT_GIL(id, length, ...)                            \
	WAIT(id, length, "p:run p:serve" COND, ##__VA_ARGS__, \
	     .attributes = { { KC_OBJECT, "GIL 0x10" },       \
			     { KC_ON_LOCK, "GIL 0x10" } })

TEST(gil_is_held_while_its_holder_runs_and_not_while_it_sleeps)
{
	begin();
	AWAIT_GIL(1, 1000, .waker = 2);
	WAIT(2, 600, "p:run p:rest" SLEEP);
	RUN(2, 400, "p:run p:compute");
	CHECK_FIRST("cpu", 1400);
	CHECK_EQ(findings.ranked.count, 1);
	end();
}

TEST(extension_that_blocks_with_the_gil_is_the_cause)
{
	begin();
	AWAIT_GIL(1, 1000, .waker = 2, .holder = 2);
	SYNC(2, 1000, "p:run p:save");
	CHECK_FIRST("disk", 2000);
	end();
}

TEST(specialized_python_call_is_the_same_call_site)
{
	begin();
	SYNC(1, 500, "p:run p:save n:PyObject_Vectorcall n:os_fsync");
	RUN(1, 10, "p:run");
	SYNC(1, 500, "p:run p:save n:os_fsync");
	CHECK_FIRST("disk", 1000);
	end();
}

TEST(helper_of_a_busy_event_loop_is_idle)
{
	begin();
	WAIT(1, 10, "n:main n:uv_run" EPOLL, .waker = 50);
	RUN(1, 1000, "n:main n:uv_run n:render");
	WAIT(2, 1010, "n:helper_main n:uv_cond_wait" COND, .waker = 1);
	CHECK_FIRST("cpu", 1000);
	end();
}

TEST(stack_of_a_finding_ends_where_most_time_is_spent)
{
	begin();
	for (int round = 0; round < 100; round++)
		RUN(1, 10, WORKER "n:compress");
	RUN(1, 10, WORKER "n:compress l:clock_gettime k:cpu_clock_sample");
	CHECK_EQ(kc_finding_stack(profile, first_with(NULL)),
		 stack_of(WORKER "n:compress"));
	end();
}

TEST(saturated_worker_learns_from_its_pool)
{
	begin();
	WAIT(1, 1000,
	     JAVA_WORKER
	     "j:java.util.concurrent.ThreadPoolExecutor.getTask" COND,
	     .goes_on = true);
	WAIT(2, 1000, JAVA_WORKER "j:a.Task.call j:java.lang.Object.wait" COND,
	     .waker = 3);
	SYNC(3, 1000, "j:java.lang.Thread.run j:a.Journal.run");
	CHECK_FIRST("disk", 2000);
	end();
}

TEST(wait_for_an_idle_thread_is_idle)
{
	begin();
	for (int round = 0; round < 10; round++) {
		WAIT(1, 10, WORKER "n:next" COND, .waker = 50);
		WAIT(1, 400, WORKER "n:handle n:long n:request" COND,
		     .waker = 2);
		WAIT(2, 410, "n:main n:aeProcessEvents" EPOLL, .waker = 50);
	}
	CHECK_FIRST("idle", 0);
	end();
}

TEST(lock_is_charged_to_its_holder_unless_that_was_idle)
{
	static const struct {
		const char *holder, *cause;
		u64 ms;
	} cases[] = {
		{ WORKER "n:query" SLEEP, "sleep", 1000 },
		{ WORKER "n:next" COND, "lock", 1000 },
		{ WORKER "n:commit" FSYNC, "disk", 2000 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		begin();
		WAIT(1, 1000, WORKER "n:update" COND, .waker = 2,
		     .attributes = { { KC_ON_LOCK, "row" } });
		WAIT(2, 1000, cases[i].holder, .waker = 50);
		CHECK_FIRST(cases[i].cause, cases[i].ms);
		CHECK(!first_with(NULL)->is_deadlock);
		end();
	}
}

TEST(cycle_of_holders_is_a_deadlock)
{
	begin();
	for (u32 tid = 1; tid <= 2; tid++)
		WAIT(tid, 1000, WORKER "n:transfer" COND, .goes_on = true,
		     .holder = 3 - tid,
		     .attributes = { { KC_ON_LOCK, "account" } });
	CHECK_FIRST("lock", 2000);
	CHECK(first_with(NULL)->is_deadlock);
	end();
}

TEST(retry_loop_is_one_wait_but_a_paced_loop_is_none)
{
	begin();
	for (int round = 0; round < 3; round++) {
		WAIT(1, 500, WORKER "n:tick" SLEEP);
		for (int try = 0; try < 20; try++)
			WAIT(1, 20, WORKER "n:tick n:connect_or_retry" SLEEP);
		WAIT(2, 500, "n:other n:phase n:step" SLEEP);
		WAIT(2, 400, "n:other n:phase n:step" COND, .waker = 50);
	}
	WAIT(1, 500, WORKER "n:tick" SLEEP);
	WAIT(2, 500, "n:other" SLEEP);
	CHECK_FIRST("sleep", 1200);
	CHECK_EQ(first_with(NULL)->count, 3);
	CHECK_EQ(first_with(NULL)->longest, 400 * MS);
	end();
}

TEST(accepted_socket_awaits_a_request_and_connected_one_a_reply)
{
	begin();
	for (int round = 0; round < 5; round++) {
		WAIT(1, 500, WORKER "n:a n:b n:c l:read", .waker = 50,
		     .attributes = { { KC_OBJECT_KIND, KC_OBJECT_ACCEPTED },
				     { KC_OBJECT, "10.0.0.1:5000" } });
		WAIT(1, 200, WORKER "n:a l:read", .waker = 50,
		     .attributes = { { KC_OBJECT_KIND, KC_OBJECT_CONNECTED },
				     { KC_OBJECT, "/run/db.sock" } });
		/* A reader that has sent nothing is waiting for news. */
		WAIT(2, 700, "n:subscriber l:read", .waker = 50,
		     .attributes = { { KC_OBJECT_KIND, KC_OBJECT_CONNECTED },
				     { KC_OBJECT, "10.0.0.2:6379" } });
	}
	CHECK_FIRST("network", 1000);
	CHECK_EQ(findings.ranked.count, 1);
	CHECK_TEXT(kc_string(profile, kc_finding_object(first_with(NULL))),
		   "/run/db.sock");
	end();
}

TEST(hints_outrank_all_other_evidence)
{
	struct kc_idle_hints hints __cleanup(kc_idle_hints_free) = {};

	begin();
	SYNC(1, 1000, "n:archive");
	WAIT(2, 1000, "n:stuck" COND, .goes_on = true);
	CHECK_FIRST("disk", 1000);
	kc_filter_add(&hints.idle, KC_RULE_INCLUDE, "^archive$", NULL);
	CHECK_EQ(first_with(&hints)->cause, KC_CAUSE_IDLE);
	kc_filter_add(&hints.busy, KC_RULE_INCLUDE, "stuck", NULL);
	CHECK_EQ(first_with(&hints)->cause, KC_CAUSE_UNKNOWN);
	end();
}

TEST(run_queue_is_cpu_work_if_the_target_fills_the_cpu_itself)
{
	for (u32 threads = 1; threads <= 3; threads += 2) {
		begin();
		for (u32 slice = 0; slice < 90; slice++)
			for (u32 tid = 1; tid <= threads; tid++)
				WAIT(tid, 10, WORKER "n:work",
				     .state = slice % 3 + 1 == tid ?
						      KC_STATE_ON_CPU :
						      KC_STATE_RUNNABLE);
		CHECK_FIRST(threads > 1 ? "cpu" : "runqueue",
			    threads > 1 ? 2700 : 600);
		end();
	}
}

TEST(run_queue_after_an_idle_timeout_holds_nothing_up)
{
	for (u32 waker = 0; waker <= 50; waker += 50) {
		begin();
		WAIT(1, 500, "n:main n:aeMain" EPOLL, .waker = waker);
		WAIT(1, 500, "n:main n:aeMain" EPOLL, .waker = waker,
		     .state = KC_STATE_RUNNABLE);
		CHECK_FIRST(waker ? "runqueue" : "idle", waker ? 500 : 0);
		end();
	}
}

TEST(operation_behind_a_timeout_is_held_up_but_its_last_wait_is_no_finding)
{
	begin();
	for (int round = 0; round < 3; round++) {
		WAIT(1, 10, WORKER "n:next" COND, .waker = 50);
		WAIT(1, 400, WORKER "n:update n:row n:wait" COND, .waker = 2);
		WAIT(2, 410, "n:flusher n:linger" COND);
		RUN(2, 1, "n:flusher");
		SYNC(2, 1, "n:flusher");
		clocks[1] = clocks[2];
	}
	WAIT(1, 10, WORKER "n:next" COND, .waker = 50);
	WAIT(1, 390, WORKER "n:update n:row n:wait" COND, .goes_on = true);
	CHECK_FIRST("sleep", 1200);
	CHECK_EQ(findings.ranked.count, 1);
	end();
}

TEST(full_pipe_is_followed_through_a_shell_to_its_child)
{
	begin();
	for (u32 child = 10; child < 14; child++) {
		clocks[child] = clocks[2];
		WAIT(1, 250, "n:producer l:write", .waker = 2,
		     .attributes = { { KC_OBJECT_KIND, KC_OBJECT_PIPE },
				     { KC_SYSCALL, "write" } });
		WAIT(2, 250, "n:shell l:wait4", .waker = child);
		WAIT(child, 250, "n:main" SLEEP);
	}
	CHECK_FIRST("sleep", 1000);
	end();
}

TEST(sleeps_of_a_worker_that_serves_a_future_count_singly)
{
	begin();
	for (int round = 0; round < 10; round++) {
		WAIT(1, 150,
		     "j:a.Client.run j:java.util.concurrent.FutureTask.get" COND,
		     .waker = 2);
		WAIT(2, 150, WORKER "n:job" SLEEP);
	}
	CHECK_FIRST("sleep", 1500);
	CHECK_EQ(first_with(NULL)->count, 10);
	CHECK_EQ(first_with(NULL)->longest, 150 * MS);
	end();
}

static bool report_has(const char *text, const struct kc_idle_hints *hints)
{
	KC_BUFFER(report);

	kc_report(&report, kc_find_view("why"),
		  &(struct kc_query){ .profile = profile, .hints = hints },
		  (struct kc_table_style){}, NULL);
	return strstr(kc_buffer_text(&report), text);
}

TEST(share_of_cpu_work_is_that_of_the_function_that_is_named)
{
	begin();
	for (int i = 0; i < 10; i++) {
		RUN(1, 60, "n:main n:deflate l:memcpy");
		RUN(1, 30, "n:main n:deflate l:memset");
		RUN(1, 10, "n:main n:parse");
	}
	CHECK(report_has("90% of it in deflate", NULL));
	end();
}

TEST(report_says_that_a_target_is_stopped_and_that_a_hint_is_unused)
{
	struct kc_idle_hints hints __cleanup(kc_idle_hints_free) = {};

	begin();
	WAIT(1, 1000, "n:main k:get_signal", .goes_on = true);
	CHECK(report_has("The target is stopped", &hints));
	CHECK(!report_has("matched no wait", &hints));
	kc_filter_add(&hints.busy, KC_RULE_INCLUDE, "absent", NULL);
	CHECK(report_has("matched no wait", &hints));
	end();
}

TEST(short_threads_are_measured_by_their_lives_and_named_after_their_exec)
{
	u32 set;

	begin();
	WAIT(9, 4000, "n:main" COND, .goes_on = true);
	RUN(1, 1, "n:fork");
	set = kc_with_text(profile, 0, KC_STATE, KC_STATE_ON_CPU);
	kc_profile_add(
		profile,
		&(struct kc_profile_sample){
			.key = { 0,
				 kc_intern_thread(profile, PID, 1, "xz", "xz"),
				 stack_of("n:compress"), set },
			.time = START + 1001 * MS,
			.weight = 1000 * MS });
	CHECK(report_has("1 thread (xz) spends 100% of its time on CPU work",
			 NULL));
	end();
}

TEST(time_in_a_pause_has_the_pause_as_its_cause)
{
	u32 set;

	begin();
	RUN(1, 200, "j:a.Server.handle");
	WAIT(1, 800, "j:a.Server.handle n:SafepointSynchronize::block" COND,
	     .waker = 3);
	WAIT(2, 1000, "j:java.util.concurrent.ThreadPoolExecutor.getTask" COND,
	     .goes_on = true);
	WAIT(3, 200, "n:VMThread::loop" COND, .waker = 1);
	RUN(3, 800, "n:VMThread::loop n:mark");
	set = kc_with_text(profile, 0, KC_OBJECT, "Allocation Failure");
	kc_profile_add(
		profile,
		&(struct kc_profile_sample){
			.key = { kc_intern_event(profile, KC_PAUSE_EVENT,
						 KC_WEIGHT_NANOSECONDS,
						 KC_TALLY_WEIGHT, 1),
				 thread_of(3), 0,
				 kc_with_text(profile, set, KC_PAUSE_KIND,
					      KC_PAUSE_GC) },
			.time = START + 200 * MS,
			.duration = 800 * MS,
			.weight = 800 * MS });
	CHECK_FIRST("gc", 1600);
	CHECK_TEXT(kc_string(profile, kc_finding_object(first_with(NULL))),
		   "Allocation Failure");
	end();
}

/* Whatever the wakers, cycles included, and however the spans overlap. */
TEST(all_time_is_explained_once)
{
	static const char *const stacks[] = {
		WORKER "n:next" COND,	WORKER "n:a n:b" COND,
		WORKER "n:a n:c" SLEEP, WORKER "n:a" FSYNC,
		"n:main" EPOLL,		"k:schedule",
	};

	for (int round = 0; round < 100; round++) {
		struct kc_query query = {};
		double total = 0;
		KC_BUFFER(text);

		begin();
		for (int i = 0; i < 200; i++) {
			struct step step = {
				.tid = 1 + test_below(6),
				.ms = 1 + test_below(test_below(2) ? 15 : 400),
				.frames =
					stacks[test_below(ARRAY_SIZE(stacks))],
				.state = kc_span_states[test_below(
					KC_SPAN_STATES)],
				.waker = test_below(8),
				.goes_on = !test_below(4),
				.attributes = { { test_below(4) ? NULL :
								  KC_ON_LOCK,
						  "a" } },
			};

			total += step.ms * MS;
			take(step);
			clocks[step.tid] -=
				test_below(8) ? 0 :
						test_below(clocks[step.tid]);
		}
		first_with(NULL);
		CHECK(fabs(findings.causes.busy + findings.causes.idle.weight -
			   total) < MS);
		query.profile = profile;
		CHECK_EQ(kc_report(&text, kc_find_view("why"), &query,
				   (struct kc_table_style){ .json = round % 2,
							    .width = round },
				   NULL),
			 0);
		end();
	}
}
