/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A queue of records from one producer, the thread that drains the kernel's
 * ring buffers, to one consumer, a worker thread that unwinds samples. Records
 * travel in batches, whose memory is reused.
 *
 * Copying samples out of the rings is most of the work of draining them, so the
 * two threads share it. A batch refers to samples that are still in a ring, and
 * whichever thread gets to the batch first copies them. So even if the consumer
 * hangs, the producer can free space in a ring, and waits at most for one batch
 * to be copied.
 */
#ifndef KC_PIPELINE_QUEUE_H
#define KC_PIPELINE_QUEUE_H

#include <pthread.h>
#include <stdatomic.h>

#include "base/vec.h"
#include "record/record.h"

struct kc_record_ref {
	const struct kc_record *record;
	/* Where in the batch's @records to copy @record to. */
	size_t offset;
};

struct kc_batch {
	struct kc_buffer records;
	KC_VEC(struct kc_record_ref) refs;
	pthread_mutex_t refs_lock;
	struct kc_batch *next;
};

struct kc_queue {
	/* Only the producer uses these two fields. */
	struct kc_batch *filling;
	/* Batches whose @refs may not have been copied yet. */
	KC_VEC(struct kc_batch *) with_refs;

	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct kc_batch *first, *last;
	struct kc_batch *spare;
	atomic_size_t waiting_bytes;
	atomic_ullong batches_done;
	bool stalled;
	bool closed;
};

void kc_queue_init(struct kc_queue *queue);
void kc_queue_free(struct kc_queue *queue);

/*
 * For the producer: waits up to @timeout_ns for less than 32 MiB to be queued,
 * and returns whether that is so. After a timeout, every call returns at once,
 * until the consumer next finishes a batch.
 */
bool kc_queue_await_room(struct kc_queue *queue, u64 timeout_ns);
/*
 * Like kc_queue_await_room(), but with a limit of 128 MiB. It is for records
 * that later samples depend on, such as mappings.
 */
bool kc_queue_await_reserve(struct kc_queue *queue, u64 timeout_ns);
/* The producer's other functions never wait for room. */
bool kc_queue_has_room(const struct kc_queue *queue);
void kc_queue_add(struct kc_queue *queue, const struct kc_record *record);
void kc_queue_add_ref(struct kc_queue *queue, const struct kc_record *record);
void kc_queue_flush(struct kc_queue *queue);
void kc_queue_close(struct kc_queue *queue);
/* After closing: frees the batches that the consumer has not taken. */
void kc_queue_discard(struct kc_queue *queue);
/*
 * Copies every record that kc_queue_add_ref() has added, so that its space in
 * the ring may be reused.
 */
void kc_queue_copy_refs(struct kc_queue *queue);
/*
 * Frees one spare batch, if there is a surplus. The others are kept, since
 * another burst of records may soon need them.
 */
void kc_queue_trim(struct kc_queue *queue);

/*
 * For the consumer: gives back the batch @done, which may be NULL, and waits
 * for the next. Returns NULL once the queue is closed and empty.
 */
struct kc_batch *kc_queue_next(struct kc_queue *queue, struct kc_batch *done);

#endif
