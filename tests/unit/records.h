/* SPDX-License-Identifier: GPL-2.0-only */
/* Builds records for the tests. */
#ifndef KC_UNIT_RECORDS_H
#define KC_UNIT_RECORDS_H

#include "record/sample.h"

/* Starts a sample of process 1. Add sections, then kc_record_seal() it. */
void sample_begin(struct kc_buffer *out, u16 flags);
void sample_add_kernel(struct kc_buffer *out, const u64 *pcs, size_t count);
void sample_add_regs(struct kc_buffer *out, enum kc_regs_abi abi, u64 pc,
		     const u64 regs[KC_MAX_REGS]);
void sample_add_memory(struct kc_buffer *out, u64 address, const void *bytes,
		       size_t length);

/* Keeps a copy of each record that it is given. */
struct record_log {
	struct kc_record_sink sink;
	struct kc_buffer records;
	size_t count;
};

void record_log_init(struct record_log *log);
const struct kc_record *record_log_at(const struct record_log *log,
				      size_t index);

#endif
