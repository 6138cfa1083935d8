// SPDX-License-Identifier: GPL-2.0-only
/*
 * All of this runs in the scheduler, under a run queue's or a task's lock: it
 * must not wake, print, allocate or take a lock. None of it runs in an NMI.
 */
#include <linux/math64.h>
#include <linux/sched/task_stack.h>
#include <asm/syscall.h>
#include <asm/unistd.h>
#include <trace/events/lock.h>
#include <trace/events/sched.h>

#include "compat/sched.h"
#include "target/hooks.h"
#include "source/wait.h"

/* A thread that works longer between two tries has got on with something. */
#define KC_RETRY_NS (10 * NSEC_PER_MSEC)

/* After a stop and a continue, a timed wait goes on as restart_syscall. */
static bool kc_is_futex_call(long number)
{
	return number == __NR_futex || number == __NR_restart_syscall;
}

u64 kc_futex_of(const struct kc_syscall *syscall)
{
	return kc_is_futex_call(syscall->number) ? syscall->args[0] : 0;
}

static u64 kc_current_futex(void)
{
	struct pt_regs *regs = task_pt_regs(current);
	unsigned long args[6];

	if (!kc_is_futex_call(syscall_get_nr(current, regs)))
		return 0;
	syscall_get_arguments(current, regs, args);
	return args[0];
}

static bool kc_was_looked_at(const struct kc_clock *clock)
{
	return READ_ONCE(clock->looked) >= clock->since;
}

/* The common case, told quickly: so short a wait needs no sample. */
static bool kc_is_trifling(const struct kc_waits *waits,
			   const struct kc_clock *clock, u64 length)
{
	return length < clock->to_point && length < waits->period &&
	       !clock->retrying && !kc_was_looked_at(clock);
}

/* The period in force. A part of a wait that is this long weighs its length. */
static u64 kc_period_now(const struct kc_waits *waits, unsigned int slowdown)
{
	return waits->period << slowdown;
}

static bool kc_will_weigh(const struct kc_waits *waits,
			  const struct kc_clock *clock, u64 length)
{
	unsigned int slowdown = READ_ONCE(waits->slowdown);

	return length >= kc_period_now(waits, slowdown) ||
	       length >> slowdown >= clock->to_point;
}

static noinline void kc_draw_point(struct kc_waits *waits,
				   struct kc_clock *clock)
{
	u32 fraction = prandom_u32_state(&kc_wait_cpu(waits)->random);
	u64 offset = mul_u64_u32_shr(waits->period, fraction, 32);

	clock->to_point += clock->after_point + offset + 1;
	clock->after_point = waits->period - offset - 1;
}

/* Points are drawn at the asked period, so a slowdown shortens the waits. */
static u64 kc_weigh(struct kc_waits *waits, struct kc_clock *clock, u64 length)
{
	unsigned int slowdown = READ_ONCE(waits->slowdown);
	u64 period = kc_period_now(waits, slowdown);
	u64 weight = 0;

	if (length >= period)
		return length;
	length >>= slowdown;
	while (unlikely(length >= clock->to_point)) {
		kc_draw_point(waits, clock);
		weight += period;
	}
	clock->to_point -= length;
	return weight;
}

static void kc_fall_asleep(struct kc_clock *clock, u64 now)
{
	u64 futex = kc_current_futex();

	if (unlikely(clock->futex) && futex == clock->futex &&
	    clock->running - clock->running_at_timeout <= KC_RETRY_NS)
		clock->retrying = true;
	else
		clock->first_try = now;
	clock->futex = futex;
	clock->place = KC_ASLEEP;
}

static noinline void kc_get_preempted(struct kc_waits *waits,
				      struct kc_clock *clock, u64 now)
{
	struct kc_wait_cpu *cpu;

	clock->place = KC_PREEMPTED;
	if (likely(!kc_task_is_throttled(current)))
		return;

	clock->place = KC_THROTTLED;
	cpu = kc_wait_cpu(waits);
	cpu->pause.group = kc_throttle_group(current);
	cpu->pause.from = now;
	cpu->pause.to = 0;
}

static void kc_switch_out(struct kc_waits *waits, struct kc_clock *clock,
			  bool preempted, u64 now)
{
	if (unlikely(clock->place != KC_ON_CPU)) {
		if (clock->place != KC_UNSEEN)
			return;
		kc_draw_point(waits, clock);
	}
	clock->running += kc_elapsed(clock->since, now);
	WRITE_ONCE(clock->since, now);
	if (preempted)
		kc_get_preempted(waits, clock, now);
	else
		kc_fall_asleep(clock, now);
}

