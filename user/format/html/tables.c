// SPDX-License-Identifier: GPL-2.0-only
/*
 * Converts profiles to the tables that the HTML page's script reads; see
 * tables.h. TOTALS has the sums of samples by event, thread, stack and
 * attributes, and TIMELINE has single samples with their times.
 */
#include "format/html/tables.h"

#include "base/clock.h"
#include "format/html/column.h"
#include "format/html/text.h"
#include "format/string_table.h"
#include "format/varint.h"
#include "profile/attributes.h"
#include "profile/loss.h"
#include "profile/sprint.h"

#define MAX_COLUMNS 8
#define NO_ROW UINT32_MAX

enum table_id {
	FRAMES,
	STACKS,
	THREADS,
	ATTRIBUTES,
	TOTALS,
	TIMELINE,
	TABLES
};

static const struct {
	const char *name;
	const char *columns[MAX_COLUMNS];
} schemas[TABLES] = {
	[FRAMES] = { "frames", { "name", "kind", "file", "line", "binary" } },
	/*
	 * "distance" is the number of rows back to the parent, or 0 if the
	 * parent is the root.
	 */
	[STACKS] = { "stacks", { "distance", "frame" } },
	[THREADS] = { "threads", { "pid", "tid", "name", "pool", "process" } },
	/*
	 * A set of attributes is a list, linked by "rest" and ended by a row
	 * without a key. The value is in "text" or in "stack".
	 */
	[ATTRIBUTES] = { "attributes", { "key", "text", "stack", "rest" } },
	/*
	 * "stack" is a delta from the previous row. "samples" and "weight"
	 * leave out the samples that are in the timeline.
	 */
	[TOTALS] = { "totals",
		     { "source", "event", "thread", "stack", "attributes",
		       "samples", "weight", "lost" } },
	/*
	 * The rows are in order of thread, and then of their ends. Times are in
	 * microseconds. "length" is how long the sample lasts, and its weight
	 * is spread over that period. Of a short wait that stands for others,
	 * "padding" is the part of "length" that precedes the wait itself.
	 *
	 * Two columns are zigzag-encoded differences, which are nearly 0 in a
	 * recording of waits. "time", the sample's start, is relative to the
	 * previous row's end. "weight" is relative to the length in ns, unless
	 * that is 0.
	 *
	 * "cause" is 0 if unknown. Otherwise it is twice the cause's position
	 * in "causes", counted from 1, plus 1 if it is in another thread.
	 */
	[TIMELINE] = { "timeline",
		       { "time", "total", "weight", "length", "padding",
			 "cause" } },
};

struct tables {
	struct kc_buffer columns[TABLES][MAX_COLUMNS];
	u64 rows[TABLES];
	struct kc_string_table names;
	const struct kc_html_reports *reports;
	KC_VEC(const char *) causes;

	/* The profile being added, and where its rows begin. */
	const struct kc_profile *profile;
	u64 base[TABLES];
	u64 last_stack; /* the stack in the latest row of TOTALS */
	u64 end;	/* the timeline's end, in microseconds */
};

static void add_values(struct tables *tables, enum table_id id,
		       const u64 values[MAX_COLUMNS])
{
	for (int i = 0; i < MAX_COLUMNS && schemas[id].columns[i]; i++)
		kc_add_varint(&tables->columns[id][i], values[i]);
	tables->rows[id]++;
}

#define add_row(tables, id, ...) \
	add_values(tables, id, (const u64[MAX_COLUMNS]){ __VA_ARGS__ })

/*
 * Adds the frames of the profile. Its frame 0, which its stack 0 refers to,
 * stands for the lack of a stack, and so is named "[no stack]".
 */
