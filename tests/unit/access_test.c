// SPDX-License-Identifier: GPL-2.0-only
/* A write that was meant for one program never lands in the next. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "process/access.h"
#include "source/source.h"
#include "test.h"

/* Like the kernel module, this goes on reading a process after its exec. */
static int read_always(struct kc_source *source, u32 tid, u64 address,
		       void *buffer, size_t size)
{
	memset(buffer, 0, size);
	return 0;
}

/* A child that runs cat(1) on @to and @from, once it has read one byte. */
static pid_t start_child(int *to, int *from)
{
	int in[2], out[2];
	pid_t pid;
	char byte;

	CHECK(!pipe(in) && !pipe(out));
	pid = fork();
	if (!pid) {
		close(in[1]);
		dup2(in[0], STDIN_FILENO);
		dup2(out[1], STDOUT_FILENO);
		if (read(STDIN_FILENO, &byte, 1) == 1)
			execlp("cat", "cat", NULL);
		_exit(1);
	}
	close(in[0]);
	close(out[1]);
	*to = in[1];
	*from = out[0];
	return pid;
}

/* The lowest address of the main stack, which the program does not use. */
static u64 stack_bottom_of(pid_t pid)
{
	char line[512];
	FILE *maps;

	snprintf(line, sizeof(line), "/proc/%d/maps", pid);
	maps = fopen(line, "r");
	CHECK(maps);
	while (fgets(line, sizeof(line), maps) && !strstr(line, "[stack]"))
		;
	fclose(maps);
	return strtoull(line, NULL, 16);
}

TEST(write_after_an_exec_is_refused)
{
	static const struct kc_source_ops ops = { .read = read_always };
	struct kc_source module = { .ops = &ops };
	struct kc_access before, after;
	int to, from;
	pid_t pid = start_child(&to, &from);
	char byte;

	kc_access_init(&before, pid, &module);
	kc_access_open(&before);
	CHECK_EQ(write(to, "12", 2), 2);
	CHECK_EQ(read(from, &byte, 1), 1);
	kc_access_init(&after, pid, &module);
	kc_access_open(&after);

	CHECK_EQ(kc_access_write(&before, stack_bottom_of(pid), "x", 1),
		 -ESRCH);
	CHECK_EQ(kc_access_write(&after, stack_bottom_of(pid), "x", 1), 0);
	kc_access_close(&before);
	kc_access_close(&after);
	close(to);
	close(from);
	waitpid(pid, NULL, 0);
}
