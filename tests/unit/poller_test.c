// SPDX-License-Identifier: GPL-2.0-only
/* Waits that are found by polling /proc, in children of the test. */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/file.h"
#include "pipeline/collector.h"
#include "pipeline/no_samples.h"
#include "process/quota.h"
#include "process/sleep.h"
#include "profile/attributes.h"
#include "profile/syscalls.h"
#include "records.h"
#include "test.h"

#define MS NSEC_PER_MSEC

struct stage {
	struct kc_source source;
	struct kc_request request;
	struct kc_profile *profile;
	struct kc_collector *collector;
};

static const char *lock_path;

static int start(struct kc_source *source, struct kc_error *error)
{
	kc_source_describe(source,
			   &container_of(source, struct stage, source)->request,
			   "test", 0);
	return 0;
}

static void nap(struct kc_source *source, int wake_fd, int timeout_ms)
{
	usleep(1000 * timeout_ms);
}

/* Each drain has a CPU sample of the first target. */
static bool drain(struct kc_source *source, struct kc_record_sink *sink)
{
	struct stage *stage = container_of(source, struct stage, source);
	struct kc_sample *sample;
	KC_BUFFER(record);

	sample_begin(&record, 0);
	sample = (struct kc_sample *)record.bytes;
	sample->header.time = kc_now();
	sample->pid = stage->request.pids.items[0];
	sample->tid = sample->pid;
	kc_task_name(sample->tid, sample->comm, sizeof(sample->comm));
	sink->put(sink, kc_record_seal(&record));
	return true;
}

static void finish(struct kc_source *source, struct kc_record_sink *sink)
{
	kc_put_bare(sink, KC_RECORD_END, kc_now());
}

/* Forks a target, and waits until it is in @state. */
static u32 spawn(struct stage *stage, void (*body)(void), char state)
{
	struct kc_task_stat stat = {};
	int ready[2];
	pid_t pid;
	char byte;

	CHECK(!pipe(ready));
	pid = fork();
	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		close(ready[1]);
		body();
		_exit(1);
	}
	close(ready[1]);
	CHECK_EQ(read(ready[0], &byte, 1), 0);
	close(ready[0]);
	while (stat.state != state && !stat.has_exited)
		CHECK(!usleep(1000) && !kc_thread_stat(pid, &stat));
	*kc_vec_add(&stage->request.pids) = pid;
	return pid;
}

/* The samples of @tid in @state, and the key of the last of them. */
static struct kc_cost cost_of(const struct stage *stage, u32 tid,
			      const char *state, struct kc_sample_key *key)
{
	const struct kc_profile *profile = stage->profile;
	struct kc_cost cost = {};

	kc_vec_for_each(total, &profile->totals) {
		u32 set = total->key.attributes;

		if (profile->threads.items[total->key.thread].tid != tid ||
		    strcmp(kc_attribute_text(profile, set, KC_STATE), state) !=
			    0)
			continue;
		kc_cost_add(&cost, total->cost);
		*key = total->key;
	}
	return cost;
}

/* Polls until the first target has some samples in @state. */
static void record(struct stage *stage, const char *state)
{
	static const struct kc_source_ops ops = {
		.start = start, .wait = nap, .drain = drain, .finish = finish
	};
	struct kc_collect_options options = {
		.source = &stage->source,
		.request = &stage->request,
		.pids = &stage->request.pids,
		.timeout_ns = 60 * NSEC_PER_SEC,
		.workers = 2,
		.polling_remedy = "load it",
		.result = kc_profile_create(KC_TIMELINE_LIMIT),
	};
	u32 first = stage->request.pids.items[0];
	struct kc_sample_key key;
	struct kc_error error;

	stage->profile = options.result;
	stage->source.ops = &ops;
	stage->request.events[0] = (struct kc_event){ "cpu", .period = 1 };
	stage->request.event_count = 1;
	stage->request.target = "";
	stage->request.command_line = "";
	CHECK_EQ(kc_collector_start(&stage->collector, &options, &error), 0);
	for (int i = 0; i < 600; i++) {
		usleep(50000);
		kc_collector_merge(stage->collector);
		if (cost_of(stage, first, state, &key).samples >= 4)
			break;
	}
	CHECK(kc_collector_finish(stage->collector));
}

