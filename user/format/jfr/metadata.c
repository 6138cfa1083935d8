// SPDX-License-Identifier: GPL-2.0-only
/*
 * Encodes numbers, strings and records for Java Flight Recorder files, and
 * declares the types that kcollect's JFR files use.
 */
#include <string.h>

#include "format/jfr/jfr.h"
#include "profile/strings.h"

#define EVENT "jdk.jfr.Event"
#define ANNOTATION "java.lang.annotation.Annotation"

enum field_form {
	PLAIN,
	POOLED,
	ARRAY,
	TIME,
	SPAN,
	DATE,
	NANOSECONDS,
	BYTES,
	ADDRESS,
	FORMS
};

static const struct annotation {
	enum jfr_type type;
	const char *value;
} annotations[FORMS] = {
	[TIME] = { JFR_TIMESTAMP, "TICKS" },
	[SPAN] = { JFR_TIMESPAN, "TICKS" },
	[DATE] = { JFR_TIMESTAMP, "MILLISECONDS_SINCE_EPOCH" },
	[NANOSECONDS] = { JFR_TIMESPAN, "NANOSECONDS" },
	[BYTES] = { JFR_DATA_AMOUNT, "BYTES" },
	[ADDRESS] = { JFR_MEMORY_ADDRESS, NULL },
};

struct field {
	const char *name;
	enum jfr_type type;
	enum field_form form;
};

struct type {
	const char *name, *super;
	/* The type has one field, and JFR tools show just that field. */
	bool simple;
	struct field fields[10];
};

/*
 * jfr.c and pools.c must emit fields in the order given here. jfrconv,
 * async-profiler's converter, assumes the layout of the JDK and async-profiler
 * events that it reads. Do not add fields to those events: jfrconv would
 * mistake an extra field for the start of the next event.
 */