static void add_frames(struct tables *tables)
{
	const struct kc_profile *profile = tables->profile;

	add_row(tables, FRAMES, kc_table_add(&tables->names, "[no stack]"),
		KC_FRAME_MARKER);
	for (u32 id = 1; id < profile->frames.count; id++) {
		const struct kc_frame *frame = &profile->frames.items[id];
		u32 file = profile->functions.items[frame->function].file;
		u32 path = profile->binaries.items[frame->binary].path;

		kc_sprint_frame(&tables->names.text, profile, frame, false);
		add_row(tables, FRAMES, kc_table_take(&tables->names),
			frame->kind,
			kc_table_copy(&tables->names, profile, file),
			frame->line,
			kc_table_copy(&tables->names, profile, path));
	}
}

static void add_stacks(struct tables *tables)
{
	for (u32 id = 0; id < tables->profile->stacks.count; id++) {
		struct kc_stack stack = tables->profile->stacks.items[id];

		add_row(tables, STACKS, stack.parent ? id - stack.parent : 0,
			tables->base[FRAMES] + stack.frame);
	}
}

static void add_threads(struct tables *tables)
{
	const struct kc_profile *profile = tables->profile;

	for (u32 id = 0; id < profile->threads.count; id++) {
		const struct kc_profile_thread *thread =
			kc_thread_row(profile, id);
		u32 name =
			profile->threads.items[kc_current_thread(profile, id)]
				.name;

		kc_sprint_pool(&tables->names.text,
			       kc_string(profile, thread->name));
		add_row(tables, THREADS, thread->pid, thread->tid,
			kc_table_copy(&tables->names, profile, name),
			kc_table_take(&tables->names),
			kc_table_copy(&tables->names, profile,
				      thread->process));
	}
}

static void add_attributes(struct tables *tables)
{
	const struct kc_profile *profile = tables->profile;

	kc_vec_for_each(attribute, &profile->attributes) {
		u64 stack = 0;

		if (attribute->type == KC_VALUE_STACK)
			stack = tables->base[STACKS] + attribute->value;
		else
			kc_sprint_value(&tables->names.text, profile,
					attribute);
		add_row(tables, ATTRIBUTES,
			kc_table_copy(&tables->names, profile, attribute->key),
			kc_table_take(&tables->names), stack,
			tables->base[ATTRIBUTES] + attribute->rest);
	}
}

static int by_stack(const void *a, const void *b, void *context)
{
	const struct kc_total *totals = context;
	const u32 *left = a, *right = b;

	return kc_compare(totals[*left].key.stack, totals[*right].key.stack) ?:
		       kc_compare(*left, *right);
}

/*
 * Returns the ids of the totals in order of stack. That keeps the stack deltas
 * small, and makes the viewer's memory accesses sequential.
 */
static u32 *sort_totals(const struct kc_profile *profile)
{
	u32 *order = kc_calloc(profile->totals.count + 1, sizeof(u32));

	for (u32 id = 0; id < profile->totals.count; id++)
		order[id] = id;
	qsort_r(order, profile->totals.count, sizeof(u32), by_stack,
		profile->totals.items);
	return order;
}

/* Adds @total to TOTALS, and returns the index of the new row. */
static u32 add_total(struct tables *tables, u32 source, u32 event,
		     const struct kc_total *total, bool is_lost)
{
	u64 stack = tables->base[STACKS] + total->key.stack;
	u32 thread = kc_pool_thread(tables->profile, total->key.thread);

	add_row(tables, TOTALS, source, event, tables->base[THREADS] + thread,
		stack - tables->last_stack,
		tables->base[ATTRIBUTES] + total->key.attributes,
		total->cost.samples, total->cost.weight, is_lost);
	tables->last_stack = stack;
	return tables->rows[TOTALS] - 1;
}

/* By event id: the event's position in the page, from 1, or else 0. */
static u32 *event_positions(const struct kc_html_source *source)
{
	u32 *positions =
		kc_calloc(source->profile->events.count + 1, sizeof(u32));

	for (size_t i = 0; i < source->events.count; i++)
		positions[source->events.items[i]] = i + 1;
	return positions;
}

/*
 * Adds the totals of one of the two profiles in a diff, for the compared events
 * only.
 */
