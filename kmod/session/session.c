// SPDX-License-Identifier: GPL-2.0-only
/*
 * The states of a session, its ioctls, and the list of open sessions. A session
 * is one open file of /dev/kcollect.
 */
#include <linux/log2.h>
#include <linux/nospec.h>
#include <linux/slab.h>

#include "ring/quota.h"
#include "target/target.h"
#include "capture/arch.h"
#include "capture/user.h"
#include "source/sources.h"
#include "source/throttle.h"
#include "session/session.h"

/*
 * Stops that are forced through netlink have a workqueue of their own. A stop
 * waits for work items on the workqueue in target/remote.h. If stops ran on
 * that queue too, they could use up the concurrency that those items need.
 */
static struct workqueue_struct *kc_stop_queue;

/*
 * The open sessions. A slot's waker, which wakes the readers in poll()
 * (ring/waker.h), outlives its session because, on some PREEMPT_RT kernels, an
 * irq_work is touched once more after irq_work_sync() has returned.
 */
static struct kc_slot {
	struct kc_session *session;
	struct kc_waker waker;
} kc_slots[KC_MAX_SESSIONS];

/*
 * Protects kc_slots. Nothing may wait under this lock: the kernel opens every
 * misc device under one mutex, so a wait in our open would hold up all of them.
 */
static DEFINE_SPINLOCK(kc_registry_lock);
static u64 kc_last_id;

int kc_sessions_init(void)
{
	unsigned int i;

	for (i = 0; i < KC_MAX_SESSIONS; i++)
		kc_waker_init(&kc_slots[i].waker);
	kc_stop_queue = alloc_workqueue("kcollect_stop", WQ_UNBOUND, 0);
	return kc_stop_queue ? 0 : -ENOMEM;
}

void kc_sessions_exit(void)
{
	destroy_workqueue(kc_stop_queue);
	kc_chains_exit();
}

void kc_module_info(struct kc_info *info)
{
	*info = (struct kc_info){
		.abi_major = KC_ABI_MAJOR,
		.abi_minor = KC_ABI_MINOR,
		.features = kc_source_features() | KC_FEATURE_SIDE_READS |
			    KC_FEATURE_CHAINS,
		.pointer_auth_mask = kc_arch_pointer_auth_mask(),
		.nr_cpus = nr_cpu_ids,
		.min_timer_period_ns = KC_MIN_TIMER_PERIOD_NS,
		.min_ring_bytes = KC_MIN_RING_BYTES,
		.max_ring_bytes = KC_MAX_RING_BYTES,
		.max_total_bytes = kc_quota_limit(),
		.max_stack_bytes = KC_MAX_STACK_BYTES,
		.max_threads = KC_MAX_THREADS,
		.max_targets = KC_MAX_TARGETS,
		.max_sessions = KC_MAX_SESSIONS,
		.max_period = KC_MAX_PERIOD,
		.min_counter_period = KC_MIN_COUNTER_PERIOD,
		.max_cpu_percent = kc_throttle_percent(),
	};
}

/*
 * Gives @session its id and its waker. -EUSERS: KC_MAX_SESSIONS are open
 * already.
 */
static int kc_registry_add(struct kc_session *session)
{
	struct kc_slot *slot;

	spin_lock(&kc_registry_lock);
	for (slot = kc_slots; slot < kc_slots + KC_MAX_SESSIONS; slot++) {
		if (!slot->session) {
			slot->session = session;
			session->waker = &slot->waker;
			session->id = ++kc_last_id;
			break;
		}
	}
	spin_unlock(&kc_registry_lock);
	return session->waker ? 0 : -EUSERS;
}

static void kc_registry_remove(struct kc_session *session)
{
	spin_lock(&kc_registry_lock);
	container_of(session->waker, struct kc_slot, waker)->session = NULL;
	spin_unlock(&kc_registry_lock);
}

struct kc_session *kc_session_get_from(u64 id)
{
	struct kc_session *session, *first = NULL;
	unsigned int i;

	spin_lock(&kc_registry_lock);
	for (i = 0; i < KC_MAX_SESSIONS; i++) {
		session = kc_slots[i].session;
		if (session && session->id >= id &&
		    (!first || session->id < first->id))
			first = session;
	}
	if (first)
		kref_get(&first->references);
	spin_unlock(&kc_registry_lock);
	return first;
}

