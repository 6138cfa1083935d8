// SPDX-License-Identifier: GPL-2.0-only
/*
 * Adds threads' waits and CPU time to the profile, as samples of the events
 * "offcpu", "wall" and "lock". "The timer" is the one that samples running
 * threads for "wall".
 */
#include "analysis/offcpu/account.h"

#include "profile/attributes.h"

#define NOT_SAMPLED "[on a CPU, between samples]"
/*
 * A gap of more than this many timer periods between a running thread's samples
 * is too long to be chance. The next sample's stack says nothing about such a
 * gap, so the gap's time is attributed to NOT_SAMPLED.
 */
#define MAX_GAP_PERIODS 16

static u32 with_waker(struct kc_accounts *accounts, u32 set,
		      const struct kc_wait *wait, u32 thread)
{
	if (kc_wait_has_waker_thread(wait))
		return kc_with_nonzero(accounts->profile, set, KC_WAKER,
				       KC_VALUE_THREAD, thread);
	if (!(wait->header.flags & KC_WAIT_WOKEN))
		return set;
	return kc_with_text(accounts->profile, set, KC_WAKER_CONTEXT,
			    kc_interrupt_name(wait));
}

static u64 scale(u64 amount, u64 part, u64 whole)
{
	return whole ? (__uint128_t)amount * part / whole : 0;
}

/* Adds the part of @sample that lies before the end of the recording. */
static void add(struct kc_accounts *accounts, u32 event,
		struct kc_profile_sample sample)
{
	struct kc_profile *profile = accounts->profile;
	u64 inside = accounts->end - min(sample.time, accounts->end);

	if (sample.duration > inside) {
		sample.weight = scale(sample.weight, inside, sample.duration);
		sample.duration = inside;
	}
	sample.key.event = event;
	if (event == KC_NO_EVENT || !sample.weight)
		return;
	kc_profile_add(profile, &sample);
	if (kc_is_marker(profile, profile->stacks.items[sample.key.stack].frame,
			 KC_LOST))
		kc_profile_count_lost(profile, event,
				      (struct kc_cost){ 1, sample.weight });
}

/*
 * Removes the part of @sample before the time @from. That part was added to the
 * profile earlier, while the wait was still going on.
 */
static void clip(struct kc_profile_sample *sample, u64 from)
{
	u64 before = min(from - min(from, sample->time), sample->duration);

	sample->weight -= scale(sample->weight, before, sample->duration);
	sample->time += before;
	sample->duration -= before;
}

static u32 with_calls(struct kc_profile *profile, u32 set, const char *key,
		      u32 calls)
{
	return kc_with_nonzero(profile, set, key, KC_VALUE_NUMBER,
			       min(calls, (u32)KC_GAP_MOST_CALLS));
}

/*
 * For --slow: adds to @set what @thread did between its previous sample and
 * @sched. @blocked is its total time blocked where the new sample begins.
 */
static u32 with_gap(const struct kc_accounts *accounts,
		    struct kc_thread_account *thread, u32 set,
		    const struct kc_sched_sample *sched, u64 blocked)
{
	struct kc_profile *profile = accounts->profile;

	if (!accounts->slow_ns)
		return set;
	set = kc_with_number(profile, set, KC_SLOW, accounts->slow_ns);
	set = kc_with_nonzero(profile, set, KC_GAP_SLEPT, KC_VALUE_NUMBER,
			      blocked > thread->blocked);
	thread->blocked = blocked;
	if (!sched->has_io_counts)
		return set;
	set = with_calls(profile, set, KC_GAP_READS,
			 sched->reads - thread->reads);
	set = with_calls(profile, set, KC_GAP_WRITES,
			 sched->writes - thread->writes);
	thread->reads = sched->reads;
	thread->writes = sched->writes;
	return set;
}

/* The thread's total time blocked, up to the wake-up of the wait in @sched. */
static u64 blocked_until_woken(const struct kc_sched_sample *sched)
{
	const struct kc_wait *wait = &sched->wait;

	return sched->blocked + (wait->header.flags & KC_WAIT_ONGOING ?
					 wait->woken - wait->start :
					 0);
}

/* The part of a wait that the thread spent in one state. */
struct part {
	const char *state;
	u64 time, duration, weight;
	struct kc_waker waker;
	bool is_blocked;
};

