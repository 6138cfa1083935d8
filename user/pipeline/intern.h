/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Interns a sample's thread and its stack, user and kernel, in a profile: each
 * gets an id there.
 */
#ifndef KC_PIPELINE_INTERN_H
#define KC_PIPELINE_INTERN_H

#include "analysis/analysis.h"
#include "pipeline/target.h"

/*
 * Sets the thread and the stack in @sample->row.key, as ids in
 * @frames->profile. @thread caches what earlier samples of that thread have
 * interned.
 */
void kc_intern_sample(struct kc_unwound_sample *sample,
		      struct kc_thread *thread, struct kc_frame_table *frames);

#endif
