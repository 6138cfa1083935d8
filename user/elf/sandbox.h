/* SPDX-License-Identifier: GPL-2.0-only */
/* The sandbox in which untrusted DWARF is parsed. */
#ifndef KC_ELF_SANDBOX_H
#define KC_ELF_SANDBOX_H

#include <sys/types.h>

#include "base/types.h"

/*
 * Confines the calling process, a child that @parent has just forked. The child
 * can then only compute, allocate up to @more_bytes of further memory, and read
 * and write @fd. It dies with the thread that forked it. False if any of that
 * could not be set up.
 */
bool kc_sandbox_enter(pid_t parent, int fd, u64 more_bytes);

#endif
