/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What one sample shows of a JVM's safepoints. A safepoint is a pause: the
 * JVM's VM thread waits until every Java thread has stopped, runs a VM
 * operation such as a GC, and lets the threads go on. The JVM's state was
 * copied when the sample was taken, so it does not matter how late the sample
 * is processed.
 */
#ifndef KC_RUNTIME_SAFEPOINTS_H
#define KC_RUNTIME_SAFEPOINTS_H

#include "base/types.h"

enum kc_safepoint_role {
	KC_SAFEPOINT_UNRELATED,
	KC_SAFEPOINT_VM_THREAD,
	/*
	 * A Java thread that a safepoint would have to wait for, since it is
	 * running Java code (IN_JAVA) or the JVM's own code (IN_VM).
	 */
	KC_SAFEPOINT_IN_JAVA,
	KC_SAFEPOINT_IN_VM,
	/* A Java thread that has blocked in the JVM, and has Java frames. */
	KC_SAFEPOINT_STOPPED,
};

/*
 * The members after @role are set only for a sample of the VM thread. Unknown
 * members are 0.
 */
struct kc_safepoints {
	enum kc_safepoint_role role;
	bool in_gc; /* a GC's pause is going on */
	/* Whether @total_ns includes @sync_ns, as it does before JDK 13. */
	bool includes_sync;
	/* The time of the JVM's execve(), or 0 if that was not recorded. */
	u64 exec_time;

	/*
	 * Totals since the JVM started: the number of safepoints begun, the
	 * time spent waiting for threads to stop, and the time spent in
	 * safepoints. A safepoint adds to @begun at its start, to @sync_ns once
	 * all threads have stopped, and to @total_ns at its end.
	 */
	u64 begun, sync_ns, total_ns;
	/*
	 * The JVM's running counts of garbage collections, and of the short
	 * pauses of a concurrent GC.
	 */
	u32 collections, gc_phases;
	/* The causes of the GC in progress and of the previous GC, or NULL. */
	const char *cause, *last_cause;

	/*
	 * The latest safepoint, if libjvm has symbols: when it began, had
	 * stopped all threads, and ended, on the JVM's CLOCK_MONOTONIC.
	 */
	u64 began_at, synced_at, ended_at;
	const char *operation;
};

#endif
