// SPDX-License-Identifier: GPL-2.0-only
/*
 * Writes Java Flight Recorder files, of one chunk: header, metadata, events and
 * pools. Native and kernel frames follow async-profiler's conventions, which
 * other tools know. A key in a pool is the model's id plus one, since 0 is
 * null.
 */
#include "format/jfr.h"

#include <endian.h>
#include <errno.h>

#include "base/clock.h"
#include "base/text.h"
#include "format/dialect.h"
#include "format/format.h"
#include "profile/spell.h"

#define MAX_EXECUTION_SAMPLES 50000000
#define COMPRESSED_NUMBERS 1
#define MODIFIER_NATIVE 0x100
#define STATE_RUNNABLE 1

/* Big-endian. Offsets count from its start. */
struct header {
	char magic[4];
	u16 major, minor;
	u64 size, pools, metadata;
	u64 start_epoch, duration, start_ticks, ticks_per_second;
	u32 flags;
} __packed;

struct pool {
	struct kc_buffer entries;
	size_t count;
};

struct writer {
	const struct kc_profile *profile;
	struct kc_buffer *out, fields;
	struct pool pools[JFR_TYPES];
	struct kc_strings symbols, classes, methods;
	bool *stack_written;
	u32 *frame_methods;
	/* The event that becomes execution samples, which have no weight. */
	u32 execution_event;
	struct kc_rounder rounder;
	u64 last_tick;
};

static void add_numbers(struct kc_buffer *out, const u64 *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++)
		kc_jfr_add_number(out, numbers[i]);
}

#define add_fields(out, ...)                                    \
	do {                                                    \
		const u64 _fields[] = { __VA_ARGS__ };          \
                                                                \
		add_numbers(out, _fields, ARRAY_SIZE(_fields)); \
	} while (0)

/* Gives the buffer for the entry's fields. */
static struct kc_buffer *add_entry(struct writer *writer, enum jfr_type type,
				   u64 key)
{
	struct pool *pool = &writer->pools[type];

	pool->count++;
	kc_jfr_add_number(&pool->entries, key);
	return &pool->entries;
}

/* Sets @key, and gives true if @text is new to @table. */
static bool find_key(struct kc_strings *table, const char *text, u32 *key)
{
	char *nonempty __autofree = kc_format(":%s", text);
	size_t known = kc_strings_count(table);

	*key = kc_strings_intern(table, nonempty, strlen(nonempty));
	return *key == known;
}

static u32 symbol(struct writer *writer, const char *text)
{
	u32 key;

	if (find_key(&writer->symbols, text, &key))
		kc_jfr_add_string(add_entry(writer, JFR_SYMBOL, key), text);
	return key;
}

static u32 class_named(struct writer *writer, const char *name)
{
	u32 key, text = symbol(writer, name);

	if (find_key(&writer->classes, name, &key))
		add_fields(add_entry(writer, JFR_CLASS, key), 0, text, 0, 0);
	return key;
}

/* Cuts "pkg.Class.method" into "pkg/Class" and the method, which it gives. */
static const char *split_java_name(char *name)
{
	char *dot = strrchr(name, '.');

	if (!dot || dot == name || !dot[1] || strchr(name, ' '))
		return NULL;
	*dot = '\0';
	for (char *at = strchr(name, '.'); at; at = strchr(at, '.'))
		*at = '/';
	return dot + 1;
}

/* Stands in for the class of a frame that has none, since tools need one. */
static const char *home_of(const struct kc_profile *profile,
			   const struct kc_frame *frame)
{
	u32 path = profile->binaries.items[frame->binary].path;

	return path ? kc_base_name(kc_string(profile, path)) :
		      kc_kind_name(frame->kind);
}

static u32 add_method(struct writer *writer, const struct kc_frame *frame)
{
	const struct kc_profile *profile = writer->profile;
	bool managed = kc_kind_is_managed(frame->kind);
	u32 key, holder, name, descriptor;
	char *identity __autofree = NULL;
	const char *method;
	KC_BUFFER(text);

	kc_spell_frame(&text, profile, frame, false);
	method = managed ? split_java_name(kc_buffer_text(&text)) : NULL;
	holder = class_named(writer, method ? kc_buffer_text(&text) :
					      home_of(profile, frame));
	name = symbol(writer, method ?: kc_buffer_text(&text));
	descriptor = symbol(writer, managed			   ? "()V" :
				    frame->kind == KC_FRAME_KERNEL ? "(Lk;)L;" :
								     "()L;");
	identity = kc_format("%u %u %u", holder, name, descriptor);
	if (find_key(&writer->methods, identity, &key))
		add_fields(add_entry(writer, JFR_METHOD, key), holder, name,
			   descriptor, managed ? 0 : MODIFIER_NATIVE, false);
	return key;
}

