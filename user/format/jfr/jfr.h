/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the reader and the writer of JFR share, and the writer's type ids and
 * encoding functions.
 */
#ifndef KC_FORMAT_JFR_JFR_H
#define KC_FORMAT_JFR_JFR_H

#include "format/format.h"

/* A varint has up to this many bytes of seven bits, and then one of eight. */
#define JFR_SEVEN_BIT_BYTES 8
/* The descriptors by which async-profiler marks frames that are not Java's. */
#define JFR_NATIVE_DESCRIPTOR "()L;"
#define JFR_KERNEL_DESCRIPTOR "(Lk;)L;"

/* The chunk header. It is big-endian, and offsets count from its start. */
struct jfr_header {
	char magic[4];
	u16 major, minor;
	u64 size, pools, metadata;
	u64 start_epoch, duration, start_ticks, ticks_per_second;
	u32 flags;
} __packed;

/* The first byte of a string says how the rest is encoded. */
enum jfr_string {
	JFR_STRING_NULL,
	JFR_STRING_EMPTY,
	JFR_STRING_POOLED,
	JFR_STRING_UTF8,
	JFR_STRING_UTF16,
	JFR_STRING_LATIN1,
};

/*
 * The ids of records and types. JFR fixes the ids of JFR_METADATA and JFR_POOLS
 * (the constant pools). The rest are kcollect's choice.
 */
enum jfr_type {
	JFR_METADATA,
	JFR_POOLS,
	JFR_BOOLEAN = 10,
	JFR_INT,
	JFR_LONG,
	JFR_STRING,
	JFR_CONTENT_TYPE,
	JFR_TIMESTAMP,
	JFR_TIMESPAN,
	JFR_DATA_AMOUNT,
	JFR_MEMORY_ADDRESS,
	JFR_SYMBOL,
	JFR_FRAME_TYPE,
	JFR_THREAD_STATE,
	JFR_THREAD,
	JFR_CLASS_LOADER,
	JFR_PACKAGE,
	JFR_CLASS,
	JFR_METHOD,
	JFR_STACK_FRAME,
	JFR_STACK_TRACE,
	JFR_ATTRIBUTE,
	JFR_EXECUTION_SAMPLE,
	JFR_WALL_CLOCK_SAMPLE,
	JFR_SAMPLE_ATTRIBUTES,
	JFR_WEIGHTED_SAMPLE,
	JFR_MONITOR_ENTER,
	JFR_THREAD_PARK,
	JFR_ALLOCATION_SAMPLE,
	JFR_MALLOC,
	JFR_DATA_LOSS,
	JFR_RECORDING,
	JFR_EVENT,
	JFR_TYPES
};

bool kc_jfr_sniff(const struct kc_input *input);
int kc_jfr_read(struct kc_profile *profile, const struct kc_input *input,
		struct kc_error *error);

/* These spell the enums of the model in kcollect's own types. */
const char *kc_jfr_tally_name(enum kc_tally tally);
const char *kc_jfr_value_type_name(enum kc_value_type type);

void kc_jfr_add_number(struct kc_buffer *out, u64 value);
void kc_jfr_add_numbers(struct kc_buffer *out, const u64 *numbers,
			size_t count);
void kc_jfr_add_string(struct kc_buffer *out, const char *text);
/* Appends a record whose content is @fields, and empties @fields. */
void kc_jfr_add_record(struct kc_buffer *out, enum jfr_type type,
		       struct kc_buffer *fields);
/* Appends the metadata record, which describes every type. */
void kc_jfr_add_metadata(struct kc_buffer *out);

#define kc_jfr_add_fields(out, ...)                                    \
	do {                                                           \
		const u64 _fields[] = { __VA_ARGS__ };                 \
                                                                       \
		kc_jfr_add_numbers(out, _fields, ARRAY_SIZE(_fields)); \
	} while (0)

#endif
