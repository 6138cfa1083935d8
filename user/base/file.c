// SPDX-License-Identifier: GPL-2.0-only
/* Reads and writes files and pipes to their end. */
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "base/text.h"

#define READ_STEP 65536
#define SMALL_FILE_BYTES BIT(26)

int kc_read_all(int fd, size_t limit, struct kc_buffer *out)
{
	size_t start = out->size;

	while (out->size - start <= limit) {
		ssize_t got =
			read(fd, kc_buffer_extend(out, READ_STEP), READ_STEP);

		out->size -= READ_STEP - max(got, 0);
		if (!got)
			return 0;
		if (got < 0 && errno != EINTR)
			return -errno;
	}
	return -EFBIG;
}

int kc_read_file(const char *path, size_t limit, struct kc_buffer *out)
{
	int fd __autoclose = open(path, O_RDONLY | O_CLOEXEC);

	return fd < 0 ? -errno : kc_read_all(fd, limit, out);
}

int kc_read_path(struct kc_buffer *out, size_t limit, const char *format, ...)
{
	char *path __autofree = kc_format_arguments(format);

	return kc_read_file(path, limit, out);
}

void kc_read_output(char *const argv[], char *const env[], size_t limit,
		    struct kc_buffer *out)
{
	posix_spawn_file_actions_t actions;
	int ends[2], err;
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC))
		return;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null",
					 O_WRONLY, 0);
	err = posix_spawn(&pid, argv[0], &actions, NULL, argv, env);
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	kc_read_all(ends[0], limit, out);
	close(ends[0]);
	if (!err)
		waitpid(pid, NULL, 0);
}

/*
 * Walks the extents with SEEK_DATA and SEEK_HOLE. st_blocks is no guide,
 * because it is also small on a file system that compresses.
 */
bool kc_is_mostly_holes(int fd, u64 size)
{
	u64 data = 0, at = 0;

	if (size <= SMALL_FILE_BYTES)
		return false;
	while (at < size && data < size / 2) {
		off_t start = lseek(fd, at, SEEK_DATA), end;

		if (start < 0)
			return errno == ENXIO;
		end = lseek(fd, start, SEEK_HOLE);
		/* A FUSE file system may return any offsets. */
		if ((u64)start < at || end <= start || (u64)start >= size)
			break;
		at = min(ALIGN((u64)end, 512), size);
		data += at - start;
	}
	return data < size / 2;
}

long kc_read_number(const char *path, long fallback)
{
	KC_BUFFER(text);

	if (kc_read_file(path, 64, &text))
		return fallback;
	return strtol(kc_buffer_text(&text), NULL, 10);
}

int kc_write_all(int fd, const void *bytes, size_t size)
{
	const u8 *next = bytes;

	while (size) {
		ssize_t done = write(fd, next, size);

		if (done < 0 && errno == EINTR)
			continue;
		if (done < 0)
			return -errno;
		next += done;
		size -= done;
	}
	return 0;
}