/*
 * Returns the attributes that say what the thread of @sched was blocked on.
 * They include KC_SAME_CALL if the thread's previous blocked wait was in the
 * same system call or page fault.
 */
static u32 blocked_labels(struct kc_profile *profile,
			  struct kc_thread_account *thread,
			  const struct kc_sched_sample *sched)
{
	u64 previous = thread->call_start;

	thread->call_start = kc_call_start(&sched->wait);
	return kc_with_nonzero(profile, sched->object ?: sched->cgroup_labels,
			       KC_SAME_CALL, KC_VALUE_NUMBER,
			       previous && previous == thread->call_start);
}

static void add_part(struct kc_accounts *accounts,
		     struct kc_thread_account *thread,
		     const struct kc_sched_sample *sched, struct part part)
{
	struct kc_profile_sample sample = {
		.key = { .thread = sched->thread, .stack = sched->stack },
		.time = part.time,
		.duration = part.duration,
		.weight = part.weight,
		.cpu = sched->cpu,
	};
	u64 blocked = blocked_until_woken(sched);
	u32 set = sched->cgroup_labels;

	clip(&sample, thread->waits_until);
	if (!sample.weight)
		return;
	if (part.is_blocked)
		set = blocked_labels(accounts->profile, thread, sched);
	set = kc_with_text(accounts->profile, set, KC_STATE, part.state);
	set = with_gap(
		accounts, thread, set, sched,
		blocked - (part.is_blocked ? min(blocked, part.duration) : 0));
	thread->blocked = blocked;
	set = with_waker(accounts, set, &sched->wait, part.waker.thread);
	sample.key.attributes = kc_with_nonzero(accounts->profile, set,
						KC_WAKER_STACK, KC_VALUE_STACK,
						part.waker.stack);
	add(accounts, accounts->offcpu, sample);
	add(accounts, accounts->wall, sample);
}

void kc_account_wait(struct kc_accounts *accounts,
		     struct kc_thread_account *thread,
		     const struct kc_sched_sample *sched, struct kc_waker waker)
{
	const struct kc_wait *wait = &sched->wait;
	u64 ready = wait->end - wait->woken;
	u64 throttled = scale(wait->ready_weight, wait->throttled, ready);

	/* kc_account_unfinished() may have taken the wait to last too long. */
	thread->blocked = min(thread->blocked, blocked_until_woken(sched));
	add_part(accounts, thread, sched,
		 (struct part){ kc_blocked_state(wait), wait->start,
				wait->woken - wait->start, wait->blocked_weight,
				waker, true });
	waker.stack = 0;
	add_part(accounts, thread, sched,
		 (struct part){ KC_STATE_THROTTLED, wait->woken,
				wait->throttled, throttled, waker, false });
	add_part(accounts, thread, sched,
		 (struct part){ KC_STATE_RUNNABLE,
				wait->woken + wait->throttled,
				ready - wait->throttled,
				wait->ready_weight - throttled, waker, false });
}

void kc_account_unfinished(struct kc_accounts *accounts,
			   struct kc_thread_account *thread,
			   const struct kc_sched_sample *snapshot,
			   struct kc_waker waker, u64 until)
{
	struct kc_sched_sample extended = *snapshot;
	struct kc_wait *wait = &extended.wait;
	u64 more = until - min(wait->end, until);

	if (wait->woken == wait->end)
		wait->woken += more;
	else if (wait->throttled)
		wait->throttled += more;
	wait->end += more;
	wait->blocked_weight = wait->woken - wait->start;
	wait->ready_weight = wait->end - wait->woken;
	extended.cpu = KC_NO_CPU;
	kc_account_wait(accounts, thread, &extended, waker);
	thread->waits_until = until;
}

