// SPDX-License-Identifier: GPL-2.0-only
/*
 * Leaves operator new in the middle, in the way that each letter of its input
 * names, and prints that letter if it has survived. It needs an allocator with
 * an operator new of its own.
 */
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <csetjmp>
#include <cstdlib>
#include <new>

#include "workload.h"

static char *volatile kept;
static volatile size_t too_much = SIZE_MAX / 4;
static ucontext_t home, away;
static jmp_buf escape;

FRAME void Allocate()
{
	kept = new char[100];
	delete[] kept;
}

/* The allocator calls @handler, and returns once there is none. */
FRAME void Meanwhile(std::new_handler handler)
{
	std::set_new_handler(handler);
	kept = new (std::nothrow) char[too_much];
}

FRAME void Throw()
{
	try {
		std::set_new_handler(nullptr);
		kept = new char[too_much];
		abort();
	} catch (const std::bad_alloc &) {
	}
}

FRAME void Jump()
{
	if (!setjmp(escape))
		Meanwhile([] { longjmp(escape, 1); });
}

FRAME void Coroutine()
{
	static char stack[1 << 18];

	getcontext(&away);
	away.uc_stack = { stack, 0, sizeof(stack) };
	away.uc_link = &home;
	makecontext(
		&away,
		[] {
			Meanwhile([] {
				std::set_new_handler(nullptr);
				swapcontext(&away, &home);
			});
		},
		0);
	swapcontext(&home, &away);
	Allocate();
	swapcontext(&home, &away);
}

FRAME void Fork()
{
	static pid_t child;
	int status;

	Meanwhile([] {
		std::set_new_handler(nullptr);
		child = fork();
	});
	if (!child)
		_exit(0);
	if (wait(&status) != child || status)
		abort();
}

FRAME void Seccomp()
{
	int status;

	if (!fork()) {
		Allocate();
		if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT))
			abort();
		Allocate();
		syscall(SYS_exit, 0);
	}
	if (wait(&status) < 0 || status)
		abort();
}

FRAME void Burn()
{
	std::set_new_handler(nullptr);
	burn(500 * MS);
}

FRAME void Wait()
{
	std::set_new_handler(nullptr);
	puts("waiting");
	getchar();
}

int main()
{
	setvbuf(stdout, nullptr, _IONBF, 0);
	announce_ready();
	for (int way; (way = getchar()) != EOF;) {
		if (way == 't')
			Throw();
		else if (way == 'j')
			Jump();
		else if (way == 'c')
			Coroutine();
		else if (way == 'f')
			Fork();
		else if (way == 's')
			Seccomp();
		else
			Meanwhile(way == 'b' ? Burn : Wait);
		Allocate();
		printf("%c\n", way);
	}
}
