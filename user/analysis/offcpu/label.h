/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Adds to a wait the attributes that only the off-CPU analysis can know. Thus
 * "kcollect report --view why" needs nothing but the samples of "wall" or
 * "offcpu".
 */
#ifndef KC_ANALYSIS_OFFCPU_LABEL_H
#define KC_ANALYSIS_OFFCPU_LABEL_H

#include "analysis/offcpu/task.h"

/*
 * Returns a copy of @sched, a wait of @task. The copy's attribute set ->object
 * gains the lock, the lock's holder if the wait is still going on, and KC_HINT
 * if the user has declared waits with this stack idle (--idle-at) or not idle
 * (--busy-at).
 */
struct kc_sched_sample kc_label_wait(struct kc_tasks *tasks,
				     const struct kc_task_state *task,
				     const struct kc_sched_sample *sched);

#endif
