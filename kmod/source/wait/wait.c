// SPDX-License-Identifier: GPL-2.0-only
/*
 * The "wait" event source (see source/source.h): time off the CPU. A thread's
 * account (struct kc_account) records its times on and off the CPU. A session
 * is one open file of /dev/kcollect. This file only sets up and tears down the
 * event. The files in this list do the work, and each calls only those that are
 * listed after it:
 *
 *	sched.c		the scheduler's probes, which keep each thread's account
 *	weigh.c		chooses the waits that a session samples
 *	watchdog.c	samples the threads that are still waiting
 *	sampler.c	writes samples, once the scheduler has dropped its locks
 *	cfs_throttle.c	remembers when cgroups had used up their CPU quota
 */
#include "target/thread.h"
#include "source/wait/sched.h"
#include "source/wait/watchdog.h"

struct kc_wait_event {
	struct kc_waits waits;
	struct kc_watchdog watchdog;
};

static int kc_wait_attach(struct kc_event *event)
{
	struct kc_pool *pool = &event->scope->threads.pool;
	const struct kc_event_spec *spec = &event->spec;
	struct kc_wait_event *wait = event->data;
	int err;

	if (spec->period < KC_MIN_TIMER_PERIOD_NS ||
	    spec->config[0] < KC_MIN_LOOK_NS || spec->config[0] > KC_MAX_PERIOD)
		return -ERANGE;

	kc_waits_init(&wait->waits, event);
	err = kc_pool_reserve_accounts(pool);
	if (err)
		return err;
	err = kc_hooks_get(&kc_sched_hooks);
	if (err)
		kc_pool_release_accounts(pool);
	return err;
}

static void kc_wait_begin(struct kc_event *event)
{
	struct kc_wait_event *wait = event->data;

	kc_threads_set_waits(&event->scope->threads, &wait->waits);
	kc_watchdog_start(&wait->watchdog, &wait->waits);
}

static void kc_wait_detach(struct kc_event *event)
{
	struct kc_threads *threads = &event->scope->threads;
	struct kc_wait_event *wait = event->data;

	if (threads->waits) {
		kc_watchdog_stop(&wait->watchdog);
		kc_threads_set_waits(threads, NULL);
		kc_waits_sync(&wait->waits);
	}
	kc_hooks_put(&kc_sched_hooks);
	kc_pool_release_accounts(&threads->pool);
}

const struct kc_source kc_source_wait = {
	.name = "wait",
	.unit = KC_UNIT_NANOSECONDS,
	.feature = KC_FEATURE_WAITS,
	.default_period = NSEC_PER_SEC / 99,
	.flags = KC_EVENT_YIELD,
	.configs = 1,
	.data_size = sizeof(struct kc_wait_event),
	.state_size = sizeof(struct kc_wait_cpu),
	.attach = kc_wait_attach,
	.begin = kc_wait_begin,
	.detach = kc_wait_detach,
};
