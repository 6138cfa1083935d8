// SPDX-License-Identifier: GPL-2.0-only
/*
 * Identifies the caller, the process that has connected to the root service
 * ("kcollect serve"). Takes on the caller's ids, so that the kernel decides
 * which processes the caller may trace.
 */
#include "broker/caller.h"

#include <elf.h>
#include <errno.h>
#include <grp.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/capability.h"
#include "base/file.h"
#include "base/reader.h"
#include "process/pidfd.h"
#include "process/procfs.h"

#ifndef SO_PEERPIDFD
#define SO_PEERPIDFD 77 /* new in Linux 6.5 */
#endif

#define YAMA_SCOPE "/proc/sys/kernel/yama/ptrace_scope"
#define MAX_ANCESTORS 4096
#define KEPT_CAPABILITIES (BIT(CAP_PERFMON) | BIT(CAP_SYS_PTRACE))

int kc_caller_identify(struct kc_peer *caller, int fd, struct kc_error *error)
{
	socklen_t size = sizeof(caller->ids), bytes = 0;

	/* This call fails, but returns the size that is needed. */
	getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, NULL, &bytes);
	kc_vec_reserve(&caller->groups, bytes / sizeof(gid_t));
	if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &caller->ids, &size) ||
	    getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, caller->groups.items,
		       &bytes))
		return kc_fail(error, -errno, "try again",
			       "cannot identify the caller: %m");
	caller->groups.count = bytes / sizeof(gid_t);
	return 0;
}

bool kc_caller_is_in(const struct kc_peer *caller, gid_t group)
{
	return caller->ids.gid == group || kc_ids_has(&caller->groups, group);
}

static bool shares_namespace(u32 pid, const char *kind)
{
	char *our_path __autofree = kc_asprintf("/proc/self/ns/%s", kind);
	char *its_path __autofree = kc_asprintf("/proc/%u/ns/%s", pid, kind);
	struct stat ours, its;

	/* A kernel may be built without this kind of namespace. */
	if (stat(our_path, &ours))
		return errno == ENOENT;
	return !stat(its_path, &its) && its.st_dev == ours.st_dev &&
	       its.st_ino == ours.st_ino;
}

/*
 * Whether the caller's real, effective, saved and file system ids all equal
 * @ids. They must, since SO_PEERCRED reports the effective ids while ptrace
 * checks the real ones.
 */
static bool has_plain_ids(const struct ucred *ids)
{
	char *lines __autofree =
		kc_asprintf("\nUid:\t%u\t%u\t%u\t%u\nGid:\t%u\t%u\t%u\t%u\n",
			    ids->uid, ids->uid, ids->uid, ids->uid, ids->gid,
			    ids->gid, ids->gid, ids->gid);
	KC_BUFFER(status);

	return !kc_read_path(&status, BIT(20), "/proc/%u/status", ids->pid) &&
	       strstr(kc_buffer_text(&status), lines);
}

static int open_peer(const struct kc_peer *caller, int fd)
{
	socklen_t size = sizeof(int);
	int pidfd = -1;

	if (getsockopt(fd, SOL_SOCKET, SO_PEERPIDFD, &pidfd, &size) &&
	    errno == ENOPROTOOPT)
		return kc_pidfd_open(caller->ids.pid);
	return pidfd;
}

int kc_caller_check(const struct kc_peer *caller, int fd,
		    struct kc_error *error)
{
	int pidfd __autoclose = open_peer(caller, fd);
	bool is_here = shares_namespace(caller->ids.pid, "pid") &&
		       shares_namespace(caller->ids.pid, "user");
	bool is_plain = has_plain_ids(&caller->ids);

	/*
	 * If the caller still lives, its pid was not reused during the checks
	 * above.
	 */
	if (kc_pidfd_check(pidfd))
		return kc_fail(error, -ESRCH,
			       "ask from the process that connects",
			       "the process that connected is gone");
	if (!is_here)
		return kc_fail(
			error, -EPERM, "ask from outside the container",
			"the caller is in another pid or user namespace than the service");
	if (!is_plain)
		return kc_fail(
			error, -EPERM,
			"ask from a program that is not setuid or setgid",
			"the caller's real and effective ids differ");
	return 0;
}