static const struct type types[JFR_TYPES] = {
	[JFR_BOOLEAN] = { "boolean" },
	[JFR_INT] = { "int" },
	[JFR_LONG] = { "long" },
	[JFR_STRING] = { "java.lang.String" },
	[JFR_CONTENT_TYPE] = { "jdk.jfr.ContentType", ANNOTATION },
	[JFR_TIMESTAMP] = { "jdk.jfr.Timestamp", ANNOTATION, .fields = {
		{ "value", JFR_STRING, PLAIN },
	} },
	[JFR_TIMESPAN] = { "jdk.jfr.Timespan", ANNOTATION, .fields = {
		{ "value", JFR_STRING, PLAIN },
	} },
	[JFR_DATA_AMOUNT] = { "jdk.jfr.DataAmount", ANNOTATION, .fields = {
		{ "value", JFR_STRING, PLAIN },
	} },
	[JFR_MEMORY_ADDRESS] = { "jdk.jfr.MemoryAddress", ANNOTATION },
	[JFR_SYMBOL] = { "jdk.types.Symbol", .simple = true, .fields = {
		{ "string", JFR_STRING, PLAIN },
	} },
	[JFR_FRAME_TYPE] = { "jdk.types.FrameType", .simple = true, .fields = {
		{ "description", JFR_STRING, PLAIN },
	} },
	[JFR_THREAD_STATE] = { "jdk.types.ThreadState", .simple = true, .fields = {
		{ "name", JFR_STRING, PLAIN },
	} },
	[JFR_THREAD] = { "java.lang.Thread", .fields = {
		{ "osName", JFR_STRING, PLAIN },
		{ "osThreadId", JFR_LONG, PLAIN },
		{ "javaName", JFR_STRING, PLAIN },
		{ "javaThreadId", JFR_LONG, PLAIN },
	} },
	[JFR_CLASS_LOADER] = { "jdk.types.ClassLoader", .fields = {
		{ "type", JFR_CLASS, POOLED },
		{ "name", JFR_SYMBOL, POOLED },
	} },
	[JFR_PACKAGE] = { "jdk.types.Package", .fields = { { "name", JFR_SYMBOL, POOLED } } },
	[JFR_CLASS] = { "java.lang.Class", .fields = {
		{ "classLoader", JFR_CLASS_LOADER, POOLED },
		{ "name", JFR_SYMBOL, POOLED },
		{ "package", JFR_PACKAGE, POOLED },
		{ "modifiers", JFR_INT, PLAIN },
	} },
	[JFR_METHOD] = { "jdk.types.Method", .fields = {
		{ "type", JFR_CLASS, POOLED },
		{ "name", JFR_SYMBOL, POOLED },
		{ "descriptor", JFR_SYMBOL, POOLED },
		{ "modifiers", JFR_INT, PLAIN },
		{ "hidden", JFR_BOOLEAN, PLAIN },
	} },
	[JFR_STACK_FRAME] = { "jdk.types.StackFrame", .fields = {
		{ "method", JFR_METHOD, POOLED },
		{ "lineNumber", JFR_INT, PLAIN },
		{ "bytecodeIndex", JFR_INT, PLAIN },
		{ "type", JFR_FRAME_TYPE, POOLED },
	} },
	[JFR_STACK_TRACE] = { "jdk.types.StackTrace", .fields = {
		{ "truncated", JFR_BOOLEAN, PLAIN },
		{ "frames", JFR_STACK_FRAME, ARRAY },
	} },
	/* A linked list, since 'jfr print' fails on an array of attributes. */
	[JFR_ATTRIBUTE] = { "kcollect.types.Attribute", .fields = {
		{ "key", JFR_SYMBOL, POOLED },
		{ "value", JFR_SYMBOL, POOLED },
		{ "next", JFR_ATTRIBUTE, POOLED },
		{ "type", JFR_SYMBOL, POOLED },
	} },
	[JFR_EXECUTION_SAMPLE] = { "jdk.ExecutionSample", EVENT, .fields = {
		{ "startTime", JFR_LONG, TIME },
		{ "sampledThread", JFR_THREAD, POOLED },
		{ "stackTrace", JFR_STACK_TRACE, POOLED },
		{ "state", JFR_THREAD_STATE, POOLED },
	} },
	[JFR_WALL_CLOCK_SAMPLE] = { "profiler.WallClockSample", EVENT, .fields = {
		{ "startTime", JFR_LONG, TIME },
		{ "sampledThread", JFR_THREAD, POOLED },
		{ "stackTrace", JFR_STACK_TRACE, POOLED },
		{ "state", JFR_THREAD_STATE, POOLED },
		{ "samples", JFR_INT, PLAIN },
	} },
	[JFR_SAMPLE_ATTRIBUTES] = { "kcollect.ExecutionAttributes", EVENT, .fields = {
		{ "startTime", JFR_LONG, TIME },
		{ "eventThread", JFR_THREAD, POOLED },
		{ "stackTrace", JFR_STACK_TRACE, POOLED },
		{ "samples", JFR_LONG, PLAIN },
		{ "attributes", JFR_ATTRIBUTE, POOLED },
	} },
	[JFR_WEIGHTED_SAMPLE] = { "kcollect.Sample", EVENT, .fields = {
		{ "startTime", JFR_LONG, TIME },
		{ "duration", JFR_LONG, SPAN },
		{ "eventThread", JFR_THREAD, POOLED },
		{ "stackTrace", JFR_STACK_TRACE, POOLED },
		{ "event", JFR_SYMBOL, POOLED },
		{ "samples", JFR_LONG, PLAIN },
		{ "weight", JFR_LONG, PLAIN },
		{ "unit", JFR_SYMBOL, POOLED },
		{ "attributes", JFR_ATTRIBUTE, POOLED },
	} },
	[JFR_MONITOR_ENTER] = { "jdk.JavaMonitorEnter", EVENT, .fields = {
		{ "startTime", JFR_LONG, TIME },
		{ "duration", JFR_LONG, SPAN },
		{ "eventThread", JFR_THREAD, POOLED },
		{ "stackTrace", JFR_STACK_TRACE, POOLED },
		{ "monitorClass", JFR_CLASS, POOLED },
		{ "previousOwner", JFR_THREAD, POOLED },
		{ "address", JFR_LONG, ADDRESS },
	} },
	[JFR_THREAD_PARK] = { "jdk.ThreadPark", EVENT, .fields = {
		{ "startTime", JFR_LONG, TIME },
		{ "duration", JFR_LONG, SPAN },
		{ "eventThread", JFR_THREAD, POOLED },
		{ "stackTrace", JFR_STACK_TRACE, POOLED },
		{ "parkedClass", JFR_CLASS, POOLED },
		{ "timeout", JFR_LONG, NANOSECONDS },
		{ "until", JFR_LONG, DATE },
		{ "address", JFR_LONG, ADDRESS },
	} },
	[JFR_ALLOCATION_SAMPLE] = { "jdk.ObjectAllocationSample", EVENT, .fields = {
		{ "startTime", JFR_LONG, TIME },
		{ "eventThread", JFR_THREAD, POOLED },
		{ "stackTrace", JFR_STACK_TRACE, POOLED },
		{ "objectClass", JFR_CLASS, POOLED },
		{ "weight", JFR_LONG, BYTES },
	} },
	/* An event of async-profiler's: the JDK has none for native memory. */
	[JFR_MALLOC] = { "profiler.Malloc", EVENT, .fields = {
		{ "startTime", JFR_LONG, TIME },
		{ "eventThread", JFR_THREAD, POOLED },
		{ "stackTrace", JFR_STACK_TRACE, POOLED },
		{ "address", JFR_LONG, ADDRESS },
		{ "size", JFR_LONG, BYTES },
	} },
	[JFR_DATA_LOSS] = { "jdk.DataLoss", EVENT, .fields = {
		{ "startTime", JFR_LONG, TIME },
		{ "amount", JFR_LONG, PLAIN },
		{ "total", JFR_LONG, PLAIN },
		{ "event", JFR_SYMBOL, POOLED },
		{ "weight", JFR_LONG, PLAIN },
	} },
	[JFR_RECORDING] = { "kcollect.Recording", EVENT, .fields = {
		{ "startTime", JFR_LONG, TIME },
		{ "host", JFR_STRING, PLAIN },
		{ "kernel", JFR_STRING, PLAIN },
		{ "command", JFR_STRING, PLAIN },
		{ "target", JFR_STRING, PLAIN },
		{ "source", JFR_STRING, PLAIN },
		{ "quality", JFR_STRING, PLAIN },
	} },
	[JFR_EVENT] = { "kcollect.Event", EVENT, .fields = {
		{ "startTime", JFR_LONG, TIME },
		{ "event", JFR_SYMBOL, POOLED },
		{ "unit", JFR_SYMBOL, POOLED },
		{ "tally", JFR_SYMBOL, POOLED },
		{ "period", JFR_LONG, PLAIN },
		{ "uncounted", JFR_BOOLEAN, PLAIN },
		{ "execution", JFR_BOOLEAN, PLAIN },
	} },
};

