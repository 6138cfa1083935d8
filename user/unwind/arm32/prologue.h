/* SPDX-License-Identifier: GPL-2.0-only */
/* Infers the layout of a 32-bit arm frame from its function's instructions. */
#ifndef KC_UNWIND_ARM32_PROLOGUE_H
#define KC_UNWIND_ARM32_PROLOGUE_H

#include "unwind/arm32/isa.h"
#include "unwind/prologue/layout.h"

/*
 * Returns the frame's layout at the pc @point: how to find the CFA and the
 * saved registers there. Its kind is KC_LAYOUT_ARM32, or KC_LAYOUT_UNKNOWN on
 * failure.
 */
struct kc_frame_layout kc_analyze_arm32(struct kc_code *code,
					struct kc_frame_pc point);

struct kc_arm32_insn kc_code_decode_arm32(struct kc_code *code, u64 address,
					  bool thumb);

#endif
