// SPDX-License-Identifier: GPL-2.0-only
/*
 * Schedules the revalidation of the code and methods that kcollect has cached
 * from a JVM. An epoch (epoch.h) tracks a counter that the JVM increments
 * before it frees classes or code. A tick, an increment of cache->code.tick,
 * makes each cached entry be compared with the JVM's memory before its next
 * use.
 */
#include "runtime/hotspot/freshness.h"

#include "base/clock.h"

#define MIN_PERIOD_NS (20 * NSEC_PER_MSEC)
#define MAX_PERIOD_NS (250 * NSEC_PER_MSEC)
#define STABLE_PERIODS 16
#define RECHECK_NS (5 * NSEC_PER_MSEC)
/*
 * The cache is cleared at this age. No counter in the JVM shows that a class
 * was redefined, so the class's cached frames could otherwise stay for ever.
 */
#define MAX_AGE_NS (60 * NSEC_PER_SEC)

#define UNLOAD_COUNTER "java.cls.unloadedClasses"

static struct kc_jvm_epoch find_flushes(const struct kc_jvm_objects *objects,
					struct kc_mapping *libjvm)
{
	const struct kc_jvm *vm = objects->vm;
	u64 counter =
		kc_process_symbol(vm->process, libjvm, KC_JVM_SWEEPS_SYMBOL) ?:
			kc_process_symbol(vm->process, libjvm,
					  KC_JVM_MARKINGS_SYMBOL);

	if (counter)
		return (struct kc_jvm_epoch){ .counter = counter, .grace = 1 };
	return (struct kc_jvm_epoch){ .counter = vm->quirks.has_sweeper ?
							 0 :
							 objects->gc_counter };
}

void kc_jvm_freshness_init(struct kc_jvm_freshness *freshness,
			   struct kc_jvm_cache *cache,
			   struct kc_mapping *libjvm, u64 now)
{
	struct kc_jvm_epoch *unloads = &cache->methods.unloads;
	const struct kc_jvm_objects *objects = cache->methods.loaders.objects;
	const struct kc_jvm *vm = cache->vm;

	*freshness = (struct kc_jvm_freshness){ .next_clear = now + MAX_AGE_NS,
						.last_change = now };
	/*
	 * If the JVM has no performance counters, assume that any GC may have
	 * unloaded classes.
	 */
	unloads->counter = kc_jvm_perf_counter(vm, UNLOAD_COUNTER) ?:
				   objects->gc_counter;
	kc_jvm_epoch_start(unloads, vm->process);
	cache->flushes = find_flushes(objects, libjvm);
	kc_jvm_epoch_start(&cache->flushes, vm->process);
}

static void poll_epochs(struct kc_jvm_freshness *freshness,
			struct kc_jvm_cache *cache)
{
	struct kc_process *process = cache->vm->process;

	/*
	 * Reading the counters now covers all samples that have been taken so
	 * far, so only a later sample needs another poll.
	 */
	freshness->next_poll = kc_process_now(process);
	kc_jvm_epoch_poll(&cache->methods.unloads, process);
	kc_jvm_epoch_poll(&cache->flushes, process);
}

static void tick(struct kc_jvm_freshness *freshness, struct kc_jvm_cache *cache,
		 u64 now)
{
	cache->code.tick++;
	freshness->last_tick = now;
}

static inline bool apply_epochs(struct kc_jvm_freshness *freshness,
				struct kc_jvm_cache *cache, u64 now)
{
	bool unloaded = kc_jvm_epoch_turns(&cache->methods.unloads, now);
	bool flushed = kc_jvm_epoch_turns(&cache->flushes, now);

	if (unloaded)
		kc_jvm_cache_forget_classes(cache);
	if (unloaded || flushed)
		tick(freshness, cache, now);
	return unloaded || flushed;
}

/*
 * Tries to prove that the JVM has not freed the classes and code of @sample.
 *
 * A poll of an epoch's counter does not show exactly when the counter changed.
 * So if a GC changed it, every sample taken before the poll is in doubt, even
 * one from during or after that GC's pause. But the classes on a sampled stack
 * were in use, so they survive any GC that had already started, and only a
 * later GC can free them. The sample has a copy of the JVM's count of GCs: if
 * the count is still the same, no later GC has started. The same holds for
 * code, unless this JVM frees code with a sweeper.
 */
static void date_by_sample(struct kc_jvm_cache *cache,
			   const struct kc_sample_view *sample)
{
	u64 now = sample->head->header.time;

	if (!kc_jvm_no_gc_since(cache->methods.loaders.objects, sample))
		return;
	kc_jvm_epoch_prove(&cache->methods.unloads, now);
	if (!cache->vm->quirks.has_sweeper)
		kc_jvm_epoch_prove(&cache->flushes, now);
}

void kc_jvm_refresh(struct kc_jvm_freshness *freshness,
		    struct kc_jvm_cache *cache,
		    const struct kc_sample_view *sample)
{
	u64 now = sample->head->header.time;
	u64 period;

	kc_jvm_cache_trim(cache);
	if (now >= freshness->next_poll)
		poll_epochs(freshness, cache);
	if (unlikely(kc_jvm_is_late(cache)))
		date_by_sample(cache, sample);
	apply_epochs(freshness, cache, now);
	if (now < freshness->last_tick + MIN_PERIOD_NS)
		return;
	/*
	 * Do not clear the cache if the JVM may have freed code since this
	 * sample was taken: the sample may need that code, and it could not be
	 * read from the JVM again.
	 */
	if (now >= freshness->next_clear && !kc_jvm_is_late(cache)) {
		freshness->next_clear = now + MAX_AGE_NS;
		kc_jvm_cache_clear(cache);
	}
	if (freshness->replaced != cache->code.replaced) {
		freshness->replaced = cache->code.replaced;
		freshness->last_change = now;
	}
	period = min((now - freshness->last_change) / STABLE_PERIODS,
		     MAX_PERIOD_NS);
	if (now >= freshness->last_tick + period)
		tick(freshness, cache, now);
}

bool kc_jvm_recheck(struct kc_jvm_freshness *freshness,
		    struct kc_jvm_cache *cache, u64 now)
{
	poll_epochs(freshness, cache);
	if (apply_epochs(freshness, cache, now))
		return true;
	if (now < freshness->last_tick + RECHECK_NS)
		return false;
	tick(freshness, cache, now);
	return true;
}
