// SPDX-License-Identifier: GPL-2.0-only
/*
 * Starts and stops a session's events on each CPU, across CPU hotplug. A
 * session is one open file of /dev/kcollect. A stream is the session's ring
 * buffer and counters for one CPU.
 */
#include <linux/cpu.h>
#include <linux/nospec.h>
#include <linux/slab.h>

#include "session/cpus.h"

static enum cpuhp_state kc_hotplug_state;

struct kc_stream *kc_cpus_stream(struct kc_cpus *cpus, unsigned long cpu)
{
	/* Pairs with the release in kc_cpus_watch(). */
	struct kc_stream **streams = smp_load_acquire(&cpus->streams);

	if (!streams || cpu >= nr_cpu_ids)
		return NULL;
	/* Pairs with the release in kc_stream_provide(). */
	return smp_load_acquire(&streams[array_index_nospec(cpu, nr_cpu_ids)]);
}

static int kc_stream_provide(struct kc_cpus *cpus, struct kc_stream **streams,
			     unsigned int cpu)
{
	int node = cpu_to_node(cpu);
	struct kc_stream *stream;
	int err;

	if (streams[cpu])
		return 0;
	stream = kzalloc_node(sizeof(*stream), GFP_KERNEL, node);
	if (!stream)
		return -ENOMEM;

	stream->cpu = cpu;
	err = kc_ring_init(&stream->ring, cpus->config, node, cpus->waker);
	if (err) {
		kfree(stream);
		return err;
	}
	/* mmap and poll read the stream without a lock. */
	smp_store_release(&streams[cpu], stream);
	return 0;
}

static void kc_streams_free(struct kc_stream **streams)
{
	unsigned int cpu;

	for (cpu = 0; streams && cpu < nr_cpu_ids; cpu++) {
		if (streams[cpu])
			kc_ring_destroy(&streams[cpu]->ring);
		kfree(streams[cpu]);
	}
	kfree(streams);
}

/*
 * Gives @cpu its stream, and tries to start each event on @cpu. Sets bit i of
 * @started if event i has started.
 */
static int kc_cpu_bring_up(struct kc_cpus *cpus, unsigned int cpu,
			   unsigned long *started)
{
	int result = kc_stream_provide(cpus, cpus->streams, cpu);
	unsigned int i;
	int err;

	for (i = 0; cpus->streams[cpu] && i < cpus->nr_events; i++) {
		err = kc_event_start(&cpus->events[i], cpus->streams[cpu]);
		if (err < 0)
			result = err;
		else if (err != KC_CPU_SKIPPED)
			__set_bit(i, started);
	}
	/*
	 * cpus->missed counts the failures to start on a CPU. Do not count a
	 * CPU that has gone offline meanwhile, since it gets another try when
	 * it comes back.
	 */
	if (result && cpu_active(cpu) && !cpumask_test_cpu(cpu, cpus->arrived))
		cpus->missed++;
	return result;
}

static void kc_cpus_work(struct work_struct *work)
{
	struct kc_cpus *cpus = container_of(work, struct kc_cpus, work);
	unsigned long started = 0;
	unsigned int cpu;

	/* Wait for the hotplug operation that queued this work to finish. */
	cpus_read_lock();
	cpus_read_unlock();

	mutex_lock(cpus->lock);
	if (cpus->config) {
		for_each_possible_cpu(cpu) {
			if (cpumask_test_and_clear_cpu(cpu, cpus->arrived))
				kc_cpu_bring_up(cpus, cpu, &started);
		}
		WRITE_ONCE(cpus->changed, true);
		kc_waker_wake(cpus->waker);
	}
	mutex_unlock(cpus->lock);
}

static int kc_cpu_online(unsigned int cpu, struct hlist_node *node)
{
	struct kc_cpus *cpus = container_of(node, struct kc_cpus, hotplug);

	cpumask_set_cpu(cpu, cpus->arrived);
	schedule_work(&cpus->work);
	return 0;
}

int kc_cpus_register(void)
{
	int state = cpuhp_setup_state_multi(
		CPUHP_AP_ONLINE_DYN, "kcollect:online", kc_cpu_online, NULL);

	if (state < 0)
		return state;
	kc_hotplug_state = state;
	return 0;
}

void kc_cpus_unregister(void)
{
	cpuhp_remove_multi_state(kc_hotplug_state);
}

int kc_cpus_init(struct kc_cpus *cpus, struct mutex *lock)
{
	cpus->lock = lock;
	INIT_WORK(&cpus->work, kc_cpus_work);
	if (!zalloc_cpumask_var(&cpus->arrived, GFP_KERNEL))
		return -ENOMEM;
	return 0;
}

void kc_cpus_destroy(struct kc_cpus *cpus)
{
	cancel_work_sync(&cpus->work);
	kc_streams_free(cpus->streams);
	free_cpumask_var(cpus->arrived);
}

int kc_cpus_watch(struct kc_cpus *cpus, const struct kc_config *config,
		  struct kc_waker *waker)
{
	struct kc_stream **streams;
	unsigned int cpu;
	int err;

	streams = kcalloc(nr_cpu_ids, sizeof(*streams), GFP_KERNEL);
	if (!streams)
		return -ENOMEM;

	/*
	 * Register for hotplug first, so that a CPU that comes online now is
	 * either seen by the loop below or reported to the callback.
	 */
	err = cpuhp_state_add_instance_nocalls(kc_hotplug_state,
					       &cpus->hotplug);
	if (err)
		goto free;

	cpus->config = config;
	cpus->waker = waker;
	for_each_online_cpu(cpu) {
		err = kc_stream_provide(cpus, streams, cpu);
		if (err)
			goto unwatch;
	}
	/* From here on the streams can be mapped, and so must not be freed. */
	smp_store_release(&cpus->streams, streams);
	return 0;

unwatch:
	kc_cpus_unwatch(cpus);
free:
	kc_streams_free(streams);
	return err;
}

void kc_cpus_unwatch(struct kc_cpus *cpus)
{
	cpus->config = NULL;
	cpuhp_state_remove_instance_nocalls(kc_hotplug_state, &cpus->hotplug);
}

int kc_cpus_start(struct kc_cpus *cpus, struct kc_event *events,
		  unsigned int nr_events)
{
	u64 missed = cpus->missed;
	unsigned long started = 0;
	unsigned int cpu;
	int err = -ENODEV;

	cpus->events = events;
	cpus->nr_events = nr_events;
	for_each_online_cpu(cpu)
		err = kc_cpu_bring_up(cpus, cpu, &started) ?: err;
	if (hweight_long(started) == cpus->nr_events)
		return 0;

	kc_cpus_stop(cpus);
	cpus->missed = missed;
	return err;
}

void kc_cpus_stop(struct kc_cpus *cpus)
{
	unsigned int i;

	for (i = 0; i < cpus->nr_events; i++)
		kc_event_stop(&cpus->events[i]);
	cpus->nr_events = 0;
}
