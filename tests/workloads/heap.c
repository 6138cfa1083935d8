// SPDX-License-Identifier: GPL-2.0-only
/*
 * heap leaks|maps|shares|churn|late LIBRARY
 *
 * Allocates known amounts, each in a function of its own.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "workload.h"

#define MIB ((size_t)1 << 20)
#define ROUNDS 8000

static void *volatile kept;
static volatile size_t too_much = SIZE_MAX / 4;

static void __attribute__((constructor)) before_main(void)
{
	kept = malloc(7);
}

static FRAME void leak_each_kind(void)
{
	void *block;

	kept = malloc(100);
	kept = calloc(3, 1000);
	kept = aligned_alloc(256, 512);
	kept = strdup("nine more");
	if (!posix_memalign(&block, 64, 40000))
		kept = block;
}

/* glibc maps this, and the others map much more. */
static FRAME void leak_large(void)
{
	kept = malloc(40 * MIB);
}

static FRAME void leak_resized(void)
{
	kept = NULL;
	kept = realloc(kept, 10);
	kept = realloc(kept, 5000);
	if (realloc(kept, too_much))
		abort();
}

/* It jumps to malloc(), so that call seems to go on when it is called again. */
static FRAME __attribute__((optimize("optimize-sibling-calls"))) void *
leak_then_jump(void)
{
	kept = malloc(11);
	return malloc(13);
}

static FRAME void leak_by_jumps(void)
{
	for (volatile int i = 0; i < 3; i++)
		kept = leak_then_jump();
}

static FRAME void leak_nothing(void)
{
	for (size_t size = 1; size < 4 * MIB; size *= 3) {
		kept = malloc(size);
		kept = realloc(kept, 2 * size);
		free(kept);
	}
}

static void *free_elsewhere(void *block)
{
	free(block);
	return NULL;
}

static FRAME void hand_over(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, free_elsewhere, malloc(12345));
	pthread_join(thread, NULL);
}

static FRAME void leak_mappings(void)
{
	int flags = MAP_PRIVATE | MAP_ANONYMOUS;
	char *area = mmap(NULL, 8 * MIB, PROT_WRITE, flags, -1, 0);

	munmap(area + MIB, 2 * MIB);
	kept = mmap(area + 7 * MIB, MIB, PROT_NONE, flags | MAP_FIXED, -1, 0);
	kept = mmap(NULL, MIB, PROT_WRITE, flags, -1, 0);
	kept = mremap(kept, MIB, 16 * MIB, MREMAP_MAYMOVE);
}

static FRAME void sixty(void)
{
	free(kept = malloc(24000));
}

static FRAME void thirty(void)
{
	for (int i = 0; i < 3; i++)
		free(kept = malloc(4000));
}

static FRAME void ten(void)
{
	free(kept = calloc(2, 100000));
}

static FRAME void use_late(const char *library)
{
	void *(*allocate)(size_t size) =
		dlsym(dlopen(library, RTLD_NOW), "malloc");
	const volatile char *code = (const char *)allocate;

	/* x86's breakpoint. */
	while (*code != '\xcc')
		usleep(20000);
	for (int i = 0; i < 10; i++)
		kept = allocate(1000);
	puts("probed");
	fflush(stdout);
	pause();
}

int main(int argc, char **argv)
{
	if (!strcmp(argv[1], "leaks")) {
		leak_each_kind();
		leak_large();
		leak_resized();
		leak_by_jumps();
		leak_nothing();
		hand_over();
	} else if (!strcmp(argv[1], "maps")) {
		leak_mappings();
	} else if (argc > 2) {
		use_late(argv[2]);
	}
	while (!strcmp(argv[1], "churn"))
		free(kept = malloc(16));
	for (int i = 0; i < ROUNDS && !strcmp(argv[1], "shares"); i++) {
		sixty();
		thirty();
		if (i % 50 == 0)
			ten();
	}
	return 0;
}
