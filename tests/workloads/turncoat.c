// SPDX-License-Identifier: GPL-2.0-only
/*
 * turncoat [WAY]: spins in open_work(). Each letter of input starts a child
 * that does the same, and goes on to secret_work(), which its user may not see:
 *
 *   d  it stops being dumpable
 *   x  it executes ./turncoat-setuid
 *   s  the same, but that soon sheds its privileges and is dumpable again
 *   b  the same, but that soon executes ./turncoat again; 8 times over
 *
 * It says "done" after each. With "guarded" it is not dumpable from the start.
 */
#include <err.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

static FRAME void open_work(int ms)
{
	burn(ms * MS);
}

static FRAME void secret_work(int ms)
{
	burn(ms * MS);
}

static FRAME void child_work(void)
{
	open_work(400);
}

static void become(const char *program, const char *way)
{
	execl(program, program, way, NULL);
	err(1, "%s", program);
}

static int run_privileged(char way)
{
	secret_work(way == 'x' ? 200 : 10);
	if (way == 'x')
		return 0;
	if (setresuid(getuid(), getuid(), getuid()) ||
	    prctl(PR_SET_DUMPABLE, 1))
		err(1, "setresuid");
	if (way == 'b')
		become("./turncoat", "back");
	open_work(150);
	return 0;
}

static void run_child(char way)
{
	int status = 0;

	if (fork()) {
		if (wait(&status) < 0 || status)
			errx(1, "the child failed");
		return;
	}
	if (way != 'b')
		child_work();
	if (way != 'd')
		become("./turncoat-setuid", (char[]){ way, '\0' });
	prctl(PR_SET_DUMPABLE, 0);
	secret_work(200);
	_exit(0);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	char way;

	if (getauxval(AT_SECURE) && strlen(mode) == 1)
		return run_privileged(*mode);
	if (!strcmp(mode, "back")) {
		open_work(100);
		return 0;
	}
	if (!strcmp(mode, "guarded"))
		prctl(PR_SET_DUMPABLE, 0);
	announce_ready();
	for (;;) {
		while (!poll(&(struct pollfd){ STDIN_FILENO, POLLIN, 0 }, 1,
			     10))
			open_work(2);
		if (read(STDIN_FILENO, &way, 1) != 1)
			return 0;
		for (int i = 0; i < (way == 'b' ? 8 : 1); i++)
			run_child(way);
		printf("done %c\n", way);
		fflush(stdout);
	}
}
