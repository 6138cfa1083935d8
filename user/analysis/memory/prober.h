/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Puts the uprobes of the events "alloc" and "nativemem" on the allocators of
 * the profiled processes. This covers the files that are mapped at the start,
 * and the files that are loaded later. A prober may be used by only one thread
 * at a time.
 */
#ifndef KC_ANALYSIS_MEMORY_PROBER_H
#define KC_ANALYSIS_MEMORY_PROBER_H

#include "process/process.h"
#include "profile/profile.h"
#include "source/source.h"

struct kc_prober;

/*
 * Fails if @request combines a memory event with --all or --cgroup, or --leaks
 * with --tid.
 */
int kc_prober_check_targets(const struct kc_request *request,
			    struct kc_error *error);

/*
 * @source is the open kernel module, which sets the probes, and @request says
 * what to sample. They and @debug must outlive the prober.
 */
struct kc_prober *kc_prober_create(struct kc_source *source,
				   const struct kc_request *request,
				   const struct kc_debug_options *debug);
/*
 * Sets the first probes; call it before sampling starts. @command is the
 * program that kcollect is about to run, or NULL for running processes.
 */
int kc_prober_start(struct kc_prober *prober, const char *command,
		    struct kc_error *error);
/*
 * Probes the file of the new mapping @map, if it has an allocator. Call it once
 * @map has been added to @process. Warnings go into the profile @notes.
 */
void kc_prober_follow(struct kc_prober *prober, struct kc_process *process,
		      const struct kc_map_record *map,
		      struct kc_profile *notes);
void kc_prober_finish(const struct kc_prober *prober, struct kc_profile *notes);
/* Frees @prober, which may be NULL. */
void kc_prober_destroy(struct kc_prober *prober);

#endif
