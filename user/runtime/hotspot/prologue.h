/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds the caller of JVM-generated code that was sampled at an arbitrary
 * instruction. HotSpot records no unwind information for prologues, epilogues,
 * adapters and stubs. But all code returns to its caller in the end, so the
 * analysis follows the instructions up to the return, and records what they do
 * to the stack on the way. The result is an unwind program, a short list of
 * register operations, which is run on each sample's registers.
 */
#ifndef KC_RUNTIME_HOTSPOT_PROLOGUE_H
#define KC_RUNTIME_HOTSPOT_PROLOGUE_H

#include "unwind/prologue/isa.h"

struct kc_process;

#define KC_PROGRAM_MAX_OPS 64

enum kc_program_end {
	KC_PROGRAM_NONE, /* the analysis failed */
	/*
	 * The program gives the registers at a later instruction of the same
	 * code, where the code's stack frame is complete (fully set up).
	 */
	KC_PROGRAM_IN_FRAME,
	/*
	 * The program gives the caller's registers, with the caller's pc in the
	 * pseudo-register KC_ISA_RETURN.
	 */
	KC_PROGRAM_RETURNS,
	/*
	 * As KC_PROGRAM_RETURNS, assuming that a jump out of the code is a tail
	 * call.
	 */
	KC_PROGRAM_JUMPS,
};

struct kc_program {
	enum kc_program_end end;
	u32 count;
	struct kc_op ops[KC_PROGRAM_MAX_OPS];
};

enum kc_region_kind {
	KC_REGION_STUB, /* analyze until the code returns */
	/*
	 * Analyze until the code returns, or until many instructions in a row
	 * leave sp alone, which is taken to mean that the frame is complete.
	 */
	KC_REGION_COMPILED,
	/*
	 * Analyze until the code returns, dispatches the next bytecode, or
	 * drops its frame.
	 */
	KC_REGION_INTERPRETER,
};

struct kc_region {
	enum kc_region_kind kind;
	u64 begin, end; /* the code of one CodeBlob */
	/*
	 * The frame is complete at this address, and after a call that returns
	 * to any of @call_offsets.
	 */
	u64 frame_complete;
	const u32 *call_offsets; /* offsets from @begin, sorted */
	size_t call_count;
	/*
	 * Optional: a bit for each byte of the code, which is set where the
	 * frame, of @frame_bytes, is known to be complete. An analysis stops at
	 * such an instruction, and sets the bits of those on its own path.
	 */
	u8 *in_frame;
	u64 frame_bytes;
	/*
	 * A mask of the registers that may hold a value that unwinding needs,
	 * such as the caller's fp or the return address. The program leaves out
	 * stores of any other register to the stack.
	 */
	u64 frame_registers;
	/*
	 * A mask of the registers to compute besides sp, fp and the return
	 * address.
	 */
	u64 wanted_registers;
};

void kc_jvm_analyze(struct kc_process *process, const struct kc_isa *isa,
		    const struct kc_region *region, u64 pc,
		    struct kc_program *program);

/*
 * The index of the first of the sorted @offsets that is at least @offset, or
 * @count if there is none.
 */
size_t kc_first_offset_from(const u32 *offsets, size_t count, u64 offset);

#endif
