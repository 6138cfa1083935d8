/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Infers the frame layout of code without CFI from its instructions: where the
 * CFA, the return address and the saved frame pointer are. A frame record is
 * the saved frame pointer and the return address above it, and a function links
 * its record by pointing fp at it. A root is the outermost frame of a stack.
 */
#ifndef KC_UNWIND_PROLOGUE_LAYOUT_H
#define KC_UNWIND_PROLOGUE_LAYOUT_H

#include "unwind/prologue/code.h"

enum kc_layout_kind {
	KC_LAYOUT_UNKNOWN, /* no layout found; try the frame pointer */
	/*
	 * No layout was found, and the function was not seen to link a frame
	 * record, so following the frame pointer would skip callers.
	 */
	KC_LAYOUT_NO_RECORD,
	KC_LAYOUT_FROM_SP, /* CFA = sp + @cfa_offset */
	KC_LAYOUT_FROM_FP,
	/*
	 * The CFA is relative to register @base or, if @cfa_is_saved, to the
	 * word stored at @base + @saved_at.
	 */
	KC_LAYOUT_INDIRECT,
	/*
	 * The function realigns its stack, as gcc's main() does on i386. Its
	 * frame record has only a copy of the return address, so the CFA must
	 * be found by searching the stack above it for the original.
	 */
	KC_LAYOUT_REALIGNED,
	KC_LAYOUT_ROOT,
	/*
	 * Just after the clone system call: a root in the child, and an empty
	 * frame in the parent.
	 */
	KC_LAYOUT_AFTER_CLONE,
	KC_LAYOUT_SIGNAL, /* a signal handler's return trampoline */
	KC_LAYOUT_ARM32,  /* described by @arm32 */
};

enum {
	KC_ARM32_THUMB_FP,
	KC_ARM32_ARM_FP,
	KC_ARM32_RETURN,
	KC_ARM32_SAVES
};

/*
 * 32-bit arm has two frame pointers, r7 in Thumb code and r11 in ARM code, and
 * unwinding the caller may need either.
 */
struct kc_arm32_frame {
	/*
	 * For each of sp, r7 and r11: if @known, the CFA is the value of @reg
	 * plus @to_cfa.
	 */
	struct kc_arm32_base {
		u8 reg;
		bool known;
		u32 to_cfa;
	} bases[3];
	struct kc_arm32_save {
		u8 reg;
		bool unchanged;
		/* The offset from the CFA at which @reg is saved, or 0. */
		s32 slot;
	} saves[KC_ARM32_SAVES];
	/*
	 * For code without a symbol, the guessed start of the function. The
	 * unwinder must check that the caller's call instruction leads there.
	 */
	u32 unproven_start;
};

struct kc_frame_layout {
	u8 kind;
	/*
	 * The pc is in the code at the program's entry point. Such a frame is a
	 * root if the frame pointer is null.
	 */
	bool starts_program;
	/*
	 * The pc is just past a signal trampoline, so this is a signal frame if
	 * the thread is in the sigreturn system call.
	 */
	bool after_sigreturn;
	/*
	 * On arm64: the code is about to link a frame record, so fp is still
	 * the caller's. The record may be anywhere in the frame, so the
	 * computed CFA is only a lower bound.
	 */
	bool fp_is_callers;
	/*
	 * The function links a frame record or uses fp as a frame pointer, so
	 * the record at fp is taken to be its own, not an outer frame's.
	 */
	bool owns_record;
	/*
	 * The function has made a call without allocating any stack space, and
	 * is not seen to return. So it may be the first function of a fiber. It
	 * is a root if this layout leads to no valid return address.
	 */
	bool starts_fiber;
	/*
	 * For KC_LAYOUT_INDIRECT: whether @cfa_offset is added to the word
	 * stored at register @base + @saved_at, and not to @base itself.
	 */
	bool cfa_is_saved;
	u8 base;
	s32 saved_at;
	s32 cfa_offset;
	/*
	 * Where the return address and fp are saved, as offsets from the CFA. 0
	 * if the value is still in its register.
	 */
	s32 return_offset;
	s32 fp_offset;
	struct kc_arm32_frame arm32;
};

/*
 * The pc of a frame: the next instruction if @interrupted, else a return
 * address.
 */
struct kc_frame_pc {
	u64 pc;
	bool interrupted;
};

/*
 * The layout at @point in an ELF file's code. This is expensive, so cache the
 * result.
 */
struct kc_frame_layout kc_layout_of(struct kc_code *code,
				    struct kc_frame_pc point);

/*
 * Returns the layout at @point in JIT code. Examines only the next few
 * instructions, and succeeds if they return or set up a frame record.
 */
struct kc_frame_layout kc_layout_of_generated(struct kc_code *code,
					      struct kc_frame_pc point);

/*
 * Returns the layout at @point in JIT code, for when kc_layout_of_generated()
 * fails. This searches much further, so cache the result.
 */
struct kc_frame_layout kc_analyze_generated(struct kc_code *code,
					    struct kc_frame_pc point);

/* Whether the instructions prove that the code at @point has a frame. */
bool kc_has_frame(struct kc_code *code, struct kc_frame_pc point);

/* Whether the analysis finds no path from @point to a return. */
bool kc_never_returns(struct kc_code *code, struct kc_frame_pc point);

/*
 * Whether @address is a fake return address that a library gives to the first
 * function of a fiber or coroutine.
 */
bool kc_is_fiber_exit(struct kc_code *code, u64 address);

bool kc_is_signal_trampoline(struct kc_code *code, u64 address);

#endif
