// SPDX-License-Identifier: GPL-2.0-only
#include <linux/percpu.h>
#include <linux/string.h>
#include <linux/ktime.h>

#include "source/source.h"
#include "source/throttle.h"

static const struct kc_source *const kc_sources[] = {
	&kc_source_timer,
	&kc_source_pmu,
	&kc_source_wait,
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

int kc_event_attach(struct kc_event *event, struct kc_scope *scope,
		    const struct kc_event_spec *spec)
{
	const struct kc_source *source = kc_source_find(spec->source);
	int err;

	if (spec->flags ||
	    memchr_inv(spec->reserved, 0, sizeof(spec->reserved)))
		return -EINVAL;
	if (!source)
		return -ENOENT;
	if (!spec->period || spec->period > KC_MAX_PERIOD)
		return -ERANGE;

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
