/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Decides from a function's name whether a thread that is blocked in that
 * function is waiting for a lock.
 */
#ifndef KC_ANALYSIS_OFFCPU_FRAME_CLASS_H
#define KC_ANALYSIS_OFFCPU_FRAME_CLASS_H

#include "profile/profile.h"

enum kc_frame_class {
	KC_CLASS_NONE = 1,
	KC_CLASS_NO_LOCK,

	KC_CLASS_KERNEL_RWSEM,
	KC_CLASS_KERNEL_MUTEX,
	KC_CLASS_KERNEL_SPINLOCK, /* a spinlock_t sleeps on PREEMPT_RT */
	KC_CLASS_KERNEL_SEMAPHORE,
	KC_CLASS_FILE_LOCK,

	KC_CLASS_MUTEX,
	KC_CLASS_RWLOCK,
	KC_CLASS_LIBC_LOCK,
	/*
	 * A wait on a pthread condition variable. This is not a wait for a
	 * lock, except in a JVM, which also blocks on condition variables to
	 * wait for Java locks.
	 */
	KC_CLASS_CONDITION,
	/*
	 * Acquires a CPython lock object. CPython also builds its conditions
	 * and queues on such locks, and native frames cannot tell those uses
	 * apart.
	 */
	KC_CLASS_INTERPRETER,
	KC_CLASS_SAFEPOINT,
	KC_CLASS_MONITOR,
	KC_CLASS_JAVA_LOCK,
	/*
	 * The acquire methods of AbstractQueuedSynchronizer. The thread may be
	 * waiting for a lock, a latch or a semaphore.
	 */
	KC_CLASS_JAVA_ACQUIRE,
	KC_CLASS_JAVA_CONDITION,
	KC_CLASS_JAVA_SYNCHRONIZER, /* the rest of AbstractQueuedSynchronizer */
	KC_CLASS_JAVA_PARKING,

	/* The classes below are guessed from words in the function's name. */
	KC_CLASS_LOCK_FUNCTION, /* takes a lock: "WaitOnLock", "lock_slow" */
	/* A method of a C++ or Java class that is a lock: "SpinLock::Delay". */
	KC_CLASS_LOCK_METHOD,
	KC_CLASS_GUESSED_NO_LOCK,
};

enum kc_frame_class kc_classify_frame(const char *function,
				      enum kc_frame_kind kind);

#endif
