// SPDX-License-Identifier: GPL-2.0-only
/* Native methods of Known.java, built with no CFI and no frame pointers. */
#include "blind.h"

/* Moves sp by 0, but so that the instructions do not show where it is. */
#ifdef __x86_64__
#define HIDE_SP(how) asm volatile(how " %0, %%rsp" : : "r"(0L) : "memory")
#else
#define HIDE_SP(how)
#endif

static inline __attribute__((always_inline)) void spin(unsigned long turns)
{
	volatile unsigned long counters[64];

	HIDE_SP("sub");
	for (unsigned long turn = 0; turn < turns; turn++)
		counters[turn % 64] = turn;
	HIDE_SP("add");
	(void)counters;
}

/* Leaves its caller's frame pointer in the register. */
void Java_Known_spinWithoutCfi(void)
{
	spin(100000);
}

void Java_Known_spinWithoutFramePointer(void)
{
#ifdef __x86_64__
	asm volatile("xor %%ebp, %%ebp" ::: "rbp");
#endif
	spin(100001); /* so that the compiler cannot merge the two */
}
