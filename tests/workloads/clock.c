// SPDX-License-Identifier: GPL-2.0-only
/* clock: call into the vdso for ever, in a way that needs no system call. */
#include "workload.h"

static FRAME void read_clock(void)
{
	for (;;)
		now(CLOCK_MONOTONIC_COARSE);
}

int main(void)
{
	announce_ready();
	read_clock();
}
