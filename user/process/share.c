// SPDX-License-Identifier: GPL-2.0-only
/*
 * Lets instances of kcollect that profile the same process detect each other,
 * through open file description (OFD) locks.
 */
#include "process/share.h"

#include <fcntl.h>

#include "base/file.h"

/*
 * The locks are on single bytes of the file /proc/PID/ns/pid. Each process in
 * that pid namespace is assigned this many bytes: one for each enum
 * kc_share_topic, and some to spare. Other releases of kcollect lock the same
 * bytes, so the number must not change.
 */
#define BYTES_PER_PROCESS 16

void kc_share_open(struct kc_share_lock *share, struct kc_process *process)
{
	*share = (struct kc_share_lock){ .fd = -1 };
	if (process->host->replay_log)
		return;
	kc_access_open(&process->access);
	share->fd = kc_proc_open(kc_proc_live_thread(process->pid), "ns/pid",
				 O_RDONLY);
	share->inner_pid = process->access.status.inner_pid;
}

void kc_share_close(struct kc_share_lock *share)
{
	kc_close(&share->fd);
}

/*
 * Runs the fcntl() @command on the byte for @topic. Returns l_type as the
 * kernel leaves it, or F_UNLCK if the call fails.
 */
static int lock_byte(const struct kc_share_lock *share,
		     enum kc_share_topic topic, int command, short type)
{
	struct flock lock = {
		.l_type = type,
		.l_whence = SEEK_SET,
		.l_start = (off_t)share->inner_pid * BYTES_PER_PROCESS + topic,
		.l_len = 1,
	};

	return fcntl(share->fd, command, &lock) ? F_UNLCK : lock.l_type;
}

void kc_share_hold(const struct kc_share_lock *share, enum kc_share_topic topic)
{
	lock_byte(share, topic, F_OFD_SETLK, F_RDLCK);
}

void kc_share_release(const struct kc_share_lock *share,
		      enum kc_share_topic topic)
{
	lock_byte(share, topic, F_OFD_SETLK, F_UNLCK);
}

bool kc_share_others_hold(const struct kc_share_lock *share,
			  enum kc_share_topic topic)
{
	return lock_byte(share, topic, F_OFD_GETLK, F_WRLCK) != F_UNLCK;
}