static void kc_session_free(struct kref *references)
{
	struct kc_session *session =
		container_of(references, struct kc_session, references);
	unsigned int i;

	kc_cpus_destroy(&session->cpus);
	for (i = 0; i < session->nr_events; i++)
		kc_event_free(&session->events[i]);
	if (session->config.ring_bytes)
		kc_threads_destroy(&session->scope.threads);
	put_pid_ns(session->ns);
	put_pid(session->owner);
	mutex_destroy(&session->lock);
	kfree(session);
}

void kc_session_put(struct kc_session *session)
{
	kref_put(&session->references, kc_session_free);
}

static bool kc_session_is_active(const struct kc_session *session)
{
	return session->state == KC_STATE_CONFIGURED ||
	       session->state == KC_STATE_RUNNING;
}

/*
 * Stops the session's events, and removes its entries from the thread table.
 * Afterwards no sampling handler, probe or wake-up of a reader refers to the
 * session.
 */
static void kc_session_quiesce(struct kc_session *session)
{
	struct kc_stream *stream;
	unsigned int i;

	kc_cpus_unwatch(&session->cpus);
	kc_cpus_stop(&session->cpus);
	for (i = 0; i < session->nr_events; i++)
		kc_event_detach(&session->events[i]);
	kc_threads_close(&session->scope.threads);
	kc_hooks_put(&kc_lifecycle_hooks);

	/*
	 * Wait for this session's last handlers. Also wait for other sessions'
	 * handlers: all sessions share the thread table, so a lookup there may
	 * still be reading this session's entries.
	 */
	synchronize_rcu();

	for_each_possible_cpu(i) {
		stream = kc_cpus_stream(&session->cpus, i);
		if (stream)
			kc_stream_flush(stream);
	}
	kc_waker_sync(session->waker);
}

static void kc_session_end(struct kc_session *session)
{
	lockdep_assert_held(&session->lock);
	if (session->state == KC_STATE_STOPPED)
		return;
	if (kc_session_is_active(session))
		kc_session_quiesce(session);
	/* Whoever polls and sees this state also sees the last records. */
	smp_store_release(&session->state, KC_STATE_STOPPED);
	kc_waker_wake(session->waker);
	complete_all(&session->stopped);
}

static void kc_session_stop_work(struct work_struct *work)
{
	struct kc_session *session =
		container_of(work, struct kc_session, forced_stop);

	mutex_lock(&session->lock);
	if (session->state != KC_STATE_STOPPED)
		WRITE_ONCE(session->forced, true);
	kc_session_end(session);
	mutex_unlock(&session->lock);
	kc_session_put(session);
}

struct kc_session *kc_session_open(bool hide_kernel)
{
	struct kc_session *session = kzalloc(sizeof(*session), GFP_KERNEL);
	int err;

	if (!session)
		return ERR_PTR(-ENOMEM);

	mutex_init(&session->lock);
	kref_init(&session->references);
	INIT_WORK(&session->forced_stop, kc_session_stop_work);
	init_completion(&session->stopped);
	session->state = KC_STATE_OPEN;
	session->owner = get_pid(task_tgid(current));
	session->ns = get_pid_ns(task_active_pid_ns(current));
	session->scope.hide_kernel = hide_kernel;

	err = kc_cpus_init(&session->cpus, &session->lock) ?:
		      kc_registry_add(session);
	if (err) {
		kc_session_put(session);
		return ERR_PTR(err);
	}
	return session;
}

void kc_session_close(struct kc_session *session)
{
	mutex_lock(&session->lock);
	kc_session_end(session);
	mutex_unlock(&session->lock);

	kc_registry_remove(session);
	kc_session_put(session);
}

static int kc_config_check(const struct kc_config *config)
{
	if ((config->flags & ~(KC_CONFIG_STACKLESS | KC_CONFIG_GROW)) ||
	    memchr_inv(config->reserved, 0, sizeof(config->reserved)))
		return -EINVAL;
	if (config->ring_bytes < KC_MIN_RING_BYTES ||
	    config->ring_bytes > KC_MAX_RING_BYTES ||
	    config->stack_bytes > KC_MAX_STACK_BYTES || !config->max_threads ||
	    config->max_threads > KC_MAX_THREADS ||
	    (u64)config->ring_bytes * num_online_cpus() > kc_quota_limit())
		return -ERANGE;
	if (!is_power_of_2(config->ring_bytes) || !config->wakeup_bytes ||
	    config->wakeup_bytes > config->ring_bytes)
		return -EINVAL;
	return 0;
}

