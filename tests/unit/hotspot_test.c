// SPDX-License-Identifier: GPL-2.0-only
#include "base/clock.h"
#include "fake_jvm.h"
#include "runtime/hotspot/isa.h"
#include "runtime/hotspot/names.h"
#include "runtime/hotspot/stubs.h"
#include "test.h"

#define CALLERS "[root] native call_stub:0 pkg.App.main:11"
#define IN_LAMBDA " pkg.App.outer:21 pkg.App$$Lambda.run:30"
#define MS NSEC_PER_MSEC

static void check_every_instruction(enum kc_regs_abi abi)
{
	struct fake_jvm *jvm = fake_jvm_create(abi);

	for (size_t i = 0; i < jvm->state_count; i++)
		CHECK_TEXT(fake_jvm_sample(jvm, i, MS),
			   i == FAKE_AT_CALL ? CALLERS IN_LAMBDA :
					       CALLERS " pkg.App.outer:20");
	CHECK_TEXT(jvm->thread_name, "caf\xc3\xa9");
	fake_jvm_destroy(jvm);
}

TEST(each_x86_64_instruction_has_the_right_callers)
{
	check_every_instruction(KC_REGS_X86_64);
}

TEST(each_arm64_instruction_has_the_right_callers)
{
	check_every_instruction(KC_REGS_ARM64);
}

TEST(code_that_was_replaced_is_read_again)
{
	struct fake_jvm *jvm = fake_jvm_create(KC_REGS_X86_64);
	struct fake_block *block = &jvm->memory.compiled;

	CHECK_TEXT(fake_jvm_sample(jvm, FAKE_AT_CALL, MS), CALLERS IN_LAMBDA);
	block->blob.id++;
	block->metadata[1] = FAKE_ADDRESS(main);
	CHECK_TEXT(fake_jvm_sample(jvm, FAKE_AT_CALL, 22 * MS),
		   CALLERS " pkg.App.outer:21 pkg.App.main:10");
	block->used = false;
	CHECK_TEXT(fake_jvm_sample(jvm, FAKE_AT_CALL, 43 * MS), "[broken]");
	fake_jvm_destroy(jvm);
}

TEST(a_failed_walk_does_not_wait_for_the_next_check)
{
	struct fake_jvm *jvm = fake_jvm_create(KC_REGS_X86_64);

	jvm->memory.compiled.blob.frame_words = 6;
	CHECK_TEXT(fake_jvm_sample(jvm, FAKE_AT_CALL, MS),
		   "[broken]" IN_LAMBDA);
	jvm->memory.compiled.blob.frame_words = 4;
	CHECK_TEXT(fake_jvm_sample(jvm, FAKE_AT_CALL, 7 * MS),
		   CALLERS IN_LAMBDA);
	fake_jvm_destroy(jvm);
}

TEST(names_are_read_again_after_classes_were_unloaded)
{
	struct fake_jvm *jvm = fake_jvm_create(KC_REGS_X86_64);

	CHECK_TEXT(fake_jvm_sample(jvm, 0, MS), CALLERS " pkg.App.outer:20");
	fake_jvm_symbol(jvm, 0, "Next");
	jvm->memory.collections++;
	CHECK_TEXT(fake_jvm_sample(jvm, 0, 22 * MS),
		   "[root] native call_stub:0 Next.main:11 Next.outer:20");
	fake_jvm_destroy(jvm);
}

TEST(late_samples_do_not_keep_dead_methods_alive)
{
	struct fake_jvm *jvm = fake_jvm_create(KC_REGS_X86_64);

	jvm->memory.collections++;
	CHECK_TEXT(fake_jvm_sample(jvm, 0, MS), CALLERS " pkg.App.outer:20");
	fake_jvm_symbol(jvm, 0, "Next");
	CHECK_TEXT(fake_jvm_sample(jvm, 0, 200 * MS),
		   "[root] native call_stub:0 Next.main:11 Next.outer:20");
	fake_jvm_destroy(jvm);
}

