// SPDX-License-Identifier: GPL-2.0-only
/*
 * Decodes x86-64 and i386 code: the length of every instruction, and the effect
 * of those that change control flow or the stack.
 */
#include "unwind/prologue/isa.h"

enum {
	RAX,
	RDX,
	RCX,
	RBX,
	RSI,
	RDI,
	RBP,
	RSP,
};
enum {
	REX_B = 1,
	REX_X = 2,
	REX_R = 4,
	REX_W = 8
};

/*
 * The operand bytes that follow each opcode, in rows of 16:
 *
 *	.  nothing	m  ModRM		1  ModRM and a byte
 *	b  a byte	z  two or four bytes	4  ModRM and z
 *	q  eight bytes	v  z, or q with REX.W
 *	t  ModRM, and an immediate if the instruction is TEST
 *	p  it is a prefix		!  it traps, or is unknown
 */
static const char one_byte_forms[16][17] = {
	"mmmmbz!!mmmmbz!!", "mmmmbz!!mmmmbz!!", "mmmmbzp!mmmmbzp!",
	"mmmmbzp!mmmmbzp!", "pppppppppppppppp", "................",
	"!!!mppppz4b1!!!!", "bbbbbbbbbbbbbbbb", "14!1mmmmmmmmmmmm",
	"..........!.....", "qqqq....bz......", "bbbbbbbbvvvvvvvv",
	"11!.!!14!.!!!!!!", "mmmm!!!.mmmmmmmm", "bbbb!!!!zz!b!!!!",
	"p!pp!.tt......mm",
};
static const char escaped_forms[16][17] = {
	"mmmm!.!!!!!!!m!!", "mmmmmmmmmmmmmmmm", "!!!!!!!!mmmmmmmm",
	"!.!.!!!!!!!!!!!!", "mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm",
	"mmmmmmmmmmmmmmmm", "1111mmm.mmmmmmmm", "zzzzzzzzzzzzzzzz",
	"mmmmmmmmmmmmmmmm", "!!.m1m!!!!!m1mmm", "mmmmmmmmm!1mmmmm",
	"mm1m111m........", "mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm",
	"mmmmmmmmmmmmmmm!",
};

enum opcode_map {
	MAP_ONE_BYTE,
	MAP_0F,
	MAP_0F38,
	MAP_0F3A
};

struct parsed {
	u8 word; /* the word size in bytes: 8, or 4 in i386 code */
	u8 rex, map, opcode;
	bool narrow;  /* has the operand-size prefix */
	bool memory;  /* the ModRM operand is not a register */
	u8 extension; /* ModRM's middle field, as part of the opcode */
	u8 reg;	      /* ModRM's middle field, as a DWARF register number */
	/*
	 * The ModRM operand's register, or its base register if it is in
	 * memory. KC_ISA_UNKNOWN if its address is not just a base plus a
	 * displacement.
	 */
	u8 base;
	s32 displacement;
	s64 immediate;
};

static u8 dwarf_number(u8 field, bool extended)
{
	static const u8 first[] = { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI };

	return extended ? 8 + (field & 7) : first[field & 7];
}

static s64 read_signed(struct kc_reader *code, size_t size)
{
	return kc_sign_extend(kc_read_uint(code, size), 8 * size);
}

/* In i386 code, the bytes of the REX prefixes are inc and dec. */
static char one_byte_form(const struct parsed *p, u8 opcode)
{
	return p->word == 4 && opcode >> 4 == 4 ?
		       '.' :
		       one_byte_forms[opcode >> 4][opcode & 15];
}

static void parse_opcode(struct kc_reader *code, struct parsed *p)
{
	u8 byte = kc_read_u8(code);

	for (; one_byte_form(p, byte) == 'p'; byte = kc_read_u8(code)) {
		p->narrow |= byte == 0x66;
		p->rex = byte >> 4 == 4 ? byte : 0;
	}
	if (byte == 0x0f) {
		byte = kc_read_u8(code);
		p->map = MAP_0F;
		if (byte == 0x38 || byte == 0x3a) {
			p->map = byte == 0x38 ? MAP_0F38 : MAP_0F3A;
			byte = kc_read_u8(code);
		}
	} else if (byte == 0xc5) { /* short VEX */
		p->map = MAP_0F;
		byte = kc_read_u16(code) >> 8;
	} else if (byte == 0xc4 || byte == 0x62) { /* long VEX, EVEX */
		p->map = max(kc_read_u8(code) & 7, 1);
		kc_read_bytes(code, byte == 0xc4 ? 1 : 2);
		byte = kc_read_u8(code);
	}
	p->opcode = byte;
}

