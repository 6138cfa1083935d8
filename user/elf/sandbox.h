/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KC_ELF_SANDBOX_H
#define KC_ELF_SANDBOX_H

#include <sys/types.h>

#include "base/types.h"

/*
 * For a child of @parent, right after the fork. Leaves it able to compute, to
 * take @more_bytes of memory and to use @fd, and nothing else. It dies with the
 * thread that forked it. False if any of that could not be set up.
 */
bool kc_sandbox_enter(pid_t parent, int fd, u64 more_bytes);

#endif
