// SPDX-License-Identifier: GPL-2.0-only
/*
 * phases: each letter of input says what to do until the next: spin in early()
 * or late(), start thread after thread (t), wander through a million stacks
 * (w), allocate (a), or rest (anything else).
 */
#include <poll.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

#include "workload.h"

static bool has_input(void)
{
	return poll(&(struct pollfd){ STDIN_FILENO, POLLIN, 0 }, 1, 0);
}

static FRAME void early(void)
{
	while (!has_input())
		burn(MS);
}

static FRAME void late(void)
{
	while (!has_input())
		burn(2 * MS);
}

static FRAME void *brief(void *unused)
{
	burn(2 * MS);
	return unused;
}

static void start_threads(void)
{
	pthread_t thread;

	while (!has_input() && !pthread_create(&thread, NULL, brief, NULL))
		pthread_join(thread, NULL);
}

static FRAME void allocate(void)
{
	static void *volatile block;

	while (!has_input()) {
		block = malloc(100);
		free(block);
		usleep(1000);
	}
}

static void step_right(unsigned int path);

static FRAME void step_left(unsigned int path)
{
	if (path == 1)
		spin(20000);
	else
		(path & 1 ? step_left : step_right)(path >> 1);
}

static FRAME void step_right(unsigned int path)
{
	if (path == 1)
		spin(20001);
	else
		(path & 1 ? step_left : step_right)(path >> 1);
}

static void wander(void)
{
	for (unsigned int path = 0; !has_input(); path++)
		step_left(1 << 20 | path % (1 << 20));
}

int main(void)
{
	char phase;

	announce_ready();
	while (read(STDIN_FILENO, &phase, 1) == 1) {
		if (phase == 'e')
			early();
		else if (phase == 'l')
			late();
		else if (phase == 't')
			start_threads();
		else if (phase == 'w')
			wander();
		else if (phase == 'a')
			allocate();
	}
	return 0;
}
