// SPDX-License-Identifier: GPL-2.0-only
/*
 * Encodes the rows of a profile's tables for a .kcr recording. A recording is a
 * series of self-contained chunks, each with its own tables and its own row
 * numbers; see kcr.h.
 */
#include "format/kcr/chunk.h"

#include "format/varint.h"

static u32 add_cells(struct kcr_table *table, const u64 *cells, size_t count)
{
	for (size_t i = 0; i < count; i++)
		kc_add_varint(&table->columns[i], cells[i]);
	table->new_rows++;
	return ++table->rows;
}

/* Adds a row to the table @section, and gives its number, counted from 1. */
#define add_row(chunk, section, ...)                         \
	({                                                   \
		const u64 _cells[] = { __VA_ARGS__ };        \
                                                             \
		add_cells(&(chunk)->tables[section], _cells, \
			  ARRAY_SIZE(_cells));               \
	})

static u64 difference(struct kcr_chunk *chunk, enum kcr_section section,
		      u64 value)
{
	u64 previous = chunk->tables[section].previous;

	chunk->tables[section].previous = value;
	return kc_zigzag(value - previous);
}

/*
 * Returns a pointer to the chunk's row number for the profile's @id. The row
 * number is 0 if there is no row yet. The pointer is valid until a call for a
 * higher id of the same @section.
 */
static u32 *row_of(struct kcr_chunk *chunk, enum kcr_section section, u32 id)
{
	struct kcr_table *table = &chunk->tables[section];

	kc_vec_pad(&table->row_of, id + 1);
	return &table->row_of.items[id];
}

static u32 string_row(struct kcr_chunk *chunk, u32 id)
{
	const char *text = kc_string(chunk->profile, id);
	u32 *row = row_of(chunk, KCR_STRINGS, id);

	if (id && !*row) {
		*row = add_row(chunk, KCR_STRINGS, strlen(text));
		kc_buffer_add_text(&chunk->tables[KCR_STRINGS].columns[1],
				   text);
	}
	return *row;
}

static u32 binary_row(struct kcr_chunk *chunk, u32 id)
{
	const struct kc_profile_binary *binary =
		&chunk->profile->binaries.items[id];
	u32 *row = row_of(chunk, KCR_BINARIES, id);

	if (id && !*row)
		*row = add_row(chunk, KCR_BINARIES,
			       string_row(chunk, binary->path),
			       string_row(chunk, binary->build_id),
			       binary->has_shift, kc_zigzag(binary->shift));
	return *row;
}

static u32 function_row(struct kcr_chunk *chunk, u32 id)
{
	const struct kc_function *function =
		&chunk->profile->functions.items[id];
	u32 *row = row_of(chunk, KCR_FUNCTIONS, id);

	if (id && !*row)
		*row = add_row(chunk, KCR_FUNCTIONS,
			       difference(chunk, KCR_FUNCTIONS,
					  string_row(chunk, function->name)),
			       string_row(chunk, function->file));
	return *row;
}

static u32 frame_row(struct kcr_chunk *chunk, u32 id)
{
	const struct kc_frame *frame = &chunk->profile->frames.items[id];
	u32 *row = row_of(chunk, KCR_FRAMES, id);

	if (id && !*row)
		*row = add_row(chunk, KCR_FRAMES, frame->kind,
			       difference(chunk, KCR_FRAMES,
					  function_row(chunk, frame->function)),
			       frame->line, binary_row(chunk, frame->binary),
			       frame->address, frame->language);
	return *row;
}

static u32 thread_row(struct kcr_chunk *chunk, u32 id)
{
	const struct kc_profile_thread *thread =
		&chunk->profile->threads.items[id];
	u32 *row = row_of(chunk, KCR_THREADS, id);

	if (id && !*row)
		*row = add_row(chunk, KCR_THREADS, thread->pid, thread->tid,
			       string_row(chunk, thread->name),
			       string_row(chunk, thread->process));
	return *row;
}

