// SPDX-License-Identifier: GPL-2.0-only
/* How --op pairs the hits of its probes, and where it may put those probes. */
#include "analysis/analysis.h"
#include "analysis/function/probes.h"
#include "base/clock.h"
#include "profile/attributes.h"
#include "profile/calls.h"
#include "source/module/uprobe.h"
#include "test.h"

#define SLOW NSEC_PER_MSEC
#define STACKS 4
#define DEPTH 6
#define SITE 0x401000

static struct kc_setup_record setup = {
	.event_count = 1,
	.events = { { .period = SLOW, .role = KC_ROLE_FUNCTION } },
};
static struct kc_analysis_env env = { .setup = &setup };
static struct kc_analysis *analysis;
static u64 now;

struct tally {
	u64 slow_ns, timed, untimed;
};

static void begin(void)
{
	env.profile = kc_profile_create(BIT(20));
	kc_intern_event(env.profile, "op:f", KC_WEIGHT_COUNT, KC_TALLY_WEIGHT,
			SLOW);
	analysis = kc_calloc(1, kc_function_analysis.size);
	*analysis = (struct kc_analysis){ &kc_function_analysis, &env };
	analysis->ops->init(analysis);
}

static void put(u16 kind, struct kc_probe_hit hit)
{
	now += test_below(SLOW);
	hit.header = (struct kc_record){ sizeof(hit), KC_RECORD_PROBE_HIT, kind,
					 now };
	hit.pid = 1;
	hit.tid = hit.tid ?: 1;
	hit.return_address = kind < KC_PROBE_THROW ? SITE : 0;
	analysis->ops->take_record(analysis, &hit.header, NULL);
}

