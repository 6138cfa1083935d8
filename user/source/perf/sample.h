/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Converts perf's samples to struct kc_sample, the format that kcollect's
 * kernel module writes (uapi/kcollect.h).
 */
#ifndef KC_SOURCE_PERF_SAMPLE_H
#define KC_SOURCE_PERF_SAMPLE_H

#include "source/perf/fields.h"

/* A perf record holds less than 64 KiB in all. */
#define KC_PERF_MAX_STACK_BYTES 65528

/*
 * The fixed start of a PERF_RECORD_SAMPLE, with the sample_type that
 * kc_perf_attr_init() (ring.h) sets.
 */
struct kc_perf_sample {
	struct perf_event_header header;
	u64 id;
	u64 ip;
	u32 pid, tid;
	u64 time;
	u32 cpu, reserved;
};

#if defined(__x86_64__)
#define KC_NATIVE_ABI KC_REGS_X86_64
#elif defined(__aarch64__)
#define KC_NATIVE_ABI KC_REGS_ARM64
#else
#error "kcollect runs on x86-64 and arm64"
#endif

/*
 * perf does not report which bits of a pointer hold its authentication code, so
 * assume 48-bit addresses.
 */
static inline u64 kc_perf_pointer_auth_mask(enum kc_regs_abi machine)
{
	return machine == KC_REGS_ARM64 ? ~0ULL << 48 : 0;
}

/* What the conversion of a sample has to know beyond the sample itself. */
struct kc_perf_context {
	enum kc_regs_abi machine; /* the architecture of the kernel */
	u64 regs_mask;		  /* the event's sample_regs_user */
	u32 max_depth; /* a callchain this deep is marked as truncated */
	/*
	 * Set if the sampled thread has exited. It may still run in the kernel,
	 * but has no user stack.
	 */
	bool has_exited;
	bool is_precise; /* keep the pc that PEBS or IBS has recorded */
	/*
	 * Where there is no stack to unwind, make do with the user callchain,
	 * or else with the sample's ip.
	 */
	bool takes_callchain;
};

/*
 * Makes @attr ask for the kernel stack, the user registers and the user stack.
 * Set @attr->precise_ip first, since a precise event also needs perf's user
 * callchain.
 */
void kc_perf_attr_sample_stacks(struct perf_event_attr *attr, u32 stack_bytes);

/*
 * Converts @sample, and builds the result in @out. The caller has set the
 * fields event, weight and comm of @head.
 */
const struct kc_record *
kc_perf_sample_convert(struct kc_buffer *out, struct kc_sample *head,
		       const struct kc_perf_fields *sample,
		       struct kc_perf_context context);

#endif
