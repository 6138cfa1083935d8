// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/hotspot/freshness.h"

#include "base/clock.h"

#define MIN_PERIOD_NS (20 * NSEC_PER_MSEC)
#define MAX_PERIOD_NS (250 * NSEC_PER_MSEC)
#define REPLAY_LAG_NS (10 * NSEC_PER_MSEC)
#define CALM_PERIODS 16
#define DOUBT_NS (5 * NSEC_PER_MSEC)
/* Nothing counts redefined classes, whose sites could so stay for ever. */
#define MAX_AGE_NS (60 * NSEC_PER_SEC)

#define UNLOAD_COUNTER "java.cls.unloadedClasses"
#define MAX_COUNTER_BYTES BIT(21)

/* The address of a counter's value among those that jstat shows, or 0. */
static u64 find_counter(const struct kc_jvm *vm, const char *name)
{
	u64 start = kc_jvm_static(vm, JVM_COUNTERS);
	u64 at = kc_jvm_get(vm, start, JVM_COUNTERS_FIRST), length;
	size_t name_size = strlen(name) + 1;
	struct kc_jvm_copy entry;
	KC_BUFFER(all);

	kc_jvm_bytes(vm, start, kc_jvm_get(vm, start, JVM_COUNTERS_USED),
		     MAX_COUNTER_BYTES, &all);
	for (; at < all.size; at += length) {
		u64 text;

		entry.size = min(all.size - at, sizeof(entry.bytes));
		memcpy(entry.bytes, all.bytes + at, entry.size);
		text = kc_jvm_field(vm, &entry, JVM_COUNTER_NAME);
		if (text < entry.size && name_size <= entry.size - text &&
		    !memcmp(entry.bytes + text, name, name_size))
			return start + at +
			       kc_jvm_field(vm, &entry, JVM_COUNTER_DATA);
		length = kc_jvm_field(vm, &entry, JVM_COUNTER_LENGTH);
		if (!length || length > all.size)
			break;
	}
	return 0;
}

void kc_jvm_freshness_init(struct kc_jvm_freshness *freshness,
			   const struct kc_jvm *vm, u64 now)
{
	*freshness = (struct kc_jvm_freshness){
		.unload_counter = find_counter(vm, UNLOAD_COUNTER),
		.next_clear = now + MAX_AGE_NS,
		.last_change = now,
	};
}

/* Without counters, any collection may have unloaded classes. */
static bool count_unloads(const struct kc_jvm_freshness *freshness,
			  const struct kc_jvm *vm, u32 *count)
{
	u64 counter = freshness->unload_counter ?:
			      kc_jvm_static(vm, JVM_JAVA_HEAP) +
				      kc_jvm_at(vm, JVM_COLLECTIONS);

	return !kc_process_read(vm->process, counter, count, sizeof(*count));
}

/* The time that a sample taken at this moment would have. */
static u64 present(const struct kc_jvm *vm, u64 now)
{
	return vm->process->host->facts ? now + REPLAY_LAG_NS : kc_now();
}

/*
 * The count is newer than the samples in hand, whose methods may be dead but
 * still readable. So clear at once, and again when those samples are through.
 */
static void poll_unloads(struct kc_jvm_freshness *freshness,
			 struct kc_jvm_sites *sites, u64 now)
{
	u32 unloads;

	/* This reading answers for all samples that have been taken so far. */
	freshness->next_poll = present(sites->vm, now);
	/* Once the JVM has gone, the cache is all that there is. */
	if (!count_unloads(freshness, sites->vm, &unloads)) {
		freshness->next_clear = UINT64_MAX;
		return;
	}
	if (unloads != freshness->unloads)
		freshness->next_clear = present(sites->vm, now);
	else if (now >= freshness->next_clear)
		freshness->next_clear = now + MAX_AGE_NS;
	else
		return;
	kc_jvm_sites_clear(sites);
	freshness->unloads = unloads;
}

static void tick(struct kc_jvm_freshness *freshness, struct kc_jvm_sites *sites,
		 u64 now)
{
	sites->code.tick++;
	freshness->last_tick = now;
}

void kc_jvm_refresh(struct kc_jvm_freshness *freshness,
		    struct kc_jvm_sites *sites, u64 now)
{
	u64 period;

	kc_jvm_sites_trim(sites);
	if (now >= freshness->next_poll || now >= freshness->next_clear)
		poll_unloads(freshness, sites, now);
	if (now < freshness->last_tick + MIN_PERIOD_NS)
		return;
	if (freshness->replaced != sites->code.replaced) {
		freshness->replaced = sites->code.replaced;
		freshness->last_change = now;
	}
	period = min((now - freshness->last_change) / CALM_PERIODS,
		     MAX_PERIOD_NS);
	if (now >= freshness->last_tick + period)
		tick(freshness, sites, now);
}

bool kc_jvm_doubt(struct kc_jvm_freshness *freshness,
		  struct kc_jvm_sites *sites, u64 now)
{
	if (now < freshness->last_tick + DOUBT_NS)
		return false;
	poll_unloads(freshness, sites, now);
	tick(freshness, sites, now);
	return true;
}
