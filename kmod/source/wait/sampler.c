// SPDX-License-Identifier: GPL-2.0-only
/*
 * Queues the samples of the "wait" event source, and takes them in an irq_work.
 * A wait is a thread's time off the CPU. The sleeper is the thread that waited,
 * and the waker is the thread or interrupt that woke it.
 */
#include <linux/random.h>

#include "compat/sched.h"
#include "source/throttle.h"
#include "source/wait/sampler.h"

/* A wake-up's id has its CPU in the top bits, and a count in the rest. */
#define KC_WAKEUP_CPU_SHIFT 48

/*
 * Translates a pid or tid of the initial namespace to @ns. Returns 0 if the
 * task is not in @ns, or has exited.
 */
static u32 kc_translate_pid(u32 number, struct pid_namespace *ns)
{
	if (ns == &init_pid_ns)
		return number;

	rcu_read_lock();
	number = pid_nr_ns(find_pid_ns(number, &init_pid_ns), ns);
	rcu_read_unlock();
	return number;
}

static void kc_describe_waker(struct kc_wait *wait,
			      const struct kc_account_view *view,
			      struct pid_namespace *ns)
{
	const struct kc_account *account = kc_view_account(view);
	bool reported = view->woken == account->woken;

	wait->header.flags |= KC_WAIT_WOKEN;
	if (kc_state_is_uninterruptible(account->woken_from))
		wait->header.flags |= KC_WAIT_UNINTERRUPTIBLE;
	wait->woken = min(account->woken, wait->end);
	wait->wakeup = reported ? view->wakeup : 0;
	wait->waker_context = account->waker_context;
	if (wait->waker_context != KC_CONTEXT_KERNEL)
		return;

	wait->waker_pid = reported ? view->waker_pid :
				     kc_translate_pid(account->waker_pid, ns);
	wait->waker_tid = reported ? view->waker_tid :
				     kc_translate_pid(account->waker_tid, ns);
	memcpy(wait->waker_comm, account->waker_comm,
	       strnlen(account->waker_comm, KC_NAME_LEN - 1));
}

void kc_wait_describe(struct kc_wait *wait, const struct kc_waits *waits,
		      const struct kc_account_view *view,
		      const struct task_struct *task, u64 now)
{
	const struct kc_account *account = kc_view_account(view);
	const void *lock = READ_ONCE(account->kernel_lock);
	struct mm_struct *mm = READ_ONCE(task->mm);
	u64 start = min(kc_view_since(view), now);

	*wait = (struct kc_wait){
		.header = { sizeof(*wait), KC_SECTION_WAIT },
		.start = start,
		.woken = start,
		.end = now,
		.first_try = account->state == KC_SCHED_ASLEEP ?
				     min(kc_view_first_try(view), start) :
				     start,
		.call_age_us = kc_view_call_age(view, start),
	};
	if (kc_view_was_woken(view))
		kc_describe_waker(wait, view, waits->event->scope->threads.ns);
	if (lock)
		wait->kernel_lock =
			siphash_1u64((unsigned long)lock, &waits->secret);
	if (mm && lock == &mm->mmap_lock)
		wait->header.flags |= KC_WAIT_MMAP_LOCK;
}

struct kc_trigger kc_wait_trigger(const struct kc_waits *waits,
				  const struct kc_wait *wait, u32 file_id)
{
	const struct kc_syscall *call = &wait->syscall;
	u64 futex = kc_is_futex_call(call->number) ? call->args[0] : 0;

	return (struct kc_trigger){
		.time = wait->end,
		.weight = wait->blocked_weight + wait->ready_weight,
		.section = &wait->header,
		.extra = { futex, futex ? KC_FUTEX_BYTES : 0 },
		.file = { .call = wait->woken > wait->start ? call : NULL,
			  .id = file_id,
			  .uninterruptible = wait->header.flags &
					     KC_WAIT_UNINTERRUPTIBLE },
		.event = waits->event->spec.id,
		.of_wait = true,
	};
}

