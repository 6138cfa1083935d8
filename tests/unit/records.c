// SPDX-License-Identifier: GPL-2.0-only
#include "records.h"

void sample_begin(struct kc_buffer *out, u16 flags)
{
	struct kc_sample sample = {
		.header = { .type = KC_RECORD_SAMPLE,
			    .flags = flags,
			    .time = 1 },
		.pid = 1,
		.tid = 1,
		.fixed_size = sizeof(sample),
		.weight = 1,
		.comm = "test",
	};

	out->size = 0;
	kc_buffer_add(out, &sample, sizeof(sample));
}

void sample_add_kernel(struct kc_buffer *out, const u64 *pcs, size_t count)
{
	struct kc_section section = { sizeof(section) + count * sizeof(*pcs),
				      KC_SECTION_KERNEL_STACK, 0 };

	kc_buffer_add(out, &section, sizeof(section));
	kc_buffer_add(out, pcs, count * sizeof(*pcs));
}

void sample_add_regs(struct kc_buffer *out, enum kc_regs_abi abi, u64 pc,
		     const u64 regs[KC_MAX_REGS])
{
	u32 count = abi == KC_REGS_ARM64 ? 32 : 16;
	struct kc_user_regs section = {
		.header = { sizeof(section) + count * sizeof(*regs),
			    KC_SECTION_USER_REGS, 0 },
		.abi = abi,
		.count = count,
		.pc = pc,
	};

	kc_buffer_add(out, &section, sizeof(section));
	kc_buffer_add(out, regs, count * sizeof(*regs));
}

void sample_add_memory(struct kc_buffer *out, u64 address, const void *bytes,
		       size_t length)
{
	struct kc_user_memory section = {
		.header = { sizeof(section) + ALIGN(length, 8),
			    KC_SECTION_USER_MEMORY, 0 },
		.address = address,
		.length = length,
	};

	kc_buffer_add(out, &section, sizeof(section));
	kc_buffer_add(out, bytes, length);
	kc_buffer_align(out, 8);
}

static void keep(struct kc_record_sink *sink, const struct kc_record *record)
{
	struct record_log *log = container_of(sink, struct record_log, sink);

	kc_buffer_add(&log->records, record, record->size);
	log->count++;
}

void record_log_init(struct record_log *log)
{
	*log = (struct record_log){ .sink.put = keep };
}

const struct kc_record *record_log_at(const struct record_log *log,
				      size_t index)
{
	const u8 *at = log->records.bytes;

	while (index--)
		at += ((const struct kc_record *)at)->size;
	return (const struct kc_record *)at;
}
