// SPDX-License-Identifier: GPL-2.0-only
/* Decodes the arm64 instructions that affect control flow or the stack. */
#include "unwind/prologue/isa.h"

enum {
	FP = 29,
	LR,
	SP
};

static s64 signed_bits(u32 word, unsigned int lowest, unsigned int count)
{
	return kc_sign_extend(word >> lowest, count);
}

/* A register field in which 31 means the zero register, and not sp. */
static u8 data_register(u32 word, unsigned int lowest)
{
	return kc_field(word, lowest, 5) == SP ? KC_ISA_UNKNOWN :
						 kc_field(word, lowest, 5);
}

static bool is_call(u32 word)
{
	return (word & 0xfc000000) == 0x94000000 || /* bl */
	       (word & 0xfffffc1f) == 0xd63f0000 || /* blr */
	       (word & 0xfefff800) == 0xd63f0800;   /* blraa, blrab */
}

static bool decode_flow(u32 word, struct kc_insn *insn)
{
	if (is_call(word)) {
		insn->flow = KC_FLOW_CALL;
		if (word >> 26 == 0x25) /* bl */
			insn->distance = 4 * signed_bits(word, 0, 26);
		kc_insn_add(insn, KC_OP_ADD, LR, KC_ISA_UNKNOWN, 0);
	} else if ((word & 0xfc000000) == 0x14000000) { /* b */
		insn->flow = KC_FLOW_JUMP;
		insn->distance = 4 * signed_bits(word, 0, 26);
	} else if ((word & 0xff000000) == 0x54000000 || /* b.cond */
		   (word & 0x7e000000) == 0x34000000) { /* cbz, cbnz */
		insn->flow = KC_FLOW_BRANCH;
		insn->distance = 4 * signed_bits(word, 5, 19);
	} else if ((word & 0x7e000000) == 0x36000000) { /* tbz, tbnz */
		insn->flow = KC_FLOW_BRANCH;
		insn->distance = 4 * signed_bits(word, 5, 14);
	} else if ((word & 0xfffffc1f) == 0xd65f0000 || /* ret */
		   word == 0xd61f03c0) {		/* br lr */
		insn->flow = KC_FLOW_RETURN;
		kc_insn_add(insn, KC_OP_ADD, KC_ISA_RETURN,
			    kc_field(word, 5, 5), 0);
	} else if ((word & 0xfffffbff) == 0xd65f0bff) { /* retaa, retab */
		insn->flow = KC_FLOW_RETURN;
		kc_insn_add(insn, KC_OP_ADD, KC_ISA_RETURN, LR, 0);
	} else if ((word & 0xfffffc1f) == 0xd61f0000 || /* br */
		   (word & 0xfefff800) == 0xd61f0800) { /* braa, brab */
		insn->flow = KC_FLOW_INDIRECT;
	} else if ((word & 0xff000000) == 0xd4000000 || /* brk, hlt, dcps */
		   !kc_field(word, 25, 4)) {		/* udf */
		insn->flow = (word & 0xffe0001f) == 0xd4000001 ? /* svc */
				     KC_FLOW_NEXT :
				     KC_FLOW_STOP;
	} else {
		return false;
	}
	return true;
}

enum indexing {
	POST_INDEX = 1,
	PRE_INDEX = 3
};

/*
 * A load or store of @count 64-bit general registers. @count is 0 for a
 * narrower or a vector access, and then only a change of the base register is
 * recorded.
 */
static void add_transfer(u32 word, unsigned int count, s32 offset,
			 enum indexing indexing, struct kc_insn *insn)
{
	enum kc_op_kind kind = word & BIT(22) ? KC_OP_LOAD : KC_OP_STORE;
	s32 at = indexing == POST_INDEX ? 0 : offset;
	u8 base = kc_field(word, 5, 5);
	/* In "ldp x29, x30, [x29]", both loads use the base's old value. */
	bool base_last = count == 2 && data_register(word, 0) == base;

	for (unsigned int i = 0; i < count; i++)
		kc_insn_add(insn, kind,
			    data_register(word, 10 * (i ^ base_last)), base,
			    at + 8 * (i ^ base_last));
	if (indexing == POST_INDEX || indexing == PRE_INDEX)
		kc_insn_add(insn, KC_OP_ADD, base, base, offset);
}

static void decode_pair(u32 word, struct kc_insn *insn)
{
	u32 size = kc_field(word, 30, 2);
	bool vector = word & BIT(26);
	s32 scale = vector ? 4 << size : 4 << (size >> 1);

	add_transfer(word, !vector && size == 2 ? 2 : 0,
		     scale * signed_bits(word, 15, 7), kc_field(word, 23, 2),
		     insn);
}

/*
 * ld1 and st1 of whole vectors, post-indexed. Only the change of the base
 * register matters.
 */
static void decode_vectors(u32 word, struct kc_insn *insn)
{
	static const u8 counts[16] = { 4, 0, 4, 0, 3, 0, 3, 1, 2, 0, 2 };
	u8 base = kc_field(word, 5, 5);

	kc_insn_add(insn, KC_OP_ADD, base,
		    kc_field(word, 16, 5) == SP ? base : KC_ISA_UNKNOWN,
		    counts[kc_field(word, 12, 4)] * (word & BIT(30) ? 16 : 8));
}

static void decode_data(u32 word, struct kc_insn *insn)
{
	u8 target = kc_field(word, 0, 5), source = kc_field(word, 5, 5);
	s32 amount = kc_field(word, 10, 12);

	if ((word & 0xbf800000) == 0x91000000) { /* add, sub: immediate */
		amount <<= word & BIT(22) ? 12 : 0;
		kc_insn_add(insn, KC_OP_ADD, target, source,
			    word & BIT(30) ? -amount : amount);
	} else if ((word & 0xbfe00000) == 0x8b200000) { /* add, sub: register */
		kc_insn_add(insn, KC_OP_ADD, target, KC_ISA_UNKNOWN, 0);
	} else if ((word & 0xfffffc00) == 0x927cec00) { /* and with -16 */
		kc_insn_add(insn, KC_OP_AND, target, source, -16);
	} else if ((word & 0xffe0ffe0) == 0xaa0003e0) { /* mov */
		kc_insn_add(insn, KC_OP_ADD, data_register(word, 0),
			    data_register(word, 16), 0);
	} else if ((word & 0x3a000000) == 0x28000000) {
		decode_pair(word, insn);
	} else if ((word & 0xff800000) == 0xf9000000) { /* ldr, str: scaled */
		add_transfer(word, 1, 8 * amount, 0, insn);
	} else if ((word & 0x3b200000) == 0x38000000) {
		/* ldur and stur, and pre- or post-indexed ldr and str */
		add_transfer(word, (word & 0xc4800000) == 0xc0000000,
			     signed_bits(word, 12, 9), kc_field(word, 10, 2),
			     insn);
	} else if ((word & 0xbfa00000) == 0x0c800000) {
		decode_vectors(word, insn);
	}
}

static void decode(struct kc_reader *code, struct kc_insn *insn)
{
	u32 word = kc_read_u32(code);

	insn->length = sizeof(word);
	insn->flow = KC_FLOW_NEXT;
	if (!decode_flow(word, insn))
		decode_data(word, insn);
}

static bool ends_with_call(u64 before)
{
	return is_call(before >> 32);
}

const struct kc_isa kc_isa_arm64 = {
	.sp = SP,
	.fp = FP,
	.ret.op_count = 1,
	.ret.ops = { { KC_OP_ADD, KC_ISA_RETURN, LR, 0 } },
	.decode = decode,
	.ends_with_call = ends_with_call,
};