const char *kc_jfr_tally_name(enum kc_tally tally)
{
	static const char *const names[KC_TALLIES] = {
		[KC_TALLY_PERIODS] = "periods",
		[KC_TALLY_MICROSECONDS] = "microseconds",
		[KC_TALLY_WEIGHT] = "weight",
	};

	return names[tally];
}

const char *kc_jfr_value_type_name(enum kc_value_type type)
{
	static const char *const names[KC_VALUE_TYPES] = {
		[KC_VALUE_NUMBER] = "number",
		[KC_VALUE_STRING] = "string",
		[KC_VALUE_THREAD] = "thread",
		[KC_VALUE_STACK] = "stack",
	};

	return names[type];
}

/*
 * Appends a JFR varint. Unlike in protobuf, a ninth byte is always the last,
 * and holds eight bits.
 */
void kc_jfr_add_number(struct kc_buffer *out, u64 value)
{
	for (int i = 0; i < JFR_SEVEN_BIT_BYTES && value >= 0x80;
	     i++, value >>= 7)
		kc_buffer_add_byte(out, value | 0x80);
	kc_buffer_add_byte(out, value);
}

void kc_jfr_add_numbers(struct kc_buffer *out, const u64 *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++)
		kc_jfr_add_number(out, numbers[i]);
}

void kc_jfr_add_string(struct kc_buffer *out, const char *text)
{
	kc_buffer_add_byte(out, JFR_STRING_UTF8);
	kc_jfr_add_number(out, strlen(text));
	kc_buffer_add_text(out, text);
}

