// SPDX-License-Identifier: GPL-2.0-only
/*
 * The "function" event source (see source.h), with which a collector times the
 * calls of a function. It takes no samples: each hit of one of its uprobes
 * becomes a small record, and the collector pairs entries with returns. These
 * are plain uprobes, so no return address is ever changed.
 */
#include <linux/ktime.h>
#include <linux/uaccess.h>

#ifdef CONFIG_UPROBES
#include "capture/arch.h"
#include "source/probes.h"
#include "target/table.h"

struct kc_function {
	struct kc_probes probes;
	atomic_t lost; /* see struct kc_probe_hit */
};

struct kc_function_cpu {
	struct kc_probes_cpu base;
	/* The hits of return sites, less those of entries, since @second. */
	s64 excess;
	u64 second;
};

/*
 * A return site also traps for whatever else passes it: other callees of an
 * indirect call, or a loop that the compiler has joined there. Disables @probe
 * once that gets too expensive. Needs interrupts off.
 */
static void kc_limit_excess(struct kc_function_cpu *cpu, struct kc_probe *probe)
{
	const struct kc_event *event = probe->uprobe.event;
	u64 now = ktime_get_mono_fast_ns();

	if (now - cpu->second >= NSEC_PER_SEC) {
		cpu->second = now;
		cpu->excess = 0;
	}
	if (probe->spec.kind == KC_PROBE_ENTER)
		cpu->excess--;
	if (probe->spec.kind != KC_PROBE_RETURN_SITE ||
	    ++cpu->excess <= (s64)event->spec.config[0])
		return;

	/* Start afresh, so that the next site is not blamed for this one. */
	cpu->excess = 0;
	WRITE_ONCE(probe->uprobe.disabled, true);
	kc_count(event, disabled_sites);
}

/* Writes @hit if current is a profiled thread. Needs interrupts off. */
static bool kc_emit_hit(struct kc_probe *probe, struct kc_probe_hit *hit)
{
	const struct kc_event *event = probe->uprobe.event;
	struct kc_function_cpu *cpu = kc_event_this_cpu(event);
	struct kc_function *function = event->data;
	struct kc_thread *thread;

	if (cpu)
		kc_limit_excess(cpu, probe);
	thread = kc_thread_find(&event->scope->threads, current);
	if (!thread || !kc_thread_is_sampled(thread))
		return false;
	if (!READ_ONCE(event->running))
		return true;

	hit->pid = thread->info.pid;
	hit->tid = thread->info.tid;
	hit->lost = atomic_read(&function->lost);
	if (!cpu || !kc_stream_emit(cpu->base.base.stream, &hit->header)) {
		atomic_inc(&function->lost);
		kc_count(event, lost_hits);
	}
	return true;
}

/*
 * Reads the return address of the call that current is entering or leaving, and
 * whether a uprobe is there. Needs process context. Handles no page fault: one
 * could wait for ever, and so block the removal of uprobes.
 */
static void kc_read_return(struct kc_probe_hit *hit, struct pt_regs *regs)
{
	uprobe_opcode_t __user *site;
	uprobe_opcode_t opcode;

	pagefault_disable();
	hit->return_address = kc_arch_return_address(regs);
	site = u64_to_user_ptr(hit->return_address);
	hit->site_is_probed = hit->header.flags == KC_PROBE_ENTER &&
			      !get_user(opcode, site) &&
			      opcode == UPROBE_SWBP_INSN;
	pagefault_enable();
}

/*
 * The handler of all the uprobes. Runs in the process context of the thread
 * that hit one, and may sleep.
 */
static int kc_function_hit(struct uprobe_consumer *consumer,
			   KC_UPROBE_HANDLER_PROTO())
{
	struct kc_probe *probe = kc_probe_of(consumer);
	struct kc_function *function = probe->uprobe.event->data;
	struct kc_probe_hit hit = {
		.header = { sizeof(hit), KC_RECORD_PROBE_HIT,
			    probe->spec.kind },
		.sp = user_stack_pointer(regs),
		.tag = probe->spec.tag,
		.event = probe->uprobe.event->spec.id,
	};
	bool is_target;

	kc_count(probe->uprobe.event, traps);
	if (READ_ONCE(probe->uprobe.disabled)) {
		atomic_inc(&function->lost);
		return UPROBE_HANDLER_REMOVE;
	}
	if (kc_arch_is_compat(regs))
		return 0;

	if (probe->spec.kind == KC_PROBE_RETURN_SITE)
		hit.return_address = instruction_pointer(regs);
	else
		hit.sp += KC_CALL_PUSHES;
	if (probe->spec.kind == KC_PROBE_ENTER ||
	    probe->spec.kind == KC_PROBE_RETURN)
		kc_read_return(&hit, regs);
	memcpy(hit.comm, current->comm, sizeof(hit.comm) - 1);

	local_irq_disable();
	is_target = kc_emit_hit(probe, &hit);
	local_irq_enable();
	return is_target ? 0 : kc_uprobe_ignore(&probe->uprobe);
}

static int kc_function_add_probe(struct kc_event *event,
				 const struct kc_probe_spec *spec)
{
	static const struct uprobe_consumer handlers = {
		.handler = kc_function_hit,
	};

	if (spec->kind < KC_PROBE_ENTER || spec->kind > KC_PROBE_CATCH ||
	    spec->size_arg || spec->count_arg || spec->block_arg ||
	    spec->result_arg || spec->string_arg || spec->flags ||
	    memchr_inv(spec->reserved, 0, sizeof(spec->reserved)))
		return -EINVAL;
	return kc_probes_add(event, spec, &handlers);
}

static int kc_function_attach(struct kc_event *event)
{
	kc_probes_init(event);
	return event->spec.config[0] <= KC_MAX_PERIOD ? 0 : -ERANGE;
}

const struct kc_source kc_source_function = {
	.name = "function",
	.unit = KC_UNIT_COUNT,
	.feature = KC_FEATURE_FUNCTIONS,
	.default_period = 1,
	.configs = 1,
	.data_size = sizeof(struct kc_function),
	.state_size = sizeof(struct kc_function_cpu),
	.attach = kc_function_attach,
	.add_probe = kc_function_add_probe,
	.count_traps = kc_probes_count_traps,
	.detach = kc_probes_detach,
};
#endif