int kc_session_configure(struct kc_session *session,
			 const struct kc_config *config)
{
	struct kc_threads *threads = &session->scope.threads;
	int err;

	if (session->state != KC_STATE_OPEN)
		return -EBADFD;
	err = kc_config_check(config);
	if (!err)
		err = kc_threads_init(threads, session->ns, config);
	if (err)
		return err;

	err = kc_hooks_get(&kc_lifecycle_hooks);
	if (err)
		goto destroy_threads;

	session->config = *config;
	session->scope.stack_bytes = config->stack_bytes;
	session->scope.allows_stackless = config->flags & KC_CONFIG_STACKLESS;
	err = kc_cpus_watch(&session->cpus, &session->config, session->waker);
	if (err)
		goto unconfigure;

	WRITE_ONCE(session->state, KC_STATE_CONFIGURED);
	return 0;

unconfigure:
	memset(&session->config, 0, sizeof(session->config));
	kc_hooks_put(&kc_lifecycle_hooks);
destroy_threads:
	kc_threads_destroy(threads);
	return err;
}

int kc_session_add_event(struct kc_session *session, struct kc_event_spec *spec)
{
	const struct kc_source *source = kc_source_find(spec->source);
	int err;

	if (session->state != KC_STATE_CONFIGURED)
		return -EBADFD;
	if (session->nr_events == KC_MAX_EVENTS)
		return -ERANGE;
	if (!source)
		return -ENOENT;

	spec->id = session->nr_events;
	err = kc_event_attach(&session->events[spec->id], source,
			      &session->scope, spec);
	if (err)
		return err;

	/*
	 * Pairs with the acquire in kc_session_count_events(). The netlink
	 * handlers read events without the session's lock, and must not see one
	 * that is half set up.
	 */
	smp_store_release(&session->nr_events, spec->id + 1);
	return 0;
}

int kc_session_add_target(struct kc_session *session,
			  const struct kc_target_spec *spec)
{
	int err;

	if (!kc_session_is_active(session))
		return -EBADFD;
	if (session->nr_targets == KC_MAX_TARGETS)
		return -ERANGE;

	err = kc_target_add(&session->scope.threads, spec);
	if (!err)
		session->nr_targets++;
	return err;
}

static struct kc_event *kc_session_event(struct kc_session *session, u32 id)
{
	if (id >= session->nr_events)
		return NULL;
	return &session->events[array_index_nospec(id, KC_MAX_EVENTS)];
}

int kc_session_add_counter(struct kc_session *session,
			   const struct kc_counter_spec *spec)
{
	struct kc_event *event = kc_session_event(session, spec->event);

	if (session->state != KC_STATE_CONFIGURED)
		return -EBADFD;
	if (!event || !event->source->add_counter)
		return -EINVAL;
	return event->source->add_counter(event, spec);
}

int kc_session_add_probe(struct kc_session *session,
			 const struct kc_probe_spec *spec)
{
	struct kc_event *event = kc_session_event(session, spec->event);

	if (!kc_session_is_active(session))
		return -EBADFD;
	if (!event || !event->source->add_probe)
		return -EINVAL;
	return event->source->add_probe(event, spec);
}

int kc_session_set_thread(struct kc_session *session,
			  const struct kc_thread_spec *spec)
{
	if (!kc_session_is_active(session))
		return -EBADFD;
	return kc_target_set_thread(&session->scope.threads, spec);
}

int kc_session_set_chain(struct kc_session *session,
			 const struct kc_chain_spec *spec)
{
	if (!kc_session_is_active(session))
		return -EBADFD;
	return kc_target_set_chain(&session->scope.threads, spec);
}

struct mm_struct *kc_session_get_mm(struct kc_session *session, u32 tid)
{
	if (!session->config.ring_bytes)
		return ERR_PTR(-EBADFD);
	return kc_target_get_mm(&session->scope.threads, tid);
}

