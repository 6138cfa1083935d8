// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeps a log of pauses (pause_log.h) for each JVM, finds the last thread to
 * reach each safepoint, and passes the pauses on to the profile and to
 * "kcollect watch".
 */
#include "analysis/offcpu/pause.h"

#include "analysis/offcpu/pause_log.h"
#include "analysis/offcpu/stall.h"
#include "base/clock.h"
#include "profile/attributes.h"

/*
 * A thread that stopped for a pause is sampled when it runs again, so samples
 * up to this long after a pause's end are still matched to the pause.
 */
#define EVIDENCE_NS (50 * NSEC_PER_MSEC)
/*
 * The JVM counts a thread as having reached a safepoint a little before the
 * thread leaves its CPU.
 */
#define LEAVING_NS (200 * NSEC_PER_USEC)
/* The thread that asks for a pause stops a little before the pause begins. */
#define ASKING_NS NSEC_PER_MSEC
#define KEEP_PAUSES 2048
#define KEEP_EXITED_NS (10 * NSEC_PER_SEC)

struct jvm {
	u32 pid;
	u32 tid, thread, cgroup_labels; /* of the VM thread */
	u64 exited_at;
	struct kc_pause_log log;
	size_t passed_on; /* how many of @log's pauses pass_on() has handled */
};

static u64 end_of(const struct kc_pause *pause)
{
	return pause->start + pause->length;
}

static void take_exit(struct jvm *jvm, u64 time)
{
	/*
	 * A JVM exits in a safepoint that never ends, which should not count as
	 * a pause. So the pause that is still going on (the open pause) is kept
	 * only if it is a garbage collection.
	 */
	kc_pause_log_end(&jvm->log, jvm->log.cursor.open.is_gc);
	jvm->exited_at = time;
}

void kc_pauses_observe(struct kc_pauses *pauses,
		       const struct kc_sched_sample *sched)
{
	struct jvm *jvm;

	if (sched->kind == KC_SCHED_EXIT) {
		jvm = kc_map_get(&pauses->by_pid, sched->pid);
		if (jvm && jvm->tid == sched->tid)
			take_exit(jvm, sched->time);
	}
	if (sched->safepoints.role != KC_SAFEPOINT_VM_THREAD)
		return;
	jvm = kc_map_get_or_add(&pauses->by_pid, sched->pid, sizeof(*jvm));
	if (jvm->tid != sched->tid) {
		/*
		 * This is a new JVM. If an earlier JVM had the same pid, keep
		 * that JVM's finished pauses.
		 */
		kc_pause_log_end(&jvm->log, false);
		jvm->log = (struct kc_pause_log){
			.profile = pauses->profile,
			.began = max(pauses->began, jvm->log.cursor.last.time),
			.pauses = jvm->log.pauses,
		};
		jvm->pid = sched->pid;
		jvm->tid = sched->tid;
		jvm->exited_at = 0;
	}
	jvm->thread = sched->thread;
	jvm->cgroup_labels = sched->cgroup_labels;
	if (!jvm->exited_at)
		kc_pause_log_take(&jvm->log, sched);
}

/* The time to safepoint, or as much of it as has passed. */
static u64 sync_of(const struct kc_pause *pause)
{
	return pause->time_to_safepoint ?: pause->length;
}

static u64 halfway_of(const struct kc_pause *pause)
{
	return pause->start + sync_of(pause) / 2;
}

/*
 * Saves @sched, a Java thread's sample, in @pause if it may show the last
 * thread to reach the safepoint. last_to_arrive() uses the saved samples.
 */
static void offer(struct kc_pause *pause, const struct kc_sched_sample *sched)
{
	struct kc_thread_sample seen = { sched->time, sched->thread,
					 sched->stack };
	u64 synced = pause->start + sync_of(pause);

	if (sched->safepoints.role != KC_SAFEPOINT_STOPPED) {
		/*
		 * A thread that reached the safepoint early may still run a
		 * little of the JVM's own code. So a sample in such code does
		 * not replace a saved sample from the second half of the time
		 * to safepoint.
		 */
		if (seen.time >= pause->start && seen.time <= synced &&
		    (sched->safepoints.role == KC_SAFEPOINT_IN_JAVA ||
		     pause->unsafe.time < halfway_of(pause)))
			pause->unsafe = seen;
	} else if (sched->kind == KC_SCHED_WAIT) {
		seen.time = sched->wait.start;
		if (seen.time > pause->stopped.time &&
		    seen.time <= synced + LEAVING_NS && sched->time >= synced)
			pause->stopped = seen;
	}
}

