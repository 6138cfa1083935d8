// SPDX-License-Identifier: GPL-2.0-only
/* Opens the memory and the files of a live process, without trusting it. */
#include "process/access.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>

#include "base/clock.h"
#include "base/file.h"
#include "process/resolve.h"

/*
 * The tolerance when a file's mtime is compared with a process's start time,
 * since both are coarse.
 */
#define CLOCK_SLACK_SECONDS 2

void kc_access_init(struct kc_access *access, u32 pid, struct kc_source *reader)
{
	*access = (struct kc_access){
		.pid = pid,
		.reader = reader,
		.memory = -EBADF,
		.writable_memory = -EBADF,
		.root = -EBADF,
		.perf_map = -EBADF,
		.jitdump = -EBADF,
	};
}

/*
 * Closes *@fd if its number shows that half of our descriptor limit is in use,
 * so that thousands of processes cannot use up the descriptors needed to open
 * binaries. *@fd is then set to -EMFILE, which means that the file must be
 * reopened for each use.
 */
static void close_if_scarce(int *fd)
{
	struct rlimit limit;

	if (*fd < 0 || getrlimit(RLIMIT_NOFILE, &limit) ||
	    (rlim_t)*fd < limit.rlim_cur / 2)
		return;
	close(*fd);
	*fd = -EMFILE;
}

void kc_access_inherit(struct kc_access *access, const struct kc_access *parent)
{
	access->has_our_root = parent->has_our_root;
	if (parent->root >= 0)
		access->root = fcntl(parent->root, F_DUPFD_CLOEXEC, 0);
	close_if_scarce(&access->root);
}

/*
 * The id of the mount that @fd is on, or -1. The id is read from /proc, since
 * statx() gives it only from Linux 5.8 on.
 */
static long mount_id(int fd)
{
	const char *line;
	KC_BUFFER(text);

	kc_read_path(&text, BIT(12), "/proc/self/fdinfo/%d", fd);
	line = strstr(kc_buffer_text(&text), "mnt_id:");
	return line ? strtol(line + strlen("mnt_id:"), NULL, 10) : -1;
}

static bool is_our_root(int root)
{
	int our_root __autoclose = open("/", O_PATH | O_CLOEXEC);
	struct stat ours, theirs;
	long mount;

	if (our_root < 0 || fstat(our_root, &ours) || fstat(root, &theirs) ||
	    ours.st_ino != theirs.st_ino || ours.st_dev != theirs.st_dev)
		return false;
	mount = mount_id(our_root);
	return mount >= 0 && mount == mount_id(root);
}

static void open_root(struct kc_access *access, u32 thread)
{
	int root = kc_proc_open(thread, "root", O_PATH | O_DIRECTORY);

	if (root < 0)
		return;
	kc_close(&access->root);
	access->root = root;
	access->saw_root = thread != access->parent;
	access->has_our_root = is_our_root(root);
	if (access->has_our_root)
		kc_close(&access->root);
	close_if_scarce(&access->root);
}

void kc_access_open(struct kc_access *access)
{
	u32 thread;

	if (access->opened)
		return;
	access->opened = true;
	thread = kc_proc_live_thread(access->pid);
	access->memory = kc_proc_open(thread, "mem", O_RDONLY);
	close_if_scarce(&access->memory);
	open_root(access, thread);
	if (access->root == -EBADF && !access->has_our_root && access->parent)
		open_root(access, access->parent);
	access->started = kc_proc_start_time(access->pid);
	kc_proc_status(access->pid, &access->status);
}

void kc_access_close(struct kc_access *access)
{
	kc_close(&access->memory);
	kc_close(&access->writable_memory);
	kc_close(&access->root);
	kc_close(&access->perf_map);
	kc_close(&access->jitdump);
}

static int transfer_result(ssize_t done, size_t size)
{
	if ((size_t)done == size)
		return 0;
	return done ? -EFAULT : -ESRCH;
}

