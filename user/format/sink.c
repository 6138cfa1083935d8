// SPDX-License-Identifier: GPL-2.0-only
/*
 * Buffers the output of a file format's writer, and keeps the first write
 * error.
 */
#include "format/sink.h"

#include "base/file.h"

#define WORTH_A_WRITE 65536

void kc_sink_flush(struct kc_sink *sink)
{
	if (sink->consume) {
		sink->consume(sink);
		return;
	}
	if (sink->fd < 0)
		return;
	if (!sink->error)
		sink->error = kc_write_all(sink->fd, sink->buffer.bytes,
					   sink->buffer.size);
	sink->buffer.size = 0;
}

void kc_sink_drain(struct kc_sink *sink)
{
	if (sink->buffer.size >= WORTH_A_WRITE)
		kc_sink_flush(sink);
}