void kc_account_running(struct kc_accounts *accounts,
			struct kc_thread_account *thread,
			const struct kc_sched_sample *timer)
{
	struct kc_profile *profile = accounts->profile;
	struct kc_profile_sample sample = {
		.key.thread = timer->thread,
		.time = min(timer->time, accounts->end),
		.cpu = timer->cpu,
	};
	u64 period = max(accounts->wall_period, accounts->timer_weight), weight;

	if (accounts->wall == KC_NO_EVENT)
		return;
	weight = kc_running_weigh(&thread->running, timer->weight, period,
				  accounts->timer_lost_at > thread->ran_at);
	thread->ran_at = sample.time;
	thread->running_stack = timer->stack ?: thread->running_stack;
	accounts->timer_weight = timer->weight ?: accounts->timer_weight;
	sample.key.attributes = kc_with_text(profile, timer->cgroup_labels,
					     KC_STATE, KC_STATE_ON_CPU);
	if (weight)
		sample.key.attributes = with_gap(accounts, thread,
						 sample.key.attributes, timer,
						 timer->blocked);

	if (thread->running_stack) {
		bool is_gap = weight / MAX_GAP_PERIODS >
			      max(period, timer->weight);

		sample.key.stack = thread->running_stack;
		sample.weight = is_gap ? timer->weight : weight;
		add(accounts, accounts->wall, sample);
		accounts->unsampled += weight - sample.weight;
	}
	sample.weight = weight - sample.weight;
	if (!sample.weight)
		return;
	sample.key.stack = kc_push_marker(profile, 0, NOT_SAMPLED);
	add(accounts, accounts->wall, sample);
}

/*
 * Adds the weight of the timer's lost samples. A loss is reported only with the
 * next sample on the same CPU. By then, the thread whose samples were lost may
 * have been sampled on another CPU. The lost time has then already been added
 * as a gap between that thread's samples, so such gaps are subtracted here.
 */
void kc_account_timer_loss(struct kc_accounts *accounts,
			   const struct kc_sched_sample *loss)
{
	struct kc_profile *profile = accounts->profile;
	u64 counted = min(loss->weight, accounts->unsampled);
	struct kc_profile_sample sample = {
		.key = { .event = accounts->wall,
			 .stack = kc_push_marker(profile, 0, KC_LOST),
			 .attributes = kc_with_text(profile, 0, KC_STATE,
						    KC_STATE_ON_CPU) },
		.time = min(loss->time, accounts->end),
		.weight = loss->weight - counted,
		.cpu = KC_NO_CPU,
	};

	accounts->unsampled -= counted;
	accounts->timer_lost_at = loss->time;
	if (sample.weight)
		kc_profile_add(profile, &sample);
}

static u32 with_holder(struct kc_profile *profile, u32 set,
		       const struct kc_holder *holder)
{
	set = kc_with_text(profile, set, KC_HOLDER_SOURCE, holder->source);
	set = kc_with_nonzero(profile, set, KC_HOLDER, KC_VALUE_THREAD,
			      holder->thread);
	set = kc_with_nonzero(profile, set, KC_RELEASE_STACK, KC_VALUE_STACK,
			      holder->release_stack);
	if (!holder->meanwhile.stack)
		return set;
	set = kc_with_text(profile, set, KC_HOLDER_STATE,
			   holder->meanwhile.state);
	return kc_with_nonzero(profile, set, KC_HOLDER_STACK, KC_VALUE_STACK,
			       holder->meanwhile.stack);
}

void kc_account_lock(struct kc_accounts *accounts,
		     struct kc_thread_account *thread,
		     const struct kc_sched_sample *last,
		     const struct kc_stall *wait, u64 weight)
{
	const struct kc_wait_reason *lock = &wait->reason;
	struct kc_profile *profile = accounts->profile;
	struct kc_profile_sample sample = {
		.key = { .thread = wait->thread, .stack = wait->stack },
		.time = wait->start,
		.duration = wait->length,
		.weight = weight,
		.cpu = last->cpu,
	};
	u32 set = kc_with_text(profile, last->cgroup_labels, KC_LOCK_KIND,
			       lock->lock_kind);

	set = kc_with_nonzero(profile, set, KC_LOCK_CLASS, KC_VALUE_STRING,
			      lock->class);
	set = kc_with_nonzero(profile, set, KC_LOCK, KC_VALUE_NUMBER,
			      lock->address);
	sample.key.attributes =
		lock->kind == KC_WAITS_FOR_LOCK ?
			with_holder(profile, set, &wait->holder) :
			last->cgroup_labels;
	clip(&sample, thread->locks_until);
	thread->locks_until =
		max(thread->locks_until, wait->start + wait->length);
	add(accounts, accounts->lock, sample);
}
