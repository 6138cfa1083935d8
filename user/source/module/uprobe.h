/* SPDX-License-Identifier: GPL-2.0-only */
/* What a uprobe costs, and where one would harm its target. */
#ifndef KC_SOURCE_MODULE_UPROBE_H
#define KC_SOURCE_MODULE_UPROBE_H

#include "base/types.h"

#define KC_OPCODE_BYTES 8

/* Whether a uprobe would change what the x86-64 instruction @code does. */
bool kc_x86_uprobe_misreads(const u8 code[KC_OPCODE_BYTES]);
bool kc_x86_is_call(const u8 code[KC_OPCODE_BYTES]);
/*
 * Whether a uprobe at @offset in the file @fd could harm a program on this
 * machine.
 */
bool kc_uprobe_is_unsafe(int fd, u64 offset);

/* Measures roughly how long a uprobe's trap takes on this machine. */
u64 kc_uprobe_trap_ns(void);

#endif
