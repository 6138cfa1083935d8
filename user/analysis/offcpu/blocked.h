/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds the stalls among waits that are not for locks: the long waits in the
 * middle of a thread's work, as opposed to idle waits for more work (see
 * report/why/nesting.h). The difference may show only in what the thread does
 * next, so a wait is judged again until its verdict can no longer change.
 */
#ifndef KC_ANALYSIS_OFFCPU_BLOCKED_H
#define KC_ANALYSIS_OFFCPU_BLOCKED_H

#include "analysis/offcpu/task.h"

struct kc_blocked_detector {
	struct kc_tasks *tasks;
	struct kc_watcher *watcher;
	/*
	 * A thread that wakes may soon sleep again, which can extend the same
	 * wait. So a wait counts as over only once it has not been extended for
	 * this long.
	 */
	u64 silence_ns;

	u64 idle_ns; /* the sum of the long waits that were idle */
};

/*
 * Reports those of @task's waits that have proved to be stalls by the time
 * @now. Call this for each sample of a wait, and again at @task->judge_at if
 * that is set. @is_snapshot says that a sample taken at @now has shown @task to
 * be blocked.
 */
void kc_blocked_judge(struct kc_blocked_detector *detector,
		      struct kc_task_state *task, u64 now, bool is_snapshot);
/*
 * Like kc_blocked_judge(), but the verdicts are final, since @task has exited
 * or the recording is over.
 */
void kc_blocked_end(struct kc_blocked_detector *detector,
		    struct kc_task_state *task, u64 now);

#endif
