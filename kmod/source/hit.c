// SPDX-License-Identifier: GPL-2.0-only
/*
 * Counts the hits of a tracepoint or probe, and takes a sample at every Nth
 * hit, where N is the event's period.
 */
#include <linux/ktime.h>

#include "source/hit.h"

/*
 * Takes a sample, unless the count is 0. Although interrupts are off, a hit in
 * an NMI may have sampled and reset the count since the caller checked it.
 */
static void kc_hits_sample(struct kc_hits *hits, struct kc_trigger *trigger)
{
	struct kc_event_cpu *cpu = &hits->base;

	trigger->weight = local64_xchg(&hits->count, 0);
	if (!trigger->weight)
		return;
	trigger->time = ktime_get_mono_fast_ns();
	trigger->throttled = cpu->period > cpu->event->spec.period;
	kc_event_fire(cpu, trigger, false);
	kc_event_throttle(cpu, trigger->time,
			  kc_event_min_interval(cpu->event));
}

bool kc_hit(const struct kc_event *event, struct kc_trigger *trigger)
{
	struct kc_hits *hits;
	unsigned long irq;
	bool counts;

	local_irq_save(irq);
	hits = kc_event_this_cpu(event);
	/*
	 * Ignore a hit on a CPU in its last steps of going offline, since RCU
	 * does not wait for readers on such a CPU. Also ignore a hit that the
	 * module causes while it takes a sample, since that is not the profiled
	 * thread's doing.
	 */
	counts = hits && READ_ONCE(event->running) &&
		 cpu_online(smp_processor_id()) && !kc_is_capturing() &&
		 kc_threads_have_current(&event->scope->threads);
	if (counts && local64_inc_return(&hits->count) >= hits->base.period)
		kc_hits_sample(hits, trigger);
	local_irq_restore(irq);
	return counts;
}