enum frame_type {
	INTERPRETED,
	COMPILED,
	INLINED,
	NATIVE,
	CPP,
	KERNEL,
	C1
};

static void add_frame_types(struct writer *writer)
{
	static const char *const names[] = {
		[INTERPRETED] = "Interpreted",
		[COMPILED] = "JIT compiled",
		[INLINED] = "Inlined",
		[NATIVE] = "Native",
		[CPP] = "C++",
		[KERNEL] = "Kernel",
		[C1] = "C1 compiled",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		kc_jfr_add_string(add_entry(writer, JFR_FRAME_TYPE, i),
				  names[i]);
}

static void add_frame(struct writer *writer, struct kc_buffer *out, u32 id)
{
	static const enum frame_type types[KC_FRAME_KINDS] = {
		[KC_FRAME_NATIVE] = NATIVE,
		[KC_FRAME_KERNEL] = KERNEL,
		[KC_FRAME_JIT] = COMPILED,
		[KC_FRAME_C1] = C1,
		[KC_FRAME_INTERPRETED] = INTERPRETED,
		[KC_FRAME_INLINED] = INLINED,
		[KC_FRAME_INLINED_NATIVE] = NATIVE,
		[KC_FRAME_STUB] = NATIVE,
		[KC_FRAME_MARKER] = NATIVE,
	};
	const struct kc_frame *frame = &writer->profile->frames.items[id];

	if (!writer->frame_methods[id])
		writer->frame_methods[id] = add_method(writer, frame);
	add_fields(out, writer->frame_methods[id], frame->line, 0,
		   types[frame->kind]);
}

static u64 stack_trace(struct writer *writer, u32 stack)
{
	const struct kc_profile *profile = writer->profile;
	const struct kc_stack *stacks = profile->stacks.items;
	struct kc_buffer *out;
	u32 depth = 0, root = 0;

	if (writer->stack_written[stack])
		return stack + 1ULL;
	writer->stack_written[stack] = true;
	for (u32 id = stack; id; id = stacks[id].parent, depth++)
		root = stacks[id].frame;
	out = add_entry(writer, JFR_STACK_TRACE, stack + 1ULL);
	add_fields(out,
		   kc_is_marker(profile, root, KC_TRUNCATED) ||
			   kc_is_marker(profile, root, KC_BROKEN),
		   depth);
	for (u32 id = stack; id; id = stacks[id].parent)
		add_frame(writer, out, stacks[id].frame);
	return stack + 1ULL;
}

static void add_threads(struct writer *writer)
{
	const struct kc_profile *profile = writer->profile;

	for (u32 id = 0; id < profile->threads.count; id++) {
		const struct kc_profile_thread *thread =
			&profile->threads.items[id];
		struct kc_buffer *out = add_entry(writer, JFR_THREAD, id + 1);

		/* The kernel's name and id serve as Java's too. */
		for (int copy = 0; copy < 2; copy++) {
			kc_jfr_add_string(out,
					  kc_string(profile, thread->name));
			kc_jfr_add_number(out, thread->tid);
		}
	}
	kc_jfr_add_string(add_entry(writer, JFR_THREAD_STATE, STATE_RUNNABLE),
			  "STATE_RUNNABLE");
}

static void add_event(struct writer *writer, const struct kc_total *total,
		      u64 tick, u64 duration)
{
	const struct kc_origin *origin = &total->origin;
	const struct kc_profile_event *event =
		&writer->profile->events.items[origin->event];
	u64 stack = stack_trace(writer, origin->stack);

	writer->last_tick = max(writer->last_tick, tick + duration);
	if (origin->event != writer->execution_event) {
		add_fields(&writer->fields, tick, duration, origin->thread + 1,
			   stack,
			   symbol(writer,
				  kc_string(writer->profile, event->name)),
			   total->cost.samples, total->cost.weight,
			   symbol(writer, kc_unit_name(event->unit)));
		kc_jfr_add_record(writer->out, JFR_WEIGHTED_SAMPLE,
				  &writer->fields);
		return;
	}
	for (u64 count = kc_round(&writer->rounder, total->cost.weight); count;
	     count--) {
		add_fields(&writer->fields, tick, origin->thread + 1, stack,
			   STATE_RUNNABLE);
		kc_jfr_add_record(writer->out, JFR_EXECUTION_SAMPLE,
				  &writer->fields);
	}
}

/* Samples without a time are put at the start. */
static void add_events(struct writer *writer)
{
	const struct kc_profile *profile = writer->profile;
	struct kc_cost *timed __autofree =
		kc_calloc(profile->totals.count + 1, sizeof(*timed));
	u64 start = profile->meta.start_clock;

	kc_vec_for_each(moment, &profile->timeline) {
		struct kc_total one = {
			profile->totals.items[moment->total].origin,
			{ 1, moment->weight }
		};

		add_event(writer, &one, max(moment->time, start) - start,
			  moment->duration);
		kc_cost_add(&timed[moment->total], one.cost);
	}
	for (size_t id = 0; id < profile->totals.count; id++) {
		struct kc_total rest = profile->totals.items[id];

		rest.cost.samples -= timed[id].samples;
		rest.cost.weight -= timed[id].weight;
		if (rest.cost.samples || rest.cost.weight)
			add_event(writer, &rest, 0, 0);
	}
}

/* The JDK refuses an empty pool. */
static void add_pools(struct writer *writer)
{
	size_t count = 0;

	for (int type = 0; type < JFR_TYPES; type++)
		count += writer->pools[type].count > 0;
	/*
	 * Start, duration, the distance to an earlier such record, and flags.
	 */
	add_fields(&writer->fields, 0, 0, 0, 1, count);
	for (int type = 0; type < JFR_TYPES; type++) {
		struct pool *pool = &writer->pools[type];

		if (!pool->count)
			continue;
		add_fields(&writer->fields, type, pool->count);
		kc_buffer_add(&writer->fields, pool->entries.bytes,
			      pool->entries.size);
		kc_buffer_free(&pool->entries);
	}
	kc_jfr_add_record(writer->out, JFR_POOLS, &writer->fields);
}

static void add_chunk(struct writer *writer)
{
	const struct kc_meta *meta = &writer->profile->meta;
	struct kc_buffer *out = writer->out;
	size_t start = out->size;
	struct header header = {
		.magic = "FLR",
		.major = htobe16(2),
		.metadata = htobe64(sizeof(header)),
		.start_epoch = htobe64(meta->start_epoch),
		.ticks_per_second = htobe64(NSEC_PER_SEC),
		.flags = htobe32(COMPRESSED_NUMBERS),
	};

	kc_buffer_extend(out, sizeof(header));
	kc_jfr_add_metadata(out);
	add_frame_types(writer);
	add_threads(writer);
	add_events(writer);
	header.pools = htobe64(out->size - start);
	add_pools(writer);
	header.size = htobe64(out->size - start);
	header.duration = htobe64(max(meta->duration, writer->last_tick + 1));
	memcpy(out->bytes + start, &header, sizeof(header));
}

/* Gives false if there would be too many. */
static bool choose_execution_event(struct writer *writer)
{
	const struct kc_profile *profile = writer->profile;
	u32 event = 0;
	u64 weight = 0;

	while (event < profile->events.count &&
	       profile->events.items[event].tally != KC_TALLY_PERIODS)
		event++;
	/*
	 * Readers take these for CPU time, so that comes first if it is there.
	 */
	for (u32 id = event; id < profile->events.count; id++)
		if (!strcmp(kc_string(profile, profile->events.items[id].name),
			    "cpu"))
			event = id;
	kc_vec_for_each(total, &profile->totals)
		if (total->origin.event == event)
			weight += total->cost.weight;
	writer->execution_event = event;
	writer->rounder = kc_rounder_for(profile, event);
	return weight / writer->rounder.divisor <= MAX_EXECUTION_SAMPLES;
}

static void write_jfr(struct kc_sink *out, const struct kc_profile *profile,
		      const struct kc_write_options *options)
{
	bool *stack_written __autofree =
		kc_calloc(profile->stacks.count, sizeof(bool));
	u32 *frame_methods __autofree =
		kc_calloc(profile->frames.count, sizeof(u32));
	struct writer writer = {
		.profile = profile,
		.out = &out->buffer,
		.stack_written = stack_written,
		.frame_methods = frame_methods,
	};

	if (choose_execution_event(&writer))
		add_chunk(&writer);
	else
		out->error = -EOVERFLOW;
	kc_strings_free(&writer.symbols);
	kc_strings_free(&writer.classes);
	kc_strings_free(&writer.methods);
	kc_buffer_free(&writer.fields);
}

const struct kc_format kc_format_jfr = {
	.name = "jfr",
	.suffixes = { ".jfr" },
	.flags = KC_NEEDS_TIMELINE | KC_NEEDS_LINES | KC_BINARY,
	.write = write_jfr,
};
