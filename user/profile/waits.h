/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The attributes (key-value pairs) on samples of the events "offcpu", "wall"
 * and "lock". These names are stored in recordings, so they must not change.
 *
 * A wait is a period that a thread spends off the CPU. Its sample has a start
 * time, a duration, and a weight: the time that the sample stands for. The
 * weight of a long wait is its duration. Only some short waits are recorded, so
 * each has a larger weight, and stands for weight / duration similar waits. An
 * on-CPU sample has no duration, and covers the time before its timestamp.
 */
#ifndef KC_PROFILE_WAITS_H
#define KC_PROFILE_WAITS_H

/* The thread's state, as one of the strings below, in "offcpu" and "wall". */
#define KC_STATE "state"
#define KC_STATE_ON_CPU "running"
#define KC_STATE_SLEEPING "sleeping"
#define KC_STATE_UNINTERRUPTIBLE "uninterruptible"
#define KC_STATE_RUNNABLE "runnable"
#define KC_STATE_THROTTLED "throttled"
/*
 * In "wall" only: the sample is of a goroutine or a virtual thread that is not
 * on any kernel thread, so the sample's tid is 0. Parked goroutines and virtual
 * threads are found by polling, so the sample has no duration. KC_WAIT_REASON
 * has the runtime's own words for what is awaited.
 */
#define KC_STATE_PARKED "parked"
#define KC_WAIT_REASON "wait_reason"

/*
 * Who ended a wait: KC_WAKER is a thread, or else KC_WAKER_CONTEXT is "hardirq"
 * or "softirq". The run-queue delay that follows is a separate sample, with the
 * same waker but without the waker's stack.
 */
#define KC_WAKER "waker"
#define KC_WAKER_CONTEXT "waker_context"
#define KC_WAKER_STACK "waker_stack"

/*
 * The object that was waited for, or that a system call used, as text: a path,
 * a peer's ADDRESS:PORT, "pipe:[INODE]", a lock's class and address, or a JVM's
 * operation. It is absent if unknown. A wait in a system call has KC_SYSCALL
 * (syscalls.h) too.
 */
#define KC_OBJECT "object"
#define KC_OBJECT_KIND "object_kind"
#define KC_OBJECT_FILE "file" /* a regular file, a folder or a block device */
#define KC_OBJECT_PIPE "pipe"
#define KC_OBJECT_LISTENING "listening"
#define KC_OBJECT_ACCEPTED "accepted"	/* a socket that came from accept() */
#define KC_OBJECT_CONNECTED "connected" /* a socket that used connect() */
#define KC_OBJECT_SOCKET "socket"	/* other sockets, e.g. socketpair() */
#define KC_OBJECT_LOCK "lock"
#define KC_OBJECT_OTHER "other" /* a terminal, an eventfd and the like */
/* The device of a file, as the kernel names it: "nvme0n1p2", "dm-0". */
#define KC_DEVICE "device"
/* 1 if data was sent on the wait's TCP socket just before the wait began. */
#define KC_AWAITS_REPLY "awaits_reply"
/* 1 for a select() or poll() without descriptors, which is a way to sleep. */
#define KC_NO_DESCRIPTORS "no_descriptors"
/*
 * 1 if the thread has not left the kernel since its previous sampled wait, so
 * that both are sleeps of one system call or page fault.
 */
#define KC_SAME_CALL "same_call"
/*
 * On a wait for a lock in "offcpu" and "wall": the lock's class and address.
 * KC_OBJECT has the same text, unless the wait is in a call on a file or a
 * socket. In that case KC_OBJECT describes the file or socket.
 */
#define KC_ON_LOCK "on_lock"
/*
 * Set if the wait was recorded with --idle-at or --busy-at, and one of its
 * frames matched. With those options the user says which waits are idle time,
 * and which are not.
 */
#define KC_HINT "hint"
#define KC_HINT_IDLE "idle"
#define KC_HINT_BUSY "busy"

/*
 * With --slow, each sample of "wall" has KC_SLOW, that option's argument in ns.
 * The other three say what the thread did since its previous sample, and are
 * absent if 0. They help to tell whether both samples are of one request.
 */
#define KC_SLOW "slow"
#define KC_GAP_SLEPT "gap_slept"   /* 1 after any sleep that was not sampled */
#define KC_GAP_READS "gap_reads"   /* calls of read() and the like */
#define KC_GAP_WRITES "gap_writes" /* calls of write() and the like */
/* Calls are counted up to this many, so that few sets of attributes differ. */
#define KC_GAP_MOST_CALLS 2

/*
 * The name of the event that records a JVM's pauses. A sample is one pause,
 * with its exact time and duration. Its thread is one of the JVM's, and its
 * stack is that of the last thread to reach the safepoint. KC_OBJECT is the VM
 * operation or the GC cause.
 */
#define KC_PAUSE_EVENT "pause"
#define KC_PAUSE_KIND "pause_kind"
#define KC_PAUSE_GC "gc"
#define KC_PAUSE_SAFEPOINT "safepoint"
#define KC_TIME_TO_SAFEPOINT "time_to_safepoint" /* in ns */
/* The pause's VM operation. It is kept even if KC_OBJECT is a GC cause. */
#define KC_VM_OPERATION "vm_operation"
/*
 * Present if a pause's time and duration are not exact. KC_PAUSE_MEAN: only the
 * total time of several pauses is known, and each is given the mean.
 * KC_PAUSE_AT_LEAST: the pause outlasted the recording.
 */
#define KC_PAUSE_LENGTH "pause_length"
#define KC_PAUSE_MEAN "mean"
#define KC_PAUSE_AT_LEAST "at_least"
/*
 * If the last thread to reach the safepoint is unknown, the pause's stack is
 * just a placeholder frame with this name.
 */
#define KC_PAUSE_NO_STACK "[last thread unknown]"

/*
 * The address of the lock that was waited for, absent if unknown. For a kernel
 * lock it is an opaque number that stands for the address.
 */
#define KC_LOCK "lock"
/* A string: a Java class, "pthread_mutex_t", "mmap_lock" and so on. */
#define KC_LOCK_CLASS "lock_class"
#define KC_LOCK_KIND "lock_kind"
#define KC_LOCK_KIND_NATIVE "native"
#define KC_LOCK_KIND_KERNEL "kernel"
#define KC_LOCK_KIND_MONITOR "monitor"
#define KC_LOCK_KIND_PARK "park"     /* a lock of java.util.concurrent */
#define KC_LOCK_KIND_PYTHON "python" /* the GIL, or a lock of "threading" */

/* The thread that held the lock, and how that is known. */
#define KC_HOLDER "holder"
#define KC_HOLDER_SOURCE "holder_source"
#define KC_HOLDER_READ "read"	      /* read from the lock during the wait */
#define KC_HOLDER_INFERRED "inferred" /* the thread that ended the wait */
#define KC_HOLDER_UNKNOWN "unknown"

/*
 * The stack and the thread state that the holder had for most of the wait, and
 * the stack at which the holder released the lock.
 */
#define KC_HOLDER_STACK "holder_stack"
#define KC_HOLDER_STATE "holder_state"
#define KC_RELEASE_STACK "release_stack"

#endif
