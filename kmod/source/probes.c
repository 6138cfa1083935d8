// SPDX-License-Identifier: GPL-2.0-only
/* Keeps the list of the uprobes that KC_IOC_ADD_PROBE has given to an event. */
#include <linux/slab.h>

#ifdef CONFIG_UPROBES
#include "source/probes.h"

void kc_probes_init(struct kc_event *event)
{
	struct kc_probes *probes = event->data;

	INIT_LIST_HEAD(&probes->list);
}

/*
 * Whether one of @probes is already at the inode and offset of @probe. User
 * space cannot check this, since one file can be reached through several
 * overlay mounts. The "function" source may put probes of several kinds on one
 * instruction, such as a return that follows a call.
 */
static bool kc_is_probed(const struct kc_probes *probes,
			 const struct kc_probe *probe)
{
	const struct kc_probe *other;

	list_for_each_entry(other, &probes->list, node) {
		if (other->uprobe.base.inode == probe->uprobe.base.inode &&
		    other->spec.offset == probe->spec.offset &&
		    (other->spec.kind == probe->spec.kind ||
		     probe->spec.kind < KC_PROBE_ENTER))
			return true;
	}
	return false;
}

static int kc_probe_set(struct kc_probe *probe, const struct kc_event *event)
{
	int err = kc_uprobe_init(&probe->uprobe, event, probe->spec.fd,
				 probe->spec.offset);

	if (err)
		return err;

	err = kc_is_probed(event->data, probe) ? -EEXIST :
						 kc_uprobe_set(&probe->uprobe);
	if (err)
		path_put(&probe->uprobe.path);
	return err;
}

int kc_probes_add(struct kc_event *event, const struct kc_probe_spec *spec,
		  const struct uprobe_consumer *handlers)
{
	struct kc_probes *probes = event->data;
	struct kc_probe *probe;
	int err;

	if (probes->count == KC_MAX_PROBES)
		return -ERANGE;

	probe = kzalloc(sizeof(*probe), GFP_KERNEL);
	if (!probe)
		return -ENOMEM;

	probe->spec = *spec;
	probe->uprobe.base.consumer.handler = handlers->handler;
	probe->uprobe.base.consumer.ret_handler = handlers->ret_handler;
	err = kc_probe_set(probe, event);
	if (err) {
		kfree(probe);
		return err;
	}
	list_add(&probe->node, &probes->list);
	probes->count++;
	return 0;
}

unsigned int kc_probes_clear(struct kc_event *event, u32 spared)
{
	struct kc_probes *probes = event->data;
	struct kc_probe *probe;
	unsigned int count = 0;

	list_for_each_entry(probe, &probes->list, node) {
		if (probe->spec.kind != spared)
			count += kc_uprobe_clear(&probe->uprobe);
	}
	if (count)
		kc_uprobe_sync();
	return count;
}

void kc_probes_detach(struct kc_event *event)
{
	struct kc_probes *probes = event->data;
	struct kc_probe *probe, *next;

	kc_probes_clear(event, 0);
	list_for_each_entry_safe(probe, next, &probes->list, node) {
		path_put(&probe->uprobe.path);
		kfree(probe);
	}
}

void kc_probes_count_traps(const struct kc_event *event, struct kc_traps *sums)
{
	const struct kc_probes_cpu __percpu *cpus = event->state;
	const struct kc_traps *cpu;
	unsigned int number;

	for_each_possible_cpu(number) {
		cpu = per_cpu_ptr(&cpus->traps, number);
		sums->traps += READ_ONCE(cpu->traps);
		sums->lost_frees += READ_ONCE(cpu->lost_frees);
		sums->lost_results += READ_ONCE(cpu->lost_results);
		sums->skipped_shadow_stack +=
			READ_ONCE(cpu->skipped_shadow_stack);
		sums->skipped_seccomp += READ_ONCE(cpu->skipped_seccomp);
		sums->lost_hits += READ_ONCE(cpu->lost_hits);
		sums->disabled_sites += READ_ONCE(cpu->disabled_sites);
	}
}
#endif
