// SPDX-License-Identifier: GPL-2.0-only
/* Reads a sleeping thread's system call, file and kernel stack from /proc. */
#include "process/sleep.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/file.h"
#include "base/tasks.h"
#include "base/text.h"
#include "process/procfs.h"
#include "source/module/syscalls.h"

#define SYSCALL_ARGUMENTS 6
#define FD_LINK "/proc/%u/fd/%d"

/*
 * System calls that can wait for a disk, and whose first argument is a file
 * descriptor.
 */
static const char *const descriptor_calls[] = {
	"read",	     "write",	   "pread64",	"pwrite64",	   "readv",
	"writev",    "preadv",	   "pwritev",	"preadv2",	   "pwritev2",
	"fsync",     "fdatasync",  "syncfs",	"sync_file_range", "fallocate",
	"ftruncate", "getdents64", "fadvise64", "readahead",	   "lseek",
	"fstat",     "flock",	   "fcntl",
};

/* The kernel functions in which a wait for a local file lock sleeps. */
static const char *const lock_functions[] = {
	"locks_lock_inode_wait", "flock_lock_inode_wait",
	"posix_lock_inode_wait", "do_lock_file_wait",
	"fcntl_setlk",		 NULL,
};

static int read_task(u32 tid, const char *name, struct kc_buffer *text)
{
	return kc_read_path(text, BIT(24), "/proc/%u/%s", tid, name);
}

bool kc_read_schedstat(u32 tid, struct kc_schedstat *stat)
{
	KC_BUFFER(text);
	int err = read_task(tid, "schedstat", &text);
	char *next = kc_buffer_text(&text);

	stat->run_time = strtoull(next, &next, 10);
	stat->run_delay = strtoull(next, &next, 10);
	stat->timeslices = strtoull(next, &next, 10);
	return !err;
}

/*
 * Sets the system call of @sleep, and returns the descriptor that the call is
 * on, or -1. /proc/TID/syscall has the call's number, its arguments, sp and pc.
 * Outside a system call the number is -1. If the thread is awake, the file
 * holds only the word "running".
 */
static int read_syscall(u32 tid, struct kc_sleep *sleep)
{
	u64 number, arguments[SYSCALL_ARGUMENTS], sp, pc;
	KC_BUFFER(text);
	int err = read_task(tid, "syscall", &text);
	char *next = kc_buffer_text(&text);

	sleep->was_denied = err == -EPERM || err == -EACCES;
	number = strtoull(next, &next, 10);
	for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++)
		arguments[i] = strtoull(next, &next, 16);
	sp = strtoull(next, &next, 16);
	pc = strtoull(next, &next, 16);
	/*
	 * Leave the call unnamed if sp and pc suggest a 32-bit program, which
	 * numbers its system calls differently.
	 */
	sleep->syscall =
		(sp | pc) > UINT32_MAX ? kc_native_syscall_name(number) : NULL;
	if (!sleep->syscall)
		return -1;
	sleep->is_for_file_lock = !strcmp(sleep->syscall, "flock") ||
				  (!strcmp(sleep->syscall, "fcntl") &&
				   ((int)arguments[1] == F_SETLKW ||
				    (int)arguments[1] == F_OFD_SETLKW));
	for (size_t i = 0; i < ARRAY_SIZE(descriptor_calls); i++)
		if (!strcmp(sleep->syscall, descriptor_calls[i]))
			return (int)arguments[0];
	return -1;
}

/* The kernel's name for a block device, or NULL. */
static char *device_name(dev_t device)
{
	char *folder __autofree = kc_read_link("/sys/dev/block/%u:%u",
					       major(device), minor(device));

	return folder ? kc_strdup(kc_base_name(folder)) : NULL;
}

/*
 * The device of the mount that @fd is in, or 0. stat() would be simpler, but
 * hangs on a dead file server. A line of mountinfo starts "ID PARENT MAJ:MIN".
 */
static dev_t mount_device(u32 tid, int fd)
{
	char *name __autofree = kc_asprintf("fdinfo/%d", fd);
	char *key __autofree = NULL;
	KC_BUFFER(mounts);
	KC_BUFFER(info);
	char *next;
	u32 high;

	read_task(tid, name, &info);
	next = strstr(kc_buffer_text(&info), "\nmnt_id:");
	if (!next)
		return 0;
	key = kc_asprintf("\n%lu ", strtoul(strchr(next, ':') + 1, NULL, 10));
	kc_buffer_add_byte(&mounts, '\n');
	read_task(tid, "mountinfo", &mounts);
	next = strstr(kc_buffer_text(&mounts), key);
	if (!next)
		return 0;
	high = strtoul(strchrnul(next + strlen(key), ' '), &next, 10);
	return *next == ':' ? makedev(high, strtoul(next + 1, NULL, 10)) : 0;
}