static void tear_down(struct stage *stage)
{
	kc_vec_for_each(pid, &stage->request.pids) {
		kill(*pid, SIGKILL);
		waitpid(*pid, NULL, 0);
	}
	kc_request_free(&stage->request);
	kc_buffer_free(&stage->source.setup);
	kc_profile_destroy(stage->profile);
}

static void wait_in_flock(void)
{
	flock(open(lock_path, O_RDWR), LOCK_EX);
}

static void wait_in_fcntl(void)
{
	fcntl(open(lock_path, O_RDWR), F_SETLKW,
	      &(struct flock){ .l_type = F_WRLCK });
}

static void idle(void)
{
	pause();
}

static void check_lock_wait(const struct stage *stage, u32 tid,
			    const char *syscall)
{
	const struct kc_profile *profile = stage->profile;
	struct kc_sample_key key = {};
	struct kc_cost cost = cost_of(stage, tid, KC_STATE_SLEEPING, &key);

	CHECK(cost.samples >= 3 && cost.weight <= profile->meta.duration);
	CHECK(cost.weight >= cost.samples * 30 * MS);
	CHECK_TEXT(kc_event_name(profile, key.event), "offcpu");
	CHECK_TEXT(kc_attribute_text(profile, key.attributes, KC_SYSCALL),
		   syscall);
	CHECK_TEXT(kc_attribute_text(profile, key.attributes, KC_OBJECT),
		   lock_path);
	CHECK_TEXT(kc_attribute_text(profile, key.attributes, KC_OBJECT_KIND),
		   KC_OBJECT_FILE);
}

TEST(polling_names_file_locks_and_leaves_idle_threads_out)
{
	struct stage stage __cleanup(tear_down) = {};
	char path[] = "/tmp/kcollect-poller-XXXXXX";
	int fd __autoclose = mkstemp(path);
	struct kc_sample_key cpu = {}, wait = {};
	u32 first, second, idler;

	lock_path = path;
	CHECK(!flock(fd, LOCK_EX));
	CHECK(!fcntl(fd, F_SETLK, &(struct flock){ .l_type = F_WRLCK }));
	first = spawn(&stage, wait_in_flock, 'S');
	second = spawn(&stage, wait_in_fcntl, 'S');
	idler = spawn(&stage, idle, 'S');
	record(&stage, KC_STATE_SLEEPING);
	unlink(lock_path);
	check_lock_wait(&stage, first, "flock");
	check_lock_wait(&stage, second, "fcntl");
	lock_path = NULL;
	CHECK_EQ(cost_of(&stage, idler, KC_STATE_SLEEPING, &wait).samples, 0);
	cost_of(&stage, first, KC_STATE_SLEEPING, &wait);
	CHECK(cost_of(&stage, first, "", &cpu).samples);
	CHECK_EQ(wait.thread, cpu.thread);
	CHECK_EQ(stage.profile->timeline.count, stage.profile->samples);
	CHECK_TEXT(kc_string(stage.profile,
			     stage.profile->notes.items[1].remedy),
		   "load it");
}

static int pause_while_parent_lives(void *unused)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	return pause();
}

/* CLONE_VFORK makes the parent sleep uninterruptibly while the child lives. */
static void wait_for_child(void)
{
	static _Alignas(16) u8 stack[BIT(16)];

	clone(pause_while_parent_lives, stack + sizeof(stack),
	      CLONE_VFORK | SIGCHLD, NULL);
}

