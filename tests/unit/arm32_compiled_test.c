// SPDX-License-Identifier: GPL-2.0-only
/* Frames of 32-bit arm, against the CFI that compilers give the same code. */
#include "arm32.h"
#include "test.h"

/* What is not found is padding, and tables that are taken for instructions. */
static void compare(const char *name, bool everywhere)
{
	struct arm32_tally tally = arm32_compare_with_cfi(name, everywhere);

	CHECK(tally.places >= 400);
	CHECK(tally.found >= tally.places * (everywhere ? 0.97 : 0.995));
	CHECK_EQ(tally.wrong, 0);
}

TEST(thumb_of_gcc)
{
	compare("corpus-gcc-thumb-O2", false);
	compare("corpus-gcc-thumb-O2", true);
	compare("corpus-gcc-thumb-O0", false);
	compare("corpus-gcc-thumb-O0", true);
}

TEST(arm_of_gcc)
{
	compare("corpus-gcc-arm-O2", false);
	compare("corpus-gcc-arm-O2", true);
}

/* clang's CFI does not describe epilogues. */
TEST(thumb_of_clang)
{
	compare("corpus-clang-thumb-O2", false);
}

TEST(arm_of_clang)
{
	compare("corpus-clang-arm-O2", false);
}
