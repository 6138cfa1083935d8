// SPDX-License-Identifier: GPL-2.0-only
/* Builds and writes the tables that the threads of a Firefox profile share. */
#include "format/firefox/tables.h"

#include <strings.h>

#include "base/quote.h"
#include "base/text.h"
#include "format/firefox/column.h"
#include "profile/attributes.h"
#include "profile/sprint.h"

#define RESOURCE_LIBRARY "1"

enum category {
	OTHER,
	GAP,
	NATIVE,
	KERNEL,
	JAVA,
	PYTHON,
	JAVASCRIPT,
	GENERATED,
	RUNNABLE,
	THROTTLED,
	UNINTERRUPTIBLE,
	SLEEPING,
	PARKED,
	CATEGORIES
};

/*
 * The reader has a fixed set of colours. It takes the first grey category for
 * the default, and leaves the one called "Idle" out of its graphs. The names
 * from RUNNABLE on are the values of KC_STATE, but for their capitals.
 */
static const struct {
	const char *name, *colour;
} categories[CATEGORIES] = {
	[OTHER] = { "Other", "grey" },
	[GAP] = { "Idle", "transparent" },
	[NATIVE] = { "Native", "yellow" },
	[KERNEL] = { "Kernel", "orange" },
	[JAVA] = { "Java", "green" },
	[PYTHON] = { "Python", "green" },
	[JAVASCRIPT] = { "JavaScript", "green" },
	[GENERATED] = { "JIT", "green" },
	[RUNNABLE] = { "Runnable", "magenta" },
	[THROTTLED] = { "Throttled", "purple" },
	[UNINTERRUPTIBLE] = { "Uninterruptible", "red" },
	[SLEEPING] = { "Sleeping", "lightblue" },
	[PARKED] = { "Parked", "darkgrey" },
};

/* The subcategories of JAVA to GENERATED, in the order of their frame kinds. */
#define TIERS ",\"Compiled\",\"Baseline\",\"Interpreted\",\"Inlined\""

static enum category category_of(const struct kc_frame *frame)
{
	if (frame->kind == KC_FRAME_MARKER)
		return OTHER;
	if (!kc_kind_is_managed(frame->kind))
		return kc_kind_is_kernel(frame->kind) ? KERNEL : NATIVE;
	switch (frame->language) {
	case KC_LANGUAGE_JAVA:
		return JAVA;
	case KC_LANGUAGE_PYTHON:
		return PYTHON;
	case KC_LANGUAGE_JAVASCRIPT:
		return JAVASCRIPT;
	default:
		return GENERATED;
	}
}

u32 kc_firefox_state(const struct kc_profile *profile, u32 set)
{
	const char *state = kc_attribute_text(profile, set, KC_STATE);

	for (u32 id = RUNNABLE; id < CATEGORIES; id++)
		if (!strcasecmp(state, categories[id].name))
			return id;
	return OTHER;
}

static u32 intern_function(struct kc_firefox_tables *tables,
			   struct kc_firefox_function function)
{
	return kc_intern_row_by(&tables->functions, function,
				offsetof(struct kc_firefox_function, source));
}

static u32 function_of(struct kc_firefox_tables *tables,
		       const struct kc_frame *frame)
{
	const struct kc_profile *profile = tables->profile;
	const struct kc_profile_binary *binary =
		&profile->binaries.items[frame->binary];
	struct kc_firefox_library library = { binary->path, binary->build_id };
	u32 file = kc_table_add(&tables->strings,
				kc_function_file(profile, frame));
	struct kc_firefox_function function = {
		.library = library.path ?
				   kc_intern_row(&tables->libraries, library) :
				   KC_NO_ROW,
		.is_managed = kc_kind_is_managed(frame->kind),
		.source = file ? kc_intern_row(&tables->sources, file) :
				 KC_NO_ROW,
	};

	/* Of a native function's frames, only some may know its source file. */
	if (function.is_managed)
		function.own_source = function.source;
	kc_sprint_frame(&tables->strings.text, profile, frame, false);
	function.name = kc_table_take(&tables->strings);
	return intern_function(tables, function);
}

static u32 frame_row(struct kc_firefox_tables *tables, u32 id)
{
	const struct kc_frame *frame = &tables->profile->frames.items[id];
	struct kc_firefox_frame row = { .line = frame->line };

	if (!tables->known_frames.items[id]) {
		row.function = function_of(tables, frame);
		row.category = category_of(frame);
		if (kc_kind_is_managed(frame->kind))
			row.subcategory = frame->kind - KC_FRAME_JIT + 1;
		tables->known_frames.items[id] =
			kc_intern_row(&tables->frames, row) + 1;
	}
	return tables->known_frames.items[id] - 1;
}

