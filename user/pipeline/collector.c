// SPDX-License-Identifier: GPL-2.0-only
/*
 * The threads that carry out a run. A run is one recording of the target
 * processes. The drain thread reads records from the source (the kernel module,
 * perf or a saved file). Live records pass through the tracker, which follows
 * the targets' forks and exits. The dispatcher then queues the records for the
 * workers, which unwind samples into profiles of their own. The caller's thread
 * merges those profiles into the result.
 */
#include "pipeline/collector.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

#include "analysis/offcpu/offcpu.h"
#include "base/file.h"
#include "base/note_phrases.h"
#include "pipeline/late_targets.h"
#include "pipeline/no_samples.h"
#include "pipeline/prepare.h"
#include "pipeline/tracker.h"
#include "pipeline/worker_thread.h"
#include "profile/rebuild.h"

/*
 * JIT-compiled code must be symbolized before it is replaced, so samples should
 * reach a worker within 100 ms.
 */
#define DRAIN_INTERVAL_MS 50
/*
 * A run that only watches for stalled threads ("kcollect watch") frees its
 * unused stacks and names once the workers' profiles have this many rows
 * (frames, stacks, names and so on).
 */
#define MAX_WATCHED_ROWS BIT(20)

struct kc_collector {
	struct kc_collect_options options;
	struct kc_replay_writer replay_writer;
	struct kc_replay_log replay_log;
	struct kc_host host;
	struct kc_symbolizer symbolizer;
	struct kc_worker_config config;
	struct kc_worker_thread *threads;
	unsigned int thread_count;

	/*
	 * If off-CPU waits are sampled, the workers merge into the profile of
	 * @offcpu, which analyses those waits. The user's filter applies only
	 * on the way from there to the result, since a thread that the filter
	 * rejects may have woken another thread, or held the lock that another
	 * waited for.
	 */
	struct kc_offcpu offcpu;
	struct kc_merge to_result;
	bool has_results; /* some sample has entered the result */

	/* Only the drain thread changes these, once it has started. */
	pthread_t drainer;
	struct kc_tracker tracker;
	struct kc_dispatcher dispatcher;
	/* Keeps the tracker's records until the workers exist. */
	struct kc_record_sink keeper;
	struct kc_buffer kept;

	struct kc_late_targets late;
	int wake_fd, ended_fd;
	atomic_bool stopping, ends_with_targets, targets_ended;
};

/* How long to wait for records; 0 once the run's time is up. */
static int timeout_ms(const struct kc_collector *collector)
{
	u64 duration = collector->options.duration_ns;
	u64 elapsed = kc_now() - collector->config.setup->header.time;

	if (!duration)
		return DRAIN_INTERVAL_MS;
	if (elapsed >= duration)
		return 0;
	return min((duration - elapsed) / NSEC_PER_MSEC + 1,
		   (u64)DRAIN_INTERVAL_MS);
}

static void keep(struct kc_record_sink *sink, const struct kc_record *record)
{
	kc_buffer_add(&container_of(sink, struct kc_collector, keeper)->kept,
		      record, record->size);
}

/*
 * Reads the targets' mappings before sampling starts, since a short-lived
 * process could be gone by the time that its first sample is read.
 */
