// SPDX-License-Identifier: GPL-2.0-only
/*
 * The "syscall" event source (see source.h): keeps exact totals for each system
 * call, and samples the stacks of some calls.
 *
 * The probes run in process context, preemptible or not, and must not sleep.
 * They turn preemption off, and nothing else then writes to their CPU's totals
 * or to their thread's struct kc_open_call.
 */
#include <linux/compat.h>
#include <linux/mm.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <asm/syscall.h>
#include <trace/events/syscalls.h>

#include "compat/compat.h"
#include "target/hooks.h"
#include "target/table.h"
#include "source/syscall.h"
#include "source/throttle.h"

/*
 * However short a call is, its chance of being sampled is at least 1 in
 * 2^KC_MAX_CALL_SHIFT, unless the event is throttled.
 */
#define KC_MAX_CALL_SHIFT 10
#define KC_MAX_BACKOFF_SHIFT 16
#define KC_BACKOFF_NS (10 * NSEC_PER_MSEC)

#define KC_TOTALS_BYTES (KC_SYSCALL_ROWS * sizeof(struct kc_syscall_totals))

struct kc_syscall_cpu {
	struct kc_event_cpu base;
	struct kc_syscall_totals *totals; /* NULL until the CPU is started */
	/* The chance of a sample is halved this many times. */
	unsigned int backoff;
};

/* The event's state on this CPU, or NULL if the CPU has just come online. */
static struct kc_syscall_cpu *kc_syscall_cpu(const struct kc_event *event)
{
	struct kc_syscall_cpu *cpu = this_cpu_ptr(event->state);

	/* Pairs with the release in kc_syscall_start(). */
	return smp_load_acquire(&cpu->totals) ? cpu : NULL;
}

static void kc_call_begin(const struct kc_event *event,
			  struct kc_thread *thread, long number, u64 now)
{
	struct kc_syscall_cpu *cpu = kc_syscall_cpu(event);
	u32 row = min_t(unsigned long, number, KC_SYSCALL_OTHER);
	unsigned long args[6];

	/*
	 * The caller's loop, kc_for_each_entry(), may visit the same @thread
	 * twice. The second time, the call's start equals @now already, and the
	 * call must not be counted again.
	 */
	if (!cpu || thread->call.start == now || !kc_thread_is_sampled(thread))
		return;
	if (in_compat_syscall())
		row = KC_SYSCALL_OTHER;
	kc_syscall_arguments(current, task_pt_regs(current), args);
	thread->call = (struct kc_open_call){ now, current->nvcsw, row,
					      kc_file_id(args[0]) };
	cpu->totals[row].calls++;
}

static void kc_call_count(struct kc_syscall_totals *totals,
			  const struct kc_call *call, bool slept)
{
	if (IS_ERR_VALUE((unsigned long)call->result))
		totals->errors++;
	else if (call->result)
		totals->results += call->result;
	else
		totals->zeros++;
	if (call->result == -ETIMEDOUT)
		totals->timeouts++;
	totals->ns += call->length;
	if (slept) {
		totals->slept++;
		totals->slept_ns += call->length;
	}
}

/*
 * A call's chance of being sampled is its duration, @length, divided by the
 * sampling @period, and rounded to a power of two. Returns n for a chance of 1
 * in 2^n.
 */
static unsigned int kc_call_shift(u64 period, u64 length)
{
	return clamp(fls64(period) - fls64(length | 1), 0, KC_MAX_CALL_SHIFT);
}

static void kc_call_sample(const struct kc_event *event,
			   struct kc_syscall_cpu *cpu, struct kc_call *call,
			   struct kc_trigger *trigger)
{
	u64 interval = kc_elapsed(cpu->base.last_time, trigger->time);
	struct kc_syscall syscall;
	unsigned int shift;

	if (cpu->backoff &&
	    interval > 4 * kc_throttle_interval() + KC_BACKOFF_NS)
		cpu->backoff--;
	shift = kc_call_shift(event->spec.period, call->length) + cpu->backoff;
	if (prandom_u32_state(&cpu->base.random) & (BIT(shift) - 1))
		return;

	call->calls = BIT(shift);
	trigger->weight = call->length << shift;
	trigger->throttled = cpu->backoff;
	kc_read_syscall(current, &syscall);
	trigger->file.call = &syscall;
	kc_event_fire(&cpu->base, trigger, false);
	trigger->file.call = NULL;
	cpu->base.last_time = trigger->time;
	if (interval < kc_event_min_interval(event) &&
	    cpu->backoff < KC_MAX_BACKOFF_SHIFT)
		cpu->backoff++;
}

static void kc_call_end(const struct kc_event *event, struct kc_thread *thread,
			struct pt_regs *regs, long result)
{
	struct kc_syscall_cpu *cpu = kc_syscall_cpu(event);
	u64 now = ktime_get_mono_fast_ns();
	struct kc_call call = {
		.header = { sizeof(call), KC_SECTION_CALL },
		.row = thread->call.row,
		.result = result,
		.length = kc_elapsed(thread->call.start, now) ?: 1,
	};
	struct kc_trigger trigger = {
		.regs = regs,
		.time = now,
		.section = &call.header,
		.file.id = thread->call.file_id,
		.synchronous = true,
	};

	thread->call.start = 0;
	if (!cpu)
		return;
	kc_call_count(&cpu->totals[call.row], &call,
		      (u32)current->nvcsw != thread->call.sleeps);
	kc_call_sample(event, cpu, &call, &trigger);
}

