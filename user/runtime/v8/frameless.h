/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * V8's generated code has no CFI. Whenever that code has a frame, fp points at
 * its frame record: the saved fp and the return address. But many builtins and
 * bytecode handlers have no frame, and leave fp at their caller's record. This
 * file determines whether the code has a frame at a given instruction, and so
 * where its return address is.
 */
#ifndef KC_RUNTIME_V8_FRAMELESS_H
#define KC_RUNTIME_V8_FRAMELESS_H

#include "unwind/prologue/code.h"

/* Where a return address is. */
struct kc_v8_return {
	enum kc_v8_place {
		KC_V8_IN_RECORD, /* in the frame record that fp points at */
		KC_V8_ON_STACK,	 /* @at bytes above sp */
		/* In the register whose DWARF number is @at. */
		KC_V8_IN_REGISTER,
	} place;
	s32 at;
};

/*
 * Returns where the return address is when the code is at @pc, or
 * KC_V8_IN_RECORD if that is not found. It follows the instructions from @pc
 * until they link a frame record, unlink one or return. A JavaScript function
 * has a frame except in its first and last few instructions, so the search is
 * short unless @is_builtin.
 */
struct kc_v8_return kc_v8_find_return(struct kc_code *code, u64 pc,
				      bool is_builtin);

#endif