static void add_side(struct tables *tables, u32 side,
		     const struct kc_html_source *source)
{
	const struct kc_profile *profile = tables->profile;
	u32 *order __autofree = sort_totals(profile);
	bool *lost __autofree = kc_lost_totals(profile);
	u32 *positions __autofree = event_positions(source);

	for (size_t i = 0; i < profile->totals.count; i++) {
		const struct kc_total *total = &profile->totals.items[order[i]];
		u32 position = positions[total->key.event];

		if (position)
			add_total(tables, side, position - 1, total,
				  lost[order[i]]);
	}
}

struct stretch {
	u64 from, to; /* ns since the profile's start */
};

/*
 * Returns the time range that a sample covers in the viewer. The range ends
 * when the sample does, and is empty except in two cases: a wait (a sample with
 * a duration), and a sample in the state KC_STATE_ON_CPU. For those two, the
 * range is at least as long as the weight, the time that the sample stands for.
 * An on-CPU sample stands for the CPU time since the previous sample. A short
 * wait stands for itself and for other short waits that were not recorded.
 */
static struct stretch stretch_of(const struct kc_profile *profile,
				 const struct kc_timeline_sample *timed)
{
	u32 set = profile->totals.items[timed->total].key.attributes;
	u64 start = profile->meta.start_clock, length = 0;
	u64 to =
		max(kc_add_capped(timed->time, timed->duration), start) - start;

	if (timed->duration ||
	    (set && !strcmp(kc_attribute_text(profile, set, KC_STATE),
			    KC_STATE_ON_CPU)))
		length = max(timed->duration, timed->weight);
	return (struct stretch){ to - min(length, to), to };
}

/* The value of the column "cause" for sample @index of the timeline. */
static u64 encode_cause(struct tables *tables, size_t index)
{
	const struct kc_html_reports *reports = tables->reports;
	const char *name = reports->causes ? reports->causes[index] : NULL;
	size_t at = 0;

	if (!name)
		return 0;
	while (at < tables->causes.count &&
	       strcmp(tables->causes.items[at], name) != 0)
		at++;
	if (at == tables->causes.count)
		*kc_vec_add(&tables->causes) = name;
	return 2 * (at + 1) + reports->are_behind[index];
}

struct place {
	u64 end;
	u32 thread, index;
};

static int by_thread_and_end(const void *a, const void *b)
{
	const struct place *left = a, *right = b;

	return kc_compare(left->thread, right->thread)	 ?:
		       kc_compare(left->end, right->end) ?:
		       kc_compare(left->index, right->index);
}

/* Returns the timeline's samples in the order of the table TIMELINE. */
static struct place *sort_timeline(const struct kc_profile *profile)
{
	size_t count = profile->timeline.count;
	struct place *places = kc_calloc(count + 1, sizeof(*places));

	for (size_t i = 0; i < count; i++) {
		const struct kc_timeline_sample *timed =
			&profile->timeline.items[i];
		u32 thread = profile->totals.items[timed->total].key.thread;

		places[i] = (struct place){
			.end = kc_add_capped(timed->time, timed->duration),
			.thread = kc_current_thread(profile, thread),
			.index = i,
		};
	}
	qsort(places, count, sizeof(*places), by_thread_and_end);
	return places;
}

/* @rows has the row in TOTALS of each of the profile's totals, or NO_ROW. */
static void add_timeline(struct tables *tables, const u32 *rows)
{
	const struct kc_profile *profile = tables->profile;
	struct place *places __autofree = sort_timeline(profile);
	u64 last = 0;

	for (size_t i = 0; i < profile->timeline.count; i++) {
		const struct kc_timeline_sample *timed =
			&profile->timeline.items[places[i].index];
		struct stretch stretch = stretch_of(profile, timed);
		u64 time = stretch.from / NSEC_PER_USEC;
		u64 length = stretch.to / NSEC_PER_USEC - time;
		u64 weight = timed->weight, padding = 0;

		if (rows[timed->total] == NO_ROW)
			continue;
		if (length)
			weight = kc_zigzag(weight - length * NSEC_PER_USEC);
		if (timed->duration && timed->weight > timed->duration)
			padding = length -
				  min(length, timed->duration / NSEC_PER_USEC);
		add_row(tables, TIMELINE, kc_zigzag(time - last),
			rows[timed->total], weight, length, padding,
			encode_cause(tables, places[i].index));
		last = time + length;
		tables->end = max(tables->end, time + (length ?: 1));
	}
}

