// SPDX-License-Identifier: GPL-2.0-only
/*
 * split [MILLISECONDS]: use CPU time in the ratio 60:30:10, for ever by
 * default.
 *
 * A function that overshoots, as when the host takes a guest's CPU away, gets
 * that much less in the next round, so the ratio holds on a busy machine.
 */
#include <stdlib.h>

#include "workload.h"

#define ROUND (50 * MS)

static FRAME int64_t sixty(int64_t ns)
{
	return burn(ns);
}

static FRAME int64_t thirty(int64_t ns)
{
	return burn(ns);
}

static FRAME int64_t ten(int64_t ns)
{
	return burn(ns);
}

int main(int argc, char **argv)
{
	int64_t limit = argc > 1 ? strtol(argv[1], NULL, 10) * MS : INT64_MAX;
	int64_t used[3] = { 0 };

	announce_ready();
	for (int64_t due = ROUND; due <= limit; due += ROUND) {
		used[0] += sixty(due * 6 / 10 - used[0]);
		used[1] += thirty(due * 3 / 10 - used[1]);
		used[2] += ten(due / 10 - used[2]);
	}
	return 0;
}
