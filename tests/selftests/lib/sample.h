/* SPDX-License-Identifier: GPL-2.0-only */
/* A sample, taken apart. */
#ifndef SELFTEST_SAMPLE_H
#define SELFTEST_SAMPLE_H

#include <uapi/kcollect.h>

#include "system.h"

#ifdef __x86_64__
#define NATIVE_ABI KC_REGS_X86_64
#define NR_REGS 16
#define SP_REG 7
#define RED_ZONE 128
#else
#define NATIVE_ABI KC_REGS_ARM64
#define NR_REGS 32
#define SP_REG 31
#define RED_ZONE 0
#endif

#define MAX_RUNS 80

struct sample {
	const struct kc_sample *fixed;
	unsigned int flags;
	const __u64 *kernel;
	size_t kernel_frames;
	const struct kc_user_regs *regs; /* or NULL */
	const struct kc_user_memory
		*runs[MAX_RUNS]; /* stack, then side reads */
	size_t nr_runs;
	size_t nr_stack_runs;
	size_t stack_bytes;
	/* What pointer chains have read: see sample_chain_read(). */
	const struct kc_user_memory *first_chain_read;
	size_t nr_chain_reads;
	size_t chain_bytes;
	/* Each of these may be NULL. */
	const struct kc_thread_pointer *thread_pointer;
	const struct kc_times *times;
	const struct kc_wait *wait;
	const struct kc_wakeup *wakeup;
	const struct kc_call *call;
	const struct kc_file *file;
	const struct kc_allocation *allocation;
	const struct kc_precise *precise;
	const struct kc_caller *callers;
	size_t nr_callers;
};

/* Ends the test unless every byte of the record is as the ABI says. */
void sample_parse(struct sample *sample, const struct kc_record *record);

uint64_t sample_sp(const struct sample *sample);
const struct kc_user_memory *sample_chain_read(const struct sample *sample,
					       size_t index);
uint64_t run_end(const struct kc_user_memory *run);

/* The innermost kernel frame whose name contains @part, or -1. */
int sample_find_frame(const struct sample *sample, const char *part);

#endif
