/* SPDX-License-Identifier: GPL-2.0-only */
/* What the programs that the tests profile have in common. */
#ifndef WORKLOAD_H
#define WORKLOAD_H

#include <stdint.h>
#include <stdio.h>
#include <time.h>

#define MS 1000000LL

/* A function that is a frame of exactly this name. */
#ifdef __clang__
#define FRAME __attribute__((__noinline__))
#else
#define FRAME __attribute__((__noipa__))
#endif

/* One that is no frame at all, not even an inlined one. */
#define NO_FRAME __always_inline __attribute__((__artificial__))

static NO_FRAME int64_t now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000 * MS + time.tv_nsec;
}

static NO_FRAME void spin(long turns)
{
	/* The empty statement keeps the loop from being optimised away. */
	for (long turn = 0; turn < turns; turn++)
		__asm__ __volatile__("");
}

/*
 * Use at least this much CPU time, nearly all in the caller. Returns how much.
 */
static NO_FRAME int64_t burn(int64_t ns)
{
	int64_t start = now(CLOCK_THREAD_CPUTIME_ID), used;

	do {
		spin(100000);
		used = now(CLOCK_THREAD_CPUTIME_ID) - start;
	} while (used < ns);
	return used;
}

/* Lab.start_workload() waits for this. */
static inline void announce_ready(void)
{
	puts("ready");
	fflush(stdout);
}

#endif
