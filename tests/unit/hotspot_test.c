// SPDX-License-Identifier: GPL-2.0-only
#include "base/clock.h"
#include "base/java_names.h"
#include "fake_jvm.h"
#include "runtime/hotspot/prologue.h"
#include "runtime/hotspot/stubs.h"
#include "test.h"
#include "unwind/prologue/isa.h"

#define CALLERS "[root] native call_stub:0 pkg.App.main:11"
#define IN_LAMBDA " pkg.App.outer:21 pkg.App$$Lambda.run:30"
#define UNKNOWN " [unknown method]:0"
#define ENTERED "[root] native call_stub:0"
#define LOCK_CLASS "java.util.concurrent.locks.AbstractOwnableSynchronizer"
#define MS NSEC_PER_MSEC

static void check_instruction(struct fake_jvm *jvm, size_t state)
{
	CHECK_TEXT(fake_jvm_sample(jvm, state, MS),
		   state == FAKE_AT_CALL ? CALLERS IN_LAMBDA :
					   CALLERS " pkg.App.outer:20");
}

static void check_every_instruction(enum kc_regs_abi abi)
{
	struct fake_jvm *jvm = fake_jvm_create(abi);

	for (size_t i = 0; i < jvm->state_count; i++)
		check_instruction(jvm, i);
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

static void check_every_pair(enum kc_regs_abi abi)
{
	for (size_t first = 0, count = 1; first < count; first++) {
		struct fake_jvm *jvm = fake_jvm_create(abi);

		count = jvm->state_count;
		fake_jvm_sample(jvm, first, MS);
		for (size_t i = count; i--;)
			check_instruction(jvm, i);
		fake_jvm_destroy(jvm);
	}
}

TEST(no_instruction_misleads_the_analysis_of_another)
{
	check_every_pair(KC_REGS_X86_64);
	check_every_pair(KC_REGS_ARM64);
}

/*
 * Analyzes @code, which has a frame of 32 bytes, from its start. @marks are its
 * first 64 bits of kc_region.in_frame, before and after.
 */
static enum kc_program_end analyze(const u8 *code, size_t size, u64 *marks)
{
	struct fake_jvm *jvm = fake_jvm_create(KC_REGS_X86_64);
	u64 in_frame[2] = { *marks };
	struct kc_region region = { .kind = KC_REGION_COMPILED,
				    .begin = FAKE_ADDRESS(barrier.code),
				    .end = FAKE_ADDRESS(barrier.code) + size,
				    .in_frame = (u8 *)in_frame,
				    .frame_bytes = 32,
				    .frame_registers = UINT64_MAX };
	struct kc_program program;

	memcpy(jvm->memory.barrier.code, code, size);
	fake_jvm_sample(jvm, 0, MS); /* makes the memory readable */
	kc_jvm_analyze(&jvm->process, &kc_isa_x86_64, &region, region.begin,
		       &program);
	*marks = in_frame[0];
	fake_jvm_destroy(jvm);
	return program.end;
}

TEST(only_instructions_with_a_complete_frame_are_marked)
{
	static const u8 code[] = {
		0x48, 0x83, 0xec, 0x18,	      /* 0: sub $24,%rsp */
		0x48, 0x89, 0x6c, 0x24, 0x10, /* 4: mov %rbp,16(%rsp) */
		0x48, 0x89, 0x44, 0x24, 0x08, /* 9: mov %rax,8(%rsp) */
		0x74, 0x02,		      /* 14: je 18 */
		0x58,			      /* 16: pop %rax */
		0xcc,			      /* 17: int3 */
		0x50,			      /* 18: push %rax */
		0x58,			      /* 19: pop %rax */
		0x48, 0x83, 0xc4, 0x10,	      /* 20: add $16,%rsp */
		0x5d,			      /* 24: pop %rbp */
		0xc3,			      /* 25: ret */
	};
	u64 marks = 0;

	CHECK(analyze(code, sizeof(code), &marks) == KC_PROGRAM_RETURNS);
	CHECK(marks == (BIT(9) | BIT(14) | BIT(18) | BIT(20)));
	marks = BIT(18);
	CHECK(analyze(code, sizeof(code), &marks) == KC_PROGRAM_IN_FRAME);
	CHECK(marks == (BIT(9) | BIT(14) | BIT(18)));
}

TEST(a_frame_that_is_only_assumed_complete_is_not_marked)
{
	u64 marks = 0;
	u8 nops[90];

	memset(nops, 0x90, sizeof(nops));
	CHECK(analyze(nops, sizeof(nops), &marks) == KC_PROGRAM_IN_FRAME);
	CHECK(!marks);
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

/* The sink is emptied, so a frame id from before would give the wrong text. */
TEST(frames_that_were_forgotten_are_interned_again)
{
	struct fake_jvm *jvm = fake_jvm_create(KC_REGS_X86_64);

	CHECK_TEXT(fake_jvm_sample(jvm, FAKE_AT_CALL, MS), CALLERS IN_LAMBDA);
	kc_runtimes_forget_frames(&jvm->runtimes);
	for (size_t i = sizeof("native"); i < jvm->names.size; i++)
		jvm->names.bytes[i] = 0;
	CHECK_TEXT(fake_jvm_sample(jvm, FAKE_AT_CALL, MS), CALLERS IN_LAMBDA);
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

/* Another class gets the addresses of App, and its code those of App's. */
static void replace_app(struct fake_jvm *jvm, const char *name)
{
	fake_jvm_symbol(jvm, 0, name);
	jvm->memory.compiled.blob.id++;
	jvm->memory.collections++;
}

TEST(a_class_that_came_after_the_sample_does_not_name_it)
{
	struct fake_jvm *jvm = fake_jvm_create(KC_REGS_X86_64);

	CHECK_TEXT(fake_jvm_sample(jvm, 0, MS), CALLERS " pkg.App.outer:20");
	replace_app(jvm, "Next");
	jvm->lag = 100 * MS;
	CHECK_TEXT(fake_jvm_sample(jvm, 0, 22 * MS), ENTERED UNKNOWN UNKNOWN);
	CHECK_TEXT(fake_jvm_sample(jvm, 0, 121 * MS), ENTERED UNKNOWN UNKNOWN);
	CHECK_TEXT(fake_jvm_sample(jvm, 0, 122 * MS),
		   ENTERED " Next.main:11 Next.outer:20");
	CHECK(strstr(fake_jvm_notes(jvm), "2 of 4 stacks"));
	fake_jvm_destroy(jvm);
}

TEST(names_outlast_one_unloading_of_something_else)
{
	struct fake_jvm *jvm = fake_jvm_create(KC_REGS_X86_64);

	for (u64 round = 0; round < 3; round++) {
		CHECK_TEXT(fake_jvm_sample(jvm, FAKE_AT_CALL, round * 99 * MS),
			   CALLERS IN_LAMBDA);
		jvm->memory.collections++;
		CHECK_TEXT(fake_jvm_sample(jvm, FAKE_AT_CALL,
					   (round * 99 + 22) * MS),
			   CALLERS IN_LAMBDA);
	}
	CHECK(!strstr(fake_jvm_notes(jvm), "unknown"));
	fake_jvm_destroy(jvm);
}

TEST(a_class_that_went_and_came_back_does_not_name_what_ran_between)
{
	struct fake_jvm *jvm = fake_jvm_create(KC_REGS_X86_64);

	CHECK_TEXT(fake_jvm_sample(jvm, 0, MS), CALLERS " pkg.App.outer:20");
	replace_app(jvm, "Next");
	replace_app(jvm, "pkg/App");
	CHECK_TEXT(fake_jvm_sample(jvm, 0, 22 * MS), ENTERED UNKNOWN UNKNOWN);
	fake_jvm_destroy(jvm);
}

TEST(late_samples_do_not_keep_dead_methods_alive)
{
	struct fake_jvm *jvm = fake_jvm_create(KC_REGS_X86_64);

	jvm->memory.collections++;
	CHECK_TEXT(fake_jvm_sample(jvm, 0, MS), ENTERED UNKNOWN UNKNOWN);
	fake_jvm_symbol(jvm, 0, "Next");
	CHECK_TEXT(fake_jvm_sample(jvm, 0, 200 * MS),
		   ENTERED " Next.main:11 Next.outer:20");
	fake_jvm_destroy(jvm);
}

TEST(permanent_classes_keep_their_names_through_any_unloading)
{
	struct fake_jvm *jvm = fake_jvm_create(KC_REGS_X86_64);

	fake_jvm_make_permanent(jvm);
	jvm->memory.collections = 7;
	CHECK_TEXT(fake_jvm_sample(jvm, FAKE_AT_CALL, MS),
		   CALLERS " pkg.App.outer:21" UNKNOWN);
	jvm->memory.collections += 7;
	CHECK_TEXT(fake_jvm_sample(jvm, 0, 22 * MS),
		   CALLERS " pkg.App.outer:20");
	fake_jvm_destroy(jvm);
}

TEST(code_that_came_after_the_sample_does_not_name_it)
{
	struct fake_jvm *jvm = fake_jvm_create(KC_REGS_X86_64);

	fake_jvm_make_permanent(jvm);
	CHECK_TEXT(fake_jvm_sample(jvm, 0, MS), CALLERS " pkg.App.outer:20");
	jvm->memory.markings += 2;
	CHECK_TEXT(fake_jvm_sample(jvm, 0, 12 * MS),
		   CALLERS " pkg.App.outer:20");
	jvm->memory.markings += 2;
	jvm->memory.compiled.blob.id++;
	jvm->memory.compiled.blob.method = FAKE_ADDRESS(main);
	CHECK_TEXT(fake_jvm_sample(jvm, 0, 23 * MS), CALLERS UNKNOWN);
	CHECK_TEXT(fake_jvm_sample(jvm, 0, 34 * MS),
		   CALLERS " pkg.App.main:10");
	fake_jvm_destroy(jvm);
}

/* As for a thread that a full collection has stopped in code that is new. */
TEST(a_collection_that_began_before_the_sample_takes_no_names)
{
	for (int began_later = 0; began_later < 2; began_later++) {
		struct fake_jvm *jvm = fake_jvm_create(KC_REGS_X86_64);
		struct fake_memory *then __autofree = NULL;

		fake_jvm_sample(jvm, 0, MS);
		jvm->memory.collections++;
		jvm->memory.markings += 2;
		jvm->memory.compiled.blob.id++;
		then = kc_memdup(&jvm->memory, sizeof(jvm->memory));
		jvm->memory.collections += began_later;
		jvm->lag = 500 * MS;
		CHECK_TEXT(fake_jvm_sample(jvm, FAKE_AT_CALL, 30 * MS),
			   began_later ? ENTERED UNKNOWN UNKNOWN UNKNOWN :
					 CALLERS UNKNOWN UNKNOWN);
		jvm->extras = FAKE_SIDE_READS;
		jvm->at_sample = then;
		CHECK_TEXT(fake_jvm_sample(jvm, FAKE_AT_CALL, 31 * MS),
			   began_later ? ENTERED UNKNOWN UNKNOWN UNKNOWN :
					 CALLERS IN_LAMBDA);
		fake_jvm_destroy(jvm);
	}
}

TEST(code_that_was_freed_leaves_a_marked_gap)
{
	struct fake_jvm *jvm = fake_jvm_create(KC_REGS_X86_64);

	CHECK_TEXT(fake_jvm_sample(jvm, 0, MS), CALLERS " pkg.App.outer:20");
	jvm->memory.markings += 2;
	jvm->memory.compiled.used = false;
	CHECK_TEXT(fake_jvm_sample(jvm, 0, 22 * MS),
		   CALLERS " [unknown frames]:0");
	CHECK_TEXT(fake_jvm_sample(jvm, FAKE_AT_CALL, 23 * MS),
		   "[broken] [unknown frames]:0");
	CHECK(strstr(fake_jvm_notes(jvm), "2 of 3 stacks"));
	fake_jvm_destroy(jvm);
}

TEST(after_the_exit_only_permanent_classes_have_names)
{
	struct fake_jvm *jvm = fake_jvm_create(KC_REGS_X86_64);

	fake_jvm_make_permanent(jvm);
	CHECK_TEXT(fake_jvm_sample(jvm, FAKE_AT_CALL, MS), CALLERS IN_LAMBDA);
	jvm->has_exited = true;
	CHECK_TEXT(fake_jvm_sample(jvm, FAKE_AT_CALL, 22 * MS),
		   CALLERS " pkg.App.outer:21" UNKNOWN);
	jvm->memory.stack[FAKE_MAIN_FP - 3] = FAKE_ADDRESS(stack);
	CHECK_TEXT(fake_jvm_sample(jvm, FAKE_AT_CALL, 23 * MS),
		   ENTERED UNKNOWN " pkg.App.outer:21" UNKNOWN);
	CHECK(strstr(fake_jvm_notes(jvm), "it exited before they were read"));
	fake_jvm_destroy(jvm);
}

static void check_layout(enum kc_regs_abi abi, u32 traits)
{
	struct fake_jvm *jvm = fake_jvm_create_with(abi, traits);
	bool parked = traits & FAKE_PARKED;
	u64 address = parked || fake_is_old(jvm) ? FAKE_ADDRESS(lock) :
						   FAKE_ADDRESS(monitor);

	jvm->extras = FAKE_WAIT | FAKE_ONGOING;
	CHECK_TEXT(fake_jvm_sample(jvm, FAKE_AT_CALL, MS), CALLERS IN_LAMBDA);
	CHECK_TEXT(jvm->thread_name, "caf\xc3\xa9");
	fake_jvm_sample(jvm, FAKE_AT_CALL, 50 * MS);
	CHECK(jvm->lock.is_monitor == !parked && jvm->lock.holder_tid == 2);
	CHECK_EQ(jvm->lock.address, address);
	CHECK_TEXT(jvm->lock.class ?: "", LOCK_CLASS);

	/* Who holds it now says nothing about a wait that has ended. */
	jvm->extras = FAKE_WAIT | FAKE_SIDE_READS;
	jvm->first_try = 60 * MS;
	jvm->wait_start = 60 * MS;
	fake_jvm_sample(jvm, FAKE_AT_CALL, 61 * MS);
	CHECK_EQ(jvm->lock.address, address);
	CHECK_TEXT(jvm->lock.class ?: "", LOCK_CLASS);
	CHECK(!jvm->lock.holder_tid);
	fake_jvm_destroy(jvm);
}

/* This also proves that the fuzzer starts from sound JVMs. */
TEST(each_layout_gives_the_stack_the_name_and_the_lock)
{
	static const u32 layouts[] = {
		0,
		FAKE_ZGC,
		FAKE_JDK_8,
		FAKE_JDK_8 | FAKE_NARROW_OOPS | FAKE_NARROW_CLASSES,
		FAKE_JDK_25 | FAKE_NARROW_OOPS | FAKE_COMPACT_HEADERS,
		FAKE_JDK_25 | FAKE_COUNTERS | FAKE_LOADERS,
	};

	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++) {
		check_layout(KC_REGS_X86_64, layouts[i]);
		check_layout(KC_REGS_ARM64, layouts[i] | FAKE_PARKED);
	}
}

TEST(a_listed_stub_has_its_own_name_in_every_release)
{
	static const char *const spellings[] = { "Stub Generator dsin_stub",
						 "dsin_stub (stub gen)",
						 "dsin" };

	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
		struct fake_jvm *jvm =
			fake_jvm_create_with(KC_REGS_X86_64, FAKE_IN_STUB);

		jvm->memory.stub.name = fake_jvm_string(jvm, spellings[i]);
		CHECK_TEXT(fake_jvm_sample(jvm, 0, MS), CALLERS " dsin:0");
		fake_jvm_destroy(jvm);
	}
}

static bool refuses_precision(u64 address, u8 value)
{
	struct fake_jvm *jvm = fake_jvm_create(KC_REGS_X86_64);
	bool refused;

	jvm->runtime_host.jvm_precise = true;
	jvm->memory.flags[0].value = address;
	jvm->memory.flag_values[0] = value;
	fake_jvm_sample(jvm, 0, MS);
	refused = strstr(fake_jvm_notes(jvm), "could not set");
	fake_jvm_destroy(jvm);
	return refused;
}

TEST(only_a_boolean_variable_of_libjvm_is_written)
{
	CHECK(!refuses_precision(FAKE_ADDRESS(flag_values), 0));
	CHECK(!refuses_precision(FAKE_ADDRESS(flag_values), 1));
	CHECK(refuses_precision(FAKE_ADDRESS(flag_values), 2));
	CHECK(refuses_precision(FAKE_ADDRESS(flag_values) - 1, 0));
	CHECK(refuses_precision(FAKE_ADDRESS(collections), 0));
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

/* A name is changed here only to show whether the method is read. */
TEST(a_method_is_checked_once_after_its_code_was_read)
{
	struct fake_jvm *jvm = fake_jvm_create(KC_REGS_X86_64);
	u16 outer = jvm->memory.outer.header.name;

	CHECK_TEXT(fake_jvm_sample(jvm, 0, MS), CALLERS " pkg.App.outer:20");
	jvm->memory.outer.header.name = 1;
	CHECK_TEXT(fake_jvm_sample(jvm, 1, 22 * MS),
		   CALLERS " pkg.App.main:20");
	jvm->memory.outer.header.name = outer;
	CHECK_TEXT(fake_jvm_sample(jvm, 2, 43 * MS),
		   CALLERS " pkg.App.main:20");
	jvm->memory.compiled.blob.id++;
	CHECK_TEXT(fake_jvm_sample(jvm, 2, 64 * MS),
		   CALLERS " pkg.App.outer:20");
	fake_jvm_destroy(jvm);
}

TEST(an_unfinished_stub_is_listed_once_it_has_an_end)
{
	struct fake_jvm *jvm =
		fake_jvm_create_with(KC_REGS_X86_64, FAKE_IN_STUB);
	struct kc_jvm vm = { .process = &jvm->process,
			     .quirks.stub_span_word = 3 };
	struct kc_jvm_stubs stubs = { .list = FAKE_ADDRESS(stub_list) };
	u64 *span = jvm->memory.stub.span, end = span[1];
	KC_BUFFER(name);

	span[1] = 0;
	fake_jvm_sample(jvm, 0, MS);
	CHECK(!kc_jvm_stub_name(&stubs, &vm, span[0], &name));
	span[1] = end;
	fake_jvm_sample(jvm, 0, 2 * MS);
	CHECK(kc_jvm_stub_name(&stubs, &vm, span[0], &name));
	CHECK(stubs.known.count == 1);
	kc_vec_free(&stubs.known);
	fake_jvm_destroy(jvm);
}

TEST(a_list_of_stubs_that_loops_comes_to_an_end)
{
	struct fake_jvm *jvm = fake_jvm_create(KC_REGS_X86_64);
	struct kc_jvm vm = { .process = &jvm->process,
			     .quirks.stub_span_word = 3 };
	struct kc_jvm_stubs stubs = { .list = FAKE_ADDRESS(stack) };
	KC_BUFFER(name);

	jvm->memory.stack[0] = FAKE_ADDRESS(stack);
	fake_jvm_sample(jvm, 0, MS);
	CHECK(!kc_jvm_stub_name(&stubs, &vm, FAKE_BASE, &name));
	kc_vec_free(&stubs.known);
	fake_jvm_destroy(jvm);
}

/* The safepoint handler gets its return address only after it has a frame. */
TEST(a_stub_without_its_frame_skips_no_callers)
{
	static const u8 push_junk_and_return[] = { 0x53, 0xc3 };

	for (u32 words = 2; words < FAKE_ENTRY_FP; words++) {
		struct fake_jvm *jvm = fake_jvm_create(KC_REGS_X86_64);
		struct fake_block *stub = &jvm->memory.compiled;

		stub->blob = jvm->memory.call_stub.blob;
		stub->blob.frame_words = words;
		memcpy(stub->code, push_junk_and_return,
		       sizeof(push_junk_and_return));
		CHECK_TEXT(fake_jvm_sample(jvm, 0, MS),
			   "[broken] StubRoutines:0");
		fake_jvm_destroy(jvm);
	}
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

/* A JVM whose nmethod::_deopt_handler_offset is called @name instead. */
static struct fake_jvm *with_deopt_field(const char *name)
{
	struct fake_jvm *jvm =
		fake_jvm_create_with(KC_REGS_X86_64, FAKE_JDK_25);
	struct fake_row *row = jvm->memory.rows;

	while (strcmp((char *)&jvm->memory + (row->name - FAKE_BASE),
		      "_deopt_handler_offset") != 0)
		row++;
	row->name = fake_jvm_string(jvm, name);
	return jvm;
}

TEST(a_field_is_found_and_missed_by_its_newest_name)
{
	struct fake_jvm *jvm = with_deopt_field("_deopt_handler_entry_offset");

	CHECK_TEXT(fake_jvm_sample(jvm, FAKE_AT_CALL, MS), CALLERS IN_LAMBDA);
	fake_jvm_destroy(jvm);

	jvm = with_deopt_field("_renamed");
	CHECK_TEXT(fake_jvm_sample(jvm, FAKE_AT_CALL, MS), "[broken]");
	CHECK(strstr(fake_jvm_notes(jvm),
		     "lack nmethod::_deopt_handler_entry_offset\n"));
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
		{ "a/B$$Lambda$3/1418481495", "a.B$$Lambda" },
		{ "a/B$$Lambda$3.0x0000000800c01234", "a.B$$Lambda" },
		{ "a.B$$Lambda+0x00007f8177090218/543846639", "a.B$$Lambda" },
		{ "a/B$1", "a.B$1" },
		{ "a/\xf0\x9f\x98\x80", "a.\xf0\x9f\x98\x80" },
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

TEST(array_classes_are_named_as_in_java)
{
	static const char *const cases[][2] = {
		{ "[B", "byte[]" },
		{ "[[J", "long[][]" },
		{ "B", "B" },
		{ "[", "[]" },
		{ "[Ljava/lang/String;", "java.lang.String[]" },
		{ "Last/Item", "Last.Item" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		KC_BUFFER(name);

		kc_jvm_add_type_name(&name, cases[i][0]);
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