TEST(new_code_does_not_get_the_name_of_a_redefined_method)
{
	struct fake_jvm *jvm = fake_jvm_create(KC_REGS_X86_64);

	CHECK_TEXT(fake_jvm_sample(jvm, 0, MS), CALLERS " pkg.App.outer:20");
	jvm->memory.outer.header.name = 1;
	jvm->memory.compiled.blob.id++;
	CHECK_TEXT(fake_jvm_sample(jvm, 0, 22 * MS),
		   CALLERS " pkg.App.main:20");
	fake_jvm_destroy(jvm);
}

TEST(a_list_of_stubs_that_loops_comes_to_an_end)
{
	struct fake_jvm *jvm = fake_jvm_create(KC_REGS_X86_64);
	struct kc_jvm vm = { .process = &jvm->process,
			     .habits.stub_span_word = 3 };
	struct kc_jvm_stubs stubs = { .list = FAKE_ADDRESS(stack) };
	KC_BUFFER(name);

	jvm->memory.stack[0] = FAKE_ADDRESS(stack);
	fake_jvm_sample(jvm, 0, MS);
	CHECK(!kc_jvm_stub_name(&stubs, &vm, FAKE_BASE, &name));
	kc_vec_free(&stubs.known);
	fake_jvm_destroy(jvm);
}

TEST(a_bytecode_outside_its_method_breaks_the_walk)
{
	struct fake_jvm *jvm = fake_jvm_create(KC_REGS_X86_64);

	jvm->memory.stack[FAKE_MAIN_FP - 8] = FAKE_ADDRESS(outer.bytecodes);
	CHECK_TEXT(fake_jvm_sample(jvm, FAKE_AT_CALL, MS),
		   "[broken]" IN_LAMBDA);
	fake_jvm_destroy(jvm);
}

TEST(a_jvm_that_is_starting_is_tried_again)
{
	struct fake_jvm *jvm = fake_jvm_create(KC_REGS_X86_64);
	u64 rows = jvm->memory.exports[0];

	jvm->memory.exports[0] = 0;
	CHECK_TEXT(fake_jvm_sample(jvm, FAKE_AT_CALL, MS), "[broken]");
	jvm->memory.exports[0] = rows;
	CHECK_TEXT(fake_jvm_sample(jvm, FAKE_AT_CALL, MS), CALLERS IN_LAMBDA);
	CHECK(!strstr(fake_jvm_notes(jvm), "missing"));
	fake_jvm_destroy(jvm);
}

TEST(a_missing_field_is_named)
{
	struct fake_jvm *jvm = fake_jvm_create(KC_REGS_X86_64);

	jvm->memory.rows[2].name++;
	CHECK_TEXT(fake_jvm_sample(jvm, 0, MS), "[broken]");
	CHECK(strstr(fake_jvm_notes(jvm), "lack CodeCache::_heaps\n"));
	fake_jvm_destroy(jvm);
}

static void scribble(struct fake_memory *memory)
{
	size_t words = offsetof(struct fake_memory, strings) / sizeof(u64);
	u64 *word = (u64 *)memory + test_below(words);
	const u64 lies[] = { 0,
			     UINT64_MAX,
			     test_random(),
			     *word + 1,
			     *word + 8,
			     *word ^ BIT(test_below(64)),
			     FAKE_BASE + test_below(words) * sizeof(u64) };

	*word = lies[test_below(ARRAY_SIZE(lies))];
}

TEST(memory_that_changes_at_random_does_no_harm)
{
	size_t whole = 0, broken = 0;

	for (int round = 0; round < 500; round++) {
		struct fake_jvm *jvm = fake_jvm_create(
			round % 2 ? KC_REGS_ARM64 : KC_REGS_X86_64);

		for (u64 step = 1; step <= 12; step++) {
			for (u64 lies = test_below(8); lies--;)
				scribble(&jvm->memory);
			if (strstr(fake_jvm_sample(jvm,
						   test_below(jvm->state_count),
						   step * 30 * MS),
				   "[root]"))
				whole++;
			else
				broken++;
		}
		fake_jvm_destroy(jvm);
	}
	CHECK(whole > 500 && broken > 500);
}

