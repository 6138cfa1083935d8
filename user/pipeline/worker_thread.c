// SPDX-License-Identifier: GPL-2.0-only
/*
 * The thread that feeds batches of records to one worker (worker.h), which
 * unwinds samples into a profile of its own. The main thread pauses the worker
 * between two batches, to merge that profile into the final one.
 */
#include "pipeline/worker_thread.h"

static void take_batch(struct kc_worker *worker,
		       const struct kc_buffer *records)
{
	const struct kc_record *record;

	for (size_t at = 0; at < records->size; at += record->size) {
		record = (const struct kc_record *)(records->bytes + at);
		kc_worker_take(worker, record);
	}
}

static void *run(void *argument)
{
	struct kc_worker_thread *thread = argument;
	struct kc_batch *batch = NULL;

	pthread_setname_np(pthread_self(), "kcollect-work");
	while ((batch = kc_queue_next(&thread->queue, batch))) {
		pthread_mutex_lock(&thread->turnstile);
		pthread_mutex_lock(&thread->worker_lock);
		pthread_mutex_unlock(&thread->turnstile);
		take_batch(&thread->worker, &batch->records);
		thread->done_samples = thread->worker.samples;
		pthread_mutex_unlock(&thread->worker_lock);
	}
	pthread_mutex_lock(&thread->worker_lock);
	kc_worker_finish(&thread->worker);
	pthread_mutex_unlock(&thread->worker_lock);
	return NULL;
}

int kc_worker_thread_start(struct kc_worker_thread *thread,
			   const struct kc_worker_config *config,
			   unsigned int number)
{
	int err;

	kc_queue_init(&thread->queue);
	kc_worker_init(&thread->worker, config, number);
	pthread_mutex_init(&thread->worker_lock, NULL);
	pthread_mutex_init(&thread->turnstile, NULL);
	/* This first merge copies the list of events to the final profile. */
	kc_merge_run(&thread->worker.merge);
	err = -pthread_create(&thread->handle, NULL, run, thread);
	if (err)
		kc_worker_thread_free(thread);
	return err;
}

/*
 * Takes @worker_lock, or returns false after a second. It waits at most once
 * for any one batch, since a worker that hangs would otherwise add a second to
 * every merge.
 */
static bool pause_worker(struct kc_worker_thread *thread)
{
	u64 batch = thread->queue.batches_done + 1;
	struct timespec deadline =
		kc_deadline(batch == thread->stuck_batch ? 0 : NSEC_PER_SEC);
	bool locked;

	pthread_mutex_lock(&thread->turnstile);
	locked = !pthread_mutex_timedlock(&thread->worker_lock, &deadline);
	pthread_mutex_unlock(&thread->turnstile);
	if (batch != thread->stuck_batch)
		thread->stuck_since = kc_now();
	thread->stuck_batch = locked ? 0 : batch;
	return locked;
}

void kc_worker_thread_symbolize(struct kc_worker_thread *thread)
{
	if (!pause_worker(thread))
		return;
	kc_frame_table_copy_new(&thread->worker.merge);
	pthread_mutex_unlock(&thread->worker_lock);
	kc_frame_table_symbolize_new(&thread->worker.merge);
}

bool kc_worker_thread_merge(struct kc_worker_thread *thread, bool renew)
{
	if (!pause_worker(thread))
		return false;
	kc_worker_merge(&thread->worker);
	if (renew)
		kc_worker_renew(&thread->worker);
	thread->merged_samples = thread->worker.samples;
	thread->merged_rows = kc_profile_rows(thread->worker.profile);
	thread->merged_until = thread->worker.reached;
	pthread_mutex_unlock(&thread->worker_lock);
	return true;
}

bool kc_worker_thread_join(struct kc_worker_thread *thread, u64 timeout_ns)
{
	u64 done;

	kc_queue_close(&thread->queue);
	do {
		struct timespec deadline = kc_deadline(timeout_ns);

		done = thread->queue.batches_done;
		if (!pthread_timedjoin_np(thread->handle, NULL, &deadline))
			return true;
	} while (thread->queue.batches_done != done);
	pthread_detach(thread->handle);
	kc_queue_discard(&thread->queue);
	return false;
}

void kc_worker_thread_free(struct kc_worker_thread *thread)
{
	kc_worker_free(&thread->worker);
	kc_queue_free(&thread->queue);
}