int kc_caller_check_yama(const struct kc_peer *caller, u32 target,
			 struct kc_error *error)
{
	long scope =
		kc_read_number(YAMA_SCOPE, access(YAMA_SCOPE, F_OK) ? 0 : 3);
	struct kc_proc_status status;
	u32 pid = target;

	for (int i = 0; scope == 1 && pid && i < MAX_ANCESTORS; i++) {
		if (pid == (u32)caller->ids.pid)
			return 0;
		pid = kc_proc_status(pid, &status) ? 0 : status.parent;
	}
	if (scope)
		return kc_fail(
			error, -EPERM,
			"have the service run with --ignore-yama",
			"kernel.yama.ptrace_scope is %ld, which keeps the caller from process %u",
			scope, target);
	return 0;
}

/* @call is SYS_capget or SYS_capset. */
static int capabilities(long call, struct __user_cap_data_struct sets[2])
{
	struct __user_cap_header_struct header = {
		.version = _LINUX_CAPABILITY_VERSION_3,
	};

	return syscall(call, &header, sets);
}

int kc_caller_become(const struct kc_peer *caller, struct kc_error *error)
{
	struct __user_cap_data_struct kept[] = {
		{ .permitted = (u32)KEPT_CAPABILITIES },
		{ .permitted = KEPT_CAPABILITIES >> 32 },
	};

	if (setgroups(caller->groups.count, caller->groups.items) ||
	    setegid(caller->ids.gid) || seteuid(caller->ids.uid) ||
	    capabilities(SYS_capset, kept) || prctl(PR_SET_DUMPABLE, 0) ||
	    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
		return kc_fail(
			error, -errno,
			"give the service CAP_SETUID, CAP_SETGID, CAP_PERFMON and CAP_SYS_PTRACE",
			"the service cannot take on the caller's ids: %m");
	return 0;
}

void kc_set_privileged(bool on)
{
	struct __user_cap_data_struct sets[2] = {};
	int err = capabilities(SYS_capget, sets);

	for (size_t i = 0; i < ARRAY_SIZE(sets); i++)
		sets[i].effective = on ? sets[i].permitted : 0;
	/*
	 * If the capabilities cannot be turned off, going on would bypass the
	 * kernel's permission checks.
	 */
	if ((err || capabilities(SYS_capset, sets)) && !on)
		abort();
}

/*
 * Returns the value of AT_SECURE, or -1 if @auxv has no such entry, as when an
 * exec has not yet filled in the auxiliary vector.
 */
static int secure_flag(const struct kc_buffer *auxv)
{
	struct kc_reader entries = kc_reader_over(auxv->bytes, auxv->size);
	struct kc_reader first = entries;
	/*
	 * The first entry's type is a small number. So if the upper half of the
	 * first 8 bytes is set, that half is the entry's value, and the program
	 * has 32-bit words.
	 */
	size_t word = kc_read_u64(&first) >> 32 ? sizeof(u32) : sizeof(u64);
	u64 type;

	while ((type = kc_read_uint(&entries, word))) {
		u64 value = kc_read_uint(&entries, word);

		if (type == AT_SECURE)
			return !!value;
	}
	return -1;
}

/*
 * Tests whether we may trace @tid by reading /proc/TID/auxv: opening that file
 * requires PTRACE_MODE_READ, and waits until an exec has set the new
 * credentials. A program that began with privileges (AT_SECURE) is refused even
 * if it has dropped them since, because it may have been sampled while it had
 * them.
 */
static int check_thread(u32 tid)
{
	KC_BUFFER(auxv);
	int err = kc_read_path(&auxv, BIT(20), "/proc/%u/auxv", tid);
	int secure;

	if (err)
		return err == -EACCES || err == -EPERM ? -EACCES : -EAGAIN;
	secure = secure_flag(&auxv);
	if (secure < 0)
		return -EAGAIN;
	return secure ? -EACCES : 0;
}

int kc_may_trace(u32 pid)
{
	struct kc_proc_status status;
	u32 thread;
	int err;

	if (!check_thread(pid))
		return 0;
	/*
	 * The check also fails if the main thread has exited, so try a live
	 * thread. If that thread has exited too by the end of its check, the
	 * process counts as gone.
	 */
	thread = kc_proc_live_thread(pid);
	err = check_thread(thread);
	if (kc_proc_status(thread, &status) || !status.has_memory)
		return -ESRCH;
	return err;
}
