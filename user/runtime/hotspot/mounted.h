/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Captures the virtual thread that is mounted on a sampled thread, its carrier.
 * A virtual thread's chunks of frozen frames (frozen.h) are reused as it runs
 * and are moved by the GC, so a later read could give a valid stack of another
 * moment. They are therefore copied with the sample, by a pointer chain
 * (runtime/chain.h). A JVM gets that chain only once it has a carrier.
 */
#ifndef KC_RUNTIME_HOTSPOT_MOUNTED_H
#define KC_RUNTIME_HOTSPOT_MOUNTED_H

#include "runtime/hotspot/frozen.h"
#include "runtime/hotspot/labels.h"
#include "runtime/hotspot/threads.h"

/* Zero it, and set the pointers. */
struct kc_jvm_mounted {
	struct kc_jvm_threads *threads;
	struct kc_jvm_virtual_layout *layout;
	struct kc_jvm_labels *labels;
	bool has_chain;
	u64 next_try; /* to read @layout, on the samples' clock */
	/* The JavaThread of the current sample if it is a carrier, or 0. */
	u64 carrier;
	u32 entry_frame; /* the id of Continuation.enterSpecial, or 0 */
};

/* Sets up the chain for the carriers that exist, before sampling starts. */
void kc_jvm_mounted_prepare(struct kc_jvm_mounted *mounted);
/* Call this before unwinding each sample of a carrier. */
void kc_jvm_mounted_begin(struct kc_jvm_mounted *mounted,
			  struct kc_jvm_thread *carrier,
			  const struct kc_sample_view *sample);
/*
 * Pushes the frames between the cursor of @walk, which has left the outermost
 * thawed frame, and the carrier's Continuation.run(). KC_FROZEN_FRAMES stands
 * for any that are not known, and for those that the JVM is moving if
 * @is_thawing. False if @walk has no room.
 */
bool kc_jvm_mounted_push(struct kc_jvm_mounted *mounted,
			 struct kc_jvm_cache *cache, struct kc_walk *walk,
			 bool is_thawing);
/* Implements labels() of struct kc_runtime_ops, if @mounted->carrier is set. */
void kc_jvm_mounted_labels(const struct kc_jvm_mounted *mounted,
			   const struct kc_sample_view *sample,
			   struct kc_buffer *out);

#endif
