// SPDX-License-Identifier: GPL-2.0-only
/* Where operations begin and end, and their parts, on made-up recordings. */
#include <math.h>

#include "profile/syscalls.h"
#include "report/report.h"
#include "report/slow/breakdown.h"
#include "report/slow/groups.h"
#include "test.h"
#include "wall.h"

#define CLIENT 50 /* the tid of the thread that sends requests */
#define POLL "n:main n:aeMain" EPOLL
#define SERVE "n:main n:aeMain n:serve "
#define TAKE WORKER "n:take" COND
#define TASK WORKER "n:run_task n:compute"

static struct kc_operations found;
static const char *function; /* of --op */

static void begin_slow(void)
{
	begin();
	slow_ms = 100;
	function = NULL;
	found = (struct kc_operations){};
}

static void find(void)
{
	CHECK_EQ(kc_operations_find(&found, profile, 0, function, NULL,
				    &(struct kc_error){}),
		 0);
}

static void end(void)
{
	kc_operations_free(&found);
	kc_profile_destroy(profile);
}

static u64 ms_of(const struct kc_operation_list *list, size_t index)
{
	return index < list->count ?
		       kc_operation_length(&list->items[index]) / MS :
		       0;
}

/* Takes @step as a sample on a CPU, once a period for @ms. */
static void run_for(u64 ms, struct step step)
{
	step.state = KC_STATE_ON_CPU;
	step.ms = 10;
	for (; ms; ms -= step.ms)
		take(step);
}