void kc_jfr_add_record(struct kc_buffer *out, enum jfr_type type,
		       struct kc_buffer *fields)
{
	/* The size includes the one-byte type, and the size field itself. */
	size_t size_bytes = 1, rest = 1 + fields->size;

	while (rest + size_bytes >= BIT(7 * size_bytes))
		size_bytes++;
	kc_jfr_add_number(out, rest + size_bytes);
	kc_jfr_add_number(out, type);
	kc_buffer_add(out, fields->bytes, fields->size);
	fields->size = 0;
}

/* The metadata is a tree of elements, as in XML, with a string table. */
struct document {
	struct kc_strings strings;
	struct kc_buffer tree;
};

static void add_text(struct document *document, const char *text)
{
	kc_jfr_add_number(&document->tree,
			  kc_strings_intern(&document->strings, text,
					    strlen(text)));
}

/* An attribute of an element. It is left out if its value is NULL. */
struct attribute {
	const char *key, *value;
};

static void add_element(struct document *document, const char *name,
			const struct attribute *attributes, size_t children)
{
	size_t count = 0;

	for (const struct attribute *at = attributes; at && at->key; at++)
		count += !!at->value;
	add_text(document, name);
	kc_jfr_add_number(&document->tree, count);
	for (const struct attribute *at = attributes; at && at->key; at++) {
		if (at->value) {
			add_text(document, at->key);
			add_text(document, at->value);
		}
	}
	kc_jfr_add_number(&document->tree, children);
}

static void add_field(struct document *document, const struct field *field)
{
	const struct annotation *annotation = &annotations[field->form];
	char *type __autofree = kc_asprintf("%d", field->type);
	char *note __autofree = kc_asprintf("%d", annotation->type);
	const struct attribute attributes[] = {
		{ "name", field->name },
		{ "class", type },
		{ "constantPool", field->form == POOLED ? "true" : NULL },
		{ "dimension", field->form == ARRAY ? "1" : NULL },
		{},
	};
	const struct attribute annotated[] = { { "class", note },
					       { "value", annotation->value },
					       {} };

	add_element(document, "field", attributes, annotation->type != 0);
	if (annotation->type)
		add_element(document, "annotation", annotated, 0);
}

static void add_type(struct document *document, enum jfr_type id)
{
	const struct type *type = &types[id];
	char *number __autofree = kc_asprintf("%d", id);
	const struct attribute attributes[] = {
		{ "name", type->name },
		{ "id", number },
		{ "superType", type->super },
		{ "simpleType", type->simple ? "true" : NULL },
		{},
	};
	/* Without a ContentType annotation, 'jfr print' shows raw numbers. */
	bool is_content = id >= JFR_TIMESTAMP && id <= JFR_MEMORY_ADDRESS;
	char *content __autofree = kc_asprintf("%d", JFR_CONTENT_TYPE);
	const struct attribute mark[] = { { "class", content }, {} };
	size_t count = 0;

	while (type->fields[count].name)
		count++;
	add_element(document, "class", attributes, count + is_content);
	for (size_t i = 0; i < count; i++)
		add_field(document, &type->fields[i]);
	if (is_content)
		add_element(document, "annotation", mark, 0);
}

void kc_jfr_add_metadata(struct kc_buffer *out)
{
	static const struct attribute region[] = { { "locale", "en_US" },
						   { "gmtOffset", "0" },
						   {} };
	struct document document = {};
	KC_BUFFER(record);

	add_element(&document, "root", NULL, 2);
	add_element(&document, "metadata", NULL, JFR_TYPES - JFR_BOOLEAN);
	for (int id = JFR_BOOLEAN; id < JFR_TYPES; id++)
		add_type(&document, id);
	add_element(&document, "region", region, 0);

	/*
	 * The record's start time, duration and metadata id, and the number of
	 * strings.
	 */
	kc_jfr_add_fields(&record, 0, 0, 1,
			  kc_strings_count(&document.strings));
	for (u32 id = 0; id < kc_strings_count(&document.strings); id++)
		kc_jfr_add_string(&record,
				  kc_strings_get(&document.strings, id));
	kc_buffer_add(&record, document.tree.bytes, document.tree.size);
	kc_jfr_add_record(out, JFR_METADATA, &record);
	kc_strings_free(&document.strings);
	kc_buffer_free(&document.tree);
}
