/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds the VM thread, which runs the JVM's safepoints, and makes its samples
 * copy the JVM's own counters and timestamps of safepoints. Only the VM thread
 * changes those, so its samples never show them half written.
 */
#ifndef KC_RUNTIME_HOTSPOT_VM_THREAD_H
#define KC_RUNTIME_HOTSPOT_VM_THREAD_H

#include "runtime/hotspot/threads.h"

#define KC_JVM_MAX_OPERATIONS 128

/*
 * The JVM's variables that the VM thread's samples copy. The most important
 * come first, since a sample may not have room for all.
 */
enum kc_jvm_variable {
	KC_JVM_BEGUN,
	KC_JVM_SYNC_TICKS,
	KC_JVM_TOTAL_TICKS,
	KC_JVM_CAUSE,
	KC_JVM_LAST_CAUSE,
	KC_JVM_COLLECTIONS,
	KC_JVM_IN_GC,
	KC_JVM_BEGAN_AT,
	KC_JVM_SYNCED_AT,
	KC_JVM_ENDED_AT,
	KC_JVM_OPERATION,
	KC_JVM_GC_PHASES,
	KC_JVM_VARIABLES
};

#define KC_JVM_CAUSE_BYTES 80

/*
 * The state for one JVM. Zero it, and set @threads and @libjvm, an address in
 * libjvm.so's code.
 */
struct kc_jvm_vm_thread {
	struct kc_jvm_threads *threads;
	u64 libjvm;

	/* The VM thread's id, or 0 until kc_jvm_vm_thread_search() finds it. */
	u32 tid;
	u32 searches;
	u64 next_search;

	bool is_located;
	/* Each variable's address in the JVM, or 0 if it was not found. */
	u64 addresses[KC_JVM_VARIABLES];
	u64 tick_ns;
	bool includes_sync;
	/* The names of the VM operations, by VMOp_Type. */
	char *operations[KC_JVM_MAX_OPERATIONS];
	char causes[2][KC_JVM_CAUSE_BYTES + 1];
};

/*
 * Looks for the VM thread in /proc, and tells the kernel module what that
 * thread's samples must copy. The thread could also be recognized by its first
 * sample, but that sample would lack the counters, so a safepoint pause could
 * be missed. Does nothing when a saved recording is replayed, since there is no
 * live process then.
 */
void kc_jvm_vm_thread_search(struct kc_jvm_vm_thread *vm_thread, u64 now);
/*
 * Fills in @out with the safepoint counters if @sample is of the VM thread. For
 * any other thread, sets only @out->role, which says whether a safepoint would
 * have to wait for the thread, or the thread has stopped. Implements
 * safepoints() of struct kc_runtime_ops.
 */
void kc_jvm_safepoints_of(struct kc_jvm_vm_thread *vm_thread,
			  const struct kc_sample_view *sample,
			  struct kc_safepoints *out);
/*
 * If @tid is the VM thread, adds the variables to @spec's side reads: the
 * ranges of memory that each sample copies besides the stack.
 */
void kc_jvm_vm_thread_side_reads(const struct kc_jvm_vm_thread *vm_thread,
				 u32 tid, struct kc_thread_spec *spec);
void kc_jvm_vm_thread_free(struct kc_jvm_vm_thread *vm_thread);

#endif