/*
 * Returns the chunk's row for a stack, adding it and its callers as needed. A
 * stack's parent is stored as the number of rows back to it, which is usually
 * 1.
 */
static u32 stack_row(struct kcr_chunk *chunk, u32 id)
{
	const struct kc_stack *stacks = chunk->profile->stacks.items;
	const struct kcr_table *table = &chunk->tables[KCR_STACKS];
	u32 row;

	for (; id && !*row_of(chunk, KCR_STACKS, id); id = stacks[id].parent)
		*kc_vec_add(&chunk->stack_path) = id;
	row = *row_of(chunk, KCR_STACKS, id);
	while (chunk->stack_path.count) {
		id = chunk->stack_path.items[--chunk->stack_path.count];
		row = add_row(chunk, KCR_STACKS, table->rows + 1 - row,
			      difference(chunk, KCR_STACKS,
					 frame_row(chunk, stacks[id].frame)));
		*row_of(chunk, KCR_STACKS, id) = row;
	}
	return row;
}

static u64 value_cell(struct kcr_chunk *chunk,
		      const struct kc_profile_attribute *attribute)
{
	switch (attribute->type) {
	case KC_VALUE_STRING:
		return string_row(chunk, attribute->value);
	case KC_VALUE_THREAD:
		return thread_row(chunk, attribute->value);
	case KC_VALUE_STACK:
		return stack_row(chunk, attribute->value);
	default:
		return attribute->value;
	}
}

static u32 attributes_row(struct kcr_chunk *chunk, u32 id)
{
	const struct kc_profile_attribute *sets =
		chunk->profile->attributes.items;
	u32 row;

	for (; id && !*row_of(chunk, KCR_ATTRIBUTES, id); id = sets[id].rest)
		*kc_vec_add(&chunk->attribute_path) = id;
	row = *row_of(chunk, KCR_ATTRIBUTES, id);
	while (chunk->attribute_path.count) {
		id = chunk->attribute_path.items[--chunk->attribute_path.count];
		row = add_row(chunk, KCR_ATTRIBUTES, row,
			      string_row(chunk, sets[id].key), sets[id].type,
			      value_cell(chunk, &sets[id]));
		*row_of(chunk, KCR_ATTRIBUTES, id) = row;
	}
	return row;
}

/*
 * The profile's totals sum its samples by key: event, thread, stack and
 * attributes. Returns the chunk's row for the key of the total at index @total.
 * The rows of KCR_SAMPLE_KEYS count from 0, whereas those of most tables count
 * from 1.
 */
static u32 sample_key_row(struct kcr_chunk *chunk, u32 total)
{
	const struct kc_sample_key *key =
		&chunk->profile->totals.items[total].key;
	u32 *row = row_of(chunk, KCR_SAMPLE_KEYS, total);

	if (!*row)
		*row = add_row(chunk, KCR_SAMPLE_KEYS, key->event,
			       thread_row(chunk, key->thread),
			       difference(chunk, KCR_SAMPLE_KEYS,
					  stack_row(chunk, key->stack)),
			       attributes_row(chunk, key->attributes));
	return *row - 1;
}

void kc_kcr_add_state(struct kcr_chunk *chunk, u64 timeline_overflow)
{
	const struct kc_profile *profile = chunk->profile;
	const struct kc_meta *meta = &profile->meta;

	for (u32 id = chunk->tables[KCR_EVENTS].rows;
	     id < profile->events.count; id++) {
		const struct kc_profile_event *event =
			&profile->events.items[id];

		add_row(chunk, KCR_EVENTS, string_row(chunk, event->name),
			event->unit, event->tally, event->period,
			event->uncounted);
	}
	for (u32 id = chunk->tables[KCR_NOTES].rows + 1;
	     id < profile->notes.count; id++)
		add_row(chunk, KCR_NOTES,
			string_row(chunk, profile->notes.items[id].text),
			string_row(chunk, profile->notes.items[id].remedy));
	add_row(chunk, KCR_META, string_row(chunk, meta->host),
		string_row(chunk, meta->kernel),
		string_row(chunk, meta->command),
		string_row(chunk, meta->target),
		string_row(chunk, meta->source), meta->start_epoch,
		meta->start_clock, meta->duration, timeline_overflow);
}

