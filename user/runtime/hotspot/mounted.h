/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Captures the virtual thread that is mounted on a sampled thread, its carrier.
 * The virtual thread's outer frames may be frozen, that is, stored in
 * StackChunk objects in the heap (frozen.h). The JVM reuses those chunks as the
 * thread runs, and the GC moves them, so a later read could give a valid stack
 * of another moment. The chunks are therefore copied into the sample by a
 * pointer chain, a short list of loads and copies that the kernel module runs
 * in each sample (runtime/chain.h). The chain is installed only once the JVM
 * has a carrier.
 */
#ifndef KC_RUNTIME_HOTSPOT_MOUNTED_H
#define KC_RUNTIME_HOTSPOT_MOUNTED_H

#include "runtime/hotspot/frozen.h"
#include "runtime/hotspot/labels.h"
#include "runtime/hotspot/threads.h"

/* The state for one JVM. Zero it, and set @threads, @layout and @labels. */
struct kc_jvm_mounted {
	struct kc_jvm_threads *threads;
	struct kc_jvm_virtual_layout *layout;
	struct kc_jvm_labels *labels;
	bool has_chain;
	/* The earliest sample time at which to try again to fill in @layout. */
	u64 next_try;
	/*
	 * The JavaThread of the current sample's thread, if that thread is a
	 * carrier for which the chain is set up; else 0.
	 */
	u64 carrier;
	u32 entry_frame; /* frame id of Continuation.enterSpecial, or 0 */
};

/* Sets up the chain for the carriers that exist, before sampling starts. */
void kc_jvm_mounted_prepare(struct kc_jvm_mounted *mounted);
/*
 * Sets up the chain for @carrier if that is still to be done, and sets
 * @mounted->carrier. Call this before unwinding each sample of a carrier.
 */
void kc_jvm_mounted_begin(struct kc_jvm_mounted *mounted,
			  struct kc_jvm_thread *carrier,
			  const struct kc_sample_view *sample);
/*
 * Pushes the virtual thread's frozen frames onto @walk, the stack being
 * unwound. They belong between its outermost frame on the stack, which @walk
 * has just left, and the carrier's Continuation.run(). A placeholder frame,
 * KC_FROZEN_FRAMES, stands for frames that are not known. @is_thawing says that
 * the JVM is moving frames from a chunk to the stack, and the placeholder then
 * stands for those frames too. Returns false if @walk has no room.
 */
bool kc_jvm_mounted_push(struct kc_jvm_mounted *mounted,
			 struct kc_jvm_cache *cache, struct kc_walk *walk,
			 bool is_thawing);
/*
 * Appends to @out the labels (pairs of a key and a value) of the virtual thread
 * in @sample: its id, its name, and why it pins its carrier, if it does. The
 * format is that of labels() in struct kc_runtime_ops. @mounted->carrier must
 * be set.
 */
void kc_jvm_mounted_labels(const struct kc_jvm_mounted *mounted,
			   const struct kc_sample_view *sample,
			   struct kc_buffer *out);

#endif