static u32 push(struct kc_firefox_tables *tables, u32 prefix, u32 frame)
{
	struct kc_firefox_stack stack = { prefix, frame };

	return kc_intern_row(&tables->stacks, stack);
}

/* Returns a stack of one frame, which is a label and not code. */
static u32 placeholder(struct kc_firefox_tables *tables, const char *name,
		       enum category category)
{
	struct kc_firefox_function function = {
		.name = kc_table_add(&tables->strings, name),
		.library = KC_NO_ROW,
		.source = KC_NO_ROW,
	};
	struct kc_firefox_frame frame = {
		.function = intern_function(tables, function),
		.category = category,
	};

	return push(tables, KC_NO_ROW, kc_intern_row(&tables->frames, frame));
}

u32 kc_firefox_gap(struct kc_firefox_tables *tables)
{
	return placeholder(tables, "[no samples]", GAP);
}

/* Returns the row for the profile's stack @id, or KC_NO_ROW if that is 0. */
static u32 stack_row(struct kc_firefox_tables *tables, u32 id)
{
	const struct kc_stack *stacks = tables->profile->stacks.items;
	u32 *known = tables->known_stacks.items;

	for (; id && !known[id]; id = stacks[id].parent)
		*kc_vec_add(&tables->path) = id;
	while (tables->path.count) {
		id = tables->path.items[--tables->path.count];
		known[id] = push(tables, known[stacks[id].parent] - 1,
				 frame_row(tables, stacks[id].frame)) +
			    1;
	}
	return known[id] - 1;
}

u32 kc_firefox_stack(struct kc_firefox_tables *tables,
		     const struct kc_sample_key *key)
{
	const struct kc_profile *profile = tables->profile;
	const struct kc_stack *stack = &profile->stacks.items[key->stack];
	u32 state = kc_firefox_state(profile, key->attributes), row;
	struct kc_firefox_frame leaf;

	if (!key->stack)
		return placeholder(tables, "[no stack]", state);
	kc_vec_pad(&tables->known_stacks, profile->stacks.count);
	kc_vec_pad(&tables->known_frames, profile->frames.count);
	if (state == OTHER)
		return stack_row(tables, key->stack);
	row = frame_row(tables, stack->frame);
	leaf = tables->frames.items[row];
	leaf.category = state;
	leaf.subcategory = 0;
	row = kc_intern_row(&tables->frames, leaf);
	return push(tables, stack_row(tables, stack->parent), row);
}

void kc_firefox_write_categories(struct kc_sink *sink)
{
	kc_column_for_each(i, sink, "categories", CATEGORIES)
		kc_buffer_printf(
			&sink->buffer,
			"{\"name\":\"%s\",\"color\":\"%s\",\"subcategories\":[\"Other\"%s]}",
			categories[i].name, categories[i].colour,
			i >= JAVA && i <= GENERATED ? TIERS : "");
}

static void add_row(struct kc_buffer *out, u32 row, const char *none)
{
	if (row == KC_NO_ROW)
		kc_buffer_add_text(out, none);
	else
		kc_buffer_printf(out, "%u", row);
}

static void write_stacks(struct kc_sink *sink,
			 const struct kc_firefox_tables *tables)
{
	const struct kc_firefox_stack *stacks = tables->stacks.items;
	size_t count = tables->stacks.count;
	struct kc_buffer *out = &sink->buffer;

	kc_buffer_add_text(out, "\"stackTable\":{");
	kc_column_for_each(i, sink, "frame", count)
		kc_buffer_printf(out, "%u", stacks[i].frame);
	kc_column_for_each(i, sink, "prefix", count)
		add_row(out, stacks[i].prefix, "null");
	kc_columns_end(sink, count);
}

static void write_frames(struct kc_sink *sink,
			 const struct kc_firefox_tables *tables)
{
	const struct kc_firefox_frame *frames = tables->frames.items;
	size_t count = tables->frames.count;
	struct kc_buffer *out = &sink->buffer;

	kc_buffer_add_text(out, ",\"frameTable\":{");
	kc_column_for_each(i, sink, "func", count)
		kc_buffer_printf(out, "%u", frames[i].function);
	kc_column_for_each(i, sink, "line", count)
		add_row(out, frames[i].line ?: KC_NO_ROW, "null");
	kc_column_for_each(i, sink, "category", count)
		kc_buffer_printf(out, "%u", frames[i].category);
	kc_column_for_each(i, sink, "subcategory", count)
		kc_buffer_printf(out, "%u", frames[i].subcategory);
	kc_column_fill(sink, "address", count, "-1");
	kc_column_fill(sink, "inlineDepth", count, "0");
	kc_column_fill(sink, "nativeSymbol", count, "null");
	kc_column_fill(sink, "innerWindowID", count, "0");
	kc_column_fill(sink, "column", count, "null");
	kc_columns_end(sink, count);
}