static int read_memory(struct kc_access *access, u64 address, void *buffer,
		       size_t size)
{
	struct kc_source *reader = access->reader;

	if (access->memory < 0)
		return access->memory;
	if (reader && reader->ops->read) {
		int err = reader->ops->read(reader, access->pid, address,
					    buffer, size);

		/*
		 * After -EBUSY, the process is stuck holding its mmap lock, and
		 * reading /proc/PID/mem would hang. After any other error, try
		 * that file: unlike @reader, which uses kcollect's kernel
		 * module, it can read a page that the process has never
		 * touched.
		 */
		if (!err || err == -EBUSY)
			return err;
	}
	return transfer_result(pread(access->memory, buffer, size, address),
			       size);
}

int kc_access_read(struct kc_access *access, u64 address, void *buffer,
		   size_t size)
{
	struct kc_source *reader = access->reader;
	int err;

	kc_access_open(access);
	if (access->memory == -EACCES && reader && reader->ops->open_memory)
		access->memory = reader->ops->open_memory(reader, access->pid);
	if (access->memory != -EMFILE)
		return read_memory(access, address, buffer, size);
	access->memory =
		kc_proc_open(kc_proc_live_thread(access->pid), "mem", O_RDONLY);
	err = read_memory(access, address, buffer, size);
	close_if_scarce(&access->memory);
	return err;
}

/*
 * perf cannot copy a page that NUMA balancing has made PROT_NONE, until an
 * access to the page takes the NUMA hinting fault. A read of /proc/PID/mem does
 * not take that fault, so use process_vm_readv().
 */
void kc_access_take_numa_fault(const struct kc_access *access, u64 address)
{
	u8 byte;
	struct iovec here = { &byte, sizeof(byte) };
	struct iovec there = { (void *)(uintptr_t)address, sizeof(byte) };

	process_vm_readv(kc_proc_live_thread(access->pid), &here, 1, &there, 1,
			 0);
}

int kc_access_write(struct kc_access *access, u64 address, const void *bytes,
		    size_t size)
{
	int err;
	u8 old;

	if (access->memory < 0)
		return access->memory;
	if (access->writable_memory < 0)
		access->writable_memory = kc_proc_open(
			kc_proc_live_thread(access->pid), "mem", O_RDWR);
	if (access->writable_memory < 0)
		return access->writable_memory;
	/*
	 * Check that the process has not called exec since we opened its memory
	 * for reading. An exec invalidates the descriptor for reading, which
	 * was opened before the one for writing. So if a read still works, the
	 * write goes to the same program. kc_access_read() would not show that,
	 * as it may read through the kernel module, or open the file anew.
	 */
	err = transfer_result(pread(access->memory, &old, sizeof(old), address),
			      sizeof(old));
	return err   ?:
		       transfer_result(pwrite(access->writable_memory, bytes,
					      size, address),
				       size);
}

static int locate(const struct kc_access *access, const char *path,
		  enum kc_links links)
{
	int reopened __autoclose =
		access->root == -EMFILE ?
			kc_proc_open(kc_proc_live_thread(access->pid), "root",
				     O_PATH | O_DIRECTORY) :
			-1;
	int root = max(access->root, reopened);

	if (access->has_our_root)
		return kc_resolve_path(AT_FDCWD, path, links);
	return root < 0 ? -ENOENT : kc_resolve_path(root, path, links);
}

/*
 * Files in procfs, sysfs and the like seem regular, but reading some of them
 * has side effects.
 */
static bool is_kernel_file(int fd)
{
	struct statfs system;

	return fstatfs(fd, &system) || system.f_type == PROC_SUPER_MAGIC ||
	       system.f_type == SYSFS_MAGIC || system.f_type == TRACEFS_MAGIC ||
	       system.f_type == DEBUGFS_MAGIC ||
	       system.f_type == SECURITYFS_MAGIC;
}

