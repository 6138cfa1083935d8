/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Keeps the events of a session (one open file of /dev/kcollect) running on
 * each online CPU, and gives each such CPU a stream: a ring buffer and
 * counters.
 *
 * The hotplug callback only queues work, because creating a perf counter can
 * take the hotplug lock, under which the callback runs. Nothing needs doing
 * when a CPU goes offline: perf stops that CPU's counters, and the module's
 * timers cancel themselves once they find that they have migrated.
 */
#ifndef KC_CPUS_H
#define KC_CPUS_H

#include <linux/cpumask.h>

#include "source/source.h"

struct kc_cpus {
	struct mutex *lock; /* the session's; @work takes it */
	struct hlist_node hotplug;
	struct work_struct work;
	cpumask_var_t arrived; /* CPUs that came online and await @work */

	/*
	 * The session's settings, from kc_cpus_watch() until kc_cpus_unwatch().
	 * NULL at other times.
	 */
	const struct kc_config *config;
	struct kc_waker *waker;
	/*
	 * The streams, indexed by CPU. Each element is set once, and stays
	 * valid until kc_cpus_destroy().
	 */
	struct kc_stream **streams;
	struct kc_event *events;
	unsigned int nr_events; /* 0 unless the events are running */
	u64 missed;
	bool changed; /* a CPU has come online since the last KC_IOC_STATS */
};

int kc_cpus_register(void);
void kc_cpus_unregister(void);

int kc_cpus_init(struct kc_cpus *cpus, struct mutex *lock);
/*
 * Cancels @cpus->work, and frees the streams. Call this without the session's
 * lock, after kc_cpus_unwatch().
 */
void kc_cpus_destroy(struct kc_cpus *cpus);

/* These need the session's lock. */

/*
 * Gives the online CPUs their streams, all or none, and watches for CPUs that
 * come online later.
 */
int kc_cpus_watch(struct kc_cpus *cpus, const struct kc_config *config,
		  struct kc_waker *waker);
void kc_cpus_unwatch(struct kc_cpus *cpus);

/*
 * Starts @events on all online CPUs. Fails if an event can run on no CPU at
 * all.
 */
int kc_cpus_start(struct kc_cpus *cpus, struct kc_event *events,
		  unsigned int nr_events);
void kc_cpus_stop(struct kc_cpus *cpus);

/*
 * Returns the stream of @cpu, or NULL if it has none. @cpu need not be a valid
 * CPU number. Takes no lock.
 */
struct kc_stream *kc_cpus_stream(struct kc_cpus *cpus, unsigned long cpu);

#endif