/* Only a running task sees its group stop. The others go by that one. */
static u64 kc_throttled_part(const struct kc_wait_cpu *cpu,
			     const struct kc_clock *clock,
			     const struct task_struct *task,
			     const struct kc_wait *wait)
{
	bool same_group = cpu->pause.group == kc_throttle_group(task);
	u64 from = wait->woken, to = wait->end;

	if (clock->place != KC_THROTTLED) {
		if (!same_group)
			return 0;
		from = max(from, cpu->pause.from);
	}
	if (same_group && cpu->pause.to && cpu->pause.to >= wait->woken)
		to = cpu->pause.to;
	else if (clock->place != KC_THROTTLED)
		return 0;
	return kc_elapsed(from, to);
}

/* Whether a thread has ended a run of tries that is too long to go unseen. */
static bool kc_ends_long_tries(const struct kc_waits *waits,
			       const struct kc_clock *clock, u64 now)
{
	return clock->retrying && kc_clock_was_woken(clock) &&
	       clock->waker_context == KC_CONTEXT_KERNEL &&
	       now - clock->first_try >=
		       kc_period_now(waits, READ_ONCE(waits->slowdown));
}

static noinline void kc_weigh_wait(struct kc_waits *waits,
				   struct kc_thread *thread,
				   const struct task_struct *task, u64 now)
{
	struct kc_wait_cpu *cpu = kc_wait_cpu(waits);
	struct kc_clock *clock = &thread->clock;
	u64 blocked = kc_elapsed(clock->since, clock->woken);
	u64 ready = kc_elapsed(clock->since + blocked, now);
	bool looked = kc_was_looked_at(clock);
	struct kc_wait *wait;

	if (clock->place == KC_UNSEEN)
		kc_draw_point(waits, clock);
	if (!looked) {
		blocked = kc_weigh(waits, clock, blocked);
		ready = kc_weigh(waits, clock, ready);
	}
	if (!blocked && !ready && !kc_ends_long_tries(waits, clock, now))
		return;

	kc_thread_stir(thread);
	if (!kc_threads_admit(thread->owner, task))
		return;
	wait = kc_note_sleeper(cpu, task, now);
	if (!wait)
		return;
	cpu->sleeper.promised = looked;
	kc_wait_describe(wait, waits, clock, task, now);
	wait->blocked_weight = blocked;
	wait->ready_weight = ready;
	wait->throttled = kc_throttled_part(cpu, clock, task, wait);
}

static void kc_switch_in(struct kc_waits *waits, struct kc_thread *thread,
			 const struct task_struct *task, u64 now)
{
	struct kc_wait_cpu *cpu = kc_wait_cpu(waits);
	struct kc_clock *clock = &thread->clock;
	u64 length = now - clock->since;

	if (unlikely(clock->place == KC_ON_CPU))
		return;
	if (unlikely(!cpu->pause.to) &&
	    cpu->pause.group == kc_throttle_group(task))
		cpu->pause.to = now;

	if (likely(kc_is_trifling(waits, clock, length)))
		clock->to_point -= length >> READ_ONCE(waits->slowdown);
	else
		kc_weigh_wait(waits, thread, task, now);

	if (kc_clock_was_woken(clock))
		clock->blocked += clock->woken - clock->since;
	if (clock->futex && clock->place == KC_ASLEEP) {
		clock->retrying = false;
		clock->running_at_timeout = clock->running;
		if (!kc_clock_was_woken(clock) ||
		    clock->waker_context == KC_CONTEXT_KERNEL)
			clock->futex = 0;
	}
	clock->place = KC_ON_CPU;
	WRITE_ONCE(clock->since, now);
}

static noinline void kc_switch(bool preempted, struct task_struct *prev,
			       struct task_struct *next)
{
	struct kc_thread *thread;
	struct kc_waits *waits;
	u64 now = 0;

	kc_for_each_entry(thread, prev) {
		waits = kc_thread_waits(thread, prev);
		if (!waits)
			continue;
		now = now ?: ktime_get_mono_fast_ns();
		kc_switch_out(waits, &thread->clock, preempted, now);
	}
	kc_for_each_entry(thread, next) {
		waits = kc_thread_waits(thread, next);
		if (!waits)
			continue;
		now = now ?: ktime_get_mono_fast_ns();
		kc_switch_in(waits, thread, next, now);
	}
}

