// SPDX-License-Identifier: GPL-2.0-only
/*
 * burdened [nested]: a thread with 128 KB of thread-local storage spins for
 * ever. If nested, it first spins in a coroutine, whose stack is a part
 * of its own, until there is a line on standard input.
 */
#include <err.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <ucontext.h>

#include "workload.h"

static __thread char burden[128 << 10];
static atomic_bool asked;

static FRAME void coroutine(void)
{
	announce_ready();
	while (!asked)
		spin(1000);
}

static FRAME void afterwards(void)
{
	for (;;)
		spin(1000);
}

static FRAME void *bearer(void *unused)
{
	ucontext_t outer, inner;
	char stack[16 << 10];

	memset(burden, 1, sizeof(burden));
	__asm__ __volatile__("" : : "r"(burden) : "memory");
	getcontext(&inner);
	inner.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	inner.uc_link = &outer;
	makecontext(&inner, coroutine, 0);
	swapcontext(&outer, &inner);
	afterwards();
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, bearer, NULL))
		errx(1, "cannot start a thread");
	asked = argc < 2 || strcmp(argv[1], "nested") != 0 || getchar() != EOF;
	return pthread_join(thread, NULL);
}
