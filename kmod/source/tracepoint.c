// SPDX-License-Identifier: GPL-2.0-only
/*
 * The "tracepoint" event source (see source.h). It goes through perf, which has
 * a probe of the right prototype for every trace event, and which keeps the
 * event's module loaded.
 */
#include <linux/perf_event.h>
#include <linux/trace_events.h>

#include "source/hit.h"

struct kc_tracepoint_cpu {
	struct kc_hits hits;
	struct perf_event *perf;
};

/* perf calls this at each hit of the tracepoint. Safe in any context. */
static void kc_tracepoint_hit(struct perf_event *perf,
			      struct perf_sample_data *data,
			      struct pt_regs *regs)
{
	struct kc_trigger trigger = { .regs = regs, .synchronous = true };

	kc_hit(perf->overflow_handler_context, &trigger);
}

/*
 * Opens the trace event on @cpu. If @task is given instead, the perf event
 * stays disabled, and serves only to check and pin the trace event.
 */
static struct perf_event *kc_tracepoint_open(struct kc_event *event, int cpu,
					     struct task_struct *task)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_TRACEPOINT,
		.size = sizeof(attr),
		.config = event->spec.config[0],
		.sample_period = 1,
		/*
		 * Some tracepoints add thousands to the event's count in one
		 * hit. With this flag, perf calls the handler once for each
		 * hit, instead of once for each unit of the count.
		 */
		.sample_type = PERF_SAMPLE_PERIOD,
		.disabled = !!task,
	};

	return perf_event_create_kernel_counter(&attr, cpu, task,
						kc_tracepoint_hit, event);
}

/*
 * Tracefs gives ids to kprobes and uprobes too. Refuse a uprobe: opened for a
 * CPU, it would be set in every process on the host.
 */
static int kc_tracepoint_check(const struct perf_event *perf)
{
#ifdef CONFIG_EVENT_TRACING
	if (perf->tp_event->flags & TRACE_EVENT_FL_UPROBE)
		return -EOPNOTSUPP;
	if ((perf->tp_event->flags & TRACE_EVENT_FL_KPROBE) &&
	    !capable(CAP_SYS_ADMIN))
		return -EPERM;
#endif
	return 0;
}

static int kc_tracepoint_attach(struct kc_event *event)
{
	struct perf_event *perf = kc_tracepoint_open(event, -1, current);
	struct perf_event **pin = event->data;
	int err;

	if (IS_ERR(perf))
		return perf == ERR_PTR(-ENOMEM) ? -ENOMEM : -EOPNOTSUPP;
	/*
	 * Keep the perf event open until sampling stops. Otherwise the trace
	 * event's id could be reused for a uprobe after the check below, and
	 * before kc_tracepoint_start() opens that id on a CPU.
	 */
	*pin = perf;
	err = kc_tracepoint_check(perf);
	if (err)
		perf_event_release_kernel(perf);
	return err;
}

static void kc_tracepoint_detach(struct kc_event *event)
{
	perf_event_release_kernel(*(struct perf_event **)event->data);
}

static int kc_tracepoint_start(void *state)
{
	struct kc_tracepoint_cpu *cpu = state;
	struct perf_event *perf = kc_tracepoint_open(
		cpu->hits.base.event, cpu->hits.base.stream->cpu, NULL);

	if (IS_ERR(perf))
		return perf == ERR_PTR(-ENOMEM) ? -ENOMEM : -EBUSY;
	cpu->perf = perf;
	return 0;
}

static void kc_tracepoint_stop(void *state)
{
	struct kc_tracepoint_cpu *cpu = state;

	if (cpu->perf)
		perf_event_release_kernel(cpu->perf);
	cpu->perf = NULL;
}

const struct kc_source kc_source_tracepoint = {
	.name = "tracepoint",
	.unit = KC_UNIT_COUNT,
	.feature = KC_FEATURE_TRACEPOINTS,
	.default_period = 1,
	.configs = 1,
	.data_size = sizeof(struct perf_event *),
	.state_size = sizeof(struct kc_tracepoint_cpu),
	.attach = kc_tracepoint_attach,
	.detach = kc_tracepoint_detach,
	.start = kc_tracepoint_start,
	.stop = kc_tracepoint_stop,
};
