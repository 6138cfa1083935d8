/* SPDX-License-Identifier: GPL-2.0-only */
/* What both a language runtime and the analysis of waits must know. */
#ifndef KC_BASE_WAITS_H
#define KC_BASE_WAITS_H

/*
 * System call numbers. They cannot come from the headers, since a replayed
 * recording may be from another architecture.
 */
#define KC_X86_64_FUTEX 202
#define KC_X86_64_RESTART_SYSCALL 219
#define KC_ARM64_FUTEX 98
#define KC_ARM64_RESTART_SYSCALL 128

/* The lock class of CPython's global interpreter lock. */
#define KC_GIL "GIL"

#endif