/*
 * Reopens the O_PATH descriptor @located for reading, if it is of a regular
 * file. Closes @located in any case.
 */
static int open_regular(int located, struct stat *status)
{
	int owned __autoclose = located;
	char *path __autofree = NULL;
	int fd;

	if (owned < 0)
		return owned;
	if (fstat(owned, status) || !S_ISREG(status->st_mode) ||
	    is_kernel_file(owned))
		return -EINVAL;
	path = kc_asprintf("/proc/self/fd/%d", owned);
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	return fd < 0 ? -errno : fd;
}

/*
 * Whether @stamp lies between the creation of @mapping and now. Always false
 * for a file that is expected to grow. A @stamp in the future does not count:
 * it only shows that a file server's clock is ahead.
 */
static bool is_since_mapping(struct timespec stamp,
			     const struct kc_mapping *mapping)
{
	u64 age = kc_clock_ns(CLOCK_REALTIME) -
		  (stamp.tv_sec * NSEC_PER_SEC + stamp.tv_nsec);

	return !mapping->may_grow && age < kc_now() - mapping->time;
}

/*
 * Opens the O_PATH descriptor @located for reading, unless it is not the file
 * of @mapping or has changed since it was mapped: builds and deployments
 * rewrite files and reuse inodes. A change is detected by the ctime if the file
 * was found @by_name, through its path. A file found through a link in /proc
 * may have been deleted, which changes the ctime too, so its mtime is used.
 */
static int open_if_same(int located, const struct kc_mapping *mapping,
			bool by_name)
{
	struct stat status = {};
	int fd = open_regular(located, &status);
	u32 device;

	if (fd < 0 ||
	    ((status.st_ino == mapping->inode ||
	      kc_proc_mapped_inode(fd, &device) == mapping->inode) &&
	     !is_since_mapping(by_name ? status.st_ctim : status.st_mtim,
			       mapping)))
		return fd;
	close(fd);
	return -ESTALE;
}

static bool is_on_overlay(int fd)
{
	struct statfs system;

	return !fstatfs(fd, &system) && system.f_type == OVERLAYFS_SUPER_MAGIC;
}

/* On btrfs and overlayfs, stat() and /proc/PID/maps give different devices. */
static bool is_on_device(int fd, dev_t by_stat, u32 wanted)
{
	u32 device = kc_device_number(major(by_stat), minor(by_stat));

	if (device != wanted)
		kc_proc_mapped_inode(fd, &device);
	return device == wanted;
}

/*
 * Tries the mapping's path under our own root directory. That helps in three
 * cases: /proc gives a chrooted process's paths relative to our root; a file
 * may have been mapped before the chroot; and a process that exited before we
 * opened its root has usually shared ours. A malicious process can choose both
 * a path and an inode number, so the device must match too. Symbolic links are
 * refused, since a path from the kernel has none.
 */
static int open_in_our_root(const struct kc_access *access,
			    const struct kc_mapping *mapping)
{
	bool has_other_root = access->root >= 0 || access->root == -EMFILE;
	int fd = kc_resolve_path(AT_FDCWD, mapping->path, KC_LINKS_REFUSE);
	struct stat file;
	bool is_layered;

	if (fd < 0)
		return fd == -ELOOP ? -ESTALE : fd;
	is_layered = is_on_overlay(fd);
	if (!fstat(fd, &file) &&
	    (file.st_ino == mapping->inode || is_layered)) {
		fd = open_if_same(fd, mapping, true);
		/*
		 * On overlayfs, perf may report the device of an underlying
		 * layer, which we cannot check. So skip the device check there,
		 * unless the process has a root directory other than ours.
		 */
		if (fd < 0 || (is_layered && !has_other_root) ||
		    is_on_device(fd, file.st_dev, mapping->device))
			return fd;
	}
	close(fd);
	return -ESTALE;
}

