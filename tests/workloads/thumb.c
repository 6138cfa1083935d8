// SPDX-License-Identifier: GPL-2.0-only
/*
 * For 32-bit arm: goes down one chain of calls for ever, and with an argument
 * in a new thread. Each function has another kind of frame, and the chain
 * changes between Thumb and ARM code.
 */
#include <alloca.h>
#include <pthread.h>
#include <stdarg.h>

#include "workload.h"

#ifdef __arm__
#define ARM __attribute__((target("arm")))
#define OVERWRITE(reg) __asm__ __volatile__("mov " reg ", #1" : : : reg)
#else
#define ARM
#define OVERWRITE(reg)
#endif
#define KEEP(value) __asm__ __volatile__("" : : "r"(value) : "memory")

static volatile int one = 1;

static FRAME void leaf(int turns)
{
	while (turns--)
		KEEP(turns);
}

static FRAME ARM void arm_leaf(int turns)
{
	while (turns--)
		KEEP(turns);
}

static FRAME void with_cases(int which)
{
	switch (which) {
	case 0:
		leaf(one + 300);
		break;
	case 1:
		arm_leaf(one + 300);
		break;
	case 2:
		leaf(one);
		leaf(one);
		break;
	case 3:
		arm_leaf(one);
		leaf(one);
		break;
	case 4:
		KEEP(one);
		break;
	case 5:
		leaf(one * 9);
		arm_leaf(one);
		break;
	}
}

static FRAME int returns_early(int which)
{
	if (which > 5)
		return 0;
	with_cases(which);
	return which;
}

static FRAME double with_doubles(double factor)
{
	double sum = 0;

	for (int which = 0; which < 8; which++)
		sum += factor * returns_early(which);
	return sum;
}

/* Its caller has no other way to its frame than r7. */
static FRAME ARM void arm_uses_r7(int count, ...)
{
	va_list args;

	va_start(args, count);
	OVERWRITE("r7");
	KEEP((int)with_doubles(va_arg(args, int)));
	va_end(args);
}

static FRAME void with_array(int size)
{
	char *array = alloca(size);

	KEEP(array);
	arm_uses_r7(5, one, 2, 3, 4, 5);
	KEEP(array);
}

/* And the same for fp. */
static FRAME void uses_fp(void)
{
	char large[5000];

	/* perf's copy of a stack would end at an untouched page. */
	large[0] = 0;
	large[sizeof(large) / 2] = 0;
	KEEP(large);
	OVERWRITE("r11");
	with_array(one * 40);
}

static FRAME ARM void arm_with_array(int size)
{
	char *array = alloca(size);

	KEEP(array);
	uses_fp();
	KEEP(array);
}

static FRAME void *work(void *unused)
{
	while (one)
		arm_with_array(one * 24);
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc > 1)
		pthread_create(&thread, NULL, work, NULL);
	announce_ready();
	return argc > 1 ? pthread_join(thread, NULL) : !work(argv);
}
