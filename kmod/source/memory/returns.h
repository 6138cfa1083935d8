/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Undoes pending return probes (uretprobes). Such a probe replaces a return
 * address with a trampoline's, which breaks exceptions and coroutines; see
 * returns.c. These functions run in the probed thread's process context, from a
 * uprobe's handler, and may sleep.
 */
#ifndef KC_MEMORY_RETURNS_H
#define KC_MEMORY_RETURNS_H

#include <uapi/kcollect.h>

bool kc_is_trampoline(unsigned long address);
/*
 * If the call that @caller describes has a pending return probe, puts its true
 * return address back on the stack. @sp is the thread's present stack pointer.
 */
void kc_return_undo(struct kc_caller *caller, u64 sp);
/*
 * Calls kc_return_undo() for each call that has a pending return probe, and
 * whose stack pointer on entry was below @limit.
 */
void kc_returns_undo_below(u64 limit, u64 sp);

#endif