#define PUT(kind, ...) \
	put(KC_PROBE_##kind, (struct kc_probe_hit){ .sp = __VA_ARGS__ })

static struct tally end(void)
{
	const struct kc_profile *profile = env.profile;
	struct tally tally = {};

	analysis->ops->finish(analysis);
	kc_vec_for_each(sample, &profile->timeline) {
		u32 set = profile->totals.items[sample->total].key.attributes;

		tally.slow_ns += sample->duration;
		if (sample->duration ||
		    kc_attribute_value(profile, set, KC_CALL_UNDER,
				       KC_VALUE_NUMBER))
			tally.timed += sample->weight;
		else
			tally.untimed += sample->weight;
	}
	free(analysis);
	kc_profile_destroy(env.profile);
	return tally;
}

struct coroutine {
	u64 top, entered[DEPTH];
	u32 depth;
};

static u64 sp_at(const struct coroutine *stack, u32 depth)
{
	return stack->top - 64ULL * depth;
}

/* Ends the calls from @depth on, as of the last hit. */
static void leave(struct coroutine *stack, u32 depth, struct tally *truth)
{
	for (; stack->depth > depth; truth->timed++) {
		u64 length = now - stack->entered[--stack->depth];

		truth->slow_ns += length >= SLOW ? length : 0;
	}
}

static void step(struct coroutine *stack, struct tally *truth)
{
	u32 tid = stack->top / 8192 + 1, action = test_below(4);
	u32 kept = test_below(stack->depth + 1);

	if (action < 2 && stack->depth < DEPTH) {
		PUT(ENTER, sp_at(stack, stack->depth), .tid = tid,
		    .site_is_probed = 1);
		stack->entered[stack->depth++] = now;
	} else if (action == 2 && stack->depth) {
		put(KC_PROBE_RETURN + test_below(2),
		    (struct kc_probe_hit){ .sp = sp_at(stack, stack->depth - 1),
					   .tid = 1 + test_below(3) });
		leave(stack, stack->depth - 1, truth);
	} else {
		PUT(THROW, sp_at(stack, DEPTH), .tid = tid);
		PUT(CATCH, sp_at(stack, kept), .tid = tid);
		leave(stack, kept, truth);
	}
}

TEST(any_history_of_coroutines_gives_what_their_stacks_show)
{
	for (int round = 0; round < 50; round++) {
		struct coroutine stacks[STACKS] = {};
		struct tally truth = {}, found;

		begin();
		for (int i = 0; i < STACKS; i++)
			stacks[i].top = 4096ULL * (i + 1);
		for (int i = 0; i < 500; i++)
			step(&stacks[test_below(STACKS)], &truth);
		for (int i = 0; i < STACKS; i++)
			truth.untimed += stacks[i].depth;
		found = end();
		CHECK_EQ(found.timed, truth.timed);
		CHECK_EQ(found.untimed, truth.untimed);
		CHECK_EQ(found.slow_ns, truth.slow_ns);
	}
}

TEST(hits_with_a_loss_between_them_may_be_of_two_calls)
{
	begin();
	PUT(ENTER, 4096, .tag = KC_TAG_NO_OTHER_EXIT);
	PUT(RETURN, 4096, .lost = 2);
	CHECK_EQ(end().untimed, 1);
}

TEST(catch_does_not_time_a_call_of_a_thread_that_has_left_its_stack)
{
	begin();
	PUT(ENTER, 4096, .tid = 2, .tag = KC_TAG_NO_OTHER_EXIT);
	PUT(THROW, 2048);
	PUT(CATCH, 8192);
	CHECK_EQ(end().untimed, 1);
}

TEST(call_that_may_have_returned_unseen_ends_only_at_its_own_return)
{
	struct tally found;

	begin();
	PUT(ENTER, 4096);
	PUT(RETURN_SITE, 4096);
	PUT(ENTER, 4096);
	PUT(THROW, 2048);
	PUT(CATCH, 4096);
	PUT(ENTER, 4096);
	PUT(RETURN, 4096);
	found = end();
	CHECK_EQ(found.untimed, 2);
	CHECK_EQ(found.timed, 1);
}

#define MISREADS(...) \
	kc_x86_uprobe_misreads((const u8[KC_OPCODE_BYTES]){ __VA_ARGS__ })
#define IS_CALL(...) kc_x86_is_call((const u8[KC_OPCODE_BYTES]){ __VA_ARGS__ })

TEST(vector_instructions_with_a_jumps_opcode_get_no_uprobe)
{
	CHECK(MISREADS(0xc5, 0xfe, 0x7f, 0x07));       /* vmovdqu, a store */
	CHECK(MISREADS(0x64, 0xc5, 0xfe, 0x7f, 0x07)); /* the same to %fs: */
	CHECK(MISREADS(0xc4, 0xe2, 0x7d, 0x78, 0xc0)); /* vpbroadcastb */
	CHECK(MISREADS(0x62, 0xe2, 0x7d, 0x28, 0x7a, 0xc6)); /* with EVEX */
	CHECK(!MISREADS(0xc5, 0xfe, 0x6f, 0x07)); /* vmovdqu, a load */
	CHECK(!MISREADS(0x7f, 0x07));		  /* jg */
}

TEST(exchange_with_the_opcode_of_nop_gets_no_uprobe)
{
	CHECK(MISREADS(0x49, 0x90)); /* xchg %rax,%r8 */
	CHECK(!MISREADS(0x48, 0x90));
	CHECK(!MISREADS(0x66, 0x90));
}

TEST(calls_are_told_from_jumps)
{
	CHECK(IS_CALL(0xe8));
	CHECK(IS_CALL(0x41, 0xff, 0xd4));	/* call *%r12 */
	CHECK(IS_CALL(0xf2, 0xff, 0x50, 0x10)); /* bnd call *16(%rax) */
	CHECK(!IS_CALL(0x41, 0xff, 0xe4));	/* jmp *%r12 */
	CHECK(!IS_CALL(0x48, 0x89, 0xe8));	/* mov %rbp,%rax */
}