void kc_kcr_add_loss(struct kcr_chunk *chunk, u32 event, struct kc_cost lost)
{
	add_row(chunk, KCR_LOSSES, event, lost.samples, lost.weight);
}

void kc_kcr_add_count(struct kcr_chunk *chunk, const struct kc_count *count,
		      u64 more)
{
	add_row(chunk, KCR_COUNTS, count->event,
		string_row(chunk, count->subject),
		string_row(chunk, count->measure), more);
}

void kc_kcr_add_sample(struct kcr_chunk *chunk,
		       const struct kc_timeline_sample *timed)
{
	const struct kc_profile *profile = chunk->profile;
	u32 event = profile->totals.items[timed->total].key.event;

	add_row(chunk, KCR_SAMPLES, sample_key_row(chunk, timed->total),
		difference(chunk, KCR_SAMPLES, timed->time), timed->duration,
		kc_zigzag(timed->weight - profile->events.items[event].period),
		(u32)(timed->cpu + 1));
}

void kc_kcr_add_total(struct kcr_chunk *chunk, u32 total, struct kc_cost cost)
{
	add_row(chunk, KCR_TOTALS, sample_key_row(chunk, total), cost.samples,
		cost.weight);
}

/*
 * Records that the thread in the profile's row @id now has the name in row
 * @now, unless the chunk has that record already.
 */
static void add_rename(struct kcr_chunk *chunk, u32 id, u32 now)
{
	bool alternates = kc_thread_alternates(chunk->profile, id);
	u32 stated = 2 * now + alternates;

	if (*row_of(chunk, KCR_RENAMES, id) == stated)
		return;
	*row_of(chunk, KCR_RENAMES, id) = stated;
	add_row(chunk, KCR_RENAMES, thread_row(chunk, id),
		thread_row(chunk, now), alternates);
}

/*
 * Records the renames of the chunk's threads. A renamed thread has one row for
 * each of its names. The oldest row is always included, since a reader needs it
 * to link the thread's rows across chunks.
 */
static void add_renames(struct kcr_chunk *chunk)
{
	const struct kc_profile *profile = chunk->profile;

	for (u32 id = 1; id < chunk->tables[KCR_THREADS].row_of.count; id++) {
		u32 oldest = kc_oldest_thread(profile, id);
		u32 now = profile->threads.items[oldest].current;

		if (!now || !*row_of(chunk, KCR_THREADS, id))
			continue;
		add_rename(chunk, oldest, now);
		if (!*row_of(chunk, KCR_RENAMES, id))
			add_rename(chunk, id, now);
	}
}

static void take_rows(struct kcr_table *table, struct kc_buffer *body)
{
	kc_add_varint(body, table->new_rows);
	table->new_rows = 0;
	table->previous = 0;
	for (size_t i = 0; i < KCR_MAX_COLUMNS && table->columns[i].size; i++) {
		kc_add_counted(body, table->columns[i].bytes,
			       table->columns[i].size);
		kc_buffer_free(&table->columns[i]);
	}
}

void kc_kcr_take_sections(struct kcr_chunk *chunk, struct kc_buffer *sections)
{
	add_renames(chunk);
	for (int section = 0; section < KCR_SECTIONS; section++) {
		KC_BUFFER(body);

		if (!chunk->tables[section].new_rows)
			continue;
		take_rows(&chunk->tables[section], &body);
		kc_add_varint(sections, section);
		kc_add_counted(sections, body.bytes, body.size);
	}
}

void kc_kcr_chunk_free(struct kcr_chunk *chunk)
{
	for (int section = 0; section < KCR_SECTIONS; section++)
		kc_vec_free(&chunk->tables[section].row_of);
	kc_vec_free(&chunk->stack_path);
	kc_vec_free(&chunk->attribute_path);
	*chunk = (struct kcr_chunk){};
}
