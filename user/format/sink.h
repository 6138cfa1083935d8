/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A buffered file descriptor, to which the writer of a file format appends its
 * bytes.
 */
#ifndef KC_FORMAT_SINK_H
#define KC_FORMAT_SINK_H

#include "base/buffer.h"

struct kc_sink {
	struct kc_buffer buffer; /* append here */
	/* Where @buffer is flushed to. If negative, nothing is flushed. */
	int fd;
	int error; /* the first failure, as a negative errno */
	/* If set, a flush calls this to empty @buffer, and @fd is not used. */
	void (*consume)(struct kc_sink *sink);
};

/* Writes out and empties the buffer. After a failure, bytes are discarded. */
void kc_sink_flush(struct kc_sink *sink);
/* Flushes if enough has gathered. Call it often, to bound memory. */
void kc_sink_drain(struct kc_sink *sink);

#endif
