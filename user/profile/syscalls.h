/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Names that the event "syscall" uses for the attributes (key-value pairs) of
 * its samples and for its exact counts (struct kc_count in profile.h). The
 * names are stored in recordings, so they must not change.
 */
#ifndef KC_PROFILE_SYSCALLS_H
#define KC_PROFILE_SYSCALLS_H

#include "base/types.h"

/*
 * The attributes of a sample. KC_SYSCALL is the system call's name. KC_CALLS is
 * the number of similar calls that the sample stands for.
 */
#define KC_SYSCALL "syscall"
#define KC_CALLS "calls"
#define KC_ERRNO "errno" /* such as "EAGAIN", if the call failed */
#define KC_ZERO "zero"	 /* 1, if the call returned 0 */
/*
 * The bytes that each of a sample's calls moved. This attribute is present only
 * if the sample has a KC_OBJECT_KIND (waits.h), which says whether the calls
 * were on a file, a socket and so on.
 */
#define KC_TRANSFERRED "transferred"

/*
 * What is counted exactly for each system call, besides KC_CALLS. These are
 * values of kc_count.measure.
 */
#define KC_ERRORS "errors"
#define KC_TIMEOUTS "timeouts" /* the errors that are ETIMEDOUT */
#define KC_ZEROS "zeros"
#define KC_RESULTS "results" /* the sum of positive return values */
#define KC_CALL_TIME "ns"
#define KC_SLEPT "slept"
#define KC_SLEPT_TIME "slept_ns"

/* Whether the system call @name returns a number of bytes. */
bool kc_syscall_transfers(const char *name);
/* Whether @name returns a number of ready descriptors or events. */
bool kc_syscall_polls(const char *name);
/*
 * Whether ETIMEDOUT from @name only means that the timeout which its caller
 * passed has expired, as with futex, and so is no real error.
 */
bool kc_syscall_may_time_out(const char *name);

#endif
