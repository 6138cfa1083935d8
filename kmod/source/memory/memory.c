// SPDX-License-Identifier: GPL-2.0-only
/*
 * The "alloc" and "nativemem" event sources (see source/source.h), which sample
 * the calls of a process's memory allocator. This file sets and removes their
 * uprobes, and calls.c has the handlers. A return probe replaces a call's
 * return address, which breaks exceptions and coroutines, so returns.c puts the
 * true address back before a thread throws or switches stacks.
 */
#include <linux/delay.h>
#include <linux/slab.h>

#include "source/memory/calls.h"

#define KC_MAX_ARGUMENT 6
#define KC_UNWIND_HOOKS_LINGER_MS 100

/* One event's probes. */
struct kc_probes {
	struct list_head list;
	unsigned int count;
	bool nests;
};

static bool kc_probe_allocates(const struct kc_probe_spec *spec)
{
	return spec->kind == KC_PROBE_ALLOCATE || spec->kind == KC_PROBE_MMAP ||
	       spec->kind == KC_PROBE_MREMAP;
}

static bool kc_probe_is_valid(const struct kc_probes *probes,
			      const struct kc_probe_spec *spec)
{
	u8 others = max3(spec->size_arg, spec->count_arg, spec->result_arg);

	others = max(others, spec->string_arg);
	if (max(others, spec->block_arg) > KC_MAX_ARGUMENT ||
	    spec->flags & ~KC_PROBE_FORWARDS ||
	    memchr_inv(spec->reserved, 0, sizeof(spec->reserved)))
		return false;
	if (spec->kind == KC_PROBE_ALLOCATE)
		return spec->size_arg || spec->string_arg;
	return probes->nests && !others && !spec->flags && spec->kind &&
	       spec->kind <= KC_PROBE_LEAVE &&
	       !!spec->block_arg == (spec->kind == KC_PROBE_FREE);
}

/*
 * Whether one of @probes is already at the inode and offset of @base. User
 * space cannot check this, since one file can be reached through several
 * overlay mounts.
 */
static bool kc_is_probed(const struct kc_probes *probes,
			 const struct kc_consumer *base)
{
	const struct kc_probe *other;

	list_for_each_entry(other, &probes->list, node) {
		if (other->uprobe.base.inode == base->inode &&
		    other->uprobe.base.offset == base->offset)
			return true;
	}
	return false;
}

static int kc_probe_set(struct kc_probe *probe, const struct kc_event *event)
{
	struct uprobe_consumer *consumer = &probe->uprobe.base.consumer;
	int err = kc_uprobe_init(&probe->uprobe, event, probe->spec.fd,
				 probe->spec.offset);

	if (err)
		return err;

	consumer->handler = kc_memory_enter;
	if ((event->spec.flags & KC_EVENT_BLOCKS) &&
	    kc_probe_allocates(&probe->spec))
		consumer->ret_handler = kc_memory_return;
	if (kc_is_probed(event->data, &probe->uprobe.base))
		err = -EEXIST;
	err = err ?: kc_uprobe_set(&probe->uprobe);
	if (err)
		path_put(&probe->uprobe.path);
	return err;
}

static int kc_memory_add_probe(struct kc_event *event,
			       const struct kc_probe_spec *spec)
{
	struct kc_probes *probes = event->data;
	struct kc_probe *probe;
	int err;

	if (!kc_probe_is_valid(probes, spec))
		return -EINVAL;
	if (probes->count == KC_MAX_PROBES)
		return -ERANGE;

	probe = kzalloc(sizeof(*probe), GFP_KERNEL);
	if (!probe)
		return -ENOMEM;

	probe->spec = *spec;
	probe->nests = probes->nests;
	err = kc_probe_set(probe, event);
	if (err) {
		kfree(probe);
		return err;
	}
	list_add(&probe->node, &probes->list);
	probes->count++;
	return 0;
}

static void kc_memory_count_traps(const struct kc_event *event,
				  struct kc_traps *sums)
{
	const struct kc_memory_cpu __percpu *cpus = event->state;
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
	}
}

static int kc_memory_attach(struct kc_event *event)
{
	struct kc_probes *probes = event->data;

	INIT_LIST_HEAD(&probes->list);
	probes->nests = event->source == &kc_source_nativemem;
	return probes->nests ? kc_pool_add_calls(&event->scope->threads.pool) :
			       0;
}

/*
 * Removes either the unwind hooks, which are the probes on functions that throw
 * or switch stacks (KC_PROBE_LEAVE), or all the other probes. Returns how many
 * it has removed.
 */
static unsigned int kc_probes_clear(struct kc_probes *probes, bool unwind_hooks)
{
	struct kc_probe *probe;
	unsigned int count = 0;

	list_for_each_entry(probe, &probes->list, node) {
		bool is_unwind_hook = probe->spec.kind == KC_PROBE_LEAVE;

		if (is_unwind_hook != unwind_hooks)
			continue;
		kc_uprobe_clear(&probe->uprobe);
		count++;
	}
	if (count)
		kc_uprobe_sync();
	return count;
}

static void kc_memory_detach(struct kc_event *event)
{
	struct kc_probes *probes = event->data;
	struct kc_probe *probe, *next;
	unsigned int others;

	others = kc_probes_clear(probes, false);
	/*
	 * An allocator call that is under way still has the return address that
	 * its return probe put in. If the call throws, the true address must be
	 * restored, or the program dies. The unwind hooks restore it, so they
	 * stay a little longer than the other probes.
	 */
	if (others && others < probes->count)
		msleep(KC_UNWIND_HOOKS_LINGER_MS);
	kc_probes_clear(probes, true);

	list_for_each_entry_safe(probe, next, &probes->list, node) {
		path_put(&probe->uprobe.path);
		kfree(probe);
	}
}

#define KC_MEMORY_SOURCE(source_name, period, known_flags)                    \
	{                                                                     \
		.name = source_name, .unit = KC_UNIT_BYTES,                   \
		.feature = KC_FEATURE_MEMORY, .default_period = period,       \
		.flags = known_flags,                                         \
		.state_size = sizeof(struct kc_memory_cpu),                   \
		.attach = kc_memory_attach, .add_probe = kc_memory_add_probe, \
		.count_traps = kc_memory_count_traps,                         \
		.data_size = sizeof(struct kc_probes),                        \
		.detach = kc_memory_detach,                                   \
	}

const struct kc_source kc_source_alloc = KC_MEMORY_SOURCE("alloc", SZ_512K, 0);
const struct kc_source kc_source_nativemem = KC_MEMORY_SOURCE(
	"nativemem", SZ_64K, KC_EVENT_BLOCKS | KC_EVENT_SKIP_SECCOMP);
