/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the Java thread that a sample is of. */
#ifndef KC_RUNTIME_HOTSPOT_THREADS_H
#define KC_RUNTIME_HOTSPOT_THREADS_H

#include "runtime/hotspot/code.h"
#include "runtime/hotspot/object.h"
#include "runtime/runtime.h"

struct kc_jvm_thread {
	u64 address; /* of its JavaThread; 0 for a GC thread, say */
	u64 anchor;  /* of its frame anchor, once that is a side read */
	char *name;  /* NULL until it is known */
	u64 object,
		object_slot;  /* its java.lang.Thread, and what refers to it */
	bool asked_for_locks; /* see locks.h; since @object last moved */
	u64 last_look, patience;
};

struct kc_jvm_stack {
	struct kc_jvm_span span;
	u64 thread;
};

struct kc_jvm_threads {
	struct kc_jvm_objects objects;
	struct kc_runtime_host *host;
	struct kc_map by_id;
	KC_VEC(struct kc_jvm_stack) stacks; /* in order, as of the last scan */
	u64 next_scan, next_sweep;
	u32 name_offset, self_offset; /* in a java.lang.Thread */
};

/* Never NULL, and good until the next call. @sample has registers. */
struct kc_jvm_thread *kc_jvm_thread_of(struct kc_jvm_threads *threads,
				       const struct kc_sample_view *sample);
/* Brings @stacks up to date, unless that was done a moment ago. */
void kc_jvm_threads_scan(struct kc_jvm_threads *threads, u64 now);
void kc_jvm_threads_free(struct kc_jvm_threads *threads);

#endif
