/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The types that the metadata of a JFR chunk declares. Their ids and the order
 * of their fields differ between producers and releases, so the reader goes by
 * names alone.
 */
#ifndef KC_FORMAT_JFR_SCHEMA_H
#define KC_FORMAT_JFR_SCHEMA_H

#include "base/map.h"
#include "base/reader.h"
#include "format/jfr/jfr.h"

/* The fields that the reader uses, of any type. */
#define JFR_FIELDS(X)                        \
	X(ADDRESS, "address")                \
	X(ALLOCATION_SIZE, "allocationSize") \
	X(AMOUNT, "amount")                  \
	X(ATTRIBUTES, "attributes")          \
	X(COMMAND, "command")                \
	X(DESCRIPTOR, "descriptor")          \
	X(DURATION, "duration")              \
	X(EVENT, "event")                    \
	X(EVENT_THREAD, "eventThread")       \
	X(EXECUTION, "execution")            \
	X(FRAMES, "frames")                  \
	X(HOST, "host")                      \
	X(JAVA_NAME, "javaName")             \
	X(KERNEL, "kernel")                  \
	X(KEY, "key")                        \
	X(LINE_NUMBER, "lineNumber")         \
	X(LOST_SAMPLES, "lostSamples")       \
	X(METHOD, "method")                  \
	X(MONITOR_CLASS, "monitorClass")     \
	X(NAME, "name")                      \
	X(NEXT, "next")                      \
	X(OBJECT_CLASS, "objectClass")       \
	X(OS_NAME, "osName")                 \
	X(OS_THREAD_ID, "osThreadId")        \
	X(OS_VERSION, "osVersion")           \
	X(PARKED_CLASS, "parkedClass")       \
	X(PERIOD, "period")                  \
	X(PID, "pid")                        \
	X(PREVIOUS_OWNER, "previousOwner")   \
	X(SAMPLED_THREAD, "sampledThread")   \
	X(SAMPLES, "samples")                \
	X(SAMPLING_PERIOD, "samplingPeriod") \
	X(SIZE, "size")                      \
	X(SOURCE, "source")                  \
	X(STACK_TRACE, "stackTrace")         \
	X(START_TIME, "startTime")           \
	X(STATE, "state")                    \
	X(TALLY, "tally")                    \
	X(TARGET, "target")                  \
	X(TLAB_SIZE, "tlabSize")             \
	X(TRUNCATED, "truncated")            \
	X(TYPE, "type")                      \
	X(UNCOUNTED, "uncounted")            \
	X(UNIT, "unit")                      \
	X(VALUE, "value")                    \
	X(VIRTUAL, "virtual")                \
	X(WEIGHT, "weight")

#define JFR_FIELD_ID(id, name) FIELD_##id,
enum jfr_name {
	FIELD_UNUSED,
	JFR_FIELDS(JFR_FIELD_ID) FIELD_NAMES
};

enum jfr_encoding {
	JFR_AS_FIELDS,
	JFR_AS_VARINT,
	JFR_AS_BYTE,
	JFR_AS_FLOAT,
	JFR_AS_DOUBLE,
	JFR_AS_STRING,
};

struct jfr_field {
	u64 class_id;
	const struct jfr_class *class; /* NULL if it is not declared */
	enum jfr_name name;
	bool is_pooled, is_array;
};

struct jfr_class {
	u64 id;
	const char *name;
	enum jfr_encoding encoding;
	u32 first_field, field_count; /* in jfr_schema.fields */
};

struct jfr_schema {
	KC_VEC(char *) strings;
	KC_VEC(struct jfr_class) classes;
	KC_VEC(struct jfr_field) fields;
	struct kc_map by_id;
};

/* Fills a zeroed @schema. Returns false if the metadata @record is invalid. */
bool kc_jfr_parse_schema(struct jfr_schema *schema, struct kc_reader record);
bool kc_jfr_declares(const struct jfr_schema *schema, const char *name);
void kc_jfr_schema_free(struct jfr_schema *schema);

/*
 * Reads a string that is not in a pool, after its first byte, @form. Appends it
 * to @out as UTF-8, unless that is NULL.
 */
void kc_jfr_read_string(struct kc_reader *in, enum jfr_string form,
			struct kc_buffer *out);

static inline u64 kc_jfr_read_number(struct kc_reader *in)
{
	u64 value = 0;

	for (int i = 0; i < JFR_SEVEN_BIT_BYTES; i++) {
		u8 byte = kc_read_u8(in);

		value |= (u64)(byte & 0x7f) << 7 * i;
		if (byte < 0x80)
			return value;
	}
	return value | (u64)kc_read_u8(in) << 7 * JFR_SEVEN_BIT_BYTES;
}

static inline void kc_jfr_reject(struct kc_reader *in)
{
	in->failed = true;
	in->left = 0;
}

#endif