void kc_pauses_conclude(struct kc_pauses *pauses,
			const struct kc_sched_sample *sched)
{
	enum kc_safepoint_role role = sched->safepoints.role;
	struct jvm *jvm;

	if (role == KC_SAFEPOINT_UNRELATED || role == KC_SAFEPOINT_VM_THREAD)
		return;
	jvm = kc_map_get(&pauses->by_pid, sched->pid);
	if (!jvm)
		return;
	if (kc_pause_is_open(&jvm->log))
		offer(&jvm->log.cursor.open, sched);
	for (size_t i = jvm->log.pauses.count; i > jvm->passed_on; i--) {
		struct kc_pause *pause = &jvm->log.pauses.items[i - 1];

		if (sched->time >= end_of(pause) + EVIDENCE_NS)
			break;
		offer(pause, sched);
	}
}

/*
 * Returns the last thread to reach the safepoint, going by the samples that
 * offer() saved. If they do not show which thread that was, returns the VM
 * thread with no stack.
 *
 * A thread that was seen only in the first half of the time to safepoint is
 * unlikely to have been the last, so it is ignored. @pause->stopped is also
 * ignored if the threads were stopped for less than the sampling period. Only
 * some waits that short are sampled, so the last thread's may have been missed.
 */
static struct kc_thread_sample last_to_arrive(const struct kc_pauses *pauses,
					      const struct jvm *jvm,
					      const struct kc_pause *pause)
{
	u64 sync = sync_of(pause), halfway = halfway_of(pause);

	if (pause->unsafe.time >= halfway)
		return pause->unsafe;
	if (pause->time_to_safepoint && pause->stopped.time &&
	    pause->stopped.time + ASKING_NS >= halfway &&
	    max(sync, pause->length - min(sync, pause->length)) >=
		    pauses->period)
		return pause->stopped;
	return (struct kc_thread_sample){ .thread = jvm->thread };
}

static const char *kind_of(const struct kc_pause *pause)
{
	return pause->is_gc ? KC_PAUSE_GC : KC_PAUSE_SAFEPOINT;
}

static void report(const struct kc_pauses *pauses, const struct jvm *jvm,
		   struct kc_pause *pause, bool ongoing)
{
	struct kc_thread_sample last = last_to_arrive(pauses, jvm, pause);
	struct kc_watcher *watcher = pauses->watcher;
	struct kc_stall stall = {
		.kind = KC_STALL_PAUSED,
		.ongoing = ongoing,
		.start = pause->start,
		.length = pause->length,
		.thread = last.thread,
		.stack = last.stack,
		.state = kind_of(pause),
		.object = pause->cause ?: pause->operation,
		.time_to_safepoint = pause->time_to_safepoint,
	};

	if (!watcher || pause->length < watcher->threshold ||
	    (ongoing && pause->was_reported))
		return;
	pause->was_reported = true;
	watcher->report(watcher, pauses->profile, &stall);
}

static u32 attributes_of(struct kc_profile *profile, const struct jvm *jvm,
			 const struct kc_pause *pause)
{
	u32 set = kc_with_text(profile, jvm->cgroup_labels, KC_PAUSE_KIND,
			       kind_of(pause));

	set = kc_with_nonzero(profile, set, KC_OBJECT, KC_VALUE_STRING,
			      pause->cause ?: pause->operation);
	set = kc_with_nonzero(profile, set, KC_VM_OPERATION, KC_VALUE_STRING,
			      pause->operation);
	if (pause->inexact)
		set = kc_with_text(profile, set, KC_PAUSE_LENGTH,
				   pause->inexact);
	return kc_with_nonzero(profile, set, KC_TIME_TO_SAFEPOINT,
			       KC_VALUE_NUMBER, pause->time_to_safepoint);
}

static void account(const struct kc_pauses *pauses, const struct jvm *jvm,
		    const struct kc_pause *pause)
{
	struct kc_thread_sample last = last_to_arrive(pauses, jvm, pause);
	struct kc_profile *profile = pauses->profile;
	struct kc_profile_sample sample = {
		.key = { .thread = last.thread, .stack = last.stack },
		.time = pause->start,
		.duration = pause->length,
		.weight = pause->length,
		.cpu = KC_NO_CPU,
	};

	if (pauses->watcher && !pauses->watcher->beside_profile)
		return;
	if (!last.stack)
		sample.key.stack =
			kc_push_marker(profile, 0, KC_PAUSE_NO_STACK);
	sample.key.event = kc_intern_event(profile, KC_PAUSE_EVENT,
					   KC_WEIGHT_NANOSECONDS,
					   KC_TALLY_MICROSECONDS, 1);
	sample.key.attributes = attributes_of(profile, jvm, pause);
	kc_profile_add(profile, &sample);
}

