// SPDX-License-Identifier: GPL-2.0-only
/*
 * family: for ever, and in turn, do equal work in a new thread, in a child, in
 * a grandchild, and in a child that has executed this program afresh.
 */
#include <err.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

#define TURN (100 * MS)

static FRAME void *in_thread(void *unused)
{
	burn(TURN);
	return unused;
}

static FRAME void in_child(void)
{
	burn(TURN);
}

static FRAME void in_grandchild(void)
{
	burn(TURN);
}

static FRAME void after_exec(void)
{
	burn(TURN);
}

static void fork_and_wait(void (*work)(void))
{
	pid_t child = fork();

	if (child < 0)
		err(1, "fork");
	if (!child) {
		work();
		_exit(0);
	}
	waitpid(child, NULL, 0);
}

static void beget_grandchild(void)
{
	fork_and_wait(in_grandchild);
}

static void execute_afresh(void)
{
	execl("/proc/self/exe", "family", "executed", NULL);
	err(1, "exec");
}

int main(int argc, char **argv)
{
	if (argc > 1 && argv[1]) {
		after_exec();
		return 0;
	}
	announce_ready();
	for (;;) {
		pthread_t thread;

		if (pthread_create(&thread, NULL, in_thread, NULL))
			errx(1, "cannot create a thread");
		pthread_join(thread, NULL);
		fork_and_wait(in_child);
		fork_and_wait(beget_grandchild);
		fork_and_wait(execute_afresh);
	}
}
