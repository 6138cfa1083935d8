/* SPDX-License-Identifier: GPL-2.0-only */
/* Helpers for descriptors and file contents. Failures are a negative errno. */
#ifndef KC_BASE_FILE_H
#define KC_BASE_FILE_H

#include <unistd.h>

#include "base/buffer.h"

static inline void kc_close(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

/* Closes a local descriptor when it goes out of scope. */
#define __autoclose __cleanup(kc_close)

/*
 * These two functions append the rest of the file to @out. They return -EFBIG
 * if the rest is longer than @limit bytes.
 */
int kc_read_all(int fd, size_t limit, struct kc_buffer *out);
int kc_read_file(const char *path, size_t limit, struct kc_buffer *out);
/* As kc_read_file(), for the path that @format gives. */
int kc_read_path(struct kc_buffer *out, size_t limit, const char *format, ...)
	__printf(3, 4);
/*
 * Runs the program at the path @argv[0], and appends its standard output to
 * @out until the output exceeds @limit bytes. Appends nothing if the program
 * cannot be run.
 */
void kc_read_output(char *const argv[], char *const env[], size_t limit,
		    struct kc_buffer *out);

/*
 * Whether @size is over 64 MiB and more than half of the file's first @size
 * bytes are holes. Moves the file position.
 */
bool kc_is_mostly_holes(int fd, u64 size);

/* The number in a file such as a sysctl, or @fallback if it cannot be read. */
long kc_read_number(const char *path, long fallback);

int kc_write_all(int fd, const void *bytes, size_t size);

#endif