static void add_samples(struct tables *tables,
			const struct kc_html_source *source)
{
	const struct kc_profile *profile = tables->profile;
	struct kc_total *rest __autofree = kc_untimed_totals(profile);
	u32 *order __autofree = sort_totals(profile);
	u32 *rows __autofree =
		kc_calloc(profile->totals.count + 1, sizeof(u32));
	bool *lost __autofree = kc_lost_totals(profile);
	u32 *positions __autofree = event_positions(source);

	for (size_t i = 0; i < profile->totals.count; i++) {
		const struct kc_total *total = &rest[order[i]];
		u32 position = positions[total->key.event];

		rows[order[i]] = NO_ROW;
		if (position)
			rows[order[i]] = add_total(tables, 0, position - 1,
						   total, lost[order[i]]);
	}
	add_timeline(tables, rows);
}

static void begin_profile(struct tables *tables,
			  const struct kc_profile *profile)
{
	tables->profile = profile;
	memcpy(tables->base, tables->rows, sizeof(tables->base));
	add_frames(tables);
	add_stacks(tables);
	add_threads(tables);
	add_attributes(tables);
}

static void write_tables(struct kc_buffer *out, struct kc_buffer *planes,
			 const struct tables *tables)
{
	kc_buffer_add_text(out, "\"strings\":[\"\"");
	kc_vec_for_each(text, &tables->names.strings.texts) {
		kc_buffer_add_text(out, ",\n");
		kc_html_add_string(out, *text);
	}
	kc_buffer_add_text(out, "],\n\"causes\":[\"\"");
	kc_vec_for_each(name, &tables->causes) {
		kc_buffer_add_byte(out, ',');
		kc_html_add_string(out, *name);
	}
	kc_buffer_printf(out, "],\n\"end\":%llu,\"tables\":{", tables->end);
	for (int id = 0; id < TABLES; id++) {
		const char *const *names = schemas[id].columns;

		kc_buffer_printf(out, "%s\"%s\":{\"count\":%llu,\"columns\":{",
				 id ? ",\n" : "", schemas[id].name,
				 tables->rows[id]);
		for (int i = 0; i < MAX_COLUMNS && names[i]; i++) {
			kc_buffer_printf(out, "%s\"%s\":", i ? "," : "",
					 names[i]);
			kc_html_add_column(out, planes, &tables->columns[id][i],
					   tables->rows[id]);
		}
		kc_buffer_add_text(out, "}}");
	}
	kc_buffer_add_byte(out, '}');
}

static void free_tables(struct tables *tables)
{
	for (int id = 0; id < TABLES; id++)
		for (int i = 0; i < MAX_COLUMNS; i++)
			kc_buffer_free(&tables->columns[id][i]);
	kc_table_free(&tables->names);
	kc_vec_free(&tables->causes);
}

void kc_html_add_tables(struct kc_buffer *out, struct kc_buffer *planes,
			const struct kc_html_source *sources, size_t count,
			const struct kc_html_reports *reports)
{
	struct tables tables __cleanup(free_tables) = { .reports = reports };

	add_row(&tables, FRAMES, kc_table_add(&tables.names, "all"),
		KC_FRAME_MARKER);
	add_row(&tables, STACKS, 0);
	for (size_t i = 0; i < count; i++) {
		begin_profile(&tables, sources[i].profile);
		if (count == 1)
			add_samples(&tables, &sources[i]);
		else
			add_side(&tables, i, &sources[i]);
	}
	write_tables(out, planes, &tables);
}
