// SPDX-License-Identifier: GPL-2.0-only
/*
 * rounds: for each number on standard input, do that many rounds of fixed work
 * 62 frames and 7 KB below main, and print `took NANOSECONDS`.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "workload.h"

#define DEPTH 60

static FRAME void work(void)
{
	uint64_t state = 1;

	for (int turn = 0; turn < 50000; turn++) {
		state ^= state << 13;
		state ^= state >> 7;
		state ^= state << 17;
	}
	/* Without a stack slot, the compiler would give this leaf no frame. */
	__asm__ __volatile__("" : : "r"(&state) : "memory");
}

static FRAME void descend(int depth)
{
	char filling[96];

	if (depth > 1)
		descend(depth - 1);
	else
		work();
	__asm__ __volatile__("" : : "r"(filling) : "memory");
}

int main(void)
{
	char line[32];

	announce_ready();
	while (fgets(line, sizeof(line), stdin)) {
		int64_t start = now(CLOCK_MONOTONIC);

		for (long left = strtol(line, NULL, 10); left > 0; left--)
			descend(DEPTH);
		printf("took %" PRId64 "\n", now(CLOCK_MONOTONIC) - start);
		fflush(stdout);
	}
	return 0;
}
