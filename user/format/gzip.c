// SPDX-License-Identifier: GPL-2.0-only
/* Compresses and decompresses gzip, with zlib. */
#include "format/gzip.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"

#define GZIP_WINDOW (MAX_WBITS + 16)
#define MEMORY_LEVEL 8
#define STEP 65536
/* Room for a header with a file's name, an empty block and a trailer. */
#define MAX_EMPTY_SIZE 512

void kc_gzip_begin(struct kc_gzip *gzip, struct kc_sink *out)
{
	*gzip = (struct kc_gzip){ .out = out };
	if (deflateInit2(&gzip->stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED,
			 GZIP_WINDOW, MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		kc_out_of_memory();
}

/* Calls inflate() or deflate() once, appending up to STEP bytes to @out. */
static int step(z_stream *stream, int (*run)(z_stream *stream, int flush),
		int flush, struct kc_buffer *out)
{
	int status;

	stream->next_out = kc_buffer_extend(out, STEP);
	stream->avail_out = STEP;
	status = run(stream, flush);
	out->size -= stream->avail_out;
	return status;
}

static void compress_plain(struct kc_gzip *gzip, int flush)
{
	gzip->stream.next_in = gzip->plain.bytes;
	gzip->stream.avail_in = gzip->plain.size;
	do {
		step(&gzip->stream, deflate, flush, &gzip->out->buffer);
		kc_sink_drain(gzip->out);
	} while (!gzip->stream.avail_out);
	gzip->plain.size = 0;
}

void kc_gzip_drain(struct kc_gzip *gzip)
{
	if (gzip->plain.size >= STEP)
		compress_plain(gzip, Z_NO_FLUSH);
}

void kc_gzip_end(struct kc_gzip *gzip)
{
	compress_plain(gzip, Z_FINISH);
	deflateEnd(&gzip->stream);
	kc_buffer_free(&gzip->plain);
}

bool kc_is_gzip(const struct kc_buffer *bytes)
{
	return bytes->size >= 2 && !memcmp(bytes->bytes, "\x1f\x8b", 2);
}

int kc_gunzip(const struct kc_buffer *packed, size_t limit,
	      struct kc_buffer *out)
{
	z_stream stream = { .next_in = packed->bytes,
			    .avail_in = packed->size };
	int status = Z_OK;

	if (inflateInit2(&stream, GZIP_WINDOW) != Z_OK)
		kc_out_of_memory();
	while (status == Z_OK && out->size <= limit) {
		status = step(&stream, inflate, Z_NO_FLUSH, out);
		/* Concatenated gzip files are valid, so read the next one. */
		if (status == Z_STREAM_END && stream.avail_in)
			status = inflateReset(&stream);
	}
	inflateEnd(&stream);
	if (out->size > limit)
		return -EFBIG;
	return status == Z_STREAM_END ? 0 : -EBADMSG;
}

bool kc_is_empty_gzip(const char *path)
{
	int fd __autoclose = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	KC_BUFFER(packed);
	KC_BUFFER(plain);

	return fd >= 0 && !kc_read_all(fd, MAX_EMPTY_SIZE, &packed) &&
	       kc_is_gzip(&packed) && !kc_gunzip(&packed, 0, &plain);
}
