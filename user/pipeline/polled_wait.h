/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Makes samples from the off-CPU waits that pipeline/poller.h finds by polling
 * /proc.
 */
#ifndef KC_PIPELINE_POLLED_WAIT_H
#define KC_PIPELINE_POLLED_WAIT_H

#include "pipeline/worker.h"

/* Adds @wait to @worker->profile, as a sample of the event "offcpu". */
void kc_take_polled_wait(struct kc_worker *worker,
			 const struct kc_polled_wait *wait);

#endif
