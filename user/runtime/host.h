/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A language runtime (see runtime.h) can ask three things of the rest of
 * kcollect: a note in the quality summary that follows a profile, a new sample
 * of a blocked thread, and side reads. Those are small ranges of the target's
 * memory that each sample of a thread copies besides its stack.
 */
#ifndef KC_RUNTIME_HOST_H
#define KC_RUNTIME_HOST_H

#include "runtime/runtime.h"

/* Adds a line to the quality summary. @remedy says how to fix the cause. */
void kc_runtime_note(const struct kc_runtime *runtime, const char *remedy,
		     const char *format, ...) __printf(3, 4);

/*
 * Sends the kernel a new list of side reads for thread @tid. Call this when the
 * ranges that @runtime wants have changed. The kernel can only replace all of a
 * thread's ranges at once, so every attached runtime is asked for its ranges
 * again.
 */
void kc_runtime_update_side_reads(const struct kc_runtime *runtime, u32 tid);

/*
 * Adds a range to the side reads in @spec, by widening a nearby range or by
 * taking a free slot. If neither is possible, the range is left out, and
 * reading it from a sample fails.
 */
void kc_add_side_read(struct kc_thread_spec *spec, u64 address, u64 length);

/*
 * Asks the kernel module for a new sample of @sample's thread, if @sample shows
 * the thread still blocked. The module normally samples a long wait only once
 * before it ends.
 */
void kc_resample_if_blocked(struct kc_runtime_host *host,
			    const struct kc_sample_view *sample);

#endif
