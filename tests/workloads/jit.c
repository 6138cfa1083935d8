// SPDX-License-Identifier: GPL-2.0-only
/*
 * A toy JIT: its code is called "first" in the perf map until a line arrives on
 * standard input. Then the map is written anew, in place or by rename.
 */
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "toy_code.h"
#include "workload.h"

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