#define RUN_FOR(id, ms, stack, ...) \
	run_for(ms, (struct step){  \
			    .tid = (id), .frames = (stack), ##__VA_ARGS__ })

/* Quick requests, each of which is read and answered as @calls says. */
static void light_load(u32 tid, const char *idle, u8 calls)
{
	for (int i = 0; i < 5; i++) {
		WAIT(tid, 50, idle, .waker = CLIENT, .reads = calls,
		     .writes = calls);
		clocks[tid] += MS;
	}
}

TEST(operation_runs_from_idle_point_to_idle_point)
{
	struct kc_breakdown breakdown;

	begin_slow();
	light_load(1, POLL, 0);
	RUN_FOR(1, 40, SERVE "n:parse");
	SYNC(1, 80, SERVE "n:commit");
	light_load(1, POLL, 0);
	find();

	CHECK_EQ(found.slow.count, 1);
	CHECK_EQ(found.busy.count, 0);
	CHECK_EQ(ms_of(&found.slow, 0), 121);
	CHECK(!found.slow.items[0].is_truncated);
	breakdown = kc_breakdown_of(&found, &found.slow.items[0]);
	CHECK_EQ(breakdown.parts.count, 2);
	CHECK_EQ(breakdown.parts.items[0]->cause, KC_CAUSE_DISK);
	CHECK_EQ(llround(breakdown.parts.items[0]->weight / MS), 80);
	CHECK_EQ(breakdown.parts.items[1]->cause, KC_CAUSE_CPU);
	kc_breakdown_free(&breakdown);
	end();
}

TEST(unsampled_sleeps_may_be_visits_to_the_idle_point)
{
	begin_slow();
	light_load(1, POLL, 0);
	RUN_FOR(1, 60, SERVE "n:parse");
	RUN_FOR(1, 10, SERVE "n:parse", .slept = true);
	RUN_FOR(1, 60, SERVE "n:parse");
	light_load(1, POLL, 0);
	find();

	CHECK_EQ(found.slow.count, 0);
	CHECK_EQ(ms_of(&found.busy, 0), 131);
	end();
}

TEST(thread_that_reads_each_request_may_sleep_within_one)
{
	begin_slow();
	light_load(1, POLL, 1);
	RUN_FOR(1, 130, SERVE "n:parse", .slept = true);
	light_load(1, POLL, 1);
	find();

	CHECK_EQ(found.slow.count, 1);
	end();
}

TEST(saturated_thread_shows_its_requests_by_its_calls)
{
	begin_slow();
	for (int i = 0; i < 5; i++)
		WAIT(1, 50, WORKER "l:read", .waker = CLIENT, .reads = 1,
		     .writes = 1,
		     .attributes = { { KC_OBJECT_KIND, KC_OBJECT_ACCEPTED } });
	RUN_FOR(1, 300, SERVE "n:get", .reads = 2, .writes = 2);
	/* This one reads a file all the time, but answers only at its end. */
	RUN_FOR(1, 140, SERVE "n:scan", .reads = 2);
	RUN_FOR(1, 300, SERVE "n:get", .reads = 2, .writes = 2);
	find();

	CHECK_EQ(found.slow.count, 1);
	CHECK_EQ(ms_of(&found.slow, 0), 150);
	CHECK_EQ(found.busy.count, 2);
	end();
}

TEST(event_loop_may_read_many_requests_before_it_answers)
{
	begin_slow();
	light_load(1, POLL, 1);
	RUN_FOR(1, 150, SERVE "n:get", .reads = 2);
	light_load(1, POLL, 1);
	find();

	CHECK_EQ(found.slow.count, 0);
	CHECK_EQ(found.busy.count, 1);
	end();
}

TEST(rare_samples_in_recv_show_requests_back_to_back)
{
	begin_slow();
	light_load(1, POLL, 0);
	for (int i = 0; i < 10; i++) {
		RUN_FOR(1, 300, SERVE "n:get");
		RUN_FOR(1, 10, SERVE "l:recv k:__sys_recvfrom k:tcp_recvmsg");
	}
	find();

	CHECK_EQ(found.slow.count, 0);
	CHECK_EQ(found.busy.count, 1);
	end();
}

static void work_beside_a_colleague(bool is_colleague_idle)
{
	begin_slow();
	/* Writes that wake another thread are no sign of requests. */
	light_load(1, TAKE, 1);
	light_load(2, TAKE, 1);
	RUN_FOR(1, 200, TASK);
	if (is_colleague_idle)
		WAIT(2, 300, TAKE, .waker = CLIENT);
	else
		RUN_FOR(2, 200, TASK);
	light_load(1, TAKE, 0);
	find();
}

TEST(tasks_can_be_back_to_back_only_if_the_queue_is_not_empty)
{
	work_beside_a_colleague(true);
	CHECK_EQ(found.slow.count, 1);
	CHECK(found.slow.items[0].assumes_shared_queue);
	CHECK_EQ(found.busy.count, 0);
	end();

	work_beside_a_colleague(false);
	CHECK_EQ(found.slow.count, 0);
	CHECK_EQ(found.busy.count, 2);
	end();
}

TEST(timeouts_at_one_place_are_not_joined)
{
	begin_slow();
	light_load(1, POLL, 0);
	for (int i = 0; i < 4; i++) {
		WAIT(1, 60, SERVE "n:retry" SLEEP, .slept = true);
		clocks[1] += MS;
	}
	light_load(1, POLL, 0);
	find();

	CHECK_EQ(found.slow.count, 0);
	end();
}

TEST(operation_does_not_span_missing_samples)
{
	begin_slow();
	light_load(1, POLL, 0);
	RUN_FOR(1, 30, SERVE "n:parse");
	clocks[1] += 200 * MS;
	RUN_FOR(1, 30, SERVE "n:parse");
	light_load(1, POLL, 0);
	find();

	CHECK_EQ(found.slow.count + found.busy.count, 0);
	end();
}

TEST(periodic_background_work_is_no_request)
{
	begin_slow();
	WAIT(1, 500, POLL);
	SYNC(1, 200, SERVE "n:flush");
	WAIT(1, 500, POLL, .waker = CLIENT);
	SYNC(1, 150, SERVE "n:flush");
	WAIT(1, 500, POLL);
	find();

	CHECK_EQ(found.slow.count, 1);
	CHECK_EQ(ms_of(&found.slow, 0), 150);
	CHECK_EQ(ms_of(&found.busy, 0), 200);
	end();
}

TEST(compiling_in_the_background_is_no_request)
{
	begin_slow();
	light_load(1, "n:node::x::PlatformWorkerThread" COND, 0);
	SYNC(1, 200, "n:node::x::PlatformWorkerThread n:compile");
	find();

	CHECK_EQ(found.slow.count + found.busy.count, 0);
	end();
}

TEST(worker_that_polls_with_short_timeouts_serves_requests)
{
	begin_slow();
	for (int i = 0; i < 5; i++)
		WAIT(1, 10, TAKE);
	SYNC(1, 200, WORKER "n:run_task");
	WAIT(1, 10, TAKE);
	find();

	CHECK_EQ(ms_of(&found.slow, 0), 200);
	end();
}

TEST(page_faults_of_a_saturated_thread_are_not_joined)
{
	begin_slow();
	for (int i = 0; i < 20; i++) {
		WAIT(1, 10, TASK " k:handle_mm_fault k:io_schedule",
		     .state = KC_STATE_UNINTERRUPTIBLE);
		clocks[1] += MS;
	}
	find();

	CHECK_EQ(found.slow.count, 0);
	CHECK_EQ(found.busy.count, 1);
	end();
}

static void report(struct kc_buffer *out, bool json)
{
	CHECK_EQ(kc_report(out, kc_find_view("slow"),
			   &(struct kc_query){ .profile = profile },
			   (struct kc_table_style){ .json = json },
			   &(struct kc_error){}),
		 0);
}

static void check_has(struct kc_buffer *out, const char *wanted)
{
	const char *text = kc_buffer_text(out);

	CHECK_TEXT(strstr(text, wanted) ? wanted : text, wanted);
}

TEST(wait_for_a_lock_has_the_holders_cause)
{
	KC_BUFFER(text);
	KC_BUFFER(json);

	begin_slow();
	light_load(1, POLL, 0);
	light_load(2, POLL, 0);
	SYNC(2, 90, SERVE "n:checkpoint");
	WAIT(1, 90, SERVE "n:update l:pthread_mutex_lock k:futex_wait",
	     .waker = 2, .attributes = { { KC_ON_LOCK, "mutex 0x10" } });
	RUN_FOR(1, 30, SERVE "n:update");
	light_load(1, POLL, 0);
	report(&text, false);
	report(&json, true);

	check_has(&text, "1 of about 15 operations took");
	check_has(&text, "update < serve < aeMain waits for [server tid=2], ");
	check_has(&text, "is in checkpoint < serve < aeMain, on /data/wal");
	check_has(&json, "\"ms\":121,\"truncated\":false,");
	check_has(&json, "false,\"cause\":\"disk\",\"object\":\"/data/wal\",");
	check_has(&json, "\"stack\":[\"io_schedule_[k]\"");
	check_has(&json, "\"waited_for\":{\"pid\":100,\"tid\":2,");
	end();
}

TEST(groups_are_by_the_function_that_is_typical)
{
	struct kc_slow_groups groups;

	begin_slow();
	for (int i = 0; i < 6; i++) {
		light_load(1, POLL, 0);
		RUN_FOR(1, i % 2 ? 120 : 80, SERVE "n:sort n:compare");
		RUN_FOR(1, i % 2 ? 80 : 120, SERVE "n:sort n:swap");
		light_load(1, POLL, 0);
		RUN_FOR(1, 100, SERVE "n:scan");
		light_load(1, POLL, 0);
		RUN_FOR(1, 30, SERVE "n:get");
		RUN_FOR(1, 10, SERVE "n:scan");
	}
	find();
	groups = kc_slow_groups_of(&found, &found.slow);

	CHECK_EQ(groups.count, 2);
	for (size_t i = 0; i < min(groups.count, (size_t)2); i++) {
		const struct kc_slow_group *group = &groups.items[i];

		CHECK_TEXT(
			kc_function_name(profile,
					 kc_leaf_frame(profile, group->stack)),
			i ? "scan" : "sort");
		CHECK_EQ(group->count, 6);
		CHECK_EQ(llround(100 * group->of_slow), i ? 33 : 67);
		CHECK_EQ(llround(100 * group->of_rest), i ? 25 : 0);
	}
	kc_vec_free(&groups);
	end();
}

TEST(profile_that_cannot_show_operations_is_refused)
{
	struct kc_error error;

	begin_slow();
	light_load(1, POLL, 0);
	CHECK(kc_operations_find(&found, profile, 30 * MS, NULL, NULL, &error));
	CHECK(strstr(error.cause, "too seldom"));
	kc_operations_free(&found);
	found = (struct kc_operations){};

	slow_ms = 0;
	light_load(1, POLL, 0);
	CHECK(kc_operations_find(&found, profile, 0, NULL, NULL, &error));
	CHECK(strstr(error.remedy, "--slow"));
	end();
}

#define HANDLE SERVE "j:org.shop.Orders.handle"

TEST(sampled_call_leaves_out_the_rest_of_its_request)
{
	begin_slow();
	function = "shop/Orders.handle";
	light_load(1, POLL, 1);
	RUN_FOR(1, 200, SERVE "j:org.shop.BackOrders.handle");
	RUN_FOR(1, 50, HANDLE " j:price");
	SYNC(1, 80, HANDLE);
	RUN_FOR(1, 200, SERVE "j:log");
	light_load(1, POLL, 1);
	find();

	CHECK_EQ(found.slow.count, 1);
	CHECK_EQ(found.busy.count, 0);
	CHECK_EQ(ms_of(&found.slow, 0), 125);
	end();
}

TEST(sampled_calls_that_repeat_in_a_request_are_not_one)
{
	begin_slow();
	function = "handle";
	light_load(1, POLL, 1);
	RUN_FOR(1, 200, HANDLE);
	RUN_FOR(1, 10, SERVE "j:next");
	RUN_FOR(1, 50, HANDLE);
	light_load(1, POLL, 1);
	find();

	CHECK_EQ(found.slow.count, 0);
	CHECK_EQ(found.busy.count, 1);
	end();
}

/* A request of 200 ms, in a function whose name may have spaces. */
static void serve_in(const char *name)
{
	struct kc_profile_sample sample;
	struct kc_frame frame = {
		.function = kc_intern_function(profile, name, NULL),
		.kind = KC_FRAME_INTERPRETED,
	};
	u32 stack = kc_intern_stack(profile, stack_of("n:main"),
				    kc_intern_frame(profile, &frame));
	u32 set = kc_with_text(profile, 0, KC_STATE, KC_STATE_ON_CPU);

	set = with_count(set, KC_SLOW, slow_ms * MS);
	for (int i = 0; i < 20; i++) {
		clocks[1] += 10 * MS;
		sample = (struct kc_profile_sample){
			.key = { 0, thread_of(1), stack, set },
			.time = START + clocks[1],
			.weight = 10 * MS,
		};
		kc_profile_add(profile, &sample);
	}
	light_load(1, POLL, 1);
}

static void serve_in_namesakes(void)
{
	begin_slow();
	light_load(1, POLL, 1);
	serve_in("handle (app.py)");
	serve_in("Worker.handle (gthread.py)");
	serve_in("Cache.get (app.py)");
	serve_in("Queue.get (queue.py)");
	serve_in("render");
}

TEST(function_is_named_with_or_without_its_class_and_file)
{
	static const struct {
		const char *name;
		size_t calls;
	} cases[] = {
		{ "handle", 1 },    { "Worker.handle", 1 },
		{ "get", 2 },	    { "get (app.py)", 1 },
		{ "Cache.get", 1 }, { "Cache.get (app.py)", 1 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		serve_in_namesakes();
		function = cases[i].name;
		find();

		CHECK_EQ(found.slow.count, cases[i].calls);
		CHECK_EQ(!!found.namesakes[1], cases[i].calls > 1);
		end();
	}
}

TEST(name_with_a_class_that_frames_lack_gets_a_suggestion)
{
	struct kc_error error;

	serve_in_namesakes();
	CHECK(kc_operations_find(&found, profile, 0, "Page.render", NULL,
				 &error));
	CHECK(strstr(error.remedy, "--op 'render'"));
	end();
}

TEST(wait_in_the_function_is_never_idle)
{
	struct kc_breakdown breakdown;

	begin_slow();
	function = "handle";
	for (int i = 0; i < 5; i++) {
		WAIT(1, 150, HANDLE SLEEP);
		RUN_FOR(1, 10, SERVE "j:next");
	}
	find();

	CHECK_EQ(found.slow.count, 5);
	breakdown = kc_breakdown_of(&found, &found.slow.items[0]);
	CHECK_EQ(breakdown.parts.items[0]->cause, KC_CAUSE_SLEEP);
	kc_breakdown_free(&breakdown);
	end();
}

TEST(view_sums_busy_periods_and_does_not_deny_slow_operations)
{
	KC_BUFFER(text);

	begin_slow();
	light_load(1, POLL, 0);
	RUN_FOR(1, 200, SERVE "n:deflate", .slept = true);
	light_load(1, POLL, 0);
	kc_report(&text, kc_find_view("slow"),
		  &(struct kc_query){ .profile = profile },
		  (struct kc_table_style){}, NULL);

	CHECK(strstr(kc_buffer_text(&text), "are known to have taken"));
	CHECK(strstr(strstr(kc_buffer_text(&text), "Busy periods by cause") ?:
									      "",
		     "100%       0%  cpu         deflate"));
	end();
}
