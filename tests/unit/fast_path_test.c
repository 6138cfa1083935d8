// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tests the fast path on synthetic stacks that grow and shrink, with a rule
 * cache that is filled by hand.
 */
#include "test.h"
#include "unwind/fast_path.h"

#define WORD 8
#define STACK 0x100000
#define DEEPEST (2 * KC_MAX_SUFFIX + 50)
#define WORDS (8 * DEEPEST)
#define FUNCTIONS 6 /* the first is the root */
/* The other bits of a return address are for pointer authentication. */
#define ADDRESS_MASK (BIT(48) - 1)

static struct {
	struct kc_process process;
	struct kc_rule_cache rules;
	struct kc_unwind_rule *functions[FUNCTIONS];
	u64 stack[WORDS];
	struct call {
		u32 function;
		u64 sp, fp;
	} calls[DEEPEST];
	size_t depth;
} rig;

static u64 *slot(u64 address)
{
	return &rig.stack[(address - STACK) / WORD];
}

/* Of each kind there are two alike, so that only their addresses differ. */
static void make_functions(void)
{
	u64 address = 0x1000;

	kc_rule_cache_init(&rig.rules, &rig.process, NULL);
	for (u32 i = 0; i < FUNCTIONS; i++) {
		struct kc_unwind_rule *rule;

		do
			rule = &rig.rules.slots[kc_rule_cache_slot(&rig.rules,
								   ++address)];
		while (rule->kind);
		*rule = (struct kc_unwind_rule){
			.address = address,
			.frame = i,
			.kind = i % 2 ? KC_RULE_FROM_SP : KC_RULE_FROM_FP,
			.path = i ? KC_PATH_FAST : KC_PATH_GENERAL,
			.cfa_offset = (i % 2 ? 4 : 2) * WORD,
			.return_offset = i ? -WORD : 0,
			.fp_offset = i == 1 ? 0 : -2 * WORD,
		};
		rig.functions[i] = rule;
	}
	rig.functions[0]->kind = KC_RULE_ROOT;
	rig.calls[0].sp = STACK + sizeof(rig.stack);
	rig.depth = 1;
}

static void call(u32 function)
{
	const struct kc_unwind_rule *rule = rig.functions[function];
	const struct call *caller = &rig.calls[rig.depth - 1];
	struct call *callee = &rig.calls[rig.depth++];

	*slot(caller->sp - WORD) = rig.functions[caller->function]->address + 1;
	*slot(caller->sp - WORD) |= test_random() & ~ADDRESS_MASK;
	*slot(caller->sp - 2 * WORD) = rule->fp_offset ? caller->fp : 0;
	*callee = (struct call){ function, caller->sp - 4 * WORD, caller->fp };
	if (rule->kind == KC_RULE_FROM_FP) {
		callee->fp = caller->sp - 2 * WORD;
		callee->sp = callee->fp - 2 * test_below(3) * WORD;
	} else if (rule->fp_offset) {
		callee->fp = test_random();
	}
}

static void move_on(void)
{
	size_t depth = 1 + test_below(test_below(20) ? 12 : DEEPEST);

	rig.depth -= test_below(test_below(2) ? min(rig.depth, (size_t)3) :
						rig.depth);
	while (rig.depth < depth)
		call(1 + test_below(FUNCTIONS - 1));
}

/* The copy is a block of its own, so the sanitizer sees a read beyond it. */
static void walk_copy(struct kc_walk *walk, size_t size)
{
	static const struct kc_sample head;
	static const struct kc_sample_view view = { .head = &head };
	const struct call *top = &rig.calls[rig.depth - 1];
	u8 *copy __autofree = kc_memdup(slot(top->sp), size);
	u32 before;

	walk->sample = &view;
	walk->rules = &rig.rules;
	walk->address_mask = ADDRESS_MASK;
	walk->window = copy;
	walk->window_address = top->sp;
	walk->window_words = size ? size - (WORD - 1) : 0;
	walk->at.depth = 0;
	kc_walk_jump(walk, rig.functions[top->function]->address + 1, top->sp,
		     top->fp);
	do {
		before = walk->at.depth;
		kc_walk_fast_path(walk);
	} while (walk->at.depth > before);
}

static size_t stack_bytes(void)
{
	return rig.calls[0].sp - rig.calls[rig.depth - 1].sp;
}

TEST(a_changing_stack_is_unwound_as_far_as_its_copy)
{
	static struct kc_walk walk;

	make_functions();
	for (int turn = 0; turn < 20000; turn++) {
		const struct call *top;
		size_t size;

		move_on();
		top = &rig.calls[rig.depth - 1];
		size = stack_bytes();
		if (size && !test_below(8))
			size = test_below(size / WORD) * WORD;
		walk_copy(&walk, size);
		for (u32 i = 0; i < walk.at.depth; i++, top--)
			CHECK_EQ(walk.frames[i], top->function);
		CHECK_EQ(walk.at.sp, top->sp);
		CHECK_EQ(walk.at.fp, top->fp);
		CHECK(top == rig.calls ||
		      top[-1].sp > walk.window_address + size);
	}
	kc_rule_cache_free(&rig.rules);
}

TEST(a_cached_suffix_changes_nothing_on_a_damaged_stack)
{
	static struct kc_walk with, without;

	make_functions();
	for (int turn = 0; turn < 20000; turn++) {
		struct kc_stack_suffix *suffix;
		u64 *word, old;

		move_on();
		if (!stack_bytes())
			continue;
		walk_copy(&with, stack_bytes());
		word = &rig.stack[WORDS - 1 - test_below(stack_bytes() / WORD)];
		old = *word;
		*word += test_below(2) ? test_below(64) - 32 : test_random();
		walk_copy(&with, stack_bytes());
		suffix = kc_map_get(&rig.rules.suffixes, 0);
		suffix->entries.count = 0;
		walk_copy(&without, stack_bytes());
		*word = old;

		CHECK_EQ(with.at.pc, without.at.pc);
		CHECK_EQ(with.at.sp, without.at.sp);
		CHECK_EQ(with.at.fp, without.at.fp);
		CHECK_EQ(with.at.depth, without.at.depth);
		CHECK(!memcmp(with.frames, without.frames,
			      with.at.depth * sizeof(*with.frames)));
	}
	kc_rule_cache_free(&rig.rules);
}

TEST(frames_that_a_suffix_has_need_no_rules)
{
	static struct kc_walk walk;

	make_functions();
	while (rig.depth < 100)
		call(1 + rig.depth % (FUNCTIONS - 1));
	walk_copy(&walk, stack_bytes());
	for (int i = 0; i < FUNCTIONS; i++)
		rig.functions[i]->path = KC_PATH_GENERAL;
	/* Function 4 saves the fp of function 3, which does not use it. */
	for (size_t i = 2; i < rig.depth; i++)
		if (rig.calls[i].function == 4)
			*slot(rig.calls[i - 1].sp - 2 * WORD) = test_random();
	walk_copy(&walk, stack_bytes());
	CHECK_EQ(walk.at.depth, rig.depth - 1);
	kc_rule_cache_free(&rig.rules);
}
