/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Identifies the caller, the process that has connected to the root service
 * ("kcollect serve"), and decides what it may see. The kernel's ptrace access
 * check is not reimplemented here. Instead, the process that handles the
 * request takes on the caller's ids, and the kernel applies that check, and the
 * permissions of each file that is opened.
 */
#ifndef KC_BROKER_CALLER_H
#define KC_BROKER_CALLER_H

#include <sys/socket.h>

#include "base/error.h"
#include "base/tasks.h"

/* The caller's credentials. Free @groups with kc_ids_free(). */
struct kc_peer {
	/* The caller's pid, uid and gid at the time of its connect(). */
	struct ucred ids;
	struct kc_ids groups;
};

int kc_caller_identify(struct kc_peer *caller, int fd, struct kc_error *error);
bool kc_caller_is_in(const struct kc_peer *caller, gid_t group);
/*
 * Refuses a caller that is setuid or setgid, is in another pid or user
 * namespace than the service, or has exited. @fd is its connection.
 */
int kc_caller_check(const struct kc_peer *caller, int fd,
		    struct kc_error *error);
/*
 * Fails if Yama's ptrace_scope keeps @caller from tracing the process @target.
 * Yama's answer depends on which process asks, so taking on the caller's ids
 * does not cover it.
 */
int kc_caller_check_yama(const struct kc_peer *caller, u32 target,
			 struct kc_error *error);

/*
 * Takes on the caller's ids for good. Call it before starting any thread. The
 * real uid stays root's, so that the caller cannot signal the process.
 */
int kc_caller_become(const struct kc_peer *caller, struct kc_error *error);
/*
 * Turns CAP_PERFMON and CAP_SYS_PTRACE, which kcollect's kernel module demands,
 * on or off for this thread. Call it only after kc_caller_become().
 */
void kc_set_privileged(bool on);

/*
 * Returns 0 if the caller may trace @pid now, -EACCES if not, -ESRCH if the
 * process is gone, and -EAGAIN if the answer is not yet known, as during an
 * exec. Call it only after kc_caller_become(), with the capabilities off.
 */
int kc_may_trace(u32 pid);

#endif
