// SPDX-License-Identifier: GPL-2.0-only
/* crowd threads|processes N: N sleepers, and two threads that spin. */
#include <err.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "workload.h"

static FRAME void *sleeper(void *unused)
{
	pause();
	return unused;
}

static FRAME void *other_spinner(void *unused)
{
	printf("other %d\n", gettid());
	announce_ready();
	burn(INT64_MAX);
	return unused;
}

static FRAME void spinner(void)
{
	burn(INT64_MAX);
}

static void start_thread(void *(*body)(void *))
{
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN);
	pthread_attr_setguardsize(&small, 0);
	if (pthread_create(&thread, &small, body, NULL))
		errx(1, "cannot create a thread");
}

int main(int argc, char **argv)
{
	/*
	 * Stacks without guards merge into one mapping, whose pages are absent
	 * for a moment when the kernel collapses them into a huge page.
	 */
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	for (long left = argc > 2 ? strtol(argv[2], NULL, 10) : 0; left;
	     left--) {
		if (!strcmp(argv[1], "threads")) {
			start_thread(sleeper);
		} else if (!fork()) {
			prctl(PR_SET_PDEATHSIG, SIGKILL);
			sleeper(NULL);
		}
	}
	start_thread(other_spinner);
	spinner();
	return 0;
}