/*
 * Takes the queued sample of the thread whose wait has ended. Without @regs,
 * the sample counts as lost.
 */
static void kc_sample_sleeper(struct kc_wait_cpu *cpu, struct pt_regs *regs,
			      bool stackless)
{
	struct kc_trigger trigger;

	cpu->sleeper.pending = false;
	if (regs && !user_mode(regs))
		kc_read_syscall(current, &cpu->wait.syscall);
	else
		cpu->wait.syscall.number = -1;

	trigger = kc_wait_trigger(cpu->waits, &cpu->wait, cpu->file_id);
	if (regs && !user_mode(regs) && trigger.file.call && !stackless &&
	    cpu->wait.syscall.number < 0)
		trigger.file.fault = kc_find_fault(current);
	trigger.regs = regs;
	trigger.throttled = cpu->sleeper.throttled;
	trigger.stackless = stackless;
	if (regs)
		kc_capture(cpu->waits->event->scope, cpu->base.stream,
			   &trigger);
	else
		kc_stream_lose(cpu->base.stream, &trigger);
}

static void kc_sample_waker(struct kc_wait_cpu *cpu, struct pt_regs *regs)
{
	const struct kc_event *event = cpu->waits->event;
	struct kc_trigger trigger = {
		.regs = regs,
		.time = cpu->waker.time,
		.section = &cpu->wakeup.header,
		.event = event->spec.id,
		.of_wait = true,
		/*
		 * A waker's sample adds no time to the profile, so it is
		 * useless without stacks.
		 */
		.needs_stacks = true,
		.any_task = true,
	};

	cpu->waker.pending = false;
	if (cpu->waker_context != KC_CONTEXT_KERNEL)
		kc_capture_interrupt(event->scope, cpu->base.stream, &trigger,
				     cpu->waker_context, &cpu->waker_frames);
	else if (regs)
		kc_capture(event->scope, cpu->base.stream, &trigger);
	else
		kc_stream_lose(cpu->base.stream, &trigger);
}

/*
 * Doubles the sampling period, but at most once between two of watchdog.c's
 * periodic scans of the threads. Returns false if the period is already at its
 * longest.
 */
static bool kc_wait_back_off(struct kc_waits *waits)
{
	unsigned int backoff = READ_ONCE(waits->backoff);
	bool at_longest = kc_period_is_longest(waits, backoff);

	if (!at_longest && !READ_ONCE(waits->overloaded))
		WRITE_ONCE(waits->backoff, backoff + 1);
	WRITE_ONCE(waits->overloaded, true);
	return !at_longest;
}

/*
 * Lengthens the period while the reader of the ring buffer is behind, or while
 * samples come faster than the CPU can afford. Returns false if samples come
 * too fast even at the longest period: the queued samples must then do without
 * their stacks. The exception is a sleeper's sample that is marked @required
 * (sampler.h), for which this always returns true.
 */
static bool kc_wait_throttle(struct kc_wait_cpu *cpu, u64 now)
{
	struct kc_waits *waits = cpu->waits;

	if ((waits->event->spec.flags & KC_EVENT_YIELD) &&
	    kc_ring_is_half_full(&cpu->base.stream->ring) &&
	    kc_wait_back_off(waits))
		WRITE_ONCE(cpu->base.stream->yielded, true);

	if (kc_elapsed(cpu->base.last_time, now) < kc_throttle_interval() &&
	    !kc_wait_back_off(waits) &&
	    !(cpu->sleeper.pending && cpu->sleeper.required))
		return false;
	cpu->base.last_time = now;
	return true;
}

/*
 * Takes the queued samples. Runs in a hard interrupt, with none of the
 * scheduler's locks held. A thread's stacks can be taken only if that thread is
 * still current.
 */
