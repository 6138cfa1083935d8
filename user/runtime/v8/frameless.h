/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * V8's generated code has no CFI, but links a frame record whenever it has a
 * frame. This finds out whether it has one at a given instruction. Many
 * builtins and bytecode handlers have none, and use their caller's.
 */
#ifndef KC_RUNTIME_V8_FRAMELESS_H
#define KC_RUNTIME_V8_FRAMELESS_H

#include "unwind/prologue/code.h"

/* Where a return address is. */
struct kc_v8_return {
	enum kc_v8_place {
		KC_V8_IN_RECORD,   /* in the frame record that fp points at */
		KC_V8_ON_STACK,	   /* @at bytes above sp */
		KC_V8_IN_REGISTER, /* in the register with the DWARF number @at
				    */
	} place;
	s32 at;
};

/*
 * Follows the instructions from @pc until they link a frame record, unlink one
 * or return. JavaScript functions have a frame except at their very ends, so
 * the search is short unless @is_builtin.
 */
struct kc_v8_return kc_v8_find_return(struct kc_code *code, u64 pc,
				      bool is_builtin);

#endif