static void parse_modrm(struct kc_reader *code, struct parsed *p)
{
	u8 modrm = kc_read_u8(code), mode = modrm >> 6, base = modrm & 7;
	bool indexed = false, absolute;

	p->extension = modrm >> 3 & 7;
	p->reg = dwarf_number(p->extension, p->rex & REX_R);
	p->memory = mode != 3;
	if (p->memory && base == 4) {
		u8 sib = kc_read_u8(code);

		indexed = (sib >> 3 & 7) != 4 || p->rex & REX_X;
		base = sib & 7;
	}
	absolute = mode == 0 && base == 5;
	if (mode == 1 || mode == 2 || absolute)
		p->displacement = read_signed(code, mode == 1 ? 1 : 4);
	p->base = indexed || absolute ? KC_ISA_UNKNOWN :
					dwarf_number(base, p->rex & REX_B);
}

static char form_of(const struct parsed *p)
{
	if (p->map == MAP_ONE_BYTE)
		return one_byte_form(p, p->opcode);
	if (p->map == MAP_0F)
		return escaped_forms[p->opcode >> 4][p->opcode & 15];
	return p->map == MAP_0F3A ? '1' : 'm';
}

static size_t immediate_size(const struct parsed *p, char form)
{
	size_t wide = p->narrow && !(p->rex & REX_W) ? 2 : 4;

	switch (form) {
	case 'b':
	case '1':
		return 1;
	case 'z':
	case '4':
		return wide;
	case 'q':
		return p->word;
	case 'v':
		return p->rex & REX_W ? 8 : wide;
	case 't':
		return p->extension >= 2 ? 0 : p->opcode & 1 ? wide : 1;
	}
	return 0;
}

static bool parse(struct kc_reader *code, struct parsed *p)
{
	size_t size;
	char form;

	parse_opcode(code, p);
	form = form_of(p);
	if (form == 'm' || form == '1' || form == '4' || form == 't')
		parse_modrm(code, p);
	size = immediate_size(p, form);
	if (size)
		p->immediate = read_signed(code, size);
	return form != '!' && !code->failed;
}

static void add_push(struct kc_insn *insn, s32 word, u8 reg)
{
	kc_insn_add(insn, KC_OP_STORE, reg, RSP, -word);
	kc_insn_add(insn, KC_OP_ADD, RSP, RSP, -word);
}

static void add_pop(struct kc_insn *insn, s32 word, u8 reg)
{
	kc_insn_add(insn, KC_OP_LOAD, reg, RSP, 0);
	if (reg != RSP)
		kc_insn_add(insn, KC_OP_ADD, RSP, RSP, word);
}

static void decode_arithmetic(const struct parsed *p, struct kc_insn *insn)
{
	if (p->extension == 0)
		kc_insn_add(insn, KC_OP_ADD, p->base, p->base, p->immediate);
	else if (p->extension == 4)
		kc_insn_add(insn, KC_OP_AND, p->base, p->base, p->immediate);
	else if (p->extension == 5)
		kc_insn_add(insn, KC_OP_ADD, p->base, p->base, -p->immediate);
}

static void decode_full_word(const struct parsed *p, struct kc_insn *insn)
{
	switch (p->opcode) {
	case 0x01: /* add or sub, of an amount that is not known */
	case 0x29:
		if (!p->memory)
			kc_insn_add(insn, KC_OP_ADD, p->base, KC_ISA_UNKNOWN,
				    0);
		break;
	case 0x03:
	case 0x2b:
		kc_insn_add(insn, KC_OP_ADD, p->reg, KC_ISA_UNKNOWN, 0);
		break;
	case 0x81:
	case 0x83:
		if (!p->memory)
			decode_arithmetic(p, insn);
		break;
	case 0x89: /* mov */
		if (p->memory)
			kc_insn_add(insn, KC_OP_STORE, p->reg, p->base,
				    p->displacement);
		else
			kc_insn_add(insn, KC_OP_ADD, p->base, p->reg, 0);
		break;
	case 0x8b: /* mov */
	case 0x8d: /* lea */
		kc_insn_add(insn,
			    p->memory && p->opcode == 0x8b ? KC_OP_LOAD :
							     KC_OP_ADD,
			    p->reg, p->base, p->displacement);
		break;
	}
}

