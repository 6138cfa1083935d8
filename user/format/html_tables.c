// SPDX-License-Identifier: GPL-2.0-only
#include "format/html_tables.h"

#include <zlib.h>

#include "base/clock.h"
#include "format/html_text.h"
#include "format/varint.h"
#include "profile/spell.h"

#define MAX_COLUMNS 7
/* Higher levels take several times as long, to save a few percent. */
#define DEFLATE_LEVEL 3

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
	/* The distance is back to the parent, or 0 if that is the root. */
	[STACKS] = { "stacks", { "distance", "frame" } },
	[THREADS] = { "threads", { "pid", "tid", "name", "pool", "process" } },
	/* A value is text or a stack. A row with no key ends a set. */
	[ATTRIBUTES] = { "attributes", { "key", "text", "stack", "rest" } },
	[TOTALS] = { "totals",
		     { "source", "event", "thread", "stack", "attributes",
		       "samples", "weight" } },
	/* The time is microseconds since the row before, in zigzag form. */
	[TIMELINE] = { "timeline", { "time", "total", "weight" } },
};

struct tables {
	struct kc_buffer columns[TABLES][MAX_COLUMNS];
	u64 rows[TABLES];
	struct kc_strings strings;

	/* The profile being added, and where its rows begin. */
	const struct kc_profile *profile;
	u64 base[TABLES];
	struct kc_buffer text;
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

static u32 text_id(struct tables *tables, const char *text)
{
	return kc_strings_intern(&tables->strings, text, strlen(text));
}

static u32 copy_string(struct tables *tables, u32 id)
{
	return text_id(tables, kc_string(tables->profile, id));
}

/* Interns what has been spelled into @tables->text, and empties that. */
static u32 take_text(struct tables *tables)
{
	u32 id = text_id(tables, kc_buffer_text(&tables->text));

	tables->text.size = 0;
	return id;
}

/* The profile's frame 0 and stack 0 stand for the lack of a stack. */
static void add_frames(struct tables *tables)
{
	const struct kc_profile *profile = tables->profile;

	add_row(tables, FRAMES, text_id(tables, "[no stack]"), KC_FRAME_MARKER);
	for (u32 id = 1; id < profile->frames.count; id++) {
		const struct kc_frame *frame = &profile->frames.items[id];
		u32 file = profile->functions.items[frame->function].file;
		u32 path = profile->binaries.items[frame->binary].path;

		kc_spell_frame(&tables->text, profile, frame, false);
		add_row(tables, FRAMES, take_text(tables), frame->kind,
			copy_string(tables, file), frame->line,
			copy_string(tables, path));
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
	kc_vec_for_each(thread, &tables->profile->threads) {
		kc_spell_pool(&tables->text,
			      kc_string(tables->profile, thread->name));
		add_row(tables, THREADS, thread->pid, thread->tid,
			copy_string(tables, thread->name), take_text(tables),
			copy_string(tables, thread->process));
	}
}

static void add_attributes(struct tables *tables)
{
	kc_vec_for_each(attribute, &tables->profile->attributes) {
		u64 stack = 0;

		if (attribute->type == KC_VALUE_STACK)
			stack = tables->base[STACKS] + attribute->value;
		else
			kc_spell_value(&tables->text, tables->profile,
				       attribute);
		add_row(tables, ATTRIBUTES, copy_string(tables, attribute->key),
			take_text(tables), stack,
			tables->base[ATTRIBUTES] + attribute->rest);
	}
}

static void add_total(struct tables *tables, u32 source, u32 event,
		      const struct kc_total *total)
{
	add_row(tables, TOTALS, source, event,
		tables->base[THREADS] + total->origin.thread,
		tables->base[STACKS] + total->origin.stack,
		tables->base[ATTRIBUTES] + total->origin.attributes,
		total->cost.samples, total->cost.weight);
}

static void add_timeline(struct tables *tables)
{
	u64 start = tables->profile->meta.start_clock, last = 0;

	kc_vec_for_each(moment, &tables->profile->timeline) {
		u64 time = (max(moment->time, start) - start) / NSEC_PER_USEC;

		add_row(tables, TIMELINE, kc_zigzag(time - last), moment->total,
			moment->weight);
		last = time;
	}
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

static void write_column(struct kc_buffer *out, const struct kc_buffer *column)
{
	uLongf size = compressBound(column->size);
	u8 *packed __autofree = kc_calloc(size, 1);

	if (compress2(packed, &size, column->bytes, column->size,
		      DEFLATE_LEVEL) != Z_OK)
		kc_out_of_memory();
	kc_html_add_base64(out, packed, size);
}

static void write_tables(struct kc_buffer *out, const struct tables *tables)
{
	kc_buffer_add_text(out, "\"strings\":[\"\"");
	kc_vec_for_each(text, &tables->strings.texts) {
		kc_buffer_add_text(out, ",\n");
		kc_html_add_string(out, *text);
	}
	kc_buffer_add_text(out, "],\n\"tables\":{");
	for (int id = 0; id < TABLES; id++) {
		const char *const *names = schemas[id].columns;

		kc_buffer_printf(out, "%s\"%s\":{\"count\":%llu,\"columns\":{",
				 id ? ",\n" : "", schemas[id].name,
				 tables->rows[id]);
		for (int i = 0; i < MAX_COLUMNS && names[i]; i++) {
			kc_buffer_printf(out, "%s\"%s\":\"", i ? "," : "",
					 names[i]);
			write_column(out, &tables->columns[id][i]);
			kc_buffer_add_byte(out, '"');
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
	kc_strings_free(&tables->strings);
	kc_buffer_free(&tables->text);
}

void kc_html_add_tables(struct kc_buffer *out,
			const struct kc_html_source *sources, size_t count)
{
	struct tables tables __cleanup(free_tables) = {};

	add_row(&tables, FRAMES, text_id(&tables, "all"), KC_FRAME_MARKER);
	add_row(&tables, STACKS, 0);
	for (size_t i = 0; i < count; i++) {
		begin_profile(&tables, sources[i].profile);
		kc_vec_for_each(total, &sources[i].profile->totals) {
			if (count == 1)
				add_total(&tables, i, total->origin.event,
					  total);
			else if (total->origin.event == sources[i].event)
				add_total(&tables, i, 0, total);
		}
		if (count == 1)
			add_timeline(&tables);
	}
	write_tables(out, &tables);
}
