// SPDX-License-Identifier: GPL-2.0-only
/* The "pmu" event source (see source.h): a perf counter on each CPU. */
#include <linux/perf_event.h>

#include "compat/compat.h"
#include "capture/arch.h"
#include "source/source.h"
#include "source/throttle.h"

/*
 * The value of hw.interrupts while perf has throttled a counter until the next
 * tick.
 */
#define KC_PERF_THROTTLED (~0ULL)

#define KC_SCALE_WINDOW_NS NSEC_PER_SEC
#define KC_SCALE_UNIT 1024

/*
 * The alternative counters for one event. A machine's CPUs can have different
 * PMUs, so each CPU uses the first counter that its PMU supports.
 */
struct kc_pmu_event {
	unsigned int count;
	struct kc_event_spec specs[KC_MAX_COUNTERS];
};

struct kc_pmu_cpu {
	struct kc_event_cpu base;
	struct perf_event *perf;
	u64 last_count;
	/*
	 * The total time that perf had multiplexed the counter off the PMU, as
	 * of the last sample.
	 */
	u64 missed;
	/*
	 * The sum of the recent intervals between samples, in nanoseconds.
	 * Halved, along with @recent_missed, once it exceeds
	 * KC_SCALE_WINDOW_NS.
	 */
	u64 recent;
	u64 recent_missed; /* the part of @recent spent off the PMU */
};

static bool kc_pmu_is_clock(const struct kc_event_spec *spec)
{
	return spec->type == PERF_TYPE_SOFTWARE &&
	       (spec->config[0] == PERF_COUNT_SW_CPU_CLOCK ||
		spec->config[0] == PERF_COUNT_SW_TASK_CLOCK);
}

/*
 * Whether the event is counted by kernel code that calls the overflow handler
 * directly, and not from an interrupt.
 */
static bool kc_pmu_is_synchronous(const struct kc_event_spec *spec)
{
	return spec->type == PERF_TYPE_SOFTWARE && !kc_pmu_is_clock(spec);
}

/*
 * Whether the counter is free-running: it keeps counting while our own handler
 * runs, as cycles and clocks do.
 */
static bool kc_pmu_runs_freely(const struct kc_event_spec *spec)
{
	return spec->type != PERF_TYPE_BREAKPOINT &&
	       !kc_pmu_is_synchronous(spec);
}

/*
 * Scales @count up for the time that perf has multiplexed the counter off the
 * PMU. @interval is the time since the last sample. perf updates its enabled
 * and running times whenever it rotates its events. Safe in NMI.
 */
static u64 kc_counter_scale(struct kc_pmu_cpu *counter,
			    const struct perf_event *perf, u64 interval,
			    u64 count)
{
	u64 missed = kc_elapsed(READ_ONCE(perf->total_time_running),
				READ_ONCE(perf->total_time_enabled));
	u64 counted;

	if (counter->recent > KC_SCALE_WINDOW_NS) {
		counter->recent /= 2;
		counter->recent_missed /= 2;
	}
	counter->recent += interval;
	counter->recent_missed += kc_elapsed(counter->missed, missed);
	counter->missed = missed;
	if (likely(counter->recent_missed <= counter->recent / KC_SCALE_UNIT))
		return count;
	counted = max(kc_elapsed(counter->recent_missed, counter->recent),
		      counter->recent / KC_SCALE_UNIT + 1);
	return count * (counter->recent * KC_SCALE_UNIT / counted) /
	       KC_SCALE_UNIT;
}

/*
 * Throttles a free-running counter by changing perf's period. The exported way
 * to do so takes a mutex and so needs process context, which might never get to
 * run in a storm of overflows. So set the field that the PMU reloads from, as
 * perf itself does. Safe in NMI.
 */
