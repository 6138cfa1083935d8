// SPDX-License-Identifier: GPL-2.0-only
/*
 * Distributes records among the queues of the workers, the threads that unwind
 * samples. This runs on the drain thread, which reads the kernel's ring
 * buffers.
 */
#include "pipeline/dispatch.h"

#include "base/clock.h"

/*
 * How long to wait for room in a queue. If the ring buffers overflow meanwhile,
 * the kernel counts the lost samples.
 */
#define ROOM_TIMEOUT_NS NSEC_PER_SEC

static struct kc_dispatcher *dispatcher_of(struct kc_record_sink *sink)
{
	return container_of(sink, struct kc_dispatcher, sink);
}

static void save(const struct kc_dispatcher *dispatcher,
		 const struct kc_record *record)
{
	if (dispatcher->raw)
		kc_raw_write(dispatcher->raw, record);
}

/* The queue for the tid or pid @id, or NULL if that queue stays full. */
static struct kc_queue *queue_for(struct kc_dispatcher *dispatcher, u32 id)
{
	unsigned int worker = id % dispatcher->count;
	u64 timeout = dispatcher->replay_timeout_ns ?: ROOM_TIMEOUT_NS;

	if (dispatcher->is_disconnected[worker] ||
	    !kc_queue_await_room(dispatcher->queues[worker], timeout))
		return NULL;
	return dispatcher->queues[worker];
}

static void drop(struct kc_dispatcher *dispatcher, const struct kc_lost *lost)
{
	kc_loss_count_lost(&dispatcher->loss, lost);
	kc_cost_add(&dispatcher->dropped[lost->event % KC_MAX_EVENTS],
		    (struct kc_cost){ lost->samples, lost->weight });
}

/*
 * Counts @sample, saves it for --save-raw, and returns the queue to put it in.
 * If that queue stays full, counts the sample as lost and returns NULL.
 */
static struct kc_queue *admit(struct kc_dispatcher *dispatcher,
			      const struct kc_sample *sample)
{
	u32 event = sample->event % KC_MAX_EVENTS;
	/*
	 * --leaks matches allocations with frees, and one thread may free what
	 * another allocated. So one worker gets all the samples of a process.
	 */
	bool by_process = dispatcher->setup->events[event].role ==
			  KC_ROLE_LEAKS;
	struct kc_queue *queue =
		queue_for(dispatcher, by_process ? sample->pid : sample->tid);

	if (!queue) {
		drop(dispatcher, &(struct kc_lost){ .event = event,
						    .samples = 1,
						    .weight = sample->weight });
		return NULL;
	}
	atomic_fetch_add_explicit(&dispatcher->samples, 1,
				  memory_order_relaxed);
	atomic_store_explicit(&dispatcher->latest, sample->header.time,
			      memory_order_relaxed);
	kc_loss_count_sample(&dispatcher->loss, sample);
	save(dispatcher, &sample->header);
	return queue;
}

static void put_block(struct kc_dispatcher *dispatcher,
		      const struct kc_block *block)
{
	struct kc_queue *queue = queue_for(dispatcher, block->pid);

	if (queue) {
		save(dispatcher, &block->header);
		kc_queue_add(queue, &block->header);
	} else if (block->header.flags == KC_BLOCK_RETURNED ||
		   block->header.flags == KC_BLOCK_KEPT) {
		dispatcher->dropped_blocks.results++;
	} else {
		dispatcher->dropped_blocks.frees++;
	}
}

/* A coroutine can return on another thread, so one worker gets a process. */
static void put_probe_hit(struct kc_dispatcher *dispatcher,
			  struct kc_probe_hit hit)
{
	struct kc_queue *queue = queue_for(dispatcher, hit.pid);

	if (!queue) {
		dispatcher->dropped_hits++;
		return;
	}
	hit.header.size = sizeof(hit);
	hit.lost += dispatcher->dropped_hits;
	save(dispatcher, &hit.header);
	kc_queue_add(queue, &hit.header);
}

/*
 * Queues a record that must not be dropped. That is either a side-band record,
 * such as a mapping, on which later samples depend, or a wait found by polling
 * /proc, whose loss would not be counted anywhere. These records may fill a
 * queue beyond its usual limit.
 *
 * If a worker hangs and its queue reaches a second, higher limit, the worker is
 * disconnected: it gets no records until it has caught up. So the queue cannot
 * grow for ever. The replay of a saved recording never disconnects a worker:
 * its input is finite, and it has no /proc from which to recover the missed
 * records.
 */
static void put_reliably(struct kc_dispatcher *dispatcher, unsigned int worker,
			 const struct kc_record *record)
{
	struct kc_queue *queue = dispatcher->queues[worker];

	if (!dispatcher->is_disconnected[worker] &&
	    (dispatcher->replay_timeout_ns ||
	     kc_queue_await_reserve(queue, ROOM_TIMEOUT_NS)))
		kc_queue_add(queue, record);
	else
		dispatcher->is_disconnected[worker] = true;
}

static void put_polled_wait(struct kc_dispatcher *dispatcher,
			    const struct kc_polled_wait *wait)
{
	save(dispatcher, &wait->header);
	put_reliably(dispatcher, wait->tid % dispatcher->count, &wait->header);
}

