// SPDX-License-Identifier: GPL-2.0-only
/*
 * Splits a perf.data file into records. The bodies of its compressed records
 * form one zstd stream, and a record in that stream may span several of them.
 */
#include "source/perfdata/stream.h"

#include <zstd.h>

#include "source/perfdata/header.h"

#define UNPACK_BYTES BIT(18)
/* Copies of a stack are much alike, but shrink far less than this. */
#define MAX_RATIO 10000

struct stream {
	struct kc_perf_data *data;
	struct kc_perf_visitor *visitor;
	ZSTD_DStream *zstd;
	/* Unpacked bytes that do not yet make up a record. */
	struct kc_buffer unpacked;
	u64 unpacked_bytes;
	struct kc_buffer aligned;
};

/* The size in the header that @in starts with; 0 if that is incomplete. */
static size_t next_size(struct kc_reader in)
{
	kc_read_bytes(&in, offsetof(struct perf_event_header, size));
	return kc_read_u16(&in);
}

/* Consumes a record. Returns NULL if @in does not start with a complete one. */
static const struct perf_event_header *next_record(struct stream *stream,
						   struct kc_reader *in)
{
	size_t size = next_size(*in);
	const void *record;

	if (size < sizeof(struct perf_event_header) || size > in->left)
		return NULL;
	record = kc_read_bytes(in, size);
	if (!((uintptr_t)record % sizeof(u64)))
		return record;
	stream->aligned.size = 0;
	return memcpy(kc_buffer_extend(&stream->aligned, size), record, size);
}

/* Visits the complete records that are unpacked. False if one is damaged. */
static bool visit_unpacked(struct stream *stream)
{
	struct kc_buffer *bytes = &stream->unpacked;
	struct kc_reader in = kc_reader_over(bytes->bytes, bytes->size);
	const struct perf_event_header *record;

	while (!stream->data->exceeded && (record = next_record(stream, &in)))
		stream->visitor->visit(stream->visitor, record, false);
	memmove(bytes->bytes, in.next, in.left);
	bytes->size = in.left;
	in.next = bytes->bytes;
	return in.left < sizeof(*record) || next_size(in) >= sizeof(*record);
}

static bool unpack(struct stream *stream,
		   const struct perf_event_header *record)
{
	struct kc_reader body = kc_perf_body(record);
	u64 size = record->type == KC_PERF_COMPRESSED2 ? kc_read_u64(&body) :
							 body.left;
	/* A copy, since visit_unpacked() reuses the buffer that may hold it. */
	void *packed __autofree = kc_memdup(body.next, body.left);
	ZSTD_inBuffer in = { packed, size, 0 };
	ZSTD_outBuffer out;

	stream->zstd = stream->zstd ?: ZSTD_createDStream();
	if (!stream->zstd)
		kc_out_of_memory();
	if (size > body.left)
		return false;
	do {
		out = (ZSTD_outBuffer){ kc_buffer_extend(&stream->unpacked,
							 UNPACK_BYTES),
					UNPACK_BYTES, 0 };
		if (ZSTD_isError(
			    ZSTD_decompressStream(stream->zstd, &out, &in)))
			return false;
		stream->unpacked.size -= out.size - out.pos;
		stream->unpacked_bytes += out.pos;
		if (stream->unpacked_bytes / MAX_RATIO >
		    stream->data->file.left)
			stream->data->exceeded =
				"10,000 times its size in compressed data";
		if (!visit_unpacked(stream))
			return false;
	} while ((in.pos < in.size || out.pos == out.size) &&
		 !stream->data->exceeded);
	return true;
}

/* Two types of record are followed by bytes that their size leaves out. */
static u64 payload_size(const struct perf_event_header *record)
{
	struct kc_reader body = kc_perf_body(record);

	if (record->type == KC_PERF_TRACING_DATA)
		return kc_read_u32(&body);
	return record->type == KC_PERF_AUXTRACE ? kc_read_u64(&body) : 0;
}

static bool visit_next(struct stream *stream, struct kc_reader *in)
{
	const void *start = in->next;
	const struct perf_event_header *record = next_record(stream, in);

	if (!record)
		return false;
	if (record->type == KC_PERF_COMPRESSED ||
	    record->type == KC_PERF_COMPRESSED2)
		return unpack(stream, record);
	stream->visitor->visit(stream->visitor, record, record == start);
	kc_read_bytes(in, payload_size(record));
	return !in->failed;
}

size_t kc_perf_visit_records(struct kc_perf_data *data,
			     struct kc_perf_visitor *visitor)
{
	struct stream stream = { .data = data, .visitor = visitor };
	struct kc_reader in = data->records;
	size_t offset = 0;
	bool is_sound = true;

	while (in.left && is_sound && !data->exceeded) {
		offset = in.next - data->file.next;
		is_sound = visit_next(&stream, &in);
	}
	is_sound &= !stream.unpacked.size;
	ZSTD_freeDStream(stream.zstd);
	kc_buffer_free(&stream.unpacked);
	kc_buffer_free(&stream.aligned);
	return is_sound ? 0 : offset;
}
