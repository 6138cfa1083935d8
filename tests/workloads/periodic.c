// SPDX-License-Identifier: GPL-2.0-only
/*
 * periodic HZ PERIODS: spend the first quarter of each period of the monotonic
 * clock in one function and the rest in another. A timer of the same rate
 * without jitter would see only one of them.
 */
#include <err.h>
#include <stdlib.h>

#include "workload.h"

static NO_FRAME void spin_during(int64_t period, int64_t from, int64_t to)
{
	int64_t phase;

	do {
		spin(2000);
		phase = now(CLOCK_MONOTONIC) % period;
	} while (phase >= from && phase < to);
}

static FRAME void quarter(int64_t period)
{
	spin_during(period, 0, period / 4);
}

static FRAME void rest(int64_t period)
{
	spin_during(period, period / 4, period);
}

int main(int argc, char **argv)
{
	int64_t period;

	if (argc != 3)
		errx(2, "usage: periodic HZ PERIODS");
	period = 1000 * MS / strtol(argv[1], NULL, 10);
	for (long left = strtol(argv[2], NULL, 10); left > 0; left--) {
		quarter(period);
		rest(period);
	}
	return 0;
}
