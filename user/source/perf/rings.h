/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A set of perf ring buffers, on all online CPUs. Their records are merged by
 * time, together with those of any other stream (record/order.h) that the
 * caller adds to the set's @order.
 */
#ifndef KC_SOURCE_PERF_RINGS_H
#define KC_SOURCE_PERF_RINGS_H

#include <poll.h>

#include "source/perf/ring.h"

/* A zeroed set is empty. */
struct kc_rings {
	struct kc_order order;
	KC_VEC(struct kc_perf_ring *) perf;
	KC_VEC(struct pollfd) polled;
};

/*
 * Opens a ring of @size bytes on each online CPU, in place of the set's rings
 * that have the same value of @system_wide. While memory is short, @size is
 * halved, down to @least. With @system_wide, a ring receives the side-band
 * records (mappings, forks and exits) of every task on its CPU. Without, it
 * receives only the output of the events that are redirected to it.
 */
int kc_rings_open(struct kc_rings *rings, struct kc_perf_reader *reader,
		  u64 size, u64 least, bool system_wide);
void kc_rings_close(struct kc_rings *rings, bool system_wide);
void kc_rings_free(struct kc_rings *rings);

/*
 * Polls the rings, @wake_fd and @device, which is a descriptor of /dev/kcollect
 * or -1. Returns the revents of @device.
 */
short kc_rings_wait(struct kc_rings *rings, int device, int wake_fd,
		    int timeout_ms);

#endif