int kc_access_mapped_file(struct kc_access *access,
			  const struct kc_mapping *mapping)
{
	char *link __autofree = kc_asprintf("map_files/%llx-%llx",
					    mapping->start, mapping->end);
	int fd = -EBUSY;

	kc_access_open(access);
	/*
	 * /proc/PID/map_files works even for a deleted file, but only for the
	 * root user.
	 */
	if (!kc_source_would_hang(access->reader, access->pid))
		fd = open_if_same(kc_proc_open(access->pid, link, O_PATH),
				  mapping, false);
	if (fd < 0 && (access->saw_root || !access->has_our_root))
		fd = open_if_same(locate(access, mapping->path,
					 KC_LINKS_FOLLOW),
				  mapping, true);
	if (fd < 0)
		fd = open_if_same(kc_proc_open(access->pid, "exe", O_PATH),
				  mapping, false);
	return fd < 0 ? open_in_our_root(access, mapping) : fd;
}

int kc_access_file(struct kc_access *access, const char *path)
{
	struct stat status;

	kc_access_open(access);
	return open_regular(locate(access, path, KC_LINKS_FOLLOW), &status);
}

int kc_access_own_file(const char *path)
{
	int fd = open(path, O_PATH | O_CLOEXEC);
	struct stat status;

	return fd < 0 ? -errno : open_regular(fd, &status);
}

static int open_perf_map(const struct kc_access *access)
{
	char *path __autofree =
		kc_asprintf("/tmp/perf-%u.map", access->status.inner_pid);
	struct kc_proc_status now;
	struct stat file = {};
	int fd, err = 0;

	fd = open_regular(locate(access, path, KC_LINKS_KEEP_LAST), &file);
	if (fd < 0)
		return fd;
	/*
	 * The process may have changed its uid since we first read its status,
	 * as servers do.
	 */
	if (kc_proc_status(access->pid, &now))
		now = access->status;
	if (file.st_uid && file.st_uid != access->status.owner &&
	    file.st_uid != now.owner)
		err = -EPERM;
	else if (file.st_mtime + CLOCK_SLACK_SECONDS < access->started)
		err = -ESTALE;
	if (err)
		close(fd);
	return err ?: fd;
}

static bool is_deleted(int fd)
{
	struct stat file;

	return !fstat(fd, &file) && !file.st_nlink;
}

/* A deleted perf map stays in use until a new one can be opened. */
static void reopen_perf_map(struct kc_access *access)
{
	int fd = open_perf_map(access);

	if (fd < 0 && access->perf_map >= 0)
		return;
	kc_close(&access->perf_map);
	access->perf_map = fd;
}

int kc_read_jit_part(int fd, u64 offset, size_t size, struct kc_buffer *out)
{
	struct stat file;
	ssize_t got;

	if (fd < 0)
		return fd;
	if (fstat(fd, &file))
		return -errno;
	if ((u64)file.st_size > KC_MAX_PERF_MAP_BYTES)
		return -EFBIG;
	if ((u64)file.st_size <= offset)
		return 0;
	size = min(size, file.st_size - offset);
	got = pread(fd, kc_buffer_extend(out, size), size, offset);
	out->size -= size - max(got, 0);
	return got < 0 ? -errno : 0;
}

int kc_access_perf_map(struct kc_access *access, u64 offset, size_t size,
		       struct kc_buffer *out)
{
	kc_access_open(access);
	if (access->perf_map < 0 || is_deleted(access->perf_map))
		reopen_perf_map(access);
	return kc_read_jit_part(access->perf_map, offset, size, out);
}

int kc_access_jitdump(struct kc_access *access,
		      const struct kc_mapping *mapping, u64 offset, size_t size,
		      struct kc_buffer *out)
{
	struct kc_mapping growing = *mapping;

	growing.may_grow = true;
	if (access->jitdump < 0)
		access->jitdump = kc_access_mapped_file(access, &growing);
	return kc_read_jit_part(access->jitdump, offset, size, out);
}
