/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The thread that runs one worker (worker.h), which unwinds the samples in its
 * queue into a profile of its own. The main thread pauses the worker between
 * two batches of records, to merge that profile into the final one.
 */
#ifndef KC_PIPELINE_WORKER_THREAD_H
#define KC_PIPELINE_WORKER_THREAD_H

#include "pipeline/queue.h"
#include "pipeline/worker.h"

struct kc_worker_thread {
	struct kc_queue queue;
	struct kc_worker worker;
	pthread_t handle;
	pthread_mutex_t worker_lock;
	/*
	 * Held while waiting for @worker_lock. Otherwise a busy worker could
	 * retake that lock at once after each batch, and starve the main
	 * thread.
	 */
	pthread_mutex_t turnstile;
	/*
	 * Samples that the worker has processed, merged or not; any thread may
	 * read this.
	 */
	atomic_ullong done_samples;

	/*
	 * For the main thread, as of the last merge: the worker's count of
	 * samples, the rows (frames, stacks and so on) in its profile, and the
	 * time up to which it had seen all its records.
	 */
	u64 merged_samples, merged_rows, merged_until;
	/*
	 * If pausing the worker has timed out: the number of the batch that it
	 * was in, counting from 1, and when that first happened. Otherwise
	 * @stuck_batch is 0.
	 */
	u64 stuck_batch, stuck_since;
};

/*
 * Initializes the worker and its queue, and starts the thread. @number counts
 * the workers from 0. On failure this returns a negative errno, and there is
 * nothing to free.
 */
int kc_worker_thread_start(struct kc_worker_thread *thread,
			   const struct kc_worker_config *config,
			   unsigned int number);
/*
 * Symbolizes the worker's new frames, which is the slow part of the next merge.
 * The worker is paused only while they are copied.
 */
void kc_worker_thread_symbolize(struct kc_worker_thread *thread);
/*
 * Pauses the worker, and merges its samples into the final profile. With
 * @renew, also frees the worker's frames and stacks (kc_worker_renew()).
 * Returns false, with nothing done, if the worker's current batch takes over a
 * second.
 */
bool kc_worker_thread_merge(struct kc_worker_thread *thread, bool renew);
/*
 * Closes the queue, and waits for the thread to empty it and exit. Returns
 * false if one batch takes over @timeout_ns: the thread then lives on, and
 * nothing that it uses may be freed.
 */
bool kc_worker_thread_join(struct kc_worker_thread *thread, u64 timeout_ns);
void kc_worker_thread_free(struct kc_worker_thread *thread);

#endif
