/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KC_SYSCALL_H
#define KC_SYSCALL_H

#include "source/source.h"

/* Adds a "syscall" event's totals to KC_SYSCALL_ROWS @sums, at any time. */
void kc_syscalls_add_totals(const struct kc_event *event,
			    struct kc_syscall_totals *sums);

#endif
