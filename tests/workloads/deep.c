// SPDX-License-Identifier: GPL-2.0-only
/*
 * deep DEPTH: spin for ever in main, DEPTH times descend, and bottom. Each
 * descend has a little over 1 KB of stack.
 */
#include <err.h>
#include <stdlib.h>

#include "workload.h"

static FRAME void bottom(void)
{
	announce_ready();
	for (;;)
		spin(1000);
}

static FRAME void descend(long depth)
{
	char filling[1024];

	if (depth > 1)
		descend(depth - 1);
	else if (depth == 1)
		bottom();
	__asm__ __volatile__("" : : "r"(filling) : "memory");
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: deep DEPTH");
	descend(strtol(argv[1], NULL, 10));
	return 0;
}
