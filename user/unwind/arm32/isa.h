/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Describes what a 32-bit arm instruction, ARM or Thumb, does to the registers.
 */
#ifndef KC_UNWIND_ARM32_ISA_H
#define KC_UNWIND_ARM32_ISA_H

#include "unwind/prologue/isa.h"

enum {
	KC_ARM32_R7 = 7, /* the frame pointer of Thumb code */
	KC_ARM32_FP = 11,
	KC_ARM32_SP = 13,
	KC_ARM32_LR = 14,
	KC_ARM32_PC = 15,
	KC_ARM32_REGS
};

#define KC_ARM32_ALWAYS 14

enum kc_arm32_flow {
	KC_ARM32_NEXT,
	KC_ARM32_CALL,	 /* to @target; indirect if @target is 0 */
	KC_ARM32_JUMP,	 /* to @target */
	KC_ARM32_BRANCH, /* to @target, or on to the next instruction */
	/*
	 * An indirect jump of a form that switch statements use. A jump table
	 * may follow it.
	 */
	KC_ARM32_SWITCH,
	KC_ARM32_LEAVE, /* a return, a trap or any other indirect jump */
};

/* What the entries of a switch statement's jump table are. */
enum kc_arm32_table {
	/*
	 * Entries of 1 or 2 bytes. Each is the distance from the table's start
	 * to a case, counted in halfwords.
	 */
	KC_ARM32_BYTES,
	KC_ARM32_HALFWORDS,
	/*
	 * The remaining kinds have 4-byte entries. Such a table is recognized
	 * only if its address is known: an adr instruction has computed it, or
	 * the jump indexes it from pc.
	 */
	KC_ARM32_DISTANCES, /* byte offsets from the table's start */
	KC_ARM32_ADDRESSES, /* absolute addresses */
	KC_ARM32_JUMPS,	    /* branch instructions */
};

struct kc_arm32_insn {
	u8 length;
	u8 flow;
	u8 table;
	u8 condition;
	/* For Thumb's IT instruction: its first condition and its mask. */
	u8 if_then;
	u32 target;

	/*
	 * The @count registers in @moved are loaded from or stored to
	 * consecutive words, from register @base plus @offset upwards.
	 */
	u8 base;
	bool loads;
	u8 count;
	u8 moved[KC_ARM32_REGS];
	s32 offset;
	/*
	 * After those loads or stores, if @adds is set, register @sum becomes
	 * the old @base plus @addend.
	 */
	bool adds;
	u8 sum;
	u32 addend;
	/* A bit for each register that is changed in any other way. */
	u16 clobbered;

	/*
	 * The address of pc-relative data, and how many bytes are loaded from
	 * it. @literal_size is 0 if the instruction only takes the address, as
	 * adr does, or indexes a jump table there.
	 */
	u32 literal;
	u8 literal_size;
	bool compares;
	u32 compared_with;
};

/*
 * Each decodes the instruction in @in, whose address is @address. An
 * instruction that cannot be read gets the flow KC_ARM32_LEAVE.
 */
struct kc_arm32_insn kc_decode_arm(struct kc_reader in, u32 address);
struct kc_arm32_insn kc_decode_thumb(struct kc_reader in, u32 address);

/* The rest of this file is shared by the decoders in isa.c and thumb.c. */

static inline u32 kc_rotate_right(u32 value, unsigned int by)
{
	return value >> by | value << (-by & 31);
}

struct kc_arm32_indexing {
	/* Pre-indexed: the distance is applied before the access. */
	bool before;
	bool up;
	bool writes_back;
	u32 distance;
};

void kc_arm32_add(struct kc_arm32_insn *insn, u8 sum, u8 base, u32 addend);
void kc_arm32_index(struct kc_arm32_insn *insn, u8 base,
		    struct kc_arm32_indexing how);
/*
 * These decode ldm and stm, and coprocessor instructions. @word is in the ARM
 * encoding, which Thumb shares for the fields that matter.
 */
void kc_arm32_decode_multiple(struct kc_arm32_insn *insn, u32 word);
void kc_arm32_decode_coprocessor(struct kc_arm32_insn *insn, u32 word, u32 pc);
/*
 * Sets the flow to KC_ARM32_LEAVE if the instruction writes pc but was decoded
 * as KC_ARM32_NEXT, or if its bytes were @truncated.
 */
void kc_arm32_finish(struct kc_arm32_insn *insn, bool truncated);

#endif
