/* SPDX-License-Identifier: GPL-2.0-only */
/* Writes the tables of the Firefox Profiler's format: JSON arrays by column. */
#ifndef KC_FORMAT_FIREFOX_COLUMN_H
#define KC_FORMAT_FIREFOX_COLUMN_H

#include "format/sink.h"

static inline void kc_column_begin(struct kc_sink *sink, const char *name)
{
	kc_buffer_printf(&sink->buffer, "\"%s\":[", name);
}

/* Prepares for cell @i of @count and returns true, or else ends the column. */
static inline bool kc_column_next(struct kc_sink *sink, size_t i, size_t count)
{
	kc_sink_drain(sink);
	if (i == count)
		kc_buffer_add_text(&sink->buffer, "],\n");
	else if (i)
		kc_buffer_add_byte(&sink->buffer, ',');
	return i < count;
}

/*
 * Writes the member "name":[...], and a comma. The statement that follows must
 * append the value of cell @i.
 */
#define kc_column_for_each(i, sink, name, count)          \
	for (size_t i = (kc_column_begin(sink, name), 0); \
	     kc_column_next(sink, i, count); (i)++)

/* Writes a column whose every cell is the JSON @value. */
static inline void kc_column_fill(struct kc_sink *sink, const char *name,
				  size_t count, const char *value)
{
	kc_column_for_each(i, sink, name, count)
		kc_buffer_add_text(&sink->buffer, value);
}

/* Ends a table, after its last column. */
static inline void kc_columns_end(struct kc_sink *sink, size_t count)
{
	kc_buffer_printf(&sink->buffer, "\"length\":%zu}", count);
}

/* Appends @ns as milliseconds, exactly, and without trailing zeros. */
static inline void kc_add_milliseconds(struct kc_buffer *out, u64 ns)
{
	kc_buffer_printf(out, "%llu.%06llu", ns / 1000000, ns % 1000000);
	while (out->bytes[out->size - 1] == '0')
		out->size--;
	out->size -= out->bytes[out->size - 1] == '.';
}

#endif
