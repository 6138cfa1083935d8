// SPDX-License-Identifier: GPL-2.0-only
/* The "cpu" event source (see source.h): a jittered timer on each CPU. */
#include <linux/irq.h>
#include <linux/smp.h>

#include "compat/compat.h"
#include "source/source.h"
#include "source/throttle.h"

/* Without HARD, PREEMPT_RT would run the handler in a thread. */
#define KC_TIMER_MODE HRTIMER_MODE_ABS_PINNED_HARD
#define KC_MAX_BACKOFF 4

struct kc_timer {
	/*
	 * The timer's intervals are random. base.period is the mean with which
	 * the current interval was drawn.
	 */
	struct kc_event_cpu base;
	struct hrtimer hrtimer;
	/* The period is doubled this many times: see kc_timer_yield(). */
	u8 backoff;
};

/*
 * Draws an interval of between 0.5 and 1.5 periods. So each sample's phase is
 * uniform whatever the previous sample's phase was, and work that repeats once
 * a period cannot keep falling between the samples.
 */
static u64 kc_timer_next_interval(struct kc_timer *timer, u64 min_interval)
{
	struct kc_event_cpu *cpu = &timer->base;

	cpu->period =
		max(cpu->event->spec.period << timer->backoff, min_interval);
	return cpu->period / 2 + kc_event_random(cpu, cpu->period);
}

/*
 * Lengthens the period while the reader of the ring buffer is behind, since
 * fewer samples that weigh more are better than a gap. Safe in any context.
 */
static void kc_timer_yield(struct kc_timer *timer)
{
	if (!kc_ring_is_half_full(&timer->base.stream->ring)) {
		timer->backoff -= !!timer->backoff;
	} else if (timer->backoff < KC_MAX_BACKOFF) {
		timer->backoff++;
		WRITE_ONCE(timer->base.stream->yielded, true);
	}
}

/* Takes a sample, and sets the timer for the next. Hard interrupt context. */
static enum hrtimer_restart kc_timer_fire(struct hrtimer *hrtimer)
{
	struct kc_timer *timer =
		container_of(hrtimer, struct kc_timer, hrtimer);
	struct kc_event_cpu *cpu = &timer->base;
	u64 due = ktime_to_ns(hrtimer_get_expires(hrtimer));
	u64 now = max(ktime_get_mono_fast_ns(), due);
	struct kc_trigger trigger = {
		.regs = get_irq_regs(),
		.time = now,
		.weight = min(now - cpu->last_time,
			      KC_MAX_WEIGHT_PERIODS * cpu->period),
		.throttled = cpu->period > cpu->event->spec.period,
		.skips_idle = true,
	};
	u64 late = now - due;
	u64 end;

	/* Even a pinned timer migrates when its CPU goes offline. */
	if (unlikely(cpu->stream->cpu != smp_processor_id()))
		return HRTIMER_NORESTART;

	end = kc_event_fire(cpu, &trigger, late > cpu->period / 2);
	cpu->last_time = now;
	if (cpu->event->spec.flags & KC_EVENT_YIELD)
		kc_timer_yield(timer);

	/*
	 * Count from the due time, so that the usual latency does not lower the
	 * rate. After a long delay count from now, to avoid a burst.
	 */
	if (late > cpu->period / 4)
		due = now;
	due += kc_timer_next_interval(timer, kc_throttle_interval());
	/*
	 * However long this sample took, leave the CPU some time before the
	 * next.
	 */
	hrtimer_set_expires(hrtimer, max(due, end + cpu->period / 4));
	return HRTIMER_RESTART;
}

/*
 * Starts the timer. Runs on the timer's CPU, with interrupts off. The first
 * interval ignores kc_throttle_interval(), the minimum that limits the CPU cost
 * of sampling, since its value may be left over from sampling that ended long
 * ago.
 */
static void kc_timer_arm(void *data)
{
	struct kc_timer *timer = data;

	timer->base.last_time = ktime_get_mono_fast_ns();
	hrtimer_start(&timer->hrtimer,
		      timer->base.last_time + kc_timer_next_interval(timer, 0),
		      KC_TIMER_MODE);
}

static int kc_timer_attach(struct kc_event *event)
{
	struct kc_timer *timer;
	unsigned int cpu;

	if (event->spec.period < KC_MIN_TIMER_PERIOD_NS)
		return -ERANGE;

	for_each_possible_cpu(cpu) {
		timer = per_cpu_ptr(event->state, cpu);
		kc_hrtimer_setup(&timer->hrtimer, kc_timer_fire, KC_TIMER_MODE);
	}
	return 0;
}

static int kc_timer_start(void *state)
{
	struct kc_timer *timer = state;

	return smp_call_function_single(timer->base.stream->cpu, kc_timer_arm,
					timer, true);
}

static void kc_timer_stop(void *state)
{
	struct kc_timer *timer = state;

	hrtimer_cancel(&timer->hrtimer);
}

const struct kc_source kc_source_timer = {
	.name = "cpu",
	.unit = KC_UNIT_NANOSECONDS,
	.feature = KC_FEATURE_TIMER,
	.default_period = NSEC_PER_SEC / 99,
	.flags = KC_EVENT_YIELD,
	.state_size = sizeof(struct kc_timer),
	.attach = kc_timer_attach,
	.start = kc_timer_start,
	.stop = kc_timer_stop,
};
