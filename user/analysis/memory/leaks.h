/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * For --leaks: tracks the sampled memory blocks that have not been freed. Those
 * that remain when their process exits, or the recording ends, are added to the
 * profile as samples. The input is the recording's stream of records
 * (record/record.h). A zeroed struct kc_leaks is valid, and tracks nothing.
 */
#ifndef KC_ANALYSIS_MEMORY_LEAKS_H
#define KC_ANALYSIS_MEMORY_LEAKS_H

#include "base/map.h"
#include "profile/profile.h"
#include "record/record.h"

/* Tracking this many blocks takes about 100 MB. */
#define KC_MAX_LIVE_BLOCKS (1U << 20)

struct kc_leaks {
	struct kc_profile *profile;
	u32 event;
	size_t live, limit;
	/* By pid: the process's sampled blocks that have not been freed. */
	struct kc_map heaps;
	/* By tid: the allocator call that the thread is in. */
	struct kc_map calls;
};

/*
 * A sampled allocator call that has not returned yet, so the address of its
 * block is unknown.
 */
struct kc_pending_allocation {
	u32 pid, tid;
	u64 call; /* the stack pointer at the call's entry */
	u64 size;
	bool maps;
	struct kc_profile_sample sample;
};

void kc_leaks_init(struct kc_leaks *leaks, struct kc_profile *profile,
		   u32 event);
void kc_leaks_expect(struct kc_leaks *leaks,
		     const struct kc_pending_allocation *pending);
/*
 * Handles the records about memory blocks, and about forks, execs and exits.
 * Other records are ignored.
 */
void kc_leaks_take_record(struct kc_leaks *leaks,
			  const struct kc_record *record);
/*
 * Adds the remaining blocks of every process to the profile, and frees what
 * @leaks holds.
 */
void kc_leaks_finish(struct kc_leaks *leaks);

#endif
