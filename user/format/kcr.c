// SPDX-License-Identifier: GPL-2.0-only
/* Writes recordings. A chunk holds the rows that earlier chunks lack. */
#include "format/kcr.h"

#include <zlib.h>

#include "format/varint.h"

#define SAMPLES_PER_CHUNK (1U << 18)

struct kc_bookmark {
	size_t rows[KCR_SECTIONS]; /* written so far, of each table */
	u64 moments, samples;
	KC_VEC(struct kc_cost) costs; /* written so far, of each total */
};

struct writer {
	const struct kc_profile *profile;
	struct kc_bookmark *done;
	struct kc_buffer chunk;
	/* The section being written. */
	struct kc_buffer columns[KCR_MAX_COLUMNS];
	size_t rows;
};

static void add_cells(struct writer *writer, const u64 *cells, size_t count)
{
	for (size_t i = 0; i < count; i++)
		kc_add_varint(&writer->columns[i], cells[i]);
	writer->rows++;
}

#define add_row(writer, ...)                                   \
	do {                                                   \
		const u64 _cells[] = { __VA_ARGS__ };          \
                                                               \
		add_cells(writer, _cells, ARRAY_SIZE(_cells)); \
	} while (0)

static void end_section(struct writer *writer, enum kcr_section section)
{
	KC_BUFFER(body);

	if (!writer->rows)
		return;
	kc_add_varint(&body, writer->rows);
	for (size_t i = 0; i < KCR_MAX_COLUMNS && writer->columns[i].size;
	     i++) {
		kc_add_counted(&body, writer->columns[i].bytes,
			       writer->columns[i].size);
		kc_buffer_free(&writer->columns[i]);
	}
	kc_add_varint(&writer->chunk, section);
	kc_add_counted(&writer->chunk, body.bytes, body.size);
	writer->rows = 0;
}

static void add_string(struct writer *writer, u32 id)
{
	const char *text = kc_string(writer->profile, id);

	add_row(writer, strlen(text));
	kc_buffer_add_text(&writer->columns[1], text);
}

static void add_binary(struct writer *writer, u32 id)
{
	const struct kc_profile_binary *row =
		&writer->profile->binaries.items[id];

	add_row(writer, row->path, row->build_id);
}

static void add_function(struct writer *writer, u32 id)
{
	const struct kc_function *row = &writer->profile->functions.items[id];

	add_row(writer, row->name, row->file);
}

static void add_frame(struct writer *writer, u32 id)
{
	const struct kc_frame *row = &writer->profile->frames.items[id];

	add_row(writer, row->kind, row->function, row->line, row->binary,
		row->address);
}

static void add_thread(struct writer *writer, u32 id)
{
	const struct kc_profile_thread *row =
		&writer->profile->threads.items[id];

	add_row(writer, row->pid, row->tid, row->name, row->process);
}

/*
 * A new stack mostly extends the one before it.
 */
static void add_stack(struct writer *writer, u32 id)
{
	const struct kc_stack *row = &writer->profile->stacks.items[id];

	add_row(writer, id - row->parent, row->frame);
}

static void add_attribute(struct writer *writer, u32 id)
{
	const struct kc_attribute *row = &writer->profile->attributes.items[id];

	add_row(writer, row->rest, row->key, row->type, row->value);
}

static void add_note(struct writer *writer, u32 id)
{
	const struct kc_note *row = &writer->profile->notes.items[id];

	add_row(writer, row->text, row->remedy);
}

static void add_event(struct writer *writer, u32 id)
{
	const struct kc_profile_event *row = &writer->profile->events.items[id];

	add_row(writer, row->name, row->unit, row->tally, row->period);
}

static void add_origin(struct writer *writer, u32 id)
{
	const struct kc_total *totals = writer->profile->totals.items;
	const struct kc_origin *row = &totals[id].origin;
	u64 previous = id ? totals[id - 1].origin.stack : 0;

	add_row(writer, row->event, row->thread,
		kc_zigzag(row->stack - previous), row->attributes);
	*kc_vec_add(&writer->done->costs) = (struct kc_cost){};
}

static void add_tables(struct writer *writer)
{
	const struct kc_profile *profile = writer->profile;
	const struct {
		enum kcr_section section;
		size_t first, count;
		void (*add)(struct writer *writer, u32 id);
	} tables[] = {
		{ KCR_STRINGS, 1, kc_strings_count(&profile->strings),
		  add_string },
		{ KCR_BINARIES, 1, profile->binaries.count, add_binary },
		{ KCR_FUNCTIONS, 1, profile->functions.count, add_function },
		{ KCR_FRAMES, 1, profile->frames.count, add_frame },
		{ KCR_THREADS, 1, profile->threads.count, add_thread },
		{ KCR_STACKS, 1, profile->stacks.count, add_stack },
		{ KCR_ATTRIBUTES, 1, profile->attributes.count, add_attribute },
		{ KCR_NOTES, 1, profile->notes.count, add_note },
		{ KCR_EVENTS, 0, profile->events.count, add_event },
		{ KCR_ORIGINS, 0, profile->totals.count, add_origin },
	};

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		size_t *done = &writer->done->rows[tables[i].section];

		for (*done = max(*done, tables[i].first);
		     *done < tables[i].count; ++*done)
			tables[i].add(writer, *done);
		end_section(writer, tables[i].section);
	}
}

