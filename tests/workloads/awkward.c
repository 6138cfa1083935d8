// SPDX-License-Identifier: GPL-2.0-only
/* awkward MODE: for ever, code that unwinders have got wrong. See modes[]. */
#include <err.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

#define KEEP(value) __asm__ __volatile__("" : : "r"(value) : "memory")

static FRAME void handler(int number)
{
	spin(number * 1000);
}

static FRAME void interrupted(void)
{
	raise(SIGUSR1);
}

static void handle_with(int flags)
{
	struct sigaction action = { .sa_handler = handler, .sa_flags = flags };

	sigaction(SIGUSR1, &action, NULL);
	interrupted();
}

static FRAME void on_own_stack(void)
{
	handle_with(0);
}

static FRAME void on_signal_stack(void)
{
	static char memory[32768];
	stack_t stack = { .ss_sp = memory, .ss_size = sizeof(memory) };

	sigaltstack(&stack, NULL);
	handle_with(SA_ONSTACK);
}

static FRAME void vforker(void)
{
	/* NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork) */
	pid_t child = vfork();

	if (!child)
		_exit(0);
	waitpid(child, NULL, 0);
}

/* The child fails to start the program, and so stays in the C library. */
static FRAME void spawner(void)
{
	char name[] = "", *arguments[] = { name, NULL };
	pid_t child;

	posix_spawn(&child, "/", NULL, NULL, arguments, arguments + 1);
}

/* A division is slow enough to get samples on any CPU. */
static FRAME long tiny_leaf(long number)
{
	return 1000003 / (number + 1);
}

static FRAME long tiny_caller(long number)
{
	return tiny_leaf(number) * number;
}

static FRAME void tiny_calls(void)
{
	for (long i = 0; i < 1000; i++)
		KEEP(tiny_caller(i));
}

static FRAME void library_calls(void)
{
	for (long i = 0; i < 1000; i++) {
		const char *text = "";

		__asm__("" : "+r"(text));
		KEEP(strlen(text));
		KEEP(&text);
	}
}

/* Only CFI can tell where its caller is. */
static FRAME void realigned(size_t size)
{
	_Alignas(64) char aligned[64];
	char *dynamic = __builtin_alloca(size);

	KEEP(aligned);
	KEEP(dynamic);
	tiny_calls();
}

static FRAME void realigning(void)
{
	realigned(100);
}

static FRAME void huge_frame(void)
{
	char filling[48 << 10];

	memset(filling, 1, sizeof(filling));
	KEEP(filling);
	spin(100000);
}

static FRAME void oversized_frame(void)
{
	char filling[2 << 20];

	KEEP(filling);
	huge_frame();
}

static FRAME void recurse(long depth)
{
	if (depth > 1)
		recurse(depth - 1);
	else
		spin(10000000);
}

static FRAME void recursion(void)
{
	recurse(2000);
}

static FRAME void fight(void)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

	pthread_mutex_lock(&lock);
	spin(100);
	pthread_mutex_unlock(&lock);
}

static FRAME void *fighter(void *unused)
{
	for (int i = 0; i < 100000; i++)
		fight();
	return unused;
}

static FRAME void fighting(void)
{
	pthread_t threads[3];

	for (int i = 0; i < 3; i++)
		pthread_create(&threads[i], NULL, fighter, NULL);
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
}

static FRAME void format(void)
{
	static unsigned int calls;
	char text[64];

	snprintf(text, sizeof(text), "%f %u", 1.0 / 3, calls++);
	KEEP(text);
}

static FRAME void nap(void)
{
	char unwritten[512]; /* has what format() has left there */

	KEEP(unwritten);
	usleep(20000);
}

static FRAME void format_and_nap(void)
{
	format();
	nap();
}

static const struct mode {
	const char *name;
	void (*run)(void);
} modes[] = {
#define MODE(name)          \
	{                   \
#name, name \
	}
	MODE(on_own_stack),   MODE(on_signal_stack), MODE(vforker),
	MODE(spawner),	      MODE(tiny_calls),	     MODE(library_calls),
	MODE(realigning),     MODE(huge_frame),	     MODE(oversized_frame),
	MODE(recursion),      MODE(fighting),	     MODE(format),
	MODE(format_and_nap),
};

int main(int argc, char **argv)
{
	huge_frame(); /* perf's copy would end at a page that is untouched */
	for (size_t i = 0; argc == 2 && i < sizeof(modes) / sizeof(*modes);
	     i++) {
		if (strcmp(argv[1], modes[i].name) != 0)
			continue;
		modes[i].run();
		announce_ready();
		for (;;)
			modes[i].run();
	}
	errx(2, "usage: awkward MODE");
}