TEST(polling_finds_uninterruptible_sleeps)
{
	struct stage stage __cleanup(tear_down) = {};
	u32 pid = spawn(&stage, wait_for_child, 'D');
	struct kc_sample_key key = {};

	record(&stage, KC_STATE_UNINTERRUPTIBLE);
	CHECK(cost_of(&stage, pid, KC_STATE_UNINTERRUPTIBLE, &key).samples >=
	      4);
	CHECK_TEXT(kc_attribute_text(stage.profile, key.attributes, KC_SYSCALL),
		   "clone");
	CHECK_TEXT(kc_attribute_text(stage.profile, key.attributes, KC_OBJECT),
		   "");
	CHECK_EQ(kc_leaf_frame(stage.profile, key.stack)->kind,
		 KC_FRAME_KERNEL);
}

TEST(sleep_is_not_described_if_the_thread_has_run_meanwhile)
{
	struct stage stage __cleanup(tear_down) = {};
	struct kc_sleep sleep __cleanup(kc_sleep_free) = {};
	u32 pid = spawn(&stage, wait_for_child, 'D');
	struct kc_schedstat stale;

	CHECK(kc_read_schedstat(pid, &stale));
	stale.timeslices += 1000;
	kc_read_sleep(pid, &stale, &sleep);
	CHECK(sleep.state == 'D' && !sleep.syscall && !sleep.stack.size);
}

static int shared_cpu;

static void spin(void)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(shared_cpu, &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
	for (;;)
		sched_yield();
}

TEST(polled_run_delay_is_at_most_the_kernels)
{
	struct stage stage __cleanup(tear_down) = {};
	struct kc_schedstat before, after;
	struct kc_sample_key key;
	u64 delay;
	u32 pid;

	shared_cpu = sched_getcpu();
	pid = spawn(&stage, spin, 'R');
	spawn(&stage, spin, 'R');
	CHECK(kc_read_schedstat(pid, &before));
	record(&stage, KC_STATE_RUNNABLE);
	CHECK(kc_read_schedstat(pid, &after));
	delay = cost_of(&stage, pid, KC_STATE_RUNNABLE, &key).weight;
	CHECK(delay >= 4 * MS && delay <= after.run_delay - before.run_delay);
}

TEST(throttled_time_is_divided_by_the_cpus_in_use)
{
	for (int i = 0; i < 1000; i++) {
		u64 cpus = 1 + test_below(64), periods = 1 + test_below(100);
		u64 stopped = (1 + test_below(99)) * MS;
		struct kc_quota quota = {
			.period = 100 * MS, .quota = cpus * (100 * MS - stopped)
		};
		struct kc_throttling now = { .periods = periods,
					     .throttled_periods = periods };

		/* The kernel counts the periods before their time. */
		kc_quota_advance(&quota, now);
		now.cpu_time = periods * cpus * stopped;
		kc_quota_advance(&quota, now);
		CHECK(llabs((s64)(quota.total.wall_time - periods * stopped)) <=
		      2);
		/* Counters that go back are those of a new cgroup. */
		kc_quota_advance(&quota,
				 (struct kc_throttling){ .periods = 1 });
		CHECK_EQ(quota.total.periods, periods + 1);
		CHECK_EQ(quota.total.throttled_periods, periods);
	}
}

static int notes_put;

static void count_note(struct kc_record_sink *sink,
		       const struct kc_record *record)
{
	notes_put += record->type == KC_RECORD_NOTE;
}

TEST(a_run_with_polled_waits_is_not_called_empty)
{
	struct kc_record_sink sink = { .put = count_note };
	struct kc_request request = {};
	struct kc_empty_run run = { .request = &request,
				    .timer = request.events,
				    .has_polled_waits = true };

	kc_explain_no_samples(&run, &sink);
	CHECK_EQ(notes_put, 0);
	run.has_polled_waits = false;
	kc_explain_no_samples(&run, &sink);
	CHECK_EQ(notes_put, 1);
}