static void write_functions(struct kc_sink *sink,
			    const struct kc_firefox_tables *tables)
{
	const struct kc_firefox_function *functions = tables->functions.items;
	size_t count = tables->functions.count;
	struct kc_buffer *out = &sink->buffer;

	kc_buffer_add_text(out, ",\"funcTable\":{");
	kc_column_for_each(i, sink, "name", count)
		kc_buffer_printf(out, "%u", functions[i].name);
	/* With this, the reader can hide native frames among Java's too. */
	kc_column_for_each(i, sink, "isJS", count)
		kc_buffer_add_text(out,
				   functions[i].is_managed ? "true" : "false");
	kc_column_for_each(i, sink, "resource", count)
		add_row(out, functions[i].library, "-1");
	kc_column_for_each(i, sink, "source", count)
		add_row(out, functions[i].source, "null");
	kc_column_fill(sink, "relevantForJS", count, "false");
	kc_column_fill(sink, "lineNumber", count, "null");
	kc_column_fill(sink, "columnNumber", count, "null");
	kc_columns_end(sink, count);

	kc_buffer_add_text(out, ",\"sources\":{");
	kc_column_for_each(i, sink, "filename", tables->sources.count)
		kc_buffer_printf(out, "%u", tables->sources.items[i]);
	kc_column_fill(sink, "uuid", tables->sources.count, "null");
	kc_columns_end(sink, tables->sources.count);
}

static const char *path_of(const struct kc_firefox_tables *tables,
			   size_t library)
{
	return kc_string(tables->profile,
			 tables->libraries.items[library].path);
}

static void add_library(struct kc_buffer *out,
			const struct kc_firefox_tables *tables, size_t library)
{
	const char *path = path_of(tables, library);
	const char *const members[][2] = {
		{ "name", kc_base_name(path) },
		{ "debugName", kc_base_name(path) },
		{ "path", path },
		{ "debugPath", path },
		{ "codeId",
		  kc_string(tables->profile,
			    tables->libraries.items[library].build_id) },
	};

	kc_buffer_add_text(out, "{\"arch\":\"\",\"breakpadId\":\"\"");
	for (size_t i = 0; i < ARRAY_SIZE(members); i++) {
		kc_buffer_printf(out, ",\"%s\":", members[i][0]);
		kc_quote_json(out, members[i][1]);
	}
	kc_buffer_add_byte(out, '}');
}

/* Functions refer to a library through a resource, which has the same row. */
static void write_resources(struct kc_sink *sink,
			    struct kc_firefox_tables *tables)
{
	size_t count = tables->libraries.count;
	struct kc_buffer *out = &sink->buffer;

	kc_buffer_add_text(out, ",\"resourceTable\":{");
	kc_column_for_each(i, sink, "lib", count)
		kc_buffer_printf(out, "%zu", i);
	kc_column_for_each(i, sink, "name", count)
		kc_buffer_printf(
			out, "%u",
			kc_table_add(&tables->strings,
				     kc_base_name(path_of(tables, i))));
	kc_column_fill(sink, "host", count, "null");
	kc_column_fill(sink, "type", count, RESOURCE_LIBRARY);
	kc_columns_end(sink, count);
}

void kc_firefox_write_tables(struct kc_sink *sink,
			     struct kc_firefox_tables *tables)
{
	const struct kc_strings *strings = &tables->strings.strings;
	struct kc_buffer *out = &sink->buffer;

	kc_column_for_each(i, sink, "libs", tables->libraries.count)
		add_library(out, tables, i);
	kc_buffer_add_text(out, "\"shared\":{");
	write_stacks(sink, tables);
	write_frames(sink, tables);
	write_functions(sink, tables);
	write_resources(sink, tables);
	kc_buffer_add_byte(out, ',');
	kc_column_for_each(i, sink, "stringArray", kc_strings_count(strings))
		kc_quote_json(out, kc_strings_get(strings, i));
	kc_buffer_add_text(
		out,
		"\"nativeSymbols\":{\"libIndex\":[],\"address\":[],\"name\":[],\"functionSize\":[],\"length\":0}}");
}

void kc_firefox_tables_free(struct kc_firefox_tables *tables)
{
	kc_table_free(&tables->strings);
	kc_rows_free(&tables->stacks);
	kc_rows_free(&tables->frames);
	kc_rows_free(&tables->functions);
	kc_rows_free(&tables->libraries);
	kc_rows_free(&tables->sources);
	kc_vec_free(&tables->known_stacks);
	kc_vec_free(&tables->known_frames);
	kc_vec_free(&tables->path);
}