static void forget_old_pauses(struct jvm *jvm)
{
	struct kc_pause_log *log = &jvm->log;
	size_t old;

	if (jvm->passed_on < 2 * KEEP_PAUSES || log->is_unsure)
		return;
	old = jvm->passed_on - KEEP_PAUSES;
	jvm->passed_on -= old;
	log->pauses.count -= old;
	memmove(log->pauses.items, log->pauses.items + old,
		log->pauses.count * sizeof(*log->pauses.items));
}

/*
 * Adds to the profile the pauses that ended at least EVIDENCE_NS before @now,
 * and reports long pauses to "kcollect watch".
 */
static void pass_on(const struct kc_pauses *pauses, struct jvm *jvm, u64 now)
{
	struct kc_pause_log *log = &jvm->log;
	size_t sure = log->is_unsure ? log->sure : log->pauses.count;

	for (; jvm->passed_on < sure; jvm->passed_on++) {
		struct kc_pause *pause = &log->pauses.items[jvm->passed_on];

		if (end_of(pause) + EVIDENCE_NS > now)
			break;
		account(pauses, jvm, pause);
		report(pauses, jvm, pause, pause->is_unfinished);
	}
	if (kc_pause_is_open(log))
		report(pauses, jvm, &log->cursor.open, true);
	forget_old_pauses(jvm);
}

static void free_jvm(void *value)
{
	struct jvm *jvm = value;

	kc_vec_free(&jvm->log.pauses);
	free(jvm);
}

void kc_pauses_sweep(struct kc_pauses *pauses, u64 now)
{
	struct kc_ids expired __cleanup(kc_ids_free) = {};
	struct jvm *jvm;

	kc_map_for_each(jvm, &pauses->by_pid) {
		pass_on(pauses, jvm, now);
		if (jvm->exited_at && now > jvm->exited_at + KEEP_EXITED_NS)
			*kc_vec_add(&expired) = jvm->pid;
	}
	kc_vec_for_each(pid, &expired)
		free_jvm(kc_map_remove(&pauses->by_pid, *pid));
}

void kc_pauses_finish(struct kc_pauses *pauses)
{
	struct jvm *jvm;

	kc_map_for_each(jvm, &pauses->by_pid) {
		kc_pause_log_end(&jvm->log, true);
		pass_on(pauses, jvm, UINT64_MAX);
	}
}

static u64 overlap(u64 start, u64 end, u64 from, u64 to)
{
	start = max(start, from);
	end = min(end, to);
	return end - min(start, end);
}

u64 kc_pauses_overlap(const struct kc_pauses *pauses, u32 pid, u64 from, u64 to)
{
	const struct jvm *jvm = kc_map_get(&pauses->by_pid, pid);
	const struct kc_pause *pause;
	u64 sum = 0;

	if (!jvm)
		return 0;
	/*
	 * If a pause lasts at least one sampling period, its end is always
	 * seen: the VM thread is sampled as it wakes the thread that asked for
	 * the pause. So an open pause of that length is still going on, and
	 * counts until @to. A shorter one may have ended unseen, so it counts
	 * only as far as it was seen.
	 */
	pause = &jvm->log.cursor.open;
	if (kc_pause_is_open(&jvm->log))
		sum = overlap(pause->start,
			      pause->length >= pauses->period ? to :
								end_of(pause),
			      from, to);
	for (size_t i = jvm->log.pauses.count; i; i--) {
		pause = &jvm->log.pauses.items[i - 1];
		if (end_of(pause) <= from)
			break;
		sum += overlap(pause->start, end_of(pause), from, to);
	}
	return sum;
}

bool kc_report_unless_paused(const struct kc_pauses *pauses,
			     const struct kc_stall *stall)
{
	u64 paused = kc_pauses_overlap(
		pauses, pauses->profile->threads.items[stall->thread].pid,
		stall->start, stall->start + stall->length);

	if (paused && stall->length < paused + pauses->watcher->threshold)
		return false;
	pauses->watcher->report(pauses->watcher, pauses->profile, stall);
	return true;
}

void kc_pauses_translate(struct kc_pauses *pauses, struct kc_merge *carry)
{
	struct jvm *jvm;

	kc_map_for_each(jvm, &pauses->by_pid) {
		jvm->thread = kc_merge_thread(carry, jvm->thread);
		jvm->cgroup_labels =
			kc_merge_attributes(carry, jvm->cgroup_labels);
		kc_pause_log_translate(&jvm->log, carry);
	}
}

void kc_pauses_free(struct kc_pauses *pauses)
{
	kc_map_free(&pauses->by_pid, free_jvm);
}
