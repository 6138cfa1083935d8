// SPDX-License-Identifier: GPL-2.0-only
/* Tells whether a process still lives, with or without pidfd_open(2). */
#include "process/pidfd.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/tasks.h"
#include "process/procfs.h"

#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434 /* Linux 5.3 */
#endif

static int open_folder(u32 pid)
{
	int fd = kc_proc_open(pid, "", O_RDONLY | O_DIRECTORY);
	struct kc_proc_status status;
	int err;

	if (fd < 0)
		return fd;
	err = kc_proc_status(pid, &status);
	if (!err && status.pid == pid)
		return fd;
	close(fd);
	return err ?: -EINVAL;
}

int kc_pidfd_open(u32 pid)
{
	int fd = syscall(SYS_pidfd_open, pid, 0);

	/* EPERM is what older container runtimes give for an unknown call. */
	if (fd < 0 && (errno == ENOSYS || errno == EPERM))
		return open_folder(pid);
	return fd < 0 ? -errno : fd;
}

bool kc_pidfd_can_poll(int pidfd)
{
	struct stat file;

	return !fstat(pidfd, &file) && !S_ISDIR(file.st_mode);
}

int kc_pidfd_check(int pidfd)
{
	char *path __autofree = kc_asprintf("/proc/self/fd/%d/stat", pidfd);
	struct pollfd exited = { .fd = pidfd, .events = POLLIN };
	struct kc_task_stat stat;

	if (pidfd < 0)
		return -EBADF;
	if (kc_pidfd_can_poll(pidfd))
		return TEMP_FAILURE_RETRY(poll(&exited, 1, 0)) ? -ESRCH : 0;
	return kc_process_stat_from(path, &stat) ?:
		       stat.has_exited		 ? -ESRCH :
						   0;
}