static void scan_targets(struct kc_collector *collector)
{
	const struct kc_collect_options *options = &collector->options;
	struct kc_tracker *tracker = &collector->tracker;

	collector->keeper.put = keep;
	kc_tracker_init(tracker, &collector->keeper);
	tracker->wide = options->request &&
			kc_request_is_wide(options->request);
	/*
	 * Choose whether the targets' memory is read through the source.
	 * Reading /proc/PID/mem hangs while the process's mmap_lock is held for
	 * writing. The source's read(), which uses the kernel module, does not.
	 * So that one stuck process cannot hold up the others, read() is used
	 * when watching for stalled threads, and when the target is wide (a
	 * cgroup or the whole machine).
	 *
	 * A source with open_memory() is always used, since kcollect may lack
	 * permission to open /proc/PID/mem itself.
	 */
	if (((options->watcher || tracker->wide) &&
	     options->source->ops->read) ||
	    options->source->ops->open_memory)
		tracker->reader = options->source;
	if (options->source->saved)
		return;
	tracker->no_children = options->request &&
			       options->request->no_children;
	tracker->coverage = (struct kc_coverage){
		.request = options->request,
		.source = options->source,
		.is_ongoing = options->is_ongoing,
	};
	if (options->polling_remedy) {
		tracker->poller = kc_poller_create(options->request);
		kc_put_note(
			&collector->keeper, options->polling_remedy,
			"without the module, " KC_PHRASE_POLLED_WAITS
			", which shows disks, file locks, run queues and CPU quotas, but not user stacks of waits, other locks, wakers, peers or JVM pauses");
	}
	kc_vec_for_each(pid, options->pids) {
		int err = kc_tracker_add(tracker, *pid, kc_now());

		if (err && err != -ESRCH)
			kc_put_note(
				&collector->keeper, "run kcollect as root",
				"cannot read the mappings of process %u: %s",
				*pid, strerror(-err));
	}
}

static void dispatch_kept(struct kc_collector *collector)
{
	struct kc_record_sink *sink = &collector->dispatcher.sink;
	const struct kc_record *record;

	for (size_t at = 0; at < collector->kept.size; at += record->size) {
		record = (const struct kc_record *)(collector->kept.bytes + at);
		sink->put(sink, record);
	}
	kc_buffer_free(&collector->kept);
	collector->tracker.next = sink;
}

static bool drain(struct kc_collector *collector, struct kc_record_sink *sink)
{
	struct kc_source *source = collector->options.source;
	const struct kc_request *request = collector->options.request;
	struct kc_tracker *tracker = &collector->tracker;
	bool all_exited = collector->ends_with_targets &&
			  !kc_tracker_has_live_process(tracker);
	u64 before = kc_now(), births = tracker->births;
	bool more = source->ops->drain(source, sink);

	if (collector->offcpu.profile && !source->saved)
		kc_put_bare(sink, KC_RECORD_TICK, before);
	if (request && request->polled_cgroup)
		kc_late_targets_poll(&collector->late, request->polled_cgroup);
	kc_late_targets_attach(&collector->late, source, tracker, before);
	kc_tracker_check_coverage(tracker, false);
	kc_tracker_poll_waits(tracker);
	/*
	 * The last target may have forked just before it exited. So the targets
	 * have ended only if this drain found no new process.
	 */
	collector->targets_ended = all_exited && tracker->births == births;
	return more && !collector->targets_ended;
}

static void *run_drainer(void *argument)
{
	struct kc_collector *collector = argument;
	struct kc_source *source = collector->options.source;
	struct kc_record_sink *sink = source->saved ?
					      &collector->dispatcher.sink :
					      &collector->tracker.sink;
	int timeout;

	pthread_setname_np(pthread_self(), "kcollect-drain");
	while (drain(collector, sink) && !collector->stopping &&
	       (timeout = timeout_ms(collector))) {
		if (kc_dispatcher_flush(&collector->dispatcher, false))
			kc_tracker_repeat(&collector->tracker);
		source->ops->wait(source, collector->wake_fd, timeout);
		eventfd_read(collector->wake_fd, &(eventfd_t){ 0 });
	}
	kc_tracker_check_coverage(&collector->tracker, true);
	source->ops->finish(source, sink);
	kc_dispatcher_flush(&collector->dispatcher, true);
	eventfd_write(collector->ended_fd, 1);
	return NULL;
}

/*
 * Interns the char array @field in @profile. In a replayed record, the array
 * may lack its NUL.
 */
#define INTERN_FIELD(profile, field)                  \
	kc_strings_intern(&(profile)->strings, field, \
			  strnlen(field, sizeof(field)))