static void kc_counter_reload(struct kc_event_cpu *cpu, struct perf_event *perf,
			      u64 now)
{
	u64 least =
		max_t(u64, kc_throttle_interval(), KC_MIN_TIMER_PERIOD_NS / 2);

	/*
	 * A counter that perf has throttled loses its counts until the next
	 * tick. So aim at no more than one sample for each tick.
	 */
	if (perf->hw.interrupts == KC_PERF_THROTTLED)
		least = max_t(u64, least, TICK_NSEC);
	kc_event_throttle(cpu, now, least);
	perf->hw.sample_period = cpu->period;
}

/*
 * With PEBS or IBS, the registers that perf passes are the interrupt's, but
 * with the pc and mode of the hardware's earlier record. No stack can be
 * unwound from that mixture. So move that pc to @precise, and give @trigger the
 * interrupt's own registers. Safe in NMI.
 */
static void kc_counter_split_regs(struct kc_trigger *trigger,
				  struct kc_precise *precise, bool hide_kernel)
{
	struct pt_regs *interrupted = kc_arch_interrupted_regs();
	bool in_kernel = !user_mode(trigger->regs);

	*precise = (struct kc_precise){
		.header = { sizeof(*precise), KC_SECTION_PRECISE,
			    in_kernel ? KC_PRECISE_KERNEL : 0 },
	};
	if (!in_kernel || !hide_kernel)
		precise->pc = instruction_pointer(trigger->regs);
	/* IBS also records the pcs of a KVM guest, which mean nothing here. */
	if (!(current->flags & PF_VCPU))
		trigger->section = &precise->header;
	if (interrupted)
		trigger->regs = interrupted;
	else
		trigger->stackless = true;
}

/*
 * perf's overflow handler, which takes a sample. Safe in any context: it runs
 * in an NMI on x86, and in the scheduler for some software events.
 *
 * A synchronous software event or a hardware breakpoint enters perf at every
 * occurrence, so a longer perf period would save little. To throttle those
 * events, the module leaves perf's period alone and skips overflows here.
 */
static void kc_counter_overflow(struct perf_event *perf,
				struct perf_sample_data *data,
				struct pt_regs *regs)
{
	struct kc_pmu_cpu *counter = perf->overflow_handler_context;
	struct kc_event_cpu *cpu = &counter->base;
	const struct kc_event_spec *spec = &cpu->event->spec;
	u64 period = max(data->period, cpu->period);
	u64 count = local64_read(&perf->count) - counter->last_count;
	struct kc_trigger trigger = {
		.regs = regs,
		.time = ktime_get_mono_fast_ns(),
		.weight = min(count, KC_MAX_WEIGHT_PERIODS * period),
		.throttled = period > spec->period,
		.synchronous = kc_pmu_is_synchronous(spec),
	};
	u64 interval = kc_elapsed(cpu->last_time, trigger.time);
	u64 min_interval = kc_event_min_interval(cpu->event);
	bool runs_freely = kc_pmu_runs_freely(spec);
	struct kc_precise precise;

	if (!count || cpu->stream->cpu != smp_processor_id())
		return;
	if (!runs_freely && count < period && interval < 4 * min_interval)
		return;
	counter->last_count += count;
	if (runs_freely)
		trigger.weight = kc_counter_scale(counter, perf, interval,
						  trigger.weight);
	if (runs_freely && spec->flags & KC_EVENT_PRECISE)
		kc_counter_split_regs(&trigger, &precise,
				      cpu->event->scope->hide_kernel);

	kc_event_fire(cpu, &trigger, runs_freely && count >= 2 * period);
	if (runs_freely)
		kc_counter_reload(cpu, perf, trigger.time);
	else
		kc_event_throttle(cpu, trigger.time, min_interval);
}

/*
 * Creates a perf event for @spec on @cpu. If @counter is NULL, the event is
 * only a trial of @spec, and stays disabled.
 */