static void broadcast(struct kc_dispatcher *dispatcher,
		      const struct kc_record *record)
{
	for (unsigned int i = 0; i < dispatcher->count; i++)
		put_reliably(dispatcher, i, record);
}

/*
 * Records of lost samples go to the first worker. While its queue is full, they
 * are summed in the dispatcher instead.
 */
static bool can_queue_loss(const struct kc_dispatcher *dispatcher)
{
	return dispatcher->replay_timeout_ns ||
	       kc_queue_has_room(dispatcher->queues[0]);
}

static void queue_loss(struct kc_dispatcher *dispatcher,
		       const struct kc_record *record)
{
	save(dispatcher, record);
	kc_queue_add(dispatcher->queues[0], record);
}

static void put_lost(struct kc_dispatcher *dispatcher,
		     const struct kc_lost *lost)
{
	if (!can_queue_loss(dispatcher)) {
		drop(dispatcher, lost);
		return;
	}
	kc_loss_count_lost(&dispatcher->loss, lost);
	queue_loss(dispatcher, &lost->header);
}

static void put_lost_blocks(struct kc_dispatcher *dispatcher,
			    const struct kc_lost_blocks *lost)
{
	dispatcher->dropped_blocks.frees += lost->frees;
	dispatcher->dropped_blocks.results += lost->results;
}

static void put(struct kc_record_sink *sink, const struct kc_record *record)
{
	struct kc_dispatcher *dispatcher = dispatcher_of(sink);
	struct kc_queue *queue;

	switch (record->type) {
	case KC_RECORD_SAMPLE:
		queue = admit(dispatcher,
			      kc_record_as(record, struct kc_sample));
		if (queue)
			kc_queue_add(queue, record);
		return;
	case KC_RECORD_BLOCK:
		put_block(dispatcher, kc_record_as(record, struct kc_block));
		return;
	case KC_RECORD_PROBE_HIT:
		put_probe_hit(dispatcher,
			      *kc_record_as(record, struct kc_probe_hit));
		return;
	case KC_RECORD_POLLED_WAIT:
		put_polled_wait(dispatcher,
				kc_record_as(record, struct kc_polled_wait));
		return;
	case KC_RECORD_LOST:
		put_lost(dispatcher, kc_record_as(record, struct kc_lost));
		return;
	case KC_RECORD_LOST_BLOCKS:
		put_lost_blocks(dispatcher,
				kc_record_as(record, struct kc_lost_blocks));
		return;
	case KC_RECORD_END:
		dispatcher->latest = record->time;
		break;
	}
	save(dispatcher, record);
	broadcast(dispatcher, record);
}

static void put_ref(struct kc_record_sink *sink, const struct kc_sample *sample)
{
	struct kc_queue *queue = admit(dispatcher_of(sink), sample);

	if (queue)
		kc_queue_add_ref(queue, &sample->header);
}

static void copy_refs(struct kc_record_sink *sink)
{
	struct kc_dispatcher *dispatcher = dispatcher_of(sink);

	for (unsigned int i = 0; i < dispatcher->count; i++)
		kc_queue_copy_refs(dispatcher->queues[i]);
}

void kc_dispatcher_init(struct kc_dispatcher *dispatcher)
{
	dispatcher->sink = (struct kc_record_sink){ put, put_ref, copy_refs };
}

static void queue_dropped(struct kc_dispatcher *dispatcher)
{
	struct kc_lost_blocks *blocks = &dispatcher->dropped_blocks;

	for (u32 event = 0; event < KC_MAX_EVENTS; event++) {
		struct kc_cost *dropped = &dispatcher->dropped[event];
		struct kc_lost lost = {
			.header = { sizeof(lost), KC_RECORD_LOST,
				    .time = dispatcher->latest },
			.event = event,
			.samples = dropped->samples,
			.weight = dropped->weight,
		};

		if (lost.samples)
			queue_loss(dispatcher, &lost.header);
		*dropped = (struct kc_cost){};
	}
	blocks->header = (struct kc_record){ sizeof(*blocks),
					     KC_RECORD_LOST_BLOCKS,
					     .time = dispatcher->latest };
	if (blocks->frees || blocks->results)
		queue_loss(dispatcher, &blocks->header);
	*blocks = (struct kc_lost_blocks){};
}

bool kc_dispatcher_flush(struct kc_dispatcher *dispatcher, bool is_last)
{
	struct kc_record rescan = { sizeof(rescan), KC_RECORD_RESCAN,
				    .time = dispatcher->latest };
	bool has_reconnected = false;

	if (is_last || can_queue_loss(dispatcher))
		queue_dropped(dispatcher);
	for (unsigned int i = 0; i < dispatcher->count; i++) {
		struct kc_queue *queue = dispatcher->queues[i];

		if (dispatcher->is_disconnected[i] &&
		    (is_last || kc_queue_has_room(queue))) {
			kc_queue_add(queue, &rescan);
			dispatcher->is_disconnected[i] = false;
			has_reconnected = true;
		}
		kc_queue_trim(queue);
		kc_queue_flush(queue);
	}
	return has_reconnected;
}