static void describe(struct kc_profile *profile,
		     const struct kc_setup_record *setup)
{
	profile->meta = (struct kc_meta){
		.host = INTERN_FIELD(profile, setup->host),
		.kernel = INTERN_FIELD(profile, setup->kernel),
		.source = INTERN_FIELD(profile, setup->source),
		.target = kc_intern_string(profile, setup->text),
		.command = kc_intern_string(profile,
					    kc_record_second_text(setup->text)),
		.start_epoch = setup->epoch_ns,
		.start_clock = setup->header.time,
	};
}

static void set_up_offcpu(struct kc_collector *collector)
{
	const struct kc_collect_options *options = &collector->options;
	struct kc_worker_config *config = &collector->config;

	config->offcpu = &collector->offcpu;
	config->result = kc_profile_create(config->timeline_limit);
	config->onward = &collector->to_result;
	collector->to_result = (struct kc_merge){ .from = config->result,
						  .to = options->result,
						  .filter = options->filter };
	kc_offcpu_init(&collector->offcpu, config->result, config->setup,
		       options->watcher, options->source);
	collector->offcpu.tasks.histories.classes.hints = options->hints;
	collector->offcpu.accounts.slow_ns = options->slow_ns;
}

static void set_up(struct kc_collector *collector)
{
	const struct kc_collect_options *options = &collector->options;
	const struct kc_raw_file *saved = options->source->saved;
	bool needs_time = options->filter &&
			  kc_filter_needs_time(options->filter);

	kc_replay_writer_init(&collector->replay_writer, options->raw);
	if (saved)
		kc_replay_log_load(&collector->replay_log, saved);
	kc_host_init(&collector->host,
		     options->raw ? &collector->replay_writer : NULL,
		     saved ? &collector->replay_log : NULL);
	collector->host.source = options->source;
	collector->host.debug = options->symbolize.debug;
	collector->symbolizer.host = &collector->host;
	collector->symbolizer.offsets = options->symbolize.offsets;
	collector->config = (struct kc_worker_config){
		.setup = kc_source_setup(options->source),
		.host = &collector->host,
		.symbolizer = &collector->symbolizer,
		.source = options->source,
		.prober = options->prober,
		.timeline_limit = needs_time ? KC_TIMELINE_LIMIT :
					       options->result->timeline_limit,
		.jvm_precise = options->jvm_precise,
	};
	if (kc_setup_wait_period(collector->config.setup)) {
		set_up_offcpu(collector);
	} else {
		collector->config.result = options->result;
		collector->config.filter = options->filter;
	}
	collector->threads =
		kc_calloc(options->workers, sizeof(*collector->threads));
	collector->dispatcher = (struct kc_dispatcher){
		.setup = collector->config.setup,
		.raw = options->raw,
		.replay_timeout_ns = saved ? options->timeout_ns : 0,
		.count = options->workers,
	};
	for (unsigned int i = 0; i < options->workers; i++)
		collector->dispatcher.queues[i] = &collector->threads[i].queue;
	kc_dispatcher_init(&collector->dispatcher);
	collector->host.reader = collector->tracker.reader;
	collector->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	collector->ended_fd = eventfd(0, EFD_CLOEXEC);
}

static bool join_threads(struct kc_collector *collector)
{
	bool all = true;

	for (unsigned int i = 0; i < collector->thread_count; i++)
		all &= kc_worker_thread_join(&collector->threads[i],
					     collector->options.timeout_ns);
	return all;
}

