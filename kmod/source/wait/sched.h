/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Probes on the scheduler's tracepoints. They record each thread's time on and
 * off the CPU in the thread's struct kc_account.
 */
#ifndef KC_WAIT_SCHED_H
#define KC_WAIT_SCHED_H

#include "target/hooks.h"

extern struct kc_hooks kc_sched_hooks;

#endif
