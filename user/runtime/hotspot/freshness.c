// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/hotspot/freshness.h"

#include "base/clock.h"

#define MIN_PERIOD_NS (20 * NSEC_PER_MSEC)
#define MAX_PERIOD_NS (250 * NSEC_PER_MSEC)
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

static u64 collections(const struct kc_jvm *vm)
{
	return kc_jvm_static(vm, JVM_JAVA_HEAP) +
	       kc_jvm_at(vm, JVM_COLLECTIONS);
}

static struct kc_jvm_epoch find_flushes(const struct kc_jvm *vm,
					struct kc_mapping *libjvm)
{
	u64 counter;

	if (kc_process_symbol(vm->process, libjvm, KC_JVM_SWEEPS_SYMBOL,
			      &counter) ||
	    kc_process_symbol(vm->process, libjvm, KC_JVM_MARKINGS_SYMBOL,
			      &counter))
		return (struct kc_jvm_epoch){ .counter = counter, .grace = 1 };
	return (struct kc_jvm_epoch){ .counter = vm->habits.has_sweeper ?
							 0 :
							 collections(vm) };
}

void kc_jvm_freshness_init(struct kc_jvm_freshness *freshness,
			   struct kc_jvm_sites *sites,
			   struct kc_mapping *libjvm, u64 now)
{
	struct kc_jvm_epoch *unloads = &sites->methods.unloads;
	const struct kc_jvm *vm = sites->vm;

	*freshness = (struct kc_jvm_freshness){ .next_clear = now + MAX_AGE_NS,
						.last_change = now };
	/* Without counters, any collection may have unloaded classes. */
	unloads->counter = find_counter(vm, UNLOAD_COUNTER) ?: collections(vm);
	kc_jvm_epoch_start(unloads, vm->process);
	sites->flushes = find_flushes(vm, libjvm);
	kc_jvm_epoch_start(&sites->flushes, vm->process);
}

static void poll_epochs(struct kc_jvm_freshness *freshness,
			struct kc_jvm_sites *sites)
{
	struct kc_process *process = sites->vm->process;

	/* These readings answer for all samples that have been taken so far. */
	freshness->next_poll = kc_process_present(process);
	kc_jvm_epoch_poll(&sites->methods.unloads, process);
	kc_jvm_epoch_poll(&sites->flushes, process);
}

static void tick(struct kc_jvm_freshness *freshness, struct kc_jvm_sites *sites,
		 u64 now)
{
	sites->code.tick++;
	freshness->last_tick = now;
}

static inline bool follow_epochs(struct kc_jvm_freshness *freshness,
				 struct kc_jvm_sites *sites, u64 now)
{
	bool unloaded = kc_jvm_epoch_turns(&sites->methods.unloads, now);
	bool flushed = kc_jvm_epoch_turns(&sites->flushes, now);

	if (unloaded)
		kc_jvm_sites_forget_classes(sites);
	if (unloaded || flushed)
		tick(freshness, sites, now);
	return unloaded || flushed;
}

void kc_jvm_refresh(struct kc_jvm_freshness *freshness,
		    struct kc_jvm_sites *sites, u64 now)
{
	u64 period;

	kc_jvm_sites_trim(sites);
	if (now >= freshness->next_poll)
		poll_epochs(freshness, sites);
	follow_epochs(freshness, sites, now);
	if (now < freshness->last_tick + MIN_PERIOD_NS)
		return;
	/* For a late sample, the cache is all the proof that there is. */
	if (now >= freshness->next_clear && !kc_jvm_is_late(sites)) {
		freshness->next_clear = now + MAX_AGE_NS;
		kc_jvm_sites_clear(sites);
	}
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
	poll_epochs(freshness, sites);
	if (follow_epochs(freshness, sites, now))
		return true;
	if (now < freshness->last_tick + DOUBT_NS)
		return false;
	tick(freshness, sites, now);
	return true;
}
