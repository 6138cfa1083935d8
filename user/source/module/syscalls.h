/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * kcollect's kernel module keeps exact totals (calls, errors, time) for each
 * system call. This turns those totals into records (record/record.h).
 */
#ifndef KC_SOURCE_MODULE_SYSCALLS_H
#define KC_SOURCE_MODULE_SYSCALLS_H

#include "record/record.h"

/* The totals as last emitted. A zeroed struct means that none were emitted. */
struct kc_syscall_state {
	/* KC_SYSCALL_ROWS entries; whoever owns this struct frees them. */
	struct kc_syscall_totals *reported;
	u64 reported_at;
};

/*
 * Emits a record, with the increase, for each system call whose totals have
 * changed. The first call also emits a record for each unchanged system call
 * that has a name, so that the recording holds all the names. @device is a
 * descriptor of /dev/kcollect, and @event is the id of the "syscall" event,
 * which each record carries.
 */
int kc_syscalls_put(struct kc_syscall_state *state, int device, u32 event,
		    struct kc_record_sink *sink);
/*
 * Emits only the names of the system calls, in records whose totals are zero.
 * Samples hold just a call's number, and the recording may be replayed on an
 * architecture with other numbers.
 */
void kc_syscalls_put_names(struct kc_record_sink *sink);

/* The name of this architecture's system call @number, or NULL. */
const char *kc_native_syscall_name(u64 number);

#endif
