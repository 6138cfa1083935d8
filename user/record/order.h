/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Merges the records of several ring buffers into one sequence, in order of
 * time.
 */
#ifndef KC_RECORD_ORDER_H
#define KC_RECORD_ORDER_H

#include "base/vec.h"
#include "record/record.h"

struct kc_stream {
	/* Gives the time of the next record; false if there is none yet. */
	bool (*peek)(struct kc_stream *stream, u64 *time);
	/* Moves the record last peeked at into @sink. */
	void (*take)(struct kc_stream *stream, struct kc_record_sink *sink);
	/*
	 * Tells the stream that the records taken so far are no longer in use,
	 * and may be overwritten. Only a stream that passes records by
	 * reference needs this; others may leave it NULL.
	 */
	void (*release)(struct kc_stream *stream);
};

struct kc_order_entry {
	u64 time;
	struct kc_stream *stream;
};

/* A zeroed struct kc_order has no streams. */
struct kc_order {
	KC_VEC(struct kc_stream *) streams;
	KC_VEC(struct kc_order_entry) heap;
};

void kc_order_add(struct kc_order *order, struct kc_stream *stream);
void kc_order_remove(struct kc_order *order, struct kc_stream *stream);

/*
 * Passes to @sink every record whose time is at most @watermark. Later records
 * wait in their rings. The caller reads @watermark from the clock just before
 * this call.
 *
 * This ensures that no sample is passed on before the mmap() record that it
 * depends on: that record is written before any code in the mapping can run, so
 * for a sample up to @watermark it is already in some ring.
 */
void kc_order_drain(struct kc_order *order, u64 watermark,
		    struct kc_record_sink *sink);
void kc_order_free(struct kc_order *order);

#endif
