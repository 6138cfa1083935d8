// SPDX-License-Identifier: GPL-2.0-only
/*
 * The code that all event sources share (see source.h): the life cycle of an
 * event, its per-CPU state, and its throttling.
 */
#include <linux/ktime.h>
#include <linux/percpu.h>
#include <linux/random.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "source/source.h"
#include "source/throttle.h"

static int kc_spec_check(const struct kc_event_spec *spec,
			 const struct kc_source *source)
{
	size_t unused = sizeof(spec->config) - source->configs * sizeof(u64);
	size_t name = strnlen(spec->name, sizeof(spec->name));

	if ((spec->flags & ~source->flags) || name == sizeof(spec->name) ||
	    source->takes_name != !!name ||
	    memchr_inv(spec->reserved, 0, sizeof(spec->reserved)))
		return -EINVAL;
	if (!spec->period || spec->period > KC_MAX_PERIOD)
		return -ERANGE;
	if ((!source->takes_type && (spec->type || spec->breakpoint_type)) ||
	    memchr_inv(spec->config + source->configs, 0, unused))
		return -EINVAL;
	return 0;
}

static void kc_event_init_cpu(struct kc_event *event, struct kc_event_cpu *cpu)
{
	cpu->event = event;
	cpu->period = event->spec.period;
	prandom_seed_state(&cpu->random, get_random_u64());
}

int kc_event_attach(struct kc_event *event, const struct kc_source *source,
		    struct kc_scope *scope, const struct kc_event_spec *spec)
{
	int err = kc_spec_check(spec, source);
	unsigned int cpu;

	if (err)
		return err;

	*event = (struct kc_event){ source, scope, *spec };
	event->state = __alloc_percpu(source->state_size, sizeof(u64));
	if (!event->state)
		return -ENOMEM;
	for_each_possible_cpu(cpu)
		kc_event_init_cpu(event, per_cpu_ptr(event->state, cpu));

	/* For a size of 0 this gives ZERO_SIZE_PTR, which is not NULL. */
	event->data = kzalloc(source->data_size, GFP_KERNEL);
	err = event->data ? source->attach(event) : -ENOMEM;
	if (err)
		kc_event_free(event);
	return err;
}

int kc_event_arm(struct kc_event *event)
{
	return event->source->arm ? event->source->arm(event) : 0;
}

int kc_event_start(struct kc_event *event, struct kc_stream *stream)
{
	struct kc_event_cpu *cpu = per_cpu_ptr(event->state, stream->cpu);

	/*
	 * This function runs again when a CPU comes back online. Stop the timer
	 * or counter that is left from before the CPU went offline.
	 */
	if (event->source->stop)
		event->source->stop(cpu);
	/*
	 * Pairs with the acquire in kc_event_this_cpu(). Probes are not bound
	 * to a CPU, so a handler may be running on stream->cpu already.
	 */
	smp_store_release(&cpu->stream, stream);
	return event->source->start ? event->source->start(cpu) : 0;
}

void kc_event_begin(struct kc_event *event)
{
	WRITE_ONCE(event->running, true);
	if (event->source->begin)
		event->source->begin(event);
}

void kc_event_stop(struct kc_event *event)
{
	unsigned int cpu;

	WRITE_ONCE(event->running, false);
	if (!event->source->stop)
		return;
	for_each_possible_cpu(cpu)
		event->source->stop(per_cpu_ptr(event->state, cpu));
}

void kc_event_detach(struct kc_event *event)
{
	if (event->source->detach)
		event->source->detach(event);
}

void kc_event_free(struct kc_event *event)
{
	if (event->source->release)
		event->source->release(event);
	kfree(event->data);
	free_percpu(event->state);
}

u64 kc_event_charge(struct kc_event_cpu *cpu, u64 start, bool overdue)
{
	u64 end = max(ktime_get_mono_fast_ns(), start);

	local64_add(end - start, &cpu->stream->busy_ns);
	/*
	 * An event with a period of 1 is never throttled, so its cost must not
	 * get other events throttled.
	 */
	if (cpu->event->spec.period > 1)
		kc_throttle_charge(start, end, overdue);
	return end;
}

u64 kc_event_fire(struct kc_event_cpu *cpu, struct kc_trigger *trigger,
		  bool overdue)
{
	trigger->event = cpu->event->spec.id;
	/*
	 * There are no registers if an hrtimer's handler is run by an interrupt
	 * other than the timer's own.
	 */
	if (likely(trigger->regs))
		kc_capture(cpu->event->scope, cpu->stream, trigger);
	return kc_event_charge(cpu, trigger->time, overdue);
}

u64 kc_event_min_interval(const struct kc_event *event)
{
	/* A period of 1 asks for every occurrence, and is never throttled. */
	return event->spec.period > 1 ? kc_throttle_interval() : 0;
}

/*
 * Raises the period if samples come too close together, and lowers it if they
 * come far apart. A call at most doubles the period, since one short interval
 * may be just a burst. But a call may lower it straight to the requested
 * period: at a long period, an event that has become rare may not give another
 * sample for a long time.
 */
void kc_event_throttle(struct kc_event_cpu *cpu, u64 now, u64 min_interval)
{
	u64 interval = kc_elapsed(cpu->last_time, now);
	u64 period = cpu->period;

	if (interval < min_interval)
		period = min(2 * period, KC_MAX_PERIOD);
	else if (interval > 4 * min_interval)
		period = min_interval ?
				 period / (interval / (2 * min_interval)) :
				 0;
	cpu->period = max(period, cpu->event->spec.period);
	cpu->last_time = now;
}