static struct perf_event *kc_perf_create(const struct kc_event_spec *spec,
					 unsigned int cpu,
					 struct kc_pmu_cpu *counter)
{
	struct perf_event_attr attr = {
		.type = spec->type,
		.size = sizeof(attr),
		.config = spec->config[0],
		.config1 = spec->config[1],
		.config2 = spec->config[2],
		.bp_type = spec->breakpoint_type,
		.sample_period = spec->period,
		.disabled = !counter,
		.exclude_user = !!(spec->flags & KC_EVENT_EXCLUDE_USER),
		.exclude_kernel = !!(spec->flags & KC_EVENT_EXCLUDE_KERNEL),
		.exclude_guest = true,
		.precise_ip = (spec->flags & KC_EVENT_PRECISE) >>
			      KC_EVENT_PRECISE_SHIFT,
		/*
		 * Without this, Intel's driver lets PEBS records pile up and
		 * calls the handler for the last one only. The driver would
		 * also have the hardware reload the period, which would bypass
		 * kc_counter_reload().
		 */
		.wakeup_events = 1,
	};
	struct perf_event *perf;

	perf = perf_event_create_kernel_counter(&attr, cpu, NULL,
						kc_counter_overflow, counter);
	if (PTR_ERR_OR_ZERO(perf) != -EINVAL || !attr.precise_ip)
		return perf;

	/* IBS rejects exclude_guest, and a period that is no multiple of 16. */
	attr.exclude_guest = false;
	attr.sample_period = round_up(spec->period, 16);
	return perf_event_create_kernel_counter(&attr, cpu, NULL,
						kc_counter_overflow, counter);
}

/*
 * Checks that @spec can be sampled on @cpu. Of the PMUs with a dynamic type,
 * only a core PMU will do: an uncore PMU's overflow says nothing of the code
 * that the interrupted CPU is running.
 */
static int kc_pmu_try(const struct kc_event_spec *spec, unsigned int cpu)
{
	struct perf_event *perf = kc_perf_create(spec, cpu, NULL);
	bool usable;

	if (IS_ERR(perf))
		return PTR_ERR(perf);

	usable = !(perf->pmu->capabilities & PERF_PMU_CAP_NO_INTERRUPT) &&
		 (spec->type < PERF_TYPE_MAX ||
		  perf->pmu->task_ctx_nr == perf_hw_context);
	perf_event_release_kernel(perf);
	return usable ? 0 : -EOPNOTSUPP;
}

/*
 * perf_event_create_kernel_counter() skips the checks that perf_event_open()
 * makes, so they are made here.
 */
static int kc_pmu_check(const struct kc_event_spec *spec)
{
	/*
	 * A dynamic type is first tried without config1 and config2. If the
	 * type is perf's kprobe or uprobe PMU, those two fields would make the
	 * trial set a probe.
	 */
	const struct kc_event_spec bare = {
		.type = spec->type,
		.config = { spec->config[0] },
		.period = spec->period,
		.flags = spec->flags & KC_EVENT_PRECISE,
	};
	unsigned int cpu;
	int err;

	if (spec->type == PERF_TYPE_TRACEPOINT ||
	    (spec->type == PERF_TYPE_BREAKPOINT &&
	     (!KC_KERNEL_STEPS_BREAKPOINTS || KC_BREAKPOINTS_CRASH_KPROBES)))
		return -EOPNOTSUPP;
	/* arm64's drivers accept precise_ip, but ignore it. */
	if (IS_ENABLED(CONFIG_ARM64) && spec->flags & KC_EVENT_PRECISE &&
	    spec->type != PERF_TYPE_SOFTWARE)
		return -EOPNOTSUPP;
	if (kc_pmu_runs_freely(spec) && spec->period < KC_MIN_COUNTER_PERIOD)
		return -ERANGE;
	if (kc_pmu_is_clock(spec) && spec->period < KC_MIN_TIMER_PERIOD_NS)
		return -ERANGE;

	/*
	 * A machine's CPUs can have different PMUs, so it is enough that the
	 * event works on one CPU.
	 */
	for_each_online_cpu(cpu) {
		err = spec->type < PERF_TYPE_MAX ? 0 : kc_pmu_try(&bare, cpu);
		if (!err)
			err = kc_pmu_try(spec, cpu);
		if (!err || err == -ENOMEM || err == -EPERM)
			return err;
	}
	return -EOPNOTSUPP;
}

