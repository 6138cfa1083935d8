// SPDX-License-Identifier: GPL-2.0-only
/* hollow: spin for ever below a frame whose pages are never touched. */
#include "workload.h"

static FRAME void bottom(void)
{
	announce_ready();
	for (;;)
		spin(1000);
}

static FRAME void hollow(long depth)
{
	char untouched[24 << 10];

	if (depth > 1)
		hollow(depth - 1);
	else if (depth == 1)
		bottom();
	__asm__ __volatile__("" : : "r"(untouched) : "memory");
}

int main(void)
{
	hollow(2);
	return 0;
}
