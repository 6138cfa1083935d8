// SPDX-License-Identifier: GPL-2.0-only
#include "collect/lane.h"

static void work_off(struct kc_worker *worker, const struct kc_buffer *records)
{
	for (size_t at = 0; at < records->size;) {
		const struct kc_record *record =
			(const struct kc_record *)(records->bytes + at);

		kc_worker_take(worker, record);
		at += record->size;
	}
}

static void *run(void *argument)
{
	struct kc_lane *lane = argument;
	struct kc_batch *batch = NULL;

	pthread_setname_np(pthread_self(), "kcollect-work");
	while ((batch = kc_queue_next(&lane->queue, batch))) {
		pthread_mutex_lock(&lane->turnstile);
		pthread_mutex_lock(&lane->worker_lock);
		pthread_mutex_unlock(&lane->turnstile);
		work_off(&lane->worker, &batch->records);
		lane->done_samples = lane->merged_samples +
				     lane->worker.profile->samples +
				     lane->worker.sightings.count;
		pthread_mutex_unlock(&lane->worker_lock);
	}
	pthread_mutex_lock(&lane->worker_lock);
	kc_worker_finish(&lane->worker);
	pthread_mutex_unlock(&lane->worker_lock);
	return NULL;
}

int kc_lane_start(struct kc_lane *lane, const struct kc_worker_config *config,
		  unsigned int number)
{
	int err;

	kc_queue_init(&lane->queue);
	kc_worker_init(&lane->worker, config, number);
	pthread_mutex_init(&lane->worker_lock, NULL);
	pthread_mutex_init(&lane->turnstile, NULL);
	kc_merge_run(&lane->worker.merge); /* gives the result its events */
	err = -pthread_create(&lane->thread, NULL, run, lane);
	if (err)
		kc_lane_free(lane);
	return err;
}

static bool pause_worker(struct kc_lane *lane)
{
	struct timespec deadline = kc_deadline(NSEC_PER_SEC);
	bool locked;

	pthread_mutex_lock(&lane->turnstile);
	locked = !pthread_mutex_timedlock(&lane->worker_lock, &deadline);
	pthread_mutex_unlock(&lane->turnstile);
	return locked;
}

void kc_lane_rehearse(struct kc_lane *lane)
{
	if (!pause_worker(lane))
		return;
	kc_frames_copy_news(&lane->worker.merge);
	pthread_mutex_unlock(&lane->worker_lock);
	kc_frames_rehearse(&lane->worker.merge);
}

bool kc_lane_merge(struct kc_lane *lane, struct kc_sightings *sightings)
{
	if (!pause_worker(lane))
		return false;
	lane->merged_samples += lane->worker.profile->samples;
	kc_merge_run(&lane->worker.merge);
	kc_frames_rename(&lane->worker.merge);
	lane->merged_samples += kc_worker_hand_over(&lane->worker, sightings);
	lane->merged_rows = kc_profile_rows(lane->worker.profile);
	lane->merged_until = lane->worker.reached;
	pthread_mutex_unlock(&lane->worker_lock);
	return true;
}

bool kc_lane_join(struct kc_lane *lane, u64 patience_ns)
{
	u64 done;

	kc_queue_close(&lane->queue);
	do {
		struct timespec deadline = kc_deadline(patience_ns);

		done = lane->queue.batches_done;
		if (!pthread_timedjoin_np(lane->thread, NULL, &deadline))
			return true;
	} while (lane->queue.batches_done != done);
	pthread_detach(lane->thread);
	return false;
}

void kc_lane_free(struct kc_lane *lane)
{
	kc_worker_free(&lane->worker);
	kc_queue_free(&lane->queue);
}
