/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Decides which off-CPU waits each session (an open file of /dev/kcollect)
 * samples, and how much time each sample stands for. These functions run under
 * the scheduler's locks, and are not safe in an NMI.
 */
#ifndef KC_WAIT_WEIGH_H
#define KC_WAIT_WEIGH_H

#include "target/account.h"

/*
 * Lets each session decide whether to sample the wait of @task, which is being
 * switched in. @account holds the task's off-CPU times.
 */
void kc_report_wait(struct kc_account *account, const struct task_struct *task,
		    u64 now);
/*
 * Lets each session decide whether to sample the code that is waking @task:
 * current, or the interrupt that current is in.
 */
void kc_report_wakeup(const struct kc_account *account,
		      const struct task_struct *task, u64 now);

#endif
