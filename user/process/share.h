/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Lets instances of kcollect that profile the same process detect each other.
 * Each instance takes shared byte-range locks on /proc/PID/ns/pid, the inode of
 * the process's pid namespace. The process's pid in that namespace and an enum
 * kc_share_topic select the byte to lock.
 *
 * That inode is the same for every user and from every container, no file is
 * created, and the kernel drops the locks of an instance that is killed. When a
 * saved recording is replayed, or if the process has already exited, no other
 * instance is detected.
 */
#ifndef KC_PROCESS_SHARE_H
#define KC_PROCESS_SHARE_H

#include "process/process.h"

/*
 * What an instance announces by holding a lock. NEEDED: it needs the JVM's flag
 * DebugNonSafepoints to stay set. CHANGED: that flag was set by an instance of
 * kcollect, and not by the JVM's user.
 */
enum kc_share_topic {
	KC_SHARE_JVM_FLAG_NEEDED,
	KC_SHARE_JVM_FLAG_CHANGED,
};

/*
 * A handle for taking and testing the locks of one profiled process. Each open
 * handle counts as a separate instance of kcollect, even if one kcollect has
 * several.
 */
struct kc_share_lock {
	int fd;
	u32 inner_pid;
};

void kc_share_open(struct kc_share_lock *share, struct kc_process *process);
void kc_share_close(struct kc_share_lock *share);

/*
 * These take the lock for @topic, release it, and test whether another instance
 * holds it. None of them blocks.
 */
void kc_share_hold(const struct kc_share_lock *share,
		   enum kc_share_topic topic);
void kc_share_release(const struct kc_share_lock *share,
		      enum kc_share_topic topic);
bool kc_share_others_hold(const struct kc_share_lock *share,
			  enum kc_share_topic topic);

#endif
