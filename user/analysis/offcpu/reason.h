/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Decides whether a thread's off-CPU wait is for a lock, and for which lock,
 * from the wait's system call and the names of its frames. For the other waits,
 * report/why/nesting.h decides whether the thread was merely idle.
 */
#ifndef KC_ANALYSIS_OFFCPU_REASON_H
#define KC_ANALYSIS_OFFCPU_REASON_H

#include "analysis/offcpu/sched_sample.h"
#include "base/map.h"
#include "profile/profile.h"

enum kc_wait_reason_kind {
	KC_WAITS_OTHERWISE,
	KC_WAITS_FOR_LOCK,
	KC_WAITS_ON_FUTEX, /* on a futex that may or may not be a lock */
};

struct kc_wait_reason {
	enum kc_wait_reason_kind kind;
	bool on_futex;

	/* The rest describes the lock, for KC_WAITS_FOR_LOCK. */
	const char *lock_kind; /* KC_LOCK_KIND_* */
	/*
	 * The name of the lock's class, such as a Java class, as a string id in
	 * the profile, or 0 if unknown.
	 */
	u32 class;
	u64 address; /* the lock's address, or 0 if unknown */
	/* The holder's tid in its process's pid namespace, or 0 if unknown. */
	u32 holder_tid;
	/*
	 * When @holder_tid was read from the lock. Locks change hands, so this
	 * is needed to tell whether @holder_tid is out of date.
	 */
	u64 holder_time;
};

/*
 * The state of kc_classify_wait(). Set @profile, and zero the other fields,
 * which are caches.
 */
struct kc_wait_classifier {
	struct kc_profile *profile;
	/* One byte per frame id: its enum kc_frame_class, or 0 if unknown. */
	struct kc_buffer frame_classes;
	/* The Java locks seen so far, by process and address. */
	struct kc_map java_locks;
};

/*
 * Returns what the thread of @sched was waiting for. @sched must be a sample of
 * a wait in which the thread blocked, not of one in which the thread was only
 * preempted.
 */
struct kc_wait_reason kc_classify_wait(struct kc_wait_classifier *classifier,
				       const struct kc_sched_sample *sched);
/* Appends the class and the address of the lock in @reason. */
void kc_sprint_lock(struct kc_buffer *out, const struct kc_profile *profile,
		    const struct kc_wait_reason *reason);
/*
 * Updates the cached ids, after kc_profile_renew() has changed the profile's
 * ids. @carry maps the old ids to the new ones.
 */
void kc_wait_classifier_translate(struct kc_wait_classifier *classifier,
				  struct kc_merge *carry);
void kc_wait_classifier_free(struct kc_wait_classifier *classifier);

#endif
