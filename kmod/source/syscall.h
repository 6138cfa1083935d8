/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reads the totals that a "syscall" event keeps for each system call, such as
 * the number of calls and the time spent in them (struct kc_syscall_totals).
 */
#ifndef KC_SYSCALL_H
#define KC_SYSCALL_H

#include "source/source.h"

/*
 * Answers KC_IOC_SYSCALLS: sums the totals of all CPUs into the user buffer
 * that @spec names. May be called whether or not the session is sampling. Takes
 * no lock, and may sleep.
 */
int kc_syscalls_read(struct kc_scope *scope,
		     const struct kc_syscalls_spec *spec);

#endif
