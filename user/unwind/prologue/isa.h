/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Decodes as much of x86 and arm64 code as prologue analysis needs: control
 * flow, and moves of full registers to and from the stack. 32-bit arm has its
 * own decoder in unwind/arm32/, which borrows kc_field() and kc_sign_extend()
 * from this file.
 */
#ifndef KC_UNWIND_PROLOGUE_ISA_H
#define KC_UNWIND_PROLOGUE_ISA_H

#include "base/reader.h"

/*
 * Registers have their DWARF numbers. These pseudo-registers come after them.
 */
enum {
	KC_ISA_RETURN = 32, /* gets the address that the code returns to */
	KC_ISA_SCRATCH,	    /* the temporary of a memory-to-memory move */
	KC_ISA_UNKNOWN,	    /* its value is never known */
	KC_ISA_REGS,
};

enum kc_op_kind {
	KC_OP_ADD,   /* reg = base + operand */
	KC_OP_AND,   /* reg = base & operand */
	KC_OP_LOAD,  /* reg = *(base + operand) */
	KC_OP_STORE, /* *(base + operand) = reg */
};

struct kc_op {
	u8 kind;
	u8 reg;
	u8 base;
	s32 operand;
};

enum kc_flow {
	KC_FLOW_STOP, /* a trap, or no instruction at all */
	KC_FLOW_NEXT,
	KC_FLOW_CALL,
	KC_FLOW_BRANCH, /* to the target, or on to the next instruction */
	KC_FLOW_JUMP,
	KC_FLOW_INDIRECT,
	/*
	 * An indirect jump to register @through, which is how HotSpot's
	 * interpreter returns.
	 */
	KC_FLOW_THROUGH_REGISTER,
	KC_FLOW_RETURN,
};

#define KC_INSN_MAX_BYTES 16

struct kc_insn {
	enum kc_flow flow;
	u8 length;
	u8 through;
	u8 op_count;
	struct kc_op ops[4];
	/* The target's address minus the address of this instruction. */
	s64 distance;
};

struct kc_isa {
	u8 sp, fp;
	/*
	 * The effects of a return instruction, used to treat a tail call as a
	 * return. Only @ops and @op_count are filled in.
	 */
	struct kc_insn ret;

	/* Decodes one instruction into @insn, which the caller must zero. */
	void (*decode)(struct kc_reader *code, struct kc_insn *insn);
	/* Whether @before, the 8 bytes below an address, end with a call. */
	bool (*ends_with_call)(u64 before);
};

/* kc_isa_i386 uses the DWARF register numbers of x86-64, not those of i386. */
extern const struct kc_isa kc_isa_x86_64, kc_isa_i386, kc_isa_arm64;

static inline void kc_insn_add(struct kc_insn *insn, enum kc_op_kind kind,
			       u8 reg, u8 base, s32 operand)
{
	insn->ops[insn->op_count++] =
		(struct kc_op){ kind, reg, base, operand };
}

static inline u32 kc_field(u32 word, unsigned int lowest, unsigned int width)
{
	return word >> lowest & (BIT(width) - 1);
}

static inline s64 kc_sign_extend(u64 value, unsigned int bits)
{
	return (s64)(value << (64 - bits)) >> (64 - bits);
}

#endif