static int kc_pmu_attach(struct kc_event *event)
{
	struct kc_pmu_event *pmu = event->data;

	pmu->specs[pmu->count++] = event->spec;
	return kc_pmu_check(&event->spec);
}

static int kc_pmu_add_counter(struct kc_event *event,
			      const struct kc_counter_spec *counter)
{
	struct kc_pmu_event *pmu = event->data;
	struct kc_event_spec *spec;
	int err;

	if (pmu->count == KC_MAX_COUNTERS)
		return -ERANGE;

	spec = &pmu->specs[pmu->count];
	*spec = event->spec;
	spec->type = counter->type;
	memcpy(spec->config, counter->config, sizeof(spec->config));
	/*
	 * The new counter and the event's first counter must both be
	 * free-running, since the overflow handler consults only the first
	 * counter's spec, event->spec.
	 */
	if (!kc_pmu_runs_freely(&event->spec) || !kc_pmu_runs_freely(spec) ||
	    memchr_inv(counter->reserved, 0, sizeof(counter->reserved)))
		return -EINVAL;

	err = kc_pmu_check(spec);
	if (!err)
		pmu->count++;
	return err;
}

static void kc_pmu_stop(void *state)
{
	struct kc_pmu_cpu *counter = state;
	struct kc_counters *counters;
	u64 enabled, counted;

	if (!counter->perf)
		return;
	perf_event_read_value(counter->perf, &enabled, &counted);
	perf_event_release_kernel(counter->perf);
	counter->perf = NULL;

	counters =
		&counter->base.stream->counters[counter->base.event->spec.id];
	counters->enabled_ns += enabled;
	counters->counted_ns += counted;
}

static int kc_pmu_start(void *state)
{
	struct kc_pmu_cpu *counter = state;
	struct kc_event_cpu *cpu = &counter->base;
	const struct kc_pmu_event *pmu = cpu->event->data;
	struct perf_event *perf = ERR_PTR(-ENOENT);
	unsigned int i;

	/* The new perf event counts from zero. */
	*counter = (struct kc_pmu_cpu){ .base = *cpu };
	cpu->period = cpu->event->spec.period;
	cpu->last_time = ktime_get_mono_fast_ns();
	/* A PMU gives ENOENT for a CPU of another kind. */
	for (i = 0; i < pmu->count && perf == ERR_PTR(-ENOENT); i++)
		perf = kc_perf_create(&pmu->specs[i], cpu->stream->cpu,
				      counter);
	if (perf == ERR_PTR(-ENOENT) &&
	    cpu->event->spec.flags & KC_EVENT_SOME_CPUS)
		return KC_CPU_SKIPPED;
	if (IS_ERR(perf))
		return PTR_ERR(perf) == -ENOMEM ? -ENOMEM : -EBUSY;

	counter->perf = perf;
	return 0;
}

const struct kc_source kc_source_pmu = {
	.name = "pmu",
	.unit = KC_UNIT_COUNT,
	.feature = KC_FEATURE_PMU,
	.default_period = 1000000,
	.flags = KC_EVENT_EXCLUDE_USER | KC_EVENT_EXCLUDE_KERNEL |
		 KC_EVENT_PRECISE | KC_EVENT_SOME_CPUS,
	.configs = 3,
	.takes_type = true,
	.data_size = sizeof(struct kc_pmu_event),
	.state_size = sizeof(struct kc_pmu_cpu),
	.attach = kc_pmu_attach,
	.add_counter = kc_pmu_add_counter,
	.start = kc_pmu_start,
	.stop = kc_pmu_stop,
};