static void add_state(struct writer *writer)
{
	const struct kc_profile *profile = writer->profile;
	const struct kc_meta *meta = &profile->meta;

	add_row(writer, meta->host, meta->kernel, meta->command, meta->target,
		meta->source, meta->start_epoch, meta->start_clock,
		meta->duration, profile->timeline_overflow);
	end_section(writer, KCR_META);
	kc_vec_for_each(event, &profile->events)
		add_row(writer, event - profile->events.items, event->lost,
			event->lost_weight);
	end_section(writer, KCR_LOSSES);
}

/* Gives true if some are left for another chunk. */
static bool add_samples(struct writer *writer)
{
	const struct kc_profile *profile = writer->profile;
	struct kc_bookmark *done = writer->done;
	size_t next = max(done->moments, profile->timeline_forgotten) -
		      profile->timeline_forgotten;
	u64 time = 0;

	for (;
	     next < profile->timeline.count && writer->rows < SAMPLES_PER_CHUNK;
	     next++) {
		const struct kc_moment *moment = &profile->timeline.items[next];
		u32 event = profile->totals.items[moment->total].origin.event;

		add_row(writer, moment->total, kc_zigzag(moment->time - time),
			moment->duration,
			kc_zigzag(moment->weight -
				  profile->events.items[event].period),
			(u32)(moment->cpu + 1));
		time = moment->time;
		kc_cost_add(&done->costs.items[moment->total],
			    (struct kc_cost){ 1, moment->weight });
		done->samples++;
	}
	done->moments = profile->timeline_forgotten + next;
	end_section(writer, KCR_SAMPLES);
	return next < profile->timeline.count;
}

/* What the totals have beyond the timeline. */
static void add_untimed(struct writer *writer, bool is_last)
{
	const struct kc_profile *profile = writer->profile;
	struct kc_bookmark *done = writer->done;

	if (done->samples == profile->samples && !is_last)
		return;
	for (size_t id = 0; id < done->costs.count; id++) {
		struct kc_cost cost = profile->totals.items[id].cost;
		struct kc_cost *written = &done->costs.items[id];

		if (cost.samples != written->samples ||
		    cost.weight != written->weight)
			add_row(writer, id, cost.samples - written->samples,
				cost.weight - written->weight);
		*written = cost;
	}
	done->samples = profile->samples;
	end_section(writer, KCR_TOTALS);
}

void kc_kcr_add_header(struct kc_buffer *out)
{
	struct kcr_header header = { .major = KCR_MAJOR, .minor = KCR_MINOR };

	memcpy(header.magic, KCR_MAGIC, sizeof(header.magic));
	kc_buffer_add(out, &header, sizeof(header));
}

u32 kc_kcr_checksum(const u8 *chunk, size_t body_size)
{
	size_t skipped = offsetof(struct kcr_chunk, type);

	return crc32_z(0, chunk + skipped,
		       sizeof(struct kcr_chunk) - skipped + body_size);
}

void kc_kcr_add_chunk(struct kc_buffer *out, u32 type,
		      const struct kc_buffer *sections)
{
	struct kcr_chunk header = { .type = type,
				    .plain_size = sections->size };
	uLongf size = compressBound(sections->size);
	u8 *start = kc_buffer_extend(out, sizeof(header) + size);

	if (compress(start + sizeof(header), &size, sections->bytes,
		     sections->size) != Z_OK)
		kc_out_of_memory();
	header.size = size;
	memcpy(start, &header, sizeof(header));
	header.checksum = kc_kcr_checksum(start, size);
	memcpy(start, &header, sizeof(header));
	out->size = start + sizeof(header) + size - out->bytes;
}

static void append(struct kc_sink *out, const struct kc_profile *profile,
		   struct kc_bookmark **bookmark, bool is_last)
{
	struct writer writer = { .profile = profile };
	bool more;

	if (!*bookmark) {
		*bookmark = kc_new(struct kc_bookmark);
		kc_kcr_add_header(&out->buffer);
	}
	writer.done = *bookmark;
	add_tables(&writer);
	add_state(&writer);
	do {
		more = add_samples(&writer);
		if (!more)
			add_untimed(&writer, is_last);
		kc_kcr_add_chunk(&out->buffer,
				 is_last && !more ? KCR_CHUNK_LAST :
						    KCR_CHUNK_DATA,
				 &writer.chunk);
		kc_buffer_free(&writer.chunk);
		kc_sink_drain(out);
	} while (more);
}

static void free_bookmark(struct kc_bookmark *bookmark)
{
	kc_vec_free(&bookmark->costs);
	free(bookmark);
}

static void write_kcr(struct kc_sink *out, const struct kc_profile *profile,
		      const struct kc_write_options *options)
{
	struct kc_bookmark *bookmark = NULL;

	append(out, profile, &bookmark, true);
	free_bookmark(bookmark);
}

const struct kc_format kc_format_kcr = {
	.name = "kcr",
	.suffixes = { ".kcr" },
	.flags = KC_NEEDS_TIMELINE | KC_NEEDS_LINES | KC_BINARY,
	.write = write_kcr,
	.append = append,
	.free_bookmark = free_bookmark,
	.sniff = kc_kcr_sniff,
	.read = kc_kcr_read,
};
