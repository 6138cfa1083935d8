/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Adds parked goroutines and virtual threads to the event "wall". They are on
 * no thread, so the kernel cannot sample them, and the language runtimes poll
 * them instead (poll_parked() in runtime/runtime.h).
 */
#ifndef KC_PIPELINE_PARKED_H
#define KC_PIPELINE_PARKED_H

#include "pipeline/worker.h"

/* Polls all processes, if that is due. Call it at each KC_RECORD_TICK. */
void kc_poll_parked(struct kc_worker *worker, u64 now);

#endif