int kc_session_start(struct kc_session *session)
{
	unsigned int i;
	int err;

	if (session->state != KC_STATE_CONFIGURED || !session->nr_events)
		return -EBADFD;
	for (i = 0; i < session->nr_events; i++) {
		err = kc_event_arm(&session->events[i]);
		if (err)
			return err;
	}

	err = kc_cpus_start(&session->cpus, session->events,
			    session->nr_events);
	if (err)
		return err;
	WRITE_ONCE(session->state, KC_STATE_RUNNING);
	for (i = 0; i < session->nr_events; i++)
		kc_event_begin(&session->events[i]);
	return 0;
}

int kc_session_stop(struct kc_session *session)
{
	if (session->state != KC_STATE_RUNNING &&
	    session->state != KC_STATE_STOPPED)
		return -EBADFD;
	kc_session_end(session);
	return 0;
}

int kc_session_force_stop(struct kc_session *session, unsigned long timeout)
{
	long left;

	kref_get(&session->references);
	if (!queue_work(kc_stop_queue, &session->forced_stop))
		kc_session_put(session);
	left = wait_for_completion_killable_timeout(&session->stopped, timeout);
	if (left < 0)
		return -EINTR;
	return left ? 0 : -EBUSY;
}

unsigned int kc_session_count_events(struct kc_session *session)
{
	/* Pairs with the release in kc_session_add_event(). */
	return smp_load_acquire(&session->nr_events);
}

void kc_session_stats(struct kc_session *session, struct kc_totals *totals)
{
	struct kc_stats *stats = &totals->stats;
	struct kc_stream *stream;
	unsigned int cpu, i;

	memset(totals, 0, sizeof(*totals));
	if (READ_ONCE(session->forced))
		stats->flags |= KC_STATS_FORCED_STOP;
	if (session->scope.hide_kernel)
		stats->flags |= KC_STATS_KERNEL_HIDDEN;
	stats->threads = READ_ONCE(session->scope.threads.live);
	stats->threads_missed = READ_ONCE(session->scope.threads.missed);
	stats->cpus_missed = READ_ONCE(session->cpus.missed);
	for (i = 0; i < kc_session_count_events(session); i++)
		stats->events[i].skipped =
			READ_ONCE(session->events[i].skipped);

	for_each_possible_cpu(cpu) {
		stream = kc_cpus_stream(&session->cpus, cpu);
		if (stream)
			kc_stream_add_stats(stream, totals);
	}
}

void kc_session_traps(struct kc_session *session, struct kc_traps *traps)
{
	const struct kc_event *event = session->events;

	for (; event < session->events + session->nr_events; event++) {
		if (event->source->count_traps)
			event->source->count_traps(event, traps);
	}
}

void kc_session_read_stats(struct kc_session *session, struct kc_totals *totals)
{
	WRITE_ONCE(session->cpus.changed, false);
	kc_session_stats(session, totals);
}

int kc_session_mmap(struct kc_session *session, struct vm_area_struct *vma)
{
	unsigned long cpu = vma->vm_pgoff / 2;
	struct kc_stream *stream = kc_cpus_stream(&session->cpus, cpu);

	if (!stream)
		return READ_ONCE(session->cpus.streams) ? -ENODEV : -EBADFD;
	if (vma->vm_pgoff == KC_MAP_TAIL(cpu))
		return kc_ring_map_tail(&stream->ring, vma);
	return kc_ring_map_data(&stream->ring, vma);
}

__poll_t kc_session_poll(struct kc_session *session, struct file *file,
			 poll_table *wait)
{
	struct kc_stream *stream;
	__poll_t ready = 0;
	unsigned int cpu;

	kc_waker_arm(session->waker, file, wait);
	/* Pairs with the release in kc_session_end(). */
	if (smp_load_acquire(&session->state) == KC_STATE_STOPPED)
		ready |= EPOLLHUP;
	if (READ_ONCE(session->cpus.changed))
		ready |= EPOLLPRI;

	for_each_possible_cpu(cpu) {
		stream = kc_cpus_stream(&session->cpus, cpu);
		if (stream && kc_ring_wants_reader(&stream->ring))
			return ready | EPOLLIN | EPOLLRDNORM;
	}
	return ready;
}