static void destroy(struct kc_collector *collector)
{
	for (unsigned int i = 0; i < collector->thread_count; i++)
		kc_worker_thread_free(&collector->threads[i]);
	free(collector->threads);
	kc_merge_free(&collector->to_result);
	kc_offcpu_free(&collector->offcpu);
	kc_profile_destroy(collector->offcpu.profile);
	kc_tracker_free(&collector->tracker);
	kc_vec_free(&collector->late.pending);
	kc_ids_free(&collector->late.members);
	kc_buffer_free(&collector->kept);
	kc_symbolizer_free(&collector->symbolizer);
	kc_host_free(&collector->host);
	kc_replay_log_free(&collector->replay_log);
	kc_replay_writer_free(&collector->replay_writer);
	kc_close(&collector->wake_fd);
	kc_close(&collector->ended_fd);
	free(collector);
}

/* Moves the off-CPU analysis's new samples, if any, into the result. */
static void update_result(struct kc_collector *collector)
{
	if (collector->offcpu.profile)
		kc_merge_run(&collector->to_result);
	collector->has_results |= collector->options.result->samples;
}

static int start_threads(struct kc_collector *collector)
{
	const struct kc_collect_options *options = &collector->options;

	if (collector->wake_fd < 0 || collector->ended_fd < 0)
		return -EMFILE;
	for (; collector->thread_count < options->workers;
	     collector->thread_count++) {
		int err = kc_worker_thread_start(
			&collector->threads[collector->thread_count],
			&collector->config, collector->thread_count);

		if (err)
			return err;
	}
	/*
	 * Merge before any sample has come, so that the result already lists
	 * the events being sampled.
	 */
	update_result(collector);
	if (options->raw)
		kc_raw_write(options->raw, &collector->config.setup->header);
	dispatch_kept(collector);
	return -pthread_create(&collector->drainer, NULL, run_drainer,
			       collector);
}

static int start_source(struct kc_collector *collector, struct kc_error *error)
{
	const struct kc_collect_options *options = &collector->options;
	struct kc_source *source = options->source;
	struct kc_thread_specs specs = {};
	int err;

	if (source->ops->set_thread && options->request)
		specs = kc_prepare_targets(source, &collector->kept,
					   options->symbolize.debug,
					   kc_request_waits(options->request));
	err = source->ops->start(source, error);
	kc_prepare_finish(source, &specs);
	return err;
}

int kc_collector_start(struct kc_collector **started,
		       const struct kc_collect_options *options,
		       struct kc_error *error)
{
	struct kc_collector *collector = kc_new(struct kc_collector);
	int err;

	collector->options = *options;
	pthread_mutex_init(&collector->late.lock, NULL);
	scan_targets(collector);
	err = start_source(collector, error);
	set_up(collector);
	if (err) {
		destroy(collector);
		return err;
	}
	kc_tracker_begin_coverage(&collector->tracker);
	describe(options->result, collector->config.setup);
	collector->symbolizer.release = kc_strdup(
		kc_string(options->result, options->result->meta.kernel));
	err = start_threads(collector);
	if (err) {
		join_threads(collector);
		destroy(collector);
		return kc_fail(
			error, err,
			"raise ulimit -u and -n, or give fewer --workers",
			"cannot start the collector's threads: %s",
			strerror(-err));
	}
	*started = collector;
	return 0;
}

int kc_collector_ended_fd(const struct kc_collector *collector)
{
	return collector->ended_fd;
}

void kc_collector_add_process(struct kc_collector *collector, u32 pid)
{
	kc_late_targets_add(&collector->late, pid);
}

void kc_collector_end_with_targets(struct kc_collector *collector)
{
	if (!atomic_exchange(&collector->ends_with_targets, true))
		eventfd_write(collector->wake_fd, 1);
}

static bool is_hung(const struct kc_collector *collector,
		    const struct kc_worker_thread *thread)
{
	return !collector->options.source->saved && thread->stuck_batch &&
	       kc_now() - thread->stuck_since > collector->options.timeout_ns;
}

struct kc_progress kc_collector_progress(const struct kc_collector *collector)
{
	struct kc_progress progress = {
		.targets_ended = collector->targets_ended,
		.merged_until = UINT64_MAX,
	};

