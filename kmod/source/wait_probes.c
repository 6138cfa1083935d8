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
#define KC_RETRY_NS (2 * NSEC_PER_MSEC)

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
static __always_inline u64 kc_weigh(struct kc_waits *waits,
				    struct kc_clock *clock, u64 length)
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

	if (!futex || futex != clock->futex ||
	    clock->running - clock->running_at_timeout > KC_RETRY_NS)
		clock->first_try = now;
	clock->futex = futex;
	clock->place = KC_ASLEEP;
}

static void kc_get_preempted(struct kc_waits *waits, struct kc_clock *clock,
			     u64 now)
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

static noinline void kc_sample_wait(struct kc_waits *waits,
				    struct kc_thread *thread, u64 now,
				    u64 blocked_weight, u64 ready_weight)
{
	struct kc_wait_cpu *cpu = kc_wait_cpu(waits);
	struct kc_wait *wait = kc_note_sleeper(cpu, thread->task, now);

	kc_thread_stir(thread);
	if (!wait)
		return;
	kc_wait_describe(wait, waits, &thread->clock, thread->task, now);
	wait->blocked_weight = blocked_weight;
	wait->ready_weight = ready_weight;
	wait->throttled =
		kc_throttled_part(cpu, &thread->clock, thread->task, wait);
}

/* Whether the thread that @clock belongs to has ended a long run of tries. */
static bool kc_ends_long_tries(const struct kc_waits *waits,
			       const struct kc_clock *clock, u64 now)
{
	return clock->futex && clock->waker_context == KC_CONTEXT_KERNEL &&
	       now - clock->first_try >=
		       kc_period_now(waits, READ_ONCE(waits->slowdown));
}

static void kc_switch_in(struct kc_waits *waits, struct kc_thread *thread,
			 u64 now)
{
	struct kc_wait_cpu *cpu = kc_wait_cpu(waits);
	struct kc_clock *clock = &thread->clock;
	bool woken = kc_clock_was_woken(clock);
	u64 blocked = woken ? clock->woken - clock->since : 0;
	u64 ready = kc_elapsed(clock->since + blocked, now);
	bool looked = READ_ONCE(clock->looked) >= clock->since;

	if (unlikely(clock->place == KC_ON_CPU))
		return;
	if (unlikely(clock->place == KC_UNSEEN))
		kc_draw_point(waits, clock);
	if (unlikely(!cpu->pause.to) &&
	    cpu->pause.group == kc_throttle_group(thread->task))
		cpu->pause.to = now;

	clock->blocked += blocked;
	if (likely(!looked)) {
		blocked = kc_weigh(waits, clock, blocked);
		ready = kc_weigh(waits, clock, ready);
	}
	if (unlikely(blocked || ready ||
		     (woken && kc_ends_long_tries(waits, clock, now))))
		kc_sample_wait(waits, thread, now, blocked, ready);

	if (clock->place == KC_ASLEEP) {
		clock->running_at_timeout = clock->running;
		if (!woken || clock->waker_context == KC_CONTEXT_KERNEL)
			clock->futex = 0;
	}
	clock->place = KC_ON_CPU;
	WRITE_ONCE(clock->since, now);
}

static noinline void kc_switch(bool preempted, struct task_struct *next)
{
	struct kc_thread *thread;
	struct kc_waits *waits;
	u64 now = 0;

	kc_for_each_entry(thread, current) {
		waits = kc_thread_waits(thread);
		if (!waits)
			continue;
		now = now ?: ktime_get_mono_fast_ns();
		kc_switch_out(waits, &thread->clock, preempted, now);
	}
	kc_for_each_entry(thread, next) {
		waits = kc_thread_waits(thread);
		if (!waits)
			continue;
		now = now ?: ktime_get_mono_fast_ns();
		kc_switch_in(waits, thread, now);
	}
}

static void kc_probe_switch(void *data, KC_SWITCH_PROTO)
{
	if (kc_may_be_followed(prev) || kc_may_be_followed(next))
		kc_switch(preempt || kc_task_state(prev) == TASK_RUNNING, next);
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

static void kc_wake(struct kc_waits *waits, struct kc_thread *thread,
		    struct task_struct *task)
{
	struct kc_clock *clock = &thread->clock;
	enum kc_place place = READ_ONCE(clock->place);
	bool looked = READ_ONCE(clock->looked) >= clock->since;
	u64 now;

	/* A task can be woken before it has got to sleep. */
	if (place != KC_ASLEEP && (place != KC_UNSEEN || kc_task_on_cpu(task)))
		return;

	now = ktime_get_mono_fast_ns();
	WRITE_ONCE(clock->woken, now);
	clock->uninterruptible =
		kc_state_is_uninterruptible(kc_task_state(task));
	clock->waker_context = kc_waker_context();
	kc_name_waker(clock, thread->owner->ns);
	clock->wakeup = 0;
	if (likely(!looked && !kc_ends_long_tries(waits, clock, now) &&
		   !kc_will_weigh(waits, clock, now - clock->since)))
		return;

	clock->wakeup =
		kc_note_waker(kc_wait_cpu(waits), clock->waker_context, now);
	/* The time before the bit; pairs with kc_watchdog_rest(). */
	smp_mb__before_atomic();
	kc_thread_stir(thread);
}

static noinline void kc_wake_entries(struct task_struct *task)
{
	struct kc_thread *thread;
	struct kc_waits *waits;

	/* That alone comes with interrupts on. */
	if (task == current)
		return;
	kc_for_each_entry(thread, task) {
		waits = kc_thread_waits(thread);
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
