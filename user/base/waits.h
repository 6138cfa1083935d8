/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Constants that are shared by the support for language runtimes (runtime/) and
 * by the code that works out what a blocked thread was waiting for.
 */
#ifndef KC_BASE_WAITS_H
#define KC_BASE_WAITS_H

/*
 * System call numbers. They cannot come from the headers, since kcollect can
 * replay samples that were saved on another architecture.
 */
#define KC_X86_64_FUTEX 202
#define KC_X86_64_RESTART_SYSCALL 219
#define KC_ARM64_FUTEX 98
#define KC_ARM64_RESTART_SYSCALL 128

/*
 * The lock class that is reported for a wait on CPython's global interpreter
 * lock. It is a value of the sample attribute KC_LOCK_CLASS (profile/waits.h).
 */
#define KC_GIL "GIL"

#endif
