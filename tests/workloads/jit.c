// SPDX-License-Identifier: GPL-2.0-only
/*
 * A toy JIT: its code is called "first" in the perf map until a line arrives on
 * standard input. Then the map is written anew, in place or by rename.
 */
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "workload.h"

#ifdef __x86_64__
/* push %rbp; mov %rsp,%rbp; 1: dec %rdi; jnz 1b; pop %rbp; ret */
static const uint8_t code[] = { 0x55, 0x48, 0x89, 0xe5, 0x48, 0xff,
				0xcf, 0x75, 0xfb, 0x5d, 0xc3 };
#else
/* stp x29,x30,[sp,-16]!; mov x29,sp; 1: subs x0,x0,1; b.ne 1b; ldp; ret */
static const uint32_t code[] = { 0xa9bf7bfd, 0x910003fd, 0xf1000400,
				 0x54ffffe1, 0xa8c17bfd, 0xd65f03c0 };
#endif

static void write_map(const char *path, const char *start, const char *name)
{
	FILE *map = fopen(path, "w");

	fprintf(map, "%p %zx %s\n", start, sizeof(code), name);
	fclose(map);
}

int main(int argc, char **argv)
{
	char *start = mmap(NULL, sizeof(code),
			   PROT_READ | PROT_WRITE | PROT_EXEC,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };
	char path[32], line[32];

	memcpy(start, code, sizeof(code));
	__builtin___clear_cache(start, start + sizeof(code));
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	write_map(path, start, "first");
	announce_ready();
	while (!poll(&input, 1, 0) || fgets(line, sizeof(line), stdin)) {
		if (input.revents && argc > 1 && !strcmp(argv[1], "replace"))
			unlink(path);
		if (input.revents)
			write_map(path, start, "later");
		((void (*)(long))start)(1000000);
	}
	return unlink(path);
}
