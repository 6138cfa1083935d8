// SPDX-License-Identifier: GPL-2.0-only
/*
 * Polls the profiled threads in /proc, and makes records of their off-CPU
 * waits.
 */
#include "pipeline/poller.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "process/cgroup.h"
#include "process/quota.h"
#include "process/sleep.h"
#include "profile/waits.h"

/*
 * The least time between rounds, each of which polls every thread once. This is
 * under 50 ms, the interval at which the kernel's ring buffers are drained, so
 * that a round can start after each drain.
 */
#define LEAST_ROUND_NS (40 * NSEC_PER_MSEC)
#define CPU_PERCENT 3
/*
 * kc_poller_poll() returns after this long, even in the middle of a round, so
 * that its caller can drain the ring buffers.
 */
#define LONGEST_CALL_NS (20 * NSEC_PER_MSEC)
#define QUOTA_LOOKUP_NS NSEC_PER_SEC
/*
 * A run delay (time on a run queue) that is shorter than this gets no record
 * yet. It is added to the thread's next delay.
 */
#define LEAST_DELAY_NS NSEC_PER_MSEC

/* A thread, as of its last poll. */
struct thread {
	u32 pid, tid;
	u64 round, polled_at;
	struct kc_schedstat stat;
	struct kc_sleep sleep;
	u64 delay; /* run delay that is in no record yet */
	/*
	 * The throttled time, summed over the CPU quotas of the thread's cgroup
	 * and of its ancestors.
	 */
	u64 throttled;
	/*
	 * The part of @throttled's last increase that has not been matched to a
	 * run delay yet.
	 */
	u64 unclaimed;
};

struct kc_poller {
	const struct kc_request *request;
	struct kc_map threads; /* by tid */
	struct kc_quotas quotas;
	u64 quotas_expired_at;

	u64 round, round_began, last_round_began;
	/*
	 * What this round has yet to poll: the processes @pids, and the threads
	 * @tids of the current process, @pid.
	 */
	struct kc_ids pids, tids;
	u32 pid;
	u64 called_at;
	/*
	 * The CPU time that polling may still use; negative after an overrun.
	 */
	s64 budget;

	/*
	 * Records that wait for kc_poller_release(), in order of polling. The
	 * first @released bytes have been emitted already.
	 */
	struct kc_buffer held;
	size_t released;
	bool was_denied, has_noted_denial;
};

struct kc_poller *kc_poller_create(const struct kc_request *request)
{
	struct kc_poller *poller = kc_new(struct kc_poller);

	poller->request = request;
	poller->called_at = kc_now();
	poller->round_began = poller->called_at - LEAST_ROUND_NS;
	poller->budget = LONGEST_CALL_NS;
	return poller;
}

static void free_thread(void *value)
{
	struct thread *thread = value;

	kc_sleep_free(&thread->sleep);
	free(thread);
}

void kc_poller_destroy(struct kc_poller *poller)
{
	if (!poller)
		return;
	kc_map_free(&poller->threads, free_thread);
	kc_quotas_free(&poller->quotas);
	kc_ids_free(&poller->pids);
	kc_ids_free(&poller->tids);
	kc_buffer_free(&poller->held);
	free(poller);
}

static void hold(struct kc_poller *poller, const struct thread *thread,
		 struct kc_polled_wait *wait,
		 const char *const texts[KC_POLLED_TEXTS])
{
	KC_BUFFER(record);

	wait->header.type = KC_RECORD_POLLED_WAIT;
	wait->pid = thread->pid;
	wait->tid = thread->tid;
	kc_task_name(thread->tid, wait->comm, sizeof(wait->comm));
	if (!wait->duration || !*wait->comm)
		return;
	kc_buffer_add(&record, wait, sizeof(*wait));
	for (size_t i = 0; i < KC_POLLED_TEXTS; i++) {
		kc_buffer_add_text(&record, texts[i] ?: "");
		kc_buffer_add_byte(&record, '\0');
	}
	kc_record_seal(&record);
	kc_buffer_add(&poller->held, record.bytes, record.size);
}

/*
 * Returns the kind of object that @sleep waits for, or NULL if the object is
 * unknown. A socket counts as unknown: profiles name a socket by its peer's
 * address, which /proc/TID/fd does not show.
 */
static const char *object_kind(const struct kc_sleep *sleep)
{
	if (!sleep->path || kc_starts_with(sleep->path, "socket:"))
		return NULL;
	if (kc_starts_with(sleep->path, "pipe:"))
		return KC_OBJECT_PIPE;
	return sleep->is_file ? KC_OBJECT_FILE : KC_OBJECT_OTHER;
}