static noinline void kc_enter_entries(long number)
{
	const struct kc_event *event;
	struct kc_thread *thread;
	u64 now = 0;

	preempt_disable_notrace();
	kc_for_each_entry(thread, current) {
		event = READ_ONCE(thread->owner->syscalls);
		if (!event || !READ_ONCE(event->running))
			continue;
		now = now ?: ktime_get_mono_fast_ns();
		kc_call_begin(event, thread, number, now);
	}
	preempt_enable_notrace();
}

static noinline void kc_exit_entries(struct pt_regs *regs, long result)
{
	const struct kc_event *event;
	struct kc_thread *thread;

	preempt_disable_notrace();
	kc_for_each_entry(thread, current) {
		event = READ_ONCE(thread->owner->syscalls);
		if (event && thread->call.start && READ_ONCE(event->running))
			kc_call_end(event, thread, regs, result);
	}
	preempt_enable_notrace();
}

static void kc_probe_enter(void *data, struct pt_regs *regs, long number)
{
	if (kc_may_be_followed(current))
		kc_enter_entries(number);
}

static void kc_probe_leave(void *data, struct pt_regs *regs, long result)
{
	if (kc_may_be_followed(current))
		kc_exit_entries(regs, result);
}

static struct kc_hook kc_syscall_list[] = {
	KC_HOOK(sys_exit, kc_probe_leave),
	KC_HOOK(sys_enter, kc_probe_enter),
};

static struct kc_hooks kc_syscall_hooks = KC_HOOKS(kc_syscall_list);

static void kc_syscalls_add_totals(const struct kc_event *event,
				   struct kc_syscall_totals *sums)
{
	const struct kc_syscall_totals *totals;
	const struct kc_syscall_cpu *cpu;
	struct kc_syscall_totals *sum;
	unsigned int number;

	for_each_possible_cpu(number) {
		cpu = per_cpu_ptr(event->state, number);
		/* Pairs with the release in kc_syscall_start(). */
		totals = smp_load_acquire(&cpu->totals);
		for (sum = sums; totals && sum < sums + KC_SYSCALL_ROWS;
		     sum++, totals++) {
			sum->calls += READ_ONCE(totals->calls);
			sum->errors += READ_ONCE(totals->errors);
			sum->zeros += READ_ONCE(totals->zeros);
			sum->results += READ_ONCE(totals->results);
			sum->ns += READ_ONCE(totals->ns);
			sum->slept += READ_ONCE(totals->slept);
			sum->slept_ns += READ_ONCE(totals->slept_ns);
			sum->timeouts += READ_ONCE(totals->timeouts);
		}
	}
}

int kc_syscalls_read(struct kc_scope *scope,
		     const struct kc_syscalls_spec *spec)
{
	const struct kc_event *event;
	struct kc_syscall_totals *sums;
	size_t left;

	if (memchr_inv(spec->reserved, 0, sizeof(spec->reserved)))
		return -EINVAL;
	/* Pairs with the release in kc_syscall_attach(). */
	event = smp_load_acquire(&scope->threads.syscalls);
	if (!event)
		return -ENOENT;
	sums = kvzalloc(KC_TOTALS_BYTES, GFP_KERNEL);
	if (!sums)
		return -ENOMEM;

	kc_syscalls_add_totals(event, sums);
	left = copy_to_user(u64_to_user_ptr(spec->buffer), sums,
			    KC_TOTALS_BYTES);
	kvfree(sums);
	return left ? -EFAULT : 0;
}

static int kc_syscall_attach(struct kc_event *event)
{
	struct kc_threads *threads = &event->scope->threads;
	int err = threads->syscalls ? -EEXIST : kc_hooks_get(&kc_syscall_hooks);

	if (err)
		return err;
	/* The probes may be running already, and must see all of the event. */
	smp_store_release(&threads->syscalls, event);
	return 0;
}

static int kc_syscall_start(void *state)
{
	struct kc_syscall_cpu *cpu = state;
	struct kc_syscall_totals *totals;

	if (cpu->totals)
		return 0;
	totals = kvzalloc_node(KC_TOTALS_BYTES, GFP_KERNEL,
			       cpu_to_node(cpu->base.stream->cpu));
	/*
	 * Pairs with the acquire in kc_syscall_cpu(): the probes may be running
	 * already, and must see the totals zeroed.
	 */
	smp_store_release(&cpu->totals, totals);
	return totals ? 0 : -ENOMEM;
}

static void kc_syscall_detach(struct kc_event *event)
{
	kc_hooks_put(&kc_syscall_hooks);
}

static void kc_syscall_release(struct kc_event *event)
{
	const struct kc_syscall_cpu *cpu;
	unsigned int number;

	for_each_possible_cpu(number) {
		cpu = per_cpu_ptr(event->state, number);
		kvfree(cpu->totals);
	}
}

const struct kc_source kc_source_syscall = {
	.name = "syscall",
	.unit = KC_UNIT_NANOSECONDS,
	.feature = KC_FEATURE_SYSCALLS,
	.default_period = NSEC_PER_SEC / 99,
	.state_size = sizeof(struct kc_syscall_cpu),
	.attach = kc_syscall_attach,
	.detach = kc_syscall_detach,
	.release = kc_syscall_release,
	.start = kc_syscall_start,
};
