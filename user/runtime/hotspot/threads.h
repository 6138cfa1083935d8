/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds the JavaThread and the name of a sampled thread, and chooses its side
 * reads: the fields of the JVM that each sample copies besides the stack.
 */
#ifndef KC_RUNTIME_HOTSPOT_THREADS_H
#define KC_RUNTIME_HOTSPOT_THREADS_H

#include "runtime/host.h"
#include "runtime/hotspot/code.h"
#include "runtime/hotspot/object.h"

/* The lock that a thread waits for, as read from the live JVM: see locks.h. */
struct kc_jvm_lock_read {
	/*
	 * When the read began and ended, in CLOCK_MONOTONIC like the samples; 0
	 * if there is no read.
	 */
	u64 began, ended;
	u64 target; /* the ObjectMonitor, or the parkBlocker */
	u64 object, class;
	char *class_name;
	u32 holder_tid;
	bool is_monitor;
	/*
	 * A GC pause overlapped the read and may have moved the objects being
	 * read, so only @target is valid.
	 */
	bool met_gc_pause;
	/*
	 * After a read, kcollect requests another sample, to prove that the
	 * thread was still waiting during the read. Set once that sample has
	 * arrived.
	 */
	bool was_answered;
};

struct kc_jvm_thread {
	u64 address;	 /* its JavaThread; 0 if none, as for GC threads */
	u64 anchor;	 /* the address of its JavaFrameAnchor, or 0 */
	char *name;	 /* NULL until it is known */
	u64 object;	 /* its java.lang.Thread */
	u64 object_slot; /* the address of the GC root that refers to @object */
	/*
	 * The thread was seen waiting, so its side reads include the fields
	 * that point to its lock.
	 */
	bool has_waited;
	bool is_carrier; /* the thread runs virtual threads */
	/*
	 * The thread is a carrier whose samples also copy data of the virtual
	 * thread that is mounted on it: see mounted.h.
	 */
	bool has_chain;
	struct kc_jvm_lock_read lock_read;
	u64 last_refresh, timeout;
};

struct kc_jvm_stack {
	struct kc_jvm_span span;
	u64 thread;
};

struct kc_jvm_threads {
	struct kc_jvm_objects objects;
	const struct kc_runtime *runtime;
	struct kc_map by_id;
	/*
	 * The stack of each JavaThread as of the last scan, sorted by address.
	 */
	KC_VEC(struct kc_jvm_stack) stacks;
	u64 next_scan, next_sweep;
	/* The offsets of name, eetop and parkBlocker in a java.lang.Thread. */
	u32 name_offset, self_offset, blocker_offset;
};

/* The id of the JavaThread at @thread, in the JVM's own PID namespace. */
static inline u32 kc_jvm_tid_of(const struct kc_jvm *vm, u64 thread)
{
	return kc_jvm_get(vm, kc_jvm_get(vm, thread, JVM_THREAD_OS),
			  JVM_OS_THREAD_ID);
}

/*
 * Returns the state of @sample's thread, which is never NULL and is valid until
 * the next call. @sample must have user registers.
 */
struct kc_jvm_thread *kc_jvm_thread_of(struct kc_jvm_threads *threads,
				       const struct kc_sample_view *sample);
/*
 * Extends the thread's side reads with the fields that say which lock it waits
 * for. Call this again when a GC has moved the thread's object.
 */
void kc_jvm_thread_capture_locks(struct kc_jvm_threads *threads,
				 struct kc_jvm_thread *thread, u32 tid);
/*
 * Adds to @spec the ranges that the samples of Java thread @tid should copy,
 * for side_reads() of struct kc_runtime_ops.
 */
void kc_jvm_thread_side_reads(struct kc_jvm_threads *threads, u32 tid,
			      struct kc_thread_spec *spec);
/* Whether a JavaThread is at @address, and has not exited. */
bool kc_jvm_thread_is_alive(struct kc_jvm_threads *threads, u64 address);
/*
 * Whether the JavaThread at @address is a CarrierThread, on which the JDK's
 * scheduler runs virtual threads.
 */
bool kc_jvm_thread_is_carrier(struct kc_jvm_threads *threads, u64 address);
/*
 * Reads the JVM's list of threads into @threads->stacks, unless that was done
 * very recently.
 */
void kc_jvm_threads_scan(struct kc_jvm_threads *threads, u64 now);
void kc_jvm_threads_free(struct kc_jvm_threads *threads);

#endif
