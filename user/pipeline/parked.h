/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Adds parked goroutines and virtual threads to the event "wall", which
 * measures wall-clock time. A parked task is on no thread, so the kernel cannot
 * sample it. Instead, kcollect's support for each language polls the process's
 * memory for such tasks (poll_parked() in runtime/runtime.h).
 */
#ifndef KC_PIPELINE_PARKED_H
#define KC_PIPELINE_PARKED_H

#include "pipeline/worker.h"

/*
 * Reads the parked tasks of all processes, and adds them to @worker's profile
 * as samples. Does nothing unless "wall" is recorded, @worker is the first of
 * the threads that unwind samples, and the next poll is due at @now. Call this
 * at each KC_RECORD_TICK, the record that says that all records up to @now have
 * arrived.
 */
void kc_poll_parked(struct kc_worker *worker, u64 now);

#endif
