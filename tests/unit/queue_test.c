// SPDX-License-Identifier: GPL-2.0-only
/* Records on their way from a ring to a worker. */
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "pipeline/dispatch.h"
#include "source/module/ring.h"
#include "test.h"

#define QUEUED_RECORDS 20000

static void *produce(void *queue)
{
	KC_BUFFER(record);

	for (u64 time = 0; time < QUEUED_RECORDS; time++) {
		record.size = 0;
		kc_buffer_add(&record, &(struct kc_record){ .time = time },
			      sizeof(struct kc_record));
		kc_buffer_extend(&record, test_below(8192));
		CHECK(kc_queue_await_room(queue, 600 * NSEC_PER_SEC));
		kc_queue_add(queue, kc_record_seal(&record));
		if (!test_below(300))
			kc_queue_flush(queue);
	}
	kc_queue_close(queue);
	return NULL;
}

TEST(queue_delivers_each_record_once_and_in_order)
{
	struct kc_batch *batch = NULL;
	struct kc_queue queue;
	pthread_t producer;
	u64 expected = 0;

	kc_queue_init(&queue);
	CHECK_EQ(pthread_create(&producer, NULL, produce, &queue), 0);
	usleep(100000); /* lets it fill up */
	while ((batch = kc_queue_next(&queue, batch))) {
		for (size_t at = 0; at < batch->records.size;) {
			const struct kc_record *record =
				(const struct kc_record
					 *)(batch->records.bytes + at);

			CHECK_EQ(record->time, expected++);
			at += record->size;
		}
	}
	pthread_join(producer, NULL);
	CHECK_EQ(expected, QUEUED_RECORDS);
	kc_queue_free(&queue);
}

TEST(a_polled_wait_gets_into_a_full_queue)
{
	struct kc_polled_wait wait = { .header = { sizeof(wait),
						   KC_RECORD_POLLED_WAIT } };
	struct kc_queue queue;
	struct kc_dispatcher dispatcher = { .queues = { &queue }, .count = 1 };
	struct kc_batch *batch = NULL;
	size_t sent = 0, received = 0;

	kc_queue_init(&queue);
	kc_dispatcher_init(&dispatcher);
	for (int extra = 3; extra; sent += sizeof(wait)) {
		extra -= !kc_queue_has_room(&queue);
		dispatcher.sink.put(&dispatcher.sink, &wait.header);
	}
	kc_queue_close(&queue);
	while ((batch = kc_queue_next(&queue, batch)))
		received += batch->records.size;
	CHECK_EQ(received, sent);
	kc_queue_free(&queue);
}

#define RING_BYTES BIT(21)
#define LARGEST_SAMPLE 8192

/* A ring that is overwritten as soon as it has been released. */
struct lender {
	struct kc_module_ring ring;
	struct kc_ring_head head;
	struct kc_ring_tail tail;
	struct kc_ring_totals totals;
	struct kc_order order;
	struct kc_record_sink sink;
	struct kc_queue queue;
	u8 *bytes;
	u64 passes, written, lent;
};

static void put_ref(struct kc_record_sink *sink, const struct kc_sample *sample)
{
	struct lender *lender = container_of(sink, struct lender, sink);

	CHECK(kc_queue_await_room(&lender->queue, 600 * NSEC_PER_SEC));
	kc_queue_add_ref(&lender->queue, &sample->header);
	lender->lent++;
}

static void copy_refs(struct kc_record_sink *sink)
{
	struct lender *lender = container_of(sink, struct lender, sink);

	CHECK_EQ(lender->tail.tail, 0);
	kc_queue_copy_refs(&lender->queue);
}

