/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Inspects the language runtimes of the target processes before sampling
 * starts, to tell the kernel module what memory to copy with each sample. Some
 * runtime data, such as Python's frames or a JVM's safepoint counters, is in a
 * sample only if the module was asked to copy it. kcollect's unwinding threads
 * also ask for it, but only after they have processed the first samples, which
 * would therefore lack that data.
 */
#ifndef KC_PIPELINE_PREPARE_H
#define KC_PIPELINE_PREPARE_H

#include "process/debug_files.h"
#include "source/source.h"

KC_NAMED_VEC(kc_thread_specs, struct kc_thread_spec);

/*
 * Gives @source the runtimes' pointer chains: lists of loads and copies that
 * the module runs for each sample of a process (runtime/chain.h). Returns a
 * list of requests, each of which names one thread and what to copy with that
 * thread's samples. Pass the list to kc_prepare_finish() as soon as @source has
 * started. @records describe the targets, as from kc_proc_scan().
 * @records_waits says whether time off the CPU will be sampled.
 */
struct kc_thread_specs kc_prepare_targets(struct kc_source *source,
					  const struct kc_buffer *records,
					  struct kc_debug_options debug,
					  bool records_waits);
/* Sends the requests in @specs to @source, and frees @specs. */
void kc_prepare_finish(struct kc_source *source, struct kc_thread_specs *specs);

#endif
