/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Adds attributes to the sample of an off-CPU wait, for facts that are known
 * only while recording. "kcollect report --view why" can then work from nothing
 * but the saved samples of the event "wall" or "offcpu".
 */
#ifndef KC_ANALYSIS_OFFCPU_LABEL_H
#define KC_ANALYSIS_OFFCPU_LABEL_H

#include "analysis/offcpu/task.h"

/*
 * Returns a copy of @sched, which is a wait of @task, with these added to the
 * set of attributes in its field @object:
 *
 * - The awaited lock, if any.
 * - The lock's holder, if the wait is still going on or is for a Python lock.
 *   Reports normally blame the thread that woke the waiter, but an unfinished
 *   wait has no waker, and a wait for the GIL can end by a timeout.
 * - KC_HINT, if the user has declared waits with this stack idle (--idle-at)
 *   or not idle (--busy-at).
 */
struct kc_sched_sample kc_label_wait(struct kc_tasks *tasks,
				     const struct kc_task_state *task,
				     const struct kc_sched_sample *sched);

#endif