	kc_loss_add(&progress.loss, &collector->dispatcher.loss);
	for (unsigned int i = 0; i < collector->thread_count; i++) {
		const struct kc_worker_thread *thread = &collector->threads[i];

		progress.samples += thread->done_samples;
		progress.queued_bytes += thread->queue.waiting_bytes;
		progress.rows += thread->merged_rows;
		if (is_hung(collector, thread))
			progress.hung_workers++;
		else
			progress.merged_until = min(progress.merged_until,
						    thread->merged_until);
	}
	if (progress.hung_workers == collector->thread_count)
		progress.merged_until = 0;
	return progress;
}

static void merge_workers(struct kc_collector *collector, bool renew)
{
	struct kc_meta *meta = &collector->options.result->meta;
	u64 began = kc_now();
	bool all = true;

	kc_symbolizer_prepare(&collector->symbolizer);
	for (unsigned int i = 0; i < collector->thread_count; i++)
		kc_worker_thread_symbolize(&collector->threads[i]);
	for (unsigned int i = 0; i < collector->thread_count; i++)
		all &= kc_worker_thread_merge(&collector->threads[i], renew);
	if (all)
		kc_symbolizer_release_unused(&collector->symbolizer, began);
	meta->duration =
		max((u64)collector->dispatcher.latest, meta->start_clock) -
		meta->start_clock;
}

static void merge_ongoing(struct kc_collector *collector, bool renew)
{
	merge_workers(collector, renew);
	kc_offcpu_advance(&collector->offcpu,
			  kc_collector_progress(collector).merged_until);
	update_result(collector);
}

static bool only_watches(const struct kc_collector *collector)
{
	const struct kc_watcher *watcher = collector->options.watcher;

	return watcher && !watcher->beside_profile;
}

void kc_collector_merge(struct kc_collector *collector)
{
	if (only_watches(collector) &&
	    kc_collector_progress(collector).rows > MAX_WATCHED_ROWS)
		kc_collector_renew(collector);
	else
		merge_ongoing(collector, false);
}

void kc_collector_renew(struct kc_collector *collector)
{
	merge_ongoing(collector, true);
	if (collector->offcpu.profile)
		kc_offcpu_renew(&collector->offcpu);
	kc_profile_rebuild(collector->options.result, (struct kc_merge){});
}

void kc_collector_account_ongoing(struct kc_collector *collector)
{
	kc_offcpu_account_ongoing(&collector->offcpu);
	update_result(collector);
}

/* The samples that a hung worker has not merged count as lost. */
static void count_abandoned(struct kc_collector *collector)
{
	struct kc_profile *result = collector->options.result;
	u64 missing = collector->dispatcher.samples +
		      collector->dispatcher.loss.samples;

	for (unsigned int i = 0; i < collector->thread_count; i++)
		missing -= collector->threads[i].merged_samples;
	kc_vec_for_each(event, &result->events)
		missing -= min(missing, event->lost);
	kc_profile_count_lost(
		result, 0,
		(struct kc_cost){ missing,
				  missing * result->events.items[0].period });
	kc_profile_note(
		result, "check for a stalled file system under the target",
		"reading the target's files or memory hung, so %llu samples were lost",
		missing);
}

bool kc_collector_finish(struct kc_collector *collector)
{
	bool joined;

	collector->stopping = true;
	eventfd_write(collector->wake_fd, 1);
	pthread_join(collector->drainer, NULL);
	joined = join_threads(collector);
	merge_workers(collector, false);
	kc_offcpu_finish(&collector->offcpu, collector->dispatcher.latest);
	update_result(collector);
	if (collector->options.last)
		*collector->options.last = kc_collector_progress(collector);
	if (joined && collector->dispatcher.samples &&
	    !collector->has_results && !only_watches(collector))
		kc_explain_none_kept(collector->options.result,
				     collector->config.setup,
				     collector->options.filter);
	if (joined)
		destroy(collector);
	else
		count_abandoned(collector);
	return joined;
}
