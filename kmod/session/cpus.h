/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Gives each online CPU a stream, and keeps a session's events running on it.
 *
 * The hotplug callback only queues work. Creating a counter can take the
 * hotplug lock, and so must not be done under it; and nothing needs doing when
 * a CPU leaves, since its counters die and its timers notice.
 */
#ifndef KC_CPUS_H
#define KC_CPUS_H

#include "session/session.h"

int kc_cpus_register(void);
void kc_cpus_unregister(void);

int kc_cpus_init(struct kc_session *session);
/* Without the session's lock, after kc_cpus_unwatch(). */
void kc_cpus_destroy(struct kc_session *session);

/* These need the session's lock. */

/* Gives the online CPUs their streams, all or none, and watches for more. */
int kc_cpus_watch(struct kc_session *session);
void kc_cpus_unwatch(struct kc_session *session);

/* Fails if an event can run on no CPU at all. */
int kc_cpus_start(struct kc_session *session);
void kc_cpus_stop(struct kc_session *session);

/* Takes no lock. NULL if @cpu, which may be any number, has no stream. */
struct kc_stream *kc_cpus_stream(struct kc_session *session, unsigned long cpu);

#endif
