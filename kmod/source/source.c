// SPDX-License-Identifier: GPL-2.0-only
#include <linux/percpu.h>
#include <linux/string.h>
#include <linux/ktime.h>

#include "source/source.h"
#include "source/throttle.h"

static const struct kc_source *const kc_sources[] = {
	&kc_source_timer,   &kc_source_pmu,	   &kc_source_wait,
	&kc_source_syscall, &kc_source_tracepoint,
#ifdef CONFIG_KPROBES
	&kc_source_kprobe,
#endif
#ifdef CONFIG_UPROBES
	&kc_source_uprobe,  &kc_source_alloc,	   &kc_source_nativemem,
#endif
};

const struct kc_source *kc_source_at(unsigned int index)
{
	return index < ARRAY_SIZE(kc_sources) ? kc_sources[index] : NULL;
}

u32 kc_source_features(void)
{
	u32 features = 0;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(kc_sources); i++)
		features |= kc_sources[i]->feature;
	return features;
}

static const struct kc_source *kc_source_find(const char *name)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(kc_sources); i++) {
		if (!strncmp(kc_sources[i]->name, name, KC_NAME_LEN))
			return kc_sources[i];
	}
	return NULL;
}

static int kc_spec_check(const struct kc_event_spec *spec,
			 const struct kc_source *source)
{
	size_t name = strnlen(spec->name, sizeof(spec->name));

	if ((spec->flags & ~source->flags) || name == sizeof(spec->name) ||
	    source->takes_name != !!name ||
	    memchr_inv(spec->reserved, 0, sizeof(spec->reserved)))
		return -EINVAL;
	return spec->period && spec->period <= KC_MAX_PERIOD ? 0 : -ERANGE;
}

int kc_spec_uses(const struct kc_event_spec *spec, unsigned int configs)
{
	if (spec->type || spec->breakpoint_type ||
	    memchr_inv(&spec->config[configs], 0,
		       sizeof(spec->config) - configs * sizeof(u64)))
		return -EINVAL;
	return 0;
}

int kc_event_attach(struct kc_event *event, struct kc_scope *scope,
		    const struct kc_event_spec *spec)
{
	const struct kc_source *source = kc_source_find(spec->source);
	int err = source ? kc_spec_check(spec, source) : -ENOENT;

	if (err)
		return err;

	event->source = source;
	event->scope = scope;
	event->spec = *spec;
	event->state = __alloc_percpu(source->state_size, sizeof(u64));
	if (!event->state)
		return -ENOMEM;

	err = source->attach(event);
	if (err)
		kc_event_free(event);
	return err;
}

int kc_event_arm(struct kc_event *event)
{
	return event->source->arm ? event->source->arm(event) : 0;
}

void kc_event_begin(struct kc_event *event)
{
	if (event->source->begin)
		event->source->begin(event);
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
	free_percpu(event->state);
}

u64 kc_event_charge(const struct kc_event *event, struct kc_stream *stream,
		    u64 start, bool overdue)
{
	u64 end = max(ktime_get_mono_fast_ns(), start);

	local64_add(end - start, &stream->busy_ns);
	/* Other events must not pay for one that cannot be slowed. */
	if (event->spec.period > 1)
		kc_throttle_charge(start, end, overdue);
	return end;
}

u64 kc_event_fire(const struct kc_event *event, struct kc_stream *stream,
		  struct kc_trigger *trigger, bool overdue)
{
	trigger->event = event->spec.id;
	/* A timer that another interrupt runs may come without registers. */
	if (likely(trigger->regs))
		kc_capture(event->scope, stream, trigger);
	return kc_event_charge(event, stream, trigger->time, overdue);
}
