// SPDX-License-Identifier: GPL-2.0-only
/*
 * The "alloc" and "nativemem" event sources (see source/source.h), which sample
 * the calls of a process's memory allocator. This file sets and removes their
 * uprobes, and calls.c has the handlers. A return probe replaces a call's
 * return address, which breaks exceptions and coroutines, so returns.c puts the
 * true address back before a thread throws or switches stacks.
 */
#include <linux/delay.h>

#include "source/memory/calls.h"

#define KC_MAX_ARGUMENT 6
#define KC_UNWIND_HOOKS_LINGER_MS 100

static bool kc_probe_allocates(const struct kc_probe_spec *spec)
{
	return spec->kind == KC_PROBE_ALLOCATE || spec->kind == KC_PROBE_MMAP ||
	       spec->kind == KC_PROBE_MREMAP;
}

static bool kc_probe_is_valid(const struct kc_event *event,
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
	return kc_calls_nest(event) && !others && !spec->flags && spec->kind &&
	       spec->kind <= KC_PROBE_LEAVE &&
	       !!spec->block_arg == (spec->kind == KC_PROBE_FREE);
}

static int kc_memory_add_probe(struct kc_event *event,
			       const struct kc_probe_spec *spec)
{
	struct uprobe_consumer handlers = { .handler = kc_memory_enter };

	if (!kc_probe_is_valid(event, spec))
		return -EINVAL;
	if ((event->spec.flags & KC_EVENT_BLOCKS) && kc_probe_allocates(spec))
		handlers.ret_handler = kc_memory_return;
	return kc_probes_add(event, spec, &handlers);
}

static int kc_memory_attach(struct kc_event *event)
{
	struct kc_allocators *allocators = event->data;

	kc_probes_init(event);
	allocators->nest = event->source == &kc_source_nativemem;
	if (!allocators->nest)
		return 0;
	return kc_pool_add_calls(&event->scope->threads.pool);
}

static void kc_memory_detach(struct kc_event *event)
{
	struct kc_probes *probes = event->data;
	unsigned int others = kc_probes_clear(event, KC_PROBE_LEAVE);

	/*
	 * An allocator call that is under way still has the return address that
	 * its return probe put in. If the call throws, the true address must be
	 * restored, or the program dies. The unwind hooks (KC_PROBE_LEAVE)
	 * restore it, so they stay a little longer than the other probes.
	 */
	if (others && others < probes->count)
		msleep(KC_UNWIND_HOOKS_LINGER_MS);
	kc_probes_detach(event);
}

#define KC_MEMORY_SOURCE(source_name, period, known_flags)                    \
	{                                                                     \
		.name = source_name, .unit = KC_UNIT_BYTES,                   \
		.feature = KC_FEATURE_MEMORY, .default_period = period,       \
		.flags = known_flags,                                         \
		.state_size = sizeof(struct kc_probes_cpu),                   \
		.attach = kc_memory_attach, .add_probe = kc_memory_add_probe, \
		.count_traps = kc_probes_count_traps,                         \
		.data_size = sizeof(struct kc_allocators),                    \
		.detach = kc_memory_detach,                                   \
	}

const struct kc_source kc_source_alloc = KC_MEMORY_SOURCE("alloc", SZ_512K, 0);
const struct kc_source kc_source_nativemem = KC_MEMORY_SOURCE(
	"nativemem", SZ_64K, KC_EVENT_BLOCKS | KC_EVENT_SKIP_SECCOMP);
