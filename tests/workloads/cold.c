// SPDX-License-Identifier: GPL-2.0-only
/*
 * cold [swap]: one thread spins and another sleeps, each beneath 20 KB of
 * frames that it never touches again. With "swap", those are paged out.
 */
#include <err.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "workload.h"

#define DEPTH 20
#define STACK_BYTES (256 << 10)

static atomic_int arrived;

static FRAME void bottom(bool sleeps)
{
	arrived++;
	if (sleeps)
		pause();
	spin(INT64_MAX);
}

static FRAME void descend(int depth, bool sleeps)
{
	char filling[1024];

	if (depth > 1)
		descend(depth - 1, sleeps);
	else
		bottom(sleeps);
	__asm__ __volatile__("" : : "r"(filling) : "memory");
}

static FRAME void *spinner(void *unused)
{
	descend(DEPTH, false);
	return unused;
}

static FRAME void *sleeper(void *unused)
{
	descend(DEPTH, true);
	return unused;
}

static void start_on(char *stack, void *(*body)(void *))
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstack(&attributes, stack, STACK_BYTES);
	if (pthread_create(&thread, &attributes, body, NULL))
		errx(1, "cannot create a thread");
}

int main(int argc, char **argv)
{
	static char stacks[2][STACK_BYTES] __attribute__((aligned(1 << 16)));

	start_on(stacks[0], spinner);
	start_on(stacks[1], sleeper);
	while (arrived < 2)
		usleep(1000);
	if (argc > 1 && !strcmp(argv[1], "swap") &&
	    madvise(stacks, sizeof(stacks), MADV_PAGEOUT))
		err(1, "cannot page the stacks out");
	announce_ready();
	pause();
	return 0;
}
