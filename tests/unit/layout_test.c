// SPDX-License-Identifier: GPL-2.0-only
/* What instructions show about frames, against the CFI of real libraries. */
#include <stdio.h>

#include "base/file.h"
#include "base/memory.h"
#include "elf/cfi.h"
#include "test.h"
#include "unwind/prologue/layout.h"

#define BASE BIT(30)

struct tally {
	int places, found, wrong;
};

static s32 saved_at(const struct kc_cfi_row *row, unsigned int reg)
{
	const struct kc_cfi_rule *rule = kc_cfi_rule_for(row, reg);

	return rule && rule->how == KC_CFI_OFFSET ? rule->offset : 0;
}

static void compare_place(struct kc_code *code, struct kc_frame_pc point,
			  struct tally *tally)
{
	const struct kc_arch *arch = code->arch;
	const struct kc_mapping *mapping = code->mapping;
	struct kc_cfi_row *row __autofree = kc_binary_cfi_row(
		mapping->binary, point.pc - !point.interrupted - BASE);
	struct kc_frame_layout layout;
	s32 return_offset;

	if (!row || row->outermost || row->cfa.how != KC_CFI_REGISTER ||
	    row->cfa.base != arch->sp)
		return;
	layout = kc_layout_of(code, point);
	tally->places++;
	tally->found += layout.kind == KC_LAYOUT_FROM_SP ||
			layout.kind == KC_LAYOUT_FROM_FP;
	/* On arm64, lr and its saved copy can both be right. */
	return_offset = layout.return_offset ?:
				point.interrupted ?
				saved_at(row, row->return_reg) :
				0;
	if (layout.kind == KC_LAYOUT_FROM_SP &&
	    (layout.cfa_offset != row->cfa.offset ||
	     return_offset != saved_at(row, row->return_reg))) {
		printf("# differs at %llx\n", point.pc - BASE);
		tally->wrong++;
	}
}

/* After each call, and at one in eight of the other instructions. */
static void compare_function(struct kc_code *code,
			     const struct kc_symbol *function,
			     struct tally *tally)
{
	for (u64 pc = function->start; pc < function->end;) {
		struct kc_insn insn = kc_code_decode(code, pc);

		if (!insn.length)
			return;
		if (!test_below(8) && !kc_is_padding(code, pc))
			compare_place(code, (struct kc_frame_pc){ pc, true },
				      tally);
		pc += insn.length;
		if (insn.flow == KC_FLOW_CALL)
			compare_place(code, (struct kc_frame_pc){ pc, false },
				      tally);
	}
}

static void compare_library(const char *path, const struct kc_arch *arch)
{
	struct kc_mapping mapping = { .start = BASE,
				      .inode = 1,
				      .binary_sought = true };
	struct kc_process process = { .mappings = { &mapping, 1, 1 } };
	struct kc_symbol function;
	struct tally tally = {};
	struct kc_code code;
	KC_BUFFER(image);

	CHECK_EQ(kc_read_file(path, BIT(30), &image), 0);
	mapping.binary = kc_binary_from_bytes(image.bytes, image.size);
	mapping.end = BASE + image.size;
	kc_code_open(&code, &process, arch, BASE);
	for (u64 at = BASE; at < mapping.end && tally.places < 5000;
	     at += 256) {
		if (kc_code_function(&code, at, &function)) {
			compare_function(&code, &function, &tally);
			at = function.end;
		}
	}
	kc_binary_free(mapping.binary);
	printf("# %d places, %d found, %d wrong\n", tally.places, tally.found,
	       tally.wrong);
	CHECK(tally.places >= 2000);
	/* The rest, such as handlers of exceptions, need the frame pointer. */
	CHECK(tally.found >= tally.places * 0.95);
	CHECK(tally.wrong <= tally.places * 0.01);
}

TEST(x86_64_libc)
{
	compare_library("/usr/lib/x86_64-linux-gnu/libc.so.6", &kc_x86_64);
}

TEST(i386_libc)
{
	compare_library("/usr/lib32/libc.so.6", &kc_i386);
}

TEST(arm64_libc)
{
	compare_library("/usr/aarch64-linux-gnu/lib/libc.so.6", &kc_arm64);
}

TEST(arm64_pair_overwrites_its_base_last)
{
	const u32 ldp = 0xa9407bbd; /* ldp x29, x30, [x29] */
	struct kc_reader code = kc_reader_over(&ldp, sizeof(ldp));
	struct kc_insn insn = {};

	kc_isa_arm64.decode(&code, &insn);
	CHECK(insn.op_count == 2);
	CHECK(insn.ops[0].reg == 30 && insn.ops[0].operand == 8);
	CHECK(insn.ops[1].reg == 29 && insn.ops[1].operand == 0);
}

TEST(arm64_branches_with_pointer_authentication)
{
	static const struct {
		u32 word;
		int flow;
	} cases[] = {
		{ 0xd65f0bff, KC_FLOW_RETURN },	  /* retaa */
		{ 0xd65f0fff, KC_FLOW_RETURN },	  /* retab */
		{ 0xd73f0822, KC_FLOW_CALL },	  /* blraa x1, x2 */
		{ 0xd63f0c3f, KC_FLOW_CALL },	  /* blrabz x1 */
		{ 0xd71f0822, KC_FLOW_INDIRECT }, /* braa x1, x2 */
		{ 0xd61f083f, KC_FLOW_INDIRECT }, /* braaz x1 */
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct kc_reader code = kc_reader_over(&cases[i].word, 4);
		struct kc_insn insn = {};

		kc_isa_arm64.decode(&code, &insn);
		CHECK((int)insn.flow == cases[i].flow);
	}
}