/*
 * Sets @sleep->is_file and @sleep->device for the file @sleep->path. Looking
 * them up is slow, so they are taken from the thread's @last sleep if that was
 * on the same file.
 */
static void find_device(u32 tid, int fd, const struct kc_sleep *last,
			struct kc_sleep *sleep)
{
	char *link __autofree = kc_asprintf(FD_LINK, tid, fd);
	char *path_after __autofree = NULL;
	struct stat status;
	dev_t device;

	if (last->device && !strcmp(last->path, sleep->path)) {
		sleep->is_file = true;
		sleep->device = kc_strdup(last->device);
		return;
	}
	device = mount_device(tid, fd);
	sleep->is_file = true;
	if (kc_starts_with(sleep->path, "/dev/") && !stat(link, &status) &&
	    (S_ISBLK(status.st_mode) || S_ISCHR(status.st_mode))) {
		sleep->is_file = S_ISBLK(status.st_mode);
		device = status.st_rdev;
	}
	/* The thread may have woken by now, and reused the descriptor. */
	path_after = kc_read_link("%s", link);
	if (sleep->is_file && path_after && !strcmp(path_after, sleep->path))
		sleep->device = device_name(device);
}

/* The kernel function in which the thread sleeps, or "". */
static const char *read_wchan(u32 tid, struct kc_buffer *text)
{
	text->size = 0;
	read_task(tid, "wchan", text);
	if (!strcmp(kc_buffer_text(text), "0"))
		text->size = 0;
	return kc_buffer_text(text);
}

/*
 * Only root may read /proc/TID/stack, whose lines are like "[<0>] f+0x1/0x9
 * [xfs]", innermost first. Other users get the innermost function alone, from
 * wchan.
 */
static void read_stack(u32 tid, struct kc_buffer *out)
{
	KC_BUFFER(text);
	char *line;

	read_task(tid, "stack", &text);
	while ((line = strrchr(kc_buffer_text(&text), '>'))) {
		*line++ = '\0';
		line += strspn(line, "] ");
		kc_buffer_printf(out, "%.*s\n", (int)strcspn(line, "+\n"),
				 line);
	}
	if (!out->size && *read_wchan(tid, &text))
		kc_buffer_printf(out, "%s\n", kc_buffer_text(&text));
}

/*
 * Whether a sleep in the kernel function @wchan may be a wait for a file lock.
 * True if @wchan is unknown. The caller skips all other interruptible sleeps,
 * since they are common and expensive to examine: reading /proc/TID/syscall can
 * block for a scheduler tick, until the thread has left its run queue.
 */
static bool may_be_lock(const char *wchan)
{
	return !*wchan || strstr(wchan, "lock") || strstr(wchan, "setlk");
}

static bool has_run_since(u32 tid, const struct kc_schedstat *before)
{
	struct kc_schedstat now;

	return !kc_read_schedstat(tid, &now) ||
	       now.timeslices != before->timeslices;
}

/*
 * Fills in the details of @sleep. A wait for a fast disk may end while we read
 * /proc. So the most useful details are read first, and a detail is dropped if
 * the thread may have woken before it was read.
 */
static void describe(u32 tid, const struct kc_schedstat *before,
		     const struct kc_sleep *last, struct kc_sleep *sleep)
{
	KC_BUFFER(text);
	char state = sleep->state;
	const char *wchan = state == 'S' ? read_wchan(tid, &text) : "";
	int fd;

	if (!may_be_lock(wchan))
		return;
	fd = read_syscall(tid, sleep);
	sleep->is_for_file_lock |= !!kc_after_prefix(wchan, lock_functions);
	if (state == 'S' && !sleep->is_for_file_lock)
		return;
	sleep->path = fd >= 0 ? kc_read_link(FD_LINK, tid, fd) : NULL;
	if (has_run_since(tid, before)) {
		kc_sleep_free(sleep);
		sleep->state = state;
		return;
	}
	read_stack(tid, &sleep->stack);
	if (has_run_since(tid, before))
		sleep->stack.size = 0;
	if (sleep->path && *sleep->path == '/')
		find_device(tid, fd, last, sleep);
}

void kc_read_sleep(u32 tid, const struct kc_schedstat *before,
		   struct kc_sleep *sleep)
{
	struct kc_sleep last __cleanup(kc_sleep_free) = *sleep;
	struct kc_task_stat stat;

	*sleep = (struct kc_sleep){};
	if (kc_thread_stat(tid, &stat))
		return;
	sleep->state = stat.state;
	if (before->timeslices && (stat.state == 'D' || stat.state == 'S'))
		describe(tid, before, &last, sleep);
}

void kc_sleep_free(struct kc_sleep *sleep)
{
	free(sleep->path);
	free(sleep->device);
	kc_buffer_free(&sleep->stack);
	*sleep = (struct kc_sleep){};
}
