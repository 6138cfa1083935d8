/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Checks and indexes the sections of a sample record: its kernel stack, user
 * registers, copies of user memory and so on (see uapi/kcollect.h).
 */
#ifndef KC_RECORD_SAMPLE_H
#define KC_RECORD_SAMPLE_H

#include "base/vec.h"
#include "record/record.h"

#define KC_MAX_REGS 32

/*
 * A section that only imported samples have, in place of a copy of the stack:
 * the user stack as addresses, laid out as struct kc_kernel_stack.
 */
#define KC_SECTION_CALLCHAIN 0x8000

static inline bool kc_sample_is_stackless(const struct kc_sample *sample)
{
	return sample->header.flags & KC_SAMPLE_STACKLESS;
}

struct kc_range {
	u64 address;
	u64 length;
	const u8 *bytes;
};

/*
 * One parsed sample, whose pointers lead into the sample's record. Reuse one
 * view for many samples, and then call kc_sample_view_free().
 */
struct kc_sample_view {
	const struct kc_sample *head;
	const u64 *kernel;
	u32 kernel_depth;
	u32 callchain_depth;
	const u64 *callchain;		 /* NULL without KC_SECTION_CALLCHAIN */
	const struct kc_user_regs *regs; /* NULL without user context */
	/* Each of these sections is NULL if the sample lacks it. */
	const struct kc_times *times;
	const struct kc_wait *wait;
	const struct kc_wakeup *wakeup;
	const struct kc_call *call;
	const struct kc_file *file;
	const struct kc_allocation *allocation;
	const struct kc_precise *precise;
	const struct kc_caller *callers;
	u32 caller_count;
	/* The base of the thread's local storage, or 0 if it is not known. */
	u64 thread_pointer;
	/*
	 * How many ranges at the end of @memory the kernel module has read by
	 * following pointer chains: short lists of loads and copies that it
	 * runs for each sample (struct kc_chain_spec).
	 */
	u32 chain_reads;
	/* The copies of user memory: the stack first, then any others. */
	KC_VEC(struct kc_range) memory;
};

/*
 * Fills in @view from @record, which must have passed kc_record_valid().
 * Returns false if the record's sections are malformed.
 */
bool kc_sample_parse(struct kc_sample_view *view,
		     const struct kc_record *record);
void kc_sample_view_free(struct kc_sample_view *view);

/* The copied range that holds all @size bytes at @address, or NULL. */
const struct kc_range *kc_sample_find(const struct kc_sample_view *view,
				      u64 address, size_t size);

/*
 * Reads @size bytes at @address from the sample's copies of user memory.
 * Returns false, with @out untouched, if no one range holds them all.
 */
bool kc_sample_read(const struct kc_sample_view *view, u64 address, void *out,
		    size_t size);

static inline bool kc_wait_is_ongoing(const struct kc_wait *wait)
{
	return wait->header.flags & KC_WAIT_ONGOING;
}

/*
 * When the thread first slept in the system call or page fault of @wait,
 * rounded down to a microsecond. All sleeps of one call give the same value.
 */
static inline u64 kc_call_start(const struct kc_wait *wait)
{
	return (wait->start / 1000 - wait->call_age_us) * 1000;
}

#endif
