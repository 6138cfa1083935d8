// SPDX-License-Identifier: GPL-2.0-only
/* Frozen frames are shown if they are certain, and are a marker otherwise. */
#include "base/clock.h"
#include "fake_jvm.h"
#include "runtime/hotspot/labels.h"
#include "test.h"

#define CONTINUATION " jdk.internal.vm.Continuation."
#define OUTER " pkg.App.outer:21 pkg.App$$Lambda.run:30"
#define CARRIER "[root] native call_stub:0" CONTINUATION "run:11"
#define FROZEN CONTINUATION "enter:11" OUTER " pkg.App.main:11" OUTER
#define MARKER " [frozen frames]:0"

static struct fake_jvm *create(enum kc_regs_abi abi)
{
	struct fake_jvm *jvm = fake_jvm_create_with(abi, FAKE_VIRTUAL);

	jvm->extras = FAKE_SIDE_READS;
	return jvm;
}

static const char *sample(struct fake_jvm *jvm)
{
	return fake_jvm_sample(jvm, FAKE_AT_CALL,
			       jvm->process.time + NSEC_PER_SEC);
}

TEST(chunks_are_unwound_whether_mounted_or_not)
{
	for (int abi = KC_REGS_X86_64; abi <= KC_REGS_ARM64; abi++) {
		struct fake_jvm *jvm = create(abi);

		CHECK_TEXT(sample(jvm),
			   CARRIER CONTINUATION "enterSpecial:0" FROZEN OUTER);
		CHECK_TEXT(kc_buffer_text(&jvm->labels),
			   "virtual_thread_id 41 virtual_thread caf\xc3\xa9 ");
		CHECK_TEXT(fake_jvm_poll(jvm), "[1 park]" FROZEN);
		CHECK_TEXT(kc_buffer_text(&jvm->labels),
			   "virtual_thread_id 42 virtual_thread caf\xc3\xa9 ");
		CHECK(!strstr(fake_jvm_notes(jvm), "virtual"));
		fake_jvm_destroy(jvm);
	}
}

static void check_marker_with(u64 address, u64 value)
{
	struct fake_jvm *jvm = create(KC_REGS_X86_64);

	memcpy((u8 *)&jvm->memory + address - FAKE_BASE, &value, sizeof(value));
	CHECK_TEXT(sample(jvm), CARRIER MARKER OUTER);
	fake_jvm_destroy(jvm);
}

TEST(doubtful_chunks_are_a_marker)
{
	/* The JVM is freezing the thread, or continuations are nested. */
	check_marker_with(FAKE_ADDRESS(thread.anchor),
			  FAKE_ADDRESS(stack[FAKE_CALLER_SP]));
	check_marker_with(FAKE_ADDRESS(virtual.continuation.fields[0]), 8);
	/* The list ends too early, or a return address is wrong. */
	check_marker_with(FAKE_ADDRESS(virtual.chunks[0].parent), 0);
	check_marker_with(FAKE_ADDRESS(virtual.chunks[0].stack[17]),
			  FAKE_ADDRESS(compiled.code[1]));
}

TEST(frames_that_were_just_frozen_are_not_shown_twice)
{
	struct fake_jvm *jvm = create(KC_REGS_X86_64);
	u64 *fp = &jvm->memory.virtual.chunks[0].stack[16];

	fp[-3] = FAKE_ADDRESS(virtual.yield);
	fp[-8] = FAKE_ADDRESS(virtual.yield.bytecodes[5]);
	jvm->memory.virtual.chunks[0].sp = 6;
	CHECK_TEXT(sample(jvm), CARRIER MARKER OUTER);
	CHECK_TEXT(fake_jvm_poll(jvm),
		   "[1 park]" CONTINUATION "enter:11" OUTER CONTINUATION
		   "yield0:11");
	fake_jvm_destroy(jvm);
}

TEST(the_live_heap_is_no_substitute_for_the_sample)
{
	struct fake_jvm *jvm = create(KC_REGS_X86_64);

	jvm->extras = 0;
	CHECK_TEXT(sample(jvm), CARRIER MARKER OUTER);
	CHECK_EQ(jvm->labels.size, 0);
	jvm->memory.in_pause = true;
	CHECK_TEXT(fake_jvm_poll(jvm), "");
	fake_jvm_destroy(jvm);
}

TEST(ids_are_limited)
{
	struct fake_jvm *jvm = create(KC_REGS_X86_64);

	for (int i = 0; i <= KC_JVM_MAX_LABELS; i++) {
		jvm->memory.virtual.mounted.fields[2]++;
		fake_jvm_sample(jvm, FAKE_AT_CALL, NSEC_PER_SEC);
	}
	CHECK_TEXT(kc_buffer_text(&jvm->labels), "virtual_thread caf\xc3\xa9 ");
	CHECK(strstr(fake_jvm_notes(jvm), "only the first 10000 virtual"));
	fake_jvm_destroy(jvm);
}