static void kc_wait_work(struct irq_work *work)
{
	struct kc_wait_cpu *cpu = container_of(work, struct kc_wait_cpu, work);
	const struct kc_event *event = cpu->waits->event;
	u64 start = ktime_get_mono_fast_ns();
	bool affordable = kc_wait_throttle(cpu, start);
	bool sleeper = cpu->sleeper.pending && cpu->sleeper.task == current &&
		       (affordable || event->scope->allows_stackless);
	bool waker = cpu->waker.pending && cpu->waker.task == current &&
		     affordable;
	struct pt_regs *regs = NULL;

	if (sleeper || waker)
		regs = kc_arch_interrupted_regs();
	if (cpu->sleeper.pending)
		kc_sample_sleeper(cpu, sleeper ? regs : NULL, !affordable);
	if (cpu->waker.pending)
		kc_sample_waker(cpu, waker ? regs : NULL);
	kc_event_charge(&cpu->base, start, false);
}

static void kc_queue_sample(struct kc_wait_cpu *cpu,
			    struct kc_pending_sample *sample,
			    const struct task_struct *task, u64 now)
{
	*sample = (struct kc_pending_sample){
		.pending = true,
		.task = task,
		.time = now,
		.throttled = READ_ONCE(cpu->waits->backoff),
	};
	irq_work_queue(&cpu->work);
}

struct kc_wait *kc_queue_sleeper(struct kc_waits *waits,
				 const struct task_struct *task, u64 now,
				 bool required, u32 file_id)
{
	struct kc_wait_cpu *cpu = kc_event_this_cpu(waits->event);

	if (!cpu)
		return NULL;
	if (cpu->sleeper.pending)
		kc_sample_sleeper(cpu, NULL, true);
	kc_queue_sample(cpu, &cpu->sleeper, task, now);
	cpu->sleeper.required = required;
	cpu->file_id = file_id;
	return &cpu->wait;
}

/*
 * If the waker is an interrupt, its stack is unwound here and now, since its
 * frames are gone by the time that the irq_work runs.
 */
u64 kc_queue_waker(struct kc_waits *waits, enum kc_context context, u64 now)
{
	const struct task_struct *task = in_task() ? current : NULL;
	struct kc_wait_cpu *cpu = kc_event_this_cpu(waits->event);

	if (!cpu)
		return 0;
	if (cpu->waker.pending) {
		if (cpu->waker.task == task && cpu->waker_context == context)
			return cpu->wakeup.id;
		return 0;
	}

	cpu->wakeup.id++;
	cpu->waker_context = context;
	if (!task)
		kc_arch_unwind_interrupt(&cpu->waker_frames);
	kc_queue_sample(cpu, &cpu->waker, task, now);
	return cpu->wakeup.id;
}

void kc_waits_relax(struct kc_waits *waits)
{
	unsigned int backoff = READ_ONCE(waits->backoff);

	if (backoff && !READ_ONCE(waits->overloaded))
		WRITE_ONCE(waits->backoff, backoff - 1);
	WRITE_ONCE(waits->overloaded, false);
}

void kc_waits_init(struct kc_waits *waits, struct kc_event *event)
{
	struct kc_wait_cpu *cpu;
	unsigned int number;

	waits->event = event;
	waits->period = event->spec.period;
	waits->threshold = event->spec.config[0];
	get_random_bytes(&waits->secret, sizeof(waits->secret));
	for_each_possible_cpu(number) {
		cpu = per_cpu_ptr(event->state, number);
		cpu->waits = waits;
		cpu->wakeup = (struct kc_wakeup){
			.header = { sizeof(cpu->wakeup), KC_SECTION_WAKEUP },
			.id = (u64)number << KC_WAKEUP_CPU_SHIFT,
		};
		kc_init_hard_irq_work(&cpu->work, kc_wait_work);
	}
}

void kc_waits_sync(struct kc_waits *waits)
{
	struct kc_wait_cpu *cpu;
	unsigned int number;

	for_each_possible_cpu(number) {
		cpu = per_cpu_ptr(waits->event->state, number);
		irq_work_sync(&cpu->work);
	}
}
