// SPDX-License-Identifier: GPL-2.0-only
#include <dwarf.h>

#include "records.h"
#include "test.h"
#include "unwind/expression.h"

#define FAILS 0xdeadULL
#define OP(name, ...)               \
	{                           \
		DW_OP_##name, 0,    \
		{                   \
			__VA_ARGS__ \
		}                   \
	}
#define EVALUATE(pc, ...)                                 \
	({                                                \
		struct kc_cfi_op ops[] = { __VA_ARGS__ }; \
		evaluate(pc, ops, ARRAY_SIZE(ops));       \
	})

/* With rsp at 0x7000, the CFA at 0x8000, and each operation three bytes long.
 */
static u64 evaluate(u64 pc, struct kc_cfi_op *ops, size_t count)
{
	static const u64 regs[KC_MAX_REGS] = { [3] = 33, [7] = 0x7000 },
			 stack[] = { 0x1122, 0x3344 };
	struct kc_sample_view view __cleanup(kc_sample_view_free) = {};
	struct kc_walk *walk __autofree = kc_new(struct kc_walk);
	struct kc_cfi_rule rule = { .op_count = count, .ops = ops };
	struct kc_sites sites __cleanup(kc_sites_free);
	struct kc_process process = {};
	KC_BUFFER(sample);
	u64 result;

	for (size_t i = 0; i < count; i++)
		ops[i].position = 3 * i;
	kc_sites_init(&sites, &process, NULL);
	sample_begin(&sample, 0);
	sample_add_regs(&sample, KC_REGS_X86_64, pc, regs);
	sample_add_memory(&sample, 0x7000, stack, sizeof(stack));
	CHECK(kc_sample_parse(&view, kc_record_seal(&sample)) &&
	      kc_walk_start(walk, &sites, &view));
	return kc_evaluate(walk, &rule, 0x8000, &result) ? result : FAILS;
}

static u64 cfa_in_plt(u64 pc)
{
	return EVALUATE(pc, OP(breg7, 8), OP(breg16, 0), OP(lit15, 0),
			OP(and, 0), OP(lit11, 0), OP(ge, 0), OP(lit3, 0),
			OP(shl, 0), OP(plus, 0));
}

TEST(plt_entry_grows_its_frame_after_the_push)
{
	CHECK_EQ(cfa_in_plt(0x1026), 0x7008);
	CHECK_EQ(cfa_in_plt(0x102b), 0x7010);
}

TEST(registers_memory_and_the_stack)
{
	CHECK_EQ(EVALUATE(0, OP(breg7, 8), OP(deref, 0)), 0x3344);
	CHECK_EQ(EVALUATE(0, OP(breg7, 0), OP(deref_size, 1)), 0x22);
	CHECK_EQ(EVALUATE(0, OP(call_frame_cfa, 0), OP(regx, 3), OP(minus, 0)),
		 0x8000 - 33);
	CHECK_EQ(EVALUATE(0, OP(lit1, 0), OP(lit2, 0), OP(lit3, 0), OP(rot, 0)),
		 2);
	CHECK_EQ(EVALUATE(0, OP(lit1, 0), OP(lit5, 0), OP(swap, 0),
			  OP(minus, 0)),
		 4);
	CHECK_EQ(EVALUATE(0, OP(consts, -8), OP(lit1, 0), OP(shra, 0)), -4);
	CHECK_EQ(EVALUATE(0, OP(const8u, BIT(63)), OP(consts, -1), OP(div, 0)),
		 BIT(63));
	CHECK_EQ(EVALUATE(0, OP(lit7, 0), OP(lit1, 0), OP(bra, 3), OP(lit9, 0)),
		 7);
	CHECK_EQ(EVALUATE(0, OP(lit7, 0), OP(lit0, 0), OP(bra, 3), OP(lit9, 0)),
		 9);
}

TEST(nonsense_fails)
{
	CHECK_EQ(EVALUATE(0, OP(plus, 0)), FAILS);
	CHECK_EQ(EVALUATE(0, OP(lit1, 0), OP(lit0, 0), OP(mod, 0)), FAILS);
	CHECK_EQ(EVALUATE(0, OP(breg7, 9), OP(deref, 0)), FAILS);
	CHECK_EQ(EVALUATE(0, OP(breg20, 0)), FAILS);
	CHECK_EQ(EVALUATE(0, OP(lit1, 0), OP(skip, -3)), FAILS);
	CHECK_EQ(EVALUATE(0, OP(lit1, 0), OP(skip, -6)), FAILS);
	CHECK_EQ(EVALUATE(0, OP(lit1, 0), OP(lit1, 0), OP(call4, 0)), FAILS);
}
