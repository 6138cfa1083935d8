// SPDX-License-Identifier: GPL-2.0-only
/* Parses perf's records, in the order of fields in perf_event_open(2). */
#include "source/perf/fields.h"

/* Older kernel headers lack these. */
#define FORMAT_LOST BIT(4)
#define BRANCH_HW_INDEX BIT(17)
#define BRANCH_COUNTERS BIT(19)

#define WORDS_PER_BRANCH 3
#define TOTAL_TIMES \
	(PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)
#define BEFORE_TIME (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID)
#define AFTER_ID (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)

static u64 count_bits(u64 bits)
{
	return __builtin_popcountll(bits);
}

static u64 read_if(struct kc_reader *in, u64 present, u64 fallback)
{
	return present ? kc_read_u64(in) : fallback;
}

/* Consumes @count items of @size bytes, and returns a reader over them. */
static struct kc_reader read_array(struct kc_reader *in, u64 count, u64 size)
{
	u64 bytes = min(count, (u64)UINT32_MAX) * size;
	const u8 *start = kc_read_bytes(in, bytes);

	return kc_reader_over(start, start ? bytes : 0);
}

static u64 words_per_counter(u64 format)
{
	u64 own_times = format & PERF_FORMAT_GROUP ? 0 : TOTAL_TIMES;

	return 1 +
	       count_bits(format & (own_times | PERF_FORMAT_ID | FORMAT_LOST));
}

static struct kc_reader read_counters(struct kc_reader *in, u64 format)
{
	u64 count = read_if(in, format & PERF_FORMAT_GROUP, 1);

	if (format & PERF_FORMAT_GROUP)
		read_array(in, count_bits(format & TOTAL_TIMES), sizeof(u64));
	return read_array(in, count, words_per_counter(format) * sizeof(u64));
}

bool kc_perf_next_counter(struct kc_reader *counters,
			  const struct perf_event_attr *attr, u64 *id,
			  u64 *value)
{
	u64 format = attr->read_format;

	if (!counters->left)
		return false;
	*value = kc_read_u64(counters);
	if (!(format & PERF_FORMAT_GROUP))
		read_array(counters, count_bits(format & TOTAL_TIMES),
			   sizeof(u64));
	*id = read_if(counters, format & PERF_FORMAT_ID, 0);
	read_if(counters, format & FORMAT_LOST, 0);
	return true;
}

static void skip_branches(struct kc_reader *in, u64 type)
{
	u64 count = kc_read_u64(in);

	read_if(in, type & BRANCH_HW_INDEX, 0);
	read_array(in, count,
		   (WORDS_PER_BRANCH + !!(type & BRANCH_COUNTERS)) *
			   sizeof(u64));
}

static void read_user_state(struct kc_perf_fields *fields, struct kc_reader *in,
			    const struct perf_event_attr *attr)
{
	u64 type = attr->sample_type;

	fields->regs_abi = read_if(in, type & PERF_SAMPLE_REGS_USER, 0);
	if (fields->regs_abi != PERF_SAMPLE_REGS_ABI_NONE)
		fields->regs = read_array(
			in, count_bits(attr->sample_regs_user), sizeof(u64));
	fields->stack_room = read_if(in, type & PERF_SAMPLE_STACK_USER, 0);
	fields->stack = read_array(in, fields->stack_room, 1);
	fields->stack.left = min(read_if(in, fields->stack_room, 0),
				 (u64)fields->stack.left);
}

bool kc_perf_parse_sample(struct kc_perf_fields *fields,
			  const struct perf_event_header *record,
			  const struct perf_event_attr *attr)
{
	const u64 unused = PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |
			   PERF_SAMPLE_STREAM_ID;
	struct kc_reader in = kc_perf_body(record);
	u64 type = attr->sample_type, task;

	*fields = (struct kc_perf_fields){
		.cpu_mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK,
	};
	read_if(&in, type & PERF_SAMPLE_IDENTIFIER, 0);
	fields->ip = read_if(&in, type & PERF_SAMPLE_IP, 0);
	task = read_if(&in, type & PERF_SAMPLE_TID, 0);
	fields->pid = task;
	fields->tid = task >> 32;
	fields->time = read_if(&in, type & PERF_SAMPLE_TIME, 0);
	read_array(&in, count_bits(type & unused), sizeof(u64));
	fields->cpu = read_if(&in, type & PERF_SAMPLE_CPU, UINT32_MAX);
	fields->period =
		read_if(&in, type & PERF_SAMPLE_PERIOD, attr->sample_period);
	if (type & PERF_SAMPLE_READ)
		fields->counters = read_counters(&in, attr->read_format);
	if (type & PERF_SAMPLE_CALLCHAIN)
		fields->callchain =
			read_array(&in, kc_read_u64(&in), sizeof(u64));
	if (type & PERF_SAMPLE_RAW)
		read_array(&in, kc_read_u32(&in), 1);
	if (type & PERF_SAMPLE_BRANCH_STACK)
		skip_branches(&in, attr->branch_sample_type);
	read_user_state(fields, &in, attr);
	return !in.failed;
}

/*
 * Reads one field. In a sample, the fields @before precede it. Other records
 * end in some of a sample's fields, and there the fields @after follow it.
 */
static u64 read_field(const struct perf_event_header *record,
		      const struct perf_event_attr *attr, u64 before, u64 after)
{
	struct kc_reader in = kc_perf_body(record);
	u64 from_end =
		(1 + count_bits(attr->sample_type & after)) * sizeof(u64);

	if (record->type == PERF_RECORD_SAMPLE)
		read_array(&in, count_bits(attr->sample_type & before),
			   sizeof(u64));
	else if (attr->sample_id_all && from_end <= in.left)
		kc_read_bytes(&in, in.left - from_end);
	else
		return 0;
	return kc_read_u64(&in);
}

u64 kc_perf_record_id(const struct perf_event_header *record,
		      const struct perf_event_attr *attr)
{
	if (attr->sample_type & PERF_SAMPLE_IDENTIFIER)
		return read_field(record, attr, 0, 0);
	if (!(attr->sample_type & PERF_SAMPLE_ID))
		return 0;
	return read_field(record, attr,
			  BEFORE_TIME | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR,
			  AFTER_ID);
}

u64 kc_perf_record_time(const struct perf_event_header *record,
			const struct perf_event_attr *attr)
{
	if (!(attr->sample_type & PERF_SAMPLE_TIME))
		return 0;
	return read_field(record, attr, BEFORE_TIME,
			  PERF_SAMPLE_ID | AFTER_ID | PERF_SAMPLE_IDENTIFIER);
}