/* All bytes after a header repeat the lowest one of its time. */
static void fill(struct lender *lender)
{
	u64 end = test_below(RING_BYTES - LARGEST_SAMPLE), at = 0;

	while (at < end) {
		struct kc_record header = {
			.type = KC_RECORD_SAMPLE,
			.size = 8 * (32 + test_below(LARGEST_SAMPLE / 8 - 32)),
			.time = lender->written++,
		};

		memset(lender->bytes + at, (u8)header.time, header.size);
		memcpy(lender->bytes + at, &header, sizeof(header));
		at += header.size;
	}
	lender->ring.tail = 0;
	lender->tail.tail = 0;
	lender->head.head = at;
}

static void *lend_all(void *argument)
{
	struct lender *lender = argument;

	while (lender->passes--) {
		fill(lender);
		kc_order_drain(&lender->order, UINT64_MAX, &lender->sink);
		CHECK_EQ(lender->tail.tail, lender->head.head);
		memset(lender->bytes, 0xff, lender->tail.tail);
		kc_queue_trim(&lender->queue);
	}
	kc_queue_close(&lender->queue);
	return NULL;
}

static void set_up(struct lender *lender, u64 passes)
{
	*lender = (struct lender){ .sink = { .put_ref = put_ref,
					     .copy_refs = copy_refs },
				   .bytes = kc_calloc(RING_BYTES, 1),
				   .passes = passes };
	kc_module_ring_init(&lender->ring, RING_BYTES, &lender->totals);
	lender->ring.head = &lender->head;
	lender->ring.shared_tail = &lender->tail;
	lender->ring.data = lender->bytes;
	kc_order_add(&lender->order, &lender->ring.stream);
	kc_queue_init(&lender->queue);
}

static u64 count_whole_samples(struct kc_queue *queue)
{
	struct kc_batch *batch = NULL;
	const struct kc_record *record;
	u8 expected[LARGEST_SAMPLE];
	u64 count = 0;

	while ((batch = kc_queue_next(queue, batch))) {
		for (size_t at = 0; at < batch->records.size;
		     at += record->size, count++) {
			record =
				(struct kc_record *)(batch->records.bytes + at);
			CHECK_EQ(record->time, count);
			memset(expected, (u8)count, sizeof(expected));
			CHECK(!memcmp(record + 1, expected,
				      record->size - sizeof(*record)));
		}
	}
	return count;
}

static void check_and_free(struct lender *lender, u64 received)
{
	CHECK(received > 100);
	CHECK_EQ(received, lender->written);
	CHECK_EQ(lender->lent, lender->written);
	kc_queue_free(&lender->queue);
	kc_order_free(&lender->order);
	free(lender->bytes);
}

TEST(lent_samples_arrive_whole_whichever_thread_copies_them)
{
	struct lender lender;
	pthread_t producer;
	u64 received;

	set_up(&lender, 100);
	CHECK_EQ(pthread_create(&producer, NULL, lend_all, &lender), 0);
	received = count_whole_samples(&lender.queue);
	pthread_join(producer, NULL);
	check_and_free(&lender, received);
}

TEST(worker_that_hangs_holds_no_ring)
{
	struct lender lender;

	set_up(&lender, 6);
	lend_all(&lender);
	check_and_free(&lender, count_whole_samples(&lender.queue));
}

static size_t spare_batches(const struct kc_queue *queue)
{
	size_t count = 0;

	for (struct kc_batch *batch = queue->spare; batch; batch = batch->next)
		count++;
	return count;
}

TEST(memory_of_a_burst_is_given_back)
{
	const struct kc_record record = { .size = sizeof(record) };
	struct kc_batch *batch = NULL;
	struct kc_queue queue;

	kc_queue_init(&queue);
	for (int i = 0; i < 20; i++) {
		kc_queue_add(&queue, &record);
		kc_queue_flush(&queue);
	}
	kc_queue_close(&queue);
	while ((batch = kc_queue_next(&queue, batch)))
		;
	CHECK_EQ(spare_batches(&queue), 20);
	for (int idle = 0; idle < 20; idle++)
		kc_queue_trim(&queue);
	CHECK_EQ(spare_batches(&queue), 2);
	kc_queue_free(&queue);
}
