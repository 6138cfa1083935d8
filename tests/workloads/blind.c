// SPDX-License-Identifier: GPL-2.0-only
/* A native method of Known.java, built with no CFI and no frame pointers. */
#include "blind.h"

void Java_Known_spinWithoutCfi(void)
{
	volatile unsigned long counters[64];

	for (unsigned long turn = 0; turn < 100000; turn++)
		counters[turn % 64] = turn;
	(void)counters;
}
