/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Records on their way from the drain thread to one worker. They travel in
 * batches, whose memory is used again.
 */
#ifndef KC_COLLECT_QUEUE_H
#define KC_COLLECT_QUEUE_H

#include <pthread.h>

#include "record/record.h"

struct kc_batch {
	struct kc_buffer records;
	struct kc_batch *next;
};

struct kc_queue {
	struct kc_batch *filling; /* the producer's own */

	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct kc_batch *first, *last;
	struct kc_batch *spare;
	size_t waiting_bytes;
	bool closed;
};

void kc_queue_init(struct kc_queue *queue);
void kc_queue_free(struct kc_queue *queue);

/*
 * For the producer. With 32 MiB waiting, it waits too: the rings then overflow,
 * and count what they lose.
 */
void kc_queue_add(struct kc_queue *queue, const struct kc_record *record);
void kc_queue_flush(struct kc_queue *queue);
void kc_queue_close(struct kc_queue *queue);

/* Gives back @done (or NULL), and waits for the next. NULL after the last. */
struct kc_batch *kc_queue_next(struct kc_queue *queue, struct kc_batch *done);

#endif