static void decode_indirect(const struct parsed *p, struct kc_insn *insn)
{
	if (p->extension == 2) {
		insn->flow = KC_FLOW_CALL;
	} else if (p->extension == 4) {
		insn->flow = p->memory ? KC_FLOW_INDIRECT :
					 KC_FLOW_THROUGH_REGISTER;
		insn->through = p->base;
	} else if (p->extension == 6 && p->memory && p->base == RSP) {
		/*
		 * This pushes a word that is already on the stack, which is how
		 * V8 moves a return address.
		 */
		kc_insn_add(insn, KC_OP_LOAD, KC_ISA_SCRATCH, RSP,
			    p->displacement);
		add_push(insn, p->word, KC_ISA_SCRATCH);
	} else if (p->extension == 6) {
		add_push(insn, p->word, KC_ISA_UNKNOWN);
	}
}

static void decode_one_byte(const struct parsed *p, struct kc_insn *insn)
{
	switch (p->opcode) {
	case 0x50 ... 0x57:
		add_push(insn, p->word,
			 dwarf_number(p->opcode, p->rex & REX_B));
		break;
	case 0x58 ... 0x5f:
		add_pop(insn, p->word, dwarf_number(p->opcode, p->rex & REX_B));
		break;
	case 0x68: /* push a constant */
	case 0x6a:
	case 0x9c: /* pushf */
		add_push(insn, p->word, KC_ISA_UNKNOWN);
		break;
	case 0x8f: /* pop to memory */
	case 0x9d: /* popf */
		kc_insn_add(insn, KC_OP_ADD, RSP, RSP, p->word);
		break;
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
		insn->flow = KC_FLOW_BRANCH;
		break;
	case 0xc3:
		insn->flow = KC_FLOW_RETURN;
		add_pop(insn, p->word, KC_ISA_RETURN);
		break;
	case 0xc9: /* leave */
		kc_insn_add(insn, KC_OP_ADD, RSP, RBP, 0);
		add_pop(insn, p->word, RBP);
		break;
	case 0xe8:
		insn->flow = KC_FLOW_CALL;
		break;
	case 0xe9:
	case 0xeb:
		insn->flow = KC_FLOW_JUMP;
		break;
	case 0xff:
		decode_indirect(p, insn);
		break;
	default:
		if (p->word == 4 ? !p->narrow : p->rex & REX_W)
			decode_full_word(p, insn);
	}
}

static void decode_with(u8 word, struct kc_reader *code, struct kc_insn *insn)
{
	size_t available = code->left;
	struct parsed p = { .word = word };

	if (!parse(code, &p))
		return;
	insn->length = available - code->left;
	insn->distance = insn->length + (s64)(s32)p.immediate;
	insn->flow = KC_FLOW_NEXT;
	if (p.map == MAP_ONE_BYTE)
		decode_one_byte(&p, insn);
	else if (p.map == MAP_0F && p.opcode >> 4 == 8)
		insn->flow = KC_FLOW_BRANCH;
}

static void decode(struct kc_reader *code, struct kc_insn *insn)
{
	decode_with(8, code, insn);
}

static void decode_i386(struct kc_reader *code, struct kc_insn *insn)
{
	decode_with(4, code, insn);
}

static bool ends_with_call(u64 before)
{
	for (size_t length = 2; length <= 7; length++) {
		u64 bytes = before >> 8 * (8 - length);
		struct kc_reader code = kc_reader_over(&bytes, length);
		struct kc_insn insn = {};

		decode(&code, &insn);
		if (insn.flow == KC_FLOW_CALL && insn.length == length)
			return true;
	}
	return false;
}

const struct kc_isa kc_isa_x86_64 = {
	.sp = RSP,
	.fp = RBP,
	.ret.op_count = 2,
	.ret.ops = { { KC_OP_LOAD, KC_ISA_RETURN, RSP, 0 },
		     { KC_OP_ADD, RSP, RSP, 8 } },
	.decode = decode,
	.ends_with_call = ends_with_call,
};

const struct kc_isa kc_isa_i386 = {
	.sp = RSP,
	.fp = RBP,
	.ret.op_count = 2,
	.ret.ops = { { KC_OP_LOAD, KC_ISA_RETURN, RSP, 0 },
		     { KC_OP_ADD, RSP, RSP, 4 } },
	.decode = decode_i386,
	.ends_with_call = ends_with_call,
};
