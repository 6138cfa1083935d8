/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the instructions that the kernel accepts for a uprobe, and misreads. */
#ifndef KC_SOURCE_MODULE_UPROBE_H
#define KC_SOURCE_MODULE_UPROBE_H

#include "base/types.h"

#define KC_OPCODE_BYTES 8

/* Whether a uprobe would change what the x86-64 instruction @code does. */
bool kc_x86_uprobe_misreads(const u8 code[KC_OPCODE_BYTES]);
/* The same for this machine, and the instruction at @offset in the file @fd. */
bool kc_uprobe_misreads(int fd, u64 offset);

#endif