/*
 * Adds a record of the thread's sleep to @poller->held. The thread is taken to
 * have slept for all the time since its last poll.
 */
static void hold_sleep(struct kc_poller *poller, struct thread *thread, u64 now,
		       bool is_same)
{
	struct kc_sleep *sleep = &thread->sleep;
	const char *kind = object_kind(sleep);
	const char *const texts[KC_POLLED_TEXTS] = {
		[KC_POLLED_STATE] = sleep->state == 'D' ?
					    KC_STATE_UNINTERRUPTIBLE :
					    KC_STATE_SLEEPING,
		[KC_POLLED_SYSCALL] = sleep->syscall,
		[KC_POLLED_OBJECT] = kind ? sleep->path : NULL,
		[KC_POLLED_OBJECT_KIND] = kind,
		[KC_POLLED_DEVICE] = sleep->device,
		[KC_POLLED_STACK] = kc_buffer_text(&sleep->stack),
	};
	struct kc_polled_wait wait = { .header.time = now,
				       .duration = now - thread->polled_at,
				       .is_same_sleep = is_same };

	poller->was_denied |= sleep->was_denied;
	hold(poller, thread, &wait, texts);
}

/*
 * Returns how much of the thread's new run delay a quota explains, and sets
 * @cgroup to the most throttled of the thread's cgroup and its ancestors. The
 * kernel counts throttled time when the throttling ends, but counts the delay
 * only once the thread has a CPU. So throttled time may explain a delay at this
 * poll or at the next.
 */
static u64 throttled_part(struct kc_poller *poller, struct thread *thread,
			  const char **cgroup)
{
	const struct kc_quota *quota =
		kc_quotas_find(&poller->quotas, thread->pid);
	u64 sum = 0, most = 0, added, part;

	for (; quota; quota = quota->parent) {
		sum += quota->total.wall_time;
		if (quota->total.wall_time > most) {
			most = quota->total.wall_time;
			*cgroup = quota->path;
		}
	}
	added = thread->round ? sum - min(thread->throttled, sum) : 0;
	part = most ? min(thread->delay, thread->unclaimed + added) : 0;
	thread->unclaimed = min(thread->unclaimed + added - part, added);
	thread->throttled = sum;
	return part;
}

static void hold_delay(struct kc_poller *poller, struct thread *thread, u64 now)
{
	const char *texts[KC_POLLED_TEXTS] = { KC_STATE_THROTTLED };
	u64 throttled =
		throttled_part(poller, thread, &texts[KC_POLLED_OBJECT]);
	struct kc_polled_wait wait = { .duration = throttled };

	if (thread->delay < LEAST_DELAY_NS)
		return;
	wait.header.time = now - (thread->delay - throttled);
	if (throttled)
		hold(poller, thread, &wait, texts);
	texts[KC_POLLED_STATE] = KC_STATE_RUNNABLE;
	texts[KC_POLLED_OBJECT] = NULL;
	wait.header.time = now;
	wait.duration = thread->delay - throttled;
	hold(poller, thread, &wait, texts);
	thread->delay = 0;
}

/*
 * Resets @thread for a thread that has not been polled before. If the thread
 * has started since the last round, all its run delay is reported. In the first
 * round, or if @stat shows that the thread began before the last round, its run
 * delay so far is skipped.
 */
static void begin_thread(const struct kc_poller *poller, struct thread *thread,
			 const struct kc_schedstat *stat, u64 now)
{
	kc_sleep_free(&thread->sleep);
	*thread = (struct thread){
		.pid = poller->pid,
		.polled_at = poller->last_round_began,
	};
	if (poller->round == 1 ||
	    stat->run_time + stat->run_delay > now - thread->polled_at)
		thread->stat.run_delay = stat->run_delay;
}

static bool is_stuck(const struct kc_sleep *sleep)
{
	return sleep->state == 'D' ||
	       (sleep->state == 'S' && sleep->is_for_file_lock);
}

/*
 * Updates @thread->sleep, and returns whether that is the same sleep as at the
 * last poll. A thread that has not run cannot have begun another sleep, so its
 * sleep is not read again. Such a thread may have been woken, though. That is
 * checked only for the sleeps that get records: uninterruptible sleeps and
 * waits for file locks (is_stuck()).
 */
static bool update_sleep(struct thread *thread, const struct kc_schedstat *stat)
{
	struct kc_task_stat now;

	if (!stat->timeslices || thread->sleep.state == 'R' ||
	    memcmp(stat, &thread->stat, sizeof(*stat)) != 0) {
		kc_read_sleep(thread->tid, stat, &thread->sleep);
		return false;
	}
	if (is_stuck(&thread->sleep) && (kc_thread_stat(thread->tid, &now) ||
					 now.state != thread->sleep.state))
		kc_sleep_free(&thread->sleep);
	return true;
}

