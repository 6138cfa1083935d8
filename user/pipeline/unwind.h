/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Unwinds a sample's user stack from the copy that the kernel made. If the
 * stack is truncated, a warning in the profile may say why. The result is also
 * used to correct how much of that thread's stack the kernel module copies in
 * later samples.
 */
#ifndef KC_PIPELINE_UNWIND_H
#define KC_PIPELINE_UNWIND_H

#include "analysis/analysis.h"
#include "pipeline/target.h"

/*
 * Stores the unwound frames in @sample->walk, and the reason why unwinding
 * stopped in @sample->end. If the sample has no usable user stack, as during an
 * exec, sets @sample->view.regs to NULL. Warnings go into the profile @notes.
 */
void kc_unwind_sample(struct kc_unwound_sample *sample,
		      struct kc_target *target, struct kc_thread *thread,
		      struct kc_profile *notes);

#endif