TEST(class_names_are_the_same_from_run_to_run)
{
	static const char *const cases[][2] = {
		{ "a/B$$Lambda$3", "a.B$$Lambda" },
		{ "a/B$$Lambda$31+0x0000000800c01234", "a.B$$Lambda" },
		{ "a/B$$Lambda+0x00007f0c00001000", "a.B$$Lambda" },
		{ "LambdaForm$MH+0x0000000800c00400", "LambdaForm$MH" },
		{ "a/B$1", "a.B$1" },
		{ "Face", "Face" },
		{ "+0x12", "+0x12" },
		{ "\xed\xa0\xbd\xed\xb8\x80/\xc3\xa9",
		  "\xf0\x9f\x98\x80.\xc3\xa9" },
		{ "\xed\xa0\xbd|\xc0\x80", "\xef\xbf\xbd|\xef\xbf\xbd" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		KC_BUFFER(name);

		kc_jvm_add_class_name(&name, cases[i][0]);
		CHECK_TEXT(kc_buffer_text(&name), cases[i][1]);
	}
}

/* The assembler lays these out, each after a byte that gives its length. */
#define SIZED(text) ".byte 2f - 1f\n1: " text "\n2:\n"
extern const u8 x86_64_samples[];
/* clang-format off */
asm(".pushsection .rodata\nx86_64_samples:\n"
    SIZED("movabs $1 << 40, %r10") SIZED("movw $7, 8(%rsp,%rbx,2)")
    SIZED("testb $1, 4096(%r12)") SIZED("testl $1, 0(%rip)") SIZED("negq (%rax)")
    SIZED("imul $1000, %eax, %edx") SIZED("lock addl $0, -64(%rsp)")
    SIZED("mov 0x12345678(,%rax,8), %rcx") SIZED("nopw 0(%rax,%rax)")
    SIZED("pshufd $3, %xmm9, %xmm1") SIZED("sha1rnds4 $1, %xmm1, %xmm2")
    SIZED("crc32q (%rdi), %rax") SIZED("vzeroupper") SIZED("vpsrld $3, %ymm1, %ymm2")
    SIZED("rorx $5, %r9, %r10") SIZED("vmovdqu64 %zmm20, 4100(%rsp)")
    SIZED("vpternlogd $1, %zmm1, %zmm2, %zmm3") SIZED("kmovq %rax, %k1")
    SIZED("rep stosq") SIZED("bt $3, %eax") SIZED("bswap %r8") SIZED("fxsave64 (%rsp)")
    ".byte 0\n.popsection");
/* clang-format on */

TEST(x86_64_lengths_agree_with_the_assembler)
{
	for (const u8 *at = x86_64_samples; *at; at += 1 + *at) {
		struct kc_reader code = kc_reader_over(at + 1, *at);
		struct kc_insn insn = {};

		kc_isa_x86_64.decode(&code, &insn);
		CHECK_EQ(insn.length, *at);
		CHECK_EQ(insn.flow, KC_FLOW_NEXT);
	}
}

TEST(any_bytes_decode_within_bounds)
{
	for (int round = 0; round < 200000; round++) {
		const struct kc_isa *isa = round % 2 ? &kc_isa_arm64 :
						       &kc_isa_x86_64;
		u64 bytes[] = { test_random(), test_random() };
		struct kc_reader code = kc_reader_over(bytes, sizeof(bytes));
		struct kc_insn insn = {};

		isa->decode(&code, &insn);
		CHECK(insn.flow == KC_FLOW_STOP || insn.length);
		CHECK(insn.op_count < ARRAY_SIZE(insn.ops));
		for (size_t i = 0; i < insn.op_count; i++)
			CHECK(insn.ops[i].reg < KC_ISA_REGS &&
			      insn.ops[i].base < KC_ISA_REGS);
	}
}
