/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * On x86-64 from Linux 6.11 on, a uretprobe makes the probed thread do a system
 * call. Some kernels pass that call to the thread's seccomp filter, which could
 * then kill the thread.
 */
#ifndef KC_SOURCE_MODULE_URETPROBE_H
#define KC_SOURCE_MODULE_URETPROBE_H

#include "base/types.h"

/* The result of trying the uretprobe system call in a child process. */
enum kc_uretprobe_trial {
	KC_URETPROBE_UNKNOWN,
	KC_URETPROBE_MISSING,	 /* the kernel has no such call */
	KC_URETPROBE_FILTERED,	 /* a seccomp filter can refuse the call */
	KC_URETPROBE_UNFILTERED, /* the call bypasses seccomp filters */
};

enum kc_uretprobe_trial kc_uretprobe_try(void);
/*
 * Whether seccomp filters see the uretprobe system call. The answer comes from
 * @trial, unless that is KC_URETPROBE_UNKNOWN. @release, as in uname -r, is
 * only the fallback, since distributions backport both the call and its
 * exemption from seccomp.
 */
bool kc_returns_meet_seccomp(enum kc_uretprobe_trial trial,
			     const char *release);
/* kc_returns_meet_seccomp() for the running kernel; false unless x86-64. */
bool kc_seccomp_sees_returns(void);

#endif