static void kc_probe_switch(void *data, KC_SWITCH_PROTO)
{
	if (kc_may_be_followed(prev) || kc_may_be_followed(next))
		kc_switch(preempt || kc_task_state(prev) == TASK_RUNNING, prev,
			  next);
}

static enum kc_context kc_waker_context(void)
{
	if (likely(in_task()))
		return KC_CONTEXT_KERNEL;
	return hardirq_count() ? KC_CONTEXT_HARDIRQ : KC_CONTEXT_SOFTIRQ;
}

static void kc_name_waker(struct kc_clock *clock, struct pid_namespace *ns)
{
	memcpy(clock->waker_comm, current->comm, KC_NAME_LEN);
	if (likely(ns == &init_pid_ns)) {
		clock->waker_pid = current->tgid;
		clock->waker_tid = current->pid;
	} else {
		clock->waker_pid = task_tgid_nr_ns(current, ns);
		clock->waker_tid = task_pid_nr_ns(current, ns);
	}
}

static noinline void kc_weigh_wakeup(struct kc_waits *waits,
				     struct kc_thread *thread,
				     const struct task_struct *task, u64 now)
{
	struct kc_clock *clock = &thread->clock;

	if (!kc_was_looked_at(clock) &&
	    !kc_ends_long_tries(waits, clock, now) &&
	    !kc_will_weigh(waits, clock, now - clock->since))
		return;

	if (kc_threads_admit(thread->owner, task))
		clock->wakeup = kc_note_waker(kc_wait_cpu(waits),
					      clock->waker_context, now);
	/* The time before the bit; pairs with kc_watchdog_rest(). */
	smp_mb__before_atomic();
	kc_thread_stir(thread);
}

static void kc_wake(struct kc_waits *waits, struct kc_thread *thread,
		    struct task_struct *task)
{
	struct kc_clock *clock = &thread->clock;
	enum kc_place place = READ_ONCE(clock->place);
	u64 now;

	/* A task can be woken before it has got to sleep, even by itself. */
	if (unlikely(place != KC_ASLEEP) &&
	    (place != KC_UNSEEN || kc_task_on_cpu(task)))
		return;

	now = ktime_get_mono_fast_ns();
	WRITE_ONCE(clock->woken, now);
	clock->woken_from = kc_task_state(task);
	clock->waker_context = kc_waker_context();
	kc_name_waker(clock, thread->owner->ns);
	clock->wakeup = 0;
	if (unlikely(!kc_is_trifling(waits, clock, now - clock->since)))
		kc_weigh_wakeup(waits, thread, task, now);
}

static noinline void kc_wake_entries(struct task_struct *task)
{
	struct kc_thread *thread;
	struct kc_waits *waits;

	kc_for_each_entry(thread, task) {
		waits = kc_thread_waits(thread, task);
		if (waits)
			kc_wake(waits, thread, task);
	}
}

static void kc_probe_waking(void *data, struct task_struct *task)
{
	if (kc_may_be_followed(task))
		kc_wake_entries(task);
}

#ifdef LCB_F_SPIN /* since 5.19 */
/* Any context, NMI included, if the lock spins. Else process context. */
static void kc_probe_contention(void *data, void *lock, unsigned int flags)
{
	struct kc_thread *thread;

	if ((flags & LCB_F_SPIN) || !kc_may_be_followed(current))
		return;
	preempt_disable_notrace();
	kc_for_each_entry(thread, current)
		WRITE_ONCE(thread->clock.kernel_lock, lock);
	preempt_enable_notrace();
}
#endif

static struct kc_hook kc_wait_list[] = {
	{ .name = "sched_switch", .probe = kc_probe_switch },
	{ .name = "sched_waking", .probe = kc_probe_waking },
#ifdef LCB_F_SPIN
	{ .name = "contention_begin", .probe = kc_probe_contention },
#endif
};

static struct kc_hooks kc_wait_hooks = KC_HOOKS(kc_wait_list);

int kc_wait_probes_get(void)
{
	check_trace_callback_type_sched_switch(kc_probe_switch);
	check_trace_callback_type_sched_waking(kc_probe_waking);
#ifdef LCB_F_SPIN
	check_trace_callback_type_contention_begin(kc_probe_contention);
#endif
	return kc_hooks_get(&kc_wait_hooks);
}

void kc_wait_probes_put(void)
{
	kc_hooks_put(&kc_wait_hooks);
}