static void poll_thread(struct kc_poller *poller, u32 tid)
{
	struct thread *thread =
		kc_map_get_or_add(&poller->threads, tid, sizeof(*thread));
	struct kc_schedstat stat;
	u64 now = kc_now();
	bool is_same;

	if (!kc_read_schedstat(tid, &stat) && !kc_task_exists(tid))
		return;
	if (thread->pid != poller->pid ||
	    stat.run_delay < thread->stat.run_delay)
		begin_thread(poller, thread, &stat, now);
	thread->tid = tid;
	is_same = update_sleep(thread, &stat);
	thread->delay += stat.run_delay - thread->stat.run_delay;
	hold_delay(poller, thread, now);
	if (is_stuck(&thread->sleep))
		hold_sleep(poller, thread, now, is_same);
	thread->stat = stat;
	thread->polled_at = now;
	thread->round = poller->round;
}

static bool has_work(const struct kc_poller *poller)
{
	return poller->pids.count || poller->tids.count;
}

static bool is_target(const struct kc_poller *poller, u32 tid)
{
	const struct kc_request *request = poller->request;

	if (poller->pid == (u32)getpid())
		return false;
	return !request->tids.count || kc_ids_has(&request->tids, tid) ||
	       kc_ids_has(&request->pids, poller->pid);
}

static void poll_next(struct kc_poller *poller)
{
	u32 tid;

	if (!poller->tids.count) {
		poller->pid = poller->pids.items[--poller->pids.count];
		kc_task_list(poller->pid, &poller->tids);
		return;
	}
	tid = poller->tids.items[--poller->tids.count];
	if (is_target(poller, tid))
		poll_thread(poller, tid);
}

void kc_poller_poll(struct kc_poller *poller)
{
	u64 began = kc_now(), cpu = kc_clock_ns(CLOCK_THREAD_CPUTIME_ID);
	s64 used = 0;

	poller->budget += (began - poller->called_at) * CPU_PERCENT / 100;
	poller->budget = min(poller->budget, (s64)LONGEST_CALL_NS);
	poller->called_at = began;
	if (!has_work(poller) || poller->budget <= 0)
		return;
	kc_quotas_read(&poller->quotas);
	do {
		poll_next(poller);
		used = kc_clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu;
	} while (has_work(poller) && used < poller->budget &&
		 kc_now() < began + LONGEST_CALL_NS);
	poller->budget -= used;
}

bool kc_poller_is_due(const struct kc_poller *poller)
{
	return !has_work(poller) &&
	       kc_now() >= poller->round_began + LEAST_ROUND_NS;
}

static void forget_exited(struct kc_poller *poller)
{
	struct kc_ids tids __cleanup(kc_ids_free) = kc_ids_of(&poller->threads);

	kc_vec_for_each(tid, &tids) {
		const struct thread *thread =
			kc_map_get(&poller->threads, *tid);

		if (thread->round != poller->round)
			free_thread(kc_map_remove(&poller->threads, *tid));
	}
}

void kc_poller_begin_round(struct kc_poller *poller, const struct kc_ids *pids)
{
	forget_exited(poller);
	poller->round++;
	poller->last_round_began = poller->round_began;
	poller->round_began = kc_now();
	if (poller->round_began > poller->quotas_expired_at + QUOTA_LOOKUP_NS) {
		kc_quotas_expire(&poller->quotas);
		poller->quotas_expired_at = poller->round_began;
	}
	/*
	 * If the target is a cgroup, list its members instead of using @pids,
	 * which may include processes outside the cgroup.
	 */
	if (poller->request->cgroup) {
		kc_cgroup_members(poller->request->cgroup, &poller->pids);
		return;
	}
	kc_vec_for_each(pid, pids)
		*kc_vec_add(&poller->pids) = *pid;
}

void kc_poller_release(struct kc_poller *poller, u64 time,
		       struct kc_record_sink *sink)
{
	struct kc_buffer *held = &poller->held;

	if (poller->was_denied && !poller->has_noted_denial) {
		poller->has_noted_denial = true;
		kc_put_note(
			sink, "run kcollect as root",
			"waits have no system call or file, since reading those takes the right to ptrace the target");
	}
	while (poller->released < held->size) {
		const struct kc_record *record =
			(const struct kc_record *)(held->bytes +
						   poller->released);

		if (record->time > time)
			break;
		poller->released += record->size;
		sink->put(sink, record);
	}
	if (poller->released <= held->size / 2)
		return;
	held->size -= poller->released;
	memmove(held->bytes, held->bytes + poller->released, held->size);
	poller->released = 0;
}
